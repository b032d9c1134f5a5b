/* What happens to fragments: interpolation, helper lanes, and the depth, stencil and coverage tests. */
#include <math.h>

#include "canvas.h"
#include "fragments.glsl.h"

static const float white[4] = {1, 1, 1, 1};

/* Every device has one of the two. */
static VkFormat depth_stencil_format(void)
{
    VkFormatProperties offered;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, VK_FORMAT_D24_UNORM_S8_UINT, &offered);
    return offered.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT
               ? VK_FORMAT_D24_UNORM_S8_UINT
               : VK_FORMAT_D32_SFLOAT_S8_UINT;
}

static double mix(const double weights[3], double first, double second, double third)
{
    return weights[0] * first + weights[1] * second + weights[2] * third;
}

static void interpolates_with_and_without_perspective(UNUSED void **state)
{
    enum { COUNT = 1500 };
    struct vertex *vertices = random_triangles(COUNT);
    float(*expected)[4] = gpu_scratch(sizeof(float[PIXELS][4]));
    for (struct vertex *corners = vertices; corners != vertices + (size_t)3 * COUNT; corners += 3) {
        double q[3];
        for (unsigned i = 0; i < 3; i++) {
            q[i] = exp2(gpu_random() % 3) / 4;
            for (unsigned axis = 0; axis < 4; axis++)
                corners[i].position[axis] /= (float)q[i];
        }
        VkRect2D bounds = model_bounds(corners);
        for_each_pixel (x, y, bounds) {
            double weights[3];
            if (!model_coverage(corners, x, y, 1))
                continue;
            model_weights(corners, x + 0.5, y + 0.5, weights);
            double inverse_w = mix(weights, q[0], q[1], q[2]);
            float *values = expected[y * WIDTH + x];
            values[0] =
                mix(weights, corners[0].color[0] * q[0], corners[1].color[0] * q[1], corners[2].color[0] * q[2]) /
                inverse_w;
            values[1] = mix(weights, corners[0].color[1], corners[1].color[1], corners[2].color[1]);
            values[2] = mix(weights, corners[0].position[2] * q[0], corners[1].position[2] * q[1],
                            corners[2].position[2] * q[2]);
            values[3] = inverse_w;
        }
    }
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&three_ways_vert, &three_ways_frag});
    canvas_draw(vertices, 3 * COUNT);
    assert_pixels(canvas_end(&canvas), *expected, 4, 1e-4f);
}

/* The colour is the position in pixels. */
static struct vertex place_at(double x, double y)
{
    struct vertex vertex = vertex_at(x, y, 0.5f);
    vertex.color[0] = (float)x;
    vertex.color[1] = (float)y;
    return vertex;
}

static void interpolates_at_other_places(UNUSED void **state)
{
    /* In column 10, only the sample at x = 7/8 is covered. */
    const struct vertex corners[] = {place_at(10.75, -100), place_at(10.75, 900), place_at(900, -100)};
    float(*expected)[4] = gpu_scratch(sizeof(float[PIXELS][4]));
    for_each_pixel (x, y, whole_canvas) {
        const float whole[] = {0, 0, -0.375f, 0.375f}, part[] = {0.375f / 4, -0.125f / 4, -0.375f / 4, 0.375f / 4};
        if (x >= 10)
            memcpy(expected[y * WIDTH + x], x == 10 ? part : whole, sizeof whole);
    }
    struct canvas canvas = {.samples = 4};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &places_frag});
    canvas_draw(corners, 3);
    assert_pixels(canvas_end(&canvas), *expected, 4, 1e-3f);
}

static void helpers_serve_derivatives_and_write_nothing(UNUSED void **state)
{
    const struct vertex corners[] = {place_at(3, 5), place_at(40, 140), place_at(190, 60)};
    float(*expected)[4] = gpu_scratch(sizeof(float[PIXELS][4]));
    uint32_t expected_count = 0;
    for_each_pixel (x, y, whole_canvas) {
        if (model_coverage(corners, x, y, 1) && (x + y + 1) % 3) {
            memcpy(expected[y * WIDTH + x], (float[]){2, 3, 1}, sizeof(float[3]));
            expected_count++;
        }
    }
    struct gpu_buffer count = gpu_create_buffer(sizeof(uint32_t), NULL);
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, count)));
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &demoting_frag, .set = &set});
    canvas_draw(corners, 3);
    assert_pixels(canvas_end(&canvas), *expected, 3, 1e-3f);
    assert_int_equal(*(uint32_t *)count.map, expected_count);
}

