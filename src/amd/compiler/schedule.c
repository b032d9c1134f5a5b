/* Hides latency: moves each load up, past arithmetic and other loads, so that loads wait together.
 *
 *     a = load p             a = load p
 *     x = a + 1              q = p + 4
 *     q = p + 4      =>      b = load q
 *     b = load q             x = a + 1
 *
 * The instructions that compute its address go with it. Each load that is on its way holds registers, so a group ends
 * when it holds a set number of them.
 */
#include "amd/compiler/program.h"

enum { WINDOW = 96, MAX_ADDRESS_STEPS = 8 };

static const unsigned max_group_registers[AMD_FILE_COUNT] = {[AMD_FILE_SCALAR] = 32, [AMD_FILE_VECTOR] = 24};

struct scheduler {
    struct mir_instr *code;
    uint32_t *needed; /* by temporary: the position of the load that is being moved, if it depends on it */
    uint32_t floor;   /* nothing moves above this */
    unsigned group_registers[AMD_FILE_COUNT];
};

static const struct amd_opcode_info *info_of(const struct mir_instr *instr)
{
    unsigned opcode = instr->op - MIR_FIRST_TARGET_OP;
    return opcode < AMD_OPCODE_COUNT ? &amd_opcodes[opcode] : NULL;
}

static bool is_load(const struct mir_instr *instr)
{
    const struct amd_opcode_info *info = info_of(instr);
    return info && (info->encoding == AMD_ENCODING_SMEM || info->encoding >= AMD_ENCODING_DS);
}

/* Whatever has no result, or one that is not a temporary, has an effect: a store, a branch, a change of EXEC. */
static bool is_barrier(const struct mir_instr *instr)
{
    return instr->op == MIR_LABEL || instr->op == MIR_EDGE || instr->flags & MIR_EFFECT || !instr->num_defs;
}

static void need_sources(struct scheduler *scheduler, const struct mir_instr *instr, uint32_t load)
{
    for (unsigned i = 0; i < instr->num_uses; i++)
        if (instr->uses[i].kind == MIR_TEMP)
            scheduler->needed[instr->uses[i].temp] = load;
}

static void hoist(struct scheduler *scheduler, uint32_t load)
{
    struct mir_instr *code = scheduler->code, moving[MAX_ADDRESS_STEPS + 1] = {code[load]};
    const struct mir_operand result = code[load].defs[0];
    if (load - scheduler->floor > WINDOW ||
        scheduler->group_registers[result.file] + result.size > max_group_registers[result.file]) {
        scheduler->floor = load;
        memset(scheduler->group_registers, 0, sizeof scheduler->group_registers);
    }
    scheduler->group_registers[result.file] += result.size;

    /* Going up, the instructions that it passes slide down, and those that it needs join it. Loads stay in order. */
    unsigned count = 1;
    uint32_t top = load;
    need_sources(scheduler, &code[load], load);
    for (; top > scheduler->floor && !is_load(&code[top - 1]); top--) {
        const struct mir_instr *above = &code[top - 1];
        if (scheduler->needed[above->defs[0].temp] != load) {
            code[top - 1 + count] = *above;
        } else if (count <= MAX_ADDRESS_STEPS) {
            need_sources(scheduler, above, load);
            moving[count++] = *above;
        } else {
            break;
        }
    }
    for (unsigned i = 0; i < count; i++)
        code[top + i] = moving[count - 1 - i];
}

void amd_schedule(struct mir_program *program)
{
    struct scheduler scheduler = {program->code.items, arena_new(program->arena, uint32_t, program->temps.count)};
    for (uint32_t at = 0; at < program->code.count; at++) {
        if (is_barrier(&scheduler.code[at])) {
            scheduler.floor = at + 1;
            memset(scheduler.group_registers, 0, sizeof scheduler.group_registers);
        } else if (is_load(&scheduler.code[at])) {
            hoist(&scheduler, at);
        }
    }
}
