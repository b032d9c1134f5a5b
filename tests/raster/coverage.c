/* Which samples primitives cover: the fill rule, culling, clipping, points and lines, layers and viewports. */
#include <math.h>

#include "canvas.h"
#include "coverage.glsl.h"

/* What count.frag adds up to. */
static void count_triangle(float *pixels, const struct vertex corners[3], unsigned samples, VkRect2D scissor)
{
    VkRect2D bounds = model_bounds(corners);
    for_each_pixel (x, y, bounds) {
        float share = rect_has(scissor, x, y) ? (float)bit_count(model_coverage(corners, x, y, samples)) / samples : 0;
        pixel(pixels, x, y)[0] += share;
        pixel(pixels, x, y)[1] += model_area(corners) > 0 ? share : 0;
    }
}

static void follows_the_fill_rule(UNUSED void **state)
{
    enum { COUNT = 3000 };
    const VkRect2D scissors[] = {whole_canvas, {{31, 7}, {136, 122}}};
    for (unsigned i = 0; i < 8; i++) {
        struct canvas canvas = {.samples = BIT(i % 4)};
        if (!(canvas.samples & canvas_sample_counts()))
            continue;
        struct vertex *vertices = random_triangles(COUNT);
        float *expected = new_pixels();
        for (size_t triangle = 0; triangle < COUNT; triangle++)
            count_triangle(expected, vertices + 3 * triangle, canvas.samples, scissors[i / 4]);
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &count_frag, .blend = adding});
        vkCmdSetScissor(gpu_commands(), 0, 1, &scissors[i / 4]);
        canvas_draw(vertices, 3 * COUNT);
        assert_pixels(canvas_end(&canvas), expected, 2, 0);
    }
}

static void check_masked_samples(unsigned samples)
{
    enum { COUNT = 600, MASK = 0x6d };
    struct canvas canvas = {.samples = samples};
    struct vertex *vertices = random_triangles(COUNT);
    float *expected = new_pixels();
    for (const struct vertex *corners = vertices; corners != vertices + (size_t)3 * COUNT; corners += 3) {
        VkRect2D bounds = model_bounds(corners);
        for_each_pixel (x, y, bounds) {
            for_each_bit (sample, model_coverage(corners, x, y, samples) & MASK)
                pixel(expected, x, y)[sample % 4] += (sample < 4 ? 1.0f : 0.125f) / (float)samples;
        }
    }
    canvas_begin(&canvas);
    canvas_use(
        &canvas,
        (struct style){.fragment = &count_samples_frag, .blend = adding, .multisample.pSampleMask = &(uint32_t){MASK}});
    canvas_draw(vertices, 3 * COUNT);
    assert_pixels(canvas_end(&canvas), expected, 4, 0);
}

static void shades_each_sample_in_the_mask(UNUSED void **state)
{
    for_each_bit (power, canvas_sample_counts())
        check_masked_samples(BIT(power));
}

static void culls_by_facing(UNUSED void **state)
{
    enum { COUNT = 200 };
    struct vertex *vertices = random_triangles(COUNT);
    for (unsigned i = 0; i < 8; i++) {
        VkPipelineRasterizationStateCreateInfo raster = {.cullMode = i % 4, .frontFace = i / 4};
        float *expected = new_pixels();
        for (const struct vertex *corners = vertices; corners != vertices + (size_t)3 * COUNT; corners += 3) {
            bool reversed = raster.frontFace == VK_FRONT_FACE_CLOCKWISE, front = (model_area(corners) > 0) != reversed;
            struct vertex wound[] = {corners[0], corners[1 + reversed], corners[2 - reversed]};
            if (!(raster.cullMode & (front ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT)))
                count_triangle(expected, wound, 1, whole_canvas);
        }
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &count_frag, .blend = adding, .raster = raster});
        canvas_draw(vertices, 3 * COUNT);
        assert_pixels(canvas_end(&canvas), expected, 2, 0);
    }
}

