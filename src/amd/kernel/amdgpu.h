/* The amdgpu kernel driver, through libdrm_amdgpu. */
#pragma once

#include <amdgpu.h>
#include <amdgpu_drm.h>

#include "vulkan/memory.h"

struct amd_kernel {
    amdgpu_device_handle handle;
    int fd; /* libdrm's own, in which buffers and sync objects live */
    const char *chip_name;
    struct drm_amdgpu_info_device chip;
    struct drm_amdgpu_memory_info memory;
    uint32_t compute_rings, parameter_cache_lines;
    bool has_gangs;
    uint32_t address_high; /* of all buffers in the 32-bit range */
};

/* VK_ERROR_INCOMPATIBLE_DRIVER for a chip or a kernel that Scoria does not serve. */
VkResult amd_kernel_open(int fd, struct amd_kernel *kernel);
void amd_kernel_close(struct amd_kernel *kernel);

struct amd_buffer_request {
    uint64_t size;
    bool in_vram, mapped, write_combined;
    bool in_32_bit_range;
    enum vk_memory_sharing sharing;
    int dma_buf; /* to import; it has `size` bytes or more */
};

/* A private one is always valid in the address space, so submissions list only the others. All zeros is no buffer. */
struct amd_buffer {
    amdgpu_bo_handle handle;
    amdgpu_va_handle range;
    uint64_t address, size;
    void *map;
    uint32_t listed_handle; /* unless it is private */
};

enum { AMD_BUFFER_ALIGNMENT = 64 << 10 };

VkResult amd_buffer_create(const struct amd_kernel *kernel, const struct amd_buffer_request *request,
                           struct amd_buffer *buffer);
VkResult amd_buffer_export(const struct amd_buffer *buffer, int *dma_buf);
void amd_buffer_destroy(const struct amd_kernel *kernel, struct amd_buffer *buffer);

enum { AMD_MAX_SUBMITTED_IBS = 32, AMD_MAX_SUBMITTED_WAITS = 4 };

struct amd_ib {
    uint64_t address;
    uint32_t dwords;
};

struct amd_submission {
    uint32_t engine, ring; /* AMDGPU_HW_IP_GFX or AMDGPU_HW_IP_COMPUTE, and one of its rings */
    struct amd_ib ibs[AMD_MAX_SUBMITTED_IBS];
    uint32_t ib_count;
    struct amd_ib task_ibs[AMD_MAX_SUBMITTED_IBS]; /* these run meanwhile on a compute ring, as a gang */
    uint32_t task_ib_count;
    struct drm_amdgpu_cs_chunk_syncobj waits[AMD_MAX_SUBMITTED_WAITS], signal; /* no signal if its handle is 0 */
    uint32_t wait_count;
    const struct drm_amdgpu_bo_list_entry *buffers;
    uint32_t buffer_count;
};

VkResult amd_context_create(const struct amd_kernel *kernel, amdgpu_context_handle *context);
VkResult amd_context_submit(const struct amd_kernel *kernel, amdgpu_context_handle context,
                            const struct amd_submission *submission);
/* Whether a reset of the GPU has cost the context its work or its memory. */
bool amd_context_is_lost(amdgpu_context_handle context);
