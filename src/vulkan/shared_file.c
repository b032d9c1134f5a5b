/* Shared pages, as sealed memory files. */
#include "vulkan/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* If another process could shorten the file, it could make this one fault. */
enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

static VkResult map_file(struct vk_shared_file *file, size_t size, int descriptor)
{
    void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (map == MAP_FAILED)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *file = (struct vk_shared_file){map, size, descriptor};
    return VK_SUCCESS;
}

VkResult vk_shared_file_create(struct vk_shared_file *file, size_t size)
{
    /* The limit holds for memory files too, and the kernel answers a breach with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    int descriptor = memfd_create("scoria", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (ftruncate(descriptor, (off_t)size) == 0 && fcntl(descriptor, F_ADD_SEALS, SEALS) == 0 &&
        map_file(file, size, descriptor) == VK_SUCCESS)
        return VK_SUCCESS;
    close(descriptor);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult vk_shared_file_import(struct vk_shared_file *file, size_t size, int descriptor)
{
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || fstat(descriptor, &status) != 0 || (size_t)status.st_size != size)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && map_file(file, size, copy) == VK_SUCCESS)
        return VK_SUCCESS;
    if (copy >= 0)
        close(copy);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult vk_shared_file_export(const struct vk_shared_file *file, int *descriptor)
{
    *descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    return *descriptor < 0 ? VK_ERROR_TOO_MANY_OBJECTS : VK_SUCCESS;
}

void vk_shared_file_close(struct vk_shared_file *file)
{
    if (!file->map)
        return;
    munmap(file->map, file->size);
    close(file->descriptor);
}
