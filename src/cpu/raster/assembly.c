/* Turns ranges of indices into primitives, for every topology and with primitive restart. */
#include "cpu/raster/assembly.h"

/* A strip is followed this far beyond a piece, to finish its last primitive and to see whether another comes. */
enum { LOOKAHEAD = 40 };

/* The part of one strip, or of a whole list, that is in a piece. Numbers count its primitives. */
struct strip {
    uint32_t start;
    uint32_t first, end, total;
};

struct walk {
    const struct raster_vertex_draw *draw;
    struct raster_topology topology;
    uint32_t position, end, strip_start;
};

uint32_t raster_draw_length(const struct raster_vertex_draw *draw)
{
    const struct vk_draw *arguments = &draw->arguments;
    if (!arguments->indexed)
        return arguments->count;
    uint64_t available = draw->streams->indices.size >> lowest_bit(draw->streams->index_size | 4);
    return arguments->first < available ? MIN(arguments->count, available - arguments->first) : 0;
}

static const void *first_index(const struct raster_vertex_draw *draw)
{
    const struct raster_streams *streams = draw->streams;
    return (const uint8_t *)(uintptr_t)streams->indices.address + (size_t)draw->arguments.first * streams->index_size;
}

static inline uint32_t read_index(const void *indices, uint32_t size, size_t position)
{
    if (size == sizeof(uint32_t))
        return ((const uint32_t *)indices)[position];
    return size == sizeof(uint16_t) ? ((const uint16_t *)indices)[position] : ((const uint8_t *)indices)[position];
}

static uint32_t find_strip_end(const struct walk *walk)
{
    const struct raster_vertex_draw *draw = walk->draw;
    uint32_t length = raster_draw_length(draw);
    if (!draw->arguments.indexed || !draw->base.state->assembly.primitive_restart)
        return length;
    const void *indices = first_index(draw);
    uint32_t size = draw->streams->index_size, restart = bit_mask(8 * size);
    uint32_t position = walk->position, limit = MIN(length, (uint64_t)walk->end + LOOKAHEAD);
    while (position < limit && read_index(indices, size, position) != restart)
        position++;
    return position;
}

static bool next_strip(struct walk *walk, struct strip *strip)
{
    if (walk->position >= walk->end)
        return false;
    uint32_t start = walk->strip_start, stop = find_strip_end(walk);
    uint32_t corners = walk->topology.corners, step = walk->topology.step;
    strip->start = start;
    strip->total = stop - start < corners ? 0 : (stop - start - corners) / step + 1;
    strip->end = stop <= walk->end ? strip->total : MIN(strip->total, (walk->end - start - 1) / step + 1);
    strip->first = walk->position == start ? 0 : MIN(strip->end, (walk->position - start - 1) / step + 1);
    walk->position = stop < walk->end ? stop + 1 : walk->end;
    if (stop < walk->end)
        walk->strip_start = stop + 1;
    return true;
}

static struct walk start_walk(const struct raster_piece *piece)
{
    return (struct walk){(const struct raster_vertex_draw *)piece->draw,
                         raster_topology_of(&piece->draw->state->assembly), piece->begin, piece->end,
                         piece->strip_start};
}

void raster_skip_piece(struct raster_piece *piece)
{
    struct walk walk = start_walk(piece);
    for (struct strip strip; next_strip(&walk, &strip);)
        piece->first_primitive += strip.end - strip.first;
    piece->strip_start = walk.strip_start;
}

void raster_find_strips(const struct raster_piece *piece, struct raster_strips *strips)
{
    struct walk walk = start_walk(piece);
    *strips = (struct raster_strips){.is_cut = piece->begin || piece->end < raster_draw_length(walk.draw)};
    uint32_t count = 0;
    for (struct strip strip; next_strip(&walk, &strip);) {
        for (uint32_t number = strip.first; number < strip.end; number++, count++) {
            if (number)
                bitset_set(strips->continuing, count);
        }
    }
}

