/* What happens to vertices on either side of the shaders: fetching attributes, and projecting positions. */
#include <float.h>

#include "cpu/raster/simd/vector.h"

void FOR_WIDTH(raster_fetch)(const struct raster_stream *stream, const uint32_t *elements, uint32_t count,
                             uint32_t *rows, size_t pitch)
{
    const ints limit = splat((int32_t)stream->count) ^ INT32_MIN;
    for (uint32_t i = 0; i < count; i += WIDTH, rows += pitch) {
        ints element = load(elements + i);
        uint32_t inside = lanes_less(element ^ INT32_MIN, limit);
        alignas(ints) uint32_t offsets[WIDTH];
        store(offsets, select_lanes(inside, (ints)((words)element * stream->stride), splat(0)));
        KEEP_IN_MEMORY(offsets);

        floats fetched[4];
        load_records(fetched, stream->address, offsets, 1);
        for (unsigned word = 0; word < 4; word++)
            ((floats *)rows)[word] = select_floats(inside, fetched[word], splat_float(0));
    }
}

static ints plane_bit(floats distance, unsigned plane)
{
    return (distance < 0) & (int32_t)BIT(plane);
}

/* The planes that each vertex is outside of. */
static ints classify(const struct raster_target *target, const floats *rows)
{
    floats x = rows[0], y = rows[1], z = rows[2], w = rows[3];
    ints planes = plane_bit(w + x, RASTER_PLANE_LEFT) | plane_bit(w - x, RASTER_PLANE_RIGHT) |
                  plane_bit(w + y, RASTER_PLANE_TOP) | plane_bit(w - y, RASTER_PLANE_BOTTOM);
    if (target->state->clips_depth) {
        planes |= plane_bit(target->state->negative_one_to_one ? w + z : z, RASTER_PLANE_NEAR);
        planes |= plane_bit(w - z, RASTER_PLANE_FAR);
    }
    for (unsigned i = 0; i < target->layout->distance_count; i++)
        planes |= plane_bit(rows[target->layout->distances[i]], RASTER_PLANE_DISTANCES + i);
    return planes;
}

static uint32_t lanes_within(floats value, floats low, floats high)
{
    return lanes_comparing(value, low, _CMP_GE_OQ) & lanes_comparing(value, high, _CMP_LE_OQ);
}

/* The arithmetic is that of clip.c, so that clipped triangles meet their neighbours. */
ALWAYS_INLINE void project_block(const struct raster_target *target, const floats *rows, floats record[4])
{
    const struct raster_viewport *viewport = target->viewport;
    const floats zero = splat_float(0), low = splat_float(RASTER_GUARD_MIN * RASTER_SUBPIXELS);
    const floats high = splat_float(RASTER_GUARD_MAX * RASTER_SUBPIXELS), most = splat_float(FLT_MAX);
    floats w = rows[3], inverse_w = 1 / w;
    for (unsigned axis = 0; axis < 3; axis++)
        record[axis] = multiply_add(rows[axis] * inverse_w, splat_float(viewport->scale[axis]),
                                    splat_float(viewport->offset[axis]));
    record[3] = inverse_w;

    uint32_t inside = lanes_comparing(inverse_w, zero, _CMP_GT_OQ) & lanes_within(record[0], low, high) &
                      lanes_within(record[1], low, high);
    if (target->state->shape != RASTER_SHAPE_TRIANGLE)
        inside &= lanes_within(rows[0], -w, w) & lanes_within(rows[1], -w, w);
    if (target->state->clips_depth)
        inside &= lanes_within(rows[2], target->state->negative_one_to_one ? -w : zero, w);
    else
        inside &= lanes_within(record[2], -most, most);
    for (unsigned i = 0; i < target->layout->distance_count; i++)
        inside &= lanes_comparing(rows[target->layout->distances[i]], zero, _CMP_GE_OQ);

    ints x = round_to_ints(record[0]), y = round_to_ints(record[1]);
    if (inside != ALL_LANES) {
        x = select_lanes(inside, x, splat(RASTER_UNPROJECTED));
        y = select_lanes(inside, y, classify(target, rows));
    }
    record[0] = (floats)x;
    record[1] = (floats)y;
}

void FOR_WIDTH(raster_project)(const struct raster_worker *worker)
{
    const struct raster_target *target = &worker->target;
    const floats *rows = (const floats *)target->mesh->vertices;
    const struct raster_layout *layout = target->layout;
    const size_t size = target->vertex_size, row_count = layout->row_count;
    const size_t varyings_end = RASTER_POSITION_ROWS + layout->varying_count,
                 size_row = layout->rows[IR_SLOT_POINT_SIZE][0];
    uint8_t *vertices = raster_at(worker, target->vertices);
    for (uint32_t left = DIV_ROUND_UP(target->mesh->vertex_count, WIDTH); left; left--) {
        floats record[4];
        project_block(target, rows, record);
        store_records(vertices, size, record);
        for (size_t row = RASTER_POSITION_ROWS; row < varyings_end; row += 4)
            store_records(vertices + row * sizeof(uint32_t), size, rows + row);
        if (target->state->shape == RASTER_SHAPE_POINT) {
            record[0] = size_row == RASTER_NO_ROW ? splat_float(1) : rows[size_row];
            store_records(vertices + varyings_end * sizeof(uint32_t), size, record);
        }
        rows += row_count;
        vertices += WIDTH * size;
    }
}
