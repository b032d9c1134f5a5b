/* Random shaders give the interpreter's result as x86-64 code. */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/shader_info.h"
#include "compiler/passes/opt.h"
#include "cpu/compiler/compiler.h"
#include "cpu/compiler/interleave.h"
#include "library/random_shader.h"
#include "library/testing.h"

enum { FIRST_BUFFER_ARGUMENT = 2, EXIT_SKIPPED = 77 };

static ir_ref lower_buffer(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (instr->op == IR_OP_DESCRIPTOR)
        return ir_load_argument(b, 1, 64, FIRST_BUFFER_ARGUMENT + instr->descriptor.binding);
    struct ir_instr global = *instr;
    global.op = instr->op == IR_OP_LOAD_SSBO    ? IR_OP_LOAD_GLOBAL
                : instr->op == IR_OP_STORE_SSBO ? IR_OP_STORE_GLOBAL
                                                : IR_OP_GLOBAL_ATOMIC;
    return ir_emit(b, &global);
}

static void check(struct ir_shader *shader, uint64_t seed)
{
    struct arena *arena = shader->arena;
    struct random_memory expected, actual;
    random_memory_init(&expected, seed);
    actual = expected;
    random_memory_interpret(&expected, shader, CPU_SUBGROUP_SIZE);

    ir_lower_to_scalar(shader);
    ir_optimize(shader);
    ir_gather_info(shader);
    ir_lower(shader, IR_OPS(IR_OP_DESCRIPTOR, IR_OP_LOAD_SSBO, IR_OP_STORE_SSBO, IR_OP_SSBO_ATOMIC), lower_buffer,
             NULL);
    struct cpu_binary binary = cpu_generate(cpu_wrap_workgroups(shader, &(struct cpu_inliner){0}));
    struct cpu_code code;
    if (!cpu_code_load(&code, &binary))
        arena_fail(arena, "out of memory");
    struct cpu_workgroups row = {.count = RANDOM_WORKGROUPS, .grid = {RANDOM_WORKGROUPS, 1, 1}};
    code.run(0, (uintptr_t)&row, (uintptr_t)actual.input, (uintptr_t)actual.output, 0, 0);
    cpu_code_unload(&code);
    random_memory_compare(arena, &expected, &actual, "code generation");
}

static void machine_code_keeps_results(UNUSED void **state)
{
    assert_true(random_shaders_pass(&cpu_target, RANDOM_ALL_FEATURES, 600, check));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(machine_code_keeps_results)};
    return cpu_is_supported() ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
}
