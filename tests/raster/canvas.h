/* Attachments to draw into, and a rasteriser as the specification words it, for the tests of the graphics pipeline. */
#pragma once

#include "gpu.h"

/* The viewport is a power of two, so that positions reach the rasteriser exactly. A canvas is smaller, and ends
 * inside a tile and inside a quad. */
enum { VIEWPORT = 256, WIDTH = 203, HEIGHT = 149, PIXELS = WIDTH * HEIGHT, SUBPIXELS = 256 };

struct canvas {
    VkFormat format;        /* VK_FORMAT_UNDEFINED is four floats */
    VkFormat second_format; /* of a second colour attachment */
    VkFormat depth_format;
    uint32_t samples, layers, view_mask; /* zeros are one sample and one layer */
    VkRect2D area;                       /* zeros are everything */
    bool keeps;                          /* load instead of clear */
    VkClearValue clear, depth_clear;
    VkResolveModeFlagBits depth_resolve;
    VkImageUsageFlags usage; /* besides that of an attachment */

    struct gpu_image color, second, depth, resolved, resolved_depth;
};

struct vertex {
    float position[4], color[4];
};

struct style {
    const struct gpu_shader *vertex, *fragment; /* NULL passes the colour on */
    VkPrimitiveTopology topology;               /* zero is a triangle list, unless `points` is set */
    bool points, restart, instanced_colors;
    VkPipelineRasterizationStateCreateInfo raster;
    VkPipelineMultisampleStateCreateInfo multisample;
    VkPipelineDepthStencilStateCreateInfo depth;
    VkPipelineColorBlendAttachmentState blend; /* a mask of zero writes everything */
    const VkLogicOp *logic_op;
    float blend_constants[4];
    uint32_t viewport_count;
    const VkDynamicState *dynamic; /* besides viewports and scissors */
    uint32_t dynamic_count;
    const struct gpu_set *set;
    VkRenderPass pass;
    const struct gpu_shader *geometry;
};

extern const VkPipelineColorBlendAttachmentState adding;

/* Those that the device offers and the model knows. */
VkSampleCountFlags canvas_sample_counts(void);
/* Makes the images, unless they exist. */
void canvas_create(struct canvas *canvas);
void canvas_begin(struct canvas *canvas);
/* Makes a pipeline and binds it. */
VkPipeline canvas_use(const struct canvas *canvas, struct style style);
void canvas_bind(const struct vertex *vertices, uint32_t count);
void canvas_draw(const struct vertex *vertices, uint32_t count);
/* Covers the viewport. */
void canvas_fill(float depth, const float color[4]);
/* Ends the rendering, and returns the texels of the first colour, resolved if need be. */
void *canvas_end(struct canvas *canvas);

/* From a position in pixels, which is rounded to a subpixel. */
struct vertex vertex_at(double x, double y, float depth);
/* Inside a square of about `size` pixels, on or near the canvas, with a random depth and colour for each corner. */
void random_triangle(struct vertex corners[3], float size);
/* Sizes from a fraction of a pixel to more than the canvas. */
struct vertex *random_triangles(uint32_t count);

/* Twice the area in pixels, which is positive if the triangle is counterclockwise. */
double model_area(const struct vertex corners[3]);
/* The mask of the pixel's samples that the triangle covers. */
unsigned model_coverage(const struct vertex corners[3], int x, int y, unsigned samples);
/* The weights of the corners at a point, without perspective. */
void model_weights(const struct vertex corners[3], double x, double y, double weights[3]);
VkRect2D model_bounds(const struct vertex corners[3]);
bool model_compare(VkCompareOp op, double x, double y);

/* Declares `x` and `y`. */
#define for_each_pixel(x, y, rect)                                                               \
    for (int y = (rect).offset.y, y##_end = y + (int)(rect).extent.height; (y) < y##_end; (y)++) \
        for (int x = (rect).offset.x, x##_end = x + (int)(rect).extent.width; (x) < x##_end; (x)++)

static const VkRect2D whole_canvas = {{0, 0}, {WIDTH, HEIGHT}};

bool rect_has(VkRect2D rect, int x, int y);

static inline float *new_pixels(void)
{
    return gpu_scratch(sizeof(float[PIXELS][4]));
}

static inline float *pixel(float *pixels, int x, int y)
{
    return pixels + 4 * ((size_t)y * WIDTH + x);
}

/* Compares the first `channels` of each pixel's four floats. */
void assert_pixels(const float *actual, const float *expected, unsigned channels, float tolerance);
