/* The part of lowering resources that deals with images and samplers. */
#pragma once

#include "cpu/shader/example.h"
#include "cpu/shader/resources.h"

/* The handles among the sources are already addresses of descriptors. With an example, all of those are valid. */
ir_ref cpu_lower_image(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_example *example);

/* The same for a `tex` or `tex_fetch`, but it returns IR_KEEP where that would make a call. */
ir_ref cpu_inline_texture(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_example *example);
