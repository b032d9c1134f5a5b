/* Takes shaded primitives to the bins, by layer and viewport. */
#include "cpu/raster/kernels.h"

static uint32_t primitive_word(const struct raster_target *target, uint32_t primitive, unsigned row)
{
    const struct cpu_graphics_pipeline *pipeline = target->state->pipeline;
    return target->mesh
        ->primitive_outputs[raster_block_word(&pipeline->primitive_layout, pipeline->width, primitive, row)];
}

/* A built-in output that holds for the whole primitive, or 0 if no stage writes it. */
static uint32_t primitive_value(const struct raster_target *target, uint32_t primitive, enum ir_slot slot)
{
    const struct raster_mesh *mesh = target->mesh;
    const struct cpu_graphics_pipeline *pipeline = target->state->pipeline;
    if (mesh->primitive_outputs && pipeline->primitive_layout.rows[slot][0] != RASTER_NO_ROW)
        return primitive_word(target, primitive, pipeline->primitive_layout.rows[slot][0]);
    unsigned row = target->layout->rows[slot][0];
    if (row == RASTER_NO_ROW)
        return 0;
    uint32_t vertex = mesh->indices[primitive * mesh->corners + (target->state->last_provokes ? mesh->corners - 1 : 0)];
    return mesh->vertices[raster_block_word(target->layout, pipeline->width, vertex, row)];
}

static bool is_written(const struct raster_target *target, enum ir_slot slot)
{
    return target->layout->rows[slot][0] != RASTER_NO_ROW ||
           (target->mesh->primitive_outputs &&
            target->state->pipeline->primitive_layout.rows[slot][0] != RASTER_NO_ROW);
}

uint32_t raster_primitive_tag(const struct raster_target *target, uint32_t primitive)
{
    const struct raster_mesh *mesh = target->mesh;
    uint32_t output_count = target->state->pipeline->primitive_layout.varying_count;
    if (output_count)
        return target->primitive_outputs + primitive * output_count * sizeof(uint32_t);
    return mesh->first_id + (mesh->id_period ? primitive % mesh->id_period : primitive);
}

static bool copy_primitive_outputs(struct raster_worker *worker)
{
    struct raster_target *target = &worker->target;
    uint32_t output_count = target->state->pipeline->primitive_layout.varying_count;
    target->primitive_outputs = raster_alloc(worker, sizeof(uint32_t) * output_count * target->mesh->primitive_count);
    if (!target->primitive_outputs)
        return false;
    uint32_t *words = raster_at(worker, target->primitive_outputs);
    for (uint32_t primitive = 0; primitive < target->mesh->primitive_count; primitive++) {
        for (unsigned row = 0; row < output_count; row++)
            *words++ = primitive_word(target, primitive, row);
    }
    return true;
}

void raster_flush_triangles(struct raster_worker *worker)
{
    struct raster_triangles triangles = {
        .indices = worker->made_corners, .stride = 1, .count = worker->made_count, .tags = worker->made_tags};
    worker->made_count = 0;
    worker->target.state->kernels->bin_triangles(worker, &triangles);
}

static void add_triangle(struct raster_worker *worker, uint32_t first, uint32_t second, uint32_t third, uint32_t tag)
{
    uint32_t *corners = &worker->made_corners[3 * (size_t)worker->made_count];
    corners[0] = first;
    corners[1] = second;
    corners[2] = third;
    worker->made_tags[worker->made_count++] = tag;
    if (worker->made_count == CPU_MAX_WIDTH)
        raster_flush_triangles(worker);
}

static void add_point_or_line(struct raster_worker *worker, uint32_t first, uint32_t second, uint32_t third,
                              bool backwards, uint32_t tag)
{
    if (UNLIKELY(worker->target.state->stipple_factor))
        first = raster_stipple_line(worker, first, second, backwards);
    if (first)
        add_triangle(worker, first, second, third, tag);
}

void raster_add_primitive(struct raster_worker *worker, const uint32_t *vertices, unsigned count, uint32_t marked,
                          uint32_t tag)
{
    const struct raster_state *state = worker->target.state;
    if (count < 3) {
        uint32_t provoking = vertices[state->last_provokes ? count - 1 : 0];
        add_point_or_line(worker, provoking, vertices[state->last_provokes ? 0 : count - 1], provoking,
                          state->last_provokes, tag);
    } else if (state->shape == RASTER_SHAPE_TRIANGLE) {
        for (unsigned i = 2; i < count; i++)
            add_triangle(worker, vertices[0], vertices[i - 1], vertices[i], tag);
    } else {
        for (unsigned i = 0, second = 1, third = 2; i < count;
             i++, second = third, third = third + 1 < count ? third + 1 : 0) {
            if (marked & BIT(i))
                add_point_or_line(worker, vertices[i], vertices[second], vertices[third], false, tag);
        }
    }
}

static bool has_flat_varyings(const struct raster_layout *layout)
{
    uint32_t end = RASTER_POSITION_ROWS + layout->varying_count;
    return bitset_next(layout->flat, RASTER_POSITION_ROWS, end) < end;
}

