/* Draws into a small image of 32-bit integers. */
#pragma once

#include "gpu.h"

enum { DRAWING_SIDE = 16, DRAWING_PIXELS = DRAWING_SIDE * DRAWING_SIDE, DRAWING_MAX_STAGES = 3 };

struct drawing {
    const struct gpu_shader *shaders[DRAWING_MAX_STAGES];
    const struct gpu_descriptor *descriptors;
    uint32_t descriptor_count;
    const VkPipelineVertexInputStateCreateInfo *vertices;
};

/* Begins rendering, with a pipeline for points and its descriptors bound. */
void drawing_begin(struct drawing drawing);
/* Finishes the commands, and gives the pixels. */
const uint32_t *drawing_end(void);
