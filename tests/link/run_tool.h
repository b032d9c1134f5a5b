/* Runs scoria-compile as a user does, from the folder that holds the test shaders' SPIR-V. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "util/macros.h"

#include <cmocka.h>

/* Valid until the next run. */
struct tool_result {
    int status;
    const char *out, *err;
};

/* `command` is for the shell, where `compile` is the tool and $WORK an empty folder. No debug variable is inherited. */
struct tool_result run_tool(const char *command);

unsigned count_in(const char *text, const char *part);

#define assert_has(text, part) check_has(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_has(text, part, false, __FILE__, __LINE__)
void check_has(const char *text, const char *part, bool wanted, const char *file, int line);
