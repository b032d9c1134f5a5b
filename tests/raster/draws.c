/* How draws become primitives: their order, topologies, instances and vertex input. */
#include "canvas.h"
#include "draws.glsl.h"

/* What flat.frag leaves: the colour of the last triangle's first corner. */
static void paint_triangle(float *pixels, const struct vertex corners[3])
{
    VkRect2D bounds = model_bounds(corners);
    for_each_pixel (x, y, bounds) {
        if (model_coverage(corners, x, y, 1))
            memcpy(pixel(pixels, x, y), corners[0].color, sizeof corners[0].color);
    }
}

/* On the CPU there are more draws than the queue of pieces holds, and more triangles than the bins do. */
static void keeps_primitives_in_order(UNUSED void **state)
{
    const uint32_t count = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 250000 : 10000;
    const uint32_t small_draws = count / 25;
    struct vertex *vertices = gpu_scratch(count * sizeof(struct vertex[3]));
    float *expected = new_pixels();
    for (struct vertex *corners = vertices; corners != vertices + (size_t)3 * count; corners += 3) {
        random_triangle(corners, 2.5f);
        for (unsigned i = 0; i < 3 && corners != vertices && gpu_random() % 4 == 0; i++)
            memcpy(corners[i].position, corners[(int)i - 3].position, sizeof corners[i].position);
        paint_triangle(expected, corners);
    }
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &flat_frag});
    canvas_bind(vertices, 3 * count);
    vkCmdDraw(gpu_commands(), 3 * (count - small_draws), 1, 0, 0);
    for (uint32_t triangle = count - small_draws; triangle < count; triangle++)
        vkCmdDraw(gpu_commands(), 3, 1, 3 * triangle, 0);
    assert_pixels(canvas_end(&canvas), expected, 4, 0);
}

static void paint_strip(float *pixels, VkPrimitiveTopology topology, const struct vertex *vertices,
                        const uint16_t *indices, uint32_t count)
{
    bool fan = topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN;
    for (uint32_t i = 0; i + 2 < count; i++) {
        const uint32_t in_strip[] = {i, i + 1 + i % 2, i + 2 - i % 2}, in_fan[] = {i + 1, i + 2, 0};
        struct vertex corners[3];
        for (unsigned corner = 0; corner < 3; corner++)
            corners[corner] = vertices[indices[(fan ? in_fan : in_strip)[corner]]];
        if (model_area(corners) > 0)
            paint_triangle(pixels, corners);
    }
}

/* Strips of any length run across the pieces that a draw is cut into. */
static void restarts_strips_and_fans(UNUSED void **state)
{
    enum { COUNT = 4000, SPREAD = 12 };
    for (unsigned fan = 0; fan < 2; fan++) {
        VkPrimitiveTopology topology = fan ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
        struct vertex *vertices = gpu_scratch(sizeof(struct vertex[COUNT]));
        uint16_t indices[COUNT];
        float *expected = new_pixels();
        for (uint32_t start = 0, length; start < COUNT; start += length + 1) {
            uint32_t wanted = gpu_random() % (start % 8 ? 12 : 700);
            double x = gpu_random() % WIDTH, y = gpu_random() % HEIGHT;
            length = MIN(wanted, COUNT - 1 - start);
            for (uint32_t i = start; i < start + length; i++) {
                indices[i] = COUNT - 1 - i;
                vertices[indices[i]] =
                    vertex_at(x + gpu_random_between(0, SPREAD), y + gpu_random_between(0, SPREAD), 0);
                vertices[indices[i]].color[0] = (float)i;
            }
            indices[start + length] = UINT16_MAX;
            paint_strip(expected, topology, vertices, indices + start, length);
        }
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &flat_frag,
                                           .topology = topology,
                                           .restart = true,
                                           .raster.cullMode = VK_CULL_MODE_BACK_BIT});
        canvas_bind(vertices, COUNT);
        vkCmdBindIndexBuffer(gpu_commands(), gpu_create_buffer(sizeof indices, indices).handle, 0,
                             VK_INDEX_TYPE_UINT16);
        vkCmdDrawIndexed(gpu_commands(), COUNT, 1, 0, 0, 0);
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

