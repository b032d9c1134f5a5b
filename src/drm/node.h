/* Finds GPUs through libdrm, for the devices that run on a kernel driver. */
#pragma once

#include <xf86drm.h>

#include "vulkan/device.h"

struct drm_node {
    int fd; /* closed after the probe; a device that keeps it makes a copy */
    char path[64];
    drmPciDeviceInfo pci;
    drmPciBusInfo bus;
};

/* Calls `probe` for the render node of each PCI device that has this vendor and kernel driver. A node that cannot be
 * opened is passed over, and so should be a chip that the probe does not know: other drivers may serve them. */
VkResult drm_probe_nodes(struct vk_instance *instance, uint16_t pci_vendor, const char *kernel_driver,
                         VkResult (*probe)(struct vk_instance *instance, const struct drm_node *node));

/* Sets the vendor, the device id and the device's UUID. */
void drm_describe_node(struct vk_physical_device *physical, const struct drm_node *node);
