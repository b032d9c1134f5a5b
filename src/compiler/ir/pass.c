/* What happens around a pass when a debug flag watches it. */
#include "compiler/ir/pass.h"

#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

#include "compiler/ir/diff.h"
#include "compiler/ir/dump.h"
#include "compiler/ir/header.h"
#include "compiler/ir/validate.h"
#include "util/clock.h"

/* The linker's bounds of the section; absent from a program that runs no pass. */
extern struct ir_pass_site __start_ir_passes[] __attribute__((weak, visibility("hidden")));
extern struct ir_pass_site __stop_ir_passes[] __attribute__((weak, visibility("hidden")));

#define for_each_site(site) for (struct ir_pass_site *site = __start_ir_passes; (site) < __stop_ir_passes; (site)++)

/* What this thread has charged to passes, or spent on watching them; and the shader as it last showed it. */
static _Thread_local uint64_t accounted_time, shown_fingerprint;

static struct debug_item without_prefix(struct debug_item item)
{
    size_t length = item.length > 4 && !strncasecmp(item.text, "nir_", 4)  ? 4
                    : item.length > 3 && !strncasecmp(item.text, "ir_", 3) ? 3
                                                                           : 0;
    return (struct debug_item){item.text + length, item.length - length};
}

bool ir_pass_is_named(const char *name, struct debug_item item)
{
    return debug_item_is(without_prefix(item), without_prefix((struct debug_item){name, strlen(name)}).text);
}

static bool is_skipped(const struct ir_pass_site *site)
{
    const char *list = site->optional ? debug_settings.skip : NULL;
    for (struct debug_item item; debug_list_next(&list, DEBUG_SEPARATORS, &item);) {
        if (ir_pass_is_named(site->name, item))
            return true;
    }
    return false;
}

/* The first site of the pass that `item` names. */
static struct ir_pass_site *find_site(struct debug_item item, bool only_optional)
{
    for_each_site (site) {
        if ((site->optional || !only_optional) && ir_pass_is_named(site->name, item))
            return site;
    }
    return NULL;
}

static struct ir_pass_site *first_site(const struct ir_pass_site *site, bool only_optional)
{
    return find_site((struct debug_item){site->name, strlen(site->name)}, only_optional);
}

static void list_optional_passes(void)
{
    flockfile(stderr);
    fputs("NIR_SKIP takes a list of:\n", stderr);
    for_each_site (site) {
        if (first_site(site, true) == site)
            fprintf(stderr, "  %s\n", site->name);
    }
    funlockfile(stderr);
}

__attribute__((constructor)) static void check_skipped_passes(void)
{
    const char *list = debug_settings.skip;
    for (struct debug_item item; debug_list_next(&list, DEBUG_SEPARATORS, &item);) {
        if (debug_item_is(item, "help"))
            list_optional_passes();
        else if (!find_site(item, false))
            debug_message("NIR_SKIP: there is no pass \"%.*s\"; NIR_SKIP=help lists them", (int)item.length, item.text);
        else if (!find_site(item, true))
            debug_message("NIR_SKIP: the pass \"%.*s\" is not optional, so it runs", (int)item.length, item.text);
    }
}

/* Adds up the sites of each pass in the first of them. */
static void merge_sites(void)
{
    for_each_site (site) {
        struct ir_pass_site *first = first_site(site, false);
        if (first != site) {
            first->runs += atomic_exchange(&site->runs, 0);
            first->changes += atomic_exchange(&site->changes, 0);
            first->nanoseconds += atomic_exchange(&site->nanoseconds, 0);
        }
    }
}

static struct ir_pass_site *slowest_site(void)
{
    struct ir_pass_site *slowest = NULL;
    for_each_site (site) {
        if (site->runs && (!slowest || site->nanoseconds > slowest->nanoseconds))
            slowest = site;
    }
    return slowest;
}

__attribute__((destructor)) static void report_time(void)
{
    struct debug_dump dump;
    if (!debug_enabled(DEBUG_TIME) || !slowest_site() || !debug_dump_begin(&dump))
        return;
    merge_sites();
    fprintf(dump.file, "/// time by pass\n%-36s %8s %8s %12s\n", "pass", "runs", "changes", "microseconds");
    uint64_t total = 0;
    for (struct ir_pass_site *site; (site = slowest_site()); site->runs = 0) {
        fprintf(dump.file, "%-36s %8u %8u %12.1f\n", site->name, site->runs, site->changes, site->nanoseconds / 1e3);
        total += site->nanoseconds;
    }
    fprintf(dump.file, "%-54s %12.1f\n", "total", total / 1e3);
    debug_dump_end(&dump, "time.txt");
}

