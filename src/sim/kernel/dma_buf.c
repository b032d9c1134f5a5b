/* PRIME, and the ioctls and mappings of the dma-bufs that it makes. */
#include <fcntl.h>
#include <linux/dma-buf.h>

#include "sim/kernel/export.h"
#include "sim/kernel/memory.h"
#include "sim/kernel/sync.h"

static void release_buffer(void *object)
{
    sim_buffer_unref(object);
}

static int export_buffer(struct sim_file *file, void *argument)
{
    struct drm_prime_handle *args = argument;
    struct sim_buffer *buffer = sim_buffer_find(file, args->handle);
    if (args->flags & ~(DRM_CLOEXEC | DRM_RDWR))
        return sim_refuse(EINVAL, "unknown export flags 0x%x", args->flags);
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->handle);
    if (buffer->is_private)
        return sim_refuse(EPERM, "buffer %u belongs to one address space, and cannot be exported", args->handle);
    args->fd = sim_export_create(buffer, release_buffer, buffer->size, args->flags & DRM_CLOEXEC);
    if (args->fd >= 0)
        sim_buffer_ref(buffer)->is_shared = true;
    return MIN(args->fd, 0);
}

/* A file has one handle for a buffer, however often it imports it, and one close takes that away. */
static int import_buffer(struct sim_file *file, void *argument)
{
    struct drm_prime_handle *args = argument;
    struct sim_buffer *buffer = sim_export_find(args->fd, release_buffer);
    if (!buffer)
        return sim_refuse(fcntl(args->fd, F_GETFD) < 0 ? EBADF : EINVAL, "descriptor %d is no dma-buf of this process",
                          args->fd);
    for (args->handle = 1; args->handle < file->buffers.capacity; args->handle++)
        if (sim_buffer_find(file, args->handle) == buffer)
            return 0;
    if (sim_handles_add(&file->buffers, buffer, &args->handle))
        return -ENOMEM;
    sim_buffer_ref(buffer);
    if (sim_chip->driver->import_buffer)
        sim_chip->driver->import_buffer(file, buffer);
    return 0;
}

const struct sim_ioctl sim_prime_ioctls[] = {
    {DRM_IOCTL_PRIME_HANDLE_TO_FD, export_buffer},
    {DRM_IOCTL_PRIME_FD_TO_HANDLE, import_buffer},
    {0},
};

static int check_access(uint64_t flags, uint64_t allowed)
{
    return flags & ~allowed || !(flags & DMA_BUF_SYNC_RW) ? sim_refuse(EINVAL, "a dma-buf's access flags are wrong")
                                                          : 0;
}

static int export_fences(const struct sim_buffer *buffer, struct dma_buf_export_sync_file *args)
{
    int error = check_access(args->flags, DMA_BUF_SYNC_RW);
    if (error)
        return error;
    args->fd = sim_sync_file_create(sim_buffer_fence_before(buffer, args->flags & DMA_BUF_SYNC_WRITE));
    return MIN(args->fd, 0);
}

static int import_fence(struct sim_buffer *buffer, const struct dma_buf_import_sync_file *args)
{
    struct sim_fence *fence = NULL;
    int error = check_access(args->flags, DMA_BUF_SYNC_RW)
                    ?: sim_sync_file_get_fence(args->fd, &fence)
                    ?: sim_buffer_add_use(buffer, fence, args->flags & DMA_BUF_SYNC_WRITE);
    sim_fence_unref(fence);
    return error;
}

static int begin_host_access(const struct sim_buffer *buffer, const struct dma_buf_sync *args)
{
    int error = check_access(args->flags, DMA_BUF_SYNC_VALID_FLAGS_MASK);
    if (!error && !(args->flags & DMA_BUF_SYNC_END))
        sim_fence_wait(sim_buffer_fence_before(buffer, args->flags & DMA_BUF_SYNC_WRITE), INT64_MAX);
    return error;
}

static int dispatch(struct sim_buffer *buffer, unsigned long request, void *argument)
{
    switch (request) {
    case DMA_BUF_IOCTL_EXPORT_SYNC_FILE: return export_fences(buffer, argument);
    case DMA_BUF_IOCTL_IMPORT_SYNC_FILE: return import_fence(buffer, argument);
    case DMA_BUF_IOCTL_SYNC: return begin_host_access(buffer, argument);
    default: return -ENOTTY;
    }
}

int sim_dma_buf_ioctl(int fd, unsigned long request, void *argument)
{
    sim_lock();
    struct sim_buffer *buffer = sim_export_find(fd, release_buffer);
    int error = !buffer ? -ENOTTY : argument ? dispatch(buffer, request, argument) : -EFAULT;
    sim_unlock();
    return error;
}

int sim_dma_buf_redirect(int *fd, off_t *offset, size_t size)
{
    sim_lock();
    const struct sim_buffer *buffer = sim_export_find(*fd, release_buffer);
    int error = !buffer ? -ENODEV : (uint64_t)*offset > buffer->size || size > buffer->size - *offset ? -EINVAL : 0;
    if (!error) {
        *fd = sim_memory_fd();
        *offset += (off_t)buffer->map_offset;
    }
    sim_unlock();
    return error;
}
