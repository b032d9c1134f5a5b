/* Takes a send instruction apart and hands it to its unit. The gateway, which ends threads and counts barriers, is
 * here. */
#include "sim/intel/thread.h"

enum { MAX_MESSAGE_REGISTERS = 15 + 31 };

void sim_intel_expect_lengths(const struct sim_intel_message *message, unsigned payload, unsigned response)
{
    if (message->length + message->data_length != payload || message->response_length != response)
        sim_fail("the message sends %u registers and takes %u, but its kind needs %u and %u",
                 message->length + message->data_length, message->response_length, payload, response);
}

struct sim_intel_surface *sim_intel_surface_at(struct sim_intel_thread *thread, uint64_t address,
                                               enum sim_intel_cache cache)
{
    const struct sim_intel_gpu *gpu = thread->program->gpu;
    if (thread->surfaces_action != gpu->action)
        thread->surfaces_loaded = 0;
    thread->surfaces_action = gpu->action;
    for (uint32_t i = 0; i < MIN(thread->surfaces_loaded, SIM_INTEL_KEPT_SURFACES); i++)
        if (thread->surfaces[i].state_address == address && thread->surfaces[i].port.cache == cache)
            return &thread->surfaces[i];
    struct sim_intel_surface *surface = &thread->surfaces[thread->surfaces_loaded++ % SIM_INTEL_KEPT_SURFACES];
    sim_intel_load_surface(surface, gpu, address, cache);
    return surface;
}

struct sim_intel_surface *sim_intel_bound_surface(struct sim_intel_thread *thread, uint32_t index, uint32_t ex_desc,
                                                  enum sim_intel_cache cache)
{
    const struct sim_intel_gpu *gpu = thread->program->gpu;
    const struct intel_base_addresses *bases = &gpu->state->bases;
    if (index == INTEL_BINDING_BINDLESS) {
        uint64_t number = intel_unpack_extended_message(&ex_desc).bindless_surface;
        if (number > bases->last_bindless_surface)
            sim_fail("bindless surface %u is beyond the size that base_addresses gave", (unsigned)number);
        return sim_intel_surface_at(thread, bases->bindless + number * INTEL_SURFACE_STATE_BYTES, cache);
    }
    struct intel_binding_table_pool pool = SIM_INTEL_COMMAND(gpu, binding_table_pool);
    uint64_t entry = thread->program->binding_table + index * UINT64_C(4);
    if (entry >= (uint64_t)pool.pages * SIM_PAGE_SIZE)
        sim_fail("entry %u of the binding table is outside its pool", index);
    uint32_t offset = *(const uint32_t *)sim_vm_translate(gpu->vm, pool.address + entry, 4, SIM_READ);
    if (offset % INTEL_SURFACE_STATE_BYTES)
        sim_fail("entry %u of the binding table is misaligned", index);
    return sim_intel_surface_at(thread, bases->surface + offset, cache);
}

static void run_gateway(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct intel_gateway_message desc = SIM_INTEL_UNPACK(gateway_message, &message->desc);
    struct sim_intel_barrier *barrier = thread->barrier;
    sim_intel_expect_lengths(message, 1, 0);
    if (desc.operation == INTEL_GATEWAY_END && message->inst->end_of_thread)
        return;
    if (desc.operation != INTEL_GATEWAY_BARRIER)
        sim_fail("gateway message %u is not modelled", desc.operation);
    if (!barrier || !barrier->threads)
        sim_fail("the thread's group was given no barrier");
    struct intel_barrier_payload payload = SIM_INTEL_UNPACK(barrier_payload, message->payload);
    if (payload.producers != barrier->threads || payload.consumers != barrier->threads)
        sim_fail("the barrier message does not count the group's %u threads", barrier->threads);
    if (thread->barriers_sent++ != barrier->generation)
        sim_fail("the thread signals a barrier twice without waiting");
    if (++barrier->arrived == barrier->threads) {
        barrier->arrived = 0;
        barrier->generation++;
    }
}

static void deliver(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    enum intel_unit unit = message->inst->function;
    const struct sim_intel_program *program = thread->program;
    if (message->inst->end_of_thread && (unit != program->last_unit || message->response_length))
        sim_fail("a %s thread cannot end with this message", program->stage);
    if (unit == INTEL_UNIT_GATEWAY)
        run_gateway(thread, message);
    else if (program->own_units & BIT(unit))
        program->receive(thread, message);
    else if (unit == INTEL_UNIT_SAMPLER)
        sim_intel_run_sampler(thread, message);
    else if (unit == INTEL_UNIT_DATA_CACHE_1)
        sim_intel_run_typed(thread, message);
    else if (unit == INTEL_UNIT_UNTYPED || unit == INTEL_UNIT_SHARED || unit == INTEL_UNIT_TYPED)
        sim_intel_run_lsc(thread, message);
    else
        sim_fail("this unit is not modelled for a %s thread", program->stage);
}

static struct sim_intel_registers message_registers(const struct intel_operand *operand, unsigned count)
{
    if (count && intel_is_null(operand))
        sim_fail("a part of the message has a length but no register");
    return sim_intel_register_range(operand->number * INTEL_GRF_BYTES, count * INTEL_GRF_BYTES);
}

void sim_intel_send(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask)
{
    const struct intel_inst *inst = &step->inst;
    const uint32_t *addresses = (const uint32_t *)&thread->registers[SIM_INTEL_ADDRESS_BYTE];
    struct sim_intel_message message = {
        .inst = inst,
        .desc = inst->desc_in_a0 ? addresses[0] : inst->desc,
        .ex_desc = inst->ex_desc_in_a0 ? addresses[inst->ex_desc] : inst->ex_desc,
        .mask = mask,
        .payload = sim_intel_grf(thread, inst->src[0].number),
        .response = sim_intel_grf(thread, inst->dst.number),
    };
    struct intel_message lengths = intel_unpack_message(&message.desc);
    message.length = lengths.length;
    message.response_length = lengths.response_length;
    message.data_length = intel_unpack_extended_message(&message.ex_desc).data_length;
    struct sim_intel_registers first = message_registers(&inst->src[0], message.length);
    struct sim_intel_registers second = message_registers(&inst->src[1], message.data_length);
    if (!message.length || (first.low & second.low) || (first.high & second.high))
        sim_fail("the message is empty, or its two parts overlap");
    sim_intel_issue(&thread->scoreboard, step, sim_intel_union(first, second),
                    message_registers(&inst->dst, message.response_length));

    /* A copy, since the response may replace the payload. */
    uint32_t payload[MAX_MESSAGE_REGISTERS * INTEL_GRF_DWORDS];
    memcpy(payload, message.payload, message.length * (size_t)INTEL_GRF_BYTES);
    if (message.data_length)
        memcpy(payload + message.length * INTEL_GRF_DWORDS, sim_intel_grf(thread, inst->src[1].number),
               message.data_length * (size_t)INTEL_GRF_BYTES);
    message.payload = payload;
    deliver(thread, &message);
}
