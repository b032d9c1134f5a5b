/* Mesh draws. A mesh workgroup is a point that the graphics ring draws. Task shaders run on a compute ring, from a
 * second stream of packets, and the two rings' firmware pass the launches through the task rings. */
#include "amd/vulkan/graphics.h"
#include "amd/vulkan/user_data.h"

enum { MAX_TASK_DWORDS = 192, MAX_COPY_DWORDS = 16, DWORD = sizeof(uint32_t) };

struct amd_task_packets {
    const uint32_t *words;
    uint32_t dwords;
    struct amd_task_packets *next;
};

static const struct amd_pipeline *pipeline_of(const struct amd_command_buffer *cmd)
{
    return AMD_OBJECT(amd_pipeline, cmd->base.base.graphics.pipeline);
}

/* The words must last as long as the command buffer. */
static void link_task_packets(struct amd_command_buffer *cmd, const uint32_t *words, uint32_t dwords)
{
    struct amd_task_packets *packets = vk_command_buffer_alloc(&cmd->base.base, sizeof *packets);
    if (!packets)
        return;
    *packets = (struct amd_task_packets){words, dwords};
    *(cmd->first_tasks ? &cmd->last_tasks->next : &cmd->first_tasks) = packets;
    cmd->last_tasks = packets;
}

static void add_task_packets(struct amd_command_buffer *cmd, const uint32_t *start, const uint32_t *end)
{
    const size_t size = (end - start) * sizeof *start;
    uint32_t *copy = vk_command_buffer_alloc(&cmd->base.base, size);
    if (copy)
        link_task_packets(cmd, memcpy(copy, start, size), end - start);
}

void amd_cmd_execute_tasks(struct amd_command_buffer *cmd, const struct amd_command_buffer *secondary)
{
    for (const struct amd_task_packets *packets = secondary->first_tasks; packets; packets = packets->next)
        link_task_packets(cmd, packets->words, packets->dwords);
    cmd->tasks_may_run = false;
}

/* A word through which one ring lets the other go on. The waiting ring clears it, for the next submission. */
static uint64_t create_gate(struct amd_command_buffer *cmd)
{
    uint64_t address = 0;
    uint32_t *word = backend_cmd_alloc(&cmd->base.base, DWORD, VK_MEMORY_FOR_DRIVER, &address);
    if (word)
        *word = 0;
    return address;
}

static uint32_t *put_gate_wait(uint32_t *out, uint64_t gate)
{
    return amd_put_write(amd_put_wait_for_one(out, gate), gate, 0);
}

/* Barriers hold up only the graphics ring, so the compute ring waits until that has passed them. */
static void let_tasks_run(struct amd_command_buffer *cmd)
{
    uint32_t words[MAX_TASK_DWORDS];
    const uint64_t gate = create_gate(cmd);
    if (!amd_cmd_reserve(cmd, MAX_COPY_DWORDS))
        return;
    cmd->next = amd_put_write(cmd->next, gate, 1);
    uint32_t *out = amd_put_partial_flush(put_gate_wait(words, gate), AMD_EVENT_CS_PARTIAL_FLUSH);
    add_task_packets(cmd, words, amd_put_acquire(out, AMD_INVALIDATE_SHADER_CACHES));
    cmd->tasks_may_run = true;
}

/* The kernel's fence is only that of the graphics ring, which therefore ends last. */
void amd_cmd_join_tasks(struct amd_command_buffer *cmd)
{
    uint32_t words[MAX_TASK_DWORDS];
    const uint64_t gate = create_gate(cmd);
    if (!amd_cmd_reserve(cmd, MAX_COPY_DWORDS))
        return;
    cmd->next = put_gate_wait(cmd->next, gate);
    add_task_packets(cmd, words, amd_put_write(amd_put_partial_flush(words, AMD_EVENT_CS_PARTIAL_FLUSH), gate, 1));
}

void amd_cmd_copy_tasks(struct amd_command_buffer *cmd)
{
    for (const struct amd_task_packets *packets = cmd->first_tasks; packets && amd_cmd_reserve(cmd, packets->dwords);
         packets = packets->next)
        cmd->next = amd_put_words(cmd->next, packets->words, packets->dwords);
}

struct mesh_draw {
    const uint32_t *groups; /* NULL if it is indirect */
    struct vk_indirect_draw indirect;
    uint64_t nv_draws;
    uint32_t view;
};

/* As packets name a user SGPR. */
static uint32_t offset_of(uint32_t first_register, unsigned sgpr)
{
    return sgpr ? first_register + sgpr - AMD_SH_REGISTERS : 0;
}

