#include "assemble.h"

#include <spirv-tools/libspirv.h>
#include <stdlib.h>

#include "compiler/ir/validate.h"

struct gpu_shader assemble(const char *text)
{
    static spv_binary binary;
    static spv_context context;
    context = context ? context : spvContextCreate(SPV_ENV_VULKAN_1_1);
    spvBinaryDestroy(binary);
    binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinaryWithOptions(context, text, strlen(text), SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary,
                                   &diagnostic) != SPV_SUCCESS)
        fail_msg("line %zu: %s", diagnostic->position.line + 1, diagnostic->error);
    spvDiagnosticDestroy(diagnostic);
    return (struct gpu_shader){VK_SHADER_STAGE_COMPUTE_BIT, binary->code, binary->wordCount * sizeof(uint32_t)};
}

static char *generated;
static size_t generated_size;

FILE *assemble_begin(void)
{
    free(generated);
    FILE *file = open_memstream(&generated, &generated_size);
    assert_non_null(file);
    return file;
}

struct gpu_shader assemble_end(FILE *file)
{
    assert_int_equal(fclose(file), 0);
    return assemble(generated);
}

struct loading {
    struct gpu_shader module;
    struct ir_shader *shader;
};

static void load_in_arena(struct arena *arena, void *data)
{
    /* With no selects and no unrolling, control flow stays as the front end made it. */
    static const struct target target = {.name = "test", .max_indexed_size = 4};
    struct loading *loading = data;
    struct compiler_source source = {IR_STAGE_NONE, loading->module.words, loading->module.size / sizeof(uint32_t)};
    loading->shader = compiler_load(arena, &target, &source);
    const char *fault = ir_find_fault(loading->shader);
    if (fault)
        fail_msg("%s", fault);
}

struct ir_shader *load(struct arena *arena, struct gpu_shader module)
{
    struct loading loading = {module};
    return arena_run(arena, load_in_arena, &loading) == ARENA_OK ? loading.shader : NULL;
}

unsigned count_ops(const struct ir_shader *shader, enum ir_op op)
{
    unsigned count = 0;
    ir_for_each (ref, &shader->main)
        count += shader->main.code.items[ref].op == op;
    return count;
}
