/* Copies, fills, clears and resolves. A region of a first form is the region of the second without its header, so each
 * pair of commands shares one function. */
#include "vulkan/layer.h"

/* The members of a region of a second form, as the first form's struct. */
#define FIRST_FORM(type, region) ((const type *)((const VkBaseInStructure *)(region) + 1))

struct vk_image_region vk_image_region(VkImage handle, const VkImageSubresourceLayers *layers, VkOffset3D offset,
                                       VkExtent3D extent)
{
    struct vk_image *image = vk_image_from_handle(handle);
    bool volume = image->type == VK_IMAGE_TYPE_3D;
    return (struct vk_image_region){
        .image = image,
        .aspect = layers->aspectMask,
        .level = layers->mipLevel,
        .x = offset.x,
        .y = offset.y,
        .first_slice = volume ? (uint32_t)offset.z : layers->baseArrayLayer,
        .width = extent.width,
        .height = extent.height,
        .slice_count =
            volume ? extent.depth : vk_range_count(layers->baseArrayLayer, layers->layerCount, image->layer_count),
    };
}

void vk_CmdCopyBuffer(VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy *copies)
{
    for (const VkBufferCopy *copy = copies; count--; copy++)
        backend_cmd_copy_memory(vk_command_buffer_from_handle(handle), vk_buffer_address(to, copy->dstOffset),
                                vk_buffer_address(from, copy->srcOffset), copy->size);
}

void vk_CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdCopyBuffer(handle, info->srcBuffer, info->dstBuffer, 1, FIRST_FORM(VkBufferCopy, &info->pRegions[i]));
}

void vk_CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                        const void *data)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    uint64_t address;
    void *staged = backend_cmd_alloc(cmd, size, VK_MEMORY_FOR_DRIVER, &address);
    if (staged) {
        memcpy(staged, data, size);
        backend_cmd_copy_memory(cmd, vk_buffer_address(buffer, offset), address, size);
    }
}

void vk_CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t value)
{
    struct vk_range range = vk_buffer_range(buffer, offset, size);
    range.size -= range.size % sizeof value;
    if (range.size)
        backend_cmd_fill_memory(vk_command_buffer_from_handle(handle), range, value);
}

static struct vk_texel_memory texel_memory(VkBuffer buffer, VkImage image, const VkBufferImageCopy *copy)
{
    const struct format_info *format =
        format_describe(format_of_aspect(vk_image_from_handle(image)->format, copy->imageSubresource.aspectMask));
    uint64_t width = copy->bufferRowLength ? copy->bufferRowLength : copy->imageExtent.width;
    uint64_t height = copy->bufferImageHeight ? copy->bufferImageHeight : copy->imageExtent.height;
    uint64_t row_pitch = DIV_ROUND_UP(width, format->block_width) * format->block_size;
    return (struct vk_texel_memory){vk_buffer_address(buffer, copy->bufferOffset), row_pitch,
                                    row_pitch * DIV_ROUND_UP(height, format->block_height)};
}

void vk_CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer buffer, VkImage image, UNUSED VkImageLayout layout,
                             uint32_t count, const VkBufferImageCopy *copies)
{
    for (const VkBufferImageCopy *copy = copies; count--; copy++) {
        struct vk_image_region to =
            vk_image_region(image, &copy->imageSubresource, copy->imageOffset, copy->imageExtent);
        struct vk_texel_memory from = texel_memory(buffer, image, copy);
        backend_cmd_copy_memory_to_image(vk_command_buffer_from_handle(handle), &to, &from);
    }
}

void vk_CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdCopyBufferToImage(handle, info->srcBuffer, info->dstImage, info->dstImageLayout, 1,
                                FIRST_FORM(VkBufferImageCopy, &info->pRegions[i]));
}

void vk_CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage image, UNUSED VkImageLayout layout, VkBuffer buffer,
                             uint32_t count, const VkBufferImageCopy *copies)
{
    for (const VkBufferImageCopy *copy = copies; count--; copy++) {
        struct vk_image_region from =
            vk_image_region(image, &copy->imageSubresource, copy->imageOffset, copy->imageExtent);
        struct vk_texel_memory to = texel_memory(buffer, image, copy);
        backend_cmd_copy_image_to_memory(vk_command_buffer_from_handle(handle), &to, &from);
    }
}

void vk_CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdCopyImageToBuffer(handle, info->srcImage, info->srcImageLayout, info->dstBuffer, 1,
                                FIRST_FORM(VkBufferImageCopy, &info->pRegions[i]));
}

