/* What the two halves of the shader generator share: random_values.c makes values, random_shader.c statements. */
#pragma once

#include "compiler/ir/builder.h"
#include "random.h"
#include "random_shader.h"

struct generator {
    struct ir_builder builder, *b;
    struct random random;
    unsigned features;    /* enum random_feature */
    ARRAY(ir_ref) values; /* the visible scalars; all count as integers or booleans */
    ir_ref inputs, outputs, index, private_offset;
    unsigned statements_left, depth;
    unsigned result_count; /* that the innermost loop's breaks pass */
    const struct shape *results;
    bool in_loop, all_active;
};

struct shape {
    unsigned components, bit_size;
};

unsigned generate_bit_size(struct generator *g);

/* A value that exists, a constant, or a conversion of one. */
ir_ref pick_value(struct generator *g, unsigned bit_size);
ir_ref pick_vector(struct generator *g, struct shape shape);

/* Makes the components of a value available to pick. */
void offer_value(struct generator *g, ir_ref value);

ir_ref generate_condition(struct generator *g);
ir_ref generate_integer(struct generator *g);
ir_ref generate_from_floats(struct generator *g);
ir_ref generate_subgroup_value(struct generator *g);
