/* Runs a pass by name, so that it can be printed, timed, skipped and checked. */
#pragma once

#include <stdatomic.h>

#include "compiler/ir/ir.h"
#include "util/debug.h"

/* Calls `pass(shader, ...)`, which returns whether it changed anything, and gives that result. */
#define IR_PASS(shader, ...) IR_PASS_EXPANDED(false, shader, __VA_ARGS__)

/* The same, for a pass that only improves the code, which NIR_SKIP may therefore leave out. */
#define IR_OPTIONAL_PASS(shader, ...) IR_PASS_EXPANDED(true, shader, __VA_ARGS__)

/* One place that runs a pass. The linker collects them into the list that NIR_SKIP and the time report need. */
struct ir_pass_site {
    const char *name;
    bool optional;
    atomic_uint runs, changes;
    atomic_ullong nanoseconds;
} __attribute__((aligned(32)));

struct ir_pass_run {
    struct ir_pass_site *site;
    struct ir_shader *shader;
    uint64_t fingerprint;
    uint64_t start, start_accounted; /* for the time spent outside inner passes */
    const char *text;                /* the shader before, for a diff */
};

enum { IR_PASS_WATCHERS = DEBUG_PRINT | DEBUG_DIFF | DEBUG_TIME | DEBUG_VALIDATE | DEBUG_SKIP };

/* Returns false if the pass is to be skipped. */
bool ir_pass_begin(struct ir_pass_run *run, struct ir_pass_site *site, struct ir_shader *shader);
void ir_pass_end(struct ir_pass_run *run, bool progress);

/* If validation is on, checks the shader and blames `step` for a fault. */
void ir_validate_after(struct ir_shader *shader, const char *step);

/* Whether a user means this pass: case and a leading "ir_" or "nir_" do not matter. */
bool ir_pass_is_named(const char *name, struct debug_item item);

#define IR_PASS_EXPANDED(is_optional, shader, pass, ...)                                                   \
    ({                                                                                                     \
        static struct ir_pass_site pass_site __attribute__((section("ir_passes"))) = {#pass, is_optional}; \
        struct ir_pass_run pass_run;                                                                       \
        bool pass_watched = debug_enabled(IR_PASS_WATCHERS);                                               \
        bool pass_progress = false;                                                                        \
        if (!pass_watched || ir_pass_begin(&pass_run, &pass_site, shader)) {                               \
            pass_progress = pass(shader, ##__VA_ARGS__);                                                   \
            if (pass_watched)                                                                              \
                ir_pass_end(&pass_run, pass_progress);                                                     \
        }                                                                                                  \
        pass_progress;                                                                                     \
    })
