/* The table of debug flags, and the reading of the variables that set them. */
#include "util/debug.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

/* In the order of enum ir_stage. */
enum { VS = BIT(0), TCS = BIT(1), TES = BIT(2), GS = BIT(3), FS = BIT(4), CS = BIT(5), TS = BIT(6), MS = BIT(7) };
enum { ALL_STAGES = 0xff };

enum { CODE = DEBUG_FINAL_IR | DEBUG_DISASSEMBLY };

struct flag {
    const char *names[4]; /* the spellings in each enum debug_variable, separated by spaces */
    uint32_t set;
    uint8_t stages;
    const char *help;
    uint32_t clear;
};

static const char *const variable_names[] = {"NIR_DEBUG", "SCORIA_DEBUG", "RADV_DEBUG", "INTEL_DEBUG"};

static const struct flag flags[] = {
    {{"print"}, DEBUG_PRINT, ALL_STAGES, "print the shader after every pass that changes it"},
    {{"print_vs"}, DEBUG_PRINT, VS, "likewise, for vertex shaders"},
    {{"print_tcs"}, DEBUG_PRINT, TCS, "likewise, for tessellation control shaders"},
    {{"print_tes"}, DEBUG_PRINT, TES, "likewise, for tessellation evaluation shaders"},
    {{"print_gs"}, DEBUG_PRINT, GS, "likewise, for geometry shaders"},
    {{"print_fs"}, DEBUG_PRINT, FS, "likewise, for fragment shaders"},
    {{"print_cs"}, DEBUG_PRINT, CS, "likewise, for compute shaders"},
    {{"print_ts"}, DEBUG_PRINT, TS, "likewise, for task shaders"},
    {{"print_ms"}, DEBUG_PRINT, MS, "likewise, for mesh shaders"},
    {{"diff"}, DEBUG_DIFF, 0, "print only the lines that each pass changes"},
    {{"print_consts print_const"}, DEBUG_CONSTANTS, 0, "show a constant's value at each use"},
    {{"print_internal", NULL, "metashaders", "blorp"}, DEBUG_INTERNAL, 0, "dump the driver's own shaders too"},
    {{"time"}, DEBUG_TIME, 0, "report the time spent in each pass, at exit"},
    {{"validate", NULL, "checkir"}, DEBUG_VALIDATE, 0, "check the IR after every pass, as debug builds do"},
    {{"novalidate"}, 0, 0, "do not check the IR", DEBUG_VALIDATE},

    {{NULL, "spirv", "spirv"}, DEBUG_SPIRV, 0, "dump each shader's SPIR-V"},
    {{NULL, "preoptir", "preoptir"}, DEBUG_LOADED_IR, 0, "dump the IR before the first pass"},
    {{NULL, "shaders", "shaders", "shaders"}, CODE, ALL_STAGES, "dump the final IR and the disassembly"},
    {{NULL, NULL, NULL, "vs"}, CODE, VS, "likewise, for vertex shaders"},
    {{NULL, NULL, NULL, "tcs hs"}, CODE, TCS, "likewise, for tessellation control shaders"},
    {{NULL, NULL, NULL, "tes ds"}, CODE, TES, "likewise, for tessellation evaluation shaders"},
    {{NULL, NULL, NULL, "gs"}, CODE, GS, "likewise, for geometry shaders"},
    {{NULL, NULL, NULL, "fs wm"}, CODE, FS, "likewise, for fragment shaders"},
    {{NULL, NULL, NULL, "cs"}, CODE, CS, "likewise, for compute shaders"},
    {{NULL, NULL, NULL, "task"}, CODE, TS, "likewise, for task shaders"},
    {{NULL, NULL, NULL, "mesh"}, CODE, MS, "likewise, for mesh shaders"},
    {{NULL, "stats", "shaderstats"}, DEBUG_STATS, 0, "print the statistics of each shader's code"},
    {{NULL, "commands", NULL, "bat"}, DEBUG_COMMANDS, 0, "dump each command buffer that is submitted"},
    {{NULL, "nocache", "nocache"}, DEBUG_NO_CACHE, 0, "use no shader cache"},
    {{NULL, "startup", "startup"}, DEBUG_STARTUP, 0, "say why a device was or was not taken"},
    {{NULL, "sync", "syncshaders", "sync"}, DEBUG_SYNC, 0, "wait for each submission to finish"},
    {{NULL, "sharedpayload"}, DEBUG_SHARED_PAYLOAD, 0, "keep every task shader's payload in shared memory"},
    {{NULL, "interleave"}, DEBUG_INTERLEAVE, 0, "on the CPU, interleave the vectors of every shader that allows it"},
    {{NULL, NULL, "nodcc nohiz nofmask nofastclears nodma", "noccs nohiz nofc"},
     0,
     0,
     "no effect: images are never compressed"},
};

