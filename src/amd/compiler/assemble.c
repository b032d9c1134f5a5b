/* Encodes the instructions, resolves branches, and appends the shader's constant data. */
#include "amd/compiler/program.h"

/* The instruction cache fetches up to three lines past the one that is running, so those must be mapped. */
enum { LINE_WORDS = 16, PREFETCHED_LINES = 3, DWORD = sizeof(uint32_t) };

/* A branch too far for 16 bits computes its target in VCC:
 * an opposite branch, s_getpc_b64, s_add_u32 with its literal, s_addc_u32 and s_setpc_b64. */
enum { LONG_BRANCH_WORDS = 6 };

struct assembler {
    const struct amd_code *code;
    uint32_t *words;
    uint32_t *starts, *labels; /* in words: of each instruction, and by label */
    bool *is_long;
};

static void encode_long_branch(struct amd_instruction branch, int32_t distance, uint32_t *words)
{
    /* Opposite conditions have neighbouring opcodes. An unconditional branch falls into the jump. */
    const unsigned number = amd_opcodes[branch.opcode].number ^ 1;
    const bool always = branch.opcode == AMD_S_BRANCH;
    const int32_t from_getpc = (distance - 2) * (int32_t)DWORD;
    const struct amd_instruction steps[] = {
        {always ? AMD_S_NOP : amd_opcode_by_number[AMD_ENCODING_SOPP][number],
         .immediate = always ? 0 : LONG_BRANCH_WORDS - 1},
        {AMD_S_GETPC_B64, .results = {AMD_VCC}},
        {AMD_S_ADD_U32, .results = {AMD_VCC}, .sources = {AMD_VCC, AMD_LITERAL}, .literal = from_getpc},
        {AMD_S_ADDC_U32, .results = {AMD_VCC + 1}, .sources = {AMD_VCC + 1, from_getpc < 0 ? AMD_MINUS_ONE : AMD_ZERO}},
        {AMD_S_SETPC_B64, .sources = {AMD_VCC}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        words += amd_encode(&steps[i], words);
}

/* Leaves room for branches. Returns the size in words. */
static uint32_t encode_all(const struct assembler *a)
{
    uint32_t size = 0;
    for (uint32_t i = 0; i < a->code->instructions.count; i++) {
        const struct amd_instruction *instruction = &a->code->instructions.items[i];
        a->starts[i] = size;
        if (amd_is_label(instruction))
            a->labels[instruction->immediate] = size;
        else if (amd_is_branch(instruction))
            size += a->is_long[i] ? LONG_BRANCH_WORDS : 1;
        else
            size += amd_encode(instruction, &a->words[size]);
    }
    return size;
}

/* Returns false if a branch has had to grow, which moves the code after it. */
static bool encode_branches(const struct assembler *a)
{
    bool all_fit = true;
    for (uint32_t i = 0; i < a->code->instructions.count; i++) {
        if (!amd_is_branch(&a->code->instructions.items[i]))
            continue;
        struct amd_instruction branch = a->code->instructions.items[i];
        const int32_t distance = a->labels[branch.immediate] - a->starts[i];
        branch.immediate = distance - 1;
        if (a->is_long[i])
            encode_long_branch(branch, distance, &a->words[a->starts[i]]);
        else if (branch.immediate == (int16_t)branch.immediate)
            amd_encode(&branch, &a->words[a->starts[i]]);
        else
            all_fit = !(a->is_long[i] = true);
    }
    return all_fit;
}

void amd_assemble(const struct amd_code *code, const struct ir_shader *shader, struct amd_binary *binary)
{
    const uint32_t count = code->instructions.count, constant_size = shader->info.constant_size;
    const size_t most_words = (size_t)count * LONG_BRANCH_WORDS + (PREFETCHED_LINES + 1) * LINE_WORDS;
    const struct assembler a = {
        code, arena_alloc(code->arena, most_words * DWORD + constant_size), arena_new(code->arena, uint32_t, count),
        arena_new(code->arena, uint32_t, code->label_count), arena_new(code->arena, bool, count)};
    uint32_t size;
    do
        size = encode_all(&a);
    while (!encode_branches(&a));

    const uint32_t data_start = align_up(size, LINE_WORDS) + PREFETCHED_LINES * LINE_WORDS;
    amd_encode(&(struct amd_instruction){AMD_S_CODE_END}, &a.words[size]);
    for (uint32_t i = size + 1; i < data_start; i++)
        a.words[i] = a.words[size];
    if (constant_size)
        memcpy(&a.words[data_start], shader->constant_data, constant_size);
    for (uint32_t i = 0; i < count; i++) {
        binary->instructions += !amd_is_label(&code->instructions.items[i]);
        if (code->instructions.items[i].opcode == AMD_S_GETPC_B64)
            a.words[a.starts[i + 1] + 1] = (data_start - a.starts[i + 1]) * DWORD;
    }
    binary->words = a.words;
    binary->code_size = size * DWORD;
    binary->size = data_start * DWORD + constant_size;
}
