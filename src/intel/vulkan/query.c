/* Timestamps and occlusion queries. */
#include "intel/vulkan/commands.h"

struct slot {
    uint64_t value;
    uint32_t available, padding;
    uint64_t count_at_begin;
};

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, UNUSED const struct vk_query_pool *pool)
{
    return sizeof(struct slot);
}

bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    const struct slot *slot = vk_query_map(pool, query);
    bool available = __atomic_load_n(&slot->available, __ATOMIC_ACQUIRE);
    values[0] = available ? slot->value : 0;
    return available;
}

/* Queries are in order without barriers, and shaders reset and copy them, so each command here settles first. */
void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_FLUSH);
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
}

static void make_available(struct intel_command_buffer *cmd, uint64_t slot)
{
    INTEL_EMIT(cmd, store_data, .check_completion = true, .address = slot + offsetof(struct slot, available),
               .value = 1);
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    intel_settle(self, INTEL_OWES_L3_FLUSH);
    INTEL_EMIT(self, pipe_control, .streamer_stall = true, .write = INTEL_WRITE_TIMESTAMP,
               .address = vk_query_address(pool, query));
    make_available(self, vk_query_address(pool, query));
}

static void write_sample_count(struct intel_command_buffer *cmd, uint64_t address)
{
    intel_select_pipeline(cmd, INTEL_MODE_3D);
    intel_settle(cmd, INTEL_OWES_L3_FLUSH);
    INTEL_EMIT(cmd, pipe_control, .depth_stall = true, .streamer_stall = true, .write = INTEL_WRITE_DEPTH_COUNT,
               .address = address);
}

void backend_cmd_begin_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                             UNUSED bool precise)
{
    if (pool->type != VK_QUERY_TYPE_OCCLUSION) {
        vk_report_error(cmd->device->physical->instance, "the Intel device has only timestamp and occlusion queries");
        vk_command_buffer_fail(cmd, VK_ERROR_FEATURE_NOT_PRESENT);
    }
    write_sample_count(intel_commands_of(cmd), vk_query_address(pool, query) + offsetof(struct slot, count_at_begin));
}

/* The streamer subtracts the two counts, in its first two general registers. */
void backend_cmd_end_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query)
{
    static const struct intel_math_step steps[] = {
        {.operation = INTEL_STEP_LOAD, .first = INTEL_STEP_OPERAND_SOURCE_A, .second = 0},
        {.operation = INTEL_STEP_LOAD, .first = INTEL_STEP_OPERAND_SOURCE_B, .second = 1},
        {.operation = INTEL_STEP_SUBTRACT},
        {.operation = INTEL_STEP_STORE, .first = 0, .second = INTEL_STEP_OPERAND_RESULT},
    };
    struct intel_command_buffer *self = intel_commands_of(cmd);
    uint64_t slot = vk_query_address(pool, query);
    write_sample_count(self, slot);
    for (unsigned half = 0; half < 8; half += 4) {
        INTEL_EMIT(self, load_register, .offset = INTEL_REGISTER_GENERAL + half, .address = slot + half);
        INTEL_EMIT(self, load_register, .offset = INTEL_REGISTER_GENERAL + 8 + half,
                   .address = slot + offsetof(struct slot, count_at_begin) + half);
    }
    uint32_t *dwords = intel_reserve_list(self, INTEL_LAYOUT_math, ARRAY_SIZE(steps));
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        dwords[i] = intel_math_step_bits(&steps[i]);
    for (unsigned half = 0; half < 8; half += 4)
        INTEL_EMIT(self, store_register, .offset = INTEL_REGISTER_GENERAL + half, .address = slot + half);
    make_available(self, slot);
}

/* The one queue has run all that will ever write these queries, so there is nothing to wait for. */
void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_L3_FLUSH);
    drm_copy_queries(cmd, &intel_device_of(cmd->device)->transfers, copy, offsetof(struct slot, available), address);
}
