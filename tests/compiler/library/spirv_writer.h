/* Turns a random shader into SPIR-V 1.5, so that it can go through any Vulkan device. */
#pragma once

#include "compiler/ir/ir.h"

struct spirv_words {
    uint32_t *items;
    uint32_t count, capacity;
};

/* Leaves only what SPIR-V says directly: scalars, and whole words in shared and scratch memory. */
void spirv_writer_prepare(struct ir_shader *shader);

/* `features` is a mask of enum random_feature. The words are in the shader's arena. */
struct spirv_words spirv_write(const struct ir_shader *shader, unsigned features);
