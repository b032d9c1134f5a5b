/* Takes the modules of a pipeline, one behind the other, to one device's machine code. What the reader accepts must be
 * valid IR, and what it refuses must have a message. */
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/validate.h"
#include "compiler/spirv/spirv.h"
#include "fuzz.h"
#include "tools/compile/tool.h"

static const struct offline_compiler *const compilers[] = {&cpu_offline_compiler, &amd_offline_compiler,
                                                           &intel_offline_compiler};

struct input {
    const uint32_t *words;
    size_t count;
};

static void require_valid(const struct ir_shader *shader)
{
    const char *fault = shader ? ir_find_fault(shader) : NULL;
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
}

static size_t first_module_length(struct input input)
{
    size_t length = 1;
    while (length < input.count && input.words[length] != SpvMagicNumber)
        length++;
    return length;
}

static void compile(struct arena *arena, void *data)
{
    struct input input = *(struct input *)data;
    uint32_t settings = input.words[SPIRV_SETTINGS_WORD];
    const struct offline_compiler *compiler = compilers[(settings >> 1) % ARRAY_SIZE(compilers)];
    struct offline_pipeline pipeline = {0};
    for (size_t length; input.count; input.words += length, input.count -= length) {
        length = first_module_length(input);
        struct compiler_source source = {IR_STAGE_NONE, input.words, length, .robust_buffers = settings & 1};
        struct ir_shader *shader = spirv_translate(arena, compiler->target, &source);
        require_valid(shader);
        tool_add_stage(pipeline.stages, shader);
        compiler_preprocess(shader);
        require_valid(shader);
    }
    compiler_link(pipeline.stages);
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        require_valid(pipeline.stages[stage]);
    tool_add_stand_ins(pipeline.stages);
    tool_find_bindings(arena, &pipeline);
    compiler->compile(arena, &pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {(const uint32_t *)bytes, size / sizeof(uint32_t)};
    if (input.count <= SPIRV_SETTINGS_WORD)
        return 0;
    /* Checking after every pass would take most of the time. */
    debug_settings.flags &= ~DEBUG_VALIDATE;
    struct arena arena = {0};
    if (arena_run(&arena, compile, &input) != ARENA_OK && !arena.message[0])
        abort();
    arena_finish(&arena);
    return 0;
}
