/* The state of a fragment routine while it is built, and the parts that it is built from. */
#pragma once

#include "cpu/raster/routines/common.h"
#include "cpu/raster/tile.h"

struct weights {
    ir_ref second, third; /* of the triangle's vertices */
    ir_ref q;             /* the first vertex's w divided by the fragment's */
};

/* Booleans for the samples that one run of the shader stands for. */
struct coverage {
    ir_ref samples[RASTER_MAX_SAMPLES];
};

struct fragment_routine {
    struct ir_builder *b;
    const struct cpu_graphics_pipeline *pipeline;
    const struct raster_fragment_key *key;
    struct cpu_resources resources;
    bool whole_windows, prepass;
    unsigned sample_count; /* in a `struct coverage` */
    unsigned together;     /* vectors that run interleaved */
    ir_ref tile;

    /* Of the current vector. */
    ir_ref triangle;                   /* its low bits */
    ir_ref offsets[CPU_MAX_WIDTH / 4]; /* in a plane: of each quad, or with whole windows of the first */
    ir_ref x, y;                       /* the pixels in the tile, as floats */
    ir_ref sample;                     /* with sample shading, else IR_NONE */
    ir_ref planes;                     /* `tile`, moved on by `sample` planes */
    struct weights weights;            /* with perspective, where the shader runs; IR_NONE if not needed */
    struct coverage rasterised;        /* before all tests */
    struct coverage coverage;          /* after those so far */
    ir_ref alive;                      /* whether any sample was left when the shader started */
    ir_ref demoted;                    /* a deref of a boolean, or IR_NONE */

    ir_ref colors[VK_MAX_COLOR_ATTACHMENTS][4], depth, stencil, sample_mask; /* the outputs, or IR_NONE */
};

#define TILE_FIELD(routine, name) raster_load_field((routine)->b, (routine)->tile, offsetof(struct raster_tile, name))

/* inputs.c */
ir_ref fragment_row(const struct fragment_routine *routine, unsigned row);
ir_ref fragment_is_front(const struct fragment_routine *routine);
/* The triangle's depth at one sample of a `struct coverage`. */
ir_ref fragment_depth(const struct fragment_routine *routine, unsigned sample);
ir_ref fragment_any_sample(const struct fragment_routine *routine, const struct coverage *coverage);
ir_ref fragment_is_helper(const struct fragment_routine *routine);
/* Sets `weights`, if the shader needs them. */
void fragment_prepare_inputs(struct fragment_routine *routine);
/* How much of the pixel a smooth line covers, or 1 for other primitives. */
ir_ref fragment_line_coverage(const struct fragment_routine *routine);
ir_ref fragment_load_input(const struct fragment_routine *routine, const struct ir_instr *instr);

/* planes.c. `sample` is one of a `struct coverage`. `old` is IR_NONE if the word has not been read. */
ir_ref fragment_read(const struct fragment_routine *routine, unsigned attachment, unsigned word, unsigned sample);
void fragment_write(const struct fragment_routine *routine, unsigned attachment, unsigned word, unsigned sample,
                    ir_ref old, ir_ref value, ir_ref enable);
/* `value` in the bits of `mask`, and `old` in the others. */
ir_ref fragment_merge_bits(struct ir_builder *b, ir_ref old, ir_ref value, ir_ref mask);

/* depth.c. Removes the samples that fail from `coverage`. */
void fragment_test_depth_and_stencil(const struct fragment_routine *routine, struct coverage *coverage, bool write);

/* blend.c */
void fragment_write_color(const struct fragment_routine *routine, unsigned attachment, const struct coverage *coverage);
