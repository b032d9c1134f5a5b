/* A triangle or quad is cut into concentric rings, and each side of a ring is stitched to the same side of the next.
 * Triangles are made clockwise, and turned round at the end if need be. */
#include "util/tessellator.h"

#include <math.h>

enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS, MAX_HALF = TESS_MAX_LEVEL / 2 };

/* The interval [0, 1], cut for one level. */
struct subdivision {
    unsigned segments;
    uint32_t at[TESS_MAX_LEVEL + 1];
};

/* The points along one side of a ring, with both corners. */
struct side {
    unsigned segments;
    uint16_t points[TESS_MAX_LEVEL + 1];
};

struct ring {
    struct side sides[4];
};

static uint32_t round_level(float level, enum tess_spacing spacing)
{
    float lowest = spacing == TESS_FRACTIONAL_EVEN ? 2 : 1;
    float highest = spacing == TESS_FRACTIONAL_ODD ? TESS_MAX_LEVEL - 1 : TESS_MAX_LEVEL;
    level = level > lowest ? MIN(level, highest) : lowest;
    return spacing == TESS_EQUAL ? (uint32_t)ceilf(level) * ONE : (uint32_t)ceilf(level * ONE);
}

bool tess_round_levels(struct tess_levels *levels, const struct tess_mode *mode, const float outer[4],
                       const float inner[2])
{
    static const uint8_t outer_counts[] = {3, 4, 2}, inner_counts[] = {1, 2, 0};
    *levels = (struct tess_levels){0};
    bool subdivided = false;
    for (unsigned i = 0; i < outer_counts[mode->domain]; i++) {
        if (!(outer[i] > 0))
            return false;
        levels->outer[i] = round_level(outer[i], mode->domain == TESS_ISOLINES && !i ? TESS_EQUAL : mode->spacing);
        subdivided |= levels->outer[i] > ONE;
    }
    for (unsigned i = 0; i < inner_counts[mode->domain]; i++) {
        levels->inner[i] = round_level(inner[i], mode->spacing);
        subdivided |= levels->inner[i] > ONE;
    }
    /* An inner level of one counts as a little more, unless all levels are one. */
    for (unsigned i = 0; i < inner_counts[mode->domain]; i++) {
        if (subdivided && levels->inner[i] == ONE)
            levels->inner[i] = mode->spacing == TESS_EQUAL ? 2 * ONE : ONE + 1;
    }
    return true;
}

static uint32_t fraction(unsigned numerator, unsigned denominator)
{
    return (numerator * ONE + denominator / 2) / denominator;
}

/* As the level rises by two, each half gains a segment, which grows from nothing. New segments take turns all along the
 * half: this is the one that is growing in a half that has `whole` others. */
static unsigned growing_segment(unsigned whole)
{
    return whole ? 2 * (whole - BIT(log2_floor(whole))) + 1 : 0;
}

static void subdivide(struct subdivision *cut, uint32_t level, enum tess_spacing spacing)
{
    unsigned segments = DIV_ROUND_UP(level, ONE);
    if (spacing != TESS_EQUAL && segments % 2 != (spacing == TESS_FRACTIONAL_ODD))
        segments++;
    /* The points are blended between those of `segments` equal parts and those of two fewer. */
    uint64_t missing = (segments * ONE - level) / 2;
    unsigned growing = missing ? growing_segment(segments / 2 - 1) : 0;
    cut->segments = segments;
    for (unsigned i = 0; 2 * i <= segments; i++) {
        uint32_t at = fraction(i, segments);
        if (missing)
            at = (at * (ONE - missing) + fraction(i - (i > growing), segments - 2) * missing + ONE / 2) / ONE;
        /* Distinct points must stay distinct. */
        cut->at[i] = i ? MAX(at, cut->at[i - 1] + 1) : 0;
        cut->at[segments - i] = ONE - cut->at[i];
    }
}

/* An inner level that only counts as more than one leaves its points on the edges, so that it adds no inner triangle.
 */
static void subdivide_inside(struct subdivision *cut, uint32_t level, enum tess_spacing spacing)
{
    subdivide(cut, level, spacing);
    if (level == ONE + 1) {
        cut->at[1] = 0;
        cut->at[2] = ONE;
    }
}

static uint16_t add_point(struct tess_patch *patch, uint32_t u, uint32_t v)
{
    patch->u[patch->point_count] = (float)u / ONE;
    patch->v[patch->point_count] = (float)v / ONE;
    return patch->point_count++;
}