/* Two triangles for each cell of a jittered grid, whose border is `reach` pixels outside of the viewport. */
static struct vertex *make_sheet(unsigned cells, float reach)
{
    struct vertex *points = gpu_scratch(sizeof *points * (cells + 1) * (cells + 1));
    for (unsigned i = 0; i < (cells + 1) * (cells + 1); i++) {
        const unsigned place[2] = {i % (cells + 1), i / (cells + 1)};
        float w = exp2f(gpu_random_between(-3, 3));
        points[i] = (struct vertex){{0, 0, 0.5f * w, w}};
        for (unsigned axis = 0; axis < 2; axis++) {
            float at = ((float)place[axis] + gpu_random_between(-0.2f, 0.2f)) / (float)cells * 2 - 1;
            if (place[axis] % cells == 0)
                at = (place[axis] ? 1.0f : -1.0f) * (1 + reach * 2 / VIEWPORT);
            else if (place[!axis] % cells == 0)
                at = (float)place[axis] / (float)cells * 2 - 1;
            points[i].position[axis] = at * w;
        }
    }
    struct vertex *vertices = gpu_scratch(sizeof *vertices * 6 * cells * cells), *next = vertices;
    for (unsigned cell = 0; cell < cells * cells; cell++) {
        unsigned first = cell + cell / cells;
        const unsigned corners[] = {first,     first + cells + 1, first + 1,
                                    first + 1, first + cells + 1, first + cells + 2};
        for (unsigned i = 0; i < 6; i++)
            *next++ = points[corners[i]];
    }
    return vertices;
}

/* Where a sheet folds over, its front faces still outnumber its back faces by exactly one. */
static void meshes_are_watertight(UNUSED void **state)
{
    static const unsigned cell_counts[] = {2, 3, 9, 40, 170};
    static const float reaches[] = {0, 5000, 1e5f};
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(cell_counts) * ARRAY_SIZE(reaches); i++) {
        unsigned cells = cell_counts[i / 2 % ARRAY_SIZE(cell_counts)];
        struct canvas canvas = {.samples = i % 2 ? 4 : 1};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &count_frag, .blend = adding});
        canvas_draw(make_sheet(cells, reaches[i / 2 / ARRAY_SIZE(cell_counts)]), 6 * cells * cells);
        float *pixels = canvas_end(&canvas);
        for_each_pixel (x, y, whole_canvas) {
            float all = pixel(pixels, x, y)[0], front = pixel(pixels, x, y)[1];
            if (front - (all - front) != 1)
                fail_msg("sheet %u covers (%d, %d) %g times, %g from the front", i, x, y, all, front);
        }
    }
}

static void clips_to_depth_and_distances(UNUSED void **state)
{
    /* Depth is inside from x = 32 to 160, and the clip distances from y = 20 to 100. Only the last triangle is culled.
     */
    struct vertex vertices[] = {vertex_at(0, 0, 0), vertex_at(0, 512, 0), vertex_at(512, 0, 0),
                                vertex_at(0, 0, 0), vertex_at(0, 512, 0), vertex_at(512, 0, 0)};
    for (unsigned i = 0; i < ARRAY_SIZE(vertices); i++) {
        float x = i % 3 == 2 ? 512 : 0, y = i % 3 == 1 ? 512 : 0;
        vertices[i].position[2] = (x - 32) / 128;
        memcpy(vertices[i].color, (float[]){y - 20, 100 - y, i == 0 ? 1 : -1}, sizeof(float[3]));
    }
    for (unsigned clamps = 0; clamps < 2; clamps++) {
        float *expected = new_pixels();
        VkRect2D inside = {{clamps ? 0 : 32, 20}, {clamps ? WIDTH : 128, 80}};
        for_each_pixel (x, y, inside)
            pixel(expected, x, y)[0] = 1;
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas,
                   (struct style){&distances_vert, &count_frag, .blend = adding, .raster.depthClampEnable = clamps});
        canvas_draw(vertices, ARRAY_SIZE(vertices));
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

static void clips_behind_the_eye(UNUSED void **state)
{
    /* A floor from behind the eye to w = 4, where y / w is -1/4, at row 96. */
    const struct vertex vertices[] = {{{-900, -1, 2, 4}}, {{900, -1, 2, 4}}, {{0, -1, -2, -4}}};
    float *expected = new_pixels();
    for_each_pixel (x, y, ((VkRect2D){.extent = {WIDTH, 96}}))
        pixel(expected, x, y)[0] = 1;
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &count_frag, .blend = adding});
    canvas_draw(vertices, 3);
    assert_pixels(canvas_end(&canvas), expected, 1, 0);
}

