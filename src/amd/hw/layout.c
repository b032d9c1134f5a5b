/* Where the texels of an image lie in memory, on a chip with 16 pipes and 16 packers. */
#include "amd/hw/layout.h"

enum { ELEMENT_SIZES = 5, MICRO_BLOCK_LOG2 = 8 };

/* For elements of 1 to 16 bytes: each address bit above the element's own, as the coordinate bits that are XORed. */
/* clang-format off */
static const struct pattern {
    enum amd_swizzle_mode mode;
    unsigned samples;
    bool thick;
    const char *bits[ELEMENT_SIZES];
} patterns[] = {
    {AMD_SWIZZLE_64K_R_X, 1, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 y4x8y8 z3x4y4 z2y5x7 z1x5y7 x6 x7 y7x8 z0x6y6",
        "x0 x1 x2 y0 y1 y2 x3 y4x8y8 z3x4y4 z2y5x7 z1x5y7 y3 x6 x7y7 z0x6y6",
        "x0 x1 y0 y1 x2 y2 y4x8y8 z3x4y4 z2y5x7 z1x5y7 x3 y3 x6y7 z0x6y6",
        "x0 y0 x1 x2 y1 y4x8y8 z3x4y4 z2y5x7 z1x5y7 y2 x3 y3x7 z0x6y6",
        "x0 y0 x1 y1 y4x8y8 z2x4y4 z1y5x7 z0x5y7 x2 x3 y3x6 y2x6y6"}},
    {AMD_SWIZZLE_64K_R_X, 2, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 y4x8y8 z3x4y4 z2y5x7 z1x5y7 x6 y7 s0x7y8 z0x6y6",
        "x0 x1 x2 y0 y1 y2 x3 y4x8y8 z3x4y4 z2y5x7 z1x5y7 y3 x6 s0x7y7 z0x6y6",
        "x0 x1 y0 y1 x2 y2 y4x8y8 z3x4y4 z2y5x7 z1x5y7 x3 y3 s0x6y7 z0x6y6",
        "x0 y0 x1 x2 y1 y4x8y8 z2x4y4 z1y5x7 z0x5y7 y2 x3 y3x6 s0x6y6",
        "x0 y0 x1 y1 y4x8y8 z1x4y4 z0y5x7 s0x5y7 x2 x3 y3x6 y2x6y6"}},
    {AMD_SWIZZLE_64K_R_X, 4, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 y4x8y8 z2x4y4 z1y5x7 z0x5y7 x6 s0x7 s1y7x8 z3x6y6",
        "x0 x1 x2 y0 y1 y2 x3 y4x8y8 z2x4y4 z1y5x7 z0x5y7 y3 s0x7 s1y6x8 z3x6y6",
        "x0 x1 y0 y1 x2 y2 y4x8y8 z2x4y4 z1y5x7 z0x5y7 x3 y3 s0x6y7 s1x6y6",
        "x0 y0 x1 x2 y1 y4x8y8 z1x4y4 s1y5x7 z0x5y7 y2 x3 y3x6 s0x6y6",
        "x0 y0 x1 y1 y4x8y8 z0x4y4 s1y5x7 s0x5y7 x2 x3 y3x6 y2x6y6"}},
    {AMD_SWIZZLE_64K_R_X, 8, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 y4x8y8 z1x4y4 z0y5x7 z3x5y7 s0x6 s1y7 s2x7y8 z2x6y6",
        "x0 x1 x2 y0 y1 y2 x3 y4x8y8 z1x4y4 z0y5x7 z2x5y7 y3 s0x6 s1x7y7 s2x6y6",
        "x0 x1 y0 y1 x2 y2 y4x8y8 z1x4y4 z0y5x7 s2x5y7 x3 y3 s0x6y7 s1x6y6",
        "x0 y0 x1 x2 y1 y4x8y8 z0x4y4 s2y5x7 s1x5y7 y2 x3 y3x6 s0x6y6",
        "x0 y0 x1 y1 y4x8y8 s2x4y4 s1y5x7 s0x5y7 x2 x3 y3x6 y2x6y6"}},
    {AMD_SWIZZLE_64K_Z_X, 1, false, {
        "x0 y0 x1 y1 x2 y2 x3 y3 y4x8y8 z1x4y4 z0y5x7 x5y7 x6 x7 y7x8 x6y6",
        "x0 y0 x1 y1 x2 y2 x3 y4x8y8 z1x4y4 z0y5x7 x5y7 y3 x6 x7y7 x6y6",
        "x0 y0 x1 y1 x2 y2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 x6y7 x6y6",
        "x0 y0 x1 y1 x2 y4x8y8 z3x4y4 z2y5x7 z1x5y7 y2 x3 y3x7 z0x6y6",
        "x0 y0 x1 y1 y4x8y8 z2x4y4 z1y5x7 z0x5y7 x2 x3 y3x6 y2x6y6"}},
    {AMD_SWIZZLE_64K_Z_X, 2, false, {
        "s0 x0 y0 x1 y1 x2 y2 x3 y4x8y8 z1x4y4 z0y5x7 x5y7 y3 x6 x7y7 x6y6",
        "s0 x0 y0 x1 y1 x2 y2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 x6y7 x6y6",
        "s0 x0 y0 x1 y1 x2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 y2x6y7 x6y6",
        "s0 x0 y0 x1 y1 y4x8y8 z2x4y4 z1y5x7 z0x5y7 x3 y3 x2x6y7 y2x6y6",
        "s0 x0 y0 x1 y4x8y8 z1x4y4 z0y5x7 y1x5y7 x3 y3 x2x6y7 y2x6y6"}},
    {AMD_SWIZZLE_64K_Z_X, 4, false, {
        "s0 s1 x0 y0 x1 y1 x2 y2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 x6y7 x6y6",
        "s0 s1 x0 y0 x1 y1 x2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 y2y6x7 x6y6",
        "s0 s1 x0 y0 x1 y1 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 x2x6y7 y2x6y6",
        "s0 s1 x0 y0 x1 y4x8y8 z1x4y4 y1y5x7 z0x5y7 x3 y3 x2x6y7 y2x6y6",
        "s0 s1 x0 y0 y4x8y8 z0x4y4 y1y5x7 x1x5y7 x3 y3 x2x6y7 y2x6y6"}},
    {AMD_SWIZZLE_64K_Z_X, 8, false, {
        "s0 s1 s2 x0 y0 x1 y1 x2 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 y2x6y7 x6y6",
        "s0 s1 s2 x0 y0 x1 y1 y4x8y8 z1x4y4 z0y5x7 x5y7 x3 y3 x2x6y7 y2x6y6",
        "s0 s1 s2 x0 y0 x1 y4x8y8 z1x4y4 z0y5x7 y2x5y7 x3 y3 y1x6y7 x2x6y6",
        "s0 s1 s2 x0 y0 y4x8y8 z0x4y4 y1y5x7 x1x5y7 x3 y3 x2x6y7 y2x6y6",
        "s0 s1 s2 x0 y4x8y8 y0x4y4 y1y5x7 x1x5y7 x3 y3 x2x6y7 y2x6y6"}},
    {AMD_SWIZZLE_4K_S_X, 1, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 z3y4x7 z2x4y7 z1y5x6 z0x5y6",
        "x0 x1 x2 y0 y1 y2 x3 y3z3x7 z2x4y6 z1y4x6 z0x5y5",
        "x0 x1 y0 y1 y2 x2 y3z3x6 z2x3y6 z1y4x5 z0x4y5",
        "x0 y0 y1 x1 x2 y2z3x6 z2x3y5 z1y3x5 z0x4y4",
        "y0 y1 x0 x1 y2z3x5 x2z2y5 z1y3x4 z0x3y4"}},
    {AMD_SWIZZLE_4K_D_X, 1, false, {
        "x0 x1 x2 y1 y0 y2 x3 y3 z3y4x7 z2x4y7 z1y5x6 z0x5y6",
        "x0 x1 x2 y0 y1 y2 x3 y3z3x7 z2x4y6 z1y4x6 z0x5y5",
        "x0 x1 y0 y1 x2 y2 y3z3x6 z2x3y6 z1y4x5 z0x4y5",
        "x0 y0 x1 x2 y1 y2z3x6 z2x3y5 z1y3x5 z0x4y4",
        "x0 y0 x1 y1 y2z3x5 x2z2y5 z1y3x4 z0x3y4"}},
    {AMD_SWIZZLE_64K_S_X, 1, false, {
        "x0 x1 x2 x3 y0 y1 y2 y3 z3y4x7 z2x4y7 z1y5x6 z0x5y6 y6 x6 y7 x7",
        "x0 x1 x2 y0 y1 y2 x3 y3z3x7 z2x4y6 z1y4x6 z0x5y5 y5 x6 y6 x7",
        "x0 x1 y0 y1 y2 x2 y3z3x6 z2x3y6 z1y4x5 z0x4y5 y5 x5 y6 x6",
        "x0 y0 y1 x1 x2 y2z3x6 z2x3y5 z1y3x5 z0x4y4 y4 x5 y5 x6",
        "y0 y1 x0 x1 y2z3x5 x2z2y5 z1y3x4 z0x3y4 y4 x4 y5 x5"}},
    {AMD_SWIZZLE_64K_D_X, 1, false, {
        "x0 x1 x2 y1 y0 y2 x3 y3 z3y4x7 z2x4y7 z1y5x6 z0x5y6 y6 x6 y7 x7",
        "x0 x1 x2 y0 y1 y2 x3 y3z3x7 z2x4y6 z1y4x6 z0x5y5 y5 x6 y6 x7",
        "x0 x1 y0 y1 x2 y2 y3z3x6 z2x3y6 z1y4x5 z0x4y5 y5 x5 y6 x6",
        "x0 y0 x1 x2 y1 y2z3x6 z2x3y5 z1y3x5 z0x4y4 y4 x5 y5 x6",
        "x0 y0 x1 y1 y2z3x5 x2z2y5 z1y3x4 z0x3y4 y4 x4 y5 x5"}},
    {AMD_SWIZZLE_4K_S_X, 1, true, {
        "x0 x1 z0 y0 z1 y1 x2 z2 y2x6z6 x3y5z5 z3y4x5 y3x4z4",
        "x0 z0 y0 z1 y1 x1 z2 y2x5z6 x2y5z5 z3x4y4 x3y3z4",
        "x0 y0 z0 y1 x1 z1 y2x5z5 x2z4y5 z2x4y4 x3y3z3",
        "x0 z0 y0 x1 z1 y1x5z5 x2y4z4 z2y3x4 y2x3z3",
        "z0 y0 x0 z1 y1x4z5 x1y4z4 z2x3y3 x2y2z3"}},
    {AMD_SWIZZLE_64K_S_X, 1, true, {
        "x0 x1 z0 y0 z1 y1 x2 z2 y2x6z6 x3y5z5 z3y4x5 y3x4z4 x4 z4 y4 x5",
        "x0 z0 y0 z1 y1 x1 z2 y2x5z6 x2y5z5 z3x4y4 x3y3z4 x3 z4 y4 x4",
        "x0 y0 z0 y1 x1 z1 y2x5z5 x2z4y5 z2x4y4 x3y3z3 x3 z3 y4 x4",
        "x0 z0 y0 x1 z1 y1x5z5 x2y4z4 z2y3x4 y2x3z3 x3 z3 y3 x4",
        "z0 y0 x0 z1 y1x4z5 x1y4z4 z2x3y3 x2y2z3 x2 z3 y3 x3"}},
};
/* clang-format on */

