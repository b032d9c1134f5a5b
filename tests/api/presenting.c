/* Draws numbered frames of noise to a swapchain. */
#include "presenting.h"

VkResult try_swapchain(struct screen *screen, VkPresentModeKHR mode)
{
    VkSurfaceCapabilitiesKHR capabilities;
    assert_vk(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical, screen->surface, &capabilities));
    screen->extent =
        capabilities.currentExtent.width == UINT32_MAX ? (VkExtent2D){WIDTH, HEIGHT} : capabilities.currentExtent;
    VkSwapchainCreateInfoKHR info = {
        VK_TYPE(SWAPCHAIN_CREATE_INFO_KHR),
        .surface = screen->surface,
        .minImageCount = MIN_IMAGES,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = screen->extent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = mode,
        .oldSwapchain = screen->swapchain,
    };
    return vkCreateSwapchainKHR(gpu.device, &info, NULL, &screen->swapchain);
}

void create_swapchain(struct screen *screen, VkPresentModeKHR mode)
{
    VkSwapchainKHR old = screen->swapchain;
    assert_vk(try_swapchain(screen, mode));
    uint32_t count;
    assert_vk(vkGetSwapchainImagesKHR(gpu.device, screen->swapchain, &count, NULL));
    assert_in_range(count, MIN_IMAGES, MAX_IMAGES);
    assert_vk(vkGetSwapchainImagesKHR(gpu.device, screen->swapchain, &count, screen->images));
    vkDestroySwapchainKHR(gpu.device, old, NULL);
}

static VkSemaphore create_semaphore(void)
{
    VkSemaphore semaphore;
    assert_vk(
        vkCreateSemaphore(gpu.device, &(VkSemaphoreCreateInfo){VK_TYPE(SEMAPHORE_CREATE_INFO)}, NULL, &semaphore));
    gpu_own(VK_OBJECT_TYPE_SEMAPHORE, semaphore);
    return semaphore;
}

static void change_layout(VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {VK_TYPE(IMAGE_MEMORY_BARRIER),
                                    NULL,
                                    VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_WRITE_BIT,
                                    from,
                                    to,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(gpu_commands(), all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void draw_frame(const struct screen *screen, uint32_t index, uint32_t frame)
{
    VkExtent2D size = screen->extent;
    struct gpu_buffer pixels = gpu_create_buffer(size.width * size.height * sizeof(uint32_t), NULL);
    for (uint32_t i = 0; i < size.width * size.height; i++)
        ((uint32_t *)pixels.map)[i] = pixel_of(frame, i);
    VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {size.width, size.height, 1}};
    change_layout(screen->images[index], VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyBufferToImage(gpu_commands(), pixels.handle, screen->images[index], VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    change_layout(screen->images[index], VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    gpu_finish();
}

VkResult show_frames(const struct screen *screen)
{
    for (uint32_t frame = 1; frame <= FRAMES; frame++) {
        VkSemaphore acquired = create_semaphore(), drawn = create_semaphore();
        uint32_t index;
        VkResult result = vkAcquireNextImageKHR(gpu.device, screen->swapchain, UINT64_MAX, acquired, NULL, &index);
        if (result != VK_SUCCESS)
            return result;
        const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        assert_vk(vkQueueSubmit(gpu.queue, 1, &(VkSubmitInfo){VK_TYPE(SUBMIT_INFO), NULL, 1, &acquired, &all}, NULL));
        draw_frame(screen, index, frame);
        VkSubmitInfo signal = {VK_TYPE(SUBMIT_INFO), .signalSemaphoreCount = 1, &drawn};
        assert_vk(vkQueueSubmit(gpu.queue, 1, &signal, NULL));
        result = vkQueuePresentKHR(
            gpu.queue, &(VkPresentInfoKHR){VK_TYPE(PRESENT_INFO_KHR), NULL, 1, &drawn, 1, &screen->swapchain, &index});
        if (result != VK_SUCCESS)
            return result;
    }
    return VK_SUCCESS;
}

void close_screen(const struct screen *screen)
{
    assert_vk(vkDeviceWaitIdle(gpu.device));
    vkDestroySwapchainKHR(gpu.device, screen->swapchain, NULL);
    vkDestroySurfaceKHR(gpu.instance, screen->surface, NULL);
}
