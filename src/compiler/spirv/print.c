#include "compiler/spirv/print.h"

#include <spirv/unified1/spirv.h>

#include "compiler/spirv/grammar.h"
#include "util/debug.h"

enum { HEADER_WORDS = 5, LARGEST_DECIMAL = 1 << 22 };

/* The word where an instruction's string starts, or 0. */
static unsigned string_word(SpvOp op)
{
    switch (op) {
    case SpvOpExtension:
    case SpvOpSourceExtension:
    case SpvOpSourceContinued:
    case SpvOpModuleProcessed: return 1;
    case SpvOpName:
    case SpvOpString:
    case SpvOpExtInstImport: return 2;
    case SpvOpMemberName:
    case SpvOpEntryPoint: return 3;
    case SpvOpSource: return 4;
    default: return 0;
    }
}

static void print_instruction(FILE *file, const uint32_t *words, size_t length)
{
    SpvOp op = words[0] & SpvOpCodeMask;
    struct spirv_opcode info = op < spirv_opcode_count ? spirv_opcodes[op] : (struct spirv_opcode){0};
    size_t first = 1 + info.has_type + info.has_result;
    if (length < first || !spirv_opcode_name(op)) {
        fprintf(file, "Op%u", op);
        first = 1;
    } else {
        if (info.has_result)
            fprintf(file, "%%%u = ", words[first - 1]);
        fputs(spirv_opcode_name(op), file);
        if (info.has_type)
            fprintf(file, " %%%u", words[1]);
    }
    for (size_t i = first; i < length; i++) {
        if (i != string_word(op)) {
            fprintf(file, words[i] > LARGEST_DECIMAL ? " 0x%08x" : " %u", words[i]);
            continue;
        }
        size_t bytes = strnlen((const char *)&words[i], (length - i) * sizeof *words);
        fputs(" \"", file);
        debug_print_escaped(file, (const char *)&words[i], bytes);
        fputc('"', file);
        i += bytes / sizeof *words;
    }
    fputc('\n', file);
}

void spirv_print(FILE *file, const uint32_t *words, size_t word_count)
{
    if (word_count < HEADER_WORDS)
        return;
    fprintf(file, "; version %u.%u, generator 0x%08x, bound %u\n", words[1] >> 16, words[1] >> 8 & 0xff, words[2],
            words[3]);
    for (size_t at = HEADER_WORDS, length; at < word_count; at += length) {
        length = CLAMP(words[at] >> SpvWordCountShift, 1, word_count - at);
        print_instruction(file, words + at, length);
    }
}
