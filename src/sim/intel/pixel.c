/* The windower: gathers the quads of a primitive into pixel threads, writes their payload, and interpolates on
 * request. */
#include "sim/intel/draw.h"

enum { GROUP_CHANNELS = 8, HALF_CHANNELS = 16, SWIZZLED_ATTRIBUTES = 16, MAX_ATTRIBUTES = 32 };
enum { PERSPECTIVE_MODES = 3, SIXTEENTHS = 16 };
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
    if (state->simd32 && stage->extra.per_sample && SIM_INTEL_COMMAND(gpu, multisample).log_samples)
        sim_fail("a shader that runs for each sample cannot have 32 channels");
    for_each_bit (width, widths) {
        unsigned pointer = bit_count(widths) == 1 ? 0 : pointer_of_width[width];
        stage->kernels[width] = sim_intel_load_kernel(gpu, kernels[pointer]);
        stage->first_registers[width] = first_registers[pointer];
        stage->max_quads = 2u << width;
    }
}

static void receive(struct sim_intel_thread *thread, const struct sim_intel_message *message);

void sim_intel_begin_pixels(struct sim_intel_draw *draw)
{
    struct sim_intel_pixel_stage *stage = &draw->pixel;
    stage->extra = SIM_INTEL_COMMAND(draw->gpu, pixel_extra);
    stage->windower = SIM_INTEL_COMMAND(draw->gpu, windower);
    stage->tests_early = !stage->extra.valid || stage->windower.early_tests == INTEL_EARLY_TESTS_ALWAYS ||
                         !(stage->windower.early_tests || stage->extra.kills || stage->extra.sample_mask ||
                           stage->extra.computed_depth || stage->extra.computed_stencil ||
                           SIM_INTEL_COMMAND(draw->gpu, pixel_blend).alpha_to_coverage);
    memset(stage->kernels, 0, sizeof stage->kernels);
    if (!stage->extra.valid)
        return;
    stage->state = SIM_INTEL_COMMAND(draw->gpu, pixel_shader);
    stage->attributes = SIM_INTEL_COMMAND(draw->gpu, attributes);
    if (stage->attributes.count > MAX_ATTRIBUTES)
        sim_fail("the pixel shader has more than %d attributes", MAX_ATTRIBUTES);
    stage->reads = draw->is_mesh
                       ? SIM_INTEL_COMMAND(draw->gpu, mesh_attributes)
                       : (struct intel_mesh_attributes){stage->attributes.read_length, stage->attributes.read_offset};
    load_kernels(draw->gpu, stage);
    sim_intel_begin_shader(draw, &stage->shader, SIM_INTEL_PIXEL, stage->state.scratch_surface);
    stage->shader.push_registers *= stage->state.constants;
    stage->shader.program.last_unit = INTEL_UNIT_RENDER_CACHE;
    stage->shader.program.own_units = BIT(INTEL_UNIT_RENDER_CACHE) | BIT(INTEL_UNIT_INTERPOLATOR);
    stage->shader.program.receive = receive;
}

void sim_intel_add_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad)
{
    struct sim_intel_draw *draw = data;
    struct sim_intel_pixel_stage *stage = &draw->pixel;
    struct sim_intel_pixels *pixels = &stage->pixels;
    struct sim_quad passed = *quad;
    uint16_t any = 0;
    for (unsigned pixel = 0; pixel < SIM_QUAD_PIXELS; pixel++) {
        if (stage->tests_early)
            sim_intel_test_pixel(draw, triangle, &passed, pixel, NULL, NULL);
        any |= passed.coverage[pixel];
    }
    if (!stage->extra.valid)
        return;
    for_each_bit (sample, stage->extra.per_sample ? any : any != 0) {
        struct sim_quad *kept = &pixels->quads[pixels->count];
        *kept = passed;
        for (unsigned pixel = 0; pixel < SIM_QUAD_PIXELS && stage->extra.per_sample; pixel++)
            kept->coverage[pixel] &= BIT(sample);
        pixels->covered[pixels->count] = stage->extra.coverage == INTEL_COVERAGE_AFTER_TESTS ? passed : *quad;
        pixels->samples[pixels->count] = sample;
        if (++pixels->count == stage->max_quads)
            sim_intel_shade_quads(draw, triangle);
    }
}

/* In sixteenths from a pixel's corner. */
struct offset {
    int x, y;
};

static struct offset sample_offset(const struct sim_intel_draw *draw, unsigned sample)
{
    return (struct offset){draw->raster.sample_x[sample], draw->raster.sample_y[sample]};
}

/* A centroid is the pixel's centre if all samples are covered, and else the first that is. */
static struct offset find_offset(const struct sim_intel_draw *draw, unsigned channel, enum location location)
{
    const struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    unsigned coverage = pixels->covered[channel / SIM_QUAD_PIXELS].coverage[channel % SIM_QUAD_PIXELS];
    if (location != AT_PIXEL && draw->pixel.extra.per_sample)
        return sample_offset(draw, pixels->samples[channel / SIM_QUAD_PIXELS]);
    if (location == AT_CENTROID && coverage && coverage != bit_mask(draw->raster.samples))
        return sample_offset(draw, lowest_bit(coverage));
    return (struct offset){SIXTEENTHS / 2, SIXTEENTHS / 2};
}

