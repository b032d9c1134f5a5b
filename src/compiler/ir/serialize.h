/* Linked shaders as flat data, for a device that compiles variants after its pipeline came from a cache. */
#pragma once

#include "compiler/ir/ir.h"
#include "util/blob.h"

/* The shader has no variables, as compiler_link() leaves it. */
void ir_write_shader(struct blob_writer *writer, const struct ir_shader *shader);

/* Makes a copy in the reader's arena. This trusts the data to come from ir_write_shader() of this build. */
struct ir_shader *ir_read_shader(struct blob_reader *reader, const struct target *target);