/* Triangles that each have one of a few depths, in the fourth channel too, and their number in the first. */
static struct vertex *level_triangles(uint32_t count)
{
    struct vertex *vertices = random_triangles(count);
    for (uint32_t i = 0; i < 3 * count; i++) {
        uint32_t number = i / 3;
        vertices[i].position[2] = i % 3 ? vertices[i - 1].position[2] : (float)(1 + gpu_random() % 7) / 8;
        vertices[i].color[0] = (float)number + 1;
        vertices[i].color[3] = 1 - vertices[i].position[2];
    }
    return vertices;
}

struct depth_case {
    VkFormat format;
    VkCompareOp compare;
    const struct gpu_shader *fragment;
    uint32_t count;
};

static void check_depth_case(struct depth_case test)
{
    const float start = test.compare & VK_COMPARE_OP_GREATER ? 0.25f : 0.75f;
    struct vertex *vertices = level_triangles(test.count);
    float(*expected)[4] = gpu_scratch(sizeof(float[PIXELS][4])), *depths = gpu_scratch(sizeof(float[PIXELS]));
    for (unsigned i = 0; i < PIXELS; i++)
        depths[i] = start;
    for (const struct vertex *corners = vertices; corners != vertices + (size_t)3 * test.count; corners += 3) {
        float depth = test.fragment == &own_depth_frag ? corners->color[3] : corners->position[2];
        VkRect2D bounds = model_bounds(corners);
        for_each_pixel (x, y, bounds) {
            bool discarded = test.fragment == &discarding_frag && x % 3 == 0;
            if (!discarded && model_compare(test.compare, depth, depths[y * WIDTH + x]) &&
                model_coverage(corners, x, y, 1)) {
                depths[y * WIDTH + x] = depth;
                expected[y * WIDTH + x][0] = corners->color[0];
            }
        }
    }

    struct canvas canvas = {.depth_format = test.format, .depth_clear.depthStencil.depth = start};
    canvas_begin(&canvas);
    canvas_use(
        &canvas,
        (struct style){.fragment = test.fragment,
                       .depth = {.depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = test.compare}});
    canvas_draw(vertices, 3 * test.count);
    assert_pixels(canvas_end(&canvas), *expected, 1, 0);

    const struct format_info *format = format_describe(format_of_aspect(test.format, VK_IMAGE_ASPECT_DEPTH_BIT));
    const uint8_t *texels = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    for (size_t i = 0; i < PIXELS; i++)
        assert_true(fabsf(format_unpack(format, texels + i * format->block_size).float32[0] - depths[i]) <= 1e-5f);
}

static void tests_depth(UNUSED void **state)
{
    for (VkCompareOp compare = VK_COMPARE_OP_NEVER; compare <= VK_COMPARE_OP_ALWAYS; compare++) {
        check_depth_case((struct depth_case){VK_FORMAT_D32_SFLOAT, compare, NULL, 800});
        check_depth_case((struct depth_case){VK_FORMAT_D16_UNORM, compare, NULL, 200});
    }
    check_depth_case((struct depth_case){depth_stencil_format(), VK_COMPARE_OP_LESS_OR_EQUAL, NULL, 800});
    check_depth_case((struct depth_case){VK_FORMAT_D32_SFLOAT, VK_COMPARE_OP_LESS, &discarding_frag, 800});
    check_depth_case((struct depth_case){VK_FORMAT_D32_SFLOAT, VK_COMPARE_OP_LESS, &own_depth_frag, 800});
}

/* A costly shader has the depths of a tile worked out first. */
static void finds_the_visible_fragments_of_a_costly_shader(UNUSED void **state)
{
    static const VkCompareOp compares[] = {VK_COMPARE_OP_LESS, VK_COMPARE_OP_LESS_OR_EQUAL, VK_COMPARE_OP_GREATER,
                                           VK_COMPARE_OP_GREATER_OR_EQUAL};
    for (unsigned i = 0; i < ARRAY_SIZE(compares); i++) {
        check_depth_case((struct depth_case){VK_FORMAT_D32_SFLOAT, compares[i], &heavy_frag, 800});
        check_depth_case((struct depth_case){VK_FORMAT_D16_UNORM, compares[i], &heavy_frag, 800});
    }
}

static void model_depth_triangle(const struct vertex corners[3], VkCompareOp compare, float *depths, float *colors)
{
    VkRect2D bounds = model_bounds(corners);
    for_each_pixel (x, y, bounds) {
        if (model_compare(compare, corners->position[2], depths[y * WIDTH + x]) && model_coverage(corners, x, y, 1)) {
            depths[y * WIDTH + x] = corners->position[2];
            *pixel(colors, x, y) = corners->color[0];
        }
    }
}

