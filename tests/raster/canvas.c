/* See canvas.h. */
#include "canvas.h"

#include <math.h>

#include "canvas.glsl.h"

enum { MAX_DYNAMIC_STATES = 16 };

const VkPipelineColorBlendAttachmentState adding = {
    true, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE};

static struct gpu_image create_image(const struct canvas *canvas, VkFormat format, uint32_t samples)
{
    bool is_color = format_describe(format)->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    return gpu_create_image((VkImageCreateInfo){
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {WIDTH, HEIGHT, 1},
        .arrayLayers = canvas->layers,
        .samples = samples,
        .usage = canvas->usage |
                 (is_color ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT),
    });
}

VkSampleCountFlags canvas_sample_counts(void)
{
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpu.physical, &properties);
    return properties.limits.framebufferColorSampleCounts & (2 * VK_SAMPLE_COUNT_8_BIT - 1);
}

void canvas_create(struct canvas *canvas)
{
    if (canvas->color.handle)
        return;
    canvas->format = canvas->format ? canvas->format : VK_FORMAT_R32G32B32A32_SFLOAT;
    canvas->samples = MAX(canvas->samples, 1);
    canvas->layers = MAX(canvas->layers, 1);
    canvas->color = create_image(canvas, canvas->format, canvas->samples);
    if (canvas->samples > 1)
        canvas->resolved = create_image(canvas, canvas->format, 1);
    if (canvas->depth_resolve)
        canvas->resolved_depth = create_image(canvas, canvas->depth_format, 1);
    if (canvas->second_format)
        canvas->second = create_image(canvas, canvas->second_format, canvas->samples);
    if (canvas->depth_format)
        canvas->depth = create_image(canvas, canvas->depth_format, canvas->samples);
}

