/* Reads a frame's dma-buf as a display server would: after the writes that the kernel knows of. */
#pragma once

#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "presenting.h"

#define SIMULATED_NODE makedev(226, 128)

/* Gives rows without padding. A server's thread cannot use cmocka's assertions, so this returns whether it worked. */
static inline bool read_dma_buf(int dma_buf, uint32_t pitch, VkExtent2D size, uint32_t *pixels)
{
    struct dma_buf_export_sync_file writes = {DMA_BUF_SYNC_READ};
    if (ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &writes))
        return false;
    poll(&(struct pollfd){writes.fd, POLLIN}, 1, -1);
    close(writes.fd);
    char *rows = mmap(NULL, (size_t)pitch * size.height, PROT_READ, MAP_SHARED, dma_buf, 0);
    if (rows == MAP_FAILED)
        return false;
    for (size_t y = 0; y < size.height; y++)
        memcpy(pixels + y * size.width, rows + y * pitch, size.width * sizeof *pixels);
    return munmap(rows, (size_t)pitch * size.height) == 0;
}
