/* Runs a thread: masks, predicates and structured branches.
 *
 * A channel that a branch switches off waits for a place in the code, and comes back on when the thread gets there.
 * The thread itself jumps only when no channel is left, or to repeat a loop.
 */
#include "sim/intel/thread.h"

enum { TURN = 1 << 16, GARBAGE = 0xcd, DISPATCH_MASK_DWORD = 2, VECTOR_MASK_DWORD = 3 };
#define HANG_INSTRUCTIONS BIT64(28)

void sim_intel_start_thread(struct sim_intel_thread *thread, const struct sim_intel_program *program,
                            const struct sim_intel_kernel *kernel, uint32_t channels)
{
    memset(thread->registers, GARBAGE, sizeof thread->registers);
    uint32_t *state = (uint32_t *)&thread->registers[SIM_INTEL_STATE_BYTE];
    state[DISPATCH_MASK_DWORD] = state[VECTOR_MASK_DWORD] = channels;
    *sim_intel_control(thread) = 0;
    thread->program = program;
    thread->kernel = kernel;
    thread->step = kernel->steps;
    thread->active = channels;
    thread->waiting = 0;
    thread->executed = 0;
    thread->barriers_sent = 0;
    thread->urb_needs_fence = false;
    thread->memory = (struct sim_intel_port){program->gpu, SIM_INTEL_DATA_CACHE};
    thread->scoreboard.busy_tokens = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(thread->scoreboard.pipes); i++)
        thread->scoreboard.pipes[i].retired = thread->scoreboard.pipes[i].issued;
}

/* From the instruction's first channel up. */
static uint32_t evaluate_predicate(struct sim_intel_thread *thread, const struct intel_inst *inst)
{
    uint64_t flags = *sim_intel_flags(thread);
    if (inst->predicate == INTEL_PRED_ANYV || inst->predicate == INTEL_PRED_ALLV)
        flags = inst->predicate == INTEL_PRED_ANYV ? flags | flags >> 32 : flags & flags >> 32;
    flags >>= inst->flag * 16;
    if (inst->predicate >= INTEL_PRED_ANY2) {
        unsigned width = 2u << (inst->predicate - INTEL_PRED_ANY2) / 2;
        bool needs_all = (inst->predicate - INTEL_PRED_ANY2) % 2;
        for (unsigned first = 0; first < SIM_INTEL_CHANNELS; first += width) {
            uint64_t group = bit_mask(width) << first;
            flags = (needs_all ? (flags & group) == group : (flags & group) != 0) ? flags | group : flags & ~group;
        }
    }
    return (inst->invert ? ~flags : flags) >> inst->first_channel;
}

static void suspend(struct sim_intel_thread *thread, uint32_t channels, uint32_t place)
{
    for_each_bit (channel, channels)
        thread->resume[channel] = place;
    thread->active &= ~channels;
    thread->waiting |= channels;
}

static void wake(struct sim_intel_thread *thread, uint32_t place)
{
    for_each_bit (channel, thread->waiting) {
        if (thread->resume[channel] == place) {
            thread->waiting &= ~BIT(channel);
            thread->active |= BIT(channel);
        }
    }
}

/* Returns the index of the next step. */
static uint32_t branch(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t chosen)
{
    uint32_t here = step - thread->kernel->steps, covered = bit_mask(step->inst.size) << step->inst.first_channel;
    if (step->inst.opcode == INTEL_OP_JMPI)
        return chosen & 1 ? step->jip : here + 1;
    if ((thread->active | thread->waiting) & ~covered)
        sim_fail("a branch leaves out some of the thread's channels");
    uint32_t taken = thread->active & chosen << step->inst.first_channel;
    switch (step->inst.opcode) {
    case INTEL_OP_IF: suspend(thread, thread->active & ~taken, 2 * step->jip); break;
    case INTEL_OP_ELSE: suspend(thread, thread->active, 2 * step->jip); break;
    case INTEL_OP_BREAK: suspend(thread, taken, 2 * step->uip + 1); break;
    case INTEL_OP_CONT:
    case INTEL_OP_HALT: suspend(thread, taken, 2 * step->uip); break;
    case INTEL_OP_WHILE:
        suspend(thread, thread->active & ~taken, 2 * here + 1);
        if (taken)
            return step->jip;
        wake(thread, 2 * here + 1);
        wake(thread, 2 * here + 2);
        return here + 1;
    default: break;
    }
    wake(thread, 2 * here + 2);
    return thread->active ? here + 1 : step->jip;
}

/* False if the thread has to wait. */
static bool run_step(struct sim_intel_thread *thread)
{
    const struct sim_intel_step *step = thread->step, *next = step + 1;
    const struct intel_inst *inst = &step->inst;
    uint32_t chosen = inst->predicate ? evaluate_predicate(thread, inst) : UINT32_MAX;
    uint32_t mask = (inst->no_mask ? UINT32_MAX : thread->active >> inst->first_channel) & bit_mask(inst->size);
    sim_intel_wait(&thread->scoreboard, step);
    switch (step->format) {
    case INTEL_FORMAT_NONE:
        if (inst->opcode == INTEL_OP_SYNC && inst->function == INTEL_SYNC_BARRIER &&
            (!thread->barrier || thread->barrier->generation != thread->barriers_sent))
            return false;
        break;
    case INTEL_FORMAT_BRANCH:
        sim_intel_issue(&thread->scoreboard, step, step->reads, step->writes);
        wake(thread, 2 * (step - thread->kernel->steps));
        next = &thread->kernel->steps[branch(thread, step, chosen)];
        wake(thread, 2 * (next - thread->kernel->steps));
        break;
    case INTEL_FORMAT_SEND:
        sim_intel_send(thread, step, mask & chosen);
        if (inst->end_of_thread && thread->waiting)
            sim_fail("the thread ends while channels wait for a branch target");
        next = inst->end_of_thread ? NULL : next;
        break;
    default:
        *(uint32_t *)&thread->registers[SIM_INTEL_ENABLE_BYTE] = ~thread->waiting >> inst->first_channel;
        sim_intel_run_alu(thread, step, inst->opcode == INTEL_OP_SEL ? mask : mask & chosen, chosen);
    }
    thread->step = next;
    return true;
}

static void describe_thread(FILE *out, const void *data)
{
    const struct sim_intel_thread *thread = data;
    fprintf(out, "a %s thread with channels 0x%x on, at ", thread->program->stage, thread->active);
    sim_intel_describe_step(out, thread->kernel, thread->step);
}

bool sim_intel_run_thread(struct sim_intel_thread *thread)
{
    static struct sim_counter instructions = {.name = "instructions"}, threads = {.name = "threads"};
    struct sim_place place = {describe_thread, thread};
    sim_enter(&place);
    if (thread->executed > HANG_INSTRUCTIONS)
        sim_fail("the thread does not end");
    uint32_t count = 0;
    while (thread->step && count < TURN && run_step(thread))
        count++;
    sim_leave(&place);
    thread->executed += count;
    if (count && !thread->step) {
        sim_count(&instructions, thread->executed);
        sim_count(&threads, 1);
    }
    return count;
}
