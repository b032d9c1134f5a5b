/* The part of lowering resources that deals with images and samplers. */
#pragma once

#include "compiler/ir/builder.h"

/* The handles among the sources are already addresses of descriptors. */
ir_ref cpu_lower_image(struct ir_builder *b, const struct ir_instr *instr);