/* Each triangle starts with its provoking vertex, or ends with it, and keeps the strip's winding. */
static void place_triangle(uint32_t *positions, uint32_t number, bool fan, bool last_provokes)
{
    uint32_t odd = number % 2;
    if (fan) {
        positions[last_provokes ? 0 : 2] = 0;
        positions[last_provokes] = number + 1;
        positions[last_provokes + 1] = number + 2;
    } else {
        positions[0] = last_provokes ? number + odd : number;
        positions[1] = last_provokes ? number + 1 - odd : number + 1 + odd;
        positions[2] = last_provokes ? number + 2 : number + 2 - odd;
    }
}

static void place_adjacent_triangle(uint32_t *positions, uint32_t number, bool is_last, bool last_provokes)
{
    uint32_t base = 2 * number, before = number ? base - 2 : 1, after = is_last ? base + 5 : base + 6;
    const uint32_t orders[3][6] = {
        {base, before, base + 2, after, base + 4, base + 3},
        {base, base + 3, base + 4, after, base + 2, before},
        {base + 2, before, base, base + 3, base + 4, after},
    };
    memcpy(positions, orders[number % 2 ? 1 + last_provokes : 0], sizeof orders[0]);
}

/* Writes where each corner is in the strip. */
static void place_corners(const struct walk *walk, const struct strip *strip, uint32_t *positions)
{
    const struct raster_state *state = walk->draw->base.state;
    VkPrimitiveTopology topology = state->assembly.topology;
    for (uint32_t number = strip->first; number < strip->end; number++, positions += walk->topology.corners) {
        if (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP || topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN) {
            place_triangle(positions, number, topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, state->last_provokes);
        } else if (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY) {
            place_adjacent_triangle(positions, number, number + 1 == strip->total, state->last_provokes);
        } else {
            for (uint32_t corner = 0; corner < walk->topology.corners; corner++)
                positions[corner] = number + corner;
        }
    }
}

static void read_strip(const struct walk *walk, const struct strip *strip, uint32_t *restrict elements)
{
    const struct vk_draw *arguments = &walk->draw->arguments;
    const size_t count = (size_t)(strip->end - strip->first) * walk->topology.corners;
    const uint32_t size = walk->draw->streams->index_size, offset = arguments->vertex_offset;
    const void *indices = first_index(walk->draw);

    if (walk->topology.step == walk->topology.corners) {
        const size_t start = strip->start + (size_t)strip->first * walk->topology.step;
        const uint32_t first_vertex = arguments->first + start;
        for (size_t i = 0; i < count && !arguments->indexed; i++)
            elements[i] = first_vertex + (uint32_t)i;
        for (size_t i = 0; i < count && arguments->indexed; i++)
            elements[i] = read_index(indices, size, start + i) + offset;
        return;
    }
    place_corners(walk, strip, elements);
    for (size_t i = 0; i < count; i++) {
        uint32_t position = strip->start + elements[i];
        elements[i] = arguments->indexed ? read_index(indices, size, position) + offset : arguments->first + position;
    }
}

static uint32_t drop_adjacency(uint32_t *elements, uint32_t count, uint32_t corners)
{
    bool lines = corners == 4;
    uint32_t kept = corners / 2;
    for (uint32_t primitive = 0; primitive < count; primitive++) {
        for (uint32_t corner = 0; corner < kept; corner++)
            elements[primitive * kept + corner] = elements[primitive * corners + (lines ? corner + 1 : 2 * corner)];
    }
    return kept;
}

uint32_t raster_assemble(const struct raster_piece *piece, uint32_t *elements, uint32_t *corners)
{
    struct walk walk = start_walk(piece);
    uint32_t count = 0;
    for (struct strip strip; next_strip(&walk, &strip); count += strip.end - strip.first)
        read_strip(&walk, &strip, elements + (size_t)count * walk.topology.corners);
    *corners = walk.topology.corners;
    if (*corners > 3 && !piece->draw->state->pipeline->amplify)
        *corners = drop_adjacency(elements, count, *corners);
    return count;
}
