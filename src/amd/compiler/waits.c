/* Puts an s_waitcnt before each instruction that touches a register which a load has yet to fill, or that
 * overwrites one which an export has yet to read.
 *
 * Vector loads end in order, and so do the LDS's operations, so a wait can let the later ones stay on their way. Scalar
 * loads end in any order and share the LDS's counter. What a loop starts ends before it repeats, so one walk is enough.
 */
#include "amd/compiler/program.h"

enum kind { VECTOR_LOAD, LDS, SCALAR_LOAD, EXPORTED };

/* The counters hold no more than this. */
enum { MAX_COUNT = AMD_MAX_VMCNT - 1, MAX_PENDING = 128 };

/* A wait joins the one before it over this many instructions, which is little beside a load's latency. */
enum { MAX_JOIN_DISTANCE = 8 };

struct pending {
    uint16_t first, count; /* registers */
    uint8_t kind;
    uint8_t later;   /* operations of its kind since, at least */
    uint32_t origin; /* the load's position */
};

struct state {
    struct pending loads[MAX_PENDING];
    unsigned count;
    bool overflowed; /* some were not noted, so all must be waited for */
};

struct waiter {
    struct amd_code *code;
    struct state state;
    struct state **arriving; /* by label: the union of the branches to it so far */
    uint32_t *positions;     /* by label, once passed */
    uint32_t last_wait;      /* one more than its place in the new code, while only arithmetic has followed */
};

static const struct amd_wait_counts NO_WAIT = {AMD_MAX_VMCNT, AMD_MAX_LGKMCNT, AMD_MAX_EXPCNT};

static void require(struct amd_wait_counts *counts, const struct pending *load)
{
    if (load->kind == VECTOR_LOAD)
        counts->vm = MIN(counts->vm, load->later);
    else if (load->kind == EXPORTED) /* exports of different kinds end in any order */
        counts->exp = 0;
    else
        counts->lgkm = MIN(counts->lgkm, load->kind == LDS ? load->later : 0);
}

static void retire(struct state *state, struct amd_wait_counts counts)
{
    unsigned kept = 0;
    for (const struct pending *load = state->loads; load < state->loads + state->count; load++) {
        struct amd_wait_counts needed = NO_WAIT;
        require(&needed, load);
        if (needed.vm < counts.vm || needed.lgkm < counts.lgkm || needed.exp < counts.exp)
            state->loads[kept++] = *load;
    }
    state->count = kept;
    state->overflowed &= counts.vm || counts.lgkm || counts.exp;
}

static void note(struct state *state, struct pending load)
{
    for (struct pending *known = state->loads; known < state->loads + state->count; known++) {
        if (known->origin == load.origin && known->first == load.first) {
            known->later = MIN(known->later, load.later);
            return;
        }
    }
    if (state->count < MAX_PENDING)
        state->loads[state->count++] = load;
    else
        state->overflowed = true;
}

static void merge(struct state *into, const struct state *from)
{
    for (unsigned i = 0; i < from->count; i++)
        note(into, from->loads[i]);
    into->overflowed |= from->overflowed;
}

static void require_registers(const struct state *state, struct amd_wait_counts *counts, unsigned first, unsigned count,
                              bool writes)
{
    for (const struct pending *load = state->loads; count && load < state->loads + state->count; load++)
        if (first < load->first + load->count && load->first < first + count && (writes || load->kind != EXPORTED))
            require(counts, load);
}

static struct amd_wait_counts needed_by(const struct waiter *waiter, const struct amd_instruction *instruction)
{
    const struct state *state = &waiter->state;
    struct amd_wait_counts counts =
        instruction->opcode == AMD_S_WAITCNT ? amd_unpack_wait(instruction->immediate) : NO_WAIT;
    if (state->overflowed)
        counts = (struct amd_wait_counts){0};
    if (!state->count)
        return counts;
    require_registers(state, &counts, instruction->results[0], amd_result_size(instruction, 0, waiter->code->wave_size),
                      true);
    /* An export also reads EXEC late. */
    if (instruction->results[0] == AMD_EXEC || amd_opcodes[instruction->opcode].flags & AMD_OP_WRITES_EXEC)
        require_registers(state, &counts, AMD_EXEC, 1, true);
    const bool is_scattered =
        amd_opcodes[instruction->opcode].encoding == AMD_ENCODING_MIMG && instruction->image.extra_words;
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++) {
        unsigned size = amd_source_size(instruction, i, waiter->code->wave_size);
        for (; i == 0 && is_scattered && size > 1; size--)
            require_registers(state, &counts, AMD_V0 + instruction->image.extra_addresses[size - 2], 1, false);
        require_registers(state, &counts, instruction->sources[i], size, instruction->opcode == AMD_V_SWAP_B32);
    }
    const uint32_t loop_start = amd_is_branch(instruction) ? waiter->positions[instruction->immediate] : 0;
    for (const struct pending *load = state->loads; loop_start && load < state->loads + state->count; load++)
        if (load->origin >= loop_start)
            require(&counts, load);
    return counts;
}