struct debug_settings debug_settings;

static atomic_uint variables_read;

bool debug_list_next(const char **list, const char *separators, struct debug_item *item)
{
    while (*list && **list) {
        const char *start = *list;
        const char *end = start + strcspn(start, separators);
        *list = *end ? end + 1 : end;
        while (start < end && isspace((unsigned char)*start))
            start++;
        while (start < end && isspace((unsigned char)end[-1]))
            end--;
        *item = (struct debug_item){start, end - start};
        if (item->length)
            return true;
    }
    return false;
}

bool debug_item_is(struct debug_item item, const char *word)
{
    return strlen(word) == item.length && !strncasecmp(item.text, word, item.length);
}

static const struct flag *find_flag(enum debug_variable variable, struct debug_item item)
{
    for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
        const char *names = flag->names[variable];
        for (struct debug_item name; debug_list_next(&names, " ", &name);) {
            if (name.length == item.length && !strncasecmp(name.text, item.text, item.length))
                return flag;
        }
    }
    return NULL;
}

static void print_help(enum debug_variable variable)
{
    flockfile(stderr);
    fprintf(stderr, "%s takes a list of:\n", variable_names[variable]);
    for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
        if (flag->names[variable])
            fprintf(stderr, "  %-25s %s\n", flag->names[variable], flag->help);
    }
    fputs("See also NIR_SKIP=help, SCORIA_DUMP_FILTER=HASH|NAME,... and SCORIA_DUMP_DIR=FOLDER.\n", stderr);
    funlockfile(stderr);
}

static void apply_flag(const struct flag *flag)
{
    debug_settings.flags = (debug_settings.flags | flag->set) & ~flag->clear;
    if (flag->set & DEBUG_PRINT)
        debug_settings.print_stages |= flag->stages;
    else
        debug_settings.code_stages |= flag->stages;
}

void debug_read_variable(enum debug_variable variable)
{
    if (atomic_fetch_or(&variables_read, BIT(variable)) & BIT(variable))
        return;
    const char *name = variable_names[variable];
    const char *list = secure_getenv(name);
    for (struct debug_item item; debug_list_next(&list, DEBUG_SEPARATORS, &item);) {
        const struct flag *flag = find_flag(variable, item);
        if (flag)
            apply_flag(flag);
        else if (debug_item_is(item, "help"))
            print_help(variable);
        else
            debug_message("%s has no flag \"%.*s\"; %s=help lists them", name, (int)item.length, item.text, name);
    }
}

/* A copy, since the program may change its environment. NULL if the variable is unset or blank. */
static const char *read_text(const char *name)
{
    const char *value = secure_getenv(name);
    struct debug_item item;
    return debug_list_next(&value, "", &item) ? strndup(item.text, item.length) : NULL;
}

__attribute__((destructor(101))) static void forget_settings(void)
{
    struct debug_settings old = debug_settings;
    debug_settings = (struct debug_settings){0};
    free((void *)old.skip);
    free((void *)old.filter);
    free((void *)old.dump_directory);
}

void debug_reload(void)
{
    forget_settings();
#ifndef NDEBUG
    debug_settings.flags = DEBUG_VALIDATE;
#endif
    debug_settings.skip = read_text("NIR_SKIP");
    debug_settings.filter = read_text("SCORIA_DUMP_FILTER");
    debug_settings.dump_directory = read_text("SCORIA_DUMP_DIR");
    if (debug_settings.skip)
        debug_settings.flags |= DEBUG_SKIP;
    variables_read = 0;
    debug_read_variable(DEBUG_VARIABLE_NIR);
    debug_read_variable(DEBUG_VARIABLE_SCORIA);
}

/* The priorities keep the settings valid for all other constructors and destructors. */
__attribute__((constructor(101))) static void load_settings(void)
{
    debug_reload();
}