static void add_triangle(struct tess_patch *patch, uint16_t first, uint16_t second, uint16_t third)
{
    uint16_t *indices = &patch->indices[patch->index_count];
    indices[0] = first;
    indices[1] = second;
    indices[2] = third;
    patch->index_count += 3;
}

/* Walks along two sides at once. Each step along either makes a triangle. */
struct stitcher {
    struct tess_patch *patch;
    const uint16_t *outer, *inner;
};

static void step_outer(struct stitcher *stitcher, bool wanted)
{
    if (wanted) {
        add_triangle(stitcher->patch, stitcher->outer[0], stitcher->outer[1], stitcher->inner[0]);
        stitcher->outer++;
    }
}

static void step_inner(struct stitcher *stitcher, bool wanted)
{
    if (wanted) {
        add_triangle(stitcher->patch, stitcher->inner[0], stitcher->outer[0], stitcher->inner[1]);
        stitcher->inner++;
    }
}

/* How many segments a half had when the one appeared that is at `position` once there are all MAX_HALF. */
static unsigned segment_age(unsigned position)
{
    unsigned zeros = lowest_bit(position);
    return (MAX_HALF / 2 >> zeros) + (position >> (zeros + 1));
}

/* Segments are paired by the order of their appearance, so that triangles do not jump as the levels change. The inner
 * side lacks the oldest segment of each half, which the corners of the ring took. */
static void stitch(struct tess_patch *patch, const struct side *outer, const struct side *inner)
{
    struct stitcher stitcher = {patch, outer->points, inner->points};
    unsigned outer_half = outer->segments / 2, inner_half = inner->segments / 2 + 1;
    unsigned stride = MAX_HALF >> log2_ceil(MAX(outer_half, inner_half));

    step_outer(&stitcher, outer_half);
    for (unsigned position = stride; position < MAX_HALF; position += stride) {
        step_inner(&stitcher, segment_age(position) < inner_half);
        step_outer(&stitcher, segment_age(position) < outer_half);
    }
    step_inner(&stitcher, inner->segments % 2);
    step_outer(&stitcher, outer->segments % 2);
    for (unsigned position = MAX_HALF - stride; position; position -= stride) {
        step_outer(&stitcher, segment_age(position) < outer_half);
        step_inner(&stitcher, segment_age(position) < inner_half);
    }
    step_outer(&stitcher, outer_half);
}

/* Gives each side its last point, which is the first of the next. */
static void close_ring(struct ring *ring, unsigned side_count)
{
    for (unsigned i = 0; i < side_count; i++)
        ring->sides[i].points[ring->sides[i].segments] = ring->sides[(i + 1) % side_count].points[0];
}

/* The sides run from (0, 1) to (0, 0), to (1, 0), and back by way of (1, 1) or straight. */
static void make_outer_ring(struct tess_patch *patch, struct ring *ring, const struct tess_mode *mode,
                            const struct tess_levels *levels)
{
    unsigned side_count = mode->domain == TESS_QUADS ? 4 : 3;
    for (unsigned side = 0; side < side_count; side++) {
        struct subdivision cut;
        subdivide(&cut, levels->outer[side], mode->spacing);
        ring->sides[side].segments = cut.segments;
        for (unsigned i = 0; i < cut.segments; i++) {
            uint32_t at = cut.at[i];
            const uint32_t u[] = {0, at, side_count == 4 ? ONE : ONE - at, ONE - at}, v[] = {ONE - at, 0, at, ONE};
            ring->sides[side].points[i] = add_point(patch, u[side], v[side]);
        }
    }
    close_ring(ring, side_count);
}

static void make_triangle_ring(struct tess_patch *patch, struct ring *ring, const struct subdivision *cut,
                               unsigned depth)
{
    unsigned segments = cut->segments - 2 * depth;
    uint32_t inset = (2 * cut->at[depth] + 1) / 3;
    uint16_t center = segments ? 0 : add_point(patch, ONE / 3, ONE / 3);
    for (unsigned side = 0; side < 3; side++) {
        ring->sides[side] = (struct side){segments, {center}};
        for (unsigned i = 0; i < segments; i++) {
            uint32_t near = cut->at[depth + i] - (cut->at[depth] - inset), far = ONE - inset - near;
            const uint32_t u[] = {inset, near, far}, v[] = {far, inset, near};
            ring->sides[side].points[i] = add_point(patch, u[side], v[side]);
        }
    }
    close_ring(ring, 3);
}

