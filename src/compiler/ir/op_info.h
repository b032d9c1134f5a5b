/* The description of an operation, as ops/generate_ops.py writes it from the tables. ops/schema.py has the meanings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ir_operand_kind {
    IR_OPERAND_NONE,
    IR_OPERAND_FLOAT,
    IR_OPERAND_INT,
    IR_OPERAND_UINT,
    IR_OPERAND_BOOL,
    IR_OPERAND_DEREF,
    IR_OPERAND_ANY,
};

/* Any other size is a number of bits, and any other shape a number of components. */
enum { IR_SIZE_N = 253, IR_SIZE_M, IR_SIZE_ANY };
enum { IR_SHAPE_SAME = 254, IR_SHAPE_ANY };

struct ir_operand {
    uint8_t kind; /* enum ir_operand_kind */
    uint8_t size, shape;
    bool optional;
};

struct ir_source_info {
    const char *name;
    struct ir_operand type;
};

struct ir_enum_info {
    const char *const *names; /* by value, or for flags by bit; NULL in gaps */
    uint32_t count;
    bool flags;
};

struct ir_attribute_info {
    const char *name;
    const struct ir_enum_info *values; /* NULL for a number */
};

struct ir_op_info {
    const char *name;
    const struct ir_source_info *srcs;
    const struct ir_attribute_info *attributes;
    uint16_t traits; /* enum ir_trait */
    uint8_t num_srcs;
    bool variadic; /* the last source stands for any number */
    uint8_t num_attributes;
    int16_t access_attribute; /* which attribute is `access`, or -1 */
    int16_t offset_source;    /* which source is the byte offset of a memory access, or -1 */
    struct ir_operand result;
};