static float wild_float(void)
{
    static const float edges[] = {0, -0.0f, 1, -1, 1e-38f, 1e-45f, 3e38f, -3e38f, INFINITY, -INFINITY, NAN};
    switch (gpu_random() % 8) {
    case 0: return edges[gpu_random() % ARRAY_SIZE(edges)];
    case 1: return bits_to_float(gpu_random());
    case 2: return gpu_random_between(-300, 300);
    default: return gpu_random_between(-0.5f, 1.5f);
    }
}

static void wild_positions_stay_inside_the_scissor(UNUSED void **state)
{
    enum { COUNT = 6000 };
    const VkRect2D scissor = {{3, 61}, {131, 71}};
    struct vertex *vertices = gpu_scratch(sizeof(struct vertex[COUNT]));
    for (unsigned i = 0; i < 8 * COUNT; i++)
        (i % 2 ? vertices[i / 8].color : vertices[i / 8].position)[i / 2 % 4] = wild_float();
    const struct style styles[] = {
        {&distances_vert, &count_frag},
        {NULL, &count_frag, .raster.depthClampEnable = true},
        {NULL, &count_frag, .raster = {.polygonMode = VK_POLYGON_MODE_LINE, .lineWidth = 9}},
        {&distances_vert, &count_frag, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP},
        {&sized_vert, &count_frag, .points = true},
    };
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(styles); i++) {
        struct canvas canvas = {.samples = i % 2 ? 4 : 1};
        canvas_begin(&canvas);
        canvas_use(&canvas, styles[i / 2]);
        vkCmdSetScissor(gpu_commands(), 0, 1, &scissor);
        canvas_draw(vertices, COUNT);
        float *pixels = canvas_end(&canvas), sums[2] = {0};
        for_each_pixel (x, y, whole_canvas)
            sums[rect_has(scissor, x, y)] += *pixel(pixels, x, y);
        assert_true(sums[false] == 0 && sums[true] > 0);
    }
}

static void wide_points_end_at_the_viewport(UNUSED void **state)
{
    const VkRect2D viewport = {{16, 8}, {64, 32}};
    float *expected = new_pixels();
    for_each_pixel (x, y, viewport)
        *pixel(expected, x, y) = 1;
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&sized_vert, &count_frag, .points = true});
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){16, 8, 64, 32, 0, 1});
    canvas_draw(&(struct vertex){{0, 0, 0, 1}, {200}}, 1);
    assert_pixels(canvas_end(&canvas), expected, 1, 0);
}

static void draws_points_as_squares(UNUSED void **state)
{
    enum { COUNT = 500 };
    struct vertex points[COUNT];
    float *expected = new_pixels();
    for (unsigned i = 0; i < COUNT; i++) {
        double centre_x = gpu_random() % (4 * WIDTH) / 4.0, centre_y = gpu_random() % (4 * HEIGHT) / 4.0;
        double size = i % 2 ? 1 : 1 + gpu_random() % 80 / 2.0;
        points[i] = vertex_at(centre_x, centre_y, 0.5f);
        points[i].color[0] = (float)size;
        for_each_pixel (x, y, whole_canvas) {
            double s = 0.5 + (x + 0.5 - centre_x) / size, t = 0.5 + (y + 0.5 - centre_y) / size;
            for (unsigned channel = 0; channel < 4 && s >= 0 && s < 1 && t >= 0 && t < 1; channel++)
                pixel(expected, x, y)[channel] += (float)(double[]){1, s, t, 1}[channel];
        }
    }
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&sized_vert, &point_coord_frag, .points = true, .blend = adding,
                                       .raster.cullMode = VK_CULL_MODE_FRONT_AND_BACK});
    canvas_draw(points, COUNT);
    assert_pixels(canvas_end(&canvas), expected, 4, 1e-3f);
}

