/* The dumps of one shader that the debug flags ask for. Each goes out in one piece, under a "/// title" line. */
#pragma once

#include "compiler/ir/ir.h"
#include "util/debug.h"

bool ir_dump_selects(const struct ir_shader *shader, enum debug_flag flag);

/* Whether `flag` is on, and the stage flags, print_internal and the filter let this shader through. */
static inline bool ir_dump_wanted(const struct ir_shader *shader, enum debug_flag flag)
{
    return debug_enabled(flag) && ir_dump_selects(shader, flag);
}

/* For the front end, once the shader has its stage and name: sets source_sha1 if a dump may need it, and dumps the
 * SPIR-V. */
void ir_dump_source(struct ir_shader *shader, const uint32_t *words, size_t word_count);

/* Dumps the IR if `flag` is wanted: DEBUG_LOADED_IR from the front end, DEBUG_FINAL_IR just before selection. */
void ir_dump_shader(struct ir_shader *shader, enum debug_flag flag);

/* For anything else, such as the disassembly:
 *
 *     struct debug_dump dump;
 *     if (ir_dump_begin(&dump, shader, DEBUG_DISASSEMBLY, "disassembly")) {
 *         print(dump.file, code);
 *         ir_dump_end(&dump, shader);
 *     }
 */
bool ir_dump_begin(struct debug_dump *dump, const struct ir_shader *shader, enum debug_flag flag, const char *title);
void ir_dump_end(struct debug_dump *dump, const struct ir_shader *shader);

struct ir_statistic {
    const char *name; /* "instructions", "code_bytes", "spills", ... */
    uint64_t value;
};

/* Prints "name: value" lines, if DEBUG_STATS is wanted. */
void ir_dump_statistics(const struct ir_shader *shader, const struct ir_statistic *statistics, unsigned count);
