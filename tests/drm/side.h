/* One of several devices on the same GPU, with a buffer that it can share. Each step returns its result, so that a test
 * can make any of them fail. */
#pragma once

#include "gpu.h"

#define LONG_WAIT UINT64_C(20000000000)
#define SIDE_PROC(side, name) ((PFN_##name)vkGetDeviceProcAddr((side)->device, #name))
#define TRY(call)                \
    do {                         \
        VkResult tried = (call); \
        if (tried != VK_SUCCESS) \
            return tried;        \
    } while (0)

enum { SHORT_WAIT = 2000000, BUFFER_SIZE = 8192, PATTERN = 0x5c071a00, MAX_SIDE_OBJECTS = 4 };

struct side {
    VkDevice device;
    VkQueue queue; /* of the last family that has compute shaders, which on AMD runs beside the first */
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkDeviceMemory memory;
    VkBuffer buffer;
    uint32_t *words;
    VkEvent event;
    VkFence fences[MAX_SIDE_OBJECTS];
    VkSemaphore semaphores[MAX_SIDE_OBJECTS];
};

/* With a command buffer that is being recorded, and an event. `side` starts as zeros. */
VkResult side_open(struct side *side, bool on_last_family);
/* Takes a side in any state. */
void side_close(struct side *side);

uint32_t host_memory_type(void);
/* Imports `descriptor` unless it is negative. With type 0 the memory is not shared. */
VkResult side_allocate(const struct side *side, VkFlags type, int descriptor, VkDeviceSize size,
                       VkDeviceMemory *memory);
/* Makes the side's memory likewise, its buffer and its mapping. */
VkResult side_create_buffer(struct side *side, VkFlags type, int descriptor);
VkResult side_export_memory(const struct side *side, VkFlags type, int *descriptor);

/* Each can be exported as `type`. */
VkResult side_create_fence(struct side *side, unsigned index, VkFlags type);
VkResult side_create_semaphore(struct side *side, unsigned index, VkSemaphoreType kind, VkFlags type);
/* An import of a sync file is temporary. */
VkResult side_export_fence(const struct side *side, unsigned index, VkFlags type, int *descriptor);
VkResult side_import_fence(const struct side *side, unsigned index, VkFlags type, int descriptor);
VkResult side_export_semaphore(const struct side *side, unsigned index, VkFlags type, int *descriptor);
VkResult side_import_semaphore(const struct side *side, unsigned index, VkFlags type, int descriptor);

/* The commands that follow do not start before the host sets the event. */
void side_record_gate(const struct side *side);
/* Copies word `from` to the next, for the host to see. */
void side_record_copy(const struct side *side, uint32_t from);
/* Ends and submits the commands. It waits for value 1 and signals value 2; each handle may be null. */
VkResult side_submit(const struct side *side, VkSemaphore wait, VkSemaphore signal, VkFence fence);
VkResult side_wait_for_value(const struct side *side, unsigned index, uint64_t value, uint64_t timeout);

unsigned count_open_files(void);
