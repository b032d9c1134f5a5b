/* Compiles shaders to Xe-HPG code, and says what such code expects from the driver.
 *
 * Descriptors are surface states in one heap, which is the bindless, the surface and the dynamic base. The heap's first
 * state describes the heap itself. A handle is a state's offset in the form that a message's extended descriptor takes.
 */
#pragma once

#include "compiler/ir/shader_info.h"
#include "intel/hw/surface.h"
#include "scoria/target.h"
#include "vulkan/descriptor.h"

enum { INTEL_HEAP_HANDLE = 0, INTEL_HANDLE_SHIFT = 6, INTEL_HEAP_LOCK = 64 };
enum { INTEL_MIN_WIDTH = 8, INTEL_SUBGROUP_SIZE = 16, INTEL_MAX_WIDTH = 32 };
enum { INTEL_MAX_INVOCATIONS = 1024, INTEL_MAX_SHARED_BYTES = 64 << 10, INTEL_MAX_SCRATCH_BYTES = 256 << 10 };

enum { INTEL_MAX_ATTRIBUTES = 16, INTEL_MAX_VARYINGS = 32, INTEL_FIRST_VARYING_SLOT = 2, INTEL_DISTANCE_SLOTS = 2 };
enum { INTEL_RESERVED_VARYINGS = 4 }; /* for distances, the primitive's id and the point's coordinates */
enum { INTEL_PRIMITIVE_ID_VARYING = 4, INTEL_SPECIAL_VARYINGS, INTEL_URB_MASK_SHIFT = 16 };

/* Vulkan's standard places for 2 to the `n` samples, in order from the low byte: sixteenths of a pixel, x above y. */
static const uint32_t intel_sample_places[INTEL_MAX_LOG_SAMPLES + 1][4] = {
    {0x88}, {0x44cc}, {0xae2ae662}, {0x53d97b95, 0xf1bf173d}, {0xc75a7599, 0xb3dbad36, 0x2c42816e, 0x10eff408}};

/* All that a draw or dispatch passes to its shader. It is in the heap, but only for a shader that `reads_root`. */
struct intel_root {
    uint32_t sets[VK_MAX_SETS]; /* handles of their first bytes */
    uint32_t dynamic_buffers;   /* the handle of the first */
    uint32_t groups[3], base_group[3];
    uint32_t view, draw;
    uint32_t constant_data[2]; /* an address */
    _Alignas(16) uint8_t push_constants[VK_MAX_PUSH_CONSTANTS];
};

/* A thread starts with the root's offset in the heap, and then with the dwords of the root that it wants most: as
 * inline data in a dispatch, and as pushed constants in a draw. */
enum { INTEL_INLINE_DWORDS = 7, INTEL_PUSHED_DWORDS = 31 };

struct intel_shader_inputs {
    uint8_t inline_count;
    uint8_t inline_dwords[INTEL_PUSHED_DWORDS]; /* indices into the root */
    bool reads_root, reads_group_count, reads_dynamic_buffers, reads_attachments, reads_draw_index, reads_view;
};

/* In rows of 32 bytes. */
struct intel_mesh_layout {
    uint32_t max_primitives;
    uint8_t primitive_rows, primitive_header_rows; /* the first includes the second */
};

/* What a shader of a draw needs from the fixed stages around it. */
struct intel_interface {
    uint8_t first_register; /* of the pushed constants */
    uint8_t varyings;       /* slots after the position; in a fragment shader the last may be the point's coordinates */

    uint8_t distance_varyings; /* a mask of the four slots of distances and the primitive's id: the first varyings */
    bool writes_memory;

    uint32_t attributes;    /* locations, each of which is a vertex element */
    bool reads_draw_values; /* one more element: the first vertex and instance, and the vertex and instance counted from
                               them */
    bool writes_point_size, writes_layer, writes_viewport, writes_primitive_id;
    uint8_t clip_distances, cull_distances; /* with any, two slots for them come before the varyings */

