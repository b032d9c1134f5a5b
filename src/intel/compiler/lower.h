/* The passes that bring a shader to what instruction selection takes. Each returns whether it changed anything. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "intel/compiler/compiler.h"

/* `load_argument` counts the dwords of a thread's first registers. */
enum {
    INTEL_ARGUMENT_GROUP_X = 1,
    INTEL_ARGUMENT_THREAD = 2, /* in the low byte */
    INTEL_ARGUMENT_SCRATCH = 5,
    INTEL_ARGUMENT_GROUP_Y = 6,
    INTEL_ARGUMENT_GROUP_Z = 7,
    INTEL_ARGUMENT_ROOT = 8,
    INTEL_ARGUMENT_INLINE = 9,
};

/* Private memory has each dword of all lanes together. A narrower thread leaves gaps, so its width may be chosen later.
 */
static inline unsigned intel_scratch_lanes(const struct ir_shader_info *info)
{
    return info->subgroup_size ? info->subgroup_size : INTEL_SUBGROUP_SIZE;
}

bool intel_lower_resources(struct ir_shader *shader, const struct intel_compile_options *options,
                           struct intel_shader_inputs *inputs);

/* These follow compiler_finish(). */
bool intel_lower_subgroups(struct ir_shader *shader);
bool intel_lower_access(struct ir_shader *shader);
bool intel_lower_rounding(struct ir_shader *shader);
