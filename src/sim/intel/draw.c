/* What the shader stages of a draw have in common, and the way from vertices in the URB to the rasteriser. */
#include "sim/intel/draw.h"
#include "intel/hw/slices.h"

#include <math.h>

enum { POINT_UNITS = 8, LINE_UNITS = 128 };
enum { PUSH_REGISTERS_PER_KILOBYTE = 1024 / INTEL_GRF_BYTES };

static uint32_t stage_pointer(const struct sim_intel_state *state, enum intel_layout_id id)
{
    /* A stage that uses no table needs no pointer to one; if it does use one, this pointer faults. */
    return state->was_sent[id] ? state->commands[id][1] : UINT32_MAX & ~(INTEL_GRF_BYTES - 1u);
}

void sim_intel_begin_shader(struct sim_intel_draw *draw, struct sim_intel_shader *shader, enum sim_intel_stage stage,
                            uint32_t scratch_surface)
{
    struct sim_intel_gpu *gpu = draw->gpu;
    static const char *const names[] = {"vertex", "hull", "domain", "geometry", "pixel"};
    shader->program = (struct sim_intel_program){
        .gpu = gpu,
        .stage = names[stage],
        .binding_table = stage_pointer(gpu->state, INTEL_LAYOUT_bindings_vertex + stage),
        .samplers = stage_pointer(gpu->state, INTEL_LAYOUT_samplers_vertex + stage),
        .scratch_surface = scratch_surface,
        .last_unit = INTEL_UNIT_URB,
        .own_units = BIT(INTEL_UNIT_URB),
        .receive = sim_intel_access_urb,
        .data = draw,
    };
    struct sim_intel_port port = {gpu, SIM_INTEL_CONSTANT_CACHE};
    shader->push_registers = 0;
    for (unsigned i = 0; i < SIM_INTEL_CONSTANT_RANGES; i++) {
        struct intel_constant_range range = gpu->state->constants[stage][i];
        if (!range.registers)
            continue;
        struct intel_constant_space_vertex space =
            intel_unpack_constant_space_vertex(sim_intel_command(gpu, INTEL_LAYOUT_constant_space_vertex + stage));
        if (shader->push_registers + range.registers >
            MIN(SIM_INTEL_MAX_PUSH_REGISTERS, space.kilobytes * PUSH_REGISTERS_PER_KILOBYTE))
            sim_fail("the %s stage has more constants than room for them", names[stage]);
        uint32_t bytes = range.registers * INTEL_GRF_BYTES;
        memcpy(&shader->push_data[shader->push_registers * INTEL_GRF_BYTES / 4],
               sim_intel_read(&port, range.address, bytes), bytes);
        shader->push_registers += range.registers;
    }
}

uint32_t sim_intel_start_shader(struct sim_intel_thread *thread, const struct sim_intel_shader *shader,
                                uint32_t channels, uint32_t payload_end, uint32_t first_register)
{
    const struct sim_intel_program *program = &shader->program;
    if (first_register + shader->push_registers > INTEL_GRF_COUNT || payload_end > first_register)
        sim_fail("the payload of a %s thread takes %u registers, and its %u of constants begin at r%u", program->stage,
                 payload_end, shader->push_registers, first_register);
    sim_intel_start_thread(thread, program, shader->kernel, channels);
    /* Every stage has these three where a compute thread has them. */
    struct intel_compute_header header = {.samplers = program->samplers,
                                          .binding_table = program->binding_table,
                                          .scratch_surface = program->scratch_surface};
    intel_pack_compute_header(sim_intel_grf(thread, 0), &header);
    memcpy(sim_intel_grf(thread, first_register), shader->push_data, shader->push_registers * (size_t)INTEL_GRF_BYTES);
    return first_register + shader->push_registers;
}

void sim_intel_finish_shader(struct sim_intel_draw *draw)
{
    while (draw->thread.step)
        if (!sim_intel_run_thread(&draw->thread))
            sim_fail("a %s thread waits for a barrier", draw->thread.program->stage);
}

