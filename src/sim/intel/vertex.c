/* 3DPRIMITIVE up to whole primitives: indices, primitive assembly, vertex fetch and the vertex shader. */
#include "sim/intel/draw.h"

/* A primitive takes `corners` indices, and the next one begins `step` later. */
struct topology {
    uint8_t corners, step;
};

struct vertex_stage {
    struct sim_intel_draw *draw;
    const struct intel_primitive *primitive;
    struct intel_vertex_shader state;
    struct intel_index_buffer indices;
    struct sim_intel_port port;
    uint32_t topology, instance, primitive_id;
    bool has_statistics;
    struct topology shape;
    struct sim_intel_batch batch;
};

static VkClearColorValue fetch_element(struct vertex_stage *stage, unsigned index, uint32_t id)
{
    const struct sim_intel_state *state = stage->draw->gpu->state;
    const struct intel_vertex_element *element = &state->vertex_elements[index];
    const struct intel_vertex_buffer *buffer = &state->vertex_buffers[element->buffer];
    const struct intel_vertex_instancing *instancing = &state->instancing[index];
    const struct format_info *format = format_describe(intel_surface_format(element->format));
    if (!format || format->compression)
        sim_fail("vertex format %u is not modelled", element->format);
    uint32_t row = id + (stage->primitive->indexed ? stage->primitive->base_vertex : 0);
    if (instancing->enable)
        row = stage->primitive->first_instance + (instancing->rate ? stage->instance / instancing->rate : 0);
    uint64_t offset = (uint64_t)row * buffer->stride + element->offset;
    if (buffer->null || offset + format->block_size > buffer->size)
        return (VkClearColorValue){0};
    return format_unpack(format, sim_intel_read(&stage->port, buffer->address + offset, format->block_size));
}

static void fetch_vertex(struct vertex_stage *stage, uint32_t id, struct sim_intel_entry entry)
{
    const struct sim_intel_gpu *gpu = stage->draw->gpu;
    for (unsigned index = 0; index < gpu->state->vertex_element_count; index++) {
        const struct intel_vertex_element *element = &gpu->state->vertex_elements[index];
        const uint32_t controls[] = {element->x, element->y, element->z, element->w};
        VkClearColorValue value =
            element->x == INTEL_ELEMENT_SOURCE ? fetch_element(stage, index, id) : (VkClearColorValue){0};
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t choices[] = {value.uint32[i], 0, float_to_bits(1), 1};
            if (!element->valid || controls[i] - INTEL_ELEMENT_SOURCE >= ARRAY_SIZE(choices))
                sim_fail("vertex element %u is not valid, or has a control that is not modelled", index);
            sim_intel_part(entry, index, 1).slots[0][i] = choices[controls[i] - INTEL_ELEMENT_SOURCE];
        }
    }
    struct intel_vertex_ids ids = SIM_INTEL_COMMAND(gpu, vertex_ids);
    if (ids.vertex)
        sim_intel_part(entry, ids.vertex_element, 1).slots[0][ids.vertex_component] =
            id - (stage->primitive->indexed ? 0 : stage->primitive->first);
    if (ids.instance)
        sim_intel_part(entry, ids.instance_element, 1).slots[0][ids.instance_component] = stage->instance;
}

static void shade_vertices(struct vertex_stage *stage, uint32_t first_handle, uint32_t count)
{
    struct sim_intel_draw *draw = stage->draw;
    uint32_t inputs =
        sim_intel_start_shader(&draw->thread, &draw->vertex, bit_mask(count), 2, stage->state.first_register);
    for (uint32_t channel = 0; channel < count; channel++) {
        sim_intel_grf(&draw->thread, 1)[channel] = first_handle + channel;
        sim_intel_push_rows(&draw->thread, inputs, channel, sim_intel_entry(draw, first_handle + channel),
                            stage->state.read_offset, stage->state.read_length);
    }
    sim_intel_finish_shader(draw);
    sim_intel_tally(draw->gpu, stage->state.statistics, INTEL_REGISTER_VERTEX_INVOCATIONS, count);
}

