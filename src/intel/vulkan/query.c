/* Queries. A slot has the values, the dword that says that they are final, and the counters as they were at the start.
 */
#include "intel/vulkan/streamer.h"

enum { VALUE_BYTES = sizeof(uint64_t) };

static uint32_t available_offset(const struct vk_query_pool *pool)
{
    return pool->value_count * VALUE_BYTES;
}

static uint32_t start_offset(const struct vk_query_pool *pool)
{
    return available_offset(pool) + VALUE_BYTES;
}

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, const struct vk_query_pool *pool)
{
    return start_offset(pool) + pool->value_count * VALUE_BYTES;
}

bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    const uint64_t *slot = vk_query_map(pool, query);
    bool available = __atomic_load_n(&slot[pool->value_count], __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; i < pool->value_count; i++)
        values[i] = available ? slot[i] : 0;
    return available;
}

/* Queries are in order without barriers, and shaders reset and copy them, so each command here settles first. */
void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_FLUSH);
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
}

static void make_available(struct intel_command_buffer *cmd, const struct vk_query_pool *pool, uint32_t query)
{
    INTEL_EMIT(cmd, store_data, .check_completion = true,
               .address = vk_query_address(pool, query) + available_offset(pool), .value = 1);
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    intel_settle(self, INTEL_OWES_L3_FLUSH);
    uint64_t address = vk_query_address(pool, query);
    INTEL_EMIT(self, pipe_control, .streamer_stall = true, .write = INTEL_WRITE_TIMESTAMP, .address = address);
    /* Nothing is promised about the bits above the counter's, and Vulkan wants zeros. */
    intel_load_general(self, INTEL_GPR_A, address, sizeof(uint64_t));
    intel_set_general(self, INTEL_GPR_B, bit_mask(cmd->device->physical->queue_families[0].timestampValidBits));
    intel_calculate(self, INTEL_STEP_AND, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_B);
    intel_store_wide_register(self, intel_general_register(INTEL_GPR_A), address);
    make_available(self, pool, query);
}

static void write_counters(struct intel_command_buffer *cmd, const struct vk_query_pool *pool, uint32_t stream,
                           uint64_t address)
{
    /* In the order of Vulkan's bits. */
    static const uint16_t statistics[] = {
        INTEL_REGISTER_VERTICES,
        INTEL_REGISTER_PRIMITIVES,
        INTEL_REGISTER_VERTEX_INVOCATIONS,
        INTEL_REGISTER_GEOMETRY_INVOCATIONS,
        INTEL_REGISTER_GEOMETRY_PRIMITIVES,
        INTEL_REGISTER_CLIP_INPUTS,
        INTEL_REGISTER_CLIP_OUTPUTS,
        INTEL_REGISTER_PIXEL_INVOCATIONS,
        INTEL_REGISTER_PATCHES,
        INTEL_REGISTER_DOMAIN_INVOCATIONS,
        INTEL_REGISTER_COMPUTE_INVOCATIONS,
        INTEL_REGISTER_TASK_INVOCATIONS,
        INTEL_REGISTER_MESH_INVOCATIONS,
    };
    if (pool->type == VK_QUERY_TYPE_OCCLUSION)
        intel_select_pipeline(cmd, INTEL_MODE_3D);
    intel_settle(cmd, INTEL_OWES_L3_FLUSH);
    if (pool->type == VK_QUERY_TYPE_OCCLUSION) {
        INTEL_EMIT(cmd, pipe_control, .depth_stall = true, .streamer_stall = true, .write = INTEL_WRITE_DEPTH_COUNT,
                   .address = address);
    } else if (pool->type == VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT) {
        intel_store_wide_register(cmd, INTEL_REGISTER_CLIP_INPUTS, address);
    } else if (pool->type == VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT) {
        intel_store_wide_register(cmd, INTEL_REGISTER_MESH_PRIMITIVES, address);
    } else if (pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT) {
        intel_store_wide_register(cmd, INTEL_REGISTER_STREAM_WRITTEN + VALUE_BYTES * stream, address);
        intel_store_wide_register(cmd, INTEL_REGISTER_STREAM_NEEDED + VALUE_BYTES * stream, address + VALUE_BYTES);
    }
    for_each_bit (bit, pool->statistics & bit_mask(ARRAY_SIZE(statistics))) {
        intel_store_wide_register(cmd, statistics[bit], address);
        address += VALUE_BYTES;
    }
}

void backend_cmd_begin_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                    uint32_t stream)
{
    write_counters(intel_commands_of(cmd), pool, stream, vk_query_address(pool, query) + start_offset(pool));
}

void backend_cmd_end_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                  uint32_t stream)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    uint64_t value = vk_query_address(pool, query);
    write_counters(self, pool, stream, value);
    for (uint32_t i = 0; i < pool->value_count; i++, value += VALUE_BYTES) {
        intel_load_general(self, INTEL_GPR_A, value, VALUE_BYTES);
        intel_load_general(self, INTEL_GPR_B, value + start_offset(pool), VALUE_BYTES);
        intel_calculate(self, INTEL_STEP_SUBTRACT, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_B);
        intel_store_wide_register(self, intel_general_register(INTEL_GPR_A), value);
    }
    make_available(self, pool, query);
}

void backend_cmd_begin_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                             UNUSED bool precise)
{
    backend_cmd_begin_stream_query(cmd, pool, query, 0);
}

void backend_cmd_end_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query)
{
    backend_cmd_end_stream_query(cmd, pool, query, 0);
}

/* The one queue has run all that will ever write these queries, so there is nothing to wait for. */
void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_L3_FLUSH);
    drm_copy_queries(cmd, &intel_device_of(cmd->device)->transfers, copy, available_offset(copy->pool), address);
}
