/* The graphics pipeline's state during a draw, read from the registers once, and the hand-overs between its stages. */
#pragma once

#include "amd/hw/layout.h"
#include "sim/amd/access.h"
#include "sim/pipe/output.h"
#include "sim/pipe/raster.h"
#include "util/bitset.h"
#include "util/tessellator.h"

enum {
    SIM_AMD_USER_SGPRS = 32,
    SIM_AMD_SUBGROUP_SIZE = 256,
    SIM_AMD_POSITIONS = 4,
    SIM_AMD_PARAMETERS = 32,
    SIM_AMD_TARGETS = 8,
    SIM_AMD_VIEWPORTS = 16,
    SIM_AMD_PRIMITIVE_VERTICES = 6,
    SIM_AMD_QUAD_BATCH = 8192,
};

/* A merged shader's first SGPRs come from the hardware, and its user data follows. */
enum sim_amd_merged_sgpr {
    SIM_AMD_SGPR_USER_ADDRESS = 0,
    SIM_AMD_SGPR_GROUP_INFO = 2,
    SIM_AMD_SGPR_HULL_OFFCHIP_OFFSET = 2,
    SIM_AMD_SGPR_WAVE_INFO = 3,
    SIM_AMD_SGPR_OFFCHIP_OFFSET = 4,
    SIM_AMD_SGPR_HULL_FACTOR_OFFSET = 4,
    SIM_AMD_SGPR_SCRATCH_OFFSET = 5,
    SIM_AMD_SGPR_USER_DATA = 8,
};

struct sim_amd_stage {
    struct sim_amd_program program;
    uint32_t sgprs[SIM_AMD_SGPR_USER_DATA + SIM_AMD_USER_SGPRS];
    unsigned sgpr_count;
};

/* Where a stage's registers are. Only a merged stage has `user_address`, and SGPRs of its own before the user's. */
struct sim_amd_stage_registers {
    uint32_t address_lo, address_hi, rsrc1, rsrc2, user_data, user_address;
};

