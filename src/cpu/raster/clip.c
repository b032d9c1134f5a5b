/* Clips one primitive against the view volume, the guard band and its clip distances. */
#include <math.h>

#include "cpu/raster/kernels.h"

enum {
    PLANE_GUARD = RASTER_PLANE_DISTANCES + 2 * RASTER_MAX_DISTANCES, /* four sides */
    PLANE_COUNT = PLANE_GUARD + 4,
    VIEW_SIDES = BIT(RASTER_PLANE_LEFT) | BIT(RASTER_PLANE_RIGHT) | BIT(RASTER_PLANE_TOP) | BIT(RASTER_PLANE_BOTTOM),
    MAX_CORNERS = 3 + PLANE_COUNT,
    MAX_VERTICES = 3 + 2 * PLANE_COUNT,
};

struct clip_vertex {
    union {
        float rows[RASTER_MAX_ROWS];
        uint32_t words[RASTER_MAX_ROWS];
    };
};

struct clipper {
    const struct raster_target *target;
    unsigned count, vertex_count;
    struct clip_vertex *corners[MAX_CORNERS];
    struct clip_vertex vertices[MAX_VERTICES];
};

static float guard_distance(const struct raster_viewport *viewport, const float *position, unsigned side)
{
    unsigned axis = side / 2;
    float bound = (float)(side % 2 ? RASTER_GUARD_MAX : RASTER_GUARD_MIN) * RASTER_SUBPIXELS;
    float beyond = position[axis] * viewport->scale[axis] + position[3] * (viewport->offset[axis] - bound);
    return side % 2 ? -beyond : beyond;
}

static inline float distance(const struct raster_target *target, const struct clip_vertex *vertex, unsigned plane)
{
    const float *rows = vertex->rows;
    switch (plane) {
    case RASTER_PLANE_NEAR: return target->state->negative_one_to_one ? rows[3] + rows[2] : rows[2];
    case RASTER_PLANE_FAR: return rows[3] - rows[2];
    case RASTER_PLANE_LEFT: return rows[3] + rows[0];
    case RASTER_PLANE_RIGHT: return rows[3] - rows[0];
    case RASTER_PLANE_TOP: return rows[3] + rows[1];
    case RASTER_PLANE_BOTTOM: return rows[3] - rows[1];
    default: break;
    }
    if (plane >= PLANE_GUARD)
        return guard_distance(target->viewport, rows, plane - PLANE_GUARD);
    return rows[target->layout->distances[plane - RASTER_PLANE_DISTANCES]];
}

static uint32_t planes_outside(const struct raster_target *target, const struct clip_vertex *vertex)
{
    uint32_t planes = 0;
    for (unsigned plane = 0; plane < RASTER_PLANE_DISTANCES; plane++)
        planes |= (uint32_t)(distance(target, vertex, plane) < 0) << plane;
    for (unsigned plane = PLANE_GUARD; plane < PLANE_COUNT; plane++)
        planes |= (uint32_t)(distance(target, vertex, plane) < 0) << plane;
    for (unsigned i = 0; i < target->layout->distance_count; i++)
        planes |= (uint32_t)(vertex->rows[target->layout->distances[i]] < 0) << (RASTER_PLANE_DISTANCES + i);
    return target->state->clips_depth ? planes : planes & ~(BIT(RASTER_PLANE_NEAR) | BIT(RASTER_PLANE_FAR));
}

/* Always from the inside, so that the two triangles at an edge agree on the new vertex. Flat rows are equal by now. */
static struct clip_vertex *intersect(struct clipper *clipper, const struct clip_vertex *inside,
                                     const struct clip_vertex *outside, unsigned plane)
{
    const struct raster_layout *layout = clipper->target->layout;
    struct clip_vertex *vertex = &clipper->vertices[clipper->vertex_count++];
    double near = distance(clipper->target, inside, plane);
    double share = near / (near - distance(clipper->target, outside, plane));
    double w = inside->rows[3] + share * ((double)outside->rows[3] - inside->rows[3]);
    double screen_share = w != 0 ? share * outside->rows[3] / w : share;
    for (unsigned row = 0; row < layout->row_count; row++) {
        double step = (double)outside->rows[row] - inside->rows[row];
        if (bitset_test(layout->flat, row))
            vertex->words[row] = inside->words[row];
        else
            vertex->rows[row] =
                (float)(inside->rows[row] + (bitset_test(layout->linear, row) ? screen_share : share) * step);
    }
    return vertex;
}

static void clip_polygon(struct clipper *clipper, unsigned plane)
{
    struct clip_vertex *kept[MAX_CORNERS + 1];
    unsigned count = 0, crossings = 0;
    for (unsigned i = 0; i < clipper->count; i++) {
        struct clip_vertex *from = clipper->corners[i], *to = clipper->corners[(i + 1) % clipper->count];
        bool from_inside = !(distance(clipper->target, from, plane) < 0);
        if (from_inside)
            kept[count++] = from;
        /* Only rounding can make a sliver cross a plane more than twice. */
        if (from_inside == (distance(clipper->target, to, plane) < 0) && crossings++ < 2)
            kept[count++] = from_inside ? intersect(clipper, from, to, plane) : intersect(clipper, to, from, plane);
    }
    clipper->count = count < 3 ? 0 : count;
    memcpy(clipper->corners, kept, clipper->count * sizeof *kept);
}

