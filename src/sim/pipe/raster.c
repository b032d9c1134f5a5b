/* Clipping, culling and coverage. Vertices snap to 1/256 of a pixel, and edges follow the top-left rule. */
#include "sim/pipe/raster.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SUBPIXELS = 256, SAMPLE_GRID = 16, STIPPLE_BITS = 16 };
enum { GUARD_BAND = 1 << 20 }; /* pixels; it keeps edge functions within 64 bits */
enum { MAX_PLANES = 7 + SIM_MAX_DISTANCES, MAX_CORNERS = 3 + MAX_PLANES, MAX_EDGES = 4 };

/* A corner of the clipped polygon, as weights of the triangle's vertices. */
struct corner {
    double weights[3];
};

struct polygon {
    struct corner corners[MAX_CORNERS];
    unsigned count;
};

struct screen_vertex {
    int64_t x, y;
    double z, inverse_w, weights_over_w[2];
};

/* Not negative inside. */
struct edge {
    int64_t dx, dy, at_origin;
};

static double blend_corner(const struct corner *corner, const double values[3])
{
    double sum = 0;
    for (unsigned i = 0; i < 3; i++)
        sum += corner->weights[i] ? corner->weights[i] * values[i] : 0;
    return sum;
}

/* Keeps the part where the distance, given at the three vertices, is not negative. */
static void clip_polygon(struct polygon *polygon, const double distances[3])
{
    if (distances[0] >= 0 && distances[1] >= 0 && distances[2] >= 0)
        return;
    struct polygon kept = {.count = 0};
    for (unsigned i = 0; i < polygon->count && kept.count + 2 <= MAX_CORNERS; i++) {
        const struct corner *from = &polygon->corners[i], *to = &polygon->corners[(i + 1) % polygon->count];
        double start = blend_corner(from, distances), end = blend_corner(to, distances);
        if (start >= 0)
            kept.corners[kept.count++] = *from;
        if ((start >= 0 && end < 0) || (start < 0 && end >= 0)) {
            struct corner *crossing = &kept.corners[kept.count++];
            for (unsigned j = 0; j < 3; j++)
                crossing->weights[j] = (to->weights[j] * start - from->weights[j] * end) / (start - end);
        }
    }
    *polygon = kept;
}

static void clip_to_plane(struct polygon *polygon, const struct sim_vertex vertices[3], unsigned axis, double factor,
                          double w_factor)
{
    double distances[3];
    for (unsigned i = 0; i < 3; i++)
        distances[i] = factor * vertices[i].position[axis] + w_factor * vertices[i].position[3];
    clip_polygon(polygon, distances);
}

static void clip_triangle(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                          struct polygon *polygon)
{
    for_each_bit (i, state->cull_distances)
        if (vertices[0].distances[i] < 0 && vertices[1].distances[i] < 0 && vertices[2].distances[i] < 0)
            polygon->count = 0;
    for_each_bit (i, state->clip_distances)
        clip_polygon(polygon, (double[]){vertices[0].distances[i], vertices[1].distances[i], vertices[2].distances[i]});
    if (state->clip_near)
        clip_to_plane(polygon, vertices, 2, 1, state->near_is_minus_w);
    if (state->clip_far)
        clip_to_plane(polygon, vertices, 2, -1, 1);
    for (unsigned axis = 0; axis < 2; axis++) {
        clip_to_plane(polygon, vertices, axis, state->scale[axis], 0.5 * GUARD_BAND);
        clip_to_plane(polygon, vertices, axis, -state->scale[axis], 0.5 * GUARD_BAND);
    }
}

/* False for a position that is not a number or is out of range. */
static bool project(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                    const struct corner *corner, struct screen_vertex *out)
{
    double position[4];
    for (unsigned i = 0; i < 4; i++)
        position[i] =
            blend_corner(corner, (double[]){vertices[0].position[i], vertices[1].position[i], vertices[2].position[i]});
    double inverse_w = state->divide ? 1 / position[3] : 1;
    for (unsigned i = 0; i < 3; i++)
        position[i] = position[i] * inverse_w * state->scale[i] + state->offset[i];
    if (!(fabs(position[0]) <= GUARD_BAND && fabs(position[1]) <= GUARD_BAND))
        return false;
    *out = (struct screen_vertex){llrint(position[0] * SUBPIXELS),
                                  llrint(position[1] * SUBPIXELS),
                                  position[2],
                                  inverse_w,
                                  {corner->weights[1] * inverse_w, corner->weights[2] * inverse_w}};
    return true;
}

