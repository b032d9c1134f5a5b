/* Runs one piece of a draw: finds its distinct vertices, fetches and shades them, and passes the primitives on. */
#include "cpu/raster/assembly.h"
#include "cpu/raster/kernels.h"

enum {
    PADDING = 64,
    CHUNK = 128, /* vertices whose attributes are fetched at once, so that they stay in the first cache */
    CACHE_SIZE = 4096,
    MAX_MIXED_VERTICES = 64, /* instances up to this size share vectors */
    CHEAP_SHADER = 100,
};

struct vertex_scratch {
    uint32_t attributes[CHUNK * VK_MAX_VERTEX_ATTRIBUTES * 4];
    uint32_t instance_elements[CHUNK];
    uint32_t corners[RASTER_PIECE_CORNERS + PADDING];
    uint32_t vertex_indices[RASTER_PIECE_CORNERS + PADDING];
    uint32_t instance_indices[RASTER_PIECE_CORNERS + PADDING];
    uint16_t cache[CACHE_SIZE];
    struct raster_strips strips;
};

/* Gives each distinct index a vertex. The cache needs no clearing, as every hit is checked. */
static uint32_t share_vertices(struct vertex_scratch *scratch, uint32_t corner_count)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < corner_count; i++) {
        uint32_t index = scratch->corners[i];
        uint16_t *cached = &scratch->cache[index % CACHE_SIZE];
        scratch->vertex_indices[count] = index;
        uint32_t vertex = MIN(*cached, count);
        vertex = scratch->vertex_indices[vertex] == index ? vertex : count;
        scratch->corners[i] = *cached = vertex;
        count += vertex == count;
    }
    return count;
}

/* Shading every index from the least to the greatest needs no look-ups, but may include some that are not used. */
static bool may_shade_range(const struct raster_vertex_draw *draw, uint32_t span, uint32_t corner_count)
{
    const struct raster_traits *traits = &draw->base.state->pipeline->vertex_traits;
    if (!draw->arguments.indexed)
        return span < corner_count;
    if (!traits->harmless)
        return false;
    return span < (traits->cost < CHEAP_SHADER ? corner_count * 3 / 4 : corner_count / 3);
}

/* Turns the corners from vertex indices into numbers of vertices, and returns how many there are. */
static uint32_t find_vertices(const struct raster_vertex_draw *draw, struct vertex_scratch *scratch,
                              uint32_t corner_count)
{
    uint32_t least = UINT32_MAX, greatest = 0;
    for (uint32_t i = 0; i < corner_count; i++) {
        least = MIN(least, scratch->corners[i]);
        greatest = MAX(greatest, scratch->corners[i]);
    }
    if (!may_shade_range(draw, greatest - least, corner_count))
        return share_vertices(scratch, corner_count);
    for (uint32_t i = 0; i < corner_count; i++)
        scratch->corners[i] -= least;
    uint32_t count = greatest - least + 1;
    for (uint32_t i = 0; i < count; i++)
        scratch->vertex_indices[i] = least + i;
    return count;
}

static void pad(uint32_t *indices, uint32_t count)
{
    uint32_t last = indices[count - 1];
    for (uint32_t *index = indices + count; index != indices + count + CPU_MAX_WIDTH; index++)
        *index = last;
}

static void repeat_for_instances(struct vertex_scratch *scratch, struct raster_mesh *mesh, uint32_t first_instance,
                                 uint32_t instance_count)
{
    const size_t vertex_count = mesh->vertex_count, corner_count = (size_t)mesh->primitive_count * mesh->corners;
    for (uint32_t instance = 0; instance < instance_count; instance++) {
        for (size_t i = 0; i < vertex_count; i++) {
            scratch->vertex_indices[instance * vertex_count + i] = scratch->vertex_indices[i];
            scratch->instance_indices[instance * vertex_count + i] = first_instance + instance;
        }
        for (size_t i = 0; i < corner_count; i++)
            scratch->corners[instance * corner_count + i] = scratch->corners[i] + instance * vertex_count;
    }
    mesh->id_period = mesh->primitive_count;
    mesh->vertex_count *= instance_count;
    mesh->primitive_count *= instance_count;
    pad(scratch->instance_indices, mesh->vertex_count);
}

static uint32_t instance_element(const struct raster_stream *stream, uint32_t instance, uint32_t base)
{
    if (stream->divisor == 1)
        return instance;
    return stream->divisor ? base + (instance - base) / stream->divisor : base;
}