static VkImageView whole_view(const struct gpu_image *image)
{
    if (!image->handle)
        return VK_NULL_HANDLE;
    return gpu_create_view(image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
}

static VkRenderingAttachmentInfo attach(const struct canvas *canvas, const struct gpu_image *image, VkClearValue clear)
{
    return (VkRenderingAttachmentInfo){
        VK_TYPE(RENDERING_ATTACHMENT_INFO),
        .imageView = whole_view(image),
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = canvas->keeps ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
        .clearValue = clear,
    };
}

static bool has_stencil(const struct canvas *canvas)
{
    return canvas->depth_format && format_describe(canvas->depth_format)->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
}

void canvas_begin(struct canvas *canvas)
{
    canvas_create(canvas);
    VkRenderingAttachmentInfo colors[] = {attach(canvas, &canvas->color, canvas->clear),
                                          attach(canvas, &canvas->second, canvas->clear)};
    VkRenderingAttachmentInfo depth = attach(canvas, &canvas->depth, canvas->depth_clear);
    depth.resolveMode = canvas->depth_resolve;
    depth.resolveImageView = whole_view(&canvas->resolved_depth);
    depth.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    if (canvas->samples > 1) {
        colors[0].resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        colors[0].resolveImageView = whole_view(&canvas->resolved);
        colors[0].resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    VkRenderingInfo info = {
        VK_TYPE(RENDERING_INFO),
        .renderArea = canvas->area.extent.width ? canvas->area : whole_canvas,
        .layerCount = canvas->layers,
        .viewMask = canvas->view_mask,
        .colorAttachmentCount = canvas->second_format ? 2 : 1,
        .pColorAttachments = colors,
        .pDepthAttachment = &depth,
        .pStencilAttachment = has_stencil(canvas) ? &depth : NULL,
    };
    gpu_barrier();
    vkCmdBeginRendering(gpu_commands(), &info);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &info.renderArea);
}

static void complete_style(const struct canvas *canvas, struct style *style)
{
    style->vertex = style->vertex ? style->vertex : &plain_vert;
    style->fragment = style->fragment ? style->fragment : &plain_frag;
    if (!style->topology && !style->points)
        style->topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    style->raster.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO;
    style->raster.lineWidth = MAX(style->raster.lineWidth, 1);
    style->multisample.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO;
    style->multisample.rasterizationSamples = canvas->samples;
    style->depth.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO;
    if (!style->blend.colorWriteMask)
        style->blend.colorWriteMask = bit_mask(4);
    style->viewport_count = MAX(style->viewport_count, 1);
}

VkPipeline canvas_use(const struct canvas *canvas, struct style style)
{
    complete_style(canvas, &style);
    struct gpu_set set = style.set ? *style.set : gpu_create_set(NULL, 0);
    VkDynamicState dynamic[MAX_DYNAMIC_STATES] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    for (uint32_t i = 0; i < style.dynamic_count; i++)
        dynamic[2 + i] = style.dynamic[i];

    const uint32_t color_count = canvas->second_format ? 2 : 1;
    VkPipelineRenderingCreateInfo formats = {
        VK_TYPE(PIPELINE_RENDERING_CREATE_INFO),
        .viewMask = canvas->view_mask,
        .colorAttachmentCount = color_count,
        .pColorAttachmentFormats = (VkFormat[]){canvas->format, canvas->second_format},
        .depthAttachmentFormat = canvas->depth_format,
        .stencilAttachmentFormat = has_stencil(canvas) ? canvas->depth_format : VK_FORMAT_UNDEFINED,
    };
    VkPipelineVertexInputStateCreateInfo input = {
        VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
        .vertexBindingDescriptionCount = 2,
        .pVertexBindingDescriptions =
            (VkVertexInputBindingDescription[]){{0, sizeof(struct vertex)},
                                                {1, sizeof(struct vertex), style.instanced_colors}},
        .vertexAttributeDescriptionCount = 2,
        .pVertexAttributeDescriptions = (VkVertexInputAttributeDescription[]){{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT},
                                                                              {1, 1, VK_FORMAT_R32G32B32A32_SFLOAT,
                                                                               offsetof(struct vertex, color)}},
    };
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
        .logicOpEnable = style.logic_op != NULL,
        .logicOp = style.logic_op ? *style.logic_op : VK_LOGIC_OP_COPY,
        .attachmentCount = color_count,
        .pAttachments = (VkPipelineColorBlendAttachmentState[]){style.blend, {.colorWriteMask = bit_mask(4)}},
    };
    memcpy(blend.blendConstants, style.blend_constants, sizeof blend.blendConstants);
    VkGraphicsPipelineCreateInfo info = {
        VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .pNext = &formats,
        .stageCount = style.geometry ? 3 : 2,
        .pStages =
            (VkPipelineShaderStageCreateInfo[]){gpu_stage(style.vertex, NULL, 0), gpu_stage(style.fragment, NULL, 0),
                                                gpu_stage(style.geometry ? style.geometry : style.vertex, NULL, 0)},
        .pVertexInputState = &input,
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                      .topology = style.topology,
                                                      .primitiveRestartEnable = style.restart},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
                                                               .viewportCount = style.viewport_count,
                                                               .scissorCount = style.viewport_count},
        .pRasterizationState = &style.raster,
        .pMultisampleState = &style.multisample,
        .pDepthStencilState = &style.depth,
        .pColorBlendState = &blend,
        .pDynamicState = &(VkPipelineDynamicStateCreateInfo){VK_TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO),
                                                             .dynamicStateCount = 2 + style.dynamic_count,
                                                             .pDynamicStates = dynamic},
        .layout = set.layout,
        .renderPass = style.pass,
    };
    VkPipeline pipeline;
    assert_vk(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    if (style.set)
        vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, set.layout, 0, 1, &set.handle, 0,
                                NULL);
    return pipeline;
}

void canvas_bind(const struct vertex *vertices, uint32_t count)
{
    VkBuffer buffer = gpu_create_buffer(count * sizeof *vertices, vertices).handle;
    vkCmdBindVertexBuffers(gpu_commands(), 0, 2, (VkBuffer[]){buffer, buffer}, (VkDeviceSize[2]){0});
}

void canvas_draw(const struct vertex *vertices, uint32_t count)
{
    canvas_bind(vertices, count);
    vkCmdDraw(gpu_commands(), count, 1, 0, 0);
}

void canvas_fill(float depth, const float color[4])
{
    struct vertex corners[] = {{{-1, -1, depth, 1}}, {{-1, 3, depth, 1}}, {{3, -1, depth, 1}}};
    for (unsigned i = 0; i < 3; i++)
        memcpy(corners[i].color, color, sizeof corners[i].color);
    canvas_draw(corners, 3);
}

void *canvas_end(struct canvas *canvas)
{
    vkCmdEndRendering(gpu_commands());
    gpu_barrier();
    return gpu_download(canvas->samples > 1 ? &canvas->resolved : &canvas->color, VK_IMAGE_ASPECT_COLOR_BIT, 0);
}

struct vertex vertex_at(double x, double y, float depth)
{
    const double scale = 2.0 / VIEWPORT / SUBPIXELS;
    return (struct vertex){
        {(float)(round(x * SUBPIXELS) * scale - 1), (float)(round(y * SUBPIXELS) * scale - 1), depth, 1}, {1, 1, 1, 1}};
}

