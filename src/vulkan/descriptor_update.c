/* Writing descriptors: updates, copies, templates and push descriptors. */
#include "vulkan/layer.h"

struct vk_update_template {
    struct vk_object object;
    VkPipelineBindPoint bind_point;
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

/* The host's copy of the pushed set. Each push uploads all of it. */
struct vk_push_set {
    uint32_t capacity;
    alignas(16) char bytes[];
};

VK_DEFINE_CASTS(vk_update_template, VkDescriptorUpdateTemplate)

/* The contents of an allocated or a pushed set. */
struct contents {
    const struct vk_set_layout *layout;
    char *map;
    struct vk_range *dynamic_buffers;
};

static struct contents contents_of(VkDescriptorSet handle)
{
    struct vk_descriptor_set *set = vk_descriptor_set_from_handle(handle);
    return (struct contents){set->layout, set->map, set->dynamic_buffers};
}

/* A place in a set. It runs on from the end of one binding into the next. */
struct cursor {
    const struct vk_binding_layout *binding;
    uint32_t element;
};

/* Moves on to a binding that has the element, and returns how many of `wanted` elements follow in it. */
static uint32_t settle(struct cursor *cursor, uint32_t wanted)
{
    while (cursor->element >= cursor->binding->count) {
        cursor->element -= cursor->binding->count;
        cursor->binding++;
    }
    return MIN(wanted, cursor->binding->count - cursor->element);
}

static char *descriptor_at(const struct contents *set, struct cursor cursor)
{
    return set->map + cursor.binding->offset + (size_t)cursor.element * cursor.binding->stride;
}

static struct vk_range *dynamic_buffer_at(const struct contents *set, struct cursor cursor)
{
    return &set->dynamic_buffers[cursor.binding->dynamic_index + cursor.element];
}

static struct vk_range buffer_range(struct vk_device *device, const VkDescriptorBufferInfo *info)
{
    if (UNLIKELY(!info->buffer) && !device->features.nullDescriptor && backend_null_buffer_address)
        return (struct vk_range){backend_null_buffer_address(device)};
    return vk_buffer_range(info->buffer, info->offset, info->range);
}

static const struct vk_sampler *choose_sampler(struct cursor cursor, const VkDescriptorImageInfo *info)
{
    struct vk_sampler *const *immutable = cursor.binding->immutable_samplers;
    return immutable ? immutable[cursor.element] : vk_sampler_from_handle(info->sampler);
}

static inline void write_descriptor(struct vk_device *device, const struct contents *set, struct cursor cursor,
                                    VkDescriptorType type, const void *info)
{
    void *descriptor = descriptor_at(set, cursor);
    const VkDescriptorImageInfo *image = info;
    switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        backend_write_buffer_descriptor(device, descriptor, type, buffer_range(device, info));
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: *dynamic_buffer_at(set, cursor) = buffer_range(device, info); break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        backend_write_texel_descriptor(device, descriptor, type,
                                       vk_buffer_view_from_handle(*(const VkBufferView *)info));
        break;
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        backend_write_image_descriptor(device, descriptor, type, NULL, choose_sampler(cursor, image));
        break;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        backend_write_image_descriptor(device, descriptor, type, vk_image_view_from_handle(image->imageView),
                                       choose_sampler(cursor, image));
        break;
    default:
        backend_write_image_descriptor(device, descriptor, type, vk_image_view_from_handle(image->imageView), NULL);
    }
}

static void apply_entry(struct vk_device *device, const struct contents *set,
                        const VkDescriptorUpdateTemplateEntry *entry, const char *data)
{
    struct cursor cursor = {&set->layout->bindings[entry->dstBinding], entry->dstArrayElement};
    data += entry->offset;
    for (uint32_t left = entry->descriptorCount, count; left; left -= count) {
        count = settle(&cursor, left);
        if (entry->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
            memcpy(descriptor_at(set, cursor), data, count);
            cursor.element += count;
            data += count;
            continue;
        }
        for (uint32_t i = 0; i < count; i++, cursor.element++, data += entry->stride)
            write_descriptor(device, set, cursor, entry->descriptorType, data);
    }
}

static inline void apply_write(struct vk_device *device, const struct contents *set, const VkWriteDescriptorSet *write)
{
    size_t stride = 0;
    const void *data;
    switch (write->descriptorType) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        data = write->pBufferInfo;
        stride = sizeof *write->pBufferInfo;
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        data = write->pTexelBufferView;
        stride = sizeof *write->pTexelBufferView;
        break;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: {
        const VkWriteDescriptorSetInlineUniformBlock *block =
            vk_find_struct(write->pNext, WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
        data = block->pData;
        break;
    }
    default: data = write->pImageInfo; stride = sizeof *write->pImageInfo;
    }

    /* Most writes are of one descriptor, in the binding that they name. */
    struct cursor cursor = {&set->layout->bindings[write->dstBinding], write->dstArrayElement};
    if (LIKELY(write->descriptorCount == 1 && cursor.element < cursor.binding->count)) {
        write_descriptor(device, set, cursor, write->descriptorType, data);
        return;
    }
    apply_entry(device, set,
                &(VkDescriptorUpdateTemplateEntry){write->dstBinding, write->dstArrayElement, write->descriptorCount,
                                                   write->descriptorType, .stride = stride},
                data);
}

