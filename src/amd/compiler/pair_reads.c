/* Makes one instruction of two reads of the LDS whose addresses differ by a constant.
 *
 *     a = ds_read_b32 p offset:4096                 q = v_add_nc_u32 4096, p
 *     b = ds_read_b32 p offset:4164        =>       (a, b) = ds_read2_b32 q offset0:0 offset1:17
 *
 * Each offset has only eight bits, so the pairs in one window of that size share a register for its start. */
#include "amd/compiler/program.h"

/* The second read rises by at most MAX_DISTANCE instructions, since its result then waits in registers. */
enum { MAX_DISTANCE = 24, MAX_OPEN_READS = 8, MAX_WINDOWS = 4, WINDOW_ELEMENTS = 256 };

struct read {
    struct mir_operand address;
    uint32_t position; /* in the new code, after a spare instruction */
    uint32_t size;     /* in bytes; 0 for no read */
    uint32_t offset;
};

struct window {
    struct mir_operand address, moved;
    uint32_t start, position;
};

struct pairer {
    struct mir_program *program;
    struct mir_operand *replacements;
    struct read reads[MAX_OPEN_READS];
    struct window windows[MAX_WINDOWS];
    unsigned read_count, window_count; /* so far; the arrays have the latest */
};

static bool is_read(const struct mir_instr *instr)
{
    return instr->op == MIR_FIRST_TARGET_OP + AMD_DS_READ_B32 || instr->op == MIR_FIRST_TARGET_OP + AMD_DS_READ_B64;
}

static bool is_same(struct mir_operand first, struct mir_operand second)
{
    return first.temp == second.temp && first.offset == second.offset;
}

static struct mir_operand window_address(struct pairer *p, const struct read *read, uint32_t start)
{
    for (const struct window *known = p->windows; known < p->windows + MIN(p->window_count, MAX_WINDOWS); known++)
        if (is_same(known->address, read->address) && known->start == start && known->position <= read->position)
            return known->moved;
    struct mir_operand *operands = arena_new(p->program->arena, struct mir_operand, 3);
    operands[0] = mir_new_temp(p->program, (struct mir_class){AMD_FILE_VECTOR, 1, 1});
    operands[1] = mir_constant(start);
    operands[2] = read->address;
    p->program->code.items[read->position - 1] = (struct mir_instr){
        MIR_FIRST_TARGET_OP + AMD_V_ADD_NC_U32, .num_defs = 1, .num_uses = 2, .defs = operands, .uses = operands + 1};
    p->windows[p->window_count++ % MAX_WINDOWS] = (struct window){read->address, operands[0], start, read->position};
    return operands[0];
}

static void join(struct pairer *p, const struct read *first, const struct read *second, struct mir_operand result)
{
    struct mir_instr *pair = &p->program->code.items[first->position];
    const uint32_t size = first->size, start = first->offset - first->offset % (size * WINDOW_ELEMENTS);
    const struct mir_operand both = mir_new_temp(p->program, (struct mir_class){AMD_FILE_VECTOR, 2 * result.size, 1});
    p->replacements[pair->defs[0].temp] = both;
    p->replacements[result.temp] = mir_part(both, result.size, result.size);
    pair->op = MIR_FIRST_TARGET_OP + (result.size == 1 ? AMD_DS_READ2_B32 : AMD_DS_READ2_B64);
    pair->defs[0] = both;
    if (start)
        pair->uses[0] = window_address(p, first, start);
    amd_set_attributes(pair, (struct amd_attributes){.immediate = (first->offset - start) / size |
                                                                  (second->offset - start) / size << 8});
}

static void add_read(struct pairer *p, const struct mir_instr *instr)
{
    struct mir_program *program = p->program;
    const struct read read = {instr->uses[0], program->code.count + 1, instr->defs[0].size * sizeof(uint32_t),
                              amd_attributes_of(instr).immediate};
    const uint32_t window = read.size * WINDOW_ELEMENTS;
    for (struct read *open = p->reads; open < p->reads + MIN(p->read_count, MAX_OPEN_READS); open++) {
        if (open->size == read.size && is_same(open->address, read.address) &&
            (open->offset | read.offset) % read.size == 0 && open->offset / window == read.offset / window &&
            read.position - open->position <= MAX_DISTANCE) {
            join(p, open, &read, instr->defs[0]);
            open->size = 0;
            return;
        }
    }
    p->reads[p->read_count++ % MAX_OPEN_READS] = read;
    array_push(program->arena, &program->code, (struct mir_instr){MIR_NOP});
    array_push(program->arena, &program->code, *instr);
}

void amd_pair_lds_reads(struct mir_program *program)
{
    const struct mir_instr *code = program->code.items, *end = code + program->code.count;
    const uint32_t temps = program->temps.count;
    struct pairer p = {program, arena_new(program->arena, struct mir_operand, temps)};
    program->code.count = program->code.capacity = 0;
    array_reserve(program->arena, &program->code, (end - code) * 5 / 4);
    for (const struct mir_instr *instr = code; instr < end; instr++) {
        if (is_read(instr)) {
            add_read(&p, instr);
        } else if (instr->op != MIR_NOP) {
            if (instr->op == MIR_LABEL || instr->flags & MIR_EFFECT || !instr->num_defs)
                p.read_count = p.window_count = 0;
            array_push(program->arena, &program->code, *instr);
        }
    }
    amd_replace_uses(program, p.replacements, temps);
}