/* What a tile knows about its farthest depths must not outlive a clear, or a test that lets them recede. */
static void hides_only_what_is_hidden(UNUSED void **state)
{
    enum { RENDERINGS = 4, DRAWS = 12, COUNT = 100 };
    const VkClearRect rect = {{{30, 20}, {150, 111}}, 0, 1};
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT};
    float *expected = new_pixels(), *depths = gpu_scratch(sizeof(float[PIXELS]));
    for (unsigned rendering = 0; rendering < RENDERINGS; rendering++, canvas.keeps = true) {
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.depth = {.depthTestEnable = true, .depthWriteEnable = true},
                                           .dynamic = GPU_LIST(VkDynamicState, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP)});
        for (unsigned draw = 0; draw < DRAWS; draw++) {
            VkCompareOp compare = gpu_random() % 2 ? VK_COMPARE_OP_LESS : gpu_random() % (VK_COMPARE_OP_ALWAYS + 1);
            struct vertex *vertices = level_triangles(COUNT);
            vkCmdSetDepthCompareOp(gpu_commands(), compare);
            canvas_draw(vertices, 3 * COUNT);
            for (size_t triangle = 0; triangle < COUNT; triangle++)
                model_depth_triangle(vertices + 3 * triangle, compare, depths, expected);
            if (draw % 3 != 1)
                continue;
            VkClearAttachment clear = {VK_IMAGE_ASPECT_DEPTH_BIT, .clearValue.depthStencil.depth = 1};
            vkCmdClearAttachments(gpu_commands(), 1, &clear, 1, &rect);
            for_each_pixel (x, y, rect.rect)
                depths[y * WIDTH + x] = 1;
        }
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

static void clips_depth_as_told(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME) &&
                gpu_has_extension(VK_EXT_DEPTH_CLIP_ENABLE_EXTENSION_NAME) &&
                gpu_has_extension(VK_EXT_DEPTH_CLIP_CONTROL_EXTENSION_NAME));
    /* z goes from -1 at x = 32 to 1 at x = 160. */
    const struct vertex slope[] = {vertex_at(0, 0, -1.5f), vertex_at(0, 512, -1.5f), vertex_at(512, 0, 6.5f)};
    for (unsigned i = 0; i < 4; i++) {
        bool clips = i % 2, symmetric = i / 2;
        struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT, .depth_clear.depthStencil.depth = 0.5f};
        canvas_begin(&canvas);
        canvas_use(
            &canvas,
            (struct style){
                .depth = {.depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_ALWAYS},
                .dynamic = GPU_LIST(VkDynamicState, VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT,
                                    VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT,
                                    VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT),
            });
        GPU_PROC(vkCmdSetDepthClampEnableEXT)(gpu_commands(), true);
        GPU_PROC(vkCmdSetDepthClipEnableEXT)(gpu_commands(), clips);
        GPU_PROC(vkCmdSetDepthClipNegativeOneToOneEXT)(gpu_commands(), symmetric);
        canvas_draw(slope, 3);
        canvas_end(&canvas);
        const float *depths = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
        for_each_pixel (x, y, whole_canvas) {
            double z = (x + 0.5 - 96) / 64, depth = symmetric ? (z + 1) / 2 : z;
            bool clipped = clips && (depth < 0 || depth > 1);
            assert_true(fabs(depths[y * WIDTH + x] - (clipped ? 0.5 : CLAMP(depth, 0, 1))) < 1e-5);
        }
    }
}

static void biases_clamps_and_bounds_depth(UNUSED void **state)
{
    /* Depth rises by 1/256 with each column. The bounds keep the second draw to columns 64 to 127. */
    const struct vertex slope[] = {vertex_at(0, 0, 0), vertex_at(0, 512, 0), vertex_at(512, 0, 2)};
    const float bias = 4.0f / 256, most = 0.625f;
    struct style style = {
        .raster = {.depthClampEnable = true,
                   .depthBiasEnable = true,
                   .depthBiasSlopeFactor = 9,
                   .depthBiasClamp = bias},
        .depth = {.depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_ALWAYS},
        .blend = adding,
    };
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT};
    canvas_begin(&canvas);
    canvas_use(&canvas, style);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0, most});
    canvas_draw(slope, 3);
    style.depth = (VkPipelineDepthStencilStateCreateInfo){
        .depthBoundsTestEnable = true, .minDepthBounds = 0.25f * most + bias, .maxDepthBounds = 0.5f * most + bias};
    canvas_use(&canvas, style);
    canvas_fill(0, white);

    float(*pixels)[4] = canvas_end(&canvas), *depths = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    for_each_pixel (x, y, whole_canvas) {
        assert_true(fabs(depths[y * WIDTH + x] - fmin((x + 0.5) / 256 * most + bias, most)) < 1e-6);
        assert_int_equal(pixels[y * WIDTH + x][0], x >= 64 && x < 128 ? 2 : 1);
    }
}