/* Twice the area; positive for a triangle that looks clockwise. */
static int64_t signed_area(const struct screen_vertex at[3])
{
    return (at[1].x - at[0].x) * (at[2].y - at[0].y) - (at[2].x - at[0].x) * (at[1].y - at[0].y);
}

static struct sim_plane plane_through(const struct screen_vertex at[3], double first, double second, double third)
{
    double scale = (double)SUBPIXELS / (double)signed_area(at);
    double dx = ((second - first) * (at[2].y - at[0].y) - (third - first) * (at[1].y - at[0].y)) * scale;
    double dy = ((third - first) * (at[1].x - at[0].x) - (second - first) * (at[2].x - at[0].x)) * scale;
    return (struct sim_plane){first - (dx * at[0].x + dy * at[0].y) / SUBPIXELS, dx, dy};
}

static void fit_planes(const struct screen_vertex at[3], struct sim_triangle *triangle)
{
    triangle->z = plane_through(at, at[0].z, at[1].z, at[2].z);
    triangle->inverse_w = plane_through(at, at[0].inverse_w, at[1].inverse_w, at[2].inverse_w);
    for (unsigned i = 0; i < 2; i++)
        triangle->weights_over_w[i] =
            plane_through(at, at[0].weights_over_w[i], at[1].weights_over_w[i], at[2].weights_over_w[i]);
}

/* False if the triangle is culled. */
static bool set_up(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                   const struct screen_vertex at[3], struct sim_triangle *triangle)
{
    int64_t area = signed_area(at);
    triangle->front_facing = (area < 0) == state->counter_clockwise_front;
    if (!area || (triangle->front_facing ? state->cull_front : state->cull_back))
        return false;
    fit_planes(at, triangle);
    for (unsigned i = 0; i < 2; i++)
        triangle->vertex_w[i] = state->divide ? vertices[1 + i].position[3] : 1;
    return true;
}

static double depth_offset(const struct sim_depth_bias *bias, const struct screen_vertex at[3],
                           const struct sim_plane *z)
{
    int exponent;
    frexp(fmax(fabs(at[0].z), fmax(fabs(at[1].z), fabs(at[2].z))), &exponent);
    double unit = ldexp(1, bias->bits ? -(int)bias->bits : exponent - FLT_MANT_DIG);
    double offset = bias->constant * unit + bias->slope * fmax(fabs(z->dx), fabs(z->dy));
    return bias->clamp > 0 ? fmin(offset, bias->clamp) : bias->clamp < 0 ? fmax(offset, bias->clamp) : offset;
}

/* The inside is to the right, on the screen, of the way from one point to the other. */
static struct edge edge_between(int64_t from_x, int64_t from_y, int64_t to_x, int64_t to_y)
{
    struct edge edge = {.dx = from_y - to_y, .dy = to_x - from_x};
    bool top_or_left = edge.dx > 0 || (edge.dx == 0 && edge.dy > 0);
    edge.at_origin = -edge.dx * from_x - edge.dy * from_y - !top_or_left;
    return edge;
}

static uint16_t cover_pixel(const struct sim_raster_state *state, const struct edge *edges, unsigned edge_count,
                            int64_t x, int64_t y)
{
    if (x < state->min_x || x >= state->end_x || y < state->min_y || y >= state->end_y)
        return 0;
    if (!edge_count)
        return state->sample_mask & bit_mask(state->samples);
    uint16_t coverage = 0;
    for (unsigned sample = 0; sample < state->samples; sample++) {
        int64_t sample_x = x * SUBPIXELS + state->sample_x[sample] * (SUBPIXELS / SAMPLE_GRID);
        int64_t sample_y = y * SUBPIXELS + state->sample_y[sample] * (SUBPIXELS / SAMPLE_GRID);
        int64_t signs = 0;
        for (unsigned i = 0; i < edge_count; i++)
            signs |= edges[i].at_origin + edges[i].dx * sample_x + edges[i].dy * sample_y;
        coverage |= (signs >= 0) << sample;
    }
    return coverage & state->sample_mask;
}

