/* Plays the loader: opens the library that the argument names, and checks what the loader's interface asks of it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <vulkan/vk_icd.h>

#include "gpu.h"

#include <vulkan/vulkan_wayland.h>

#define PROC(name) ((PFN_##name)driver.find(driver.instance, #name))

static char *library_path;
static char last_message[1024];

static struct {
    void *library;
    PFN_vk_icdGetInstanceProcAddr find;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
} driver;

static VkBool32 keep_message(UNUSED VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                             UNUSED VkDebugUtilsMessageTypeFlagsEXT types,
                             const VkDebugUtilsMessengerCallbackDataEXT *data, UNUSED void *user)
{
    snprintf(last_message, sizeof last_message, "%s", data->pMessage);
    return VK_FALSE;
}

static void open_driver(const char *path, uint32_t api_version)
{
    driver = (__typeof__(driver)){dlopen(path, RTLD_LAZY | RTLD_LOCAL)};
    assert_non_null(driver.library);
    driver.find = (PFN_vk_icdGetInstanceProcAddr)dlsym(driver.library, "vk_icdGetInstanceProcAddr");
    const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_KHR_SURFACE_EXTENSION_NAME,
                                VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME};
    VkInstanceCreateInfo info = {VK_TYPE(INSTANCE_CREATE_INFO),
                                 .pApplicationInfo =
                                     &(VkApplicationInfo){VK_TYPE(APPLICATION_INFO), .apiVersion = api_version},
                                 .enabledExtensionCount = ARRAY_SIZE(extensions), extensions};
    assert_vk(PROC(vkCreateInstance)(&info, NULL, &driver.instance));
    VkDebugUtilsMessengerCreateInfoEXT messages = {
        VK_TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT), NULL,        0, VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,    keep_message};
    assert_vk(PROC(vkCreateDebugUtilsMessengerEXT)(driver.instance, &messages, NULL, &driver.messenger));
    assert_vk(PROC(vkEnumeratePhysicalDevices)(driver.instance, &(uint32_t){1}, &driver.physical));
}

static int close_driver(UNUSED void **state)
{
    PROC(vkDestroyDebugUtilsMessengerEXT)(driver.instance, driver.messenger, NULL);
    PROC(vkDestroyInstance)(driver.instance, NULL);
    return dlclose(driver.library);
}

/* No version of the API is refused either. */
static void agrees_on_a_version_of_the_interface(UNUSED void **state)
{
    open_driver(library_path, VK_MAKE_API_VERSION(0, 1, 99, 0));
    PFN_vkNegotiateLoaderICDInterfaceVersion negotiate =
        (PFN_vkNegotiateLoaderICDInterfaceVersion)driver.find(NULL, "vk_icdNegotiateLoaderICDInterfaceVersion");
    assert_int_equal(negotiate(&(uint32_t){4}), VK_ERROR_INCOMPATIBLE_DRIVER);
    for (uint32_t offered = 5; offered < 10; offered++) {
        uint32_t version = offered;
        assert_vk(negotiate(&version));
        assert_int_equal(version, MIN(offered, 7));
    }
}

