/* Follows the stipple pattern along lines and strips of them. simd/stipple.c applies it. */
#include <math.h>
#include <stdlib.h>

#include "cpu/raster/context.h"

enum { PATTERN_BITS = 16 };

static bool continues_strip(const struct raster_target *target, uint32_t primitive)
{
    const struct raster_mesh *mesh = target->mesh;
    if (mesh->strips)
        return bitset_test(mesh->strips->continuing, mesh->id_period ? primitive % mesh->id_period : primitive);
    /* Only a geometry shader makes strips later, and it shares no vertex between two. */
    return target->state->pipeline->base.stages & VK_SHADER_STAGE_GEOMETRY_BIT && mesh->corners == 2 && primitive &&
           mesh->indices[2 * (size_t)primitive] == mesh->indices[2 * (size_t)primitive - 1];
}

static float *place_of(struct raster_worker *worker)
{
    const struct raster_mesh *mesh = worker->target.mesh;
    return mesh->strips && mesh->strips->is_cut ? &worker->raster->stipple_places[mesh->view]
                                                : &worker->target.stipple_place;
}

void raster_start_stipple(struct raster_worker *worker, uint32_t primitive)
{
    if (!continues_strip(&worker->target, primitive))
        *place_of(worker) = 0;
}

/* A rectangle counts its length. Other lines count fragments by Bresenham's rule. */
struct stretch {
    float lead;   /* from the outline's start to where counting begins */
    float length; /* of the outline */
    float count;
};

/* The centre of the first pixel whose diamond a line leaves, if it goes on from a point with `major` rising. */
static int32_t next_exit(int32_t major, int32_t minor)
{
    const int32_t half = RASTER_SUBPIXELS / 2, centre = (major + half) & -RASTER_SUBPIXELS;
    const int32_t aside = abs(minor - ((minor + half) & -RASTER_SUBPIXELS));
    return major <= centre || major - centre + aside < half ? centre : centre + RASTER_SUBPIXELS;
}

static struct stretch measure(const struct raster_state *state, const struct raster_vertex *from,
                              const struct raster_vertex *to)
{
    const float across = (float)(to->x - from->x) / RASTER_SUBPIXELS,
                down = (float)(to->y - from->y) / RASTER_SUBPIXELS;
    if (state->rectangular_lines) {
        const float length = hypotf(across, down), added = (float)state->constants.smooth;
        return (struct stretch){added / 2, length + added, length};
    }
    const bool steep = fabsf(across) < fabsf(down);
    const int32_t sign = (steep ? down : across) < 0 ? -1 : 1;
    const int32_t start = sign * (steep ? from->y : from->x), stop = sign * (steep ? to->y : to->x);
    /* A wide line repeats the fragments of a thin one along its side. */
    const int32_t side = state->line_radius - RASTER_SUBPIXELS / 2;
    const int32_t first = next_exit(start, (steep ? from->x : from->y) - side);
    const int32_t end = next_exit(stop, (steep ? to->x : to->y) - side);
    return (struct stretch){(float)(first - start) / RASTER_SUBPIXELS - 0.5f, (float)(stop - start) / RASTER_SUBPIXELS,
                            (float)MAX(end - first, 0) / RASTER_SUBPIXELS};
}

uint32_t raster_stipple_line(struct raster_worker *worker, uint32_t provoking, uint32_t other, bool backwards)
{
    const struct raster_target *target = &worker->target;
    const uint32_t copy = raster_alloc(worker, target->vertex_size + RASTER_RECORD_ALIGNMENT);
    if (!copy)
        return 0;
    const struct stretch stretch = measure(target->state, raster_at(worker, backwards ? other : provoking),
                                           raster_at(worker, backwards ? provoking : other));
    float *place = place_of(worker), *record = raster_at(worker, copy + target->vertex_size);
    memcpy(raster_at(worker, copy), raster_at(worker, provoking), target->vertex_size);
    record[0] = *place - stretch.lead + (backwards ? stretch.length : 0);
    record[1] = backwards ? -stretch.length : stretch.length;
    *place = fmodf(*place + stretch.count, (float)(PATTERN_BITS * target->state->stipple_factor));
    return copy;
}