static uint8_t model_stencil(const VkStencilOpState *face, VkStencilOp op, uint8_t old)
{
    const uint8_t results[] = {old,  0,       face->reference, MIN(old + 1, UINT8_MAX), MAX(old - 1, 0),
                               ~old, old + 1, old - 1};
    return (results[op] & face->writeMask) | (old & ~face->writeMask);
}

static VkStencilOpState random_stencil_state(void)
{
    uint32_t bits = gpu_random(), masks = gpu_random() | bits >> 16;
    return (VkStencilOpState){bits & 7,     bits >> 3 & 7,     bits >> 6 & 7,    bits >> 9 & 7,
                              masks & 0xff, masks >> 8 & 0xff, bits >> 12 & 0xff};
}

static void set_stencil_state(VkStencilFaceFlags faces, const VkStencilOpState *face)
{
    vkCmdSetStencilOp(gpu_commands(), faces, face->failOp, face->passOp, face->depthFailOp, face->compareOp);
    vkCmdSetStencilCompareMask(gpu_commands(), faces, face->compareMask);
    vkCmdSetStencilWriteMask(gpu_commands(), faces, face->writeMask);
    vkCmdSetStencilReference(gpu_commands(), faces, face->reference);
}

static void model_stencil_triangle(const struct vertex corners[3], const VkStencilOpState faces[2], uint8_t *stencils,
                                   float (*colors)[4])
{
    const VkStencilOpState *face = &faces[model_area(corners) < 0];
    VkRect2D bounds = model_bounds(corners);
    for_each_pixel (x, y, bounds) {
        uint8_t *stencil = &stencils[y * WIDTH + x];
        if (x % 3 == 0 || !model_coverage(corners, x, y, 1))
            continue;
        bool passes = model_compare(face->compareOp, face->reference & face->compareMask, *stencil & face->compareMask);
        bool near = corners->position[2] < 0.5f;
        *stencil = model_stencil(face, !passes ? face->failOp : near ? face->passOp : face->depthFailOp, *stencil);
        if (passes && near)
            colors[y * WIDTH + x][0] = corners->color[0];
    }
}

static void tests_stencil_with_dynamic_state(UNUSED void **state)
{
    enum { DRAWS = 30, COUNT = 40, START = 0x7f };
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT_S8_UINT, .depth_clear.depthStencil = {0.5f, START}};
    float(*expected)[4] = gpu_scratch(sizeof(float[PIXELS][4]));
    uint8_t *stencils = memset(gpu_scratch(PIXELS), START, PIXELS);
    canvas_begin(&canvas);
    canvas_use(
        &canvas,
        (struct style){
            .fragment = &discarding_frag,
            .depth = {.depthTestEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS, .stencilTestEnable = true},
            .dynamic = GPU_LIST(VkDynamicState, VK_DYNAMIC_STATE_STENCIL_OP, VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
                                VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, VK_DYNAMIC_STATE_STENCIL_REFERENCE),
        });
    for (unsigned draw = 0; draw < DRAWS; draw++) {
        VkStencilOpState faces[2];
        for (unsigned face = 0; face < 2; face++) {
            faces[face] = random_stencil_state();
            set_stencil_state(BIT(face), &faces[face]);
        }
        struct vertex *vertices = level_triangles(COUNT);
        canvas_draw(vertices, 3 * COUNT);
        for (size_t triangle = 0; triangle < COUNT; triangle++)
            model_stencil_triangle(vertices + 3 * triangle, faces, stencils, expected);
    }
    assert_pixels(canvas_end(&canvas), *expected, 1, 0);
    assert_memory_equal(gpu_download(&canvas.depth, VK_IMAGE_ASPECT_STENCIL_BIT, 0), stencils, PIXELS);
}

static void takes_the_stencil_reference_from_the_shader(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME));
    const VkStencilOpState replace = {
        .passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 0xff};
    struct canvas canvas = {.depth_format = depth_stencil_format()};
    canvas_begin(&canvas);
    canvas_use(&canvas,
               (struct style){.fragment = &own_stencil_frag, .depth = {.stencilTestEnable = true, .front = replace}});
    canvas_fill(0, white);
    canvas_end(&canvas);
    const uint8_t *stencils = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_STENCIL_BIT, 0);
    for_each_pixel (x, y, whole_canvas)
        assert_int_equal(stencils[y * WIDTH + x], x);
}

