/* Compiles shaders to RDNA 2 code, for waves of 32 lanes. */
#pragma once

#include "amd/hw/packets.h"
#include "scoria/target.h"
#include "vulkan/descriptor.h"
#include "vulkan/graphics_state.h"

enum { AMD_WAVE_SIZE = 32, AMD_MAX_USER_SGPRS = 16, AMD_MAX_INVOCATIONS = 1024, AMD_MAX_PARAMETERS = 32 };

/* Bytes for a lane: the most that the WAVESIZE field can give each wave. */
enum { AMD_MAX_SCRATCH_SIZE = 8191 * 1024 / AMD_WAVE_SIZE };

/* Bytes. A combined image and sampler is one after the other. */
enum { AMD_BUFFER_DESCRIPTOR_SIZE = 16, AMD_IMAGE_DESCRIPTOR_SIZE = 32, AMD_SAMPLER_DESCRIPTOR_SIZE = 16 };

static inline uint32_t amd_descriptor_size(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return AMD_SAMPLER_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return AMD_IMAGE_DESCRIPTOR_SIZE + AMD_SAMPLER_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return AMD_IMAGE_DESCRIPTOR_SIZE;
    default: return AMD_BUFFER_DESCRIPTOR_SIZE;
    }
}

/* The first user SGPR always holds the scratch ring's address, shifted right by this. A submission sets it once. */
enum { AMD_SCRATCH_SGPR = 0, AMD_SCRATCH_ADDRESS_SHIFT = 16 };

/* A workgroup of the NGG stage has up to this many vertices, and as many primitives. */
enum { AMD_SUBGROUP_SIZE = 128 };

/* A vertex shader's user SGPRs for each draw. It has the first two always, and the rest as far as it needs them. */
enum amd_draw_value { AMD_DRAW_FIRST_VERTEX, AMD_DRAW_FIRST_INSTANCE, AMD_DRAW_INDEX, AMD_DRAW_VALUES };

enum amd_stage {
    AMD_STAGE_COMPUTE,
    AMD_STAGE_PIXEL,
    AMD_STAGE_LEGACY_VERTEX,
    /* The rest are merged: they get eight SGPRs before their user data, and choose their lanes by themselves. */
    AMD_STAGE_HULL,
    AMD_STAGE_NGG,
    AMD_STAGE_LEGACY_GEOMETRY,
};

/* The device's own buffers that shaders use. */
enum amd_ring {
    AMD_RING_TESSELLATION,
    AMD_RING_EMITTED, /* what a legacy geometry shader leaves for the vertex stage */
    AMD_RING_COUNTER, /* 64 bits: the primitives that NGG geometry shaders have emitted */
    AMD_RING_TASKS,
    AMD_RING_OVERFLOW,
    AMD_RING_COUNT
};

/* Each of four shader engines has room for the largest waves. */
enum { AMD_MAX_EMITTED_WORDS = 4096, AMD_EMITTED_RING_SIZE = 16 << 20 };

/* Mesh outputs that do not fit in LDS go to a ring, with an entry for each workgroup that can be in flight. */
enum { AMD_MAX_MESH_THREADS = 256, AMD_OVERFLOW_ENTRIES = 2048, AMD_OVERFLOW_ENTRY_SIZE = 40 << 10 };

/* One buffer has the control block, the draw ring and the payload ring that lie between task and mesh shaders. */
enum {
    AMD_TASK_ENTRIES = 1024,
    AMD_MAX_PAYLOAD_SIZE = 16384,
    AMD_DRAW_RING_OFFSET = 256,
    AMD_PAYLOAD_RING_OFFSET = AMD_DRAW_RING_OFFSET + AMD_TASK_ENTRIES * sizeof(struct amd_draw_entry),
};

/* The arguments of VK_NV_mesh_shader, in the form that the firmware reads. */
struct amd_nv_draw {
    uint32_t groups[3], first;
};