/* A line of width n covers n pixels in each column or row that it crosses. */
static void count_line(float *pixels, const double from[2], const double to[2], unsigned width)
{
    unsigned major = fabs(to[1] - from[1]) > fabs(to[0] - from[0]);
    for_each_pixel (x, y, whole_canvas) {
        const double centre[2] = {x + 0.5, y + 0.5};
        double along = (centre[major] - from[major]) / (to[major] - from[major]);
        double across = centre[!major] - (from[!major] + along * (to[!major] - from[!major]));
        if (along > 0 && along < 1 && fabs(across) < width / 2.0)
            pixel(pixels, x, y)[0]++;
    }
}

static void draws_lines_and_outlines(UNUSED void **state)
{
    static const double corners[3][2] = {{20.125, 11.3125}, {180.625, 50.0625}, {60.875, 140.1875}};
    struct vertex vertices[4];
    for (unsigned i = 0; i < 4; i++)
        vertices[i] = vertex_at(corners[i % 3][0], corners[i % 3][1], 0.5f);
    for (unsigned i = 0; i < 4; i++) {
        bool outline = i % 2;
        unsigned width = i / 2 ? 5 : 1;
        float *expected = new_pixels();
        for (unsigned edge = 0; edge < 3; edge++)
            count_line(expected, corners[edge], corners[(edge + 1) % 3], width);
        struct style style = {.fragment = &count_frag, .blend = adding, .raster.lineWidth = (float)width};
        style.topology = outline ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST : VK_PRIMITIVE_TOPOLOGY_LINE_STRIP;
        style.raster.polygonMode = outline ? VK_POLYGON_MODE_LINE : VK_POLYGON_MODE_FILL;
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas, style);
        canvas_draw(vertices, outline ? 3 : 4);
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

static void clipping_adds_no_points_or_outlines(UNUSED void **state)
{
    const struct vertex corners[] = {vertex_at(-0.125, 9.5, 0), vertex_at(-200, 600, 0), vertex_at(100.5, 9.5, 0)};
    for (VkPolygonMode mode = VK_POLYGON_MODE_LINE; mode <= VK_POLYGON_MODE_POINT; mode++) {
        struct canvas canvas = {0};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){&sized_vert, &count_frag, .raster = {.polygonMode = mode, .lineWidth = 2}});
        canvas_draw(corners, 3);
        float *pixels = canvas_end(&canvas);
        assert_true(*pixel(pixels, 100, 9) == 1);
        for (int y = mode == VK_POLYGON_MODE_LINE ? 20 : 0; y < HEIGHT; y++)
            assert_true(*pixel(pixels, 0, y) == 0);
    }
}

static VkPhysicalDeviceLineRasterizationFeaturesEXT line_features(void)
{
    VkPhysicalDeviceLineRasterizationFeaturesEXT offered = {VK_TYPE(PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &offered});
    return offered;
}

static void draws_each_mode_of_line(UNUSED void **state)
{
    gpu_require(line_features().bresenhamLines);
    /* The rectangle is 5 wide, around a line that goes 3 down for every 4 across. */
    const struct vertex ends[] = {vertex_at(20.25, 20.03125, 0), vertex_at(180.25, 140.03125, 0)};
    const struct vertex corners[] = {vertex_at(21.75, 18.03125, 0), vertex_at(181.75, 138.03125, 0),
                                     vertex_at(18.75, 22.03125, 0), vertex_at(178.75, 142.03125, 0)};
    for (unsigned rectangular = 0; rectangular <= line_features().rectangularLines; rectangular++) {
        float *expected = new_pixels();
        for (unsigned half = 0; half < 2 * rectangular; half++)
            count_triangle(expected, corners + half, 4, whole_canvas);
        if (!rectangular)
            count_line(expected, (double[]){20.25, 20.03125}, (double[]){180.25, 140.03125}, 5);
        VkPipelineRasterizationLineStateCreateInfoEXT line = {
            VK_TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT),
            .lineRasterizationMode =
                rectangular ? VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT : VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
        };
        struct canvas canvas = {.samples = 4};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &count_frag,
                                           .topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
                                           .blend = adding,
                                           .raster = {.pNext = &line, .lineWidth = 5}});
        canvas_draw(ends, 2);
        assert_pixels(canvas_end(&canvas), expected, 1, 0);
    }
}

