/* The fixed-function tessellator. Where Vulkan leaves a choice, points and triangles are those of Direct3D 11, which
 * is what GPUs produce. */
#pragma once

#include "util/macros.h"

enum {
    TESS_MAX_LEVEL = 64,
    TESS_MAX_POINTS = (TESS_MAX_LEVEL + 1) * (TESS_MAX_LEVEL + 1),
    TESS_MAX_INDICES = 6 * TESS_MAX_LEVEL * TESS_MAX_LEVEL,
};

enum tess_domain { TESS_TRIANGLES, TESS_QUADS, TESS_ISOLINES };
enum tess_spacing { TESS_EQUAL, TESS_FRACTIONAL_ODD, TESS_FRACTIONAL_EVEN };

struct tess_mode {
    enum tess_domain domain;
    enum tess_spacing spacing;
    bool clockwise; /* with the origin of the domain at the upper left */
    bool points;
};

/* Clamped and rounded, in 16.16 fixed point, and zero where the domain has none. Equal bytes give equal patches. */
struct tess_levels {
    uint32_t outer[4], inner[2];
};

/* The coordinates are multiples of 2^-16, so that 1 - u and 1 - u - v are exact. */
struct tess_patch {
    uint32_t point_count, index_count;
    float u[TESS_MAX_POINTS], v[TESS_MAX_POINTS];
    uint16_t indices[TESS_MAX_INDICES];
};

/* The number of indices in a primitive. */
static inline unsigned tess_corners(const struct tess_mode *mode)
{
    return mode->points ? 1 : mode->domain == TESS_ISOLINES ? 2 : 3;
}

/* Takes the levels that a shader wrote. Returns false if they discard the patch. */
bool tess_round_levels(struct tess_levels *levels, const struct tess_mode *mode, const float outer[4],
                       const float inner[2]);

void tess_generate(struct tess_patch *patch, const struct tess_mode *mode, const struct tess_levels *levels);