static void generate_triangles(struct tess_patch *patch, const struct tess_mode *mode, const struct tess_levels *levels)
{
    struct subdivision cut;
    struct ring rings[2], *outer = &rings[0], *inner = &rings[1];
    subdivide_inside(&cut, levels->inner[0], mode->spacing);
    make_outer_ring(patch, outer, mode, levels);
    for (unsigned depth = 1; 2 * depth <= cut.segments; depth++) {
        make_triangle_ring(patch, inner, &cut, depth);
        for (unsigned side = 0; side < 3; side++)
            stitch(patch, &outer->sides[side], &inner->sides[side]);
        SWAP(outer, inner);
    }
    if (cut.segments % 2)
        add_triangle(patch, outer->sides[0].points[0], outer->sides[1].points[0], outer->sides[2].points[0]);
}

/* The inner points of a quad are a grid, row by row from `first` on. */
static void make_quad_ring(struct ring *ring, unsigned first, unsigned u_segments, unsigned v_segments, unsigned depth)
{
    int row = u_segments - 1, point = first + (v_segments - depth - 1) * row + depth - 1;
    const int steps[] = {-row, 1, row, -1};
    for (unsigned side = 0; side < 4; side++) {
        unsigned segments = (side % 2 ? u_segments : v_segments) - 2 * depth;
        ring->sides[side].segments = segments;
        for (unsigned i = 0; i <= segments; i++)
            ring->sides[side].points[i] = point + (int)i * steps[side];
        point += (int)segments * steps[side];
    }
}

/* Fills a ring that is one segment wide, along the side `along`. */
static void fill_strip(struct tess_patch *patch, const struct ring *ring, unsigned along)
{
    unsigned segments = ring->sides[along].segments;
    uint16_t opposite[TESS_MAX_LEVEL + 1];
    for (unsigned i = 0; i <= segments; i++)
        opposite[i] = ring->sides[along + 2].points[segments - i];
    struct stitcher stitcher = {patch, ring->sides[along].points, opposite};
    for (unsigned i = 0; i < segments; i++) {
        bool is_middle = along == 0 && 2 * i + 1 == segments;
        step_inner(&stitcher, is_middle);
        step_outer(&stitcher, true);
        step_inner(&stitcher, !is_middle);
    }
}

static void generate_quads(struct tess_patch *patch, const struct tess_mode *mode, const struct tess_levels *levels)
{
    struct subdivision u, v;
    struct ring rings[2], *outer = &rings[0], *inner = &rings[1];
    subdivide_inside(&u, levels->inner[0], mode->spacing);
    subdivide_inside(&v, levels->inner[1], mode->spacing);
    make_outer_ring(patch, outer, mode, levels);
    unsigned first = patch->point_count, narrowest = MIN(u.segments, v.segments);
    for (unsigned row = 1; row < v.segments; row++) {
        for (unsigned column = 1; column < u.segments; column++)
            add_point(patch, u.at[column], v.at[row]);
    }
    for (unsigned depth = 1; 2 * depth <= narrowest; depth++) {
        make_quad_ring(inner, first, u.segments, v.segments, depth);
        for (unsigned side = 0; side < 4; side++)
            stitch(patch, &outer->sides[side], &inner->sides[side]);
        SWAP(outer, inner);
    }
    if (narrowest % 2)
        fill_strip(patch, outer, u.segments > v.segments);
}

static void generate_isolines(struct tess_patch *patch, const struct tess_mode *mode, const struct tess_levels *levels)
{
    struct subdivision lines, along;
    subdivide(&lines, levels->outer[0], TESS_EQUAL);
    subdivide(&along, levels->outer[1], mode->spacing);
    for (unsigned line = 0; line < lines.segments; line++) {
        uint16_t point = add_point(patch, 0, lines.at[line]);
        for (unsigned i = 1; i <= along.segments; i++) {
            patch->indices[patch->index_count++] = point;
            patch->indices[patch->index_count++] = point = add_point(patch, along.at[i], lines.at[line]);
        }
    }
}

void tess_generate(struct tess_patch *patch, const struct tess_mode *mode, const struct tess_levels *levels)
{
    patch->point_count = patch->index_count = 0;
    switch (mode->domain) {
    case TESS_TRIANGLES: generate_triangles(patch, mode, levels); break;
    case TESS_QUADS: generate_quads(patch, mode, levels); break;
    case TESS_ISOLINES: generate_isolines(patch, mode, levels); break;
    }
    if (mode->points) {
        for (patch->index_count = 0; patch->index_count < patch->point_count; patch->index_count++)
            patch->indices[patch->index_count] = patch->index_count;
    } else if (mode->domain != TESS_ISOLINES && !mode->clockwise) {
        for (uint32_t i = 0; i < patch->index_count; i += 3)
            SWAP(patch->indices[i + 1], patch->indices[i + 2]);
    }
}
