/* The libFuzzer target for the front end; docs/spirv.md says how to run it. Accepted input must give valid IR. */
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/validate.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/spirv.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);

static void require_valid(const struct ir_shader *shader)
{
    const char *fault = ir_find_fault(shader);
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
}

static void compile(struct arena *arena, void *source)
{
    static const struct target target = {
        .name = "fuzz", .max_unrolled_size = 256, .max_select_size = 8, .max_indexed_size = 8, .max_access_bytes = 16};
    struct ir_shader *shader = spirv_translate(arena, &target, source), *stages[IR_STAGE_COUNT] = {0};
    require_valid(shader);
    compiler_preprocess(shader);
    require_valid(shader);
    stages[shader->info.stage] = shader;
    compiler_link(stages);
    require_valid(shader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct compiler_source source = {IR_STAGE_NONE, (const uint32_t *)bytes, size / sizeof(uint32_t)};
    struct arena arena = {0};
    arena_run(&arena, compile, &source);
    arena_finish(&arena);
    return 0;
}

enum { HEADER_WORDS = 5, BOUND = 3 };

/* The start of a whole instruction, or 0. */
static size_t pick_instruction(const uint32_t *words, size_t count, unsigned *seed)
{
    size_t goal = rand_r(seed) % count;
    for (size_t at = HEADER_WORDS, length; at < count; at += length) {
        length = words[at] >> SpvWordCountShift;
        if (!length || at + length > count)
            break;
        if (at + length > goal)
            return at;
    }
    return 0;
}

/* Changed bytes seldom get past the first checks, so most changes keep the instructions whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    uint32_t *words = (uint32_t *)bytes;
    size_t count = size / sizeof *words, at = count ? pick_instruction(words, count, &seed) : 0;
    if (!at || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(bytes, size, max_size);

    size_t other = pick_instruction(words, count, &seed), length = words[at] >> SpvWordCountShift;
    uint32_t *operand = &words[at + (length > 1) + rand_r(&seed) % MAX(length - 1, 1)];
    uint32_t op = (words[at] & SpvOpCodeMask) + rand_r(&seed) % 33 - 16;
    switch (rand_r(&seed) % 8) {
    case 0: *operand = rand_r(&seed) % MAX(words[BOUND], 1); break;
    case 1: *operand += rand_r(&seed) % 7 - 3; break;
    case 2:
        *operand = words[other + rand_r(&seed) % MAX(words[other] >> SpvWordCountShift, 1) % (count - other)];
        break;
    case 3: *operand = BIT(rand_r(&seed) % 32) - rand_r(&seed) % 2; break;
    case 4: op = rand_r(&seed) % SpvOpPtrDiff; /* fall through */
    case 5:
        if (op < spirv_opcode_count && spirv_opcodes[op].family)
            words[at] = length << SpvWordCountShift | op;
        break;
    case 6: /* Moves the instruction to the other's place, or else removes it. */
        if (other && other < at && size + length * sizeof *words <= max_size) {
            memmove(&words[other + length], &words[other], (count - other) * sizeof *words);
            at += length;
            memcpy(&words[other], &words[at], length * sizeof *words);
            count += length;
        }
        memmove(&words[at], &words[at + length], (count - at - length) * sizeof *words);
        return (count - length) * sizeof *words;
    default: LLVMFuzzerMutate((uint8_t *)operand, sizeof *operand, sizeof *operand);
    }
    return size;
}
