/* Inputs and outputs, as interface.c splits them. */
#pragma once

#include "compiler/spirv/reader.h"

/* A part of a SPIR-V variable: an IR variable, a system value, or a list of smaller parts. */
struct spirv_interface {
    const struct spirv_type *type; /* without the array of vertices */
    const char *name;
    enum ir_mode mode;
    uint32_t vertices; /* the length of that array, or 0 */
    struct spirv_decorations decorations;
    struct spirv_interface *parts;
    uint32_t variable; /* one more than its index, once it is used */
};

/* Where a part without smaller ones is. */
struct ir_io_info spirv_locate_interface(struct spirv_reader *r, const struct spirv_interface *node);

void spirv_capture_output(struct spirv_reader *r, const struct spirv_interface *root);
