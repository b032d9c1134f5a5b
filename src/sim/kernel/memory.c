/* Buffers, and the GPU address spaces that map them. */
#include "sim/kernel/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/kernel/export.h"
#include "sim/kernel/sync.h"

#define MAX_BUFFER_SIZE BIT64(36)

static int memory_fd = -1;
static uint64_t memory_end = SIM_PAGE_SIZE; /* offsets are never reused, so a stale CPU mapping harms no buffer */

int sim_memory_fd(void)
{
    if (memory_fd < 0)
        memory_fd = memfd_create("scoria-sim", MFD_CLOEXEC);
    return memory_fd < 0 ? -errno : memory_fd;
}

int sim_buffer_create(struct sim_file *file, uint64_t size, uint32_t *handle, struct sim_buffer **buffer)
{
    if (size == 0)
        return sim_refuse(EINVAL, "a buffer's size is zero");
    if (size > MAX_BUFFER_SIZE)
        return -ENOMEM;
    size = align_up(size, SIM_PAGE_SIZE);
    if (ftruncate(memory_fd, memory_end + size))
        return -ENOMEM;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, memory_end);
    if (data == MAP_FAILED)
        return -ENOMEM;
    struct sim_buffer *created = malloc(sizeof *created);
    if (!created || sim_handles_add(&file->buffers, created, handle)) {
        munmap(data, size);
        free(created);
        return -ENOMEM;
    }
    *created = (struct sim_buffer){.references = 1, .size = size, .map_offset = memory_end, .data = data};
    memory_end += size;
    if (buffer)
        *buffer = created;
    return 0;
}

struct sim_buffer *sim_buffer_find(const struct sim_file *file, uint32_t handle)
{
    return sim_handles_find(&file->buffers, handle);
}

int sim_buffer_close(struct sim_file *file, uint32_t handle)
{
    struct sim_buffer *buffer = sim_handles_remove(&file->buffers, handle);
    if (!buffer)
        return -EINVAL;
    if (sim_chip->driver->close_buffer)
        sim_chip->driver->close_buffer(file, buffer);
    sim_buffer_unref(buffer);
    sim_exports_collect();
    return 0;
}

struct sim_buffer *sim_buffer_ref(struct sim_buffer *buffer)
{
    buffer->references++;
    return buffer;
}

void sim_buffer_unref(struct sim_buffer *buffer)
{
    if (!buffer || --buffer->references)
        return;
    munmap(buffer->data, buffer->size);
    fallocate(memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer->map_offset, buffer->size);
    sim_fence_unref(buffer->last_use);
    sim_fence_unref(buffer->last_write);
    free(buffer->driver_data);
    free(buffer);
}

struct sim_fence *sim_buffer_fence_before(const struct sim_buffer *buffer, bool writes)
{
    return writes ? buffer->last_use : buffer->last_write;
}

int sim_buffer_add_use(struct sim_buffer *buffer, struct sim_fence *fence, bool writes)
{
    return sim_fence_extend(&buffer->last_use, fence) ?: writes ? sim_fence_extend(&buffer->last_write, fence) : 0;
}

