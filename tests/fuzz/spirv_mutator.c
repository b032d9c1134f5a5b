/* Changes to SPIR-V that mostly keep its instructions whole. */
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

#include "compiler/spirv/grammar.h"
#include "fuzz.h"

enum { BOUND = 3 };

/* The start of a whole instruction, or 0. */
static size_t pick_instruction(const uint32_t *words, size_t count, unsigned *seed)
{
    size_t goal = rand_r(seed) % count;
    for (size_t at = SPIRV_HEADER_WORDS, length; at < count; at += length) {
        if (words[at] == SpvMagicNumber) {
            length = SPIRV_HEADER_WORDS;
            continue;
        }
        length = words[at] >> SpvWordCountShift;
        if (!length || at + length > count)
            break;
        if (at + length > goal)
            return at;
    }
    return 0;
}

/* The same operand of a like instruction tends to have the right type, so the module reaches the back ends. */
static void copy_operand(uint32_t *words, size_t count, size_t at, size_t operand, unsigned *seed)
{
    enum { ATTEMPTS = 16 };
    for (unsigned i = 0; i < ATTEMPTS; i++) {
        size_t other = pick_instruction(words, count, seed);
        if (other && other != at && words[other] == words[at]) {
            words[at + operand] = words[other + operand];
            return;
        }
    }
}

/* Changed bytes seldom get past the first checks, so most changes keep the instructions whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    uint32_t *words = (uint32_t *)bytes;
    size_t count = size / sizeof *words, at = count ? pick_instruction(words, count, &seed) : 0;
    if (!at || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(bytes, size, max_size);

    if (rand_r(&seed) % 8 == 0)
        words[SPIRV_SETTINGS_WORD] = rand_r(&seed);
    size_t other = pick_instruction(words, count, &seed), length = words[at] >> SpvWordCountShift;
    uint32_t *operand = &words[at + (length > 1) + rand_r(&seed) % MAX(length - 1, 1)];
    uint32_t op = (words[at] & SpvOpCodeMask) + rand_r(&seed) % 33 - 16;
    switch (rand_r(&seed) % 12) {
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
    case 7: LLVMFuzzerMutate((uint8_t *)operand, sizeof *operand, sizeof *operand); break;
    default: copy_operand(words, count, at, operand - &words[at], &seed);
    }
    return size;
}
