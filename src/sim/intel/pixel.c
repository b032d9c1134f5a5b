/* The windower: gathers the quads of a triangle into pixel threads, and writes their payload. */
#include "sim/intel/draw.h"

enum { GROUP_CHANNELS = 8, HALF_CHANNELS = 16, SWIZZLED_ATTRIBUTES = 16, MAX_ATTRIBUTES = 32 };
enum { PERSPECTIVE_MODES = 3 };
enum location { AT_PIXEL, AT_CENTROID, AT_SAMPLE };

/* Which of the three kernel pointers serves a width depends on the other widths that are on. */
static void load_kernels(struct sim_intel_gpu *gpu, struct sim_intel_pixel_stage *stage)
{
    const struct intel_pixel_shader *state = &stage->state;
    const uint64_t kernels[] = {state->kernel_0, state->kernel_1, state->kernel_2};
    const uint32_t first_registers[] = {state->first_register_0, state->first_register_1, state->first_register_2};
    const unsigned pointer_of_width[] = {0, 2, 1};
    unsigned widths = state->simd8 | state->simd16 << 1 | state->simd32 << 2;
    if (!widths)
        sim_fail("the pixel shader has no width");
    for_each_bit (width, widths) {
        unsigned pointer = bit_count(widths) == 1 ? 0 : pointer_of_width[width];
        stage->kernels[width] = sim_intel_load_kernel(gpu, kernels[pointer]);
        stage->first_registers[width] = first_registers[pointer];
        stage->max_quads = 2u << width;
    }
}

void sim_intel_begin_pixels(struct sim_intel_draw *draw)
{
    struct sim_intel_pixel_stage *stage = &draw->pixel;
    stage->extra = SIM_INTEL_COMMAND(draw->gpu, pixel_extra);
    stage->windower = SIM_INTEL_COMMAND(draw->gpu, windower);
    stage->tests_early =
        !stage->extra.valid || stage->windower.early_tests == INTEL_EARLY_TESTS_ALWAYS ||
        !(stage->windower.early_tests || stage->extra.kills || stage->extra.sample_mask || stage->extra.computed_depth);
    memset(stage->kernels, 0, sizeof stage->kernels);
    if (!stage->extra.valid)
        return;
    stage->state = SIM_INTEL_COMMAND(draw->gpu, pixel_shader);
    stage->attributes = SIM_INTEL_COMMAND(draw->gpu, attributes);
    if (stage->attributes.count > MAX_ATTRIBUTES)
        sim_fail("the pixel shader has more than %d attributes", MAX_ATTRIBUTES);
    load_kernels(draw->gpu, stage);
    sim_intel_begin_shader(&stage->shader, draw->gpu, SIM_INTEL_PIXEL);
    stage->shader.push_registers *= stage->state.constants;
    stage->shader.program.scratch_surface = stage->state.scratch_surface;
    stage->shader.program.last_unit = INTEL_UNIT_RENDER_CACHE;
    stage->shader.program.receive = sim_intel_write_target;
    stage->shader.program.data = draw;
}

void sim_intel_add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad)
{
    struct sim_intel_draw *draw = data;
    struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    struct sim_quad *kept = &pixels->quads[pixels->count];
    *kept = *quad;
    uint16_t any = 0;
    for (unsigned pixel = 0; pixel < SIM_QUAD_PIXELS; pixel++) {
        if (draw->pixel.tests_early)
            sim_intel_test_pixel(draw, triangle, kept, pixel, NULL);
        any |= kept->coverage[pixel];
    }
    if (any && draw->pixel.extra.valid && ++pixels->count == draw->pixel.max_quads)
        sim_intel_shade_quads(draw, triangle);
}

/* A centroid is the pixel's centre if all samples are covered, and else the first that is. */
static void find_point(const struct sim_intel_draw *draw, unsigned channel, enum location location, double point[2])
{
    const struct sim_quad *quad = &draw->pixel.pixels.quads[channel / SIM_QUAD_PIXELS];
    unsigned pixel = channel % SIM_QUAD_PIXELS, row = pixel / 2, coverage = quad->coverage[pixel];
    bool centred = location != AT_CENTROID || !coverage || coverage == bit_mask(draw->raster.samples);
    point[0] = quad->x + (int)(pixel % 2) + (centred ? 0.5 : draw->raster.sample_x[lowest_bit(coverage)] / 16.0);
    point[1] = quad->y + (int)row + (centred ? 0.5 : draw->raster.sample_y[lowest_bit(coverage)] / 16.0);
}

/* The per-pixel payload of up to 16 channels from `first`, of which those below `end` exist. Returns the next register.
 */
