/* Finds the code for a window system. It is in a module beside the driver, which is loaded when a window first needs
 * it: mapping the X11 and Wayland libraries would otherwise be most of the time that the driver takes to start. */
#define VK_USE_PLATFORM_WAYLAND_KHR
#define VK_USE_PLATFORM_XCB_KHR
#define VK_USE_PLATFORM_XLIB_KHR
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "vulkan/wsi/wsi.h"

/* The name by which the driver was loaded may be a link, or relative to a folder that the program has left since. */
static bool find_driver(char path[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info own;
    void *driver;
    char folder[PATH_MAX], name[PATH_MAX];
    if (!dladdr1(&anchor, &own, &driver, RTLD_DL_LINKMAP) || dlinfo(driver, RTLD_DI_ORIGIN, folder) != 0)
        return false;
    return snprintf(name, sizeof name, "%s/%s", folder, basename(own.dli_fname)) < PATH_MAX && realpath(name, path);
}

/* The module for X11 of DRIVER.so is DRIVER_x11.so. Returns NULL, or the reason for a failure. */
static const char *load_module(struct wsi_module *module, const char *name)
{
    char driver[PATH_MAX], path[PATH_MAX];
    if (!find_driver(driver) ||
        snprintf(path, sizeof path, "%.*s_%s.so", (int)(strlen(driver) - strlen(".so")), driver, name) >= PATH_MAX)
        return "the driver's own file is not found";
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return dlerror();
    const struct wsi_platform *platform = dlsym(library, "scoria_platform");
    if (!platform || strcmp(platform->version, SCORIA_VERSION) != 0) {
        dlclose(library);
        return "the module is from another version of the driver";
    }
    *module = (struct wsi_module){library, platform};
    return NULL;
}

static bool use_module(struct vk_instance *instance, struct wsi_module *module, const char *name,
                       const struct wsi_platform **platform)
{
    pthread_mutex_lock(&instance->lock);
    const char *failure = module->library ? NULL : load_module(module, name);
    *platform = module->platform;
    pthread_mutex_unlock(&instance->lock);
    if (failure)
        vk_report_error(instance, "cannot load the module for %s windows: %s", name, failure);
    return !failure;
}

bool wsi_find_platform(struct vk_instance *instance, const VkIcdSurfaceBase *surface,
                       const struct wsi_platform **platform)
{
    *platform = NULL;
    switch (surface->platform) {
    case VK_ICD_WSI_PLATFORM_HEADLESS: return true;
    case VK_ICD_WSI_PLATFORM_WAYLAND: return use_module(instance, &instance->wayland, "wayland", platform);
    case VK_ICD_WSI_PLATFORM_XCB:
    case VK_ICD_WSI_PLATFORM_XLIB: return use_module(instance, &instance->x11, "x11", platform);
    default: return false; /* the loader shows every driver the surfaces of another one's extensions */
    }
}

void vk_unload_window_systems(struct vk_instance *instance)
{
    if (instance->x11.library)
        dlclose(instance->x11.library);
    if (instance->wayland.library)
        dlclose(instance->wayland.library);
}

/* Surfaces have the loader's layout, so it makes no difference which of us created one. */
static VkResult create_surface(VkInstance instance, const void *surface, size_t size,
                               const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    void *copy = vk_alloc(vk_choose_allocator(allocator, &vk_instance_from_handle(instance)->allocator), size,
                          VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!copy)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *handle = memcpy(copy, surface, size);
    return VK_SUCCESS;
}

VkResult vk_CreateHeadlessSurface(VkInstance instance, UNUSED const VkHeadlessSurfaceCreateInfoEXT *info,
                                  const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceHeadless surface = {{VK_ICD_WSI_PLATFORM_HEADLESS}};
    return create_surface(instance, &surface, sizeof surface, allocator, handle);
}

VkResult vk_CreateWaylandSurface(VkInstance instance, const VkWaylandSurfaceCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceWayland surface = {{VK_ICD_WSI_PLATFORM_WAYLAND}, info->display, info->surface};
    return create_surface(instance, &surface, sizeof surface, allocator, handle);
}

VkResult vk_CreateXcbSurface(VkInstance instance, const VkXcbSurfaceCreateInfoKHR *info,
                             const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceXcb surface = {{VK_ICD_WSI_PLATFORM_XCB}, info->connection, info->window};
    return create_surface(instance, &surface, sizeof surface, allocator, handle);
}

VkResult vk_CreateXlibSurface(VkInstance instance, const VkXlibSurfaceCreateInfoKHR *info,
                              const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceXlib surface = {{VK_ICD_WSI_PLATFORM_XLIB}, info->dpy, info->window};
    return create_surface(instance, &surface, sizeof surface, allocator, handle);
}

void vk_DestroySurface(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks *allocator)
{
    vk_free(vk_choose_allocator(allocator, &vk_instance_from_handle(instance)->allocator), surface);
}

/* `server` is a surface without a window. */
static VkBool32 can_present(VkPhysicalDevice physical, const VkIcdSurfaceBase *server, uint32_t visual)
{
    const struct wsi_platform *platform;
    return wsi_find_platform(vk_physical_device_from_handle(physical)->instance, server, &platform) &&
           (!platform->supports_visual || platform->supports_visual(server, visual));
}

VkBool32 vk_GetPhysicalDeviceWaylandPresentationSupport(VkPhysicalDevice physical, UNUSED uint32_t family,
                                                        struct wl_display *display)
{
    return can_present(physical, &(VkIcdSurfaceWayland){{VK_ICD_WSI_PLATFORM_WAYLAND}, display}.base, 0);
}

VkBool32 vk_GetPhysicalDeviceXcbPresentationSupport(VkPhysicalDevice physical, UNUSED uint32_t family,
                                                    xcb_connection_t *connection, xcb_visualid_t visual)
{
    return can_present(physical, &(VkIcdSurfaceXcb){{VK_ICD_WSI_PLATFORM_XCB}, connection}.base, visual);
}

VkBool32 vk_GetPhysicalDeviceXlibPresentationSupport(VkPhysicalDevice physical, UNUSED uint32_t family,
                                                     Display *display, VisualID visual)
{
    return can_present(physical, &(VkIcdSurfaceXlib){{VK_ICD_WSI_PLATFORM_XLIB}, display}.base, visual);
}
