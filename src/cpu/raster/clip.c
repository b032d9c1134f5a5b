/* One primitive at a time: clipping, and the triangles that stand for points, lines and unfilled polygons. */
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

struct position {
    int32_t x, y;
    float z, inverse_w;
};

struct clipper {
    struct raster_worker *worker;
    const struct raster_target *target;
    uint32_t tag;
    unsigned count, vertex_count;
    struct clip_vertex *corners[MAX_CORNERS];
    struct position positions[MAX_CORNERS];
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
    bool polygon = clipper->count == 3, filled = polygon && target->state->polygon_mode == VK_POLYGON_MODE_FILL;
    for_each_bit (plane, any & ~cull_distances & ~(filled ? VIEW_SIDES : 0)) {
        if (polygon)
            clip_polygon(clipper, plane);
        else if (clipper->count == 2)
            clip_line(clipper, plane);
    }
}

static bool project(const struct raster_viewport *viewport, const struct clip_vertex *vertex, struct position *position)
{
    const float low = RASTER_GUARD_MIN * RASTER_SUBPIXELS, high = RASTER_GUARD_MAX * RASTER_SUBPIXELS;
    float inverse_w = 1 / vertex->rows[3], screen[3];
    for (unsigned axis = 0; axis < 3; axis++)
        screen[axis] = fmaf(vertex->rows[axis] * inverse_w, viewport->scale[axis], viewport->offset[axis]);
    if (!(inverse_w > 0) || !isfinite(screen[0] + screen[1] + screen[2]))
        return false;
    *position = (struct position){(int32_t)lrintf(CLAMP(screen[0], low, high)),
                                  (int32_t)lrintf(CLAMP(screen[1], low, high)), screen[2], inverse_w};
    return true;
}

/* Writes a corner, moved by (x, y), as a vertex in the bins. */
static struct raster_vertex *write_vertex(const struct clipper *clipper, uint32_t offset, unsigned corner, int32_t x,
                                          int32_t y)
{
    struct raster_vertex *vertex = raster_at(clipper->worker, offset);
    const struct position *position = &clipper->positions[corner];
    *vertex = (struct raster_vertex){position->x + x, position->y + y, position->z, position->inverse_w};
    for (unsigned i = 0; i < clipper->target->layout->varying_count; i += 4)
        memcpy(vertex->varyings + i, clipper->corners[corner]->words + RASTER_POSITION_ROWS + i, 4 * sizeof(uint32_t));
    return vertex;
}

/* `first` is the first of `count` vertices around a convex polygon. */
static void add_fan(const struct clipper *clipper, uint32_t first, unsigned count, bool reversed)
{
    uint32_t size = clipper->target->vertex_size;
    for (unsigned i = 1; i + 1 < count; i++)
        raster_add_triangle(clipper->worker, first, first + (i + reversed) * size, first + (i + !reversed) * size,
                            clipper->tag);
}

static void draw_polygon(const struct clipper *clipper)
{
    uint32_t size = clipper->target->vertex_size, first = raster_alloc(clipper->worker, clipper->count * (size_t)size);
    if (!first)
        return;
    for (unsigned corner = 0; corner < clipper->count; corner++)
        write_vertex(clipper, first + corner * size, corner, 0, 0);
    add_fan(clipper, first, clipper->count, false);
}

/* Points and lines are wound so that they face the way that they should. */
static void draw_point(const struct clipper *clipper, unsigned corner, bool clockwise)
{
    const struct raster_layout *layout = clipper->target->layout;
    uint32_t size = clipper->target->vertex_size, first = raster_alloc(clipper->worker, 4 * (size_t)size);
    if (!first)
        return;
    unsigned size_row = layout->rows[IR_SLOT_POINT_SIZE][0];
    float diameter = size_row == RASTER_NO_ROW ? 1 : clipper->corners[corner]->rows[size_row];
    int32_t radius = (int32_t)lrintf(CLAMP(diameter, 1, RASTER_MAX_POINT_SIZE) * (RASTER_SUBPIXELS / 2.0f));
    for (unsigned i = 0; i < 4; i++) {
        bool right = i == 1 || i == 2, bottom = i >= 2;
        struct raster_vertex *vertex =
            write_vertex(clipper, first + i * size, corner, right ? radius : -radius, bottom ? radius : -radius);
        if (layout->point_coord != RASTER_NO_ROW) {
            vertex->varyings[layout->point_coord - RASTER_POSITION_ROWS] = float_to_bits(right);
            vertex->varyings[layout->point_coord - RASTER_POSITION_ROWS + 1] = float_to_bits(bottom);
        }
    }
    add_fan(clipper, first, 4, !clockwise);
}

/* A rectangle, or by default a parallelogram whose ends run along the minor axis. */
static void draw_line(const struct clipper *clipper, unsigned from, unsigned to, bool clockwise)
{
    const struct raster_state *state = clipper->target->state;
    float along_x = (float)(clipper->positions[to].x - clipper->positions[from].x);
    float along_y = (float)(clipper->positions[to].y - clipper->positions[from].y);
    uint32_t size = clipper->target->vertex_size, first = raster_alloc(clipper->worker, 4 * (size_t)size);
    if (!first || (along_x == 0 && along_y == 0))
        return;
    if (!state->rectangular_lines)
        *(fabsf(along_x) >= fabsf(along_y) ? &along_y : &along_x) = 0;

    float half_width = CLAMP(state->line_width, 1, RASTER_MAX_POINT_SIZE) * (RASTER_SUBPIXELS / 2.0f);
    float scale = half_width / sqrtf(along_x * along_x + along_y * along_y);
    int32_t x = (int32_t)lrintf(along_y * scale), y = (int32_t)lrintf(-along_x * scale);
    write_vertex(clipper, first, from, x, y);
    write_vertex(clipper, first + size, to, x, y);
    write_vertex(clipper, first + 2 * size, to, -x, -y);
    write_vertex(clipper, first + 3 * size, from, -x, -y);
    add_fan(clipper, first, 4, !clockwise);
}

static void draw_unfilled_polygon(const struct clipper *clipper)
{
    const struct raster_state *state = clipper->target->state;
    int64_t area = 0;
    for (unsigned to = 0, from = clipper->count - 1; to < clipper->count; from = to++) {
        const struct position *a = &clipper->positions[from], *b = &clipper->positions[to];
        area += (int64_t)a->x * b->y - (int64_t)b->x * a->y;
    }
    bool clockwise = area ? area > 0 : !state->front_is_clockwise;
    for (unsigned corner = 0; corner < clipper->count; corner++) {
        if (state->polygon_mode == VK_POLYGON_MODE_POINT)
            draw_point(clipper, corner, clockwise);
        else
            draw_line(clipper, corner, (corner + 1) % clipper->count, clockwise);
    }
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
    clipper.worker = worker;
    clipper.target = target;
    clipper.tag = raster_primitive_tag(target, primitive);
    read_corners(&clipper, primitive);
    clip(&clipper);
    for (unsigned corner = 0; corner < clipper.count; corner++) {
        if (!project(target->viewport, clipper.corners[corner], &clipper.positions[corner]))
            return;
    }

    if (clipper.count == 1)
        draw_point(&clipper, 0, target->state->front_is_clockwise);
    else if (clipper.count == 2)
        draw_line(&clipper, 0, 1, target->state->front_is_clockwise);
    else if (clipper.count && target->state->polygon_mode == VK_POLYGON_MODE_FILL)
        draw_polygon(&clipper);
    else if (clipper.count)
        draw_unfilled_polygon(&clipper);
}
