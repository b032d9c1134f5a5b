/* Adds DRI3 to an X server that has none, by standing in for the calls of libxcb-dri3 in this program. A pixmap made
 * of a dma-buf is an ordinary one, which gets the dma-buf's pixels when it is presented. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern struct dri3 {
    bool is_offered, refuses_buffers;
    unsigned minor_version;
    atomic_uint presented; /* pixmaps of dma-bufs */
    atomic_uint faults;
} dri3;
