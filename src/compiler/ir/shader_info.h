/* What the rest of the driver needs to know about a shader. Stages and slots have Mesa's numbers, as dumps do. */
#pragma once

#include "compiler/ir/ir_ops.h"
#include "util/macros.h"

enum ir_stage {
    IR_STAGE_NONE = -1,
    IR_STAGE_VERTEX,
    IR_STAGE_TESS_CONTROL,
    IR_STAGE_TESS_EVAL,
    IR_STAGE_GEOMETRY,
    IR_STAGE_FRAGMENT,
    IR_STAGE_COMPUTE,
    IR_STAGE_TASK,
    IR_STAGE_MESH,
    IR_STAGE_COUNT,
};

/* A slot is four 32-bit words between two stages. A narrower value takes a word; a 64-bit one takes two. */
enum ir_slot {
    IR_SLOT_POSITION = 0,
    IR_SLOT_POINT_SIZE = 12,
    IR_SLOT_CLIP_DISTANCE = 17, /* two slots */
    IR_SLOT_CULL_DISTANCE = 19, /* two slots */
    IR_SLOT_PRIMITIVE_ID = 21,
    IR_SLOT_LAYER = 22,
    IR_SLOT_VIEWPORT = 23,
    IR_SLOT_TESS_LEVEL_OUTER = 26,
    IR_SLOT_TESS_LEVEL_INNER = 27,
    /* Mesh and task shaders reuse the numbers of slots that they cannot have. */
    IR_SLOT_PRIMITIVE_COUNT = 26,
    IR_SLOT_PRIMITIVE_INDICES = 27,
    IR_SLOT_TASK_COUNT = 28,
    IR_SLOT_CULL_PRIMITIVE = 28,
    IR_SLOT_GENERIC = 32, /* location 0 */
    IR_SLOT_PATCH = 64,   /* location 0, for each patch */
};

enum { IR_SLOT_COUNT = IR_SLOT_PATCH + 32 };

/* A bit set of slots. */
struct ir_slot_set {
    uint64_t words[2];
};

/* The slot of the vertex attribute at location 0. */
enum { IR_ATTRIBUTE_GENERIC = 15 };

/* The slots of a fragment shader's outputs. */
enum ir_result {
    IR_RESULT_DEPTH = 0,
    IR_RESULT_STENCIL = 1,
    IR_RESULT_SAMPLE_MASK = 3,
    IR_RESULT_COLOR = 4,        /* location 0 */
    IR_RESULT_SECOND_COLOR = 5, /* location 0, index 1: dual-source blending has one attachment */
};

enum ir_primitive {
    IR_PRIMITIVE_NONE,
    IR_PRIMITIVE_POINTS,
    IR_PRIMITIVE_LINES,
    IR_PRIMITIVE_LINE_STRIP,
    IR_PRIMITIVE_LINES_ADJACENCY,
    IR_PRIMITIVE_TRIANGLES,
    IR_PRIMITIVE_TRIANGLE_STRIP,
    IR_PRIMITIVE_TRIANGLES_ADJACENCY,
    IR_PRIMITIVE_QUADS,
    IR_PRIMITIVE_ISOLINES,
};

enum ir_spacing { IR_SPACING_NONE, IR_SPACING_EQUAL, IR_SPACING_FRACTIONAL_ODD, IR_SPACING_FRACTIONAL_EVEN };
enum ir_winding { IR_WINDING_NONE, IR_WINDING_CW, IR_WINDING_CCW };
enum ir_depth_layout { IR_DEPTH_ANY, IR_DEPTH_GREATER, IR_DEPTH_LESS, IR_DEPTH_UNCHANGED };

/* Where an input or output variable is. */
struct ir_io_info {
    uint8_t slot, component;
    uint8_t interpolation; /* enum ir_interpolation */
    uint8_t sampling;      /* enum ir_sampling */
    bool arrayed;          /* the outermost array picks a vertex or a primitive */
    bool compact;          /* an array of scalars that fills its slots, as clip distances do */
    bool per_primitive, per_view, invariant;
};

enum { IR_FEEDBACK_BUFFERS = 4, IR_FEEDBACK_MAX_BYTES = 1024, IR_FEEDBACK_MAX_STRIDE = 2048 };