/* The index of the first mapping that ends after `address`. */
static uint32_t first_ending_after(const struct sim_vm *vm, uint64_t address)
{
    uint32_t low = 0, high = vm->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (vm->mappings[middle].address + vm->mappings[middle].size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int insert_mapping(struct sim_vm *vm, uint32_t index, struct sim_mapping mapping)
{
    if (vm->count == vm->capacity) {
        uint32_t capacity = MAX(vm->capacity * 2, 16);
        struct sim_mapping *grown = reallocarray(vm->mappings, capacity, sizeof *grown);
        if (!grown)
            return -ENOMEM;
        vm->mappings = grown;
        vm->capacity = capacity;
    }
    memmove(&vm->mappings[index + 1], &vm->mappings[index], (vm->count++ - index) * sizeof mapping);
    vm->mappings[index] = mapping;
    sim_buffer_ref(mapping.buffer);
    return 0;
}

static void remove_mapping(struct sim_vm *vm, uint32_t index)
{
    sim_buffer_unref(vm->mappings[index].buffer);
    memmove(&vm->mappings[index], &vm->mappings[index + 1], (--vm->count - index) * sizeof *vm->mappings);
}

int sim_vm_map(struct sim_vm *vm, struct sim_mapping mapping)
{
    mapping.address &= SIM_ADDRESS_MASK;
    if (!mapping.size || mapping.offset > mapping.buffer->size || mapping.size > mapping.buffer->size - mapping.offset)
        return sim_refuse(EINVAL, "the mapping at 0x%" PRIx64 " is empty or leaves its buffer", mapping.address);
    uint32_t index = first_ending_after(vm, mapping.address);
    if (index < vm->count && vm->mappings[index].address < mapping.address + mapping.size)
        return sim_refuse(EINVAL, "the mapping at 0x%" PRIx64 " overlaps another", mapping.address);
    return insert_mapping(vm, index, mapping);
}

/* Makes `address` a border between mappings. */
static int split_at(struct sim_vm *vm, uint64_t address)
{
    uint32_t index = first_ending_after(vm, address);
    if (index == vm->count || vm->mappings[index].address >= address)
        return 0;
    struct sim_mapping tail = vm->mappings[index];
    uint64_t head_size = address - tail.address;
    tail.address += head_size;
    tail.offset += head_size;
    tail.size -= head_size;
    int error = insert_mapping(vm, index + 1, tail);
    if (!error)
        vm->mappings[index].size = head_size;
    return error;
}

int sim_vm_unmap(struct sim_vm *vm, uint64_t address, uint64_t size)
{
    address &= SIM_ADDRESS_MASK;
    if (split_at(vm, address) || split_at(vm, address + size))
        return -ENOMEM;
    uint32_t index = first_ending_after(vm, address);
    while (index < vm->count && vm->mappings[index].address < address + size)
        remove_mapping(vm, index);
    return 0;
}

void sim_vm_unmap_buffer(struct sim_vm *vm, const struct sim_buffer *buffer)
{
    for (uint32_t index = vm->count; index-- > 0;)
        if (vm->mappings[index].buffer == buffer)
            remove_mapping(vm, index);
}

void sim_vm_finish(struct sim_vm *vm)
{
    while (vm->count)
        remove_mapping(vm, vm->count - 1);
    free(vm->mappings);
    *vm = (struct sim_vm){0};
}

const struct sim_mapping *sim_vm_find(const struct sim_vm *vm, uint64_t address)
{
    address &= SIM_ADDRESS_MASK;
    uint32_t index = first_ending_after(vm, address);
    return index < vm->count && vm->mappings[index].address <= address ? &vm->mappings[index] : NULL;
}

void *sim_tlb_fill(struct sim_tlb *tlb, const struct sim_vm *vm, uint64_t address, uint64_t size,
                   enum sim_access access)
{
    address &= SIM_ADDRESS_MASK;
    const char *verb = access & SIM_WRITE ? "writing" : access & SIM_EXECUTE ? "executing" : "reading";
    const struct sim_mapping *mapping = sim_vm_find(vm, address);
    const char *cause = NULL;
    if (!mapping)
        cause = "no buffer of this submission is mapped there";
    else if (size > mapping->address + mapping->size - address)
        cause = "the access runs past the end of its mapping";
    else if ((mapping->access & access) != access)
        cause = "the mapping does not allow it";
    if (cause)
        sim_fail("page fault %s %" PRIu64 " bytes at 0x%" PRIx64 ": %s", verb, size, address, cause);
    *tlb = (struct sim_tlb){mapping->address, mapping->size, mapping->buffer->data + mapping->offset, mapping->access};
    return tlb->data + (address - tlb->address);
}

void *sim_vm_translate(const struct sim_vm *vm, uint64_t address, uint64_t size, enum sim_access access)
{
    struct sim_tlb tlb;
    return sim_tlb_fill(&tlb, vm, address, size, access);
}