static void flush_primitives(struct vertex_stage *stage)
{
    struct sim_intel_draw *draw = stage->draw;
    struct sim_intel_batch *batch = &stage->batch;
    if (!batch->count)
        return;
    for (uint32_t i = 0; i < batch->vertex_count; i++)
        fetch_vertex(stage, batch->ids[i], sim_intel_entry(draw, batch->first_handle + i));
    for (uint32_t i = 0; i < batch->vertex_count && draw->vertex.kernel; i += SIM_INTEL_VERTEX_CHANNELS)
        shade_vertices(stage, batch->first_handle + i, MIN(SIM_INTEL_VERTEX_CHANNELS, batch->vertex_count - i));
    if (draw->hull.kernel)
        sim_intel_tessellate(draw, batch);
    else
        sim_intel_finish_primitives(draw, batch, stage->topology == INTEL_TOPOLOGY_RECTANGLES);
    sim_intel_empty_batch(draw, batch);
}

static uint32_t read_index(struct vertex_stage *stage, uint64_t position)
{
    if (!stage->primitive->indexed)
        return position;
    uint32_t index = 0, size = MIN(BIT(stage->indices.log_index_size), sizeof index);
    if ((position + 1) * size <= stage->indices.size)
        memcpy(&index, sim_intel_read(&stage->port, stage->indices.address + position * size, size), size);
    return index;
}

static bool is_odd_triangle(const struct vertex_stage *stage, uint32_t number)
{
    return number % 2 && (stage->topology == INTEL_TOPOLOGY_TRIANGLE_STRIP ||
                          stage->topology == INTEL_TOPOLOGY_ADJACENT_TRIANGLE_STRIP);
}

/* Moves the corners of the `number`th primitive of a strip or fan, given as offsets from its first index, to where
 * they are. Corners alternate with their neighbours if those are present. Returns the provoking corner. */
static unsigned place_corners(const struct vertex_stage *stage, uint32_t number, bool is_last, int64_t at[])
{
    const struct sim_intel_draw *draw = stage->draw;
    bool is_odd = is_odd_triangle(stage, number);
    bool swaps_leading = is_odd && draw->geometry.kernel && SIM_INTEL_COMMAND(draw->gpu, geometry_shader).swap_leading;
    switch (stage->topology) {
    case INTEL_TOPOLOGY_TRIANGLE_FAN: at[0] = -(int64_t)number; return draw->setup.fan_provoking % 3;
    case INTEL_TOPOLOGY_TRIANGLE_STRIP:
        if (is_odd)
            SWAP(at[1], at[swaps_leading ? 0 : 2]);
        break;
    case INTEL_TOPOLOGY_ADJACENT_TRIANGLE_STRIP: {
        int64_t before = number ? -2 : 1, after = is_last ? 5 : 6;
        const int64_t orders[][6] = {
            {0, before, 2, after, 4, 3}, {0, 3, 4, after, 2, before}, {2, before, 0, 3, 4, after}};
        memcpy(at, orders[is_odd + swaps_leading], sizeof orders[0]);
        break;
    }
    default: break;
    }
    return sim_intel_provoking(draw, stage->shape.corners == 4 ? 2 : MIN(stage->shape.corners, 3), is_odd);
}

/* Indices between two restarts. */
static void assemble_run(struct vertex_stage *stage, uint64_t first, uint64_t end)
{
    unsigned corners = stage->shape.corners, step = stage->shape.step;
    sim_intel_tally(stage->draw->gpu, stage->has_statistics, INTEL_REGISTER_VERTICES, end - first);
    for (uint32_t number = 0; first + corners <= end; first += step, number++) {
        int64_t at[SIM_INTEL_MAX_CORNERS];
        uint32_t ids[SIM_INTEL_MAX_CORNERS];
        for (unsigned i = 0; i < SIM_INTEL_MAX_CORNERS; i++)
            at[i] = i;
        struct sim_intel_assembled primitive = {stage->primitive_id++, corners,
                                                place_corners(stage, number, first + step + corners > end, at),
                                                is_odd_triangle(stage, number), number && step < corners};
        sim_intel_tally(stage->draw->gpu, stage->has_statistics, INTEL_REGISTER_PRIMITIVES, 1);
        for (unsigned i = 0; i < corners; i++)
            ids[i] = read_index(stage, first + at[i]);
        if (sim_intel_gather(stage->draw, &stage->batch, SIM_INTEL_VERTEX, primitive, ids))
            flush_primitives(stage);
    }
}