static uint32_t *put_draw_values(uint32_t *out, uint32_t first_register, const struct amd_user_data *plan,
                                 const struct mesh_draw *draw)
{
    const uint32_t values[][2] = {
        {plan->mesh.nv_draws, draw->nv_draws}, {plan->mesh.draw_index, 0}, {plan->view, draw->view}};
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        if (values[i][0])
            out = amd_put_registers(out, first_register + values[i][0], values[i][1]);
    return draw->groups ? amd_put_words(amd_begin_registers(out, first_register + plan->grid, 3), draw->groups, 3)
                        : out;
}

static void dispatch_tasks(struct amd_command_buffer *cmd, const struct mesh_draw *draw)
{
    const struct amd_pipeline *pipeline = pipeline_of(cmd);
    const struct amd_user_data *plan = &pipeline->shaders[AMD_SHADER_TASK].user_data;
    const struct vk_indirect_draw *indirect = &draw->indirect;
    uint32_t words[MAX_TASK_DWORDS];
    uint32_t *out = amd_put_words(words, pipeline->task_packets, pipeline->task_packet_dwords);
    out = amd_put_user_data(out, cmd, &pipeline->shaders[AMD_SHADER_TASK], &cmd->base.base.graphics, VK_DIRTY_ALL);
    out = put_draw_values(out, AMD_REG_COMPUTE_USER_DATA, plan, draw);

    /* A workgroup that was preempted would keep the graphics ring waiting for its entry. */
    const uint32_t initiator = AMD_SET(COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, CS_W32_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, ORDER_MODE, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, DISABLE_DISP_PREMPT_EN, 1);
    const uint32_t entry = offset_of(AMD_REG_COMPUTE_USER_DATA, plan->mesh.entry);
    uint32_t *start = out = cmd->condition ? amd_begin_conditional(out, cmd) : out;
    if (draw->groups)
        out = amd_put_packet(out, DISPATCH_TASKMESH_DIRECT_ACE, draw->groups[0], draw->groups[1], draw->groups[2],
                             initiator, entry);
    else
        out = amd_put_packet(
            out, DISPATCH_TASKMESH_INDIRECT_MULTI_ACE, AMD_LOW_HIGH(indirect->address), entry,
            AMD_SET(TASK_MULTI, COUNT_INDIRECT_ENABLE, indirect->count_address != 0) |
                AMD_SET(TASK_MULTI, XYZ_DIM_ENABLE, 1) |
                AMD_SET(TASK_MULTI, DRAW_INDEX_ENABLE, plan->mesh.draw_index != 0) |
                AMD_SET(TASK_MULTI, DRAW_INDEX_REG, offset_of(AMD_REG_COMPUTE_USER_DATA, plan->mesh.draw_index)),
            offset_of(AMD_REG_COMPUTE_USER_DATA, plan->grid), indirect->count, AMD_LOW_HIGH(indirect->count_address),
            indirect->stride, initiator);
    if (cmd->condition)
        amd_end_conditional(start, out, cmd);
    add_task_packets(cmd, words, out);
}

static uint32_t *put_mesh_draw(uint32_t *out, const struct amd_command_buffer *cmd, const struct mesh_draw *draw)
{
    const struct amd_user_data *plan = &pipeline_of(cmd)->shaders[AMD_SHADER_GEOMETRY].user_data;
    const struct vk_indirect_draw *indirect = &draw->indirect;
    const uint32_t initiator = AMD_SET(VGT_DRAW_INITIATOR, SOURCE_SELECT, AMD_DRAW_AUTO_INDEX);
    const uint32_t registers =
        AMD_SET(MESH_REGS, XYZ_DIM_REG, offset_of(AMD_REG_SPI_SHADER_USER_DATA_GS, plan->grid)) |
        AMD_SET(MESH_REGS, INDEX_REG,
                offset_of(AMD_REG_SPI_SHADER_USER_DATA_GS, plan->mesh.entry ?: plan->mesh.draw_index));
    out = put_draw_values(out, AMD_REG_SPI_SHADER_USER_DATA_GS, plan, draw);
    out = amd_put_packet(out, NUM_INSTANCES, 1);
    if (plan->mesh.entry)
        return amd_put_packet(out, DISPATCH_TASKMESH_GFX, registers, 0, initiator);
    if (draw->groups)
        return amd_put_packet(out, DRAW_INDEX_AUTO, draw->groups[0] * draw->groups[1] * draw->groups[2], initiator);
    out = amd_put_packet(out, SET_BASE, AMD_BASE_INDIRECT_ARGUMENTS, AMD_LOW_HIGH(indirect->address));
    return amd_put_packet(out, DISPATCH_MESH_INDIRECT_MULTI, 0, registers,
                          AMD_SET(DRAW_MULTI, DRAW_INDEX_ENABLE, plan->mesh.draw_index != 0) |
                              AMD_SET(DRAW_MULTI, COUNT_INDIRECT_ENABLE, indirect->count_address != 0),
                          indirect->count, AMD_LOW_HIGH(indirect->count_address), indirect->stride, initiator);
}