/* Half of the triangles have their corners on a grid that includes the samples, where the fill rule decides. */
void random_triangle(struct vertex corners[3], float size)
{
    float left = gpu_random_between(-size, WIDTH), top = gpu_random_between(-size, HEIGHT);
    double grid = (double[]){SUBPIXELS, 16, 8, 2}[gpu_random() % 4];
    for (unsigned i = 0; i < 3; i++) {
        double x = left + gpu_random_between(0, size), y = top + gpu_random_between(0, size);
        corners[i] = vertex_at(round(x * grid) / grid, round(y * grid) / grid, gpu_random_between(0.1f, 0.9f));
        for (unsigned channel = 0; channel < 4; channel++)
            corners[i].color[channel] = gpu_random_between(0, 1);
    }
}

struct vertex *random_triangles(uint32_t count)
{
    static const float sizes[] = {0.7f, 2, 2, 4, 4, 9, 18, 30, 90, 600};
    struct vertex *vertices = gpu_scratch(count * sizeof(struct vertex[3]));
    for (size_t i = 0; i < count; i++)
        random_triangle(vertices + 3 * i, sizes[gpu_random() % ARRAY_SIZE(sizes)]);
    return vertices;
}

static double screen(const struct vertex *vertex, unsigned axis)
{
    return ((double)vertex->position[axis] / vertex->position[3] + 1) * VIEWPORT / 2;
}

/* Positive to the left of the way from `from` to `to`, as the screen shows it. */
static double side(const struct vertex *from, const struct vertex *to, double x, double y)
{
    return (screen(to, 1) - screen(from, 1)) * (x - screen(from, 0)) -
           (screen(to, 0) - screen(from, 0)) * (y - screen(from, 1));
}

double model_area(const struct vertex corners[3])
{
    return side(&corners[0], &corners[1], screen(&corners[2], 0), screen(&corners[2], 1));
}

void model_weights(const struct vertex corners[3], double x, double y, double weights[3])
{
    double area = model_area(corners);
    for (unsigned i = 0; i < 3; i++)
        weights[i] = side(&corners[(i + 1) % 3], &corners[(i + 2) % 3], x, y) / area;
}

/* Moving the sample a little to the right, and far less downwards, gives it to top and left edges. */
unsigned model_coverage(const struct vertex corners[3], int x, int y, unsigned samples)
{
    static const double sixteenths[][8][2] = {
        {{8, 8}},
        {{12, 12}, {4, 4}},
        {{6, 2}, {14, 6}, {2, 10}, {10, 14}},
        {{9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1}},
    };
    double area = model_area(corners);
    unsigned mask = area != 0 ? bit_mask(samples) : 0;
    for (unsigned i = 0; i < 3 && mask; i++) {
        const struct vertex *from = &corners[i], *to = &corners[(i + 1) % 3];
        double rightwards = screen(to, 1) - screen(from, 1), downwards = screen(from, 0) - screen(to, 0);
        for_each_bit (sample, mask) {
            const double *place = sixteenths[lowest_bit(samples)][sample];
            double value = side(from, to, x + place[0] / 16, y + place[1] / 16);
            if ((value != 0 ? value : rightwards != 0 ? rightwards : downwards) * area < 0)
                mask &= ~BIT(sample);
        }
    }
    return mask;
}

VkRect2D model_bounds(const struct vertex corners[3])
{
    int low[2], high[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        double a = screen(&corners[0], axis), b = screen(&corners[1], axis), c = screen(&corners[2], axis);
        low[axis] = (int)CLAMP(floor(fmin(fmin(a, b), c)), 0, axis ? HEIGHT : WIDTH);
        high[axis] = (int)CLAMP(ceil(fmax(fmax(a, b), c)), 0, axis ? HEIGHT : WIDTH);
    }
    return (VkRect2D){{low[0], low[1]}, {high[0] - low[0], high[1] - low[1]}};
}

bool model_compare(VkCompareOp op, double x, double y)
{
    return op & (x < y ? VK_COMPARE_OP_LESS : x == y ? VK_COMPARE_OP_EQUAL : VK_COMPARE_OP_GREATER);
}

bool rect_has(VkRect2D rect, int x, int y)
{
    return (uint32_t)(x - rect.offset.x) < rect.extent.width && (uint32_t)(y - rect.offset.y) < rect.extent.height;
}

void assert_pixels(const float *actual, const float *expected, unsigned channels, float tolerance)
{
    for (unsigned i = 0; i < 4 * PIXELS; i++) {
        if (i % 4 < channels && !(fabsf(actual[i] - expected[i]) <= tolerance)) {
            fail_msg("channel %u of pixel (%u, %u) is %.9g, not %.9g", i % 4, i / 4 % WIDTH, i / 4 / WIDTH, actual[i],
                     expected[i]);
        }
    }
}
