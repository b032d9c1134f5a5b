/* The payload of a fence or semaphore that processes share: a value in a shared page. */
#include "cpu/vulkan/payload.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpu/vulkan/device.h"
#include "vulkan/sync.h"

struct shared_page {
    _Atomic uint64_t value;
    atomic_uint changes; /* a futex has only 32 bits */
};

static struct shared_page *page_of(const struct vk_shared_payload *payload)
{
    return payload->file.map;
}

VkResult backend_payload_init(struct vk_shared_payload *payload)
{
    return vk_shared_file_create(&payload->file, sizeof(struct shared_page));
}

VkResult backend_payload_import(struct vk_shared_payload *payload, int descriptor)
{
    return vk_shared_file_import(&payload->file, sizeof(struct shared_page), descriptor);
}

void backend_payload_finish(struct vk_shared_payload *payload)
{
    vk_shared_file_close(&payload->file);
}

VkResult backend_payload_export(const struct vk_shared_payload *payload, int *descriptor)
{
    return vk_shared_file_export(&payload->file, descriptor);
}

VkResult backend_payload_read(const struct vk_shared_payload *payload, uint64_t *value)
{
    *value = page_of(payload)->value;
    return VK_SUCCESS;
}

VkResult backend_payload_write(struct vk_shared_payload *payload, uint64_t value)
{
    struct shared_page *page = page_of(payload);
    page->value = value;
    page->changes++;
    syscall(SYS_futex, &page->changes, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return VK_SUCCESS;
}

VkResult backend_payload_wait(const struct vk_shared_payload *payload, uint64_t value, uint64_t deadline)
{
    struct shared_page *page = page_of(payload);
    const struct timespec until = clock_timespec(deadline);
    for (uint32_t seen; seen = page->changes, page->value < value;) {
        if (clock_now() >= deadline)
            return VK_TIMEOUT;
        syscall(SYS_futex, &page->changes, FUTEX_WAIT_BITSET, seen, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return VK_SUCCESS;
}

void cpu_wait_for_payloads(const struct vk_shared_step *steps)
{
    for (const struct vk_shared_step *step = steps; step; step = step->next) {
        if (step->is_signal)
            continue;
        while (backend_payload_wait(step->payload, step->value, clock_deadline(VK_SHARED_WAIT_SLICE)) == VK_TIMEOUT) {
            if (cpu_device_has_failed(step->payload->device))
                return;
        }
        if (!step->payload->is_timeline)
            backend_payload_write(step->payload, 0);
    }
}

void cpu_signal_payloads(const struct vk_shared_step *steps)
{
    for (const struct vk_shared_step *step = steps; step && !step->payload->device->lost; step = step->next) {
        if (step->is_signal)
            backend_payload_write(step->payload, MAX(step->value, (uint64_t)page_of(step->payload)->value));
    }
}