static enum location location_of(unsigned position)
{
    return position == INTEL_POSITION_SAMPLE ? AT_SAMPLE : position == INTEL_POSITION_CENTROID ? AT_CENTROID : AT_PIXEL;
}

static void find_point(const struct sim_intel_draw *draw, unsigned channel, struct offset offset, double point[2])
{
    const struct sim_quad *quad = &draw->pixel.pixels.quads[channel / SIM_QUAD_PIXELS];
    int column = channel % 2, row = channel / 2 % 2;
    point[0] = quad->x + column + (double)offset.x / SIXTEENTHS;
    point[1] = quad->y + row + (double)offset.y / SIXTEENTHS;
}

/* For each eight channels, a register for the second vertex and one for the third. `place` counts from the first. */
static void write_weights(const struct sim_intel_draw *draw, uint32_t *registers, unsigned place, unsigned channel,
                          struct offset offset, bool perspective)
{
    double point[2];
    float weights[2];
    find_point(draw, channel, offset, point);
    sim_barycentrics(draw->pixel.pixels.triangle, point[0], point[1], perspective, weights);
    for (unsigned i = 0; i < 2; i++)
        registers[(place / GROUP_CHANNELS * 2 + i) * GROUP_CHANNELS + place % GROUP_CHANNELS] =
            float_to_bits(weights[i]);
}

static void interpolate(struct sim_intel_draw *draw, const struct sim_intel_message *message)
{
    struct intel_interpolator_message desc = SIM_INTEL_UNPACK(interpolator_message, &message->desc);
    unsigned channels = desc.simd16 ? HALF_CHANNELS : GROUP_CHANNELS, registers = 2 * channels / GROUP_CHANNELS;
    bool own_offset = desc.where == INTEL_INTERPOLATE_OWN_OFFSET;
    if (!draw->pixel.extra.interpolates || (desc.linear && !draw->clip.linear_barycentrics))
        sim_fail("the state does not allow this request to the interpolator");
    if (message->inst->size != channels || message->inst->first_channel != desc.high_slots * HALF_CHANNELS)
        sim_fail("the instruction's channels are not the message's");
    sim_intel_expect_lengths(message, own_offset ? registers : 1, registers);
    for_each_bit (i, message->mask) {
        unsigned channel = message->inst->first_channel + i;
        struct offset offset = {SIXTEENTHS / 2 + (own_offset ? sign_extend(message->payload[i], 4) : desc.x),
                                SIXTEENTHS / 2 +
                                    (own_offset ? sign_extend(message->payload[channels + i], 4) : desc.y)};
        if (desc.where == INTEL_INTERPOLATE_SAMPLE)
            offset = sample_offset(draw, desc.y & (draw->raster.samples - 1));
        else if (desc.where == INTEL_INTERPOLATE_CENTROID)
            offset = find_offset(draw, channel, AT_CENTROID);
        write_weights(draw, message->response, i, channel, offset, !desc.linear);
    }
}

static void receive(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    if (message->inst->function == INTEL_UNIT_INTERPOLATOR)
        interpolate(thread->program->data, message);
    else
        sim_intel_write_target(thread, message);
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
        for (unsigned i = 0; i < channels && first + i < end; i++)
            write_weights(draw, sim_intel_grf(&draw->thread, next), i, first + i,
                          find_offset(draw, first + i, mode % PERSPECTIVE_MODES), mode < PERSPECTIVE_MODES);
        next += 2 * channels / GROUP_CHANNELS;
    }
    for_each_bit (is_w, stage->extra.source_depth | stage->extra.source_w << 1) {
        for (unsigned i = 0; i < channels && first + i < end; i++) {
            find_point(draw, first + i, find_offset(draw, first + i, location_of(stage->windower.position_at)), point);
            double value = sim_plane_at(is_w ? &triangle->inverse_w : &triangle->z, point[0], point[1]);
            sim_intel_grf(&draw->thread, next)[i] = float_to_bits(is_w ? 1 / value : value);
        }
        next += channels / GROUP_CHANNELS;
    }
    for (unsigned i = 0; i < channels && first + i < end && stage->state.offsets_at; i++) {
        struct offset offset = find_offset(draw, first + i, location_of(stage->state.offsets_at));
        ((uint16_t *)sim_intel_grf(&draw->thread, next))[i] = offset.x | offset.y << 8;
    }
    next += stage->state.offsets_at != 0;
    for (unsigned i = 0; i < channels && first + i < end && stage->extra.coverage; i++)
        sim_intel_grf(&draw->thread, next)[i] =
            stage->pixels.covered[(first + i) / SIM_QUAD_PIXELS].coverage[i % SIM_QUAD_PIXELS];
    return next + (stage->extra.coverage ? channels / GROUP_CHANNELS : 0);
}

