/* The amdgpu kernel driver, through libdrm_amdgpu. */
#include "amd/kernel/amdgpu.h"

#include <errno.h>
#include <xf86drm.h>

#include "drm/node.h"
#include "util/debug.h"

/* That of Linux 5.9, the first with Navi 2x. It has timeline sync objects. */
enum { KERNEL_MAJOR = 3, OLDEST_KERNEL_MINOR = 39, GANG_KERNEL_MINOR = 49, PAGE_SIZE = 4096, NAVI24_REVISION = 0x46 };

/* In the family AMDGPU_FAMILY_NV, the external revision tells the chips apart. */
static const char *find_chip(const struct drm_amdgpu_info_device *chip)
{
    static const struct {
        uint32_t first_revision;
        const char *name;
    } chips[] = {{0x50, NULL}, {NAVI24_REVISION, "Navi 24"}, {0x3c, "Navi 23"}, {0x32, "Navi 22"}, {0x28, "Navi 21"}};
    for (size_t i = 0; chip->family == AMDGPU_FAMILY_NV && i < ARRAY_SIZE(chips); i++)
        if (chip->external_rev >= chips[i].first_revision)
            return chips[i].name;
    return NULL;
}

/* Returns 0 or a negative errno. */
static int describe(struct amd_kernel *kernel)
{
    struct drm_amdgpu_info_hw_ip compute = {0};
    int error = amdgpu_query_info(kernel->handle, AMDGPU_INFO_DEV_INFO, sizeof kernel->chip, &kernel->chip);
    error = error ?: amdgpu_query_info(kernel->handle, AMDGPU_INFO_MEMORY, sizeof kernel->memory, &kernel->memory);
    error = error ?: amdgpu_query_hw_ip_info(kernel->handle, AMDGPU_HW_IP_COMPUTE, 0, &compute);
    error = error ?: amdgpu_query_sw_info(kernel->handle, amdgpu_sw_info_address32_hi, &kernel->address_high);
    if (error)
        return error;
    kernel->chip_name = find_chip(&kernel->chip);
    kernel->parameter_cache_lines = kernel->chip.external_rev >= NAVI24_REVISION ? 512 : 1024;
    kernel->fd = amdgpu_device_get_fd(kernel->handle);
    kernel->compute_rings = bit_count(compute.available_rings);
    return kernel->chip_name && kernel->compute_rings ? 0 : -ENODEV;
}

VkResult amd_kernel_open(int fd, struct amd_kernel *kernel)
{
    uint32_t major, minor;
    int error = amdgpu_device_initialize(fd, &major, &minor, &kernel->handle);
    if (error) {
        debug_startup("cannot use the amdgpu device: %s", strerror(-error));
        return error == -ENOMEM ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INCOMPATIBLE_DRIVER;
    }
    kernel->has_gangs = minor >= GANG_KERNEL_MINOR;
    error = major == KERNEL_MAJOR && minor >= OLDEST_KERNEL_MINOR ? describe(kernel) : -ENODEV;
    if (!error)
        return VK_SUCCESS;
    amd_kernel_close(kernel);
    if (error == -ENOMEM)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    debug_startup("passing over an AMD GPU: it is no Navi 2x, or amdgpu %u.%u is too old", major, minor);
    return VK_ERROR_INCOMPATIBLE_DRIVER;
}

void amd_kernel_close(struct amd_kernel *kernel)
{
    amdgpu_device_deinitialize(kernel->handle);
}

static int change_mapping(const struct amd_kernel *kernel, const struct amd_buffer *buffer, uint64_t address,
                          uint32_t operation)
{
    return amdgpu_bo_va_op_raw(kernel->handle, buffer->handle, 0, buffer->size, address,
                               AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | AMDGPU_VM_PAGE_EXECUTABLE,
                               operation);
}

