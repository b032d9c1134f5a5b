/* The render node: its open files, the lock, DRM's core ioctls and ioctl dispatch.
 *
 * Every open() of the node opens the file that holds the buffers afresh. The file position names the sim_file, and a
 * lock on that byte lasts as long as the open file does. So dup(), close() and mmap() need no interposing.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/kernel/export.h"
#include "sim/kernel/memory.h"
#include "sim/kernel/sync.h"
#include "util/clock.h"

enum { MAX_ARGUMENT_SIZE = _IOC_SIZEMASK + 1 };

const struct sim_chip *sim_chip;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct sim_handles files;
static _Atomic dev_t memory_device;
static _Atomic ino_t memory_inode;

void sim_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sim_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

int64_t sim_now(void)
{
    return (int64_t)clock_now();
}

bool sim_sleep_until(int64_t deadline)
{
    if (deadline <= sim_now())
        return false;
    struct timespec until = clock_timespec(deadline);
    pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
    return true;
}

void sim_wake(void)
{
    pthread_cond_broadcast(&changed);
}

static void destroy_file(struct sim_file *file)
{
    for (uint32_t handle = 1; handle < file->buffers.capacity; handle++)
        sim_buffer_close(file, handle);
    if (sim_chip->driver->close_file)
        sim_chip->driver->close_file(file);
    sim_handles_finish(&file->buffers, NULL);
    sim_handles_finish(&file->syncobjs, sim_syncobj_unref);
    free(file);
}

static struct flock lock_on_byte(uint32_t id)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
}

static void destroy_closed_files(int memory_fd)
{
    for (uint32_t id = 1; id < files.capacity; id++) {
        struct flock probe = lock_on_byte(id);
        if (files.objects[id] && !fcntl(memory_fd, F_OFD_GETLK, &probe) && probe.l_type == F_UNLCK)
            destroy_file(sim_handles_remove(&files, id));
    }
}

static int attach_file(int fd)
{
    const struct sim_driver *driver = sim_chip->driver;
    struct sim_file *file = calloc(1, sizeof *file + driver->file_data_size);
    uint32_t id;
    if (!file || sim_handles_add(&files, file, &id)) {
        free(file);
        return -ENOMEM;
    }
    file->driver_data = file + 1;
    struct flock claim = lock_on_byte(id);
    int error = lseek(fd, id, SEEK_SET) < 0 || fcntl(fd, F_OFD_SETLK, &claim) ? -errno : 0;
    if (!error && !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")))
        error = sim_refuse(ENODEV, "the model of this chip needs a CPU with AVX2 and FMA");
    if (!error && driver->open_file)
        error = driver->open_file(file);
    if (error)
        free(sim_handles_remove(&files, id));
    return error;
}

static int open_locked(int flags)
{
    int memory_fd = sim_memory_fd();
    if (memory_fd < 0)
        return memory_fd;
    destroy_closed_files(memory_fd);

    struct stat status;
    if (fstatat(memory_fd, "", &status, AT_EMPTY_PATH))
        return -errno;
    memory_device = status.st_dev;
    memory_inode = status.st_ino;

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memory_fd);
    int fd = open(path, O_RDWR | (flags & O_CLOEXEC));
    if (fd < 0)
        return -errno;
    int error = attach_file(fd);
    if (error)
        close(fd);
    return error ? error : fd;
}

int sim_node_open(int flags)
{
    sim_lock();
    int result = open_locked(flags);
    sim_unlock();
    return result;
}

bool sim_node_owns(int fd)
{
    struct stat status;
    return memory_inode && !fstatat(fd, "", &status, AT_EMPTY_PATH) && status.st_dev == memory_device &&
           status.st_ino == memory_inode;
}

static void copy_string(char *out, __kernel_size_t *length, const char *text)
{
    if (out)
        memcpy(out, text, strnlen(text, *length));
    *length = strlen(text);
}

static int get_version(UNUSED struct sim_file *file, void *argument)
{
    struct drm_version *args = argument;
    args->version_major = sim_chip->driver->major;
    args->version_minor = sim_chip->driver->minor;
    args->version_patchlevel = 0;
    copy_string(args->name, &args->name_len, sim_chip->driver->name);
    copy_string(args->date, &args->date_len, "0");
    copy_string(args->desc, &args->desc_len, sim_chip->description);
    return 0;
}

static int get_capability(UNUSED struct sim_file *file, void *argument)
{
    struct drm_get_cap *args = argument;
    args->value = args->capability == DRM_CAP_SYNCOBJ || args->capability == DRM_CAP_SYNCOBJ_TIMELINE;
    if (args->capability == DRM_CAP_PRIME)
        args->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
    return 0;
}

static int close_buffer(struct sim_file *file, void *argument)
{
    const struct drm_gem_close *args = argument;
    return sim_buffer_close(file, args->handle) ? sim_refuse(EINVAL, "buffer %u does not exist", args->handle) : 0;
}

static const struct sim_ioctl core_ioctls[] = {
    {DRM_IOCTL_VERSION, get_version},
    {DRM_IOCTL_GET_CAP, get_capability},
    {DRM_IOCTL_GEM_CLOSE, close_buffer},
    {0},
};

/* The kernel goes by the number alone, since callers disagree about direction and size. */
static const struct sim_ioctl *find_ioctl(unsigned long request)
{
    const struct sim_ioctl *tables[] = {core_ioctls, sim_prime_ioctls, sim_syncobj_ioctls, sim_chip->driver->ioctls};
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        for (const struct sim_ioctl *entry = tables[i]; entry->handle; entry++)
            if (_IOC_NR(entry->request) == _IOC_NR(request))
                return entry;
    return NULL;
}

int sim_node_ioctl(int fd, unsigned long request, void *argument)
{
    const struct sim_ioctl *entry = find_ioctl(request);
    if (!entry)
        return sim_refuse(EINVAL, "ioctl 0x%02lx is not modelled", _IOC_NR(request));
    size_t size = _IOC_SIZE(request);
    if (size && !argument)
        return -EFAULT;

    /* A struct from older headers is extended with zeros. */
    uint64_t copy[MAX_ARGUMENT_SIZE / sizeof(uint64_t)];
    memset(copy, 0, MAX(size, _IOC_SIZE(entry->request)));
    if (request & entry->request & IOC_IN)
        memcpy(copy, argument, size);

    sim_lock();
    struct sim_file *file = sim_handles_find(&files, lseek(fd, 0, SEEK_CUR));
    int error = file ? entry->handle(file, copy) : -ENOTTY;
    sim_unlock();

    if (request & entry->request & IOC_OUT)
        memcpy(argument, copy, size);
    return error;
}
