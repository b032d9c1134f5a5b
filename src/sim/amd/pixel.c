/* The pixel shader: fills waves with quads, supplies their inputs and collects their exports. */
#include "sim/amd/graphics.h"

/* Threads pay off only for this many waves. In an input's control, this OFFSET bit means that no parameter is read. */
enum { MIN_PARALLEL_WAVES = 32, NO_PARAMETER = 0x20, SAMPLE_GRID = 16, POSITION_AT_SAMPLE = 2 };

struct pixel_wave {
    const struct sim_amd_graphics *graphics;
    struct sim_amd_fragment fragments[SIM_AMD_LANES];
    uint64_t alive;
    unsigned exported; /* a bit for each target */
    bool done;
};

static void export_pixels(struct sim_amd_wave *wave, const struct amd_instruction *instruction)
{
    struct pixel_wave *pixels = wave->stage_data;
    const unsigned target = instruction->export.target;
    if (target > AMD_EXPORT_NULL || pixels->done)
        sim_fail("a pixel shader cannot export this, or anything after its last export");
    for (unsigned i = 0; i < AMD_MAX_SOURCES && target != AMD_EXPORT_NULL; i++)
        for_each_bit (lane, wave->step->source_sizes[i] ? sim_amd_exec(wave) : 0)
            pixels->fragments[lane].exports[target][i] = sim_amd_vgpr(wave, instruction->sources[i])[lane];
    if (instruction->export.valid_mask)
        pixels->alive = sim_amd_exec(wave);
    pixels->exported |= BIT(target);
    pixels->done = instruction->export.done;
}

static void read_attribute(const struct sim_amd_wave *wave, unsigned lane, unsigned attribute, unsigned channel,
                           uint32_t values[3])
{
    const struct pixel_wave *pixels = wave->stage_data;
    const struct sim_amd_graphics *graphics = pixels->graphics;
    const struct sim_amd_primitive *primitive = pixels->fragments[lane].primitive;
    if (attribute >= graphics->all_inputs)
        sim_fail("SPI_PS_IN_CONTROL gives the shader only %u inputs", graphics->all_inputs);
    const uint32_t control = graphics->input_controls[attribute], offset = AMD_GET(control, SPI_PS_INPUT_CNTL, OFFSET);
    const bool flat = AMD_GET(control, SPI_PS_INPUT_CNTL, FLAT_SHADE);
    uint32_t corners[3];
    for (unsigned i = 0; i < 3; i++) {
        const struct sim_amd_exports *source = attribute >= graphics->vertex_inputs ? primitive->own
                                               : flat && !(offset & NO_PARAMETER)   ? primitive->provoking
                                                                                    : primitive->vertices[i];
        if (primitive->is_point && AMD_GET(control, SPI_PS_INPUT_CNTL, PT_SPRITE_TEX))
            corners[i] = float_to_bits(channel < 2 ? i == channel + 1 : channel == 3);
        else if (offset & NO_PARAMETER && !flat) /* the default's upper bit is for x, y and z */
            corners[i] = float_to_bits(AMD_GET(control, SPI_PS_INPUT_CNTL, DEFAULT_VAL) >> (channel < 3) & 1);
        else
            corners[i] = source->parameters[offset % NO_PARAMETER][channel];
    }
    /* Both flags together ask for the three vertices' own values. */
    const bool passes_through = flat && offset & NO_PARAMETER;
    for (unsigned i = 0; i < 2; i++)
        values[i] = passes_through ? corners[i + 1]
                    : flat         ? 0
                                   : float_to_bits(bits_to_float(corners[i + 1]) - bits_to_float(corners[0]));
    values[2] = corners[0];
}

void sim_amd_prepare_pixels(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_stage *stage = &graphics->pixel;
    const uint32_t control = SIM_REG(queue, SPI_PS_IN_CONTROL);
    stage->program = (struct sim_amd_program){
        .stage = "pixel",
        .writer = SIM_AMD_GRAPHICS,
        .wave_size = AMD_GET(control, SPI_PS_IN_CONTROL, PS_W32_EN) ? 32 : 64,
        .export = export_pixels,
        .attribute = read_attribute,
    };
    sim_amd_load_stage(queue, stage, SIM_AMD_STAGE_REGISTERS(PS, PS, 0));

    graphics->vertex_inputs = AMD_GET(control, SPI_PS_IN_CONTROL, NUM_INTERP);
    graphics->all_inputs = graphics->vertex_inputs + AMD_GET(control, SPI_PS_IN_CONTROL, NUM_PRIM_INTERP);
    if (graphics->all_inputs > SIM_AMD_PARAMETERS)
        sim_fail("the pixel shader has too many inputs");
    for (unsigned i = 0; i < graphics->all_inputs; i++)
        graphics->input_controls[i] = SIM_REG_AT(queue, SPI_PS_INPUT_CNTL, i);
    graphics->shading_passes = MIN(BIT(SIM_FIELD(queue, DB_EQAA, PS_ITER_SAMPLES)), graphics->raster.samples);

    const uint32_t enabled = SIM_REG(queue, SPI_PS_INPUT_ENA);
    if (!(enabled & bit_mask(AMD_PS_LINE_STIPPLE)) || enabled & ~SIM_REG(queue, SPI_PS_INPUT_ADDR))
        sim_fail("hang: SPI_PS_INPUT_ENA must enable some barycentrics, and nothing that has no address");
}

