/* Walks the lines once: follows the scoreboard along the branches, and encodes each instruction, compacted if it can
 * be. */
#include "intel/compiler/scoreboard.h"

struct assembler {
    const struct intel_assembly *assembly;
    struct intel_shader *result;
    ARRAY(uint64_t) code;
    uint32_t *offsets;                  /* of each line, in bytes */
    struct intel_scoreboard **arrivals; /* for each line, what is unfinished when a branch gets there */
    struct intel_scoreboard board;
    unsigned next_token;
    ARRAY(uint32_t) branches; /* lines */
};

static void append(struct assembler *a, const struct intel_inst *inst)
{
    uint64_t bits[2], compact;
    intel_encode(inst, bits);
    array_reserve(a->assembly->arena, &a->code, a->code.count + 2);
    if (intel_compact(bits, &compact)) {
        a->code.items[a->code.count++] = compact;
    } else {
        a->code.items[a->code.count++] = bits[0];
        a->code.items[a->code.count++] = bits[1];
    }
    a->result->instructions++;
    a->result->messages += intel_is_send(inst);
}

static void append_waits(struct assembler *a, const struct intel_waits *waits)
{
    for (unsigned i = 0; i < waits->extra_count; i++) {
        struct intel_inst sync = {INTEL_OP_SYNC, .size = 1, .no_mask = true, .swsb = waits->extra[i], .dst.hstride = 1};
        append(a, &sync);
    }
}

static void record_arrival(struct assembler *a, uint32_t line)
{
    if (a->arrivals[line])
        intel_merge_scoreboards(a->arrivals[line], &a->board);
    else
        a->arrivals[line] = arena_copy(a->assembly->arena, &a->board, sizeof a->board);
}

static void assemble_line(struct assembler *a, uint32_t index)
{
    struct intel_line line = a->assembly->lines.items[index];
    struct intel_waits waits;
    if (a->arrivals[index])
        intel_merge_scoreboards(&a->board, a->arrivals[index]);
    if (line.is_target)
        record_arrival(a, index);
    a->offsets[index] = a->code.count * sizeof(uint64_t);
    if (line.ends_turn) {
        intel_settle_tokens(&a->board, a->arrivals[a->assembly->lines.items[index + 1].inst.jip], &waits);
        append_waits(a, &waits);
    }
    if (line.inst.opcode == INTEL_OP_NOP)
        return;

    bool is_branch = intel_opcodes[line.inst.opcode].format == INTEL_FORMAT_BRANCH;
    if (is_branch)
        line.inst.jip -= index;
    intel_schedule(&a->board, &line, a->next_token, &waits);
    a->next_token = (a->next_token + intel_is_out_of_order(&line.inst)) % INTEL_TOKEN_COUNT;
    line.inst.swsb = waits.own;
    append_waits(a, &waits);
    append(a, &line.inst);
    if (!is_branch)
        return;
    array_push(a->assembly->arena, &a->branches, index);
    a->assembly->lines.items[index].inst.swsb = waits.own;
    if (line.inst.jip > 0)
        record_arrival(a, index + line.inst.jip);
    if (line.inst.opcode == INTEL_OP_JMPI && !line.inst.predicate)
        a->board = (struct intel_scoreboard){0};
}

void intel_assemble(const struct intel_assembly *assembly, struct intel_shader *result)
{
    uint32_t count = assembly->lines.count;
    struct assembler a = {
        .assembly = assembly,
        .result = result,
        .offsets = arena_alloc(assembly->arena, count * sizeof *a.offsets),
        .arrivals = arena_new(assembly->arena, struct intel_scoreboard *, count),
    };
    array_reserve(assembly->arena, &a.code, 2 * count + count / 2);
    for (uint32_t index = 0; index < count; index++)
        assemble_line(&a, index);

    /* A branch reads no registers, so no sync comes before it, and it is never compacted. */
    array_for_each (index, &a.branches) {
        struct intel_inst branch = assembly->lines.items[*index].inst;
        branch.jip = a.offsets[branch.jip] - a.offsets[*index];
        branch.uip = a.offsets[branch.uip] - a.offsets[*index];
        intel_encode(&branch, &a.code.items[a.offsets[*index] / sizeof(uint64_t)]);
    }
    result->code = (const uint8_t *)a.code.items;
    result->code_size = a.code.count * sizeof(uint64_t);
}