/* The extents of a block of 256 bytes, and of the thick blocks, by element size. */
static const uint8_t thin_micro_log2[ELEMENT_SIZES][2] = {{4, 4}, {4, 3}, {3, 3}, {3, 2}, {2, 2}};
static const uint8_t thick_micro_log2[ELEMENT_SIZES][2] = {{3, 2}, {2, 2}, {2, 2}, {2, 1}, {1, 1}};
static const uint8_t thick_4k_log2[ELEMENT_SIZES][3] = {{4, 4, 4}, {3, 4, 4}, {3, 4, 3}, {3, 3, 3}, {2, 3, 3}};
static const uint8_t thick_64k_log2[ELEMENT_SIZES][3] = {{6, 5, 5}, {5, 5, 5}, {5, 5, 4}, {5, 4, 4}, {4, 4, 4}};

static bool is_thick(const struct amd_surface *surface)
{
    return surface->is_3d && surface->mode != AMD_SWIZZLE_LINEAR && surface->mode != AMD_SWIZZLE_64K_R_X &&
           surface->mode != AMD_SWIZZLE_64K_Z_X;
}

static bool read_pattern(const struct amd_surface *surface, struct amd_layout *layout)
{
    const struct pattern *pattern = patterns;
    while (pattern->mode != surface->mode || pattern->samples != surface->samples ||
           pattern->thick != is_thick(surface))
        if (++pattern == patterns + ARRAY_SIZE(patterns))
            return false;
    unsigned bit = layout->element_log2;
    for (const char *text = pattern->bits[layout->element_log2]; *text; text++) {
        if (*text == ' ')
            bit++;
        else if (*text >= 's')
            layout->flips[*text == 's' ? 3 : *text - 'x'][text[1] - '0'] |= BIT(bit);
    }
    layout->block_log2 = bit + 1;
    return true;
}

