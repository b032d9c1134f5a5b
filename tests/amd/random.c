/* Random shaders give the interpreter's result as RDNA 2 code, and LLVM agrees with how they are encoded. */
#include <stdlib.h>

#include "compiler/ir/builder.h"
#include "compiler/ir/shader_info.h"
#include "compiler/passes/opt.h"
#include "library/random_shader.h"
#include "rig.h"

enum { MEMORY_OFFSET = 256, SHADERS = 400, MAX_LISTED_WORDS = 1 << 17 };

static struct rig *rig;
static uint32_t listing[MAX_LISTED_WORDS];
static size_t listed_words;

static struct vk_pipeline_layout make_layout(struct arena *arena)
{
    struct vk_set_layout *set = arena_zalloc(arena, offsetof(struct vk_set_layout, bindings[2]));
    set->binding_count = 2;
    for (unsigned i = 0; i < 2; i++)
        set->bindings[i] = (struct vk_binding_layout){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                      i * AMD_BUFFER_DESCRIPTOR_SIZE, AMD_BUFFER_DESCRIPTOR_SIZE};
    return (struct vk_pipeline_layout){.set_count = 1, .sets = {set}};
}

static void check(struct ir_shader *shader, uint64_t seed)
{
    struct arena *arena = shader->arena;
    struct random_memory expected, *actual = (void *)((char *)rig->data.map + MEMORY_OFFSET);
    random_memory_init(&expected, seed);
    *actual = expected;
    random_memory_interpret(&expected, shader, AMD_WAVE_SIZE);

    ir_lower_to_scalar(shader);
    ir_optimize(shader);
    ir_gather_info(shader);
    const struct vk_pipeline_layout layout = make_layout(arena);
    const struct amd_binary binary =
        amd_compile(shader, &(struct amd_compile_options){&layout, rig->kernel.address_high});
    if (listed_words + binary.code_size / sizeof *listing <= MAX_LISTED_WORDS) {
        memcpy(&listing[listed_words], binary.words, binary.code_size);
        listed_words += binary.code_size / sizeof *listing;
    }

    uint32_t *descriptors = rig->data.map;
    const uint64_t address = rig->data.address + MEMORY_OFFSET;
    amd_write_buffer_descriptor(descriptors, (struct vk_range){address, RANDOM_INPUT_SIZE});
    amd_write_buffer_descriptor(
        descriptors + 4, (struct vk_range){address + offsetof(struct random_memory, output), RANDOM_OUTPUT_SIZE});
    if (!rig_run(rig, rig_put_dispatch(rig_bind(rig, &binary, shader->info.workgroup_size), RANDOM_WORKGROUPS)))
        arena_fail(arena, "%s", rig->report);
    random_memory_compare(arena, &expected, actual, "code generation");
}

static void machine_code_keeps_results(void **state)
{
    rig = *state;
    assert_true(random_shaders_pass(&amd_target, RANDOM_ALL_FEATURES, SHADERS, check));
    assert_true(rig_llvm_agrees(listing, listed_words, AMD_WAVE_SIZE));
}

static void truncate_quotients(struct arena *arena, UNUSED void *data)
{
    struct ir_builder builder, *b = &builder;
    struct ir_shader *shader = ir_shader_create(arena, &amd_target, IR_STAGE_COMPUTE, "truncation");
    memcpy(shader->info.workgroup_size, (uint16_t[]){RANDOM_INVOCATIONS, 1, 1}, sizeof shader->info.workgroup_size);
    ir_builder_init(b, shader, &shader->main);
    ir_ref index = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    ir_ref quotient = ir_fmul_imm(b, ir_i2f(b, 64, ir_iadd_imm(b, index, -8)), 1.0 / 7);
    ir_ref results[] = {ir_f2f_rtz(b, 32, quotient), ir_f2f(b, 32, ir_f2f_rtz(b, 16, quotient))};
    ir_store_ssbo(b, ir_descriptor(b, ir_imm32(b, 0), 0, 1, 0), ir_ishl_imm(b, index, 3), ir_vec(b, 2, results), 8, 0);
    ir_builder_finish(b);
    check(shader, 0);
}

static void doubles_round_toward_zero(void **state)
{
    struct arena arena = {0};
    rig = *state;
    if (arena_run(&arena, truncate_quotients, NULL) != ARENA_OK)
        fail_msg("%s", arena.message);
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(doubles_round_toward_zero),
                                       cmocka_unit_test(machine_code_keeps_results)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
