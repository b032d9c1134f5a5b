/* For a program that exports its own version of a library's function, which the driver then calls. */
#pragma once

#include <dlfcn.h>

#include "util/macros.h"

/* The library's own. */
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
