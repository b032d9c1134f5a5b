/* The packets of task and mesh shaders. A compute ring runs the task workgroups, each of which fills an entry of the
 * draw ring; the graphics ring takes the entries in order and draws a point for each mesh workgroup that they ask for.
 * An entry with the end bit follows those of one packet. */
#include <inttypes.h>

#include "sim/amd/queue.h"

enum { DWORD = sizeof(uint32_t) };

void sim_amd_init_task_state(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    queue->task_control = sim_amd_address(body);
    if (queue->task_control % AMD_ADDRESS_GRANULE)
        sim_fail("the task control buffer is not aligned to %d bytes", AMD_ADDRESS_GRANULE);
}

static struct amd_task_control *control_of(struct sim_amd_queue *queue)
{
    if (!queue->task_control)
        sim_fail("no DISPATCH_TASK_STATE_INIT came before");
    struct amd_task_control *control = sim_amd_store_coherent(&queue->port, queue->task_control, sizeof *control);
    if (!control->entries || control->entries & (control->entries - 1))
        sim_fail("the draw ring has %u entries, which is not a power of two", control->entries);
    return control;
}

/* The other ring's thread reads and writes the pointers too. */
static uint64_t load_pointer(const uint64_t *pointer)
{
    return atomic_load((const _Atomic uint64_t *)pointer);
}

static void advance_pointer(uint64_t *pointer, uint64_t entries)
{
    atomic_fetch_add((_Atomic uint64_t *)pointer, entries);
}

static struct amd_draw_entry *entry_at(struct sim_amd_queue *queue, const struct amd_task_control *control,
                                       uint64_t pointer)
{
    const size_t size = sizeof(struct amd_draw_entry);
    return sim_amd_store_coherent(&queue->port, sim_amd_address(control->draw_ring) + pointer % control->entries * size,
                                  size);
}

/* The ready bit's meaning flips with each pass through the ring. */
static bool ready_bit(const struct amd_task_control *control, uint64_t pointer)
{
    return pointer / control->entries % 2;
}

static uint64_t free_entries(const struct amd_task_control *control)
{
    return control->entries - (load_pointer(&control->written) - load_pointer(&control->freed));
}

static bool has_room(const void *control)
{
    return free_entries(control) != 0;
}

static bool has_entry(const void *data)
{
    const struct amd_task_control *control = data;
    return load_pointer(&control->read) != load_pointer(&control->written);
}

static uint64_t admit_workgroups(struct sim_amd_queue *queue, uint64_t finished, uint64_t waiting)
{
    struct amd_task_control *control = control_of(queue);
    advance_pointer(&control->written, finished);
    if (waiting && !sim_amd_wait_until(queue, has_room, control))
        sim_fail("hang: the draw ring is full, and the graphics ring takes nothing from it");
    return MIN(waiting, free_entries(control));
}

static void set_sgprs(struct sim_amd_queue *queue, uint32_t offset, const uint32_t *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        sim_amd_write_register(queue, AMD_SH_REGISTERS + offset + i, values[i]);
}

/* All workgroups get the same entry number, and add their own index to it. */
static void run_tasks(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t initiator, uint32_t entry_register)
{
    if (queue->graphics_ring)
        sim_fail("only a compute ring runs task shaders");
    const uint32_t first_entry = load_pointer(&control_of(queue)->written);
    set_sgprs(queue, entry_register, &first_entry, 1);
    sim_amd_dispatch_in_parts(queue, size, initiator, admit_workgroups);
}

static void end_task_packet(struct sim_amd_queue *queue)
{
    struct amd_task_control *control = control_of(queue);
    admit_workgroups(queue, 0, 1);
    const uint64_t pointer = load_pointer(&control->written);
    entry_at(queue, control, pointer)->flags =
        AMD_SET(DRAW_ENTRY, READY, ready_bit(control, pointer)) | AMD_SET(DRAW_ENTRY, PACKET_END, 1);
    advance_pointer(&control->written, 1);
}

void sim_amd_dispatch_tasks(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    run_tasks(queue, body, body[3], body[4]);
    end_task_packet(queue);
}

static void read_dwords(struct sim_amd_queue *queue, uint64_t address, uint32_t *values, unsigned count)
{
    if (address % DWORD)
        sim_fail("address 0x%" PRIx64 " is not a multiple of %d", address, DWORD);
    memcpy(values, sim_amd_load(&queue->port, address, count * DWORD, SIM_AMD_L2), (size_t)count * DWORD);
}