static void bresenham_lines_ignore_the_sample_count(UNUSED void **state)
{
    enum { COUNT = 40 };
    gpu_require(line_features().bresenhamLines);
    VkPipelineRasterizationLineStateCreateInfoEXT line = {VK_TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT),
                                                          .lineRasterizationMode =
                                                              VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT};
    struct vertex strip[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        strip[i] = vertex_at(gpu_random_between(1, 60), gpu_random_between(1, 60), 0);
    float *pixels[2];
    for (unsigned i = 0; i < 2; i++) {
        struct canvas canvas = {.samples = i ? 4 : 1};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.fragment = &count_frag,
                                           .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                                           .blend = adding,
                                           .raster.pNext = &line});
        canvas_draw(strip, COUNT);
        pixels[i] = canvas_end(&canvas);
    }
    assert_pixels(pixels[1], pixels[0], 1, 0);
}

static void fades_the_sides_of_smooth_lines(UNUSED void **state)
{
    gpu_require(line_features().smoothLines);
    VkPipelineRasterizationLineStateCreateInfoEXT line = {VK_TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT),
                                                          .lineRasterizationMode =
                                                              VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT};
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.blend = adding, .raster.pNext = &line});
    canvas_fill(0, (float[]){0, 0, 0, 2});
    canvas_use(&canvas, (struct style){.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
                                       .blend = adding,
                                       .raster = {.pNext = &line, .lineWidth = 3}});
    canvas_draw((struct vertex[]){vertex_at(0, 10.25, 0), vertex_at(90.25, 10.25, 0)}, 2);
    float *pixels = canvas_end(&canvas);
    for (int y = 0; y < 6; y++)
        assert_float_equal(pixel(pixels, 40, 7 + y)[3], (2 + (float[]){0, 0.25f, 1, 1, 0.75f, 0}[y]), 0.01f);
    assert_float_equal(pixel(pixels, 90, 10)[3], 2.25f, 0.01f);
}

/* The strip winds along the rows in steps, with a step down at each end, and is long enough to be cut into pieces. */
static void stipples_along_a_strip(UNUSED void **state)
{
    enum { STEP = 3, STEPS = 64, ROWS = 60, COUNT = ROWS * (STEPS + 1), FACTOR = 5, PATTERN = 0x1d37 };
    gpu_require(line_features().stippledBresenhamLines);
    struct vertex *strip = gpu_scratch(sizeof(struct vertex[COUNT]));
    for (int i = 0; i < COUNT; i++) {
        const int row = i / (STEPS + 1), along = i % (STEPS + 1);
        strip[i] = vertex_at(1 + STEP * (row % 2 ? STEPS - along : along), 2 * row + 0.5, 0);
    }
    for (unsigned i = 0; i < 4; i += line_features().stippledRectangularLines ? 1 : 2) {
        VkPipelineRasterizationLineStateCreateInfoEXT line = {
            VK_TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT),
            .lineRasterizationMode =
                i % 2 ? VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT : VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
            true, FACTOR, PATTERN};
        struct canvas canvas = {.samples = i / 2 ? BIT(log2_floor(canvas_sample_counts())) : 1};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){NULL, &count_frag, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, .raster.pNext = &line});
        canvas_draw(strip, COUNT);
        float *pixels = canvas_end(&canvas);
        for_each_pixel (x, y, ((VkRect2D){{1, 0}, {STEP * STEPS - 2, ROWS}})) {
            const int place = y * (STEP * STEPS + 2) + x;
            assert_true(*pixel(pixels, y % 2 ? STEP * STEPS - x : 1 + x, 2 * y) ==
                        (PATTERN >> place / FACTOR % 16 & 1));
        }
    }
}

