/* The debug flags of NIR_DEBUG and SCORIA_DEBUG, and where their output goes. The environment is read when the
 * library loads; set-uid programs ignore it. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

enum debug_flag {
    /* What to show. */
    DEBUG_PRINT = BIT(0),
    DEBUG_DIFF = BIT(1),
    DEBUG_TIME = BIT(2),
    DEBUG_SPIRV = BIT(3),
    DEBUG_LOADED_IR = BIT(4),
    DEBUG_FINAL_IR = BIT(5),
    DEBUG_DISASSEMBLY = BIT(6),
    DEBUG_STATS = BIT(7),
    DEBUG_COMMANDS = BIT(8),
    DEBUG_STARTUP = BIT(9),

    /* How to show it. */
    DEBUG_CONSTANTS = BIT(10),
    DEBUG_INTERNAL = BIT(11),

    /* What to do differently. */
    DEBUG_VALIDATE = BIT(12), /* on by default in debug builds */
    DEBUG_SKIP = BIT(13),     /* NIR_SKIP is not empty */
    DEBUG_NO_CACHE = BIT(14), /* ask debug_bypasses_caches() instead */
    DEBUG_SYNC = BIT(15),
    DEBUG_SHARED_PAYLOAD = BIT(16),
    DEBUG_IDENTIFY = BIT(17), /* hash each shader's source even if no flag dumps it */
    DEBUG_INTERLEAVE = BIT(18),

    DEBUG_SHADER_DUMPS =
        DEBUG_PRINT | DEBUG_DIFF | DEBUG_SPIRV | DEBUG_LOADED_IR | DEBUG_FINAL_IR | DEBUG_DISASSEMBLY | DEBUG_STATS,
};

enum debug_variable { DEBUG_VARIABLE_NIR, DEBUG_VARIABLE_SCORIA, DEBUG_VARIABLE_RADV, DEBUG_VARIABLE_INTEL };

struct debug_settings {
    uint32_t flags;
    uint8_t print_stages, code_stages; /* where DEBUG_PRINT, and DEBUG_FINAL_IR and DEBUG_DISASSEMBLY, apply */
    const char *skip, *filter;         /* lists for debug_list_next(), or NULL */
    const char *dump_directory;        /* or NULL */
    uint32_t results;                  /* the flags whose dumps a tool prints on stdout, whatever else is set */
};

extern struct debug_settings debug_settings;

/* True if any of `flags` is on. */
static inline bool debug_enabled(uint32_t flags)
{
    return UNLIKELY(debug_settings.flags & flags);
}

/* No compiled shader may be taken from a cache or put into one: a hit would hide a dump or a skipped pass. */
static inline bool debug_bypasses_caches(void)
{
    return debug_enabled(DEBUG_NO_CACHE | DEBUG_SHADER_DUMPS | DEBUG_TIME | DEBUG_SKIP | DEBUG_SHARED_PAYLOAD);
}

/* The AMD and Intel devices call this before anything else, for RADV_DEBUG or INTEL_DEBUG. Only the first call for a
 * variable reads it. */
void debug_read_variable(enum debug_variable variable);

/* Forgets all settings and reads the environment again. For tests. */
void debug_reload(void);

/* Writes "scoria: ", the message and a line end to stderr. Control characters are escaped. */
void debug_message(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same, under SCORIA_DEBUG=startup. */
#define debug_startup(...) (debug_enabled(DEBUG_STARTUP) ? debug_message(__VA_ARGS__) : (void)0)

/* Writes text from outside: a backslash, and any byte that is not printable ASCII, as \xNN. */
void debug_print_escaped(FILE *file, const char *text, size_t length);

/* Text that is written in one piece, so that threads never interleave. */
struct debug_dump {
    FILE *file;
    char *text;
    size_t size;
    bool is_result;
};

/* Returns where to print, or NULL after a message; then there is nothing to end. */
FILE *debug_dump_begin(struct debug_dump *dump);
/* With SCORIA_DUMP_DIR, the text is appended to `file_name` there, which must never come from a user. */
void debug_dump_end(struct debug_dump *dump, const char *file_name);

/* Replaces a file in SCORIA_DUMP_DIR, which must be set. */
void debug_write_file(const char *file_name, const void *data, size_t size);

/* One item of a list, without the blanks around it. */
struct debug_item {
    const char *text;
    size_t length;
};

/* Takes the next item that is not empty from `*list`, where items end at any of `separators`. */
bool debug_list_next(const char **list, const char *separators, struct debug_item *item);
/* Ignores case. */
bool debug_item_is(struct debug_item item, const char *word);

#define DEBUG_SEPARATORS ",;: \t\r\n"