static void write_header(struct sim_intel_draw *draw, unsigned half, uint32_t covered)
{
    const struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    uint32_t origins[4] = {0}, samples = 0;
    for (unsigned i = 0; i < 4 && half * 4 + i < pixels->count; i++) {
        samples |= pixels->samples[half * 4 + i] << 4 * i;
        origins[i] = pixels->quads[half * 4 + i].x | pixels->quads[half * 4 + i].y << 16;
    }
    uint16_t mask = covered >> half * HALF_CHANNELS;
    struct intel_pixel_header header = {samples,
                                        !pixels->triangle->front_facing,
                                        draw->layer & bit_mask(11),
                                        draw->viewport,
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

static uint32_t constant_component(const struct sim_intel_draw *draw, unsigned constant, unsigned component)
{
    if (constant == INTEL_OVERRIDE_PRIMITIVE_ID)
        return draw->shape->id;
    return float_to_bits(constant == INTEL_OVERRIDE_ONE || (constant == INTEL_OVERRIDE_OPAQUE_BLACK && component == 3));
}

/* Each component gets four floats: its change towards the second and the third vertex, nothing, and its value at the
 * first. */
static void write_attribute(const struct sim_intel_draw *draw, unsigned attribute, uint32_t out[4][4])
{
    const struct sim_intel_pixel_stage *stage = &draw->pixel;
    const struct sim_intel_shape *shape = draw->shape;
    struct intel_attribute_swizzle swizzle = find_source(draw, attribute);
    if (attribute == stage->attributes.id_attribute && stage->attributes.id_components)
        swizzle = (struct intel_attribute_swizzle){swizzle.source, INTEL_OVERRIDE_PRIMITIVE_ID,
                                                   stage->attributes.id_components};
    if (stage->attributes.point_coordinates & BIT(attribute) && shape->count == 1) {
        memcpy(out, (float[4][4]){{1, 0, 0, 0}, {0, 1, 0, 0}, {0}, {0, 0, 0, 1}}, sizeof(float[4][4]));
        return;
    }
    bool flat = stage->attributes.flat & BIT(attribute);
    uint32_t values[3][4] = {0};
    for (unsigned i = 0; i < 3 && swizzle.overridden != bit_mask(4); i++) {
        if (swizzle.source >= SIM_INTEL_ROW_SLOTS * stage->reads.read_length)
            sim_fail("attribute %u is outside the part of the vertex that is read", attribute);
        struct sim_intel_entry vertex = shape->vertices[flat ? shape->provoking : i % shape->count];
        memcpy(values[i],
               sim_intel_part(vertex, SIM_INTEL_ROW_SLOTS * stage->reads.read_offset + swizzle.source, 1).slots,
               sizeof values[i]);
    }
    for (unsigned component = 0; component < 4; component++) {
        bool overridden = swizzle.overridden & BIT(component);
        out[component][3] = overridden ? constant_component(draw, swizzle.constant, component) : values[0][component];
        for (unsigned i = 0; i < 2; i++)
            out[component][i] =
                flat || overridden
                    ? 0
                    : float_to_bits(bits_to_float(values[1 + i][component]) - bits_to_float(values[0][component]));
    }
}

/* A mesh primitive's own data comes first, as it is. */
static void write_attributes(struct sim_intel_draw *draw, unsigned first_register)
{
    const struct sim_intel_pixel_stage *stage = &draw->pixel;
    unsigned own_rows = stage->reads.primitive_read_length;
    unsigned count = stage->extra.attributes ? stage->attributes.count : 0;
    if (first_register + own_rows + 2 * count > INTEL_GRF_COUNT)
        sim_fail("the attributes do not fit a pixel thread's registers");
    if (own_rows)
        memcpy(sim_intel_grf(&draw->thread, first_register),
               sim_intel_part(draw->shape->own, SIM_INTEL_ROW_SLOTS * (uint64_t)stage->reads.primitive_read_offset,
                              SIM_INTEL_ROW_SLOTS * own_rows)
                   .slots,
               own_rows * (size_t)INTEL_GRF_BYTES);
    for (unsigned i = 0; i < count; i++)
        write_attribute(draw, i, (void *)sim_intel_grf(&draw->thread, first_register + own_rows + 2 * i));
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

    stage->shader.kernel = stage->kernels[width];
    unsigned after_constants =
        sim_intel_start_shader(&draw->thread, &stage->shader, stage->state.run_helpers ? bit_mask(present) : covered, 1,
                               stage->first_registers[width]);
    unsigned channels = MIN(GROUP_CHANNELS << width, HALF_CHANNELS), halves = (GROUP_CHANNELS << width) / channels;
    unsigned next = 1 + halves;
    for (unsigned half = 0; half < halves; half++) {
        write_header(draw, half, covered);
        next = write_interpolants(draw, next, half * HALF_CHANNELS, channels, present);
    }
    if (next > stage->first_registers[width])
        sim_fail("the pixel payload takes %u registers, but constants and attributes begin at r%u", next,
                 stage->first_registers[width]);
    write_attributes(draw, after_constants);
    sim_intel_finish_shader(draw);
    sim_intel_count_width(width, 1);
    sim_intel_tally(draw->gpu, stage->windower.statistics, INTEL_REGISTER_PIXEL_INVOCATIONS, bit_count(covered));
    pixels->count = 0;
}