static void apply_copy(const VkCopyDescriptorSet *copy)
{
    struct contents from_set = contents_of(copy->srcSet);
    struct contents to_set = contents_of(copy->dstSet);
    struct cursor from = {&from_set.layout->bindings[copy->srcBinding], copy->srcArrayElement};
    struct cursor to = {&to_set.layout->bindings[copy->dstBinding], copy->dstArrayElement};
    for (uint32_t left = copy->descriptorCount, count; left; left -= count) {
        count = settle(&to, settle(&from, left));
        const uint32_t stride = MIN(to.binding->stride, from.binding->stride);
        if (to.binding->stride != from.binding->stride) /* one of them is mutable */
            count = 1;
        if (vk_descriptor_is_dynamic(from.binding->type))
            memcpy(dynamic_buffer_at(&to_set, to), dynamic_buffer_at(&from_set, from), count * sizeof(struct vk_range));
        else
            memcpy(descriptor_at(&to_set, to), descriptor_at(&from_set, from), (size_t)count * stride);
        from.element += count;
        to.element += count;
    }
}

void vk_write_immutable_samplers(struct vk_device *device, const struct vk_set_layout *layout, char *map, uint32_t size)
{
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        const struct vk_binding_layout *binding = &layout->bindings[i];
        if (!binding->immutable_samplers || binding->type != VK_DESCRIPTOR_TYPE_SAMPLER)
            continue;
        uint32_t offset = binding->offset;
        for (uint32_t element = 0; element < binding->count && offset + binding->stride <= size; element++) {
            backend_write_image_descriptor(device, map + offset, binding->type, NULL,
                                           binding->immutable_samplers[element]);
            offset += binding->stride;
        }
    }
}

void vk_UpdateDescriptorSets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                             uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
    for (uint32_t i = 0; i < write_count; i++) {
        struct contents set = contents_of(writes[i].dstSet);
        apply_write(vk_device_from_handle(device), &set, &writes[i]);
    }
    for (uint32_t i = 0; i < copy_count; i++)
        apply_copy(&copies[i]);
}

VkResult vk_CreateDescriptorUpdateTemplate(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo *info,
                                           const VkAllocationCallbacks *allocator, VkDescriptorUpdateTemplate *handle)
{
    size_t size = info->descriptorUpdateEntryCount * sizeof *info->pDescriptorUpdateEntries;
    struct vk_update_template *update =
        vk_object_create(vk_device_from_handle(device), allocator, sizeof *update + size);
    if (!update)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    update->bind_point = info->pipelineBindPoint;
    update->entry_count = info->descriptorUpdateEntryCount;
    memcpy(update->entries, info->pDescriptorUpdateEntries, size);
    *handle = vk_update_template_to_handle(update);
    return VK_SUCCESS;
}

void vk_DestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate update,
                                        const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, update);
}

static void apply_template(struct vk_device *device, const struct contents *set, VkDescriptorUpdateTemplate handle,
                           const void *data)
{
    const struct vk_update_template *update = vk_update_template_from_handle(handle);
    for (uint32_t i = 0; i < update->entry_count; i++)
        apply_entry(device, set, &update->entries[i], data);
}

void vk_UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet handle, VkDescriptorUpdateTemplate update,
                                        const void *data)
{
    struct contents set = contents_of(handle);
    apply_template(vk_device_from_handle(device), &set, update, data);
}

/* Makes `set` stand for the host's copy of the pushed set. */
static bool begin_push(struct vk_command_buffer *cmd, VkPipelineBindPoint point, VkPipelineLayout pipeline_layout,
                       uint32_t index, struct contents *set)
{
    struct vk_set_layout *layout = vk_pipeline_layout_from_handle(pipeline_layout)->sets[index];
    struct vk_push_set **pushed = &cmd->push_sets[point == VK_PIPELINE_BIND_POINT_COMPUTE];
    if (!*pushed || (*pushed)->capacity < layout->size) {
        *pushed = vk_command_buffer_alloc(cmd, sizeof **pushed + layout->size);
        if (!*pushed)
            return false;
        (*pushed)->capacity = layout->size;
    }
    *set = (struct contents){layout, (*pushed)->bytes};
    if (layout->has_immutable_samplers)
        vk_write_immutable_samplers(cmd->device, layout, set->map, set->layout->size);
    return true;
}

static void end_push(struct vk_command_buffer *cmd, VkPipelineBindPoint point, uint32_t index,
                     const struct contents *set)
{
    uint64_t address;
    void *uploaded = backend_cmd_alloc(cmd, MAX(set->layout->size, 1), VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (uploaded) {
        memcpy(uploaded, set->map, set->layout->size);
        vk_bind_set_address(vk_bindings_at(cmd, point), index, address);
    }
}

void vk_CmdPushDescriptorSet(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t index,
                             uint32_t write_count, const VkWriteDescriptorSet *writes)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    struct contents set;
    if (!begin_push(cmd, point, layout, index, &set))
        return;
    for (uint32_t i = 0; i < write_count; i++)
        apply_write(cmd->device, &set, &writes[i]);
    end_push(cmd, point, index, &set);
}

void vk_CmdPushDescriptorSetWithTemplate(VkCommandBuffer handle, VkDescriptorUpdateTemplate update,
                                         VkPipelineLayout layout, uint32_t index, const void *data)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    VkPipelineBindPoint point = vk_update_template_from_handle(update)->bind_point;
    struct contents set;
    if (!begin_push(cmd, point, layout, index, &set))
        return;
    apply_template(cmd->device, &set, update, data);
    end_push(cmd, point, index, &set);
}