/* False if nothing of the quad is covered. Most quads lie on one side of each edge, and need no test of a sample. */
static bool cover_quad(const struct sim_raster_state *state, const struct edge *edges, unsigned edge_count,
                       struct sim_quad *quad)
{
    struct edge crossing[MAX_EDGES];
    unsigned count = 0;
    for (const struct edge *edge = edges; edge < edges + edge_count; edge++) {
        const int64_t at_centre = edge->at_origin + (edge->dx * (quad->x + 1) + edge->dy * (quad->y + 1)) * SUBPIXELS;
        const int64_t reach = (llabs(edge->dx) + llabs(edge->dy)) * SUBPIXELS;
        if (at_centre < -reach)
            return false;
        if (at_centre < reach)
            crossing[count++] = *edge;
    }
    uint16_t any = 0;
    for (int32_t pixel = 0; pixel < SIM_QUAD_PIXELS; pixel++)
        any |= quad->coverage[pixel] = cover_pixel(state, crossing, count, quad->x + pixel % 2, quad->y + pixel / 2);
    return any;
}

/* A convex polygon on the screen, with its corners clockwise. */
struct outline {
    struct {
        int64_t x, y;
    } corners[MAX_EDGES];
    unsigned count;
};

static void scan(const struct sim_raster_state *state, const struct sim_triangle *triangle,
                 const struct outline *outline, const struct sim_quad_sink *sink)
{
    struct edge edges[MAX_EDGES];
    int64_t left = INT32_MAX, top = INT32_MAX, right = 0, bottom = 0;
    for (unsigned i = 0; i < outline->count; i++) {
        int64_t x = outline->corners[i].x, y = outline->corners[i].y;
        unsigned next = (i + 1) % outline->count;
        edges[i] = edge_between(x, y, outline->corners[next].x, outline->corners[next].y);
        left = MIN(left, x / SUBPIXELS);
        top = MIN(top, y / SUBPIXELS);
        right = MAX(right, x / SUBPIXELS + 1);
        bottom = MAX(bottom, y / SUBPIXELS + 1);
    }
    for (int32_t y = MAX(top, state->min_y) & ~1; y < MIN(bottom, state->end_y); y += 2) {
        for (int32_t x = MAX(left, state->min_x) & ~1; x < MIN(right, state->end_x); x += 2) {
            struct sim_quad quad = {x, y};
            if (cover_quad(state, edges, outline->count, &quad))
                sink->quad(sink->data, triangle, &quad);
        }
    }
    sink->end_triangle(sink->data, triangle);
}

static struct outline upright_rectangle(int64_t left, int64_t top, int64_t right, int64_t bottom)
{
    return (struct outline){{{left, top}, {right, top}, {right, bottom}, {left, bottom}}, 4};
}

/* Passes on the pixels of a line whose bit of the pattern is set. */
struct stippler {
    const struct sim_quad_sink *sink;
    const struct sim_stipple *stipple;
    struct sim_plane distance;
};

static void stipple_quad(void *data, const struct sim_triangle *triangle, const struct sim_quad *whole)
{
    const struct stippler *stippler = data;
    struct sim_quad quad = *whole;
    uint16_t any = 0;
    for (int32_t pixel = 0; pixel < SIM_QUAD_PIXELS; pixel++) {
        const double distance =
            sim_plane_at(&stippler->distance, quad.x + pixel % 2 + 0.5, quad.y + (pixel >> 1) + 0.5);
        const unsigned bit = (uint64_t)fmax(distance, 0) / stippler->stipple->factor % STIPPLE_BITS;
        any |= quad.coverage[pixel] *= stippler->stipple->pattern >> bit & 1;
    }
    if (any)
        stippler->sink->quad(stippler->sink->data, triangle, &quad);
}

static void end_stippled_line(void *data, const struct sim_triangle *triangle)
{
    const struct sim_quad_sink *sink = ((const struct stippler *)data)->sink;
    sink->end_triangle(sink->data, triangle);
}

/* A rectangle's distance is its length. Other lines count their columns or rows. */
static struct sim_plane measure_line(const struct sim_raster_state *state, const int64_t from[2], const int64_t to[2])
{
    double way[2] = {to[0] - from[0], to[1] - from[1]}, start[2] = {from[0], from[1]};
    if (!state->rectangular_lines) {
        const unsigned major = fabs(way[1]) > fabs(way[0]);
        start[major] = rint(start[major] / SUBPIXELS) * SUBPIXELS;
        way[major] = rint((double)to[major] / SUBPIXELS) * SUBPIXELS - start[major];
        way[!major] = 0;
    }
    const double length = fmax(hypot(way[0], way[1]), 1), dx = way[0] / length, dy = way[1] / length;
    const struct sim_plane distance = {state->stipple->distance - (dx * start[0] + dy * start[1]) / SUBPIXELS, dx, dy};
    state->stipple->distance += length / SUBPIXELS;
    return distance;
}