static void find_block_extent(const struct amd_surface *surface, struct amd_layout *layout)
{
    if (is_thick(surface)) {
        memcpy(layout->extent_log2, (layout->block_log2 == 16 ? thick_64k_log2 : thick_4k_log2)[layout->element_log2],
               3);
        return;
    }
    unsigned samples_log2 = log2_floor(surface->samples);
    unsigned area_log2 = layout->block_log2 - layout->element_log2 - samples_log2;
    layout->extent_log2[0] = (area_log2 + (samples_log2 % 2 == 0)) / 2;
    layout->extent_log2[1] = area_log2 - layout->extent_log2[0];
}

/* Memory is laid out for sizes that round up, although sampling rounds them down. */
static uint32_t minify(uint32_t size, unsigned level)
{
    return DIV_ROUND_UP(size, BIT(level));
}

static unsigned tail_capacity(const struct amd_surface *surface, const struct amd_layout *layout)
{
    unsigned log2 = layout->block_log2 - (is_thick(surface) ? (layout->block_log2 - MICRO_BLOCK_LOG2) / 3 : 0);
    return log2 < 12 ? 1 + BIT(log2 - 9) : log2 - 4;
}

/* The first of the levels that share a block. Each fits in half of one. */
static unsigned find_tail(const struct amd_surface *surface, struct amd_layout *layout)
{
    if (surface->levels == 1 || surface->mode == AMD_SWIZZLE_LINEAR)
        return surface->levels;
    uint8_t *limit_log2 = memcpy(layout->tail_log2, layout->extent_log2, sizeof layout->tail_log2);
    limit_log2[is_thick(surface) && layout->block_log2 % 3 == 0]--;
    /* Small depth elements enter the tail where 32-bit ones do, so that depth and stencil agree. */
    if (surface->mode == AMD_SWIZZLE_64K_Z_X && layout->element_log2 < 2)
        for (unsigned axis = 0; axis < 2; axis++)
            limit_log2[axis] -= thin_micro_log2[layout->element_log2][axis] - thin_micro_log2[2][axis];
    unsigned level = 0;
    while (level < surface->levels &&
           (minify(surface->width, level) > BIT(limit_log2[0]) || minify(surface->height, level) > BIT(limit_log2[1]) ||
            surface->levels - level > tail_capacity(surface, layout)))
        level++;
    return level;
}