static uint64_t hash_function(const struct ir_function *function, uint64_t hash)
{
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        uint64_t words[4] = {instr->op, instr->bit_size, instr->components, instr->flags & ~IR_DIVERGENT};
        hash = XXH3_64bits_withSeed(words, sizeof words, hash);
        hash = XXH3_64bits_withSeed(instr->src, instr->num_srcs * sizeof *instr->src, hash);
        if (instr->op == IR_OP_LOAD_CONST && instr->components > 1)
            hash = XXH3_64bits_withSeed(instr->values, instr->components * sizeof *instr->values, hash);
        else if (instr->op == IR_OP_LOAD_CONST)
            hash = XXH3_64bits_withSeed(&instr->value, sizeof instr->value, hash);
        else
            hash = XXH3_64bits_withSeed(instr->attr, ir_op_infos[instr->op].num_attributes * sizeof(uint32_t), hash);
    }
    return hash;
}

/* Changes when the code or the variables do. */
static uint64_t fingerprint(const struct ir_shader *shader)
{
    uint64_t hash = hash_function(&shader->main, (uintptr_t)shader);

    array_for_each (variable, &shader->variables) {
        if (variable->mode != IR_MODE_REMOVED)
            hash = XXH3_64bits_withSeed(&variable->mode, sizeof variable->mode, hash);
    }
    return hash;
}

static bool is_shown(const struct ir_shader *shader)
{
    return ir_dump_wanted(shader, debug_enabled(DEBUG_DIFF) ? DEBUG_DIFF : DEBUG_PRINT);
}

bool ir_pass_begin(struct ir_pass_run *run, struct ir_pass_site *site, struct ir_shader *shader)
{
    if (is_skipped(site))
        return false;
    uint64_t entry = clock_now();
    *run = (struct ir_pass_run){.site = site, .shader = shader};
    if (is_shown(shader) || debug_enabled(DEBUG_VALIDATE))
        run->fingerprint = fingerprint(shader);
    if (ir_dump_wanted(shader, DEBUG_DIFF))
        run->text = ir_shader_to_text(shader);
    run->start = clock_now();
    accounted_time += run->start - entry;
    run->start_accounted = accounted_time;
    return true;
}

static void show(const struct ir_pass_run *run)
{
    struct debug_dump dump;
    if (run->text) {
        const char *text = ir_shader_to_text(run->shader);
        struct ir_diff diff = ir_diff(run->shader->arena, run->text, text);
        if (ir_dump_begin(&dump, run->shader, DEBUG_DIFF, run->site->name)) {
            ir_print_diff(dump.file, &diff);
            ir_dump_end(&dump, run->shader);
        }
    } else if (ir_dump_begin(&dump, run->shader, DEBUG_PRINT, run->site->name)) {
        ir_print_shader(dump.file, run->shader);
        ir_dump_end(&dump, run->shader);
    }
}

void ir_validate_after(struct ir_shader *shader, const char *step)
{
    const char *fault = debug_enabled(DEBUG_VALIDATE) ? ir_find_fault(shader) : NULL;
    if (fault)
        arena_fail(shader->arena, "invalid IR after %s: %s", step, fault);
}

static void inspect(const struct ir_pass_run *run, bool progress)
{
    struct ir_shader *shader = run->shader;
    uint64_t after = fingerprint(shader);
    if (after == run->fingerprint)
        return;
    /* A pass that is made of others has nothing to add to what the last of them showed. */
    if (is_shown(shader) && after != shown_fingerprint) {
        show(run);
        shown_fingerprint = after;
    }
    ir_validate_after(shader, run->site->name);
    if (!progress && debug_enabled(DEBUG_VALIDATE))
        arena_fail(shader->arena, "%s changed the shader but reported no progress", run->site->name);
}

void ir_pass_end(struct ir_pass_run *run, bool progress)
{
    run->site->nanoseconds += clock_now() - run->start - (accounted_time - run->start_accounted);
    run->site->runs++;
    run->site->changes += progress;
    if (is_shown(run->shader) || debug_enabled(DEBUG_VALIDATE))
        inspect(run, progress);
    accounted_time = run->start_accounted + clock_now() - run->start;
}