static void finds_only_what_is_enabled_at_each_level(UNUSED void **state)
{
    open_driver(library_path, VK_API_VERSION_1_1);
    assert_null(driver.find(NULL, "vkEnumeratePhysicalDevices"));
    assert_null(driver.find(driver.instance, "vkCreateXcbSurfaceKHR"));
    assert_null(driver.find(driver.instance, "vkNothing"));
    PFN_vk_icdGetPhysicalDeviceProcAddr find_physical =
        (PFN_vk_icdGetPhysicalDeviceProcAddr)driver.find(NULL, "vk_icdGetPhysicalDeviceProcAddr");
    assert_non_null(find_physical(driver.instance, "vkGetPhysicalDeviceSurfaceSupportKHR"));
    assert_null(find_physical(driver.instance, "vkQueueSubmit"));

    VkDeviceQueueCreateInfo queues = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDevice device;
    assert_vk(PROC(vkCreateDevice)(
        driver.physical, &(VkDeviceCreateInfo){VK_TYPE(DEVICE_CREATE_INFO), NULL, 0, 1, &queues}, NULL, &device));
    assert_non_null(PROC(vkGetDeviceProcAddr)(device, "vkTrimCommandPool"));
    const char *absent[] = {"vkTrimCommandPoolKHR", "vkQueueSubmit2", "vkQueuePresentKHR", "vkCreateDevice"};
    for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
        assert_null(PROC(vkGetDeviceProcAddr)(device, absent[i]));
    VkQueue queue;
    PROC(vkGetDeviceQueue)(device, 0, 0, &queue);
    void *dispatchable[] = {driver.instance, driver.physical, device, queue};
    for (size_t i = 0; i < ARRAY_SIZE(dispatchable); i++)
        assert_true(valid_loader_magic_value(dispatchable[i]));
    PROC(vkDestroyDevice)(device, NULL);
}

static void surface_of_another_drivers_extension_is_not_supported(UNUSED void **state)
{
    open_driver(library_path, VK_API_VERSION_1_3);
    VkIcdSurfaceDisplay surface = {{VK_ICD_WSI_PLATFORM_DISPLAY}};
    VkBool32 supported;
    assert_vk(PROC(vkGetPhysicalDeviceSurfaceSupportKHR)(driver.physical, 0, (VkSurfaceKHR)&surface, &supported));
    assert_false(supported);
}

static bool presents_on_wayland(void)
{
    return PROC(vkGetPhysicalDeviceWaylandPresentationSupportKHR)(driver.physical, 0, NULL);
}

static int is_wayland(struct dl_phdr_info *library, UNUSED size_t size, UNUSED void *data)
{
    return strstr(library->dlpi_name, "wayland") != NULL;
}

/* The program works in a folder of its own. */
static void module_is_found_through_a_link_from_a_folder_that_was_left(UNUSED void **state)
{
    assert_int_equal(symlink(library_path, "link.so"), 0);
    open_driver("./link.so", VK_API_VERSION_1_3);
    const int folder = open(".", O_PATH | O_CLOEXEC);
    assert_int_equal(chdir("/"), 0);
    assert_false(dl_iterate_phdr(is_wayland, NULL));
    assert_true(presents_on_wayland());
    assert_true(dl_iterate_phdr(is_wayland, NULL));
    close_driver(NULL);
    assert_false(dl_iterate_phdr(is_wayland, NULL));
    assert_int_equal(fchdir(folder) | close(folder) | unlink("link.so"), 0);
}

static void missing_module_is_named(UNUSED void **state)
{
    const int from = open(library_path, O_RDONLY | O_CLOEXEC),
              to = open("alone.so", O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    assert_true(sendfile(to, from, NULL, INT32_MAX) > 0);
    assert_int_equal(close(from) | close(to), 0);
    open_driver("./alone.so", VK_API_VERSION_1_3);
    assert_false(presents_on_wayland());
    assert_non_null(strstr(last_message, "alone_wayland.so"));
    assert_int_equal(unlink("alone.so"), 0);
}

int main(int argc, char **argv)
{
    char folder[] = "loader-XXXXXX";
    if (argc != 2 || !(library_path = realpath(argv[1], NULL)) || !mkdtemp(folder) || chdir(folder))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(agrees_on_a_version_of_the_interface, close_driver),
        cmocka_unit_test_teardown(finds_only_what_is_enabled_at_each_level, close_driver),
        cmocka_unit_test_teardown(surface_of_another_drivers_extension_is_not_supported, close_driver),
        cmocka_unit_test(module_is_found_through_a_link_from_a_folder_that_was_left),
        cmocka_unit_test_teardown(missing_module_is_named, close_driver),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return chdir("..") || rmdir(folder) || failures;
}
