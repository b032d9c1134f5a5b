/* Memory access, with the check that a read has had the waits and cache flushes that hardware needs. */
#include <inttypes.h>
#include <sys/mman.h>

#include "sim/amd/queue.h"

enum { DWORD = sizeof(uint32_t) };

void sim_amd_drain(struct sim_amd_coherence *coherence, unsigned writers)
{
    for_each_bit (writer, writers)
        coherence->visible[SIM_AMD_L2][writer] = coherence->work;
}

void sim_amd_invalidate(struct sim_amd_coherence *coherence, enum sim_amd_reader cache)
{
    memcpy(coherence->visible[cache], coherence->visible[SIM_AMD_L2], sizeof coherence->visible[cache]);
}

static struct sim_amd_page *find_page(struct sim_amd_port *port, uint64_t address, uint32_t size,
                                      enum sim_access access)
{
    for (struct sim_amd_page *page = port->pages; page < port->pages + ARRAY_SIZE(port->pages); page++) {
        uint64_t offset = address - page->tlb.address;
        if (offset < page->tlb.size && size <= page->tlb.size - offset && page->tlb.access & access)
            return page;
    }
    const struct sim_vm *vm = port->queue->vm;
    struct sim_amd_page *page = &port->pages[port->next_victim++ % ARRAY_SIZE(port->pages)];
    sim_tlb_fill(&page->tlb, vm, address, size, access);
    page->stamps = &port->queue->stamps[sim_vm_find(vm, address) - vm->mappings];
    return page;
}

static _Noreturn void fail_stale_read(const struct sim_amd_coherence *coherence, uint64_t address, uint32_t stamp,
                                      enum sim_amd_reader reader)
{
    static const char *const writers[] = {"a compute shader", "a graphics shader", "the colour block",
                                          "the depth block"};
    uint32_t writer = stamp % SIM_AMD_WRITERS, work = stamp / SIM_AMD_WRITERS;
    const char *missing =
        reader == SIM_AMD_SCALAR_CACHE ? "an invalidation of the scalar cache" : "an invalidation of the vector caches";
    if (work > coherence->visible[SIM_AMD_L2][writer])
        missing = writer < SIM_AMD_COLOR ? "a wait for its end" : "a flush of that block's cache";
    sim_fail("missing flush: 0x%" PRIx64 " was written by %s in draw or dispatch %u, and is read without %s", address,
             writers[writer], work, missing);
}

const void *sim_amd_load(struct sim_amd_port *port, uint64_t address, uint32_t size, enum sim_amd_reader reader)
{
    address &= SIM_ADDRESS_MASK;
    const struct sim_amd_page *page = find_page(port, address, size, SIM_READ);
    uint64_t offset = address - page->tlb.address;
    const uint32_t *stamps = *page->stamps;
    if (stamps && reader != SIM_AMD_UNCHECKED) {
        const struct sim_amd_coherence *coherence = &port->queue->coherence;
        for (uint64_t i = offset / DWORD; i < DIV_ROUND_UP(offset + size, DWORD); i++) {
            uint32_t stamp = stamps[i], work = stamp / SIM_AMD_WRITERS;
            if (UNLIKELY(work > coherence->visible[reader][stamp % SIM_AMD_WRITERS] && work != coherence->work))
                fail_stale_read(coherence, page->tlb.address + i * DWORD, stamp, reader);
        }
    }
    return page->tlb.data + offset;
}

static uint32_t *create_stamps(const struct sim_amd_page *page)
{
    uint32_t *existing = NULL;
    void *stamps =
        mmap(NULL, page->tlb.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stamps == MAP_FAILED)
        sim_fail("the simulator is out of memory");
    if (atomic_compare_exchange_strong(page->stamps, &existing, stamps))
        return stamps;
    munmap(stamps, page->tlb.size);
    return existing;
}

/* Only whole dwords are stamped, since a neighbouring byte may rightly be read. */
static void *store(struct sim_amd_port *port, uint64_t address, uint32_t size, uint32_t stamp)
{
    address &= SIM_ADDRESS_MASK;
    const struct sim_amd_page *page = find_page(port, address, size, SIM_WRITE);
    uint64_t offset = address - page->tlb.address;
    uint32_t *stamps = *page->stamps ?: stamp ? create_stamps(page) : NULL;
    for (uint64_t i = DIV_ROUND_UP(offset, DWORD); stamps && i < (offset + size) / DWORD; i++)
        stamps[i] = stamp;
    return page->tlb.data + offset;
}

void *sim_amd_store(struct sim_amd_port *port, uint64_t address, uint32_t size, enum sim_amd_writer writer)
{
    return store(port, address, size, port->queue->coherence.work * SIM_AMD_WRITERS + writer);
}

void *sim_amd_store_coherent(struct sim_amd_port *port, uint64_t address, uint32_t size)
{
    return store(port, address, size, 0);
}

void sim_amd_free_stamps(struct sim_amd_queue *queue)
{
    for (uint32_t i = 0; queue->stamps && i < queue->vm->count; i++)
        if (queue->stamps[i])
            munmap(queue->stamps[i], queue->vm->mappings[i].size);
}
