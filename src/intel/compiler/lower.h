/* The passes that bring a shader to what instruction selection takes. Each returns whether it changed anything. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "intel/compiler/compiler.h"

/* `load_argument` counts the dwords of registers 0 and 1, then those that are pushed, then the set-up stage's or a
 * patch's, then a mesh primitive's, and last all registers. */
enum {
    INTEL_ARGUMENT_GROUP_X = 1,
    INTEL_ARGUMENT_THREAD = 2, /* in the low byte */
    INTEL_ARGUMENT_SCRATCH = 5,
    INTEL_ARGUMENT_GROUP_Y = 6,
    INTEL_ARGUMENT_GROUP_Z = 7,
    INTEL_ARGUMENT_PIXEL_HEADER = 8,
    INTEL_ARGUMENT_ROOT = 16,
    INTEL_ARGUMENT_INLINE,
    INTEL_ARGUMENT_SETUP = INTEL_ARGUMENT_INLINE + INTEL_PUSHED_DWORDS,
    INTEL_ARGUMENT_PRIMITIVE = 1024,
    INTEL_ARGUMENT_REGISTERS = 2048,
};

/* `load_lane_argument`. There are two barycentrics for each of six modes, and four attributes for each vertex element.
 */
enum {
    INTEL_LANE_BARYCENTRICS,
    INTEL_LANE_DEPTH = 12,
    INTEL_LANE_W,
    INTEL_LANE_COVERAGE,
    INTEL_LANE_PIXEL_X,
    INTEL_LANE_PIXEL_Y,
    INTEL_LANE_ATTRIBUTES,
    INTEL_LANE_REGISTERS = 128, /* each by its number */
};

/* A fragment shader's output that is zero in the lanes that write nothing. */
enum { INTEL_RESULT_COVERED = 2 };
/* A hull or geometry shader's only output: what its last message writes at the start of its entry. */
enum { INTEL_RESULT_FIRST_DWORD };

enum { INTEL_HEADER_LAYER = 1, INTEL_HEADER_VIEWPORT, INTEL_HEADER_POINT_SIZE }; /* dwords of a vertex */
enum { INTEL_DOMAIN_HANDLES_GRF = 4 };

uint64_t intel_used_outputs(const struct ir_shader_info *info);
void intel_describe_vertices(const struct ir_shader_info *info, const struct intel_compile_options *options,
                             struct intel_interface *interface);

/* Both sides of a patch, or of a mesh's primitives, must know all the slots that either uses. */
void intel_plan_patches(struct intel_compile_options *options, const struct ir_shader *hull,
                        const struct ir_shader *domain);
void intel_plan_meshes(struct intel_compile_options *options, const struct ir_shader *mesh,
                       const struct ir_shader *fragment);

bool intel_lower_primitives(struct ir_shader *shader, const struct intel_compile_options *options,
                            struct intel_interface *interface);
bool intel_lower_mesh_values(struct ir_shader *shader, struct intel_shader_inputs *inputs);
bool intel_lower_primitive_inputs(struct ir_shader *shader, uint64_t slots);

/* The pattern of a `quad_swizzle`. */
#define INTEL_QUAD(first, second, third, fourth) ((first) | (second) << 2 | (third) << 4 | (fourth) << 6)

/* How many neighbours take the same lane, in a pattern that a region can express; else 0. */
static inline unsigned intel_swizzle_run(unsigned pattern)
{
    if (pattern == INTEL_QUAD(0, 0, 2, 2) || pattern == INTEL_QUAD(1, 1, 3, 3))
        return 2;
    return pattern == pattern % 4 * INTEL_QUAD(1, 1, 1, 1) ? 4 : 0;
}

/* Private memory has each dword of all lanes together. A narrower thread leaves gaps, so its width may be chosen later.
 */
static inline unsigned intel_scratch_lanes(const struct ir_shader_info *info)
{
    return info->subgroup_size ? info->subgroup_size : INTEL_SUBGROUP_SIZE;
}

bool intel_lower_graphics(struct ir_shader *shader, const struct intel_compile_options *options,
                          struct intel_interface *interface);
bool intel_lower_resources(struct ir_shader *shader, const struct intel_compile_options *options,
                           struct intel_shader_inputs *inputs);

enum { INTEL_SMALLEST_OFFSET = -8, INTEL_LARGEST_OFFSET = 7 }; /* of texels, in a sampler message's header */

/* The sources of `tex`. */
enum {
    INTEL_TEX_IMAGE,
    INTEL_TEX_SAMPLER,
    INTEL_TEX_COORD,
    INTEL_TEX_LOD,
    INTEL_TEX_COMPARE,
    INTEL_TEX_OFFSET,
    INTEL_TEX_DDX,
    INTEL_TEX_DDY,
    INTEL_TEX_MIN_LOD,
    INTEL_TEX_SOURCES
};

/* The parts of that pass. `sources` are the instruction's own, and may be changed. */
ir_ref intel_lower_image(struct ir_builder *b, const struct ir_instr *instr);
ir_ref intel_lower_storage_load(struct ir_builder *b, const struct ir_instr *load, ir_ref *sources);
ir_ref intel_emit_with_one_surface(struct ir_builder *b, const struct ir_instr *instr, ir_ref *sources);
ir_ref intel_load_heap(struct ir_builder *b, unsigned components, unsigned bit_size, ir_ref offset, uint32_t align);
ir_ref intel_load_view(struct ir_builder *b, const struct intel_compile_options *options,
                       struct intel_shader_inputs *inputs);
ir_ref intel_buffer_elements(struct ir_builder *b, ir_ref descriptor);

/* These follow compiler_finish(). */
bool intel_lower_mesh(struct ir_shader *shader, const struct intel_compile_options *options,
                      struct intel_shader *result);
bool intel_lower_shared_atomics(struct ir_shader *shader, uint32_t *shared_size);
bool intel_lower_subgroups(struct ir_shader *shader);
bool intel_lower_access(struct ir_shader *shader);
bool intel_lower_rounding(struct ir_shader *shader);

/* For the shaders of a draw, after ir_analyze_divergence(). */
void intel_mask_all_flow(struct ir_shader *shader);