static const VkPipelineDepthStencilStateCreateInfo writing_depth = {
    .depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_ALWAYS};

static void only_clamping_holds_the_shaders_depth_to_the_viewport(UNUSED void **state)
{
    for (unsigned clamps = 0; clamps < 2; clamps++) {
        struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT};
        canvas_begin(&canvas);
        canvas_use(&canvas,
                   (struct style){NULL, &own_depth_frag, .raster.depthClampEnable = clamps, .depth = writing_depth});
        vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0.25f, 0.5f});
        canvas_fill(0, (float[]){0, 0, 0, 0.75f});
        canvas_end(&canvas);
        const float *depths = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
        assert_float_equal(depths[0], clamps ? 0.5f : 0.75f, 1e-6);
    }
}

static void early_tests_ignore_the_shaders_depth_and_mask(UNUSED void **state)
{
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){NULL, &early_frag, .depth = writing_depth});
    canvas_fill(0.25f, white);
    float(*pixels)[4] = canvas_end(&canvas), *depths = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    for_each_pixel (x, y, whole_canvas) {
        assert_float_equal(depths[y * WIDTH + x], 0.25f, 1e-6);
        assert_int_equal(pixels[y * WIDTH + x][0], x % 2);
    }
}

static void the_shader_and_alpha_remove_samples(UNUSED void **state)
{
    const bool to_one = gpu.features.alphaToOne;
    struct canvas canvas = {.samples = 4};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &masked_frag, .blend = adding});
    canvas_fill(0, (float[]){4, 0, 0, 0});
    canvas_use(&canvas, (struct style){.blend = adding,
                                       .multisample = {.alphaToCoverageEnable = true, .alphaToOneEnable = to_one}});
    canvas_fill(0, (float[]){0, 4, 0, 0});
    canvas_fill(0, (float[]){0, 0, 4, 0.75f});
    float(*pixels)[4] = canvas_end(&canvas);
    for_each_pixel (x, y, whole_canvas)
        assert_memory_equal(pixels[y * WIDTH + x],
                            ((float[]){(float)bit_count(x % 16), 0, 3, to_one ? 0.75f : 0.75f * 0.75f}),
                            sizeof *pixels);
}

static void counts_the_samples_that_pass(UNUSED void **state)
{
    enum { COUNT = 900 };
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_OCCLUSION,
                                  .queryCount = 1};
    VkQueryPool pool;
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    vkCmdResetQueryPool(gpu_commands(), pool, 0, 1);

    struct vertex *vertices = level_triangles(COUNT);
    uint64_t expected = 0, counted;
    for (const struct vertex *corners = vertices; corners != vertices + (size_t)3 * COUNT; corners += 3) {
        VkRect2D bounds = model_bounds(corners);
        for_each_pixel (x, y, bounds)
            expected += corners->position[2] < 0.5f ? bit_count(model_coverage(corners, x, y, 4)) : 0;
    }
    struct canvas canvas = {.depth_format = VK_FORMAT_D32_SFLOAT, .samples = 4, .depth_clear.depthStencil.depth = 0.5f};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.depth = {.depthTestEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS}});
    canvas_fill(0, white);
    vkCmdBeginQuery(gpu_commands(), pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    canvas_draw(vertices, 3 * COUNT);
    vkCmdEndQuery(gpu_commands(), pool, 0);
    canvas_fill(0, white);
    canvas_end(&canvas);
    assert_vk(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof counted, &counted, sizeof counted,
                                    VK_QUERY_RESULT_64_BIT));
    assert_int_equal(counted, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(interpolates_with_and_without_perspective),
        GPU_TEST(interpolates_at_other_places),
        GPU_TEST(helpers_serve_derivatives_and_write_nothing),
        GPU_TEST(tests_depth),
        GPU_TEST(finds_the_visible_fragments_of_a_costly_shader),
        GPU_TEST(hides_only_what_is_hidden),
        GPU_TEST(clips_depth_as_told),
        GPU_TEST(biases_clamps_and_bounds_depth),
        GPU_TEST(tests_stencil_with_dynamic_state),
        GPU_TEST(takes_the_stencil_reference_from_the_shader),
        GPU_TEST(only_clamping_holds_the_shaders_depth_to_the_viewport),
        GPU_TEST(early_tests_ignore_the_shaders_depth_and_mask),
        GPU_TEST(the_shader_and_alpha_remove_samples),
        GPU_TEST(counts_the_samples_that_pass),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
