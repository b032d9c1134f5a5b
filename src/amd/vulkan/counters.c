/* The queries of pipeline statistics and of transform feedback, and the shaders that do arithmetic on counters. */
#include "amd/vulkan/graphics.h"
#include "vulkan/shader.h"

enum { DWORD = sizeof(uint32_t), COUNTER_SIZE = sizeof(uint64_t), MAX_DWORDS = 24, NIBBLE = 4 };
enum job { SUBTRACT_SNAPSHOTS, COUNT_VERTICES };

struct constants {
    uint64_t address; /* of the first query, or of the draw's arguments */
    uint64_t order;
    struct vk_feedback_draw draw;
};

/* A nibble for each value of a query: which counter it is. */
static uint64_t order_of(const struct vk_query_pool *pool)
{
    static const uint8_t statistics[] = {AMD_STAT_VERTICES,
                                         AMD_STAT_PRIMITIVES,
                                         AMD_STAT_VERTEX_INVOCATIONS,
                                         AMD_STAT_GEOMETRY_INVOCATIONS,
                                         AMD_STAT_GEOMETRY_PRIMITIVES,
                                         AMD_STAT_CLIPPER_INPUT,
                                         AMD_STAT_CLIPPER_OUTPUT,
                                         AMD_STAT_PIXELS,
                                         AMD_STAT_PATCHES,
                                         AMD_STAT_DOMAIN_INVOCATIONS,
                                         AMD_STAT_COMPUTE_INVOCATIONS};
    if (pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT)
        return AMD_STREAM_WRITTEN | AMD_STREAM_NEEDED << NIBBLE;
    uint64_t order = 0;
    for_each_bit (bit, pool->statistics & bit_mask(ARRAY_SIZE(statistics)))
        order |= (uint64_t)statistics[bit] << NIBBLE * bit_count(pool->statistics & bit_mask(bit));
    return order;
}

bool amd_read_counters(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    const struct amd_counter_query *slot = vk_query_map(pool, query);
    const bool available = __atomic_load_n(&slot->available, __ATOMIC_ACQUIRE);
    const uint64_t *begin = slot->snapshots[0], *end = slot->snapshots[1], order = order_of(pool);
    for (unsigned i = 0; i < pool->value_count; i++) {
        const unsigned counter = order >> NIBBLE * i & bit_mask(NIBBLE);
        values[i] = available ? end[counter] - begin[counter] : 0;
        if (available && counter == AMD_STAT_GEOMETRY_PRIMITIVES)
            values[i] += end[AMD_SHADER_COUNTER] - begin[AMD_SHADER_COUNTER];
    }
    return available;
}

static uint32_t *put_shader_counter(uint32_t *out, const struct amd_device *device, uint64_t to)
{
    out = amd_put_partial_flush(out, AMD_EVENT_VS_PARTIAL_FLUSH);
    return amd_put_packet(out, COPY_DATA,
                          AMD_SET(COPY_DATA, SRC_SEL, AMD_DATA_SOURCE_MEMORY) |
                              AMD_SET(COPY_DATA, DST_SEL, AMD_DATA_MEMORY) | AMD_SET(COPY_DATA, COUNT_SEL, 1) |
                              AMD_SET(COPY_DATA, WR_CONFIRM, 1),
                          AMD_LOW_HIGH(device->rings[AMD_RING_COUNTER].address), AMD_LOW_HIGH(to));
}

static void take_snapshot(struct vk_command_buffer *cmd, const struct vk_query_pool *pool, uint64_t address,
                          uint32_t stream)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    if (!amd_cmd_reserve(amd, MAX_DWORDS))
        return;
    const enum amd_event of_stream =
        stream ? AMD_EVENT_SAMPLE_STREAMOUTSTATS1 + stream - 1 : AMD_EVENT_SAMPLE_STREAMOUTSTATS;
    const uint32_t event =
        pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS
            ? AMD_SET(EVENT, TYPE, AMD_EVENT_SAMPLE_PIPELINESTAT) | AMD_SET(EVENT, INDEX, AMD_EVENT_INDEX_STATISTICS)
            : AMD_SET(EVENT, TYPE, of_stream) | AMD_SET(EVENT, INDEX, AMD_EVENT_INDEX_STREAMOUT);
    amd->next = amd_put_packet(amd->next, EVENT_WRITE, event, AMD_LOW_HIGH(address));
    if (pool->statistics & VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_PRIMITIVES_BIT && amd_has_graphics(amd))
        amd->next = put_shader_counter(amd->next, AMD_OBJECT(amd_device, cmd->device),
                                       address + (uint64_t)AMD_SHADER_COUNTER * COUNTER_SIZE);
}

void backend_cmd_begin_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                    uint32_t stream)
{
    take_snapshot(cmd, pool, vk_query_address(pool, query) + offsetof(struct amd_counter_query, snapshots[0]), stream);
}

void backend_cmd_end_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                  uint32_t stream)
{
    const uint64_t slot = vk_query_address(pool, query);
    take_snapshot(cmd, pool, slot + offsetof(struct amd_counter_query, snapshots[1]), stream);
    amd_cmd_release(cmd, slot + offsetof(struct amd_counter_query, available), AMD_RELEASE_32, 1);
}

