/* cmocka, with the headers that it needs first, and two targets at the extremes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "scoria/target.h"

static inline unsigned widen_all(UNUSED const struct ir_instr *instr, UNUSED unsigned bit_size)
{
    return 32;
}

static const struct target full_target = {
    .name = "full", .max_unrolled_size = 200, .max_select_size = 4, .max_indexed_size = 8, .max_access_bytes = 16};

static const struct target bare_target = {.name = "bare",
                                          .lowerings = UINT32_MAX,
                                          .widen = widen_all,
                                          .max_unrolled_size = 40,
                                          .max_select_size = 20,
                                          .max_indexed_size = 8,
                                          .max_access_bytes = 8};