/* Further user SGPRs of task and mesh shaders, which always have the grid. */
struct amd_mesh_sgprs {
    uint8_t nv_draws; /* the low half of the address */
    uint8_t entry;    /* of the rings: the dispatch's first, or the one that launched a mesh shader */
    uint8_t draw_index;
};

/* What shaders need to know of dynamic state. */
enum amd_state_bits { AMD_STATE_SAMPLES = 0xff, AMD_STATE_LAST_PROVOKES = 0x100 };

static inline uint32_t amd_state_word(const struct vk_graphics_state *state)
{
    return state->multisample.samples | (state->raster.provoking_vertex ? AMD_STATE_LAST_PROVOKES : 0);
}

static inline bool amd_blends_two_sources(const struct vk_blend_attachment *blend)
{
    const struct vk_blend_equation *equation = &blend->equation;
    const uint32_t factors =
        BIT(equation->src_color) | BIT(equation->dst_color) | BIT(equation->src_alpha) | BIT(equation->dst_alpha);
    return blend->enable && factors >> VK_BLEND_FACTOR_SRC1_COLOR;
}

/* With dynamic vertex input, a word follows the descriptors for each attribute: its divisor, or this. */
enum { AMD_PER_VERTEX = 0 };

/* What a shader finds in its user SGPRs. An SGPR number of 0 means that it does not need the value. */
struct amd_user_data {
    uint8_t count, changing;   /* the latter leaves out the rings, which come last */
    uint8_t sets[VK_MAX_SETS]; /* the low half of each address */
    uint8_t upload;         /* likewise: the dynamic buffers' descriptors, then `upload_size` bytes of push constants */
    uint8_t vertex_buffers; /* likewise: a descriptor for each attribute that is fetched */
    uint8_t feedback;       /* likewise: the 64-bit address of each buffer that captures, or 0 */
    uint8_t rings[AMD_RING_COUNT]; /* likewise */
    uint8_t view;
    uint8_t draw, draw_count; /* enum amd_draw_value */
    uint8_t state;            /* enum amd_state_bits */
    uint8_t grid;             /* three SGPRs */
    uint8_t constants;        /* the dwords of push constants that `constant_mask` picks, in order */
    struct amd_mesh_sgprs mesh;
    uint8_t uploaded_sets; /* a mask of those without an SGPR. All sets' addresses then follow the push constants. */
    uint16_t upload_size;
    uint64_t constant_mask;
};

/* One buffer has the ring of tessellation factors, and then the off-chip ring. */
enum { AMD_FACTOR_RING_SIZE = 128 << 10, AMD_OFFCHIP_BLOCKS = 512 };

/* What the hull stage leaves for the evaluation shader. */
struct amd_patch_layout {

    uint64_t point_slots, patch_slots;          /* the latter from the outer levels, the inner ones and location 0 on */
    uint32_t points_size, size;                 /* bytes of a patch's points, and of all of it */
    uint8_t input_points, output_points, count; /* the last is the patches in a workgroup */
    enum ir_primitive domain;
    bool has_levels; /* the evaluation shader reads them */
};

/* How a legacy geometry shader lays out its vertices. */
struct amd_emitted_layout {
    uint16_t vertices;
    uint8_t words[AMD_STREAMS];
};

struct amd_compile_options {
    const struct vk_pipeline_layout *layout;
    uint32_t address_high; /* of all descriptor memory */

    /* For graphics. */
    const struct vk_graphics_state *state;
    const struct vk_attachment_formats *formats;
    uint32_t dynamic_groups; /* enum vk_dirty; a field of `state` is zero if it is dynamic */
    uint64_t parameters;     /* for a vertex shader: the slots that the pixel shader reads */
    uint64_t per_primitive;  /* those of them that a mesh shader gives for each primitive */
    bool counts_primitives;  /* for pipeline statistics */

    /* What follows from the pipeline's other shaders. */
    bool has_task_shader, is_legacy;
    struct amd_patch_layout patches;
    const struct amd_ring_layout
        *copied;              /* makes an empty vertex shader copy out a legacy geometry shader's vertices */
    struct ir_shader *merged; /* the shader before a control or geometry shader */
};

