/* The IR as text: all that follows a dump's header. What is printed parses back to the same IR.
 *
 *     scalar
 *     variable var_0 output [2]float32x4 "color" (slot=32, interpolation=flat, invariant)
 *     constant_data 0000803f 00000040
 *     main
 *         vec1 32 ssa_1 = load_const (0x40000000)
 *         vec4 32 ssa_2 = load_push_constant ssa_1 (align=4, access=constant)
 *         vec1 32 ssa_3 = extract ssa_2 (component=0)
 *         vec1 32 ssa_4 = fmul ssa_3, ssa_1 [exact]
 *         store_output value=ssa_4 (slot=32, component=0)
 *     end
 *
 * By hand, a value may have any name, "vec1" may be left out, and a constant may be a decimal integer or a float.
 */
#pragma once

#include <stdio.h>

#include "compiler/ir/ir.h"

struct ir_print_options {
    bool consts; /* show a constant at each use */
};

/* `options` may be NULL. */
void ir_print_code(FILE *file, const struct ir_shader *shader, const struct ir_print_options *options);

/* Reads into a new shader, and validates it. `text` ends with a zero and starts on line `first_line` of its file. Bad
 * text leaves through arena_fail(), with "LINE:COLUMN: cause". */
void ir_parse_code(struct ir_shader *shader, const char *text, unsigned first_line);

/* The words that the printer and the parser share. */
extern const struct ir_enum_info ir_flag_info, ir_mode_info;

struct ir_io_field {
    const char *name;
    uint8_t offset; /* of a byte in struct ir_io_info */
    bool is_flag;
    const struct ir_enum_info *values;
};

enum { IR_IO_FIELD_COUNT = 9 };
extern const struct ir_io_field ir_io_fields[IR_IO_FIELD_COUNT];