/* A merged stage has its program's address under the name of its first half. */
#define SIM_AMD_STAGE_REGISTERS(first_half, stage, ...)                                                               \
    ((struct sim_amd_stage_registers){AMD_REG_SPI_SHADER_PGM_LO_##first_half, AMD_REG_SPI_SHADER_PGM_HI_##first_half, \
                                      AMD_REG_SPI_SHADER_PGM_RSRC1_##stage, AMD_REG_SPI_SHADER_PGM_RSRC2_##stage,     \
                                      AMD_REG_SPI_SHADER_USER_DATA_##stage, __VA_ARGS__})

/* Reads the program, its scratch ring and its user data. The wave size must be set. */
void sim_amd_load_stage(const struct sim_amd_queue *queue, struct sim_amd_stage *stage,
                        struct sim_amd_stage_registers registers);

/* What one thread of a geometry subgroup exports. It can stand for a vertex and a primitive at once. */
struct sim_amd_exports {
    uint32_t positions[SIM_AMD_POSITIONS][4], parameters[SIM_AMD_PARAMETERS][4], primitive[4];
    bool has_position, has_primitive;
};

/* The vertices and primitives that go into one workgroup of the geometry stage. */
struct sim_amd_subgroup {
    unsigned vertex_count, primitive_count;
    struct sim_amd_input_vertex {
        uint32_t vgprs[4]; /* a vertex's index, two unused ones and its instance; or a point of a patch */
    } vertices[SIM_AMD_SUBGROUP_SIZE];
    struct sim_amd_input_primitive {
        uint8_t vertices[SIM_AMD_PRIMITIVE_VERTICES], vertex_count;
        uint32_t id, invocation;
    } primitives[SIM_AMD_SUBGROUP_SIZE];

    uint32_t number; /* counts subgroups */
    bool allocated;
    unsigned vertices_out, primitives_out;
    struct sim_amd_exports exports[SIM_AMD_SUBGROUP_SIZE];
};

/* The primitives of one stream that go into a wave of the legacy vertex stage. */
struct sim_amd_vertex_wave {
    struct sim_amd_stage stage;
    unsigned stream, corners, vertex_count, primitive_count;
    struct sim_amd_input_vertex vertices[SIM_AMD_LANES];
    uint8_t primitives[SIM_AMD_LANES][3];
    uint32_t captured[AMD_STREAMS]; /* vertices, in this draw */
};

/* What the waves of a legacy geometry shader have reported of their threads' vertices. */
struct sim_amd_emitted {
    uint32_t ring_offsets[SIM_AMD_SUBGROUP_SIZE / AMD_LEGACY_WAVE_SIZE], ring_end;
    uint8_t first_wave_id, finished_waves;
    struct sim_amd_strips {
        unsigned count;
        uint64_t starts[BITSET_WORDS(AMD_MAX_CUT_VERTICES + 1)]; /* the vertices that follow a cut */
    } threads[SIM_AMD_SUBGROUP_SIZE][AMD_STREAMS];
};

/* The stage before the tessellator, and the patches that go into its next workgroup. */
struct sim_amd_hull {
    struct sim_amd_stage stage;
    struct tess_mode mode;
    unsigned max_patches, input_points, output_points;
    unsigned patch_count;
    struct sim_amd_input_vertex vertices[SIM_AMD_SUBGROUP_SIZE];
    uint32_t patch_ids[SIM_AMD_SUBGROUP_SIZE];
    uint32_t offchip_offset, factor_offset, factors_end; /* of the last workgroup */
    struct tess_patch domain;
};

struct sim_amd_attachment {
    const struct format_info *format; /* NULL if there is none */
    struct amd_layout layout;
    uint64_t base;
    unsigned level, first_layer, last_layer, samples, width, height;
};

struct sim_amd_color_target {
    struct sim_amd_attachment attachment;
    struct format_info format; /* with the channels in the shader's order */
    VkPipelineColorBlendAttachmentState blend;
    unsigned export_target, rop3;
    enum amd_export_format export_format;
};

struct sim_amd_output {
    struct sim_amd_color_target colors[SIM_AMD_TARGETS];
    unsigned written_colors; /* a bit for each */
    bool resolves;
    float blend_constants[4];
    struct sim_amd_attachment depth, stencil;
    uint32_t depth_control, shader_control;
    VkStencilOpState stencil_faces[2]; /* front, back */
    float depth_bounds[2];
    bool counts_samples, alpha_to_coverage;
};

/* The primitive being drawn. */
struct sim_amd_primitive {
    const struct sim_amd_exports *vertices[3], *provoking, *own;
    unsigned layer, viewport;
    bool is_point, is_polygon;
    float depth_range[2];
    struct sim_triangle triangle; /* of the piece that clipping left */
};

/* Quads that wait to be shaded. Small primitives share a wave, so all but the last have theirs in the first. */
struct sim_amd_quads {
    struct sim_quad quads[SIM_AMD_QUAD_BATCH];
    uint8_t owners[SIM_AMD_QUAD_BATCH];
    struct sim_amd_primitive primitives[SIM_AMD_LANES / SIM_QUAD_PIXELS];
    unsigned count, primitive_count;
    bool last_is_open;
};

struct sim_amd_graphics {
    struct sim_amd_queue *queue;
    uint32_t stages; /* VGT_SHADER_STAGES_EN */

    struct sim_amd_hull hull;
    struct sim_amd_stage geometry;
    unsigned max_vertices, max_primitives, invocations; /* in a subgroup */
    struct sim_amd_subgroup subgroup;
    struct sim_amd_emitted emitted;
    struct sim_amd_vertex_wave vertex_wave;

    struct sim_raster_state raster;
    struct sim_amd_primitive primitive;
    struct sim_stipple stipple;
    uint32_t line_end[4]; /* the position at which the last line ended */
    struct sim_amd_quads waiting;

    struct sim_amd_stage pixel;
    uint32_t input_controls[SIM_AMD_PARAMETERS];
    unsigned vertex_inputs, all_inputs, shading_passes;
    struct sim_amd_output output;
};

void sim_amd_prepare_tessellation(struct sim_amd_graphics *graphics);
/* The caller fills in the patch's input points. */
struct sim_amd_input_vertex *sim_amd_add_patch(struct sim_amd_graphics *graphics, uint32_t id);
void sim_amd_flush_patches(struct sim_amd_graphics *graphics);

/* Geometry: primitives gather in a subgroup, which runs when it is full. Equal vertices are shaded once in each. */
void sim_amd_prepare_geometry(struct sim_amd_graphics *graphics);
void sim_amd_add_primitive(struct sim_amd_graphics *graphics, const struct sim_amd_input_vertex *vertices,
                           unsigned count, uint32_t id);
void sim_amd_flush_subgroup(struct sim_amd_graphics *graphics);

void sim_amd_export_geometry(struct sim_amd_wave *wave, const struct amd_instruction *instruction);

/* The legacy stages. A geometry shader leaves its vertices in a ring, and the vertex stage then copies them out. */
void sim_amd_prepare_legacy_geometry(struct sim_amd_graphics *graphics);
void sim_amd_start_legacy_subgroup(struct sim_amd_graphics *graphics, unsigned waves);
void sim_amd_finish_legacy_subgroup(struct sim_amd_graphics *graphics);
void sim_amd_prepare_vertex_stage(struct sim_amd_graphics *graphics);
void sim_amd_add_to_vertex_wave(struct sim_amd_graphics *graphics, const struct sim_amd_input_vertex *vertices,
                                unsigned count, unsigned stream);
void sim_amd_flush_vertex_wave(struct sim_amd_graphics *graphics);

static inline bool sim_amd_is_ngg(const struct sim_amd_graphics *graphics)
{
    return AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, PRIMGEN_EN);
}

static inline bool sim_amd_has_subgroups(const struct sim_amd_graphics *graphics)
{
    return sim_amd_is_ngg(graphics) || AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, GS_EN);
}