static void clip_line(struct clipper *clipper, unsigned plane)
{
    struct clip_vertex **ends = clipper->corners;
    bool outside[2] = {distance(clipper->target, ends[0], plane) < 0, distance(clipper->target, ends[1], plane) < 0};
    if (outside[0] && outside[1])
        clipper->count = 0;
    else if (outside[0] || outside[1])
        ends[outside[1]] = intersect(clipper, ends[outside[0]], ends[outside[1]], plane);
}

/* Leaves no corners if nothing is inside. */
static void clip(struct clipper *clipper)
{
    const struct raster_target *target = clipper->target;
    uint32_t any = 0, all = UINT32_MAX;
    for (unsigned i = 0; i < clipper->count; i++) {
        uint32_t planes = planes_outside(target, clipper->corners[i]);
        any |= planes;
        all &= planes;
    }
    if (all)
        clipper->count = 0;

    uint32_t cull_distances =
        bit_mask(PLANE_GUARD) & ~bit_mask(RASTER_PLANE_DISTANCES + target->layout->clip_distance_count);
    /* Polygons leave the sides of the view volume to the scissor, so that outlines gain no edges there. */
    bool polygon = clipper->count == 3;
    for_each_bit (plane, any & ~cull_distances & ~(polygon ? VIEW_SIDES : 0)) {
        if (polygon)
            clip_polygon(clipper, plane);
        else if (clipper->count == 2)
            clip_line(clipper, plane);
    }
}

static bool project(const struct raster_target *target, const struct clip_vertex *vertex, struct raster_vertex *record)
{
    const struct raster_layout *layout = target->layout;
    const float low = RASTER_GUARD_MIN * RASTER_SUBPIXELS, high = RASTER_GUARD_MAX * RASTER_SUBPIXELS;
    float inverse_w = 1 / vertex->rows[3], screen[3];
    for (unsigned axis = 0; axis < 3; axis++)
        screen[axis] =
            fmaf(vertex->rows[axis] * inverse_w, target->viewport->scale[axis], target->viewport->offset[axis]);
    if (!(inverse_w > 0) || !isfinite(screen[0] + screen[1] + screen[2]))
        return false;
    *record = (struct raster_vertex){(int32_t)lrintf(CLAMP(screen[0], low, high)),
                                     (int32_t)lrintf(CLAMP(screen[1], low, high)), screen[2], inverse_w};
    memcpy(record->varyings, vertex->words + RASTER_POSITION_ROWS, layout->varying_count * sizeof(uint32_t));
    unsigned size_row = layout->rows[IR_SLOT_POINT_SIZE][0];
    if (target->state->shape == RASTER_SHAPE_POINT)
        record->varyings[layout->varying_count] = float_to_bits(size_row == RASTER_NO_ROW ? 1 : vertex->rows[size_row]);
    return true;
}

/* A polygon's points are its own vertices inside the view volume, and none that clipping made. */
static uint32_t marked_corners(const struct clipper *clipper)
{
    uint32_t marked = UINT32_MAX;
    for (unsigned i = 0; i < clipper->count && clipper->target->state->shape == RASTER_SHAPE_POINT; i++) {
        if (clipper->corners[i] >= clipper->vertices + 3 ||
            planes_outside(clipper->target, clipper->corners[i]) & VIEW_SIDES)
            marked &= ~BIT(i);
    }
    return marked;
}

static void read_corners(struct clipper *clipper, uint32_t primitive)
{
    const struct raster_target *target = clipper->target;
    const struct raster_mesh *mesh = target->mesh;
    const struct raster_layout *layout = target->layout;
    const uint32_t *indices = mesh->indices + (size_t)primitive * mesh->corners;
    const size_t width = target->state->kernels->width;
    const uint32_t provoking_index = indices[target->state->last_provokes ? mesh->corners - 1 : 0];
    const uint32_t *provoking = mesh->vertices + raster_block_word(layout, width, provoking_index, 0);

    clipper->count = clipper->vertex_count = mesh->corners;
    for (unsigned corner = 0; corner < mesh->corners; corner++) {
        const uint32_t *own = mesh->vertices + raster_block_word(layout, width, indices[corner], 0);
        clipper->corners[corner] = &clipper->vertices[corner];
        for (unsigned row = 0; row < layout->row_count; row++)
            clipper->vertices[corner].words[row] = (bitset_test(layout->flat, row) ? provoking : own)[row * width];
    }
}

void raster_clip_primitive(struct raster_worker *worker, uint32_t primitive)
{
    const struct raster_target *target = &worker->target;
    struct clipper clipper;
    clipper.target = target;
    read_corners(&clipper, primitive);
    clip(&clipper);
    uint32_t first = clipper.count ? raster_alloc(worker, (size_t)clipper.count * target->vertex_size) : 0;
    if (!first)
        return;
    uint32_t vertices[MAX_CORNERS];
    for (unsigned corner = 0; corner < clipper.count; corner++) {
        vertices[corner] = first + corner * target->vertex_size;
        if (!project(target, clipper.corners[corner], raster_at(worker, vertices[corner])))
            return;
    }
    raster_add_primitive(worker, vertices, clipper.count, marked_corners(&clipper),
                         raster_primitive_tag(target, primitive));
}