uint32_t *amd_put_statistics_pause(uint32_t *out, struct amd_command_buffer *cmd, bool pauses)
{
    if (pauses != cmd->pauses_statistics && cmd->base.base.device->features.pipelineStatisticsQuery)
        out = amd_put_event(out, pauses ? AMD_EVENT_PIPELINESTAT_STOP : AMD_EVENT_PIPELINESTAT_START);
    cmd->pauses_statistics = pauses;
    return out;
}

void amd_cmd_resume_statistics(struct amd_command_buffer *cmd)
{
    if (cmd->pauses_statistics && amd_cmd_reserve(cmd, MAX_DWORDS))
        cmd->next = amd_put_statistics_pause(cmd->next, cmd, false);
}

#define CONSTANT(b, member)                                               \
    ir_load_push_constant(b, 1, 8 * sizeof((struct constants){0}.member), \
                          ir_imm32(b, offsetof(struct constants, member)), DWORD, IR_ACCESS_CONSTANT)

static ir_ref growth_of(struct ir_builder *b, ir_ref slot, ir_ref counter)
{
    ir_ref snapshots[2];
    for (unsigned i = 0; i < 2; i++) {
        ir_ref offset =
            ir_iadd_imm(b, ir_imul_imm(b, counter, COUNTER_SIZE), offsetof(struct amd_counter_query, snapshots[i]));
        snapshots[i] = ir_load_global(b, 1, 64, slot, offset, COUNTER_SIZE, IR_ACCESS_COHERENT);
    }
    return ir_isub(b, snapshots[1], snapshots[0]);
}

/* A workgroup is a query, and an invocation one of its values. */
static void subtract_snapshots(struct ir_builder *b)
{
    ir_ref query = ir_extract(b, ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_WORKGROUP_ID), 0);
    ir_ref value = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    ir_ref slot =
        ir_iadd(b, CONSTANT(b, address), ir_imul_imm(b, ir_u2u(b, 64, query), sizeof(struct amd_counter_query)));
    ir_ref counter =
        ir_iand_imm(b, ir_u2u(b, 32, ir_ushr(b, CONSTANT(b, order), ir_imul_imm(b, value, NIBBLE))), bit_mask(NIBBLE));
    ir_ref by_shaders = ir_bcsel(b, ir_ieq_imm(b, counter, AMD_STAT_GEOMETRY_PRIMITIVES),
                                 growth_of(b, slot, ir_imm32(b, AMD_SHADER_COUNTER)), ir_imm(b, 64, 0));
    ir_store_global(b, slot, ir_imul_imm(b, value, COUNTER_SIZE), ir_iadd(b, growth_of(b, slot, counter), by_shaders),
                    COUNTER_SIZE, 0);
}

static void count_vertices(struct ir_builder *b)
{
    ir_ref zero = ir_imm32(b, 0),
           size = ir_load_global(b, 1, 32, CONSTANT(b, draw.counter), zero, DWORD, IR_ACCESS_COHERENT);
    ir_ref vertices =
        ir_udiv(b, ir_isub(b, size, ir_umin(b, size, CONSTANT(b, draw.skipped))), CONSTANT(b, draw.stride));
    const ir_ref arguments[] = {vertices, CONSTANT(b, draw.instance_count), zero, CONSTANT(b, draw.first_instance)};
    ir_store_global(b, CONSTANT(b, address), zero, ir_vec(b, ARRAY_SIZE(arguments), arguments), DWORD, 0);
}

static void make_shader(struct arena *arena, const struct target *target, const void *key,
                        struct vk_pipeline_build *build)
{
    const bool subtracts = *(const enum job *)key == SUBTRACT_SNAPSHOTS;
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE] =
        ir_shader_create(arena, target, IR_STAGE_COMPUTE, "counters");
    shader->info.internal = shader->scalar = true;
    shader->info.push_constant_size = sizeof(struct constants);
    memcpy(shader->info.workgroup_size, (const uint16_t[]){subtracts ? AMD_STATISTICS : 1, 1, 1},
           sizeof shader->info.workgroup_size);
    struct ir_builder b;
    ir_builder_init(&b, shader, &shader->main);
    (subtracts ? subtract_snapshots : count_vertices)(&b);
    ir_builder_finish(&b);
    ir_gather_info(shader);
}

static void run(struct vk_command_buffer *cmd, enum job job, const struct constants *constants, uint32_t groups)
{
    drm_run_internal_shader(cmd, &AMD_OBJECT(amd_device, cmd->device)->counter_shaders[job],
                            &(struct vk_internal_shaders){make_shader, &job}, constants, sizeof *constants,
                            &(struct vk_dispatch){.groups = {groups, 1, 1}});
}

void amd_subtract_snapshots(struct vk_command_buffer *cmd, const struct vk_query_copy *copy)
{
    run(cmd, SUBTRACT_SNAPSHOTS, &(struct constants){vk_query_address(copy->pool, copy->first), order_of(copy->pool)},
        copy->count);
}

void amd_count_captured_vertices(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source,
                                 uint64_t arguments)
{
    run(cmd, COUNT_VERTICES, &(struct constants){arguments, .draw = *source}, 1);
}