static void draw_views(struct amd_command_buffer *cmd, struct mesh_draw draw)
{
    const bool has_tasks = pipeline_of(cmd)->task_packet_dwords;
    if (has_tasks && !cmd->tasks_may_run)
        let_tasks_run(cmd);
    for_each_bit (view, cmd->base.base.rendering.formats.view_mask ?: 1) {
        uint32_t *out = amd_begin_draw(&cmd->base.base);
        if (!out)
            return;
        draw.view = view;
        if (cmd->condition)
            out = amd_begin_conditional(out, cmd);
        cmd->next = put_mesh_draw(out, cmd, &draw);
        if (cmd->condition)
            amd_end_conditional(out, cmd->next, cmd);
        if (has_tasks)
            dispatch_tasks(cmd, &draw);
    }
}

static struct amd_nv_draw *create_nv_draws(struct amd_command_buffer *cmd, uint32_t count, uint64_t *address)
{
    if (count > UINT32_MAX / 2 / sizeof(struct amd_nv_draw)) {
        vk_command_buffer_fail(&cmd->base.base, VK_ERROR_OUT_OF_DEVICE_MEMORY);
        return NULL;
    }
    return backend_cmd_alloc(&cmd->base.base, count * sizeof(struct amd_nv_draw), VK_MEMORY_FOR_DESCRIPTORS, address);
}

void backend_cmd_draw_mesh(struct vk_command_buffer *cmd, const uint32_t groups[3], uint32_t first)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const struct amd_shader *shaders = pipeline_of(amd)->shaders;
    struct mesh_draw draw = {groups};
    if (shaders[AMD_SHADER_GEOMETRY].user_data.mesh.nv_draws || shaders[AMD_SHADER_TASK].user_data.mesh.nv_draws) {
        struct amd_nv_draw *nv_draw = create_nv_draws(amd, 1, &draw.nv_draws);
        if (nv_draw)
            nv_draw->first = first;
    }
    draw_views(amd, draw);
}

static uint32_t *put_copy(uint32_t *out, uint64_t to, uint64_t from)
{
    return amd_put_packet(out, COPY_DATA,
                          AMD_SET(COPY_DATA, SRC_SEL, AMD_DATA_SOURCE_MEMORY) |
                              AMD_SET(COPY_DATA, DST_SEL, AMD_DATA_MEMORY) | AMD_SET(COPY_DATA, WR_CONFIRM, 1),
                          AMD_LOW_HIGH(from), AMD_LOW_HIGH(to));
}

/* The firmware knows only the EXT form of the arguments, so the graphics ring copies NV's into that. */
static void convert_nv_draws(struct amd_command_buffer *cmd, struct mesh_draw *draw)
{
    struct vk_indirect_draw *indirect = &draw->indirect;
    struct amd_nv_draw *nv_draws = create_nv_draws(cmd, indirect->count, &draw->nv_draws);
    for (uint32_t i = 0; nv_draws && i < indirect->count && amd_cmd_reserve(cmd, MAX_COPY_DWORDS); i++) {
        const uint64_t from = indirect->address + (uint64_t)i * indirect->stride,
                       to = draw->nv_draws + i * sizeof *nv_draws;
        nv_draws[i] = (struct amd_nv_draw){{0, 1, 1}};
        cmd->next = put_copy(cmd->next, to, from + offsetof(VkDrawMeshTasksIndirectCommandNV, taskCount));
        cmd->next = put_copy(cmd->next, to + offsetof(struct amd_nv_draw, first),
                             from + offsetof(VkDrawMeshTasksIndirectCommandNV, firstTask));
    }
    if (amd_cmd_reserve(cmd, MAX_COPY_DWORDS))
        cmd->next = amd_put_packet(cmd->next, PFP_SYNC_ME, 0);
    indirect->address = draw->nv_draws;
    indirect->stride = sizeof *nv_draws;
    cmd->tasks_may_run = false;
}

void amd_cmd_draw_mesh_indirect(struct amd_command_buffer *cmd, const struct vk_indirect_draw *indirect)
{
    struct mesh_draw draw = {.indirect = *indirect};
    if (!indirect->count)
        return;
    if (indirect->kind == VK_INDIRECT_MESH_NV)
        convert_nv_draws(cmd, &draw);
    draw_views(cmd, draw);
}
