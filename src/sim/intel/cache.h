/* Memory as the units reach it. Data is never really stale here; each dword remembers who wrote it, and a read that
 * could see old data on the hardware is a fault. */
#pragma once

#include "sim/intel/gpu.h"

struct sim_intel_history {
    atomic_bool written;
    uint32_t *writes; /* for each dword, action * SIM_INTEL_HISTORY_STEP + cache */
};

enum { SIM_INTEL_HISTORY_STEP = 4 };

/* All zeros but for `gpu` and `cache` is a new one. */
struct sim_intel_port {
    const struct sim_intel_gpu *gpu;
    enum sim_intel_cache cache;
    struct sim_tlb tlb;
    struct sim_intel_history *history;
};

void sim_intel_init_caches(struct sim_intel_gpu *gpu);
void sim_intel_control_caches(struct sim_intel_gpu *gpu, const struct intel_pipe_control *control);

void sim_intel_find_page(struct sim_intel_port *port, uint64_t address, uint32_t size, enum sim_access access);
_Noreturn void sim_intel_stale_read(const struct sim_intel_port *port, uint64_t address, uint32_t write);

/* Without the history. The result is an offset from `port->tlb.data`. */
static inline uint64_t sim_intel_translate(struct sim_intel_port *port, uint64_t address, uint32_t size,
                                           enum sim_access access)
{
    address &= SIM_ADDRESS_MASK;
    if (UNLIKELY(address < port->tlb.address || address + size > port->tlb.address + port->tlb.size))
        sim_intel_find_page(port, address, size, access);
    return address - port->tlb.address;
}

static inline const void *sim_intel_read(struct sim_intel_port *port, uint64_t address, uint32_t size)
{
    uint64_t offset = sim_intel_translate(port, address, size, SIM_READ);
    if (atomic_load_explicit(&port->history->written, memory_order_relaxed)) {
        for (uint64_t dword = offset / 4; dword * 4 < offset + size; dword++) {
            uint32_t write = port->history->writes[dword], action = write / SIM_INTEL_HISTORY_STEP;
            if (UNLIKELY(action > port->gpu->visible[port->cache][write % SIM_INTEL_HISTORY_STEP]) &&
                action != port->gpu->action)
                sim_intel_stale_read(port, address, write);
        }
    }
    return port->tlb.data + offset;
}

/* Parts of a dword leave no history, as its other bytes may well be read. */
static inline void *sim_intel_write(struct sim_intel_port *port, uint64_t address, uint32_t size)
{
    uint64_t offset = sim_intel_translate(port, address, size, SIM_WRITE);
    if (!atomic_load_explicit(&port->history->written, memory_order_relaxed))
        port->history->written = true;
    uint32_t write = port->cache == SIM_INTEL_STREAMER ? 0 : port->gpu->action * SIM_INTEL_HISTORY_STEP + port->cache;
    for (uint64_t dword = DIV_ROUND_UP(offset, 4); dword * 4 + 4 <= offset + size; dword++)
        port->history->writes[dword] = write;
    return port->tlb.data + offset;
}
