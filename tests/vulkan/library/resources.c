/* Buffers, images and samplers. */
#include "gpu.h"

static VkDeviceMemory allocate(const VkMemoryRequirements *needs, VkMemoryPropertyFlags flags, bool addressed)
{
    VkPhysicalDeviceMemoryProperties heaps;
    vkGetPhysicalDeviceMemoryProperties(gpu.physical, &heaps);
    VkMemoryAllocateFlagsInfo address = {VK_TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                         .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_TYPE(MEMORY_ALLOCATE_INFO), addressed ? &address : NULL, needs->size};
    while (!(needs->memoryTypeBits & BIT(info.memoryTypeIndex)) ||
           (heaps.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
        assert_true(++info.memoryTypeIndex < heaps.memoryTypeCount);
    VkDeviceMemory memory;
    assert_vk(vkAllocateMemory(gpu.device, &info, NULL, &memory));
    gpu_own(VK_OBJECT_TYPE_DEVICE_MEMORY, memory);
    return memory;
}

struct gpu_buffer gpu_create_buffer(size_t size, const void *data)
{
    VkBufferUsageFlags every_usage = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1;
    return gpu_create_buffer_for(every_usage, size, data);
}

struct gpu_buffer gpu_create_buffer_for(VkBufferUsageFlags usage, size_t size, const void *data)
{
    VkBufferCreateInfo info = {VK_TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage};
    struct gpu_buffer buffer;
    assert_vk(vkCreateBuffer(gpu.device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu.device, buffer.handle, &needs);
    buffer.memory = allocate(&needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                             usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    gpu_own(VK_OBJECT_TYPE_BUFFER, buffer.handle);
    assert_vk(vkBindBufferMemory(gpu.device, buffer.handle, buffer.memory, 0));
    assert_vk(vkMapMemory(gpu.device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.map));
    if (data)
        memcpy(buffer.map, data, size);
    else
        memset(buffer.map, 0, size);
    return buffer;
}

VkBufferView gpu_create_buffer_view(VkBuffer buffer, VkFormat format, size_t offset, VkDeviceSize range)
{
    VkBufferViewCreateInfo info = {VK_TYPE(BUFFER_VIEW_CREATE_INFO), .buffer = buffer, format, offset, range};
    VkBufferView view;
    assert_vk(vkCreateBufferView(gpu.device, &info, NULL, &view));
    gpu_own(VK_OBJECT_TYPE_BUFFER_VIEW, view);
    return view;
}

static void make_general(const struct gpu_image *image)
{
    VkImageMemoryBarrier barrier = {
        VK_TYPE(IMAGE_MEMORY_BARRIER),
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .image = image->handle,
        .subresourceRange = {format_describe(image->info.format)->aspects, 0, image->info.mipLevels, 0,
                             image->info.arrayLayers},
    };
    vkCmdPipelineBarrier(gpu_commands(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &barrier);
}

struct gpu_image gpu_create_image(VkImageCreateInfo info)
{
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.extent = (VkExtent3D){MAX(info.extent.width, 1), MAX(info.extent.height, 1), MAX(info.extent.depth, 1)};
    info.mipLevels = MAX(info.mipLevels, 1);
    info.arrayLayers = MAX(info.arrayLayers, 1);
    info.samples = MAX(info.samples, VK_SAMPLE_COUNT_1_BIT);
    info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    struct gpu_image image = {.info = info};
    assert_vk(vkCreateImage(gpu.device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu.device, image.handle, &needs);
    assert_vk(vkBindImageMemory(gpu.device, image.handle, allocate(&needs, 0, false), 0));
    gpu_own(VK_OBJECT_TYPE_IMAGE, image.handle);
    make_general(&image);
    return image;
}

VkImageView gpu_create_view(const struct gpu_image *image, VkImageViewCreateInfo info)
{
    VkImageSubresourceRange *range = &info.subresourceRange;
    info.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO;
    info.image = image->handle;
    info.format = info.format ? info.format : image->info.format;
    range->aspectMask = range->aspectMask ? range->aspectMask : format_describe(info.format)->aspects;
    range->levelCount = range->levelCount ? range->levelCount : image->info.mipLevels - range->baseMipLevel;
    range->layerCount = range->layerCount ? range->layerCount : image->info.arrayLayers - range->baseArrayLayer;
    VkImageView view;
    assert_vk(vkCreateImageView(gpu.device, &info, NULL, &view));
    gpu_own(VK_OBJECT_TYPE_IMAGE_VIEW, view);
    return view;
}

VkSampler gpu_create_sampler(VkSamplerCreateInfo info)
{
    info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
    VkSampler sampler;
    assert_vk(vkCreateSampler(gpu.device, &info, NULL, &sampler));
    gpu_own(VK_OBJECT_TYPE_SAMPLER, sampler);
    return sampler;
}

VkExtent3D gpu_level_extent(const struct gpu_image *image, uint32_t level)
{
    const VkExtent3D *full = &image->info.extent;
    return (VkExtent3D){MAX(full->width >> level, 1), MAX(full->height >> level, 1), MAX(full->depth >> level, 1)};
}

size_t gpu_level_size(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level)
{
    const struct format_info *format = format_describe(format_of_aspect(image->info.format, aspect));
    VkExtent3D extent = gpu_level_extent(image, level);
    size_t blocks = DIV_ROUND_UP(extent.width, format->block_width) * DIV_ROUND_UP(extent.height, format->block_height);
    return blocks * format->block_size * extent.depth * image->info.arrayLayers;
}

static VkBufferImageCopy whole_level(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level)
{
    return (VkBufferImageCopy){
        .imageSubresource = {aspect, level, 0, image->info.arrayLayers},
        .imageExtent = gpu_level_extent(image, level),
    };
}

void gpu_upload(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level, const void *texels)
{
    struct gpu_buffer staging = gpu_create_buffer(gpu_level_size(image, aspect, level), texels);
    VkBufferImageCopy region = whole_level(image, aspect, level);
    vkCmdCopyBufferToImage(gpu_commands(), staging.handle, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    gpu_barrier();
}

void *gpu_download(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level)
{
    struct gpu_buffer staging = gpu_create_buffer(gpu_level_size(image, aspect, level), NULL);
    VkBufferImageCopy region = whole_level(image, aspect, level);
    gpu_barrier();
    vkCmdCopyImageToBuffer(gpu_commands(), image->handle, VK_IMAGE_LAYOUT_GENERAL, staging.handle, 1, &region);
    gpu_finish();
    return staging.map;
}

VkQueryPool gpu_create_queries(uint32_t count, VkQueryType type, VkQueryPipelineStatisticFlags statistics)
{
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = type, count, statistics};
    VkQueryPool pool;
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    vkCmdResetQueryPool(gpu_commands(), pool, 0, count);
    return pool;
}
