/* Checks the software scoreboard. Results appear at once here, but an instruction counts as unfinished until something
 * has waited for it, and touching its registers before that is a fault. */
#include "sim/intel/thread.h"

enum { FLOAT_PIPE, INT_PIPE };

struct sim_intel_registers sim_intel_register_range(unsigned first_byte, unsigned bytes)
{
    if (!bytes)
        return (struct sim_intel_registers){0};
    if (first_byte + bytes > SIM_INTEL_ADDRESS_BYTE)
        sim_fail("an operand reaches beyond the last register");
    unsigned first = first_byte / INTEL_GRF_BYTES, count = (first_byte + bytes - 1) / INTEL_GRF_BYTES - first + 1;
    unsigned __int128 bits = (unsigned __int128)bit_mask(count) << first;
    return (struct sim_intel_registers){bits, bits >> 64};
}

static bool overlap(struct sim_intel_registers a, struct sim_intel_registers b)
{
    return (a.low & b.low) | (a.high & b.high);
}

static unsigned first_common(struct sim_intel_registers a, struct sim_intel_registers b)
{
    return a.low & b.low ? lowest_bit(a.low & b.low) : 64 + lowest_bit(a.high & b.high);
}

static void retire(struct sim_intel_pipe *pipe, unsigned distance)
{
    if (pipe->issued - pipe->retired >= distance)
        pipe->retired = pipe->issued - distance + 1;
}

void sim_intel_wait(struct sim_intel_scoreboard *board, const struct sim_intel_step *step)
{
    const struct intel_inst *inst = &step->inst;
    if (inst->swsb.distance && step->awaited_pipe != INTEL_PIPE_INT)
        retire(&board->pipes[FLOAT_PIPE], inst->swsb.distance);
    if (inst->swsb.distance && step->awaited_pipe != INTEL_PIPE_FLOAT)
        retire(&board->pipes[INT_PIPE], inst->swsb.distance);

    /* Setting a token first waits for its last owner. */
    if (inst->swsb.token_use == INTEL_TOKEN_WAIT_SRC)
        board->token_reads[inst->swsb.token] = (struct sim_intel_registers){0};
    else if (inst->swsb.token_use)
        board->busy_tokens &= ~BIT(inst->swsb.token);
    if (inst->opcode == INTEL_OP_SYNC && inst->function == INTEL_SYNC_ALL_READS)
        memset(board->token_reads, 0, sizeof board->token_reads);
    if (inst->opcode == INTEL_OP_SYNC && inst->function == INTEL_SYNC_ALL_WRITES)
        board->busy_tokens = 0;
}

static void check_tokens(const struct sim_intel_scoreboard *board, struct sim_intel_registers reads,
                         struct sim_intel_registers writes)
{
    struct sim_intel_registers touched = sim_intel_union(reads, writes);
    for_each_bit (token, board->busy_tokens) {
        if (UNLIKELY(overlap(board->token_writes[token], touched)))
            sim_fail("missing dependency: r%u is still to be written by the owner of token $%u",
                     first_common(board->token_writes[token], touched), (unsigned)token);
        if (UNLIKELY(overlap(board->token_reads[token], writes)))
            sim_fail("missing dependency: r%u is still to be read by the owner of token $%u",
                     first_common(board->token_reads[token], writes), (unsigned)token);
    }
}

/* Declares `grf`. A `break` would only leave one half. */
#define FOR_EACH_REGISTER(grf, registers)                                                                           \
    for (uint64_t first = 0, bits = (registers).low; first < INTEL_GRF_COUNT; first += 64, bits = (registers).high) \
        for (uint64_t left = bits, grf; left && (grf = first + lowest_bit(left), true); left &= left - 1)

static inline __attribute__((always_inline)) void check_pipe(const struct sim_intel_scoreboard *board, unsigned index,
                                                             unsigned grf, bool writes)
{
    const struct sim_intel_pipe *pipe = &board->pipes[index];
    bool is_unwritten = pipe->last_written[grf] > pipe->retired;
    if (UNLIKELY(is_unwritten || (writes && pipe->last_read[grf] > pipe->retired)))
        sim_fail("missing dependency: r%u is still to be %s by the instruction %u back in the %s pipe", grf,
                 is_unwritten ? "written" : "read",
                 (unsigned)(pipe->issued + 1 - (is_unwritten ? pipe->last_written : pipe->last_read)[grf]),
                 index == FLOAT_PIPE ? "float" : "integer");
}

/* A pipe keeps its own reads and writes in order; only a read of its result has to wait. */
void sim_intel_issue(struct sim_intel_scoreboard *board, const struct sim_intel_step *step,
                     struct sim_intel_registers reads, struct sim_intel_registers writes)
{
    struct sim_intel_pipe *own = step->pipe == INTEL_PIPE_NONE ? NULL : &board->pipes[step->pipe == INTEL_PIPE_INT];
    check_tokens(board, reads, writes);
    FOR_EACH_REGISTER(grf, reads)
    {
        check_pipe(board, FLOAT_PIPE, grf, false);
        check_pipe(board, INT_PIPE, grf, false);
        if (own)
            own->last_read[grf] = own->issued + 1;
    }
    FOR_EACH_REGISTER(grf, writes)
    {
        if (step->pipe != INTEL_PIPE_FLOAT)
            check_pipe(board, FLOAT_PIPE, grf, true);
        if (step->pipe != INTEL_PIPE_INT)
            check_pipe(board, INT_PIPE, grf, true);
        if (own)
            own->last_written[grf] = own->issued + 1;
    }
    if (step->reads_address && board->address_written > board->pipes[INT_PIPE].retired)
        sim_fail("missing dependency: a0 is still to be written");

    if (own) {
        own->issued++;
        retire(own, INTEL_PIPE_DEPTH + 1);
        if (step->writes_address)
            board->address_written = own->issued;
    } else if (step->inst.swsb.token_use == INTEL_TOKEN_SET) {
        board->busy_tokens |= BIT(step->inst.swsb.token);
        board->token_reads[step->inst.swsb.token] = reads;
        board->token_writes[step->inst.swsb.token] = writes;
    }
}
