/* VK_EXT_debug_utils: the driver's messages reach the application. Names and labels are for layers to use. */
#include <stdarg.h>
#include <stdio.h>

#include "vulkan/layer.h"

struct vk_messenger {
    struct vk_messenger *next;
    VkDebugUtilsMessengerCreateInfoEXT info;
};

VK_DEFINE_CASTS(vk_messenger, VkDebugUtilsMessengerEXT)

VkResult vk_CreateDebugUtilsMessenger(VkInstance instance_handle, const VkDebugUtilsMessengerCreateInfoEXT *info,
                                      const VkAllocationCallbacks *allocator, VkDebugUtilsMessengerEXT *handle)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_messenger *messenger = vk_alloc(vk_choose_allocator(allocator, &instance->allocator), sizeof *messenger,
                                              VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!messenger)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&instance->messenger_lock);
    *messenger = (struct vk_messenger){instance->messengers, *info};
    instance->messengers = messenger;
    pthread_mutex_unlock(&instance->messenger_lock);
    *handle = vk_messenger_to_handle(messenger);
    return VK_SUCCESS;
}

void vk_DestroyDebugUtilsMessenger(VkInstance instance_handle, VkDebugUtilsMessengerEXT handle,
                                   const VkAllocationCallbacks *allocator)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_messenger *messenger = vk_messenger_from_handle(handle);
    if (!messenger)
        return;
    pthread_mutex_lock(&instance->messenger_lock);
    struct vk_messenger **link = &instance->messengers;
    while (*link != messenger)
        link = &(*link)->next;
    *link = messenger->next;
    pthread_mutex_unlock(&instance->messenger_lock);
    vk_free(vk_choose_allocator(allocator, &instance->allocator), messenger);
}

/* Returns whether any messenger took the message. */
static bool deliver(struct vk_instance *instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                    VkDebugUtilsMessageTypeFlagsEXT types, const VkDebugUtilsMessengerCallbackDataEXT *data)
{
    bool delivered = false;
    pthread_mutex_lock(&instance->messenger_lock);
    for (const struct vk_messenger *messenger = instance->messengers; messenger; messenger = messenger->next) {
        if (messenger->info.messageSeverity & severity && messenger->info.messageType & types) {
            messenger->info.pfnUserCallback(severity, types, data, messenger->info.pUserData);
            delivered = true;
        }
    }
    pthread_mutex_unlock(&instance->messenger_lock);
    return delivered;
}

void vk_SubmitDebugUtilsMessage(VkInstance instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                VkDebugUtilsMessageTypeFlagsEXT types, const VkDebugUtilsMessengerCallbackDataEXT *data)
{
    deliver(vk_instance_from_handle(instance), severity, types, data);
}

void vk_report(struct vk_instance *instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* A message may quote names from a shader, which must not steer a terminal. */
    for (char *character = message; *character; character++) {
        if (*character < ' ' || *character > '~')
            *character = '?';
    }

    VkDebugUtilsMessengerCallbackDataEXT data = {VK_TYPE(DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT),
                                                 .pMessageIdName = "Scoria", .pMessage = message};
    if (!deliver(instance, severity, VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT, &data) &&
        severity >= VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT)
        fprintf(stderr, "scoria: %s\n", message);
}

VkResult vk_SetDebugUtilsObjectName(UNUSED VkDevice device, UNUSED const VkDebugUtilsObjectNameInfoEXT *info)
{
    return VK_SUCCESS;
}

VkResult vk_SetDebugUtilsObjectTag(UNUSED VkDevice device, UNUSED const VkDebugUtilsObjectTagInfoEXT *info)
{
    return VK_SUCCESS;
}

void vk_QueueBeginDebugUtilsLabel(UNUSED VkQueue queue, UNUSED const VkDebugUtilsLabelEXT *label)
{
}

void vk_QueueEndDebugUtilsLabel(UNUSED VkQueue queue)
{
}

void vk_QueueInsertDebugUtilsLabel(UNUSED VkQueue queue, UNUSED const VkDebugUtilsLabelEXT *label)
{
}

void vk_CmdBeginDebugUtilsLabel(UNUSED VkCommandBuffer cmd, UNUSED const VkDebugUtilsLabelEXT *label)
{
}

void vk_CmdEndDebugUtilsLabel(UNUSED VkCommandBuffer cmd)
{
}

void vk_CmdInsertDebugUtilsLabel(UNUSED VkCommandBuffer cmd, UNUSED const VkDebugUtilsLabelEXT *label)
{
}
