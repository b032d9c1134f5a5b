/* Small RGBA8 images whose left and right halves the tests paint and compare. */
#pragma once

#include "gpu.h"

enum { CANVAS_SIZE = 16 };
#define CANVAS_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define WHOLE_CANVAS ((VkRect2D){.extent = {CANVAS_SIZE, CANVAS_SIZE}})
#define LEFT_HALF ((VkRect2D){.extent = {CANVAS_SIZE / 2, CANVAS_SIZE}})
#define RIGHT_HALF ((VkRect2D){{CANVAS_SIZE / 2, 0}, {CANVAS_SIZE / 2, CANVAS_SIZE}})
#define CANVAS_VIEWPORT ((VkViewport){0, 0, CANVAS_SIZE, CANVAS_SIZE, 0, 1})

static inline struct gpu_image create_canvas(uint32_t layers, VkSampleCountFlagBits samples)
{
    return gpu_create_image((VkImageCreateInfo){
        .imageType = VK_IMAGE_TYPE_2D,
        .format = CANVAS_FORMAT,
        .extent = {CANVAS_SIZE, CANVAS_SIZE},
        .arrayLayers = layers,
        .samples = samples,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
    });
}

static inline void expect_halves(const struct gpu_image *canvas, uint32_t layer, uint32_t left, uint32_t right)
{
    const uint32_t *pixels = gpu_download(canvas, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    for (uint32_t i = 0; i < CANVAS_SIZE * CANVAS_SIZE; i++)
        assert_int_equal(pixels[layer * CANVAS_SIZE * CANVAS_SIZE + i],
                         i % CANVAS_SIZE < CANVAS_SIZE / 2 ? left : right);
}
