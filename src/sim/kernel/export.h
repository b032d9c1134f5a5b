/* Descriptors that stand for objects of the kernel: dma-bufs and sync objects. They work only within one process. */
#pragma once

#include <sys/types.h>

#include "sim/kernel/kernel.h"

/* A descriptor, or a negative errno. After success it holds one of the object's references, which `release` drops some
 * time after the last copy is closed. `release` also tells the kinds of object apart. */
int sim_export_create(void *object, void (*release)(void *object), uint64_t size, bool close_on_exec);
/* NULL if the descriptor is not of that kind. */
void *sim_export_find(int fd, void (*release)(void *object));
/* Without the lock: false for nearly all other descriptors. */
bool sim_may_be_export(int fd);
/* Releases the objects whose descriptors are all closed. */
void sim_exports_collect(void);

extern const struct sim_ioctl sim_prime_ioctls[];

/* A dma-buf, as libc.c reaches it. These take the lock themselves. */
int sim_dma_buf_ioctl(int fd, unsigned long request, void *argument);
/* Turns the arguments of an mmap() of a dma-buf into those for the file behind all buffers. */
int sim_dma_buf_redirect(int *fd, off_t *offset, size_t size);
