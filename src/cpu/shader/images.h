/* The part of lowering resources that deals with images and samplers. */
#pragma once

#include "cpu/shader/resources.h"

/* The handles among the sources are already addresses of descriptors. */
ir_ref cpu_lower_image(struct ir_builder *b, const struct ir_instr *instr, struct cpu_resources *resources);