/* An end inside a pixel's diamond has not left it yet, so it moves along the line to just before the centre. */
static void back_out_of_diamond(int64_t end[2], const int64_t way[2], unsigned major, int64_t width)
{
    const int64_t along = (end[major] & (SUBPIXELS - 1)) - SUBPIXELS / 2;
    const int64_t across = ((end[!major] - (width - 1) * SUBPIXELS / 2) & (SUBPIXELS - 1)) - SUBPIXELS / 2;
    if (llabs(along) + llabs(across) >= SUBPIXELS / 2)
        return;
    const int64_t move = -along - (way[major] > 0 ? 1 : -1);
    end[major] += move;
    end[!major] += llrint((double)move * way[!major] / way[major]);
}

/* `shape` gives the facing and the vertices' w. Values do not change across a line: at a right angle to it, or in a
 * parallelogram along the short sides. */
static void scan_line(const struct sim_raster_state *state, struct sim_triangle shape,
                      const struct screen_vertex *start, const struct screen_vertex *end,
                      const struct sim_quad_sink *sink)
{
    int64_t from[2] = {start->x, start->y}, to[2] = {end->x, end->y};
    const int64_t way[2] = {to[0] - from[0], to[1] - from[1]};
    if (!way[0] && !way[1])
        return;
    const unsigned major = llabs(way[1]) > llabs(way[0]);
    const bool has_diamonds = state->diamond_lines && !state->rectangular_lines;
    const double width = has_diamonds ? fmax(rint(state->line_width), 1) : state->line_width;
    int64_t across[2] = {-way[1], way[0]};
    across[major] *= state->rectangular_lines;

    struct screen_vertex at[3] = {*start, *end, *start};
    const bool at_right_angle = has_diamonds && width == 1 && !state->projected_lines;
    at[2].x += at_right_angle ? -way[1] : across[0];
    at[2].y += at_right_angle ? way[0] : across[1];
    fit_planes(at, &shape);
    if (has_diamonds) {
        back_out_of_diamond(from, way, major, width);
        back_out_of_diamond(to, way, major, width);
    }
    const double scale = width * SUBPIXELS / 2 / hypot(across[0], across[1]);
    const int64_t x = llrint(across[0] * scale), y = llrint(across[1] * scale);
    const struct outline outline = {
        {{from[0] - x, from[1] - y}, {to[0] - x, to[1] - y}, {to[0] + x, to[1] + y}, {from[0] + x, from[1] + y}}, 4};
    if (!state->stipple) {
        scan(state, &shape, &outline, sink);
        return;
    }
    struct stippler stippler = {sink, state->stipple, measure_line(state, from, to)};
    scan(state, &shape, &outline, &(struct sim_quad_sink){stipple_quad, end_stippled_line, &stippler});
}

/* All of a point has its centre's values, but a sprite has its own coordinates as weights. */
static void scan_point(const struct sim_raster_state *state, struct sim_triangle shape, const struct screen_vertex *at,
                       double size, bool is_sprite, const struct sim_quad_sink *sink)
{
    int64_t radius = llrint(size * SUBPIXELS / 2);
    if (radius <= 0)
        return;
    shape.z = (struct sim_plane){at->z};
    shape.inverse_w = (struct sim_plane){at->inverse_w};
    for (unsigned i = 0; i < 2; i++) {
        double step = at->inverse_w / size, start = (double)((i ? at->y : at->x) - radius) / SUBPIXELS;
        shape.weights_over_w[i] = is_sprite ? (struct sim_plane){-start * step, i ? 0 : step, i ? step : 0}
                                            : (struct sim_plane){at->weights_over_w[i]};
    }
    struct outline outline = upright_rectangle(at->x - radius, at->y - radius, at->x + radius, at->y + radius);
    scan(state, &shape, &outline, sink);
}

static const struct polygon whole_triangle = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}, 3};

/* Returns the number of corners that are left. */
static unsigned clip_and_project(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                                 struct polygon *polygon, struct screen_vertex corners[MAX_CORNERS])
{
    if (state->clip)
        clip_triangle(state, vertices, polygon);
    for (unsigned i = 0; i < polygon->count; i++)
        if (!project(state, vertices, &polygon->corners[i], &corners[i]))
            return 0;
    return polygon->count;
}