struct amd_vertex_outputs {
    uint32_t attributes; /* the locations that it fetches */
    uint32_t control;    /* PA_CL_VS_OUT_CNTL */
    uint8_t positions, parameters, primitive_parameters;
    bool has_primitive_payload;            /* a layer or viewport for each primitive */
    bool has_primitive_id, needs_patch_id; /* for a vertex or evaluation shader */
};

/* What goes into a workgroup of the geometry stage, and the most that comes out. */
struct amd_subgroup_shape {
    uint32_t stages; /* VGT_SHADER_STAGES_EN's bits for what feeds it */
    uint16_t vertices_in, primitives_in, vertices_out;
    uint16_t primitives_each, threads_each; /* for each primitive that goes in */
    enum ir_primitive output;               /* IR_PRIMITIVE_NONE if it is the draw's */
    uint8_t invocations;                    /* of a geometry shader */
    bool splits_invocations;                /* a workgroup has only one of them */
    bool numbers_primitives;                /* a vertex shader passes on their ids */
};

struct amd_pixel_interface {
    uint64_t per_primitive;             /* slots whose attributes come last, after the point coordinates */
    uint64_t inputs;                    /* slots; each is an attribute, in order */
    uint32_t flat_inputs;               /* by attribute */
    uint32_t enabled;                   /* SPI_PS_INPUT_ENA */
    uint32_t color_formats, color_mask; /* SPI_SHADER_COL_FORMAT and CB_SHADER_MASK */
    bool has_point_coordinates, per_sample, whole_quads, discards;
    bool writes_depth, writes_stencil, writes_sample_mask;
};

/* What transform feedback captures. */
struct amd_capture {
    uint16_t strides[AMD_STREAMOUT_BUFFERS]; /* in dwords */
    uint16_t stream_buffers;                 /* VGT_STRMOUT_BUFFER_CONFIG */
};

struct amd_binary {
    const uint32_t *words;
    uint32_t size; /* in bytes: the code, its padding and its constant data */
    uint32_t code_size, instructions;
    uint32_t vgprs, sgprs, spills;
    uint32_t lds_size, scratch_size; /* bytes for a workgroup, and for a lane */
    uint32_t rsrc1, rsrc2;           /* all this as the stage's registers have it */
    enum amd_stage stage;
    bool is_internal;

    struct amd_user_data user_data;
    struct amd_vertex_outputs vertex;
    struct amd_subgroup_shape subgroup;
    struct amd_emitted_layout emitted;
    struct amd_capture capture;
    uint32_t patch_config; /* VGT_LS_HS_CONFIG */
    struct amd_pixel_interface pixel;

    /* What the hardware puts in registers: bits by the index of load_argument and of load_lane_argument. */
    uint32_t arguments, lane_arguments;
    uint8_t scratch_address_sgpr, scratch_offset_sgpr;
};

static inline bool amd_is_merged_stage(enum amd_stage stage)
{
    return stage >= AMD_STAGE_HULL;
}

/* The legacy geometry stage has only waves of 64. Their upper halves stay empty. */
static inline unsigned amd_wave_size(enum amd_stage stage)
{
    return stage == AMD_STAGE_LEGACY_GEOMETRY ? AMD_LEGACY_WAVE_SIZE : AMD_WAVE_SIZE;
}

extern const struct target amd_target;

/* Takes a linked shader. The result lives in its arena. */
struct amd_binary amd_compile(struct ir_shader *shader, const struct amd_compile_options *options);

struct amd_graphics_binaries {
    struct amd_binary task, hull, geometry, vertex, pixel; /* zero where the pipeline leaves a stage out */
};

/* Compiles the stages of a graphics pipeline, and makes up a fragment shader if `shaders` has none. */
struct amd_graphics_binaries amd_compile_graphics(struct ir_shader *shaders[IR_STAGE_COUNT],
                                                  struct amd_compile_options options);
