/* Command buffers: batches in chunks that jump to each other. */
#pragma once

#include "drm/chunks.h"
#include "intel/vulkan/device.h"

/* What earlier commands have left undone for later ones. */
enum intel_debt {
    INTEL_OWES_FLUSH = BIT(0),    /* work may be running, and its writes may not have reached L3 */
    INTEL_OWES_L3_FLUSH = BIT(1), /* the command streamer and the host do not see what is in L3 */
    INTEL_OWES_READERS = BIT(2),  /* the caches of the sampler and of vertex fetch may be stale */
    INTEL_OWES_ALL = BIT(3) - 1,
};

enum intel_mode { INTEL_MODE_UNKNOWN, INTEL_MODE_3D, INTEL_MODE_COMPUTE };

/* The URB's first blocks of 8 kilobytes hold pushed constants. */
enum { INTEL_URB_START = 4, INTEL_URB_END = 96 };

struct intel_command_buffer {
    struct drm_command_buffer base;
    uint32_t *next, *end; /* the end leaves room for a jump */
    struct vk_memory *first_chunk;
    struct intel_span {
        struct intel_span *next;
        const uint32_t *begin, *end;
    } * first_span, *last_span; /* the commands without the jumps, if they are to be copied or dumped */
    unsigned debts;
    uint32_t view, draw; /* the indices that the shaders have been given */
    bool has_condition;  /* or may inherit one */
    bool captures;
    uint8_t distribution; /* what vertex_distribution was last made of, or 0 */
    struct intel_errata {
        uint8_t draws; /* since the last pipe_control, at most */
        bool ran_tasks, knows_depth_writes, writes_depth;
    } errata;
    bool has_front_end;
    bool has_unit_depths;  /* the depth ranges are those of the heap's header */
    bool clamps_depth;     /* as the last depth ranges were written */
    bool has_plain_stages; /* tessellation, geometry and meshes are known to be off */
    uint32_t scratch_surface;
    enum intel_mode mode; /* the pipeline that is selected */
    struct intel_dynamic_buffers {
        uint32_t handle, count;
    } dynamic_buffers[2];     /* their surfaces as last written, by bind point */
    uint32_t vertex_buffers;  /* a mask of those that the vertex elements read */
    uint16_t blended_outputs; /* of the fragment shader that the blend state was written for */
    bool has_draw_values;
    uint32_t draw_values[2]; /* the first vertex and instance that the vertex shader reads */
    uint32_t discarded[INTEL_LONGEST_COMMAND +
                       VK_MAX_VIEWPORTS * INTEL_DWORDS_viewport]; /* takes commands and state after a failure */
};

static inline struct intel_command_buffer *intel_commands_of(struct vk_command_buffer *cmd)
{
    return CONTAINER_OF(cmd, struct intel_command_buffer, base.base);
}

/* Both return room for one command. */
uint32_t *intel_reserve_in_new_chunk(struct intel_command_buffer *cmd, uint32_t dwords);

static inline uint32_t *intel_reserve(struct intel_command_buffer *cmd, uint32_t dwords)
{
    if (UNLIKELY((size_t)(cmd->end - cmd->next) < dwords))
        return intel_reserve_in_new_chunk(cmd, dwords);
    cmd->next += dwords;
    return cmd->next - dwords;
}

#define INTEL_EMIT(cmd, name, ...) \
    intel_pack_##name(intel_reserve(cmd, INTEL_DWORDS_##name), &(struct intel_##name){__VA_ARGS__})

/* `debts` is a mask of enum intel_debt. Only those that are owed cost anything. */
void intel_settle(struct intel_command_buffer *cmd, unsigned debts);

void intel_change_pipeline(struct intel_command_buffer *cmd, enum intel_mode mode);

static inline void intel_select_pipeline(struct intel_command_buffer *cmd, enum intel_mode mode)
{
    if (UNLIKELY(cmd->mode != mode))
        intel_change_pipeline(cmd, mode);
}

/* A command whose fields are all zero. */
static inline void intel_emit_empty(struct intel_command_buffer *cmd, enum intel_layout_id id)
{
    uint32_t *dwords =
        memset(intel_reserve(cmd, intel_layouts[id].dwords), 0, intel_layouts[id].dwords * sizeof *dwords);
    dwords[0] = intel_layouts[id].header;
}

/* For a command that is laid out like another, as which `packed` has been packed. */
static inline void intel_emit_as(struct intel_command_buffer *cmd, enum intel_layout_id id, uint32_t *packed)
{
    packed[0] = intel_layouts[id].header;
    memcpy(intel_reserve(cmd, intel_layouts[id].dwords), packed, intel_layouts[id].dwords * sizeof *packed);
}