/* What transform feedback captures, if this is the last stage before the rasteriser. Linking leaves it in its place. */
struct ir_feedback {
    bool enabled;
    uint8_t streams[IR_FEEDBACK_BUFFERS];
    uint16_t strides[IR_FEEDBACK_BUFFERS];
    uint64_t slots;
    struct ir_feedback_word {
        uint8_t buffers; /* a mask of one, or 0 */
        uint8_t index;   /* of the word in a vertex there */
    } words[IR_SLOT_PATCH * 4];
};

struct ir_shader_info {
    enum ir_stage stage, next_stage;
    const char *name;
    bool internal;           /* made by the driver */
    uint8_t source_sha1[20]; /* of the SPIR-V module; zero unless a debug flag needs it */

    /* What the entry point uses, from the front end. Each element of an array of textures or images counts. */
    uint32_t num_textures, num_images, num_ubos, num_ssbos;
    uint32_t push_constant_size;

    uint16_t workgroup_size[3];
    uint32_t shared_size, task_payload_size, scratch_size, constant_size, frame_size;
    uint32_t call_frame_end; /* of the part of the frame that calls share for their operands; 0 without one */
    uint32_t call_count;     /* of those calls */
    uint8_t subgroup_size;   /* the lanes that the shader is compiled for; 0 until the device has chosen */

    struct {
        bool early_tests;
        bool second_color;   /* its slot is not location 1's */
        bool sample_shading; /* the source uses an input that asks for it, even if only in dead code */
        enum ir_depth_layout depth_layout;
    } fragment;
    struct {
        enum ir_primitive domain;
        enum ir_spacing spacing;
        enum ir_winding winding;
        bool point_mode;
        uint8_t output_vertices;
    } tess;
    struct {
        enum ir_primitive input_primitive, output_primitive;
        uint16_t output_vertices;
        uint8_t invocations;
    } geometry;
    struct {
        enum ir_primitive output_primitive;
        uint16_t max_vertices, max_primitives;
        bool nv; /* VK_NV_mesh_shader's model; also on a task shader */
    } mesh;
    struct ir_feedback feedback;

    /* These follow from the input and output variables, and outlive them. */
    uint64_t per_primitive_inputs, per_primitive_outputs, per_view_outputs;
    struct ir_slot_set indexed_inputs, indexed_outputs; /* the arrays that an `offset` may reach into */

    /* The rest follows from the code; ir_gather_info() brings it up to date. */
    uint64_t inputs_read, outputs_written, outputs_read;
    uint32_t patch_inputs_read, patch_outputs_written, patch_outputs_read;
    uint64_t flat_inputs;
    uint8_t active_streams; /* a mask */
    bool uses_end_primitive;
    uint64_t system_values_read[2]; /* a bit set of enum ir_system_value */
    uint8_t clip_distances, cull_distances;
    uint32_t descriptor_sets; /* a mask */
    bool writes_memory, uses_demote, uses_derivatives, uses_subgroups, uses_barrier, uses_sample_shading;
};

struct ir_shader;

void ir_gather_info(struct ir_shader *shader);
/* What ir_gather_info() would store. */
struct ir_shader_info ir_current_info(const struct ir_shader *shader);

static inline bool ir_stage_has_workgroups(enum ir_stage stage)
{
    return stage == IR_STAGE_COMPUTE || stage == IR_STAGE_TASK || stage == IR_STAGE_MESH;
}

static inline unsigned ir_workgroup_invocations(const struct ir_shader_info *info)
{
    return info->workgroup_size[0] * info->workgroup_size[1] * info->workgroup_size[2];
}

/* Of the primitives that geometry shaders take and mesh shaders make. */
static inline unsigned ir_primitive_vertices(enum ir_primitive primitive)
{
    switch (primitive) {
    case IR_PRIMITIVE_LINES:
    case IR_PRIMITIVE_LINE_STRIP: return 2;
    case IR_PRIMITIVE_TRIANGLES:
    case IR_PRIMITIVE_TRIANGLE_STRIP: return 3;
    case IR_PRIMITIVE_LINES_ADJACENCY: return 4;
    case IR_PRIMITIVE_TRIANGLES_ADJACENCY: return 6;
    default: return 1;
    }
}