/* A corner of a strip's triangle, in the order that keeps both the winding and the provoking vertex's place. */
static inline uint32_t sim_amd_strip_corner(const struct sim_amd_graphics *graphics, uint32_t triangle, unsigned corner)
{
    const bool last_provokes = SIM_FIELD(graphics->queue, PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST);
    return triangle + (triangle % 2 ? (3 + last_provokes - corner) % 3 : corner);
}

/* The place of a vertex among the first `count`, or `count`. */
static inline unsigned sim_amd_find_vertex(const struct sim_amd_input_vertex *vertices, unsigned count,
                                           const struct sim_amd_input_vertex *vertex)
{
    unsigned index = 0;
    while (index < count && memcmp(&vertices[index], vertex, sizeof *vertex) != 0)
        index++;
    return index;
}

/* The statistic for the shader that takes the draw's vertices, or the tessellator's. */
static inline enum amd_statistic sim_amd_vertex_statistic(const struct sim_amd_graphics *graphics)
{
    return AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, HS_EN) ? AMD_STAT_DOMAIN_INVOCATIONS
                                                                  : AMD_STAT_VERTEX_INVOCATIONS;
}

void sim_amd_prepare_raster(struct sim_amd_graphics *graphics);
/* `own` is the thread that exported the primitive. */
void sim_amd_rasterize(struct sim_amd_graphics *graphics, const struct sim_amd_exports *own);

void sim_amd_prepare_pixels(struct sim_amd_graphics *graphics);
/* Shades and writes the quads that wait. This must come before the exports of their vertices are overwritten. */
void sim_amd_shade_quads(struct sim_amd_graphics *graphics);

/* A pixel on its way to the attachments. */
struct sim_amd_fragment {
    const struct sim_amd_primitive *primitive;
    uint32_t x, y, coverage;
    uint32_t exports[AMD_EXPORT_NULL][4]; /* the colours, then depth, stencil and the sample mask */
};

void sim_amd_prepare_output(struct sim_amd_graphics *graphics);
/* These clear the coverage of samples that the shader's mask or alpha leaves out, and of those that fail a test. */
void sim_amd_mask_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_fragment *fragment);
void sim_amd_test_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                           struct sim_amd_fragment *fragment);
void sim_amd_write_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                            const struct sim_amd_fragment *fragment);
VkClearColorValue sim_amd_exported_color(enum amd_export_format format, const uint32_t dwords[4]);

/* How many of a workgroup's first `threads` are in the wave. */
static inline unsigned sim_amd_lanes_in_wave(unsigned threads, const struct sim_amd_wave *wave)
{
    return MIN(threads - MIN(threads, wave->index * wave->size), wave->size);
}

static inline float sim_amd_float_register(const struct sim_amd_queue *queue, uint32_t index)
{
    return bits_to_float(sim_amd_read_register(queue, index));
}