/* The tail's last seven places are micro blocks in a row, and earlier ones double. Micro blocks are in Morton order. */
static struct amd_level place_in_tail(const struct amd_surface *surface, const struct amd_layout *layout,
                                      unsigned index)
{
    const uint8_t *micro_log2 = (is_thick(surface) ? thick_micro_log2 : thin_micro_log2)[layout->element_log2];
    unsigned from_end = tail_capacity(surface, layout) - 1 - index;
    struct amd_level level = {.pitch = 1};
    for_each_bit (bit, from_end > 6 ? BIT(from_end - 4) : from_end) {
        if (bit % 2)
            level.tail_x |= BIT(bit / 2 + micro_log2[0]);
        else
            level.tail_y |= BIT(bit / 2 + micro_log2[1]);
    }
    return level;
}

bool amd_compute_layout(const struct amd_surface *surface, struct amd_layout *layout)
{
    *layout = (struct amd_layout){.element_log2 = log2_floor(surface->element_size)};
    if (!is_power_of_two(surface->element_size) || layout->element_log2 >= ELEMENT_SIZES ||
        surface->levels > AMD_MAX_LEVELS)
        return false;
    if (surface->mode == AMD_SWIZZLE_LINEAR && surface->samples == 1) {
        layout->block_log2 = MICRO_BLOCK_LOG2;
        layout->extent_log2[0] = MICRO_BLOCK_LOG2 - layout->element_log2;
        for (unsigned bit = 0; bit < layout->extent_log2[0]; bit++)
            layout->flips[0][bit] = BIT(bit + layout->element_log2);
    } else if (read_pattern(surface, layout)) {
        find_block_extent(surface, layout);
    } else {
        return false;
    }

    /* The smallest level comes first. */
    const unsigned tail = layout->first_in_tail = find_tail(surface, layout);
    for (unsigned level = tail; level < surface->levels; level++)
        layout->levels[level] = place_in_tail(surface, layout, level - tail);
    uint64_t blocks = tail < surface->levels;
    for (unsigned level = tail; level-- > 0;) {
        uint32_t pitch = minify(surface->pitch ?: minify(surface->width, level), layout->extent_log2[0]);
        layout->levels[level] = (struct amd_level){.offset = blocks << layout->block_log2, .pitch = pitch};
        blocks += (uint64_t)pitch * minify(minify(surface->height, level), layout->extent_log2[1]);
    }
    layout->slab_size = blocks << layout->block_log2;
    return true;
}

uint64_t amd_element_address(const struct amd_layout *layout, uint64_t base, unsigned level,
                             const uint32_t at[AMD_AXES])
{
    const struct amd_level *place = &layout->levels[level];
    const uint32_t shifted[AMD_AXES] = {at[0] + place->tail_x, at[1] + place->tail_y, at[2], at[3]};
    uint64_t address = base;
    for (unsigned axis = 0; axis < AMD_AXES; axis++)
        for_each_bit (bit, shifted[axis] % BIT(AMD_PATTERN_BITS))
            address ^= layout->flips[axis][bit];
    uint64_t block = (uint64_t)(at[1] >> layout->extent_log2[1]) * place->pitch + (at[0] >> layout->extent_log2[0]);
    return address + (at[2] >> layout->extent_log2[2]) * layout->slab_size + place->offset +
           (block << layout->block_log2);
}

uint64_t amd_level_address(const struct amd_layout *layout, uint64_t base, unsigned level, uint32_t layer)
{
    for_each_bit (bit, layer % BIT(AMD_PATTERN_BITS))
        base ^= layout->flips[2][bit];
    return base + (layer >> layout->extent_log2[2]) * layout->slab_size + layout->levels[level].offset;
}