static void routes_to_layers_and_viewports(UNUSED void **state)
{
    enum { COUNT = 300, LAYERS = 3, SHIFT = 32 };
    const VkRect2D scissors[] = {whole_canvas, {{SHIFT, 0}, {100, 90}}};
    struct vertex *vertices = random_triangles(COUNT);
    float *expected = gpu_scratch(sizeof(float[LAYERS][PIXELS][4]));
    for (struct vertex *corners = vertices; corners != vertices + (size_t)3 * COUNT; corners += 3) {
        unsigned layer = gpu_random() % LAYERS, viewport = gpu_random() % 2;
        struct vertex moved[3];
        for (unsigned i = 0; i < 3; i++) {
            memcpy(corners[i].color, (float[]){(float)layer, (float)viewport}, sizeof(float[2]));
            moved[i] = corners[i];
            moved[i].position[0] += (float)viewport * SHIFT * 2 / VIEWPORT;
        }
        count_triangle(pixel(expected, 0, (int)layer * HEIGHT), moved, 1, scissors[viewport]);
    }
    struct canvas canvas = {.layers = LAYERS};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&routed_vert, &count_frag, .blend = adding, .viewport_count = 2});
    vkCmdSetViewport(gpu_commands(), 1, 1, &(VkViewport){SHIFT, 0, VIEWPORT, VIEWPORT, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 2, scissors);
    canvas_draw(vertices, 3 * COUNT);
    float *pixels = canvas_end(&canvas);
    for (int layer = 0; layer < LAYERS; layer++)
        assert_pixels(pixel(pixels, 0, layer * HEIGHT), pixel(expected, 0, layer * HEIGHT), 2, 0);
}

/* Vulkan leaves this open, but OpenGL over Vulkan reads array textures back this way. */
static void shades_any_layer_without_attachments(UNUSED void **state)
{
    enum { LAYERS = 3 };
    gpu_require(gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
    struct gpu_buffer counts = gpu_create_buffer(sizeof(uint32_t[LAYERS]), NULL);
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, counts)));
    vkCmdBeginRendering(gpu_commands(),
                        &(VkRenderingInfo){VK_TYPE(RENDERING_INFO), .renderArea = whole_canvas, 1,
                                           .colorAttachmentCount = 1,
                                           &(VkRenderingAttachmentInfo){VK_TYPE(RENDERING_ATTACHMENT_INFO)}});
    canvas_use(&(struct canvas){.samples = 1}, (struct style){&routed_vert, &count_layers_frag, .set = &set});
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &whole_canvas);
    for (unsigned layer = 0; layer < LAYERS; layer++)
        canvas_fill(0, (float[4]){(float)layer});
    vkCmdEndRendering(gpu_commands());
    gpu_finish();
    assert_memory_equal(counts.map, ((uint32_t[]){PIXELS, PIXELS, PIXELS}), sizeof(uint32_t[LAYERS]));
}

static void draws_each_view(UNUSED void **state)
{
    enum { LAYERS = 3, SKIPPED = 1, UNTOUCHED = 7 };
    struct canvas canvas = {.layers = LAYERS, .clear.color.float32 = {UNTOUCHED}};
    canvas_begin(&canvas);
    canvas_end(&canvas);
    canvas.clear.color.float32[0] = 0;
    canvas.view_mask = bit_mask(LAYERS) & ~BIT(SKIPPED);
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&by_view_vert, &by_view_frag});
    canvas_draw((struct vertex[]){vertex_at(8, 0, 0), vertex_at(8, 900, 0), vertex_at(900, 0, 0)}, 3);
    float *pixels = canvas_end(&canvas);
    for (int view = 0; view < LAYERS; view++) {
        for_each_pixel (x, y, whole_canvas) {
            int expected = view == SKIPPED ? UNTOUCHED : x >= 8 + view * VIEWPORT / 16 ? 1 + view : 0;
            assert_int_equal(pixel(pixels, x, view * HEIGHT + y)[0], expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(follows_the_fill_rule),
        GPU_TEST(shades_each_sample_in_the_mask),
        GPU_TEST(culls_by_facing),
        GPU_TEST(meshes_are_watertight),
        GPU_TEST(clips_to_depth_and_distances),
        GPU_TEST(clips_behind_the_eye),
        GPU_TEST(wild_positions_stay_inside_the_scissor),
        GPU_TEST(draws_points_as_squares),
        GPU_TEST(wide_points_end_at_the_viewport),
        GPU_TEST(draws_lines_and_outlines),
        GPU_TEST(clipping_adds_no_points_or_outlines),
        GPU_TEST(draws_each_mode_of_line),
        GPU_TEST(bresenham_lines_ignore_the_sample_count),
        GPU_TEST(fades_the_sides_of_smooth_lines),
        GPU_TEST(stipples_along_a_strip),
        GPU_TEST(routes_to_layers_and_viewports),
        GPU_TEST(shades_any_layer_without_attachments),
        GPU_TEST(draws_each_view),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
