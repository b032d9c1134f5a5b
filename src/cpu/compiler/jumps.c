/* Tidies the jumps that structured control flow leaves, once the moves on its edges are known.
 *
 *         jb again                 jb top
 *         jmp exit         =>
 *     again:
 *         jmp top
 *     exit:                    exit:
 */
#include "cpu/compiler/machine.h"

enum { MAX_HOPS = 4 };

static bool is_silent(const struct mir_instr *instr)
{
    return instr->op == MIR_NOP || instr->op == MIR_EDGE || instr->op == MIR_LABEL;
}

static bool is_plain_jump(const struct mir_instr *instr)
{
    return instr->op == CPU_JUMP && instr->attr[CPU_IMM] == X86_ALWAYS;
}

/* For each label, the first instruction that does something from there. The code ends in a jump or a return. */
static struct mir_instr **find_targets(const struct mir_program *program)
{
    struct mir_instr **targets = arena_new(program->arena, struct mir_instr *, program->labels.count), *next = NULL;
    for (uint32_t i = program->code.count; i-- > 0;) {
        struct mir_instr *instr = &program->code.items[i];
        if (instr->op == MIR_LABEL)
            targets[instr->attr[0]] = next;
        else if (!is_silent(instr))
            next = instr;
    }
    return targets;
}

/* Sends each jump to where it ends up, and returns which labels are then jumped to. */
static const bool *thread_jumps(struct mir_program *program)
{
    struct mir_instr **targets = find_targets(program);
    bool *is_used = arena_new(program->arena, bool, program->labels.count);
    array_for_each (instr, &program->code) {
        if (instr->op != CPU_JUMP)
            continue;
        uint32_t *label = &instr->attr[CPU_OFFSET];
        for (unsigned hops = 0; hops < MAX_HOPS && targets[*label] && is_plain_jump(targets[*label]); hops++)
            *label = targets[*label]->attr[CPU_OFFSET];
        is_used[*label] = true;
    }
    return is_used;
}

static bool falls_into(const struct mir_instr *instr, const struct mir_instr *end, uint32_t label)
{
    for (; instr < end && is_silent(instr); instr++) {
        if (instr->op == MIR_LABEL && instr->attr[0] == label)
            return true;
    }
    return false;
}

void cpu_simplify_jumps(struct mir_program *program)
{
    const bool *is_used = thread_jumps(program);
    struct mir_instr *end = program->code.items;
    bool reachable = true;
    array_for_each (instr, &program->code) {
        bool is_target = instr->op == MIR_LABEL && is_used[instr->attr[0]];
        if (is_target || (reachable && !is_silent(instr))) {
            reachable = !is_plain_jump(instr);
            *end++ = *instr;
        }
    }
    program->code.count = end - program->code.items;

    array_for_each (jump, &program->code) {
        if (jump->op != CPU_JUMP)
            continue;
        if (falls_into(jump + 1, end, jump->attr[CPU_OFFSET])) {
            jump->op = MIR_NOP;
        } else if (jump + 1 < end && is_plain_jump(jump + 1) && falls_into(jump + 2, end, jump->attr[CPU_OFFSET])) {
            jump->attr[CPU_IMM] ^= 1;
            jump->attr[CPU_OFFSET] = jump[1].attr[CPU_OFFSET];
            jump[1].op = MIR_NOP;
        }
    }
}
