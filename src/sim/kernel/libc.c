/* Interposes the libc calls through which libdrm finds and drives a PCI render node.
 * The node and its sysfs files exist only as answers to these calls, and they hide any real GPU. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS /* it would rename the functions defined here */

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sim/kernel/export.h"
#include "sim/kernel/record.h"

/* glibc's declarations use reserved names. NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define NODE_DIRECTORY "/dev/dri"
#define NODE_NAME "renderD128"
#define NODE NODE_DIRECTORY "/" NODE_NAME
#define SYSFS "/sys/dev/char/226:128/device"

enum { DRM_MAJOR_NUMBER = 226, NODE_MINOR_NUMBER = 128, PCI_BUS = 3 };

_Static_assert(sizeof(struct stat) == sizeof(struct stat64) && sizeof(struct dirent) == sizeof(struct dirent64),
               "each function and its 64-bit twin share one definition");

/* The definition that this library hides. */
#define NEXT(name)                          \
    ({                                      \
        static _Atomic(void *) next;        \
        if (!next)                          \
            next = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&name))(void *)next;    \
    })

char *__realpath_chk(const char *path, char *out, size_t size);

__attribute__((constructor)) static void choose_chip(void)
{
    const char *name = getenv(SIM_CHIP_VARIABLE);
    if (name && !(sim_chip = sim_find_chip(name)))
        fprintf(stderr, "scoria-sim: " SIM_CHIP_VARIABLE " names the unknown chip '%s'\n", name);
    if (sim_chip && getenv(SIM_STATS_VARIABLE))
        sim_print_counters_at_exit();
    if (sim_chip && getenv(SIM_RECORD_VARIABLE))
        sim_record_open(getenv(SIM_RECORD_VARIABLE));
}

/* Not inlined, since the compiler takes libc's word that no path is NULL. */
__attribute__((noinline)) static bool is(const char *volatile path, const char *simulated)
{
    return sim_chip && path && strcmp(path, simulated) == 0;
}

static int set_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

EXPORT int open(const char *path, int flags, ...)
{
    if (is(path, NODE))
        return set_errno(sim_node_open(flags));
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return NEXT(open)(path, flags, mode);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

static int describe_node(struct stat *status)
{
    *status = (struct stat){.st_mode = S_IFCHR | 0666, .st_rdev = makedev(DRM_MAJOR_NUMBER, NODE_MINOR_NUMBER)};
    return 0;
}

EXPORT int stat(const char *path, struct stat *status)
{
    if (is(path, NODE))
        return describe_node(status);
    if (!is(path, SYSFS "/drm"))
        return NEXT(stat)(path, status);
    *status = (struct stat){.st_mode = S_IFDIR | 0755};
    return 0;
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
    return stat(path, (struct stat *)status);
}

EXPORT int fstat(int fd, struct stat *status)
{
    return sim_node_owns(fd) ? describe_node(status) : NEXT(fstat)(fd, status);
}

EXPORT int fstat64(int fd, struct stat64 *status)
{
    return fstat(fd, (struct stat *)status);
}

/* Programs built for a C library before 2.33 call these, and so does the thread sanitizer. */
EXPORT int old_stat(int version, const char *path, struct stat *status) __asm__("__xstat");
EXPORT int old_fstat(int version, int fd, struct stat *status) __asm__("__fxstat");
EXPORT int old_stat64(int version, const char *path, struct stat *status) __asm__("__xstat64")
    __attribute__((alias("__xstat")));
EXPORT int old_fstat64(int version, int fd, struct stat *status) __asm__("__fxstat64")
    __attribute__((alias("__fxstat")));

int old_stat(UNUSED int version, const char *path, struct stat *status)
{
    return stat(path, status);
}

int old_fstat(UNUSED int version, int fd, struct stat *status)
{
    return fstat(fd, status);
}

EXPORT int access(const char *path, int mode)
{
    return is(path, NODE) ? 0 : NEXT(access)(path, mode);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) == DMA_BUF_BASE && sim_may_be_export(fd))
        return set_errno(sim_dma_buf_ioctl(fd, request, argument));
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE || !sim_node_owns(fd))
        return NEXT(ioctl)(fd, request, argument);
    return set_errno(sim_node_ioctl(fd, request, argument));
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (!(flags & MAP_ANONYMOUS) && sim_may_be_export(fd) && set_errno(sim_dma_buf_redirect(&fd, &offset, size)))
        return MAP_FAILED;
    return NEXT(mmap)(address, size, protection, flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

/* A listing of the node's directory is a real one of the root, so that every call on it is safe; only its entries
 * are replaced. A thread has one at a time. */
static _Thread_local struct {
    DIR *directory;
    bool finished;
    struct dirent entry;
} listing;

EXPORT DIR *opendir(const char *path)
{
    if (!is(path, NODE_DIRECTORY))
        return NEXT(opendir)(path);
    listing.finished = false;
    listing.entry = (struct dirent){.d_ino = 1, .d_type = DT_CHR, .d_name = NODE_NAME};
    return listing.directory = NEXT(opendir)("/");
}

EXPORT struct dirent *readdir(DIR *directory)
{
    if (directory != listing.directory)
        return NEXT(readdir)(directory);
    if (listing.finished)
        return NULL;
    listing.finished = true;
    return &listing.entry;
}

EXPORT struct dirent64 *readdir64(DIR *directory)
{
    return (struct dirent64 *)readdir(directory);
}

EXPORT int closedir(DIR *directory)
{
    if (directory == listing.directory)
        listing.directory = NULL;
    return NEXT(closedir)(directory);
}

/* Keeps libdrm from following the link into the sysfs directory of a real GPU. */
EXPORT char *realpath(const char *path, char *out)
{
    if (!is(path, SYSFS))
        return NEXT(realpath)(path, out);
    return out ? memcpy(out, SYSFS, sizeof SYSFS) : strdup(SYSFS);
}

EXPORT char *__realpath_chk(const char *path, char *out, size_t size)
{
    return is(path, SYSFS) && size >= sizeof SYSFS ? realpath(path, out) : NEXT(__realpath_chk)(path, out, size);
}

EXPORT ssize_t readlink(const char *path, char *out, size_t size)
{
    static const char target[] = "../../../bus/pci";
    if (!is(path, SYSFS "/subsystem"))
        return NEXT(readlink)(path, out, size);
    size_t length = MIN(sizeof target - 1, size);
    memcpy(out, target, length);
    return length;
}

static FILE *text_file(const char *format, unsigned value)
{
    FILE *file = fmemopen(NULL, 64, "w+");
    if (file) {
        fprintf(file, format, value);
        rewind(file);
    }
    return file;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    if (is(path, SYSFS "/uevent"))
        return text_file("PCI_SLOT_NAME=0000:%02x:00.0\n", PCI_BUS);
    if (is(path, SYSFS "/vendor") || is(path, SYSFS "/subsystem_vendor"))
        return text_file("0x%04x\n", sim_chip->pci_vendor);
    if (is(path, SYSFS "/device") || is(path, SYSFS "/subsystem_device"))
        return text_file("0x%04x\n", sim_chip->pci_device);
    if (is(path, SYSFS "/revision"))
        return text_file("0x%02x\n", sim_chip->pci_revision);
    return NEXT(fopen)(path, mode);
}

EXPORT FILE *fopen64(const char *path, const char *mode)
{
    return fopen(path, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