/* Each instance is a triangle around one pixel of a grid. There are enough for instances to share vectors. */
static void draws_instances_indirectly(UNUSED void **state)
{
    enum { INSTANCES = 7000, SPLIT = 3, BASE_VERTEX = 5 };
    struct vertex *vertices = gpu_scratch(sizeof(struct vertex[INSTANCES]));
    vertices[BASE_VERTEX] = vertex_at(0, 0, 0);
    vertices[BASE_VERTEX + 1] = vertex_at(1.5, 0, 0);
    vertices[BASE_VERTEX + 2] = vertex_at(0, 1.5, 0);
    float *expected = new_pixels();
    for (int i = 0; i < INSTANCES; i++) {
        vertices[i].color[0] = gpu_random_between(0, 1);
        const float values[] = {vertices[i].color[0], (float)i, BASE_VERTEX + (i < SPLIT ? 0 : 10 * SPLIT),
                                i < SPLIT ? 0 : 2};
        memcpy(pixel(expected, i % 100 * 2, i / 100 * 2), values, sizeof values);
    }
    const VkDrawIndexedIndirectCommand draws[] = {
        {3, SPLIT, 1, BASE_VERTEX, 0}, {0}, {3, INSTANCES - SPLIT, 1, BASE_VERTEX, SPLIT}, {3, 9, 1, BASE_VERTEX, 0}};
    const uint32_t indices[] = {9, 0, 1, 2}, count = 3;

    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&instanced_vert, &flat_frag, .instanced_colors = true});
    canvas_bind(vertices, INSTANCES);
    vkCmdBindIndexBuffer(gpu_commands(), gpu_create_buffer(sizeof indices, indices).handle, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexedIndirectCount(gpu_commands(), gpu_create_buffer(sizeof draws, draws).handle, 0,
                                  gpu_create_buffer(sizeof count, &count).handle, 0, ARRAY_SIZE(draws), sizeof *draws);
    assert_pixels(canvas_end(&canvas), expected, 4, 0);
}

/* Three vertices around the centre of a pixel in the first row, with the numbers `first` and so on. */
static void surround_pixel(struct vertex *corners, int x, int first)
{
    for (int i = 0; i < 3; i++) {
        corners[i] = vertex_at(x + (i == 2 ? 1.5 : 0), i == 1 ? 1.5 : 0, 0);
        corners[i].color[0] = (float)(first + i);
    }
}

static void the_last_vertex_provokes_in_a_restarted_list(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME) &&
                gpu_has_extension(VK_EXT_INDEX_TYPE_UINT8_EXTENSION_NAME) &&
                gpu_has_extension(VK_EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART_EXTENSION_NAME));
    enum { RESTART = UINT8_MAX };
    const uint8_t indices[] = {0, 1, 2, 3, 4, RESTART, 5, 3, 4, RESTART, RESTART, 7, 8, 6, 0};
    struct vertex vertices[9];
    for (size_t i = 0; i < 3; i++)
        surround_pixel(vertices + 3 * i, (int)i, 3 * (int)i);
    VkPipelineRasterizationProvokingVertexStateCreateInfoEXT provoking = {
        VK_TYPE(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT),
        .provokingVertexMode = VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT};

    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &numbered_frag, .restart = true, .raster.pNext = &provoking});
    canvas_bind(vertices, ARRAY_SIZE(vertices));
    vkCmdBindIndexBuffer(gpu_commands(), gpu_create_buffer(sizeof indices, indices).handle, 0, VK_INDEX_TYPE_UINT8_EXT);
    vkCmdDrawIndexed(gpu_commands(), ARRAY_SIZE(indices), 1, 0, 0, 0);
    float *expected = new_pixels();
    memcpy(expected, (float[][4]){{2, 1}, {4, 2}, {6, 3}}, sizeof(float[3][4]));
    assert_pixels(canvas_end(&canvas), expected, 2, 0);
}