    uint8_t captured_id_slot; /* of the primitive's id, if only transform feedback wants it */
    bool reads_primitive_id;
    bool has_streams;                   /* a geometry shader's entry has the stream of each vertex, and no cuts */
    bool feeds_shader;                  /* and not the rasteriser */
    uint64_t input_slots, output_slots; /* of the vertices between two shaders */
    uint32_t vertex_slots, entry_slots; /* sizes in the URB */
    uint8_t corners;                    /* of the primitives that it makes; 0 in a vertex shader */
    uint8_t pushed_rows, cut_rows;      /* of a domain shader's patch, and of a geometry shader's entry */
    struct intel_mesh_layout mesh;

    uint8_t primitive_rows; /* of a mesh primitive's data, which a fragment shader gets before the varyings */
    uint32_t flat_varyings;
    uint8_t barycentrics; /* a mask of the windower's modes */
    uint8_t colors;       /* the attachments that it writes */
    bool reads_depth, reads_w, reads_coverage, reads_point_coordinates, per_sample;
    bool kills, writes_depth, writes_stencil, writes_mask, two_sources, runs_helpers, tests_early;
};

struct intel_shader {
    const uint8_t *code; /* in the shader's arena */
    uint32_t code_size;
    uint32_t width, threads; /* of a workgroup */
    uint32_t shared_size;
    uint32_t scratch_size; /* of a thread */
    bool uses_barrier;
    bool is_internal; /* no condition skips its dispatches */
    struct intel_shader_inputs inputs;
    struct intel_interface interface;
    uint32_t instructions, messages, registers, spills, reloads;
};

struct intel_compile_options {
    const struct vk_pipeline_layout *layout; /* NULL for a shader without descriptors */
    uint32_t required_width;                 /* or 0 */
    bool has_base_group;
    uint32_t varyings, distance_varyings; /* that the fragment shader reads, for the stage before it */
    uint32_t attachments;                 /* a mask, for a fragment shader */
    uint8_t samples;
    bool multiview, per_sample, alpha_to_coverage;
    uint8_t patch_vertices;

    /* From intel_plan_stages() and intel_note_inputs(). */
    bool feeds_shader;
    uint64_t passed_slots, primitive_slots;
    struct ir_slot_set patch_slots;
};

extern const struct target intel_target;

static inline unsigned intel_pushed_registers(const struct intel_shader_inputs *inputs)
{
    return inputs->inline_count || inputs->reads_root ? inputs->inline_count / 8 + 1 : 0;
}

static inline unsigned intel_vertex_elements(const struct intel_interface *interface)
{
    return bit_count(interface->attributes) + interface->reads_draw_values;
}

static inline unsigned intel_first_varying_slot(const struct intel_interface *interface)
{
    return INTEL_FIRST_VARYING_SLOT +
           (interface->clip_distances || interface->cull_distances ? INTEL_DISTANCE_SLOTS : 0);
}

static inline unsigned intel_primitive_id_varying(const struct intel_interface *interface)
{
    return bit_count(interface->distance_varyings & bit_mask(INTEL_PRIMITIVE_ID_VARYING));
}

static inline unsigned intel_clip_mask(const struct intel_interface *interface)
{
    return bit_mask(interface->clip_distances);
}

static inline unsigned intel_cull_mask(const struct intel_interface *interface)
{
    return bit_mask(interface->cull_distances) << interface->clip_distances;
}

/* Returns how many dwords of a vertex get the output: a distance may serve both the clipper and the fragment shader. */
unsigned intel_vertex_places(const struct intel_interface *interface, unsigned slot, unsigned component,
                             unsigned dwords[2]);

/* A pipeline's stages are compiled in this order, each before the one that feeds it. The first function comes before
 * them all, and the second after each. */
extern const enum ir_stage intel_stage_order[IR_STAGE_COUNT];
void intel_plan_stages(struct intel_compile_options *options, struct ir_shader *const stages[IR_STAGE_COUNT]);
void intel_note_inputs(struct intel_compile_options *options, enum ir_stage stage,
                       const struct intel_interface *inputs);

/* A surface comes first. A sampler, or a storage view's second surface, has the next place. */
uint32_t intel_descriptor_size(VkDescriptorType type);

/* Takes a shader as compiler_link() leaves it. Runs inside arena_run(). */
void intel_compile(struct ir_shader *shader, const struct intel_compile_options *options, struct intel_shader *result);