#define INTEL_EMIT_AS(cmd, id, name, ...)                               \
    do {                                                                \
        uint32_t packed[INTEL_DWORDS_##name];                           \
        intel_pack_##name(packed, &(struct intel_##name){__VA_ARGS__}); \
        intel_emit_as(cmd, id, packed);                                 \
    } while (0)

/* Emits the header of a command that is a list, and returns room for `dwords` of entries. */
static inline uint32_t *intel_reserve_list(struct intel_command_buffer *cmd, enum intel_layout_id id, uint32_t dwords)
{
    uint32_t *header = intel_reserve(cmd, 1 + dwords);
    *header = intel_layouts[id].header + dwords - 1;
    return header + 1;
}

static inline void intel_set_register(struct intel_command_buffer *cmd, uint32_t offset, uint32_t value)
{
    memcpy(intel_reserve_list(cmd, INTEL_LAYOUT_load_register_immediate, 2), (uint32_t[]){offset, value},
           2 * sizeof value);
}

/* For a register whose top half says which bits of the bottom half are written. */
static inline uint32_t intel_masked_bit(unsigned bit, bool value)
{
    return BIT(16 + bit) | (uint32_t)value << bit;
}

static inline void intel_stall(struct intel_command_buffer *cmd)
{
    INTEL_EMIT(cmd, pipe_control, .streamer_stall = true, .pixel_stall = cmd->mode != INTEL_MODE_COMPUTE);
}

/* Whether queries count the next draw. */
static inline bool intel_counts(const struct intel_command_buffer *cmd)
{
    return !cmd->base.base.drawing_for_driver;
}

/* With this, depth and stencil are written after the shader, which may be reading them as an input attachment. */
static inline bool intel_kills(const struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct intel_shader *fragment = &pipeline->fragment.shader;
    return fragment->interface.kills || fragment->interface.writes_mask ||
           cmd->base.base.state.multisample.alpha_to_coverage ||
           (fragment->inputs.reads_attachments && (pipeline->base.formats.depth || pipeline->base.formats.stencil));
}

/* A patch counts as a triangle. */
static inline unsigned intel_corners_of(VkPrimitiveTopology topology)
{
    static const uint8_t corners[] = {1, 2, 2, 3, 3, 3, 2, 2, 3, 3, 3};
    return corners[topology];
}

static inline uint32_t intel_views_of(const struct intel_command_buffer *cmd)
{
    return MAX(cmd->base.base.rendering.formats.view_mask, 1);
}

/* `cmd` needs only its `next` and `end`. */
void intel_write_preamble(struct intel_command_buffer *cmd, const struct intel_card *card);

/* Writes the dwords that the stage's threads start with. `dispatch` is NULL for a draw. Returns the address of the
 * root, or 0 if the shader needs none. */
uint64_t intel_write_arguments(struct intel_command_buffer *cmd, const struct intel_stage *stage,
                               const struct vk_dispatch *dispatch, uint32_t *arguments);

/* `dirty` is a mask of enum vk_dirty. */
void intel_emit_fixed_state(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, uint32_t dirty);

/* Emits the state that has changed, and returns the pipeline. */
const struct intel_pipeline *intel_prepare_draw(struct intel_command_buffer *cmd);
/* For each draw of a list in turn. True if the draw is to depend on the predicate, which this sets. */
bool intel_predicate_draw(struct intel_command_buffer *cmd, const struct vk_indirect_draw *draw, uint32_t index);
/* Makes the predicate that of conditional rendering again, after such a list. */
void intel_restore_condition(struct intel_command_buffer *cmd);
/* Makes the condition true, for commands that obey it although there is none. */
void intel_clear_condition(struct intel_command_buffer *cmd);

/* Each view is a draw of its own. This gives the shaders the indices of the next one. */
void intel_set_indices(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, uint32_t view,
                       uint32_t draw);
/* Draws as many vertices as the streamer's register says. */
void intel_draw_counted(struct intel_command_buffer *cmd, uint32_t instances, uint32_t first_instance);

void intel_emit_stream_output(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);
void intel_emit_domain_stage(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);

void intel_emit_primitive_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);
void intel_emit_mesh_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);
void intel_emit_mesh_arguments(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);
void intel_draw_meshes_indirectly(struct intel_command_buffer *cmd, const struct vk_indirect_draw *draw);
