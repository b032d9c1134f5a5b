/* Gathers what a shader is given: descriptor sets, dynamic buffers, push constants and the size of the dispatch. */
#include "intel/vulkan/commands.h"

enum { FIRST_CONSTANT = offsetof(struct intel_root, push_constants) };

static uint32_t write_dynamic_buffers(struct intel_command_buffer *cmd, VkPipelineBindPoint point)
{
    struct vk_bindings *bindings = vk_bindings_at(&cmd->base.base, point);
    struct intel_dynamic_buffers *written = &cmd->dynamic_buffers[point];
    uint32_t count = bindings->pipeline->layout.dynamic_count;
    if (!(bindings->dirty & VK_DIRTY_DYNAMIC_BUFFERS) && count <= written->count)
        return written->handle;
    uint64_t address;
    uint32_t *states =
        backend_cmd_alloc(&cmd->base.base, count * INTEL_SURFACE_STATE_BYTES, VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (!states)
        return 0;
    for (uint32_t i = 0; i < count; i++)
        intel_pack_raw_buffer(states + i * INTEL_DWORDS_surface_state, bindings->dynamic_buffers[i]);
    *written = (struct intel_dynamic_buffers){intel_heap_handle(address), count};
    bindings->dirty &= ~VK_DIRTY_DYNAMIC_BUFFERS;
    return written->handle;
}

uint64_t intel_write_arguments(struct intel_command_buffer *cmd, const struct intel_stage *stage,
                               const struct vk_dispatch *dispatch, uint32_t *arguments)
{
    struct vk_command_buffer *base = &cmd->base.base;
    const struct intel_shader_inputs *inputs = &stage->shader.inputs;
    VkPipelineBindPoint point = dispatch ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
    struct intel_root root; /* without its push constants */
    for (uint32_t set = 0; set < VK_MAX_SETS; set++)
        root.sets[set] = intel_heap_handle(vk_bindings_at(base, point)->sets[set]);
    root.dynamic_buffers = inputs->reads_dynamic_buffers ? write_dynamic_buffers(cmd, point) : 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        root.groups[axis] = dispatch ? dispatch->groups[axis] : 0;
        root.base_group[axis] = dispatch ? dispatch->base[axis] : 0;
    }
    root.view = cmd->view;
    root.draw = cmd->draw;
    memcpy(root.constant_data, &stage->constant_data, sizeof root.constant_data);

    uint64_t address = 0;
    struct intel_root *copy =
        inputs->reads_root ? backend_cmd_alloc(base, sizeof root, VK_MEMORY_FOR_DESCRIPTORS, &address) : NULL;
    if (copy) {
        memcpy(copy, &root, FIRST_CONSTANT);
        memcpy(copy->push_constants, base->push_constants, sizeof copy->push_constants);
    }
    arguments[0] = address - INTEL_HEAP_BASE;
    for (unsigned i = 0, count = inputs->inline_count; i < count; i++) {
        const size_t offset = inputs->inline_dwords[i] * sizeof *arguments;
        const uint8_t *source = offset < FIRST_CONSTANT ? (const uint8_t *)&root + offset
                                                        : base->push_constants + (offset - FIRST_CONSTANT);
        memcpy(&arguments[1 + i], source, sizeof *arguments);
    }
    return address;
}
