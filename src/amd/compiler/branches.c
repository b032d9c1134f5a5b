/* Removes the branches and mask changes that turn out needless once moves are known.
 *
 *         s_and_saveexec_b32 s105, s4              s_and_saveexec_b32 s105, s4
 *         s_cbranch_execz 1                        v_mov_b32 v1, 0
 *         v_mov_b32 v1, 0                  =>      s_mov_b32 exec_lo, s105
 *     1:  s_andn2_b32 exec_lo, s105, exec_lo
 *         s_cbranch_execz 2
 *     2:  s_mov_b32 exec_lo, s105
 *
 * Instructions are copied to the output, and each rule looks at the end of that.
 */
#include "amd/compiler/program.h"

/* Running this much arithmetic without a lane costs no more than branching over it. */
enum { MAX_UNSKIPPED = 6 };

struct simplifier {
    struct amd_instruction *out;
    uint32_t count;
    uint32_t *references; /* by label */
};

static enum amd_opcode opposite_of(enum amd_opcode branch)
{
    switch (branch) {
    case AMD_S_CBRANCH_SCC0: return AMD_S_CBRANCH_SCC1;
    case AMD_S_CBRANCH_SCC1: return AMD_S_CBRANCH_SCC0;
    case AMD_S_CBRANCH_VCCZ: return AMD_S_CBRANCH_VCCNZ;
    case AMD_S_CBRANCH_VCCNZ: return AMD_S_CBRANCH_VCCZ;
    case AMD_S_CBRANCH_EXECZ: return AMD_S_CBRANCH_EXECNZ;
    case AMD_S_CBRANCH_EXECNZ: return AMD_S_CBRANCH_EXECZ;
    default: return AMD_NO_OPCODE;
    }
}

static void remove_at(struct simplifier *s, uint32_t at)
{
    if (amd_is_branch(&s->out[at]))
        s->references[s->out[at].immediate]--;
    memmove(&s->out[at], &s->out[at + 1], (--s->count - at) * sizeof *s->out);
}

static bool is_arithmetic(const struct amd_instruction *instruction)
{
    const enum amd_encoding encoding = amd_opcodes[instruction->opcode].encoding;
    return !amd_is_label(instruction) && (encoding < AMD_ENCODING_SOPP || amd_is_valu(encoding));
}

/* Looks at the branches that come just before `label`. Returns whether one went. */
static bool shorten_way_to(struct simplifier *s, int32_t label)
{
    uint32_t at = s->count;
    while (at && amd_is_label(&s->out[at - 1]))
        at--;
    const uint32_t end = at;
    while (at && end - at < MAX_UNSKIPPED && is_arithmetic(&s->out[at - 1]))
        at--;
    if (!at || !amd_is_branch(&s->out[--at]))
        return false;
    struct amd_instruction *branch = &s->out[at], *before = at ? branch - 1 : branch;
    const bool is_last = at + 1 == end;
    if (branch->immediate == label && (is_last || branch->opcode == AMD_S_CBRANCH_EXECZ)) {
        remove_at(s, at);
        return true;
    }
    if (is_last && branch->opcode == AMD_S_BRANCH && opposite_of(before->opcode) && before->immediate == label) {
        branch->opcode = opposite_of(before->opcode);
        remove_at(s, at - 1);
        return true;
    }
    return false;
}

static bool is_andn2_with_exec(const struct amd_instruction *instruction, unsigned result, unsigned saved)
{
    return instruction->opcode == AMD_S_ANDN2_B32 && instruction->results[0] == result &&
           instruction->sources[0] == saved && instruction->sources[1] == AMD_EXEC;
}

/* Where an `if` ends, an empty `else` has set EXEC in vain, and the saved lanes are not needed again. */
static void add_restore(struct simplifier *s, struct amd_instruction restore)
{
    const unsigned saved = restore.sources[0];
    if (s->count && is_andn2_with_exec(&s->out[s->count - 1], AMD_EXEC, saved))
        s->count--;
    if (s->count && is_andn2_with_exec(&s->out[s->count - 1], saved, saved))
        s->out[s->count - 1].results[0] = AMD_EXEC;
    else
        s->out[s->count++] = restore;
}

/* An empty first arm takes its lanes only to swap them for the others. */
static bool skips_empty_arm(struct simplifier *s, const struct amd_instruction *instruction)
{
    struct amd_instruction *last = &s->out[MAX(s->count, 1) - 1];
    if (!s->count || (last->opcode != AMD_S_AND_SAVEEXEC_B32 && last->opcode != AMD_S_ANDN1_SAVEEXEC_B32) ||
        !is_andn2_with_exec(instruction, AMD_EXEC, last->results[0]))
        return false;
    last->opcode = last->opcode == AMD_S_AND_SAVEEXEC_B32 ? AMD_S_ANDN1_SAVEEXEC_B32 : AMD_S_AND_SAVEEXEC_B32;
    return true;
}

static bool reads_exec(const struct amd_instruction *instruction)
{
    const struct amd_opcode_info *info = &amd_opcodes[instruction->opcode];
    return info->encoding > AMD_ENCODING_SMEM || info->flags & AMD_OP_WRITES_EXEC ||
           instruction->sources[0] == AMD_EXEC || instruction->sources[1] == AMD_EXEC ||
           instruction->opcode == AMD_S_CBRANCH_EXECZ || instruction->opcode == AMD_S_CBRANCH_EXECNZ ||
           (instruction->opcode == AMD_S_SENDMSG && instruction->immediate != AMD_MESSAGE_GS_ALLOC_REQ);
}

/* Walks backwards, and takes it that a loop's start reads EXEC. No instruction's SCC is used once it has written that.
 */
static void remove_unused_masks(struct amd_code *code)
{
    struct amd_instruction *first = code->instructions.items, *end = first + code->instructions.count, *kept = end;
    bool *is_unused_at = arena_new(code->arena, bool, code->label_count), is_used = false;
    for (const struct amd_instruction *instruction = end; instruction-- > first;) {
        if (amd_is_label(instruction)) {
            is_unused_at[instruction->immediate] = !is_used;
        } else if (instruction->results[0] == AMD_EXEC) {
            if (!is_used)
                continue;
            is_used = reads_exec(instruction);
        } else {
            is_used |= reads_exec(instruction) || (amd_is_branch(instruction) && !is_unused_at[instruction->immediate]);
        }
        *--kept = *instruction;
    }
    code->instructions.count = end - kept;
    memmove(first, kept, code->instructions.count * sizeof *first);
}

void amd_simplify_branches(struct amd_code *code)
{
    struct simplifier s = {code->instructions.items, 0, arena_new(code->arena, uint32_t, code->label_count)};
    array_for_each (instruction, &code->instructions)
        if (amd_is_branch(instruction))
            s.references[instruction->immediate]++;

    array_for_each (next, &code->instructions) {
        const struct amd_instruction instruction = *next;
        if (amd_is_label(&instruction)) {
            while (shorten_way_to(&s, instruction.immediate))
                continue;
            if (s.references[instruction.immediate])
                s.out[s.count++] = instruction;
        } else if (s.count && s.out[s.count - 1].opcode == AMD_S_BRANCH) {
            if (amd_is_branch(&instruction))
                s.references[instruction.immediate]--;
        } else if (instruction.opcode == AMD_S_MOV_B32 && instruction.results[0] == AMD_EXEC) {
            add_restore(&s, instruction);
        } else if (!skips_empty_arm(&s, &instruction)) {
            s.out[s.count++] = instruction;
        }
    }
    code->instructions.count = s.count;
    remove_unused_masks(code);
}