/* Each side of a polygon starts at another vertex, so flat varyings need the copies that clipping makes. */
static void emit_unfilled(struct raster_worker *worker, uint32_t first, uint32_t count)
{
    const struct raster_target *target = &worker->target;
    const uint32_t corners = target->mesh->corners, *indices = target->mesh->indices + (size_t)first * corners;
    const bool needs_copies = corners == 3 && has_flat_varyings(target->layout);
    for (uint32_t primitive = first; primitive < first + count; primitive++) {
        uint32_t vertices[3];
        bool clips = needs_copies;
        if (UNLIKELY(target->state->stipple_factor))
            raster_start_stipple(worker, primitive);
        for (unsigned corner = 0; corner < corners; corner++) {
            vertices[corner] = target->vertices + *indices++ * target->vertex_size;
            clips |= ((const struct raster_vertex *)raster_at(worker, vertices[corner]))->x == RASTER_UNPROJECTED;
        }
        if (clips)
            raster_clip_primitive(worker, primitive);
        else
            raster_add_primitive(worker, vertices, corners, UINT32_MAX, raster_primitive_tag(target, primitive));
    }
    raster_flush_triangles(worker);
}

/* `projected` remembers, for each viewport, where the mesh's vertices are. */
static bool project(struct raster_worker *worker, uint32_t *projected)
{
    struct raster_target *target = &worker->target;
    const struct raster_kernels *kernels = target->state->kernels;
    target->vertices = projected[target->viewport_index];
    if (target->vertices)
        return true;
    uint32_t count = target->mesh->vertex_count, room = align_up(count, kernels->width) * target->vertex_size;
    target->vertices = raster_alloc(worker, room);
    if (!target->vertices)
        return false;
    kernels->project(worker);
    raster_give_back(worker, target->vertices + count * target->vertex_size, target->vertices + room);
    projected[target->viewport_index] = target->vertices;
    return true;
}

/* Primitives that go to the same layer and viewport. */
struct destination {
    uint32_t layer, viewport;
    uint32_t stream; /* a mesh shader has only stream 0, and anything else here culls */
};

static void emit_range(struct raster_worker *worker, uint32_t first, uint32_t count, struct destination destination,
                       uint32_t *projected)
{
    const struct cpu_raster *raster = worker->raster;
    struct raster_target *target = &worker->target;
    uint32_t layer = raster->pass->view_mask ? target->mesh->view : destination.layer;
    /* Past the last layer there is nothing to write. Without attachments the shader still runs, as on GPUs. */
    if (destination.stream != target->state->stream ||
        (layer >= raster->pass->layer_count && raster->pass->attachment_mask))
        return;
    target->first_bin = MIN(layer, raster->pass->layer_count - 1) * raster->columns * raster->rows;
    target->viewport_index = destination.viewport < target->state->viewport_count ? destination.viewport : 0;
    target->route = target->viewport_index | (raster->pass->view_mask ? 0 : layer) << RASTER_ROUTE_LAYER_SHIFT;
    target->viewport = &target->state->viewports[target->viewport_index];
    target->scissor = raster_intersect(target->viewport->scissor, raster->pass->area);

    if (!project(worker, projected))
        return;
    struct raster_triangles triangles = {target->mesh->indices + 3 * (size_t)first, target->vertices,
                                         target->vertex_size, count, first};
    if (target->state->shape == RASTER_SHAPE_TRIANGLE)
        target->state->kernels->bin_triangles(worker, &triangles);
    else
        emit_unfilled(worker, first, count);
}

static struct destination destination_of(const struct raster_target *target, uint32_t primitive)
{
    return (struct destination){primitive_value(target, primitive, IR_SLOT_LAYER),
                                primitive_value(target, primitive, IR_SLOT_VIEWPORT),
                                primitive_value(target, primitive, IR_SLOT_CULL_PRIMITIVE)};
}

void raster_emit(struct raster_worker *worker, const struct raster_mesh *mesh)
{
    const struct raster_state *state = mesh->draw->state;
    const struct cpu_graphics_pipeline *pipeline = state->pipeline;
    if (pipeline->feedback && worker->raster->feedback.active)
        raster_capture(worker, mesh);
    if (UNLIKELY(worker->raster->executor->open_queries))
        raster_count_generated(worker, mesh);
    if (!state->fragment || !mesh->primitive_count)
        return;
    worker->counters[CPU_COUNT_CLIPPING_INVOCATIONS] += mesh->primitive_count;
    worker->counters[CPU_COUNT_CLIPPING_PRIMITIVES] += mesh->primitive_count;

    struct raster_target *target = &worker->target;
    target->mesh = mesh;
    target->state = state;
    target->layout = &pipeline->last_layout;
    target->vertex_size =
        raster_vertex_size(target->layout) + (state->shape == RASTER_SHAPE_POINT ? RASTER_RECORD_ALIGNMENT : 0);
    if (pipeline->primitive_layout.varying_count && !copy_primitive_outputs(worker))
        return;

    uint32_t projected[VK_MAX_VIEWPORTS] = {0};
    if (!is_written(target, IR_SLOT_LAYER) && !is_written(target, IR_SLOT_VIEWPORT) &&
        !is_written(target, IR_SLOT_CULL_PRIMITIVE)) {
        target->is_visible = false;
        emit_range(worker, 0, mesh->primitive_count, (struct destination){0}, projected);
        if (projected[0] && !target->is_visible)
            raster_give_back(worker, projected[0], projected[0] + mesh->vertex_count * target->vertex_size);
        return;
    }
    struct destination current = destination_of(target, 0);
    uint32_t first = 0;
    for (uint32_t primitive = 1; primitive < mesh->primitive_count; primitive++) {
        struct destination next = destination_of(target, primitive);
        if (memcmp(&next, &current, sizeof next) != 0) {
            emit_range(worker, first, primitive - first, current, projected);
            current = next;
            first = primitive;
        }
    }
    emit_range(worker, first, mesh->primitive_count - first, current, projected);
}
