/* What the back end's tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "util/arena.h"

/* Seeded by srandom(). */
static inline unsigned below(unsigned limit)
{
    return random() % limit;
}