static unsigned write_interpolants(struct sim_intel_draw *draw, unsigned next, unsigned first, unsigned channels,
                                   unsigned end)
{
    const struct sim_intel_pixel_stage *stage = &draw->pixel;
    const struct sim_triangle *triangle = stage->pixels.triangle;
    double point[2];
    for_each_bit (mode, stage->windower.barycentrics) {
        for (unsigned i = 0; i < channels && first + i < end; i++) {
            float weights[2];
            find_point(draw, first + i, mode % PERSPECTIVE_MODES, point);
            sim_barycentrics(triangle, point[0], point[1], mode < PERSPECTIVE_MODES, weights);
            for (unsigned j = 0; j < 2; j++)
                sim_intel_grf(&draw->thread, next + i / GROUP_CHANNELS * 2 + j)[i % GROUP_CHANNELS] =
                    float_to_bits(weights[j]);
        }
        next += 2 * channels / GROUP_CHANNELS;
    }
    for_each_bit (is_w, stage->extra.source_depth | stage->extra.source_w << 1) {
        for (unsigned i = 0; i < channels && first + i < end; i++) {
            find_point(draw, first + i, AT_PIXEL, point);
            double value = sim_plane_at(is_w ? &triangle->inverse_w : &triangle->z, point[0], point[1]);
            sim_intel_grf(&draw->thread, next)[i] = float_to_bits(is_w ? 1 / value : value);
        }
        next += channels / GROUP_CHANNELS;
    }
    return next;
}

static void write_header(struct sim_intel_draw *draw, unsigned half, uint32_t covered)
{
    const struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    uint32_t origins[4] = {0};
    for (unsigned i = 0; i < 4 && half * 4 + i < pixels->count; i++)
        origins[i] = pixels->quads[half * 4 + i].x | pixels->quads[half * 4 + i].y << 16;
    uint16_t mask = covered >> half * HALF_CHANNELS;
    struct intel_pixel_header header = {!pixels->triangle->front_facing,
                                        draw->layer & bit_mask(11),
                                        origins[0],
                                        origins[1],
                                        origins[2],
                                        origins[3],
                                        mask,
                                        mask};
    intel_pack_pixel_header(sim_intel_grf(&draw->thread, 1 + half), &header);
}

static struct intel_attribute_swizzle find_source(const struct sim_intel_draw *draw, unsigned attribute)
{
    if (!draw->pixel.attributes.swizzle || attribute >= SWIZZLED_ATTRIBUTES)
        return (struct intel_attribute_swizzle){.source = attribute};
    uint32_t bits = ((const uint16_t *)(sim_intel_command(draw->gpu, INTEL_LAYOUT_attribute_swizzles) + 1))[attribute];
    return SIM_INTEL_UNPACK(attribute_swizzle, &bits);
}

/* Each component gets four floats: its change towards the second and the third vertex, nothing, and its value at the
 * first. */
static void write_attributes(struct sim_intel_draw *draw, unsigned first_register)
{
    const struct sim_intel_pixel_stage *stage = &draw->pixel;
    if (first_register + 2 * stage->attributes.count > INTEL_GRF_COUNT)
        sim_fail("the attributes do not fit a pixel thread's registers");
    uint32_t *out = sim_intel_grf(&draw->thread, first_register);
    for (unsigned attribute = 0; attribute < stage->attributes.count; attribute++) {
        struct intel_attribute_swizzle swizzle = find_source(draw, attribute);
        unsigned slot = 2 * stage->attributes.read_offset + swizzle.source;
        if (swizzle.overridden)
            sim_fail("attributes that are constants or the primitive's number are not modelled");
        if (swizzle.source >= 2 * stage->attributes.read_length || slot >= SIM_INTEL_ENTRY_SLOTS)
            sim_fail("attribute %u is outside the part of the vertex that is read", attribute);
        bool flat = stage->attributes.flat & BIT(attribute);
        for (unsigned component = 0; component < 4; component++, out += 4) {
            out[3] = stage->vertices[flat ? stage->provoking : 0]->slots[slot][component];
            for (unsigned i = 0; i < 2; i++)
                out[i] = flat ? 0
                              : float_to_bits(bits_to_float(stage->vertices[1 + i]->slots[slot][component]) -
                                              bits_to_float(out[3]));
        }
    }
}

void sim_intel_shade_quads(void *data, const struct sim_triangle *triangle)
{
    struct sim_intel_draw *draw = data;
    struct sim_intel_pixel_stage *stage = &draw->pixel;
    struct sim_intel_pixels *pixels = &stage->pixels;
    if (!pixels->count)
        return;
    unsigned width = 0, present = pixels->count * SIM_QUAD_PIXELS;
    while (!stage->kernels[width] || (2u << width) < pixels->count)
        width++;
    uint32_t covered = 0;
    for (unsigned channel = 0; channel < present; channel++)
        covered |= (uint32_t)(pixels->quads[channel / SIM_QUAD_PIXELS].coverage[channel % SIM_QUAD_PIXELS] != 0)
                   << channel;
    pixels->triangle = triangle;
    pixels->tested = stage->tests_early ? UINT32_MAX : 0;

    unsigned after_constants =
        sim_intel_start_shader(draw, &stage->shader, stage->kernels[width],
                               stage->state.run_helpers ? bit_mask(present) : covered, stage->first_registers[width]);
    unsigned channels = MIN(GROUP_CHANNELS << width, HALF_CHANNELS), halves = (GROUP_CHANNELS << width) / channels;
    unsigned next = 1 + halves;
    for (unsigned half = 0; half < halves; half++) {
        write_header(draw, half, covered);
        next = write_interpolants(draw, next, half * HALF_CHANNELS, channels, present);
    }
    if (next > stage->first_registers[width])
        sim_fail("the pixel payload takes %u registers, but constants and attributes begin at r%u", next,
                 stage->first_registers[width]);
    if (stage->extra.attributes)
        write_attributes(draw, after_constants);
    sim_intel_finish_shader(draw);
    pixels->count = 0;
}