static void assemble_instance(struct vertex_stage *stage)
{
    struct intel_vertex_fetch fetch = {0};
    if (stage->primitive->indexed)
        fetch = SIM_INTEL_COMMAND(stage->draw->gpu, vertex_fetch);
    if (fetch.distribute && fetch.restart != SIM_INTEL_COMMAND(stage->draw->gpu, vertex_distribution).restart)
        sim_fail("vertex fetch and the distribution among slices disagree about restarts");
    uint64_t first = stage->primitive->first, end = first + stage->primitive->count;
    stage->primitive_id = 0;
    for (uint64_t position = first; position < end && fetch.restart; position++) {
        if (read_index(stage, position) == fetch.restart_index) {
            assemble_run(stage, first, position);
            first = position + 1;
        }
    }
    assemble_run(stage, first, end);
    flush_primitives(stage);
}

static struct topology describe_topology(uint32_t topology)
{
    static const struct topology topologies[INTEL_TOPOLOGY_PATCHES] = {
        [INTEL_TOPOLOGY_POINTS] = {1, 1},
        [INTEL_TOPOLOGY_LINES] = {2, 2},
        [INTEL_TOPOLOGY_LINE_STRIP] = {2, 1},
        [INTEL_TOPOLOGY_TRIANGLES] = {3, 3},
        [INTEL_TOPOLOGY_TRIANGLE_STRIP] = {3, 1},
        [INTEL_TOPOLOGY_TRIANGLE_FAN] = {3, 1},
        [INTEL_TOPOLOGY_ADJACENT_LINES] = {4, 4},
        [INTEL_TOPOLOGY_ADJACENT_LINE_STRIP] = {4, 1},
        [INTEL_TOPOLOGY_ADJACENT_TRIANGLES] = {6, 6},
        [INTEL_TOPOLOGY_ADJACENT_TRIANGLE_STRIP] = {6, 2},
        [INTEL_TOPOLOGY_RECTANGLES] = {3, 3},
    };
    if (topology >= INTEL_TOPOLOGY_PATCHES)
        return (struct topology){topology - INTEL_TOPOLOGY_PATCHES + 1, topology - INTEL_TOPOLOGY_PATCHES + 1};
    if (!topologies[topology].corners)
        sim_fail("topology %u is not modelled", topology);
    return topologies[topology];
}

static void begin_stages(struct vertex_stage *stage)
{
    struct sim_intel_draw *draw = stage->draw;
    bool tessellates = stage->topology >= INTEL_TOPOLOGY_PATCHES;
    bool has_geometry = SIM_INTEL_COMMAND(draw->gpu, geometry_shader).enable;
    if (SIM_INTEL_COMMAND(draw->gpu, hull_shader).enable != tessellates ||
        SIM_INTEL_COMMAND(draw->gpu, tessellator).enable != tessellates ||
        SIM_INTEL_COMMAND(draw->gpu, domain_shader).enable != tessellates)
        sim_fail("the hull shader, the tessellator and the domain shader must be on for patches, and only for them");
    sim_intel_begin_urb(draw, BIT(SIM_INTEL_VERTEX) | (tessellates ? BIT(SIM_INTEL_HULL) | BIT(SIM_INTEL_DOMAIN) : 0) |
                                  (has_geometry ? BIT(SIM_INTEL_GEOMETRY) : 0));
    if (stage->state.enable) {
        sim_intel_begin_shader(draw, &draw->vertex, SIM_INTEL_VERTEX, stage->state.scratch_surface);
        draw->vertex.kernel = sim_intel_load_kernel(draw->gpu, stage->state.kernel);
    }
    if (tessellates)
        sim_intel_begin_tessellation(draw);
    if (has_geometry)
        sim_intel_begin_geometry(draw);
}

void sim_intel_draw(struct sim_intel_gpu *gpu, const struct intel_primitive *primitive)
{
    struct vertex_stage stage = {
        .draw = sim_intel_begin_draw(gpu, false),
        .primitive = primitive,
        .state = SIM_INTEL_COMMAND(gpu, vertex_shader),
        .port = {gpu, SIM_INTEL_VERTEX_CACHE},
        .topology = SIM_INTEL_COMMAND(gpu, topology).topology,
        .has_statistics = SIM_INTEL_COMMAND(gpu, vertex_statistics).enable,
    };
    stage.shape = describe_topology(stage.topology);
    if (primitive->indexed)
        stage.indices = SIM_INTEL_COMMAND(gpu, index_buffer);
    begin_stages(&stage);
    for (; stage.instance < primitive->instances; stage.instance++)
        assemble_instance(&stage);
}
