/* The inside of a sampling routine: sample.c picks levels, footprint.c reads the texels in one, and filter.c weighs
 * them. */
#pragma once

#include "cpu/shader/cube.h"
#include "cpu/shader/format.h"
#include "cpu/shader/texel.h"

struct cpu_sampling {
    const struct cpu_access *access;
    struct ir_builder *b;
    unsigned dimensions; /* that are filtered; a cube has two */
    bool cube, seamless, gathers;
    bool linear; /* some lanes may read two texels on each axis */
    bool packed; /* see struct cpu_color */

    /* What does not apply is IR_NONE. */
    ir_ref coord[3], offset[3], compare;
    ir_ref layer; /* for a cube, that of its first face */
    struct cpu_cube_face face;
    ir_ref nearest; /* the lanes that read one texel although others are linear */
};

/* Four floats, or four integers. Where all channels are 8-bit unorm or sRGB, it is packed instead: the texel's even
 * bytes in the first value and its odd ones in the second, as 16-bit numbers with eight bits of fraction. */
struct cpu_color {
    ir_ref values[4];
};

static inline unsigned cpu_color_count(const struct cpu_sampling *sampling)
{
    return sampling->packed ? 2 : 4;
}

enum { CPU_MAX_FOOTPRINT = 8 };

/* The texels around a point. Bit i of an index picks the second texel on axis i. */
struct cpu_footprint {
    ir_ref words[CPU_MAX_FOOTPRINT][CPU_MAX_TEXEL_WORDS];
    ir_ref outside[CPU_MAX_FOOTPRINT]; /* where the border colour stands in; IR_NONE for nowhere */
    ir_ref fractions[3];               /* the lowest byte is the second texel's weight */
};

static inline unsigned cpu_footprint_size(const struct cpu_sampling *sampling)
{
    return sampling->linear ? BIT(sampling->dimensions) : 1;
}

bool cpu_sampling_has_border(const struct cpu_sampling *sampling);
/* Does the part of wrapping the coordinates that is the same for all levels. */
void cpu_fold_coordinates(struct cpu_sampling *sampling);
/* `level` is a uniform number, or IR_NONE for the first. */
struct cpu_footprint cpu_read_footprint(const struct cpu_sampling *sampling, ir_ref level);

struct cpu_color cpu_filter_level(const struct cpu_sampling *sampling, ir_ref level);
/* The lowest byte of `fraction` is the second colour's weight. */
struct cpu_color cpu_mix_colors(const struct cpu_sampling *sampling, const struct cpu_color *first,
                                const struct cpu_color *second, ir_ref fraction);
void cpu_unpack_color(const struct cpu_sampling *sampling, const struct cpu_color *color, ir_ref values[4]);
void cpu_gather(const struct cpu_sampling *sampling, unsigned component, ir_ref results[4]);

void cpu_emit_sample(const struct cpu_access *access, ir_ref results[4]);