/* Where in its pixel a sample is. */
static void move_to_sample(const struct sim_raster_state *raster, unsigned sample, double point[2])
{
    point[0] += (double)raster->sample_x[sample] / SAMPLE_GRID - 0.5;
    point[1] += (double)raster->sample_y[sample] / SAMPLE_GRID - 0.5;
}

/* Returns how many VGPRs the input fills. */
static unsigned compute_input(const struct sim_amd_graphics *graphics, enum amd_pixel_input input,
                              const struct sim_amd_fragment *fragment, unsigned sample, uint32_t values[3])
{
    const struct sim_triangle *triangle = &fragment->primitive->triangle;
    const struct sim_raster_state *raster = &graphics->raster;
    const bool is_position = input >= AMD_PS_X && input <= AMD_PS_W,
               front = triangle->front_facing || !fragment->primitive->is_polygon;
    double at[2] = {fragment->x + 0.5, fragment->y + 0.5};
    if (input == AMD_PS_PERSPECTIVE_SAMPLE || input == AMD_PS_LINEAR_SAMPLE ||
        (is_position && SIM_FIELD(graphics->queue, SPI_BARYC_CNTL, POS_FLOAT_LOCATION) == POSITION_AT_SAMPLE))
        move_to_sample(raster, sample, at);
    else if ((input == AMD_PS_PERSPECTIVE_CENTROID || input == AMD_PS_LINEAR_CENTROID) && fragment->coverage &&
             fragment->coverage != bit_mask(raster->samples))
        move_to_sample(raster, lowest_bit(fragment->coverage), at);

    float *floats = (float *)values;
    switch (input) {
    case AMD_PS_PULL_MODEL:
    case AMD_PS_LINE_STIPPLE: sim_fail("pixel shader input %u is not modelled", input);
    case AMD_PS_X:
    case AMD_PS_Y: floats[0] = at[input - AMD_PS_X]; return 1;
    case AMD_PS_Z: floats[0] = sim_plane_at(&triangle->z, at[0], at[1]); return 1;
    case AMD_PS_W: floats[0] = 1 / sim_plane_at(&triangle->inverse_w, at[0], at[1]); return 1;
    case AMD_PS_FRONT_FACE:
        values[0] =
            SIM_FIELD(graphics->queue, SPI_BARYC_CNTL, FRONT_FACE_ALL_BITS) ? front : float_to_bits(front ? 1 : -1);
        return 1;
    case AMD_PS_ANCILLARY:
        values[0] = AMD_SET(ANCILLARY, SAMPLE, sample) | AMD_SET(ANCILLARY, LAYER, fragment->primitive->layer);
        return 1;
    case AMD_PS_COVERAGE: values[0] = fragment->coverage; return 1;
    case AMD_PS_FIXED_POSITION: values[0] = fragment->x | fragment->y << 16; return 1;
    default: sim_barycentrics(triangle, at[0], at[1], input < AMD_PS_PULL_MODEL, floats); return 2;
    }
}

static void set_inputs(const struct pixel_wave *pixels, struct sim_amd_wave *wave, unsigned lanes, unsigned sample)
{
    const struct sim_amd_graphics *graphics = pixels->graphics;
    const uint32_t enabled = SIM_REG(graphics->queue, SPI_PS_INPUT_ENA);
    unsigned vgpr = 0;
    for_each_bit (input, SIM_REG(graphics->queue, SPI_PS_INPUT_ADDR)) {
        for (unsigned lane = 0; lane < lanes && enabled >> input & 1; lane++) {
            uint32_t values[3];
            for (unsigned i = compute_input(graphics, input, &pixels->fragments[lane], sample, values); i-- > 0;)
                wave->v[vgpr + i][lane] = values[i];
        }
        vgpr += input == AMD_PS_PULL_MODEL ? 3 : input < AMD_PS_LINE_STIPPLE ? 2 : 1;
    }
    /* After the user data comes the mask that tells a wave's primitives apart, which only interpolation reads. */
    unsigned next = graphics->pixel.sgpr_count;
    memcpy(wave->s, graphics->pixel.sgprs, next * sizeof *wave->s);
    wave->s[next++] = 0;
    if (wave->program->scratch_waves)
        wave->s[next] = sim_amd_scratch_offset(wave);
}