/* An index that is equal within each draw needs no decoration, so such draws must not share a vector. */
static void draws_pick_their_own_descriptors(UNUSED void **state)
{
    enum { DRAWS = 8 };
    const float colors[2][4] = {{3}, {5}};
    struct gpu_descriptor descriptors[2];
    for (unsigned i = 0; i < 2; i++)
        descriptors[i] = (struct gpu_descriptor){0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                                 gpu_create_buffer(sizeof *colors, colors[i]).handle};
    struct gpu_set set = gpu_create_set(descriptors, 2);
    struct vertex vertices[DRAWS][3];
    float *expected = new_pixels();
    for (int draw = 0; draw < DRAWS; draw++) {
        surround_pixel(vertices[draw], draw, draw % 2);
        *pixel(expected, draw, 0) = colors[draw % 2][0];
    }
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &by_index_frag, .set = &set});
    canvas_bind(*vertices, 3 * DRAWS);
    for (uint32_t draw = 0; draw < DRAWS; draw++)
        vkCmdDraw(gpu_commands(), 3, 1, 3 * draw, 0);
    assert_pixels(canvas_end(&canvas), expected, 1, 0);
}

static void set_color_input(VkFormat format, uint32_t stride, uint32_t divisor)
{
    const VkVertexInputBindingDescription2EXT bindings[] = {
        {VK_TYPE(VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT), .stride = sizeof(struct vertex), .divisor = 1},
        {VK_TYPE(VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT), .binding = 1, stride, VK_VERTEX_INPUT_RATE_INSTANCE, divisor},
    };
    const VkVertexInputAttributeDescription2EXT attributes[] = {
        {VK_TYPE(VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT), .format = VK_FORMAT_R32G32B32A32_SFLOAT},
        {VK_TYPE(VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT), .location = 1, 1, format},
    };
    GPU_PROC(vkCmdSetVertexInputEXT)(gpu_commands(), 2, bindings, 2, attributes);
}

/* The colours' buffer ends after four elements, and what lies beyond it reads as zero. */
static void fetches_by_divisor_and_format(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME) &&
                gpu_has_extension(VK_EXT_VERTEX_ATTRIBUTE_DIVISOR_EXTENSION_NAME));
    enum { INSTANCES = 20, FIRST = 2, ELEMENTS = 4 };
    static const struct {
        VkFormat format;
        uint32_t divisor;
        int16_t elements[ELEMENTS + 1];
        float values[ELEMENTS];
    } cases[] = {
        {VK_FORMAT_R16_SSCALED, 3, {5, 6, -7, 8, 9}, {5, 6, -7, 8}},
        {VK_FORMAT_R8G8_UNORM, 1, {0, 0, 0x77ff, 0x3300, 9}, {0, 0, 1, 0}},
        {VK_FORMAT_R16_SFLOAT, 0, {0, 0, 0x4200, 0x3c00, 9}, {0, 0, 3, 1}},
    };
    struct vertex corners[3];
    surround_pixel(corners, 0, 0);
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        float *expected = new_pixels();
        for (int instance = 0; instance < INSTANCES; instance++) {
            unsigned element = FIRST + (cases[i].divisor ? instance / cases[i].divisor : 0);
            *pixel(expected, 2 * (FIRST + instance), 0) = element < ELEMENTS ? cases[i].values[element] : 0;
        }
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){&instanced_vert, &flat_frag,
                                           .dynamic = GPU_LIST(VkDynamicState, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)});
        set_color_input(cases[i].format, sizeof(int16_t), cases[i].divisor);
        canvas_bind(corners, 3);
        VkBuffer buffer = gpu_create_buffer(sizeof cases[i].elements, cases[i].elements).handle;
        vkCmdBindVertexBuffers2(gpu_commands(), 1, 1, &buffer, &(VkDeviceSize){0},
                                &(VkDeviceSize){ELEMENTS * sizeof(int16_t)}, NULL);
        vkCmdDraw(gpu_commands(), 3, INSTANCES, 0, FIRST);
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