static void issue(struct state *state, const struct amd_instruction *instruction, uint32_t position)
{
    const enum amd_encoding encoding = amd_opcodes[instruction->opcode].encoding;
    if (encoding != AMD_ENCODING_SMEM && encoding < AMD_ENCODING_DS)
        return;
    if (encoding == AMD_ENCODING_EXP) {
        for (unsigned i = 0; i < AMD_MAX_SOURCES; i++)
            if (amd_source_size(instruction, i, AMD_WAVE_SIZE))
                note(state, (struct pending){instruction->sources[i], 1, EXPORTED, 0, position});
        note(state, (struct pending){AMD_EXEC, 1, EXPORTED, 0, position});
        return;
    }
    const enum kind kind = encoding == AMD_ENCODING_SMEM ? SCALAR_LOAD
                           : encoding == AMD_ENCODING_DS ? LDS
                                                         : VECTOR_LOAD;
    const unsigned size = amd_result_size(instruction, 0, AMD_WAVE_SIZE);
    if (!size && kind != LDS)
        return;
    for (struct pending *load = state->loads; load < state->loads + state->count; load++)
        load->later += load->kind == kind && load->later < MAX_COUNT;
    if (size)
        note(state, (struct pending){instruction->results[0], size, kind, 0, position});
}

static void follow_branch(struct waiter *waiter, const struct amd_instruction *branch)
{
    struct state **target = &waiter->arriving[branch->immediate];
    if (!waiter->positions[branch->immediate] && waiter->state.count) {
        if (!*target)
            *target = arena_new(waiter->code->arena, struct state, 1);
        merge(*target, &waiter->state);
    }
    if (branch->opcode == AMD_S_BRANCH)
        waiter->state.count = 0;
}

static bool waits_for_same(struct amd_wait_counts first, struct amd_wait_counts second)
{
    return (first.vm == NO_WAIT.vm) == (second.vm == NO_WAIT.vm) &&
           (first.lgkm == NO_WAIT.lgkm) == (second.lgkm == NO_WAIT.lgkm) && first.exp == second.exp;
}

static void add_wait(struct waiter *waiter, struct amd_wait_counts counts)
{
    struct amd_code *code = waiter->code;
    retire(&waiter->state, counts);
    if (waiter->last_wait && code->instructions.count - waiter->last_wait <= MAX_JOIN_DISTANCE) {
        struct amd_instruction *wait = &code->instructions.items[waiter->last_wait - 1];
        const struct amd_wait_counts earlier = amd_unpack_wait(wait->immediate);
        if (code->instructions.count == waiter->last_wait || waits_for_same(earlier, counts)) {
            wait->immediate = amd_pack_wait((struct amd_wait_counts){
                MIN(earlier.vm, counts.vm), MIN(earlier.lgkm, counts.lgkm), MIN(earlier.exp, counts.exp)});
            return;
        }
    }
    array_push(code->arena, &code->instructions,
               (struct amd_instruction){AMD_S_WAITCNT, .immediate = amd_pack_wait(counts)});
    waiter->last_wait = code->instructions.count;
}

void amd_insert_waits(struct amd_code *code)
{
    const struct amd_instruction *input = code->instructions.items;
    const uint32_t count = code->instructions.count;
    struct waiter waiter = {.code = code,
                            .arriving = arena_new(code->arena, struct state *, code->label_count),
                            .positions = arena_new(code->arena, uint32_t, code->label_count)};
    code->instructions.count = code->instructions.capacity = 0;
    array_reserve(code->arena, &code->instructions, count + count / 4);
    for (uint32_t position = 1; position <= count; position++) {
        const struct amd_instruction *instruction = &input[position - 1];
        if (amd_is_label(instruction)) {
            waiter.positions[instruction->immediate] = position;
            if (waiter.arriving[instruction->immediate])
                merge(&waiter.state, waiter.arriving[instruction->immediate]);
        } else {
            const struct amd_wait_counts counts = needed_by(&waiter, instruction);
            if (counts.vm != NO_WAIT.vm || counts.lgkm != NO_WAIT.lgkm || counts.exp != NO_WAIT.exp)
                add_wait(&waiter, counts);
            issue(&waiter.state, instruction, position);
            if (amd_is_branch(instruction))
                follow_branch(&waiter, instruction);
        }
        if (instruction->opcode == AMD_S_WAITCNT)
            continue;
        array_push(code->arena, &code->instructions, *instruction);
        if (amd_is_label(instruction) || !amd_is_valu(amd_opcodes[instruction->opcode].encoding))
            waiter.last_wait = 0;
    }
}
