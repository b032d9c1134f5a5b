/* The way into the API layer, for the loader interface. */
#pragma once

#include "vulkan/vk_entry_points.h"

/* NULL unless the function's first parameter is a physical device. */
PFN_vkVoidFunction vk_find_physical_device_function(VkInstance instance, const char *name);
