/* Buffers, and the GPU address spaces that map them. */
#pragma once

#include "sim/kernel/kernel.h"

struct sim_fence;

/* A range of one sparse file. The node's descriptors refer to that file, so mmap() needs no interposing. */
struct sim_buffer {
    uint32_t references;
    uint64_t size;
    uint64_t map_offset; /* what the program passes to mmap() */
    uint8_t *data;       /* the simulator's own view */

    /* For the kernel driver's use; zero at first. */
    uint64_t placement, flags, stamp;
    void *driver_data; /* freed with the buffer */
    bool is_private;   /* it cannot be exported */

    bool is_shared; /* it has been */
    /* References, or NULL. Each signals after all such accesses that were submitted. */
    struct sim_fence *last_use, *last_write;
};

/* The file behind all buffers, or a negative errno. */
int sim_memory_fd(void);

/* Rounds the size up to whole pages. The handle holds the only reference; `buffer` may be NULL. */
int sim_buffer_create(struct sim_file *file, uint64_t size, uint32_t *handle, struct sim_buffer **buffer);
struct sim_buffer *sim_buffer_find(const struct sim_file *file, uint32_t handle);
int sim_buffer_close(struct sim_file *file, uint32_t handle);
struct sim_buffer *sim_buffer_ref(struct sim_buffer *buffer);
void sim_buffer_unref(struct sim_buffer *buffer);

/* Implicit synchronisation: a write waits for all earlier accesses, and a read for the earlier writes. */
struct sim_fence *sim_buffer_fence_before(const struct sim_buffer *buffer, bool writes);
int sim_buffer_add_use(struct sim_buffer *buffer, struct sim_fence *fence, bool writes);

enum sim_access { SIM_READ = 1, SIM_WRITE = 2, SIM_EXECUTE = 4 };

/* The GPU ignores the address bits above these. */
#define SIM_ADDRESS_MASK (BIT64(48) - 1)

struct sim_mapping {
    uint64_t address, size;
    struct sim_buffer *buffer;
    uint64_t offset; /* in the buffer */
    unsigned access; /* enum sim_access */
};

/* A GPU address space. All zeros is an empty one. Each mapping holds a reference to its buffer. */
struct sim_vm {
    struct sim_mapping *mappings; /* by address */
    uint32_t count, capacity;
};

/* -EINVAL if the range leaves the buffer or overlaps a mapping. */
int sim_vm_map(struct sim_vm *vm, struct sim_mapping mapping);
/* Clears a range, cutting the mappings that it covers in part. */
int sim_vm_unmap(struct sim_vm *vm, uint64_t address, uint64_t size);
void sim_vm_unmap_buffer(struct sim_vm *vm, const struct sim_buffer *buffer);
void sim_vm_finish(struct sim_vm *vm);

/* A job runs without the lock, so it works on an address space of its own, which nothing changes meanwhile.
 * The functions below are for such a one. */

const struct sim_mapping *sim_vm_find(const struct sim_vm *vm, uint64_t address);

/* The part of an address space that was used last, which spares most searches. All zeros is an empty one. */
struct sim_tlb {
    uint64_t address, size;
    uint8_t *data;
    unsigned access;
};

/* The host address of `size` bytes inside one mapping. A page fault calls sim_fail(). */
void *sim_vm_translate(const struct sim_vm *vm, uint64_t address, uint64_t size, enum sim_access access);
void *sim_tlb_fill(struct sim_tlb *tlb, const struct sim_vm *vm, uint64_t address, uint64_t size,
                   enum sim_access access);

static inline void *sim_tlb_translate(struct sim_tlb *tlb, const struct sim_vm *vm, uint64_t address, uint32_t size,
                                      enum sim_access access)
{
    uint64_t offset = (address & SIM_ADDRESS_MASK) - tlb->address;
    if (LIKELY(offset < tlb->size && size <= tlb->size - offset && (tlb->access & access)))
        return tlb->data + offset;
    return sim_tlb_fill(tlb, vm, address, size, access);
}
