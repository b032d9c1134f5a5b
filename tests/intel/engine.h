/* Runs hand-made batches and kernels on the simulator's render engine, in this process and with no kernel in between.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "intel/hw/isa.h"
#include "intel/hw/surface.h"

/* One buffer, at ENGINE_BASE, which is also every base address. These are offsets in it. */
#define ENGINE_BASE BIT64(32)
enum {
    ENGINE_SURFACES = 0,
    ENGINE_BATCH = 4 << 10,
    ENGINE_DATA = 8 << 10,
    ENGINE_CODE = 64 << 10,
    ENGINE_SCRATCH = 4 << 20,
    ENGINE_SIZE = 132 << 20,
};

struct engine {
    uint8_t *memory;
    uint32_t *next; /* in the batch */
    char fault[1024];
};

/* The batch begins with the compute pipeline selected and the bases set. The memory is the same for every engine. */
void engine_begin(struct engine *engine);
/* False after a fault, whose message is then in `fault`. */
bool engine_run(struct engine *engine);

#define ENGINE_EMIT(engine, name, ...) \
    (intel_pack_##name((engine)->next, &(struct intel_##name){__VA_ARGS__}), (engine)->next += INTEL_DWORDS_##name)

/* Describes `count` elements at an offset in the buffer, in surface state `index`. */
void engine_set_surface(struct engine *engine, unsigned index, unsigned type, uint32_t offset, uint32_t count,
                        uint32_t stride);