/* Without multisampled rasterisation, all samples are at the centre. */
static void load_sample_positions(const struct sim_intel_gpu *gpu, struct sim_raster_state *raster, bool are_apart)
{
    enum { CENTRE = 8 };
    struct intel_sample_pattern pattern = SIM_INTEL_COMMAND(gpu, sample_pattern);
    const uint64_t first_eight[] = {pattern.one, pattern.two, pattern.four,
                                    (uint64_t)pattern.eight_high << 32 | pattern.eight_low, pattern.sixteen_low};
    for (unsigned i = 0; i < raster->samples; i++) {
        uint8_t position = (i < 8 ? first_eight[log2_floor(raster->samples)] : pattern.sixteen_high) >> i % 8 * 8;
        raster->sample_x[i] = are_apart ? position >> 4 : CENTRE;
        raster->sample_y[i] = are_apart ? position & 15 : CENTRE;
    }
}

static void narrow(struct sim_raster_state *raster, double min_x, double min_y, double max_x, double max_y)
{
    raster->min_x = fmax(raster->min_x, min_x);
    raster->min_y = fmax(raster->min_y, min_y);
    raster->end_x = fmin(raster->end_x, fmax(max_x, -1) + 1);
    raster->end_y = fmin(raster->end_y, fmax(max_y, -1) + 1);
}

static void select_viewport(struct sim_intel_draw *draw, uint32_t index)
{
    const struct sim_intel_gpu *gpu = draw->gpu;
    struct sim_raster_state *raster = &draw->raster;
    struct intel_drawing_rectangle area = SIM_INTEL_COMMAND(gpu, drawing_rectangle);
    draw->viewport = index;
    draw->depth_range = SIM_INTEL_DYNAMIC(
        gpu, depth_range, SIM_INTEL_COMMAND(gpu, depth_ranges).offset + index * INTEL_DWORDS_depth_range * 4);
    raster->min_x = raster->min_y = 0;
    raster->end_x = raster->end_y = INT32_MAX;
    narrow(raster, area.min_x, area.min_y, area.max_x, area.max_y);
    struct intel_viewport viewport = {.scale_x = 1, .scale_y = 1, .scale_z = 1};
    if (SIM_INTEL_COMMAND(gpu, setup).transform) {
        viewport = SIM_INTEL_DYNAMIC(gpu, viewport,
                                     SIM_INTEL_COMMAND(gpu, viewports).offset + index * INTEL_DWORDS_viewport * 4);
        narrow(raster, viewport.min_x, viewport.min_y, viewport.max_x, viewport.max_y);
    }
    memcpy(raster->scale, (float[]){viewport.scale_x, viewport.scale_y, viewport.scale_z}, sizeof raster->scale);
    memcpy(raster->offset, (float[]){viewport.offset_x, viewport.offset_y, viewport.offset_z}, sizeof raster->offset);
    if (SIM_INTEL_COMMAND(gpu, raster).scissor) {
        struct intel_scissor scissor =
            SIM_INTEL_DYNAMIC(gpu, scissor, SIM_INTEL_COMMAND(gpu, scissors).offset + index * INTEL_DWORDS_scissor * 4);
        narrow(raster, scissor.min_x, scissor.min_y, scissor.max_x, scissor.max_y);
    }
}

static struct sim_depth_bias load_bias(const struct sim_intel_gpu *gpu, const struct intel_raster *raster)
{
    const bool biased[] = {raster->bias_solid, raster->bias_lines, raster->bias_points};
    if (raster->front_fill > INTEL_FILL_POINTS || raster->back_fill != raster->front_fill)
        sim_fail("only one way to fill both faces is modelled");
    if (!biased[raster->front_fill])
        return (struct sim_depth_bias){0};
    uint32_t format = SIM_INTEL_COMMAND(gpu, depth_buffer).format;
    return (struct sim_depth_bias){raster->bias, raster->bias_slope, raster->bias_clamp,
                                   format == INTEL_DEPTH_UNORM16   ? 16
                                   : format == INTEL_DEPTH_UNORM24 ? 24
                                                                   : 0};
}

/* The last stage that makes vertices says which distances count; the clipper's own masks would have to be forced. */
static void load_distances(struct sim_intel_draw *draw)
{
    const struct sim_intel_gpu *gpu = draw->gpu;
#define USE(command)                                                               \
    (draw->raster.clip_distances = SIM_INTEL_COMMAND(gpu, command).clip_distances, \
     draw->raster.cull_distances = SIM_INTEL_COMMAND(gpu, command).cull_distances)
    if (draw->is_mesh)
        USE(mesh_clip);
    else if (SIM_INTEL_COMMAND(gpu, geometry_shader).enable)
        USE(geometry_shader);
    else if (SIM_INTEL_COMMAND(gpu, domain_shader).enable)
        USE(domain_shader);
    else
        USE(vertex_shader);
#undef USE
}

