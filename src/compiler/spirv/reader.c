/* Decoding, errors and limits. */
#include "compiler/spirv/reader.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/stack.h"

void spirv_fail(struct spirv_reader *r, const char *format, ...)
{
    char cause[sizeof r->arena->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    if (!r->instr.words)
        arena_fail(r->arena, "SPIR-V: %s", cause);
    size_t place = r->instr.words - r->source->words;
    const char *name = r->instr.extended_name ? r->instr.extended_name : spirv_opcode_name(r->instr.op);
    if (!name)
        arena_fail(r->arena, "SPIR-V word %zu, opcode %u: %s", place, r->instr.op, cause);
    arena_fail(r->arena, "SPIR-V word %zu, %s: %s", place, name, cause);
}

void spirv_fail_unsupported(struct spirv_reader *r)
{
    spirv_fail(r, "the instruction is not supported here");
}

void spirv_fail_unsupported_value(struct spirv_reader *r, const char *what, const char *name, uint32_t value)
{
    if (name)
        spirv_fail(r, "%s %s is not supported", what, name);
    spirv_fail(r, "%s %u is not supported", what, value);
}

const uint32_t *spirv_peek(struct spirv_reader *r, const uint32_t *words)
{
    uint32_t length = words[0] >> SpvWordCountShift;
    SpvOp op = words[0] & SpvOpCodeMask;
    r->instr = (struct spirv_instr){.words = words, .op = op};
    spirv_require(r, op < spirv_opcode_count && spirv_opcodes[op].family, "the opcode is unknown");

    const struct spirv_opcode *info = &spirv_opcodes[op];
    spirv_require(r, length >= info->min_words, "it has %u words, but needs %u", length, info->min_words);
    spirv_require(r, length <= (size_t)(r->end - words), "it runs past the end of the module");
    unsigned head = 1 + info->has_type + info->has_result;
    r->instr.operands = words + head;
    r->instr.count = length - head;
    return words + length;
}

void spirv_find_result(struct spirv_reader *r)
{
    const uint32_t *words = r->instr.words;
    const struct spirv_opcode *info = &spirv_opcodes[r->instr.op];
    if (info->has_type)
        r->instr.type = spirv_type(r, words[1]);
    if (info->has_result) {
        struct spirv_id *result = spirv_id(r, r->instr.operands[-1]);
        spirv_require(r, !result->definition || result->definition == words, "%%%u is defined twice", result->number);
        result->definition = words;
        r->instr.result = result;
    }
}

const uint32_t *spirv_decode(struct spirv_reader *r, const uint32_t *words)
{
    const uint32_t *next = spirv_peek(r, words);
    spirv_charge(r, next - words);
    spirv_find_result(r);
    return next;
}

const char *spirv_string(struct spirv_reader *r, unsigned *operand)
{
    spirv_word(r, *operand);
    const char *text = (const char *)&r->instr.operands[*operand];
    size_t room = sizeof(uint32_t) * (r->instr.count - *operand);
    size_t length = strnlen(text, room);
    spirv_require(r, length < room, "a string has no end");
    *operand += length / sizeof(uint32_t) + 1;

    char *copy = arena_copy(r->arena, text, length + 1);
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)copy[i] < ' ' || copy[i] == '\x7f')
            copy[i] = '?';
    }
    return copy;
}

struct spirv_id *spirv_id(struct spirv_reader *r, uint32_t number)
{
    spirv_require(r, number && number < r->bound, "id %u is outside the module's bound of %u", number, r->bound);
    if (!r->ids[number]) {
        r->ids[number] = arena_new(r->arena, struct spirv_id, 1);
        r->ids[number]->number = number;
    }
    return r->ids[number];
}

void spirv_charge(struct spirv_reader *r, uint64_t work)
{
    spirv_require(r, work <= SPIRV_MAX_WORK - r->work && r->b->function.code.count <= SPIRV_MAX_INSTRUCTIONS,
                  "the shader is too large once its calls are inlined and its aggregates split");
    r->work += work;
}

void spirv_nest(struct spirv_reader *r)
{
    r->nesting++;
    spirv_require(r, r->nesting <= SPIRV_MAX_NESTING, "control flow and calls nest too deeply");
    if (r->nesting % STACK_CHECK_INTERVAL == 0)
        stack_require(r->arena, 0);
}