static uint32_t count_draws(struct sim_amd_queue *queue, bool from_memory, const uint32_t limit_and_address[3])
{
    uint32_t draws = UINT32_MAX;
    if (from_memory)
        read_dwords(queue, sim_amd_address(limit_and_address + 1), &draws, 1);
    return MIN(draws, limit_and_address[0]);
}

void sim_amd_dispatch_tasks_indirect(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[3], TASK_MULTI);
    const uint32_t draws = count_draws(queue, AMD_GET(body[3], TASK_MULTI, COUNT_INDIRECT_ENABLE), &body[5]);
    for (uint32_t i = 0; i < draws; i++) {
        uint32_t size[3];
        read_dwords(queue, sim_amd_address(body) + (uint64_t)i * body[8], size, 3);
        if (AMD_GET(body[3], TASK_MULTI, DRAW_INDEX_ENABLE))
            set_sgprs(queue, AMD_GET(body[3], TASK_MULTI, DRAW_INDEX_REG), &i, 1);
        if (AMD_GET(body[3], TASK_MULTI, XYZ_DIM_ENABLE))
            set_sgprs(queue, body[4], size, 3);
        run_tasks(queue, size, body[9], body[2]);
    }
    end_task_packet(queue);
}

static void draw_meshes(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t registers, uint32_t initiator,
                        bool continues)
{
    const uint64_t workgroups = (uint64_t)size[0] * size[1] * size[2];
    if (initiator != AMD_SET(VGT_DRAW_INITIATOR, SOURCE_SELECT, AMD_DRAW_AUTO_INDEX) ||
        !SIM_FIELD(queue, VGT_SHADER_STAGES_EN, GS_FAST_LAUNCH))
        sim_fail("mesh workgroups need automatic indices and GS_FAST_LAUNCH");
    if (workgroups > AMD_MAX_MESH_WORKGROUPS)
        sim_fail("hang: %u by %u by %u mesh workgroups are too many", size[0], size[1], size[2]);
    set_sgprs(queue, AMD_GET(registers, MESH_REGS, XYZ_DIM_REG), size, 3);
    queue->instance_count = 0;
    sim_amd_draw(queue, &(struct sim_amd_draw){.count = workgroups, .instances = 1, .continues = continues});
}

void sim_amd_draw_meshes_indirect(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    SIM_CHECK_WORD(body[2], DRAW_MULTI);
    const uint32_t draws = count_draws(queue, AMD_GET(body[2], DRAW_MULTI, COUNT_INDIRECT_ENABLE), &body[3]);
    for (uint32_t i = 0; i < draws; i++) {
        uint32_t size[3];
        read_dwords(queue, queue->indirect_base + body[0] + (uint64_t)i * body[6], size, 3);
        if (AMD_GET(body[2], DRAW_MULTI, DRAW_INDEX_ENABLE))
            set_sgprs(queue, AMD_GET(body[1], MESH_REGS, INDEX_REG), &i, 1);
        draw_meshes(queue, size, body[1], body[7], false);
    }
}

void sim_amd_draw_task_output(struct sim_amd_queue *queue, const uint32_t *body, UNUSED uint32_t count)
{
    if (body[1])
        sim_fail("the packet's options 0x%x are not modelled", body[1]);
    struct amd_task_control *control = control_of(queue);
    for (bool ended = false, continues = false; !ended; continues = true) {
        if (!sim_amd_wait_until(queue, has_entry, control))
            sim_fail("hang: no compute ring dispatches the task shader");
        const uint32_t pointer = load_pointer(&control->read);
        const struct amd_draw_entry entry = *entry_at(queue, control, pointer);
        if (AMD_GET(entry.flags, DRAW_ENTRY, READY) != ready_bit(control, pointer))
            sim_fail("hang: a task workgroup ended without marking its draw ring entry as ready");
        SIM_CHECK_WORD(entry.flags, DRAW_ENTRY);
        ended = AMD_GET(entry.flags, DRAW_ENTRY, PACKET_END);
        if (!ended) {
            set_sgprs(queue, AMD_GET(body[0], MESH_REGS, INDEX_REG), &pointer, 1);
            draw_meshes(queue, entry.size, body[0], body[2], continues);
        }
        advance_pointer(&control->read, 1);
        advance_pointer(&control->freed, 1);
    }
}
