/* Clipping, culling and coverage of points, lines and triangles, for any chip. */
#pragma once

#include "util/macros.h"

enum { SIM_MAX_SAMPLES = 16, SIM_MAX_DISTANCES = 8, SIM_QUAD_PIXELS = 4 };

enum sim_fill { SIM_FILL_SOLID, SIM_FILL_LINES, SIM_FILL_POINTS };

/* Added to a triangle's depth. `bits` is the precision of a fixed-point depth buffer, and 0 for floats. */
struct sim_depth_bias {
    float constant, slope, clamp;
    unsigned bits;
};

/* Each line of a stippled strip adds its length to `distance`. The chip says when that starts again. */
struct sim_stipple {
    uint16_t pattern, factor;
    double distance;
};

struct sim_raster_state {
    bool divide;               /* positions are in clip space, to be divided by w */
    bool clip;                 /* and to be clipped first */
    bool clip_near, clip_far;  /* against 0 <= z <= w */
    float scale[3], offset[3]; /* the viewport */
    bool near_is_minus_w;      /* or -w <= z <= w */
    uint8_t clip_distances, cull_distances;
    bool cull_front, cull_back;
    bool counter_clockwise_front;       /* as it looks with y pointing down */
    int32_t min_x, min_y, end_x, end_y; /* no pixel outside is covered */
    enum sim_fill front_fill, back_fill;
    struct sim_depth_bias bias;
    float line_width;
    bool rectangular_lines;      /* or else widened along the axis in which they move least */
    bool diamond_lines;          /* those have a whole width, and end as the diamond-exit rule says */
    bool projected_lines;        /* even the thinnest of those keep their values along the other axis */
    struct sim_stipple *stipple; /* NULL for solid lines */
    uint32_t samples, sample_mask;
    uint8_t sample_x[SIM_MAX_SAMPLES], sample_y[SIM_MAX_SAMPLES]; /* sixteenths of a pixel */
};

struct sim_vertex {
    float position[4];
    float distances[SIM_MAX_DISTANCES];
    float point_size;
};

/* A value that is linear on the screen: at_origin + dx * x + dy * y. */
struct sim_plane {
    double at_origin, dx, dy;
};

/* What varies over one piece of a clipped triangle. */
struct sim_triangle {
    bool front_facing;
    struct sim_plane z, inverse_w;
    struct sim_plane weights_over_w[2]; /* of the second and third vertex, as they were before clipping */
    float vertex_w[2];
};

/* Two by two pixels in reading order, at even coordinates; a bit of coverage for each sample. */
struct sim_quad {
    int32_t x, y;
    uint16_t coverage[SIM_QUAD_PIXELS];
};

struct sim_quad_sink {
    void (*quad)(void *data, const struct sim_triangle *triangle, const struct sim_quad *quad);
    void (*end_triangle)(void *data, const struct sim_triangle *triangle);
    void *data;
};

void sim_rasterize_triangle(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                            const struct sim_quad_sink *sink);
/* The weight of a line's second end takes the place of the second vertex's. */
void sim_rasterize_line(const struct sim_raster_state *state, const struct sim_vertex ends[2],
                        const struct sim_quad_sink *sink);
/* The two weights are the coordinates within the point. */
void sim_rasterize_point(const struct sim_raster_state *state, const struct sim_vertex *vertex,
                         const struct sim_quad_sink *sink);
/* The upright rectangle that has the vertices as three of its corners. It is not clipped. */
void sim_rasterize_rectangle(const struct sim_raster_state *state, const struct sim_vertex vertices[3],
                             const struct sim_quad_sink *sink);

static inline double sim_plane_at(const struct sim_plane *plane, double x, double y)
{
    return plane->at_origin + plane->dx * x + plane->dy * y;
}

/* The weights of the second and third vertex at a point of the screen. */
void sim_barycentrics(const struct sim_triangle *triangle, double x, double y, bool perspective, float weights[2]);
