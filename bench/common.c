/* What the benchmark programs share. */
#include "common.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void check_result(VkResult result, const char *call)
{
    if (result != VK_SUCCESS && result != VK_INCOMPLETE)
        errx(result == VK_ERROR_EXTENSION_NOT_PRESENT ? EXIT_UNSUPPORTED : EXIT_FAILURE, "%.*s returned %d",
             (int)strcspn(call, "("), call, result);
}

void *must(void *allocation)
{
    if (!allocation)
        errx(EXIT_FAILURE, "out of memory");
    return allocation;
}

VkDeviceMemory allocate_memory(VkPhysicalDevice physical, VkDevice device, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical, &properties);
    for_each_bit (type, needs.memoryTypeBits) {
        if ((properties.memoryTypes[type].propertyFlags & flags) != flags)
            continue;
        VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size, .memoryTypeIndex = type};
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(device, &info, NULL, &memory));
        return memory;
    }
    errx(EXIT_FAILURE, "no memory type is suitable");
}

/* getrusage() would count the process that started this one. */
double peak_kib(void)
{
    static const char field[] = "VmHWM:";
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(status);
            return strtod(line + strlen(field), NULL);
        }
    }
    errx(EXIT_FAILURE, "cannot read %s from /proc/self/status", field);
}

double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
