/* Descriptors that stand for objects of the kernel.
 *
 * Each is an empty memory file, known by its inode. The program's open file has a lock on it, and the simulator looks
 * through a second one whether that lock is still there.
 */
#include "sim/kernel/export.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* No ordinary file has this mode. */
enum { EXPORT_MODE = S_IFREG | S_ISVTX | S_IRUSR | S_IWUSR };

struct export_file {
    void *object;
    void (*release)(void *object);
    int witness;
    ino_t inode;
    struct export_file *next;
};

static struct export_file *exports;
static _Atomic dev_t export_device;

static const struct flock whole_file = {.l_type = F_WRLCK};

static int open_witness(int fd, uint64_t size, struct stat *status)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (ftruncate(fd, (off_t)size) || fchmod(fd, EXPORT_MODE) || fcntl(fd, F_OFD_SETLK, &whole_file) ||
        fstatat(fd, "", status, AT_EMPTY_PATH))
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

int sim_export_create(void *object, void (*release)(void *object), uint64_t size, bool close_on_exec)
{
    sim_exports_collect();
    int fd = memfd_create("scoria-sim-export", close_on_exec ? MFD_CLOEXEC : 0);
    if (fd < 0)
        return -errno;
    struct stat status;
    struct export_file *file = malloc(sizeof *file);
    int witness = file ? open_witness(fd, size, &status) : -1;
    if (witness < 0) {
        int error = -errno;
        free(file);
        close(fd);
        return error;
    }
    *file = (struct export_file){object, release, witness, status.st_ino, exports};
    exports = file;
    export_device = status.st_dev;
    return fd;
}

static bool describe(int fd, struct stat *status)
{
    return export_device && fd >= 0 && !fstatat(fd, "", status, AT_EMPTY_PATH) && status->st_dev == export_device &&
           status->st_mode == EXPORT_MODE;
}

bool sim_may_be_export(int fd)
{
    return describe(fd, &(struct stat){0});
}

void *sim_export_find(int fd, void (*release)(void *object))
{
    struct stat status;
    for (const struct export_file *file = describe(fd, &status) ? exports : NULL; file; file = file->next)
        if (file->inode == status.st_ino && file->release == release)
            return file->object;
    return NULL;
}

void sim_exports_collect(void)
{
    for (struct export_file **link = &exports, *file; (file = *link);) {
        struct flock probe = whole_file;
        if (fcntl(file->witness, F_OFD_GETLK, &probe) || probe.l_type != F_UNLCK) {
            link = &file->next;
            continue;
        }
        *link = file->next;
        close(file->witness);
        file->release(file->object);
        free(file);
    }
}
