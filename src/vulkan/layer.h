/* What the files of the API layer share among themselves. Devices include scoria/backend.h instead. */
#pragma once

#include "scoria/backend.h"
#include "vulkan/vk_entry_points.h"

/* The size to allocate for an object that the device may extend, such as BACKEND_SIZE(image). */
#define BACKEND_SIZE(name) MAX(backend_sizes.name, sizeof(struct vk_##name))

static inline const VkAllocationCallbacks *vk_choose_allocator(const VkAllocationCallbacks *given,
                                                               const VkAllocationCallbacks *parents)
{
    return given ? given : parents;
}

static inline uint64_t vk_max_resource_size(const struct vk_physical_device *physical)
{
    return MAX(physical->properties.maxMemoryAllocationSize, BIT64(31));
}

/* object.c */
void vk_init_dispatchable(struct vk_object *object);

/* dispatch.c */
struct vk_extension;
VkResult vk_list_extensions(const struct vk_extension *table, const bool *offered, uint32_t table_size, uint32_t *count,
                            VkExtensionProperties *properties);
VkResult vk_enable_extensions(const struct vk_extension *table, const bool *offered, uint32_t table_size,
                              const char *const *names, uint32_t name_count, bool *enabled);

/* defaults.c */
void vk_physical_device_set_defaults(struct vk_physical_device *physical);
/* Derives what follows from the device's own description. */
void vk_physical_device_complete(struct vk_physical_device *physical);

/* physical_device.c */
VkResult vk_enable_features(struct vk_device *device, const VkDeviceCreateInfo *info);

/* formats.c */
struct vk_format_features vk_format_features(const struct vk_physical_device *physical, VkFormat format);

/* queue.c: drops the batches that are still held. */
void vk_stop_submitting(struct vk_device *device);

/* maintenance5.c */
void vk_describe_maintenance5(struct vk_physical_device *physical);
/* `flags` and `chain` are from a pipeline's create info. */
VkPipelineCreateFlags vk_pipeline_flags(const void *chain, VkPipelineCreateFlags flags);

/* memory.c */
enum {
    VK_MEMORY_DESCRIPTOR_TYPES =
        VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT | VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
};
/* Only with VK_EXT_external_memory_dma_buf. It is in system memory unless `is_local`. */
VkResult vk_memory_create_displayed(struct vk_device *device, uint64_t size, bool is_local, struct vk_memory **memory);
uint32_t vk_memory_types_with(const struct vk_physical_device *physical, VkMemoryPropertyFlags flags);
/* Only for a device that offers VK_EXT_external_memory_host. */
VkResult vk_memory_import(struct vk_device *device, void *pages, uint64_t size, struct vk_memory **memory);
void vk_fill_memory_requirements(const struct vk_device *device, uint64_t size, uint64_t alignment,
                                 VkMemoryRequirements2 *requirements);

/* image.c */
/* Levels or layers from `base`. VK_REMAINING_MIP_LEVELS and VK_REMAINING_ARRAY_LAYERS are the same number. */
static inline uint32_t vk_range_count(uint32_t base, uint32_t count, uint32_t total)
{
    return count == VK_REMAINING_ARRAY_LAYERS ? total - base : count;
}

/* Returns `image`, which has the device's size. */
struct vk_image *vk_image_init(const struct vk_device *device, struct vk_image *image, const VkImageCreateInfo *info);
/* On the caller's stack, for a query that cannot fail. */
#define vk_temporary_image(device, info) \
    vk_image_init(device, memset(__builtin_alloca(BACKEND_SIZE(image)), 0, BACKEND_SIZE(image)), info)

/* `view` is zeroed and has the device's size. */
VkResult vk_image_view_init(struct vk_device *device, struct vk_image_view *view, const VkImageViewCreateInfo *info);

/* descriptor_layout.c */
/* Whether sets store the lengths of their variable arrays, for shaders to keep inside. */
bool vk_bounds_variable_arrays(const struct vk_device *device);
struct vk_descriptor_format vk_descriptor_format(const struct vk_physical_device *physical, VkDescriptorType type);
void vk_set_layout_retain(struct vk_set_layout *layout);
void vk_set_layout_release(struct vk_device *device, struct vk_set_layout *layout);
/* Adds the sets that `layout` lacks and `other` has. */
void vk_pipeline_layout_merge(struct vk_pipeline_layout *layout, const struct vk_pipeline_layout *other);
void vk_pipeline_layout_finish(struct vk_device *device, struct vk_pipeline_layout *layout);

/* descriptor_update.c */
void vk_write_immutable_samplers(struct vk_device *device, const struct vk_set_layout *layout, char *map,
                                 uint32_t size);

/* cmd_bind.c */
void vk_bind_set_address(struct vk_bindings *bindings, uint32_t set, uint64_t address);

/* command_buffer.c */
void vk_command_buffer_mark_all_dirty(struct vk_command_buffer *cmd);

/* cmd_transfer.c */
struct vk_image_region vk_image_region(VkImage handle, const VkImageSubresourceLayers *layers, VkOffset3D offset,
                                       VkExtent3D extent);

/* cmd_barrier.c */
void vk_barrier_add(struct vk_barrier *barrier, VkPipelineStageFlags2 src_stages, VkAccessFlags2 src_access,
                    VkPipelineStageFlags2 dst_stages, VkAccessFlags2 dst_access);

/* cmd_rendering.c */

/* Orders two renderings that the application sees as one. */
extern const struct vk_barrier vk_attachment_barrier;

static inline bool vk_load_op_keeps(VkAttachmentLoadOp op)
{
    return op != VK_ATTACHMENT_LOAD_OP_CLEAR && op != VK_ATTACHMENT_LOAD_OP_DONT_CARE;
}

/* Starts what the caller has put into `cmd->rendering`, whose formats and samples it derives. */
void vk_begin_rendering(struct vk_command_buffer *cmd);

/* render_pass.c */
void vk_subpass_formats(VkRenderPass handle, uint32_t index, struct vk_attachment_formats *formats, uint32_t *samples);

/* meta/blit.c */
void vk_meta_destroy(struct vk_device *device);

/* wsi/platforms.c */
void vk_unload_window_systems(struct vk_instance *instance);

/* wsi/swapchain.c: the address of the image that `info` asks to alias. */
uint64_t vk_swapchain_image_address(const VkBindImageMemorySwapchainInfoKHR *info);
