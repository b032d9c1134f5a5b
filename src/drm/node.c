/* Finds GPUs through libdrm, for the devices that run on a kernel driver. */
#include "drm/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/debug.h"

enum { MAX_DEVICES = 64 };

static dev_t number_of(const drmDevice *device, int type)
{
    struct stat status;
    return device->available_nodes & BIT(type) && stat(device->nodes[type], &status) == 0 ? status.st_rdev : 0;
}

/* Any error would hide the devices of all drivers, so only a lack of memory, which may pass, is one. */
static VkResult probe_node(struct vk_instance *instance, struct drm_node *node, const char *kernel_driver,
                           VkResult (*probe)(struct vk_instance *instance, const struct drm_node *node))
{
    node->fd = open(node->path, O_RDWR | O_CLOEXEC);
    drmVersionPtr version = node->fd < 0 ? NULL : drmGetVersion(node->fd);
    VkResult result = VK_SUCCESS;
    if (!version && errno == ENOMEM)
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    else if (!version)
        debug_startup("cannot open %s: %s", node->path, strerror(errno));
    else if (strcmp(version->name, kernel_driver) != 0)
        debug_startup("passing over %s: its kernel driver is not %s", node->path, kernel_driver);
    else
        result = probe(instance, node);
    drmFreeVersion(version);
    if (node->fd >= 0)
        close(node->fd);
    return result;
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
        struct drm_node node = {.render = number_of(device, DRM_NODE_RENDER),
                                .primary = number_of(device, DRM_NODE_PRIMARY),
                                .pci = *device->deviceinfo.pci,
                                .bus = *device->businfo.pci};
        snprintf(node.path, sizeof node.path, "%s", device->nodes[DRM_NODE_RENDER]);
        result = probe_node(instance, &node, kernel_driver, probe);
    }
    drmFreeDevices(devices, count);
    return result;
}

void drm_describe_node(struct vk_physical_device *physical, const struct drm_node *node)
{
    const uint32_t place[] = {node->bus.domain, node->bus.bus, node->bus.dev, node->bus.func};
    static_assert(sizeof place == VK_UUID_SIZE, "the place on the bus is the UUID");
    struct vk_properties *properties = &physical->properties;
    properties->vendorID = node->pci.vendor_id;
    properties->deviceID = node->pci.device_id;
    memcpy(properties->deviceUUID, place, sizeof place);

    physical->extensions.EXT_pci_bus_info = physical->extensions.EXT_physical_device_drm = true;
    properties->pciDomain = node->bus.domain;
    properties->pciBus = node->bus.bus;
    properties->pciDevice = node->bus.dev;
    properties->pciFunction = node->bus.func;
    properties->hasRender = true;
    properties->renderMajor = major(node->render);
    properties->renderMinor = minor(node->render);
    properties->hasPrimary = node->primary != 0;
    properties->primaryMajor = major(node->primary);
    properties->primaryMinor = minor(node->primary);

    physical->extensions.KHR_external_memory_fd = physical->extensions.EXT_external_memory_dma_buf = true;
    physical->extensions.KHR_external_semaphore_fd = physical->extensions.KHR_external_fence_fd = true;
}