static void check_slice_table(const struct sim_intel_gpu *gpu)
{
    enum { DWORDS = INTEL_SLICE_TABLE_DWORDS };
    struct intel_slice_table table = SIM_INTEL_COMMAND(gpu, slice_table);
    const uint32_t *entries = sim_intel_dynamic_state(gpu, table.offset, DWORDS);
    if (!table.valid || !SIM_INTEL_COMMAND(gpu, mode_3d).use_slice_table)
        sim_fail("no table says which pixel pipe has which tile");
    if (memcmp(entries, entries + DWORDS / INTEL_SLICE_TABLES,
               sizeof *entries * (DWORDS - DWORDS / INTEL_SLICE_TABLES)) != 0)
        sim_fail("the slice tables differ, and an erratum lets the hardware take any of them");
}

static void load_stipple(struct sim_intel_draw *draw)
{
    enum { INVERSE_ONE = 1 << 16 };
    if (!SIM_INTEL_COMMAND(draw->gpu, windower).stipple)
        return;
    struct intel_line_stipple state = SIM_INTEL_COMMAND(draw->gpu, line_stipple);
    if (!state.factor || state.inverse_factor - INVERSE_ONE / state.factor > 1)
        sim_fail("the stipple's factor and its inverse do not agree");
    draw->stipple = (struct sim_stipple){state.pattern, state.factor};
    draw->raster.stipple = &draw->stipple;
}

static void begin_raster(struct sim_intel_draw *draw)
{
    const struct sim_intel_gpu *gpu = draw->gpu;
    struct intel_raster raster = SIM_INTEL_COMMAND(gpu, raster);
    struct intel_clip clip = draw->clip = SIM_INTEL_COMMAND(gpu, clip);
    uint32_t samples = BIT(SIM_INTEL_COMMAND(gpu, multisample).log_samples);
    if (clip.enable && clip.mode != INTEL_CLIP_NORMAL)
        sim_fail("clip mode %u is not modelled", clip.mode);
    if (samples > SIM_MAX_SAMPLES)
        sim_fail("there are no surfaces of %u samples", samples);
    draw->raster = (struct sim_raster_state){
        .divide = !clip.no_divide,
        .clip = clip.enable,
        .clip_near = raster.clip_near,
        .clip_far = raster.clip_far,
        .near_is_minus_w = !clip.zero_to_one,
        .front_fill = raster.front_fill,
        .back_fill = raster.back_fill,
        .bias = load_bias(gpu, &raster),
        .line_width = draw->setup.line_width ? (float)draw->setup.line_width / LINE_UNITS : 1,
        .rectangular_lines = raster.multisample,
        /* Only a width of zero asks for the diamond rule. Any other makes a parallelogram. */
        .diamond_lines = !raster.multisample && !draw->setup.line_width,
        .projected_lines = true,
        .cull_front = raster.cull == INTEL_CULL_BOTH || raster.cull == INTEL_CULL_FRONT,
        .cull_back = raster.cull == INTEL_CULL_BOTH || raster.cull == INTEL_CULL_BACK,
        .counter_clockwise_front = raster.counter_clockwise,
        .samples = samples,
        .sample_mask = SIM_INTEL_COMMAND(gpu, sample_mask).mask,
    };
    check_slice_table(gpu);
    load_distances(draw);
    load_sample_positions(gpu, &draw->raster, raster.multisample);
    load_stipple(draw);
    select_viewport(draw, 0);
    sim_intel_begin_output(draw);
    sim_intel_begin_pixels(draw);
}

