/* Finds GPUs through libdrm, for the devices that run on a kernel driver. */
#pragma once

#include <errno.h>
#include <xf86drm.h>

#include "vulkan/device.h"

struct drm_node {
    int fd; /* closed after the probe; a device that keeps it makes a copy */
    char path[64];
    dev_t render, primary; /* the numbers of its nodes; 0 if it has no primary one */
    drmPciDeviceInfo pci;
    drmPciBusInfo bus;
};

/* Calls `probe` for the render node of each PCI device that has this vendor and kernel driver. A node that cannot be
 * opened is passed over, and so should be a chip that the probe does not know: other drivers may serve them. */
VkResult drm_probe_nodes(struct vk_instance *instance, uint16_t pci_vendor, const char *kernel_driver,
                         VkResult (*probe)(struct vk_instance *instance, const struct drm_node *node));

/* The result of an import or an export that failed with this errno. */
static inline VkResult drm_import_error(int error)
{
    return error == ENOMEM ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

static inline VkResult drm_export_error(int error)
{
    return error == EMFILE || error == ENFILE ? VK_ERROR_TOO_MANY_OBJECTS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* Describes where the device is, and the kinds of sharing that every kernel driver has. */
void drm_describe_node(struct vk_physical_device *physical, const struct drm_node *node);
