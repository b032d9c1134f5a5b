/* The commands of VK_KHR_maintenance5, where the headers have it. No device reads a buffer's usage, in either form. */
#include "vulkan/layer.h"

#ifdef VK_KHR_maintenance5

void vk_describe_maintenance5(struct vk_physical_device *physical)
{
    physical->extensions.KHR_maintenance5 = physical->features.maintenance5 = true;
    physical->properties.depthStencilSwizzleOneSupport = physical->properties.polygonModePointSize = true;
}

void vk_CmdBindIndexBuffer2(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                            VkIndexType type)
{
    vk_CmdBindIndexBuffer(handle, buffer, offset, type);
    vk_command_buffer_from_handle(handle)->index_buffer = vk_buffer_range(buffer, offset, size);
}

void vk_GetRenderingAreaGranularity(VkDevice device, UNUSED const VkRenderingAreaInfoKHR *info, VkExtent2D *granularity)
{
    vk_GetRenderAreaGranularity(device, VK_NULL_HANDLE, granularity);
}

void vk_GetImageSubresourceLayout2(VkDevice device, VkImage image, const VkImageSubresource2KHR *subresource,
                                   VkSubresourceLayout2KHR *layout)
{
    vk_GetImageSubresourceLayout(device, image, &subresource->imageSubresource, &layout->subresourceLayout);
}

void vk_GetDeviceImageSubresourceLayout(VkDevice device, const VkDeviceImageSubresourceInfoKHR *info,
                                        VkSubresourceLayout2KHR *layout)
{
    struct vk_image *image = vk_temporary_image(vk_device_from_handle(device), info->pCreateInfo);
    vk_GetImageSubresourceLayout2(device, vk_image_to_handle(image), info->pSubresource, layout);
}

/* No extension that a device offers has a flag in the upper half. */
VkPipelineCreateFlags vk_pipeline_flags(const void *chain, VkPipelineCreateFlags flags)
{
    const VkPipelineCreateFlags2CreateInfoKHR *wide = vk_find_struct(chain, PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return wide ? (VkPipelineCreateFlags)wide->flags : flags;
}

#else

void vk_describe_maintenance5(UNUSED struct vk_physical_device *physical)
{
}

VkPipelineCreateFlags vk_pipeline_flags(UNUSED const void *chain, VkPipelineCreateFlags flags)
{
    return flags;
}

#endif
