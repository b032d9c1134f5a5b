/* What the benchmark programs share. Any failure ends the program. */
#pragma once

#include <vulkan/vulkan.h>

#include "util/macros.h"

enum { EXIT_UNSUPPORTED = 77 };

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) check_result(call, #call)

void check_result(VkResult result, const char *call);
/* Returns `allocation`, unless it is NULL. */
void *must(void *allocation);
VkDeviceMemory allocate_memory(VkPhysicalDevice physical, VkDevice device, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags);
/* The most memory that this program has had resident. */
double peak_kib(void);
double now_ms(void);