struct sim_intel_draw *sim_intel_begin_draw(struct sim_intel_gpu *gpu, bool is_mesh)
{
    static struct sim_counter draws = {.name = "draws"};
    if (!gpu->draw)
        gpu->draw = sim_intel_allocate(gpu, sizeof *gpu->draw);
    struct sim_intel_draw *draw = gpu->draw;
    draw->streams = SIM_INTEL_COMMAND(gpu, stream_output);
    /* A new context replicates nothing. */
    draw->replication = intel_unpack_primitive_replication(gpu->state->commands[INTEL_LAYOUT_primitive_replication]);
    /* A new context has the mesh stage off. */
    if ((gpu->state->was_sent[INTEL_LAYOUT_mesh_control] && SIM_INTEL_COMMAND(gpu, mesh_control).enable) != is_mesh)
        sim_fail("the mesh stage is %s", is_mesh ? "off" : "on");
    draw->gpu = gpu;
    draw->is_mesh = is_mesh;
    draw->setup = SIM_INTEL_COMMAND(gpu, setup);
    draw->discards = draw->streams.discard || SIM_INTEL_COMMAND(gpu, clip).mode == INTEL_CLIP_REJECT;
    draw->vertex.kernel = draw->hull.kernel = draw->domain.kernel = draw->geometry.kernel = NULL;
    if (!draw->discards)
        begin_raster(draw);
    sim_count(&draws, 1);
    return draw;
}

unsigned sim_intel_provoking(const struct sim_intel_draw *draw, unsigned corners, bool is_odd)
{
    unsigned corner = corners == 2 ? draw->setup.line_provoking : draw->setup.provoking;
    return (is_odd ? 3 - corner : corner) % corners;
}

static struct sim_vertex load_vertex(const struct sim_intel_draw *draw, struct sim_intel_entry entry, unsigned replica)
{
    unsigned distances = SIM_INTEL_DISTANCE_SLOT + draw->replication.last_replica;
    struct sim_vertex vertex = {.point_size = (float)draw->setup.point_width / POINT_UNITS};
    memcpy(vertex.position, sim_intel_part(entry, SIM_INTEL_POSITION_SLOT + replica, 1).slots, sizeof vertex.position);
    for_each_bit (i, draw->raster.clip_distances | draw->raster.cull_distances)
        vertex.distances[i] = bits_to_float(sim_intel_part(entry, distances + i / 4, 1).slots[0][i % 4]);
    if (!draw->setup.fixed_point_width)
        vertex.point_size = fminf(fmaxf(bits_to_float(entry.slots[SIM_INTEL_HEADER_SLOT][SIM_INTEL_HEADER_POINT_SIZE]),
                                        (float)draw->clip.min_point / POINT_UNITS),
                                  (float)draw->clip.max_point / POINT_UNITS);
    return vertex;
}

static void rasterize_replica(struct sim_intel_draw *draw, const struct sim_intel_shape *shape, unsigned replica)
{
    struct sim_vertex corners[3];
    for (unsigned i = 0; i < shape->count; i++)
        corners[i] = load_vertex(draw, shape->vertices[i], replica);
    const uint32_t *header = shape->header ? shape->header : shape->vertices[shape->provoking].slots[0];
    uint32_t viewport =
        header[SIM_INTEL_HEADER_VIEWPORT] <= draw->clip.last_viewport ? header[SIM_INTEL_HEADER_VIEWPORT] : 0;
    viewport += draw->replication.viewport_offsets >> 4 * replica & 15;
    if (viewport != draw->viewport)
        select_viewport(draw, viewport);
    draw->layer = draw->clip.force_layer_zero ? 0 : header[SIM_INTEL_HEADER_LAYER];
    draw->layer += draw->replication.layer_offsets >> 4 * replica & 15;
    draw->shape = shape;
    const struct sim_quad_sink sink = {sim_intel_add_quad, sim_intel_shade_quads, draw};
    if (shape->count != 2 || !shape->continues)
        draw->stipple.distance = 0;
    if (shape->count == 1)
        sim_rasterize_point(&draw->raster, corners, &sink);
    else if (shape->count == 2)
        sim_rasterize_line(&draw->raster, corners, &sink);
    else
        (shape->is_rectangle ? sim_rasterize_rectangle : sim_rasterize_triangle)(&draw->raster, corners, &sink);
}

/* The clipper's output is counted as if it neither cut nor dropped anything, which Vulkan allows. */
void sim_intel_rasterize(struct sim_intel_draw *draw, const struct sim_intel_shape *shape)
{
    if (draw->discards)
        return;
    for_each_bit (replica, draw->replication.last_replica ? draw->replication.replicas : 1) {
        sim_intel_tally(draw->gpu, draw->clip.statistics, INTEL_REGISTER_CLIP_INPUTS, 1);
        sim_intel_tally(draw->gpu, draw->setup.statistics, INTEL_REGISTER_CLIP_OUTPUTS, 1);
        rasterize_replica(draw, shape, replica);
    }
}