/* A copy's extent is in the source's texels. This is the same number of blocks in the destination's. */
static void convert_extent(struct vk_image_region *to, const struct vk_image_region *from)
{
    const struct format_info *to_format = format_describe(to->image->format);
    const struct format_info *from_format = format_describe(from->image->format);
    VkExtent3D level = vk_image_level_extent(to->image, to->level);
    to->width = MIN(DIV_ROUND_UP(from->width, from_format->block_width) * to_format->block_width, level.width - to->x);
    to->height =
        MIN(DIV_ROUND_UP(from->height, from_format->block_height) * to_format->block_height, level.height - to->y);
}

void vk_CmdCopyImage(VkCommandBuffer handle, VkImage from_image, UNUSED VkImageLayout from_layout, VkImage to_image,
                     UNUSED VkImageLayout to_layout, uint32_t count, const VkImageCopy *copies)
{
    for (const VkImageCopy *copy = copies; count--; copy++) {
        struct vk_image_region from = vk_image_region(from_image, &copy->srcSubresource, copy->srcOffset, copy->extent);
        struct vk_image_region to = vk_image_region(to_image, &copy->dstSubresource, copy->dstOffset, copy->extent);
        convert_extent(&to, &from);
        to.slice_count = from.slice_count;
        for_each_bit (aspect, copy->srcSubresource.aspectMask) {
            from.aspect = to.aspect = BIT(aspect);
            backend_cmd_copy_image(vk_command_buffer_from_handle(handle), &to, &from);
        }
    }
}

void vk_CmdCopyImage2(VkCommandBuffer handle, const VkCopyImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdCopyImage(handle, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout, 1,
                        FIRST_FORM(VkImageCopy, &info->pRegions[i]));
}

static VkExtent3D clip_to_image(VkExtent3D extent, VkImage image, uint32_t level, VkOffset3D offset)
{
    VkExtent3D size = vk_image_level_extent(vk_image_from_handle(image), level);
    return (VkExtent3D){MIN(extent.width, size.width - MIN((uint32_t)offset.x, size.width)),
                        MIN(extent.height, size.height - MIN((uint32_t)offset.y, size.height)), extent.depth};
}

/* A region past an image's edge is invalid, but OpenGL's blits arrive so, and it must not reach other memory. */
void vk_CmdResolveImage(VkCommandBuffer handle, VkImage from_image, UNUSED VkImageLayout from_layout, VkImage to_image,
                        UNUSED VkImageLayout to_layout, uint32_t count, const VkImageResolve *resolves)
{
    for (const VkImageResolve *resolve = resolves; count--; resolve++) {
        VkExtent3D extent = clip_to_image(resolve->extent, from_image, 0, resolve->srcOffset);
        extent = clip_to_image(extent, to_image, resolve->dstSubresource.mipLevel, resolve->dstOffset);
        struct vk_image_region from = vk_image_region(from_image, &resolve->srcSubresource, resolve->srcOffset, extent);
        struct vk_image_region to = vk_image_region(to_image, &resolve->dstSubresource, resolve->dstOffset, extent);
        if (extent.width && extent.height)
            backend_cmd_resolve_image(vk_command_buffer_from_handle(handle), &to, &from);
    }
}

void vk_CmdResolveImage2(VkCommandBuffer handle, const VkResolveImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdResolveImage(handle, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout, 1,
                           FIRST_FORM(VkImageResolve, &info->pRegions[i]));
}

void vk_CmdBlitImage2(VkCommandBuffer handle, const VkBlitImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        vk_CmdBlitImage(handle, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout, 1,
                        FIRST_FORM(VkImageBlit, &info->pRegions[i]), info->filter);
}

static void clear_range(VkCommandBuffer handle, VkImage image_handle, const VkClearValue *value,
                        const VkImageSubresourceRange *range)
{
    const struct vk_image *image = vk_image_from_handle(image_handle);
    uint32_t end = range->baseMipLevel + vk_range_count(range->baseMipLevel, range->levelCount, image->level_count);
    for (uint32_t level = range->baseMipLevel; level < end; level++) {
        for_each_bit (aspect, range->aspectMask) {
            VkImageSubresourceLayers layers = {BIT(aspect), level, range->baseArrayLayer, range->layerCount};
            struct vk_image_region region =
                vk_image_region(image_handle, &layers, (VkOffset3D){0}, vk_image_level_extent(image, level));
            backend_cmd_clear_image(vk_command_buffer_from_handle(handle), &region, value);
        }
    }
}

void vk_CmdClearColorImage(VkCommandBuffer handle, VkImage image, UNUSED VkImageLayout layout,
                           const VkClearColorValue *color, uint32_t count, const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        clear_range(handle, image, &(VkClearValue){.color = *color}, &ranges[i]);
}

void vk_CmdClearDepthStencilImage(VkCommandBuffer handle, VkImage image, UNUSED VkImageLayout layout,
                                  const VkClearDepthStencilValue *value, uint32_t count,
                                  const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        clear_range(handle, image, &(VkClearValue){.depthStencil = *value}, &ranges[i]);
}