/* Aligned to the page tables' fragments, a large buffer needs few TLB entries. */
static uint64_t alignment_of(const struct amd_kernel *kernel, const struct amd_buffer *buffer)
{
    return buffer->size >= kernel->chip.pte_fragment_size ? kernel->chip.pte_fragment_size : PAGE_SIZE;
}

static VkResult allocate_buffer(const struct amd_kernel *kernel, const struct amd_buffer_request *request,
                                struct amd_buffer *buffer)
{
    /* The kernel exports no buffer that is always valid, and another process must not see what the VRAM held. */
    static const uint64_t sharing_flags[] = {
        [VK_MEMORY_PRIVATE] = AMDGPU_GEM_CREATE_EXPLICIT_SYNC | AMDGPU_GEM_CREATE_VM_ALWAYS_VALID,
        [VK_MEMORY_EXPORTED] = AMDGPU_GEM_CREATE_EXPLICIT_SYNC | AMDGPU_GEM_CREATE_VRAM_CLEARED,
        [VK_MEMORY_DISPLAYED] = AMDGPU_GEM_CREATE_VRAM_CLEARED,
    };
    const uint64_t unmapped = request->sharing ? 0 : AMDGPU_GEM_CREATE_NO_CPU_ACCESS;
    struct amdgpu_bo_alloc_request allocation = {
        .alloc_size = buffer->size,
        .phys_alignment = alignment_of(kernel, buffer),
        .preferred_heap = request->in_vram ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT,
        .flags = sharing_flags[request->sharing] |
                 (request->mapped ? AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED : unmapped) |
                 (request->write_combined ? AMDGPU_GEM_CREATE_CPU_GTT_USWC : 0),
    };
    return amdgpu_bo_alloc(kernel->handle, &allocation, &buffer->handle) ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

/* libdrm counts the imports of one buffer, for which the kernel has a single handle. */
static VkResult import_buffer(const struct amd_kernel *kernel, int dma_buf, struct amd_buffer *buffer)
{
    struct amdgpu_bo_import_result imported;
    if (amdgpu_bo_import(kernel->handle, amdgpu_bo_handle_type_dma_buf_fd, dma_buf, &imported))
        return drm_import_error(errno);
    buffer->handle = imported.buf_handle;
    return imported.alloc_size < buffer->size ? VK_ERROR_INVALID_EXTERNAL_HANDLE : VK_SUCCESS;
}

static VkResult create_buffer(const struct amd_kernel *kernel, const struct amd_buffer_request *request,
                              struct amd_buffer *buffer)
{
    const bool is_import = request->sharing == VK_MEMORY_IMPORTED;
    VK_TRY(is_import ? import_buffer(kernel, request->dma_buf, buffer) : allocate_buffer(kernel, request, buffer));
    if (request->sharing)
        amdgpu_bo_export(buffer->handle, amdgpu_bo_handle_type_kms, &buffer->listed_handle);