static void scan_wireframe(const struct sim_raster_state *state, const struct sim_triangle *triangle,
                           const struct sim_vertex vertices[3], const struct polygon *polygon,
                           const struct screen_vertex *corners, const struct sim_quad_sink *sink)
{
    const double sizes[] = {vertices[0].point_size, vertices[1].point_size, vertices[2].point_size};
    for (unsigned i = 0; i < polygon->count; i++) {
        if ((triangle->front_facing ? state->front_fill : state->back_fill) == SIM_FILL_LINES)
            scan_line(state, *triangle, &corners[i], &corners[(i + 1) % polygon->count], sink);
        else
            scan_point(state, *triangle, &corners[i], blend_corner(&polygon->corners[i], sizes), false, sink);
    }
}

void sim_rasterize_triangle(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                            const struct sim_quad_sink *sink)
{
    struct polygon polygon = whole_triangle;
    struct screen_vertex corners[MAX_CORNERS];
    unsigned count = clip_and_project(state, vertices, &polygon, corners);
    for (unsigned last = 2; last < count; last++) {
        struct screen_vertex at[3] = {corners[0], corners[last - 1], corners[last]};
        struct sim_triangle triangle;
        if (!set_up(state, vertices, at, &triangle))
            continue;
        double offset = depth_offset(&state->bias, at, &triangle.z);
        if ((triangle.front_facing ? state->front_fill : state->back_fill) != SIM_FILL_SOLID) {
            for (unsigned i = 0; i < count; i++)
                corners[i].z += offset;
            scan_wireframe(state, &triangle, vertices, &polygon, corners, sink);
            return;
        }
        triangle.z.at_origin += offset;
        if (signed_area(at) < 0)
            SWAP(at[1], at[2]);
        scan(state, &triangle, &(struct outline){{{at[0].x, at[0].y}, {at[1].x, at[1].y}, {at[2].x, at[2].y}}, 3},
             sink);
    }
}

/* A line is clipped as a polygon of two corners, which leaves its two ends, each perhaps twice. */
void sim_rasterize_line(const struct sim_raster_state *state, const struct sim_vertex ends[2],
                        const struct sim_quad_sink *sink)
{
    const struct sim_vertex vertices[] = {ends[0], ends[1], ends[0]};
    struct polygon polygon = whole_triangle;
    polygon.count = 2;
    struct screen_vertex corners[MAX_CORNERS];
    unsigned count = clip_and_project(state, vertices, &polygon, corners), from = 0, to = 0;
    for (unsigned i = 1; i < count; i++) {
        from = polygon.corners[i].weights[1] < polygon.corners[from].weights[1] ? i : from;
        to = polygon.corners[i].weights[1] > polygon.corners[to].weights[1] ? i : to;
    }
    struct sim_triangle shape = {.front_facing = true, .vertex_w = {state->divide ? ends[1].position[3] : 1}};
    if (count)
        scan_line(state, shape, &corners[from], &corners[to], sink);
}

void sim_rasterize_point(const struct sim_raster_state *state, const struct sim_vertex *vertex,
                         const struct sim_quad_sink *sink)
{
    struct polygon polygon = whole_triangle;
    polygon.count = 1;
    struct screen_vertex corners[MAX_CORNERS];
    float w = state->divide ? vertex->position[3] : 1;
    if (clip_and_project(state, (struct sim_vertex[]){*vertex, *vertex, *vertex}, &polygon, corners))
        scan_point(state, (struct sim_triangle){.front_facing = true, .vertex_w = {w, w}}, corners, vertex->point_size,
                   true, sink);
}

void sim_rasterize_rectangle(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                             const struct sim_quad_sink *sink)
{
    struct screen_vertex at[3];
    for (unsigned i = 0; i < 3; i++)
        if (!project(state, vertices, &whole_triangle.corners[i], &at[i]))
            return;
    struct sim_triangle triangle;
    if (!set_up(state, vertices, at, &triangle))
        return;
    struct outline outline =
        upright_rectangle(MIN(at[0].x, MIN(at[1].x, at[2].x)), MIN(at[0].y, MIN(at[1].y, at[2].y)),
                          MAX(at[0].x, MAX(at[1].x, at[2].x)), MAX(at[0].y, MAX(at[1].y, at[2].y)));
    scan(state, &triangle, &outline, sink);
}

void sim_barycentrics(const struct sim_triangle *triangle, double x, double y, bool perspective, float weights[2])
{
    for (unsigned i = 0; i < 2; i++) {
        double over_w = sim_plane_at(&triangle->weights_over_w[i], x, y);
        weights[i] = perspective ? over_w / sim_plane_at(&triangle->inverse_w, x, y) : over_w * triangle->vertex_w[i];
    }
}
