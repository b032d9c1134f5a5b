/* Lowers what a shader reaches through its bindings: descriptors, push constants, buffers, images and samplers. What is
 * left reads `const struct cpu_bindings *` from argument 0. */
#pragma once

#include "cpu/compiler/interleave.h"
#include "vulkan/descriptor.h"

enum { CPU_ARGUMENT_BINDINGS = 0 };

struct cpu_resources {
    const struct vk_pipeline_layout *layout;
    bool robust_buffers;               /* images are always robust */
    const struct cpu_example *example; /* or NULL */
};

/* For a finished routine, whose info.subgroup_size is set. Implicit derivatives use the quads of all lanes, active or
 * not. Only active lanes write, so helper lanes must be inactive at a store or an atomic. */
bool cpu_lower_resources(struct ir_shader *routine, const struct cpu_resources *resources);

/* Whether an example would change a shader's code. */
bool cpu_gains_from_example(const struct ir_shader *shader);

/* Inlines the textures that the example shows, and leaves the rest for cpu_lower_resources(). */
struct cpu_inliner cpu_texture_inliner(const struct cpu_resources *resources);

/* The same as cpu_lower_resources() for one instruction, so that an ir_embed() callback can end with it and save a
 * pass. */
ir_ref cpu_lower_resource(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_resources *resources);