static void fetch_chunk(const struct raster_vertex_draw *draw, struct vertex_scratch *scratch,
                        const struct raster_vertex_values *values, uint32_t first, uint32_t count)
{
    const struct raster_kernels *kernels = draw->base.state->kernels;
    const struct raster_streams *streams = draw->streams;
    for (uint32_t i = 0; i < streams->count; i++) {
        const struct raster_stream *stream = &streams->items[i];
        for (uint32_t vertex = 0; stream->instanced && vertex < align_up(count, kernels->width); vertex++) {
            uint32_t instance = values->instance_indices ? values->instance_indices[vertex] : values->instance_index;
            scratch->instance_elements[vertex] = instance_element(stream, instance, values->base_instance);
        }
        kernels->fetch(stream, stream->instanced ? scratch->instance_elements : scratch->vertex_indices + first, count,
                       scratch->attributes + (size_t)4 * i * kernels->width,
                       (size_t)4 * streams->count * kernels->width);
    }
}

static void shade_and_emit(struct raster_worker *worker, struct raster_mesh *mesh, cpu_routine *routine,
                           struct raster_vertex_values values)
{
    const struct raster_vertex_draw *draw = (const struct raster_vertex_draw *)mesh->draw;
    const struct cpu_graphics_pipeline *pipeline = draw->base.state->pipeline;
    struct vertex_scratch *scratch = worker->assembly.memory;
    const size_t row_count = pipeline->vertex_layout.row_count;
    uint32_t *outputs =
        raster_reserve(worker, &worker->vertices, (mesh->vertex_count + PADDING) * row_count * sizeof *outputs);
    if (!outputs)
        return;
    mesh->vertices = outputs;

    for_each_bit (view, raster_views(worker->raster)) {
        mesh->view = values.view_index = view;
        for (uint32_t first = 0; first < mesh->vertex_count; first += CHUNK) {
            uint32_t count = MIN(mesh->vertex_count - first, CHUNK);
            if (values.instance_indices)
                values.instance_indices = scratch->instance_indices + first;
            fetch_chunk(draw, scratch, &values, first, count);
            routine((uintptr_t)draw->base.bindings, (uintptr_t)&values, (uintptr_t)scratch->attributes,
                    (uintptr_t)(outputs + first * row_count), (uintptr_t)(scratch->vertex_indices + first), count);
        }
        worker->counters[CPU_COUNT_VERTEX_INVOCATIONS] += mesh->vertex_count;
        worker->counters[CPU_COUNT_PRIMITIVES] += mesh->primitive_count;
        (pipeline->amplify ? pipeline->amplify : raster_emit)(worker, mesh);
    }
}

void raster_run_vertex_piece(struct raster_worker *worker, const struct raster_piece *piece)
{
    const struct raster_vertex_draw *draw = (const struct raster_vertex_draw *)piece->draw;
    const struct vk_draw *arguments = &draw->arguments;
    struct raster_variant *variant = draw->base.state->vertex;
    struct vertex_scratch *scratch = raster_reserve(worker, &worker->assembly, sizeof *scratch);
    if (!scratch)
        return;
    worker->counters[CPU_COUNT_VERTICES] += (uint64_t)(piece->end - piece->begin) * piece->instance_count;

    struct raster_mesh mesh = {.draw = piece->draw,
                               .draw_index = arguments->index,
                               .indices = scratch->corners,
                               .first_id = piece->first_primitive};
    mesh.primitive_count = raster_assemble(piece, scratch->corners, &mesh.corners);
    if (!mesh.primitive_count)
        return;
    mesh.vertex_count = find_vertices(draw, scratch, mesh.primitive_count * mesh.corners);
    if (UNLIKELY(raster_stipples_strips(draw->base.state))) {
        raster_find_strips(piece, &scratch->strips);
        mesh.strips = &scratch->strips;
    }

    struct raster_vertex_values values = {
        .instance_index = arguments->first_instance + piece->first_instance,
        .first_vertex = arguments->indexed ? (uint32_t)arguments->vertex_offset : arguments->first,
        .base_instance = arguments->first_instance,
        .draw_index = arguments->index,
    };
    cpu_routine *mixing = NULL;
    if (piece->instance_count > 1 && mesh.vertex_count <= MAX_MIXED_VERTICES)
        mixing = raster_demand_routine(variant, RASTER_ROUTINE_INSTANCES, piece->instance_count, NULL);
    if (mixing) {
        repeat_for_instances(scratch, &mesh, values.instance_index, piece->instance_count);
        values.instance_indices = scratch->instance_indices;
    }
    pad(scratch->vertex_indices, mesh.vertex_count);
    for (uint32_t left = mixing ? 1 : piece->instance_count; left; left--, values.instance_index++)
        shade_and_emit(worker, &mesh, mixing ? mixing : raster_general_routine(variant), values);
}
