/* Writes the file behind --record. */
#include "sim/kernel/record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>

enum { NARROW_FIELD = 4, SEEN_LOG2 = 16 };

FILE *sim_record_file;

void sim_record_open(const char *path)
{
    if (!(sim_record_file = fopen(path, "ae")))
        fprintf(stderr, "scoria-sim: cannot record to %s: %s\n", path, strerror(errno));
}

bool sim_record_is_new(const void *kind, uint64_t value)
{
    static _Atomic uint64_t seen[BIT(SEEN_LOG2)];
    const uint64_t mix = UINT64_C(0x9e3779b97f4a7c15), key = ((uintptr_t)kind * mix + value) * mix;
    return sim_record_file && atomic_exchange(&seen[key >> (64 - SEEN_LOG2)], key) != key;
}

/* Starts a line. The caller ends it, and unlocks the file. */
#define BEGIN_LINE(kind, format)                      \
    do {                                              \
        va_list arguments;                            \
        va_start(arguments, format);                  \
        flockfile(sim_record_file);                   \
        fputs(kind "\t", sim_record_file);            \
        vfprintf(sim_record_file, format, arguments); \
        va_end(arguments);                            \
    } while (0)

void sim_record_use(const char *format, ...)
{
    if (!sim_record_file)
        return;
    BEGIN_LINE("use", format);
    fputc('\n', sim_record_file);
    funlockfile(sim_record_file);
}

void sim_record_field_use(const char *word, const char *field, unsigned width, uint64_t value)
{
    if (width <= NARROW_FIELD || strcasestr(field, "format") || strcasestr(field, "mode"))
        sim_record_use("%s.%s=%" PRIu64, word, field, value);
    else if (value)
        sim_record_use("%s.%s", word, field);
}

void sim_record_work(void (*record_state)(const void *data), const void *data, const char *format, ...)
{
    if (!sim_record_file)
        return;
    BEGIN_LINE("work", format);
    fputc('\n', sim_record_file);
    record_state(data);
    funlockfile(sim_record_file);
}

void sim_record_state(uint64_t value, const char *format, ...)
{
    BEGIN_LINE("state", format);
    fprintf(sim_record_file, "\t%#" PRIx64 "\n", value);
    funlockfile(sim_record_file);
}