static void obeys_a_condition(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME));
    const uint32_t words[] = {0, 256};
    VkBuffer buffer = gpu_create_buffer_for(VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT, sizeof words, words).handle;
    const VkClearAttachment clear = {VK_IMAGE_ASPECT_COLOR_BIT, .clearValue.color.float32 = {7}};
    float *expected = new_pixels();
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &flat_frag});
    for (int i = 0; i < 4; i++) {
        bool inverted = i / 2, passes = i % 2 != inverted;
        VkConditionalRenderingBeginInfoEXT info = {VK_TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT), .buffer = buffer,
                                                   i % 2 * sizeof *words, inverted};
        struct vertex corners[2][3];
        surround_pixel(corners[0], i, 1);
        surround_pixel(corners[1], i + 4, 2);
        GPU_PROC(vkCmdBeginConditionalRenderingEXT)(gpu_commands(), &info);
        canvas_draw(corners[0], 3);
        vkCmdClearAttachments(gpu_commands(), 1, &clear, 1, &(VkClearRect){{{i, 1}, {1, 1}}, 0, 1});
        GPU_PROC(vkCmdEndConditionalRenderingEXT)(gpu_commands());
        canvas_draw(corners[1], 3);
        *pixel(expected, i, 0) = passes;
        *pixel(expected, i, 1) = passes ? 7 : 0;
        *pixel(expected, i + 4, 0) = 2;
    }
    assert_pixels(canvas_end(&canvas), expected, 1, 0);
}

static void numbers_the_draws_of_one_command(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_MULTI_DRAW_EXTENSION_NAME));
    const VkMultiDrawIndexedInfoEXT draws[] = {{0, 3, 3}, {0, 0, 0}, {0, 3, 0}};
    struct vertex corners[6];
    surround_pixel(corners, 0, 0);
    surround_pixel(corners + 3, 4, 0);
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&instanced_vert, &flat_frag, .blend = adding});
    canvas_bind(corners, 6);
    vkCmdBindIndexBuffer(gpu_commands(), gpu_create_buffer(sizeof(uint16_t[3]), (uint16_t[]){0, 1, 2}).handle, 0,
                         VK_INDEX_TYPE_UINT16);
    GPU_PROC(vkCmdDrawMultiIndexedEXT)(gpu_commands(), ARRAY_SIZE(draws), draws, 1, 0, sizeof *draws, NULL);
    GPU_PROC(vkCmdDrawMultiEXT)
    (gpu_commands(), 2, (VkMultiDrawInfoEXT[]){{0, 3}, {3, 3}}, 1, 0, sizeof(VkMultiDrawInfoEXT));
    float *pixels = canvas_end(&canvas);
    assert_memory_equal(pixel(pixels, 0, 0), ((float[]){0, 0, 0, 2}), sizeof(float[4]));
    assert_memory_equal(pixel(pixels, 4, 0), ((float[]){0, 0, 6, 1}), sizeof(float[4]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(keeps_primitives_in_order),        GPU_TEST(restarts_strips_and_fans),
        GPU_TEST(draws_instances_indirectly),       GPU_TEST(the_last_vertex_provokes_in_a_restarted_list),
        GPU_TEST(draws_pick_their_own_descriptors), GPU_TEST(fetches_by_divisor_and_format),
        GPU_TEST(numbers_the_draws_of_one_command), GPU_TEST(obeys_a_condition),
    };
    return cmocka_run_group_tests(tests, gpu_open_robust, gpu_close);
}