    const uint64_t range_flags = AMDGPU_VA_RANGE_HIGH | (request->in_32_bit_range ? AMDGPU_VA_RANGE_32_BIT : 0);
    uint64_t address;
    if (amdgpu_va_range_alloc(kernel->handle, amdgpu_gpu_va_range_general, buffer->size,
                              MAX(alignment_of(kernel, buffer), AMD_BUFFER_ALIGNMENT), 0, &address, &buffer->range,
                              range_flags) ||
        change_mapping(kernel, buffer, address, AMDGPU_VA_OP_MAP))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    buffer->address = address;
    const int error = request->mapped ? amdgpu_bo_cpu_map(buffer->handle, &buffer->map) : 0;
    return !error ? VK_SUCCESS : is_import ? drm_import_error(-error) : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

VkResult amd_buffer_create(const struct amd_kernel *kernel, const struct amd_buffer_request *request,
                           struct amd_buffer *buffer)
{
    *buffer = (struct amd_buffer){.size = align_up(request->size, PAGE_SIZE)};
    const VkResult result = buffer->size ? create_buffer(kernel, request, buffer) : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (result != VK_SUCCESS)
        amd_buffer_destroy(kernel, buffer);
    return result;
}

VkResult amd_buffer_export(const struct amd_buffer *buffer, int *dma_buf)
{
    return amdgpu_bo_export(buffer->handle, amdgpu_bo_handle_type_dma_buf_fd, (uint32_t *)dma_buf)
               ? drm_export_error(errno)
               : VK_SUCCESS;
}

void amd_buffer_destroy(const struct amd_kernel *kernel, struct amd_buffer *buffer)
{
    if (buffer->address)
        change_mapping(kernel, buffer, buffer->address, AMDGPU_VA_OP_UNMAP);
    if (buffer->range)
        amdgpu_va_range_free(buffer->range);
    if (buffer->handle)
        amdgpu_bo_free(buffer->handle); /* which also unmaps it from the CPU */
    *buffer = (struct amd_buffer){0};
}

VkResult amd_context_create(const struct amd_kernel *kernel, amdgpu_context_handle *context)
{
    int error = amdgpu_cs_ctx_create2(kernel->handle, AMDGPU_CTX_PRIORITY_NORMAL, context);
    return !error ? VK_SUCCESS : error == -ENOMEM ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
}

static struct drm_amdgpu_cs_chunk chunk_of(uint32_t id, const void *data, size_t size)
{
    return (struct drm_amdgpu_cs_chunk){id, size / sizeof(uint32_t), (uintptr_t)data};
}

VkResult amd_context_submit(const struct amd_kernel *kernel, amdgpu_context_handle context,
                            const struct amd_submission *submission)
{
    struct drm_amdgpu_cs_chunk_ib ibs[2 * AMD_MAX_SUBMITTED_IBS];
    struct drm_amdgpu_cs_chunk chunks[ARRAY_SIZE(ibs) + 3];
    unsigned count = 0;
    /* The ring of the last command buffer leads a gang, and has its fence. */
    for (; count < submission->task_ib_count + submission->ib_count; count++) {
        const bool is_task = count < submission->task_ib_count;
        const struct amd_ib *ib =
            is_task ? &submission->task_ibs[count] : &submission->ibs[count - submission->task_ib_count];
        ibs[count] = (struct drm_amdgpu_cs_chunk_ib){.va_start = ib->address,
                                                     .ib_bytes = ib->dwords * sizeof(uint32_t),
                                                     .ip_type = is_task ? AMDGPU_HW_IP_COMPUTE : submission->engine,
                                                     .ring = is_task ? kernel->compute_rings - 1 : submission->ring};
        chunks[count] = chunk_of(AMDGPU_CHUNK_ID_IB, &ibs[count], sizeof *ibs);
    }
    if (submission->wait_count)
        chunks[count++] = chunk_of(AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT, submission->waits,
                                   submission->wait_count * sizeof *submission->waits);
    if (submission->signal.handle)
        chunks[count++] =
            chunk_of(AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL, &submission->signal, sizeof submission->signal);
    const struct drm_amdgpu_bo_list_in list = {.bo_number = submission->buffer_count,
                                               .bo_info_size = sizeof *submission->buffers,
                                               .bo_info_ptr = (uintptr_t)submission->buffers};
    if (submission->buffer_count)
        chunks[count++] = chunk_of(AMDGPU_CHUNK_ID_BO_HANDLES, &list, sizeof list);
    int error = amdgpu_cs_submit_raw2(kernel->handle, context, 0, count, chunks, NULL);
    return !error ? VK_SUCCESS : error == -ENOMEM ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_ERROR_DEVICE_LOST;
}

bool amd_context_is_lost(amdgpu_context_handle context)
{
    uint64_t flags;
    return amdgpu_cs_query_reset_state2(context, &flags) ||
           flags & (AMDGPU_CTX_QUERY2_FLAGS_GUILTY | AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST);
}
