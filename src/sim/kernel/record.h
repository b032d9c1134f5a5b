/* The file behind --record, which scripts/compare_drivers.py reads. Its lines have tabs between their parts:
 *
 *     use    NAME          an opcode, packet or field value that ran; it may repeat
 *     work   KEY           a draw or dispatch; two drivers give the same key to the same Vulkan call
 *     state  NAME  VALUE   a field of the state that the last work ran with
 */
#pragma once

#include <stdio.h>

#include "util/macros.h"

/* NULL unless recording. */
extern FILE *sim_record_file;

void sim_record_open(const char *path);

/* Whether this is likely the first call with the two, so that frequent events cost little. False unless recording. */
bool sim_record_is_new(const void *kind, uint64_t value);
void sim_record_use(const char *format, ...) PRINTF_LIKE(1, 2);
/* A narrow or enumerated field counts for each of its values, any other only for not being zero. */
void sim_record_field_use(const char *word, const char *field, unsigned width, uint64_t value);

/* If recording, writes the key and calls `record_state`, with no other ring's lines in between. */
void sim_record_work(void (*record_state)(const void *data), const void *data, const char *format, ...)
    PRINTF_LIKE(3, 4);
void sim_record_state(uint64_t value, const char *format, ...) PRINTF_LIKE(2, 3);
