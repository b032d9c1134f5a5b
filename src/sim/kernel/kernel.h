/* The model of a DRM render node: what the chips' kernel drivers (amdgpu, i915) are built on.
 *
 * One lock guards everything here. Ioctl handlers run with it held; only a job's `run` hook works without it.
 * Functions that return an int give 0 or a negative errno.
 */
#pragma once

#include <drm.h>
#include <errno.h>

#include "sim/kernel/report.h"
#include "util/macros.h"

#define SIM_PAGE_SIZE 4096u

/* The pointer that an ioctl's argument carries in a 64-bit field. */
static inline void *sim_user_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

/* Objects by small number. Zero is never a handle; all zeros is an empty table. */
struct sim_handles {
    void **objects;
    uint32_t capacity;
    uint32_t first_free; /* no handle below it is free */
};

int sim_handles_add(struct sim_handles *handles, void *object, uint32_t *handle);
void *sim_handles_find(const struct sim_handles *handles, uint32_t handle);
/* Returns the object, or NULL if the handle names none. */
void *sim_handles_remove(struct sim_handles *handles, uint32_t handle);
void sim_handles_finish(struct sim_handles *handles, void (*release)(void *object));

/* One open() of the node, with all its dup()s. */
struct sim_file {
    struct sim_handles buffers, syncobjs;
    void *driver_data; /* sim_driver::file_data_size bytes, zeroed at first */
};

struct sim_ioctl {
    unsigned long request;
    int (*handle)(struct sim_file *file, void *argument);
};

struct sim_buffer;

struct sim_driver {
    const char *name;
    int major, minor;
    const struct sim_ioctl *ioctls; /* ends with a zeroed entry */
    size_t file_data_size;

    /* Optional hooks. */
    int (*open_file)(struct sim_file *file);
    void (*import_buffer)(struct sim_file *file, struct sim_buffer *buffer); /* it has got a handle */
    void (*close_buffer)(struct sim_file *file, struct sim_buffer *buffer);  /* its handle is going away */
    void (*close_file)(struct sim_file *file);                               /* after all its buffers */
};

struct sim_chip {
    const char *name; /* as scoria-sim takes it */
    const char *description;
    const struct sim_driver *driver;
    uint16_t pci_vendor, pci_device;
    uint8_t pci_revision;
    uint64_t vram_size;
    /* Options added to this comma-separated variable keep Mesa's driver within what is modelled. May be NULL. */
    const char *mesa_variable, *mesa_options;
};

extern const struct sim_chip sim_chips[]; /* ends with a zeroed entry */
const struct sim_chip *sim_find_chip(const char *name);

/* How scoria-sim configures the library that it preloads. */
#define SIM_CHIP_VARIABLE "SCORIA_SIM_CHIP"
#define SIM_STATS_VARIABLE "SCORIA_SIM_STATS"
#define SIM_RECORD_VARIABLE "SCORIA_SIM_RECORD"

/* The chip being simulated; NULL if there is none, and then every libc call passes through. */
extern const struct sim_chip *sim_chip;

void sim_lock(void);
void sim_unlock(void);
/* Drops the lock until sim_wake() or the deadline, in CLOCK_MONOTONIC nanoseconds. False if that has passed. */
bool sim_sleep_until(int64_t deadline);
void sim_wake(void);
int64_t sim_now(void);

/* The node, as libc.c reaches it. These take the lock themselves. */
int sim_node_open(int flags); /* a descriptor or a negative errno */
bool sim_node_owns(int fd);
int sim_node_ioctl(int fd, unsigned long request, void *argument);