static void check_exports(const struct pixel_wave *pixels)
{
    const struct sim_amd_output *output = &pixels->graphics->output;
    if (pixels->exported && !pixels->done)
        sim_fail("hang: the pixel shader's last export is not marked as done");
    if (!pixels->alive || output->resolves)
        return;
    for_each_bit (index, output->written_colors)
        if (!(pixels->exported & BIT(output->colors[index].export_target)))
            sim_fail("hang: the pixel shader does not export colour %u", (unsigned)index);
}

/* Each pass shades one sample, or an even share of them. */
static void shade_wave(void *data, uint64_t index, unsigned worker_index)
{
    const struct sim_amd_graphics *graphics = data;
    const struct sim_amd_quads *waiting = &graphics->waiting;
    struct sim_amd_worker *worker = sim_amd_get_worker(graphics->queue, worker_index);
    const unsigned quads = graphics->pixel.program.wave_size / SIM_QUAD_PIXELS, passes = graphics->shading_passes;
    const unsigned sample = index % passes, first = index / passes * quads;
    const unsigned lanes = MIN(quads, waiting->count - first) * SIM_QUAD_PIXELS;
    const bool tests_early = AMD_GET(graphics->output.shader_control, DB_SHADER_CONTROL, DEPTH_BEFORE_SHADER);
    const uint32_t samples = UINT16_MAX / bit_mask(passes) << sample;

    struct pixel_wave pixels;
    pixels.graphics = graphics;
    pixels.alive = pixels.exported = pixels.done = 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        const struct sim_quad *quad = &waiting->quads[first + lane / SIM_QUAD_PIXELS];
        struct sim_amd_fragment *fragment = &pixels.fragments[lane];
        fragment->primitive = &waiting->primitives[waiting->owners[first + lane / SIM_QUAD_PIXELS]];
        fragment->x = quad->x + lane % 2;
        fragment->y = quad->y + lane / 2 % 2;
        fragment->coverage = quad->coverage[lane % SIM_QUAD_PIXELS] & samples;
        if (fragment->coverage)
            memset(fragment->exports, 0, sizeof fragment->exports);
        if (tests_early)
            sim_amd_test_fragment(graphics, &worker->port, fragment);
        pixels.alive |= (uint64_t)(fragment->coverage != 0) << lane;
    }
    if (!pixels.alive)
        return;
    /* A shader may enable lanes that have no quad. */
    for (unsigned lane = lanes; lane < graphics->pixel.program.wave_size; lane++)
        pixels.fragments[lane].primitive = waiting->primitives;

    const uint64_t covered = pixels.alive;
    struct sim_amd_wave *wave = sim_amd_start_wave(worker, &graphics->pixel.program, 0, covered);
    wave->stage_data = &pixels;
    set_inputs(&pixels, wave, lanes, sample);
    sim_amd_run_waves(worker, 1);
    sim_amd_count(graphics->queue, AMD_STAT_PIXELS, bit_count(covered));
    check_exports(&pixels);
    for_each_bit (lane, covered & pixels.alive) {
        sim_amd_mask_fragment(graphics, &pixels.fragments[lane]);
        if (!tests_early)
            sim_amd_test_fragment(graphics, &worker->port, &pixels.fragments[lane]);
        sim_amd_write_fragment(graphics, &worker->port, &pixels.fragments[lane]);
    }
}

static void shade_later_wave(void *data, uint64_t index, unsigned worker_index)
{
    shade_wave(data, ((const struct sim_amd_graphics *)data)->shading_passes + index, worker_index);
}

/* The quads after the first wave's are of one triangle. They never overlap, so their order does not matter. */
void sim_amd_shade_quads(struct sim_amd_graphics *graphics)
{
    static struct sim_counter quads = {.name = "quads"};
    struct sim_amd_quads *waiting = &graphics->waiting;
    const unsigned waves =
        DIV_ROUND_UP(waiting->count * SIM_QUAD_PIXELS, graphics->pixel.program.wave_size) * graphics->shading_passes;
    const unsigned in_order = waves < MIN_PARALLEL_WAVES ? waves : graphics->shading_passes;
    sim_count(&quads, waiting->count);
    for (unsigned i = 0; i < in_order; i++)
        shade_wave(graphics, i, 0);
    if (in_order < waves)
        sim_parallel_for(waves - in_order, shade_later_wave, graphics);
    waiting->count = waiting->primitive_count = waiting->last_is_open = 0;
}
