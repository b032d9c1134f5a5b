/* The libFuzzer target for the front end; docs/spirv.md says how to run it. Accepted input must give valid IR. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/validate.h"
#include "compiler/spirv/spirv.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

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
