/* Finds GPUs through libdrm, for the devices that run on a kernel driver. */
#include "drm/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/debug.h"

enum { MAX_DEVICES = 64 };

static bool has_driver(int fd, const char *name)
{
    drmVersionPtr version = drmGetVersion(fd);
    bool matches = version && strcmp(version->name, name) == 0;
    drmFreeVersion(version);
    return matches;
}

VkResult drm_probe_nodes(struct vk_instance *instance, uint16_t pci_vendor, const char *kernel_driver,
                         VkResult (*probe)(struct vk_instance *instance, const struct drm_node *node))
{
    drmDevicePtr devices[MAX_DEVICES];
    int count = drmGetDevices2(0, devices, MAX_DEVICES);
    if (count == -ENOMEM)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (count <= 0) {
        debug_startup("found no DRM device for %s", kernel_driver);
        return VK_SUCCESS;
    }
    count = MIN(count, MAX_DEVICES);

    VkResult result = VK_SUCCESS;
    for (int i = 0; i < count && result == VK_SUCCESS; i++) {
        const drmDevice *device = devices[i];
        if (device->bustype != DRM_BUS_PCI || device->deviceinfo.pci->vendor_id != pci_vendor ||
            !(device->available_nodes & BIT(DRM_NODE_RENDER))) {
            debug_startup("passing over a DRM device: it is no render node of PCI vendor 0x%04x", pci_vendor);
            continue;
        }
        struct drm_node node = {.pci = *device->deviceinfo.pci, .bus = *device->businfo.pci};
        snprintf(node.path, sizeof node.path, "%s", device->nodes[DRM_NODE_RENDER]);
        if ((node.fd = open(node.path, O_RDWR | O_CLOEXEC)) < 0) {
            debug_startup("cannot open %s: %s", node.path, strerror(errno));
            continue;
        }
        if (has_driver(node.fd, kernel_driver))
            result = probe(instance, &node);
        else
            debug_startup("passing over %s: its kernel driver is not %s", node.path, kernel_driver);
        close(node.fd);
    }
    drmFreeDevices(devices, count);
    return result;
}

void drm_describe_node(struct vk_physical_device *physical, const struct drm_node *node)
{
    const uint32_t place[] = {node->bus.domain, node->bus.bus, node->bus.dev, node->bus.func};
    static_assert(sizeof place == VK_UUID_SIZE, "the place on the bus is the UUID");
    physical->properties.vendorID = node->pci.vendor_id;
    physical->properties.deviceID = node->pci.device_id;
    memcpy(physical->properties.deviceUUID, place, sizeof place);
}
