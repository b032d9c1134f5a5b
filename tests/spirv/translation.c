/* What the IR of a module looks like, where running it would not show. */
#include "assemble.h"
#include "translation.glsl.h"

static struct arena arena;

static int end_test(UNUSED void **state)
{
    arena_finish(&arena);
    return 0;
}

static const struct ir_shader *must_load(struct gpu_shader module)
{
    const struct ir_shader *shader = load(&arena, module);
    if (!shader)
        fail_msg("%s", arena.message);
    return shader;
}

static const struct ir_variable *find_variable(const struct ir_shader *shader, const char *name)
{
    array_for_each (variable, &shader->variables) {
        if (variable->mode != IR_MODE_REMOVED && variable->name && strcmp(variable->name, name) == 0)
            return variable;
    }
    fail_msg("there is no variable %s", name);
    return NULL;
}

static void common_control_flow_needs_no_flags(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(plain_flow_comp);
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        assert_false(instr->op == IR_OP_PHI && instr->bit_size == 1);
    }
    assert_int_equal(count_ops(shader, IR_OP_LOOP), 1);
    assert_int_equal(count_ops(shader, IR_OP_BREAK), 2);
    assert_int_equal(count_ops(shader, IR_OP_RETURN), 0);
}

static void arrays_are_passed_without_copies(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(array_argument_comp);
    assert_int_equal(shader->info.scratch_size, 64 * sizeof(uint32_t));
    assert_int_equal(count_ops(shader, IR_OP_STORE_SCRATCH), 1);
}

static void only_memory_that_cannot_change_is_constant(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(constancy_comp);
    const uint32_t by_binding[] = {0, IR_ACCESS_CONSTANT, IR_ACCESS_COHERENT, IR_ACCESS_CONSTANT};
    unsigned seen = 0;
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op != IR_OP_LOAD_SSBO && instr->op != IR_OP_LOAD_UBO)
            continue;
        uint32_t binding = shader->main.code.items[instr->src[0]].descriptor.binding;
        assert_int_equal(instr->memory.access, by_binding[binding]);
        seen |= BIT(binding);
    }
    assert_int_equal(seen, 0xf);
    assert_int_equal(shader->info.num_ssbos, 3);
    assert_int_equal(shader->info.num_ubos, 1);
}

static void blocks_and_structures_are_split(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(blocks_tese);
    const struct ir_variable *uv = find_variable(shader, "vertices.uv");
    const struct ir_variable *weight = find_variable(shader, "vertices.weight");
    assert_true(uv->io.arrayed && weight->io.arrayed);
    assert_int_equal(uv->io.slot, IR_SLOT_GENERIC + 2);
    assert_int_equal(weight->io.slot, IR_SLOT_GENERIC + 7);
    assert_int_equal(weight->io.component, 2);
    assert_int_equal(find_variable(shader, "lights.0.range")->io.slot, IR_SLOT_PATCH + 10);
    assert_int_equal(find_variable(shader, "lights.1.range")->io.slot, IR_SLOT_PATCH + 13);
    const struct ir_variable *levels = find_variable(shader, "gl_TessLevelInner");
    assert_true(levels->io.compact && !levels->io.arrayed);

    assert_int_equal(shader->info.tess.domain, IR_PRIMITIVE_QUADS);
    assert_int_equal(shader->info.tess.spacing, IR_SPACING_FRACTIONAL_ODD);
    assert_int_equal(shader->info.tess.winding, IR_WINDING_CW);
    assert_true(shader->info.tess.point_mode);
}

static void qualifiers_reach_the_variables(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(qualifiers_frag);
    assert_true(shader->info.fragment.early_tests);
    assert_int_equal(find_variable(shader, "level")->io.interpolation, IR_INTERPOLATION_FLAT);
    assert_int_equal(find_variable(shader, "across")->io.interpolation, IR_INTERPOLATION_NOPERSPECTIVE);
    assert_int_equal(find_variable(shader, "across")->io.sampling, IR_SAMPLING_CENTROID);
    assert_int_equal(find_variable(shader, "gl_PrimitiveID")->io.slot, IR_SLOT_PRIMITIVE_ID);
    assert_int_equal(find_variable(shader, "second")->io.slot, IR_RESULT_SECOND_COLOR);
}

static void a_dead_read_still_asks_for_sample_shading(UNUSED void **state)
{
    struct ir_shader *shader = load(&arena, unused_sample_frag);
    assert_int_equal(count_ops(shader, IR_OP_LOAD_SYSTEM_VALUE), 0);
    ir_gather_info(shader);
    assert_true(shader->info.uses_sample_shading);
    assert_false(must_load(qualifiers_frag)->info.fragment.sample_shading);
}

static void invariant_outputs_are_exact(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(invariant_vert);
    assert_int_equal(find_variable(shader, "position")->io.slot, IR_ATTRIBUTE_GENERIC + 3);
    assert_true(find_variable(shader, "gl_Position")->io.invariant);
    assert_int_equal(count_ops(shader, IR_OP_FMUL) + count_ops(shader, IR_OP_FADD), 10);
    unsigned exact = 0;
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op == IR_OP_FMUL || instr->op == IR_OP_FADD)
            exact += instr->flags == IR_EXACT;
    }
    assert_int_equal(exact, 9);
}

static void a_launch_in_a_callee_ends_the_shader(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(payload_task);
    assert_int_equal(count_ops(shader, IR_OP_LAUNCH_MESH_WORKGROUPS), 1);
    assert_int_equal(count_ops(shader, IR_OP_STORE_SSBO), 0);
    assert_int_equal(shader->info.task_payload_size, 48);
    assert_int_equal(shader->info.shared_size, 32);
    assert_memory_equal(shader->info.workgroup_size, ((uint16_t[]){4, 2, 1}), sizeof shader->info.workgroup_size);
}

static void image_operands_become_plain_ones(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(images_frag);
    const struct ir_instr *code = shader->main.code.items;
    unsigned gathers = 0, comparisons = 0;
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &code[ref];
        if (instr->op == IR_OP_TEX && instr->image.mode == IR_TEX_MODE_GATHER_B) {
            assert_int_equal(instr->image.access, 0);
            gathers++;
        } else if (instr->op == IR_OP_TEX) {
            assert_int_equal(code[instr->src[2]].components, 2);
            assert_int_equal(instr->components, 1);
            assert_int_equal(instr->image.access, IR_ACCESS_NON_UNIFORM);
            assert_int_equal(code[instr->src[0]].descriptor.access, IR_ACCESS_NON_UNIFORM);
            assert_int_equal(code[instr->src[1]].descriptor.binding, 2);
            comparisons++;
        } else if (instr->op == IR_OP_IMAGE_ATOMIC || instr->op == IR_OP_IMAGE_LOAD) {
            assert_int_equal(code[instr->src[1]].components, 3);
        }
    }
    assert_int_equal(gathers, 4);
    assert_int_equal(comparisons, 1);
    assert_int_equal(shader->info.num_textures, 7);
    assert_int_equal(shader->info.num_images, 2);
}

static void nv_mesh_outputs_have_their_places(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(packed_indices_mesh);
    assert_true(shader->info.mesh.nv);
    assert_int_equal(shader->info.task_payload_size, 12);
    assert_false(find_variable(shader, "gl_PrimitiveIndicesNV")->io.arrayed);
    assert_true(find_variable(shader, "gl_MeshPrimitivesNV.gl_Layer")->io.per_primitive);
    assert_false(find_variable(shader, "gl_MeshVerticesNV.gl_Position")->io.per_primitive);
    assert_int_equal(count_ops(shader, IR_OP_DEREF_VAR), 3);
    /* Five indices, the layer, and each component by itself, since others may write the rest. */
    assert_int_equal(count_ops(shader, IR_OP_STORE_DEREF), 10);
    assert_int_equal(count_ops(shader, IR_OP_LOAD_DEREF), 0);
}

static void decoration_groups_apply(UNUSED void **state)
{
    const struct ir_shader *shader = must_load(assemble(MODULE_HEAD MODULE_ENTRY(
        1) "OpDecorate %place DescriptorSet 2 OpDecorate %place Binding 5 %place = OpDecorationGroup\n"
           "OpDecorate %late Offset 12 %late = OpDecorationGroup\n"
           "OpGroupDecorate %place %other OpGroupMemberDecorate %late %record 0 OpDecorate %record Block\n" MODULE_TYPES
           "%record = OpTypeStruct %uint %to_record = OpTypePointer StorageBuffer %record\n"
           "%other = OpVariable %to_record StorageBuffer %main = OpFunction %void None %action %entry = OpLabel\n"
           "%p = OpAccessChain %to_word %other %u0 OpStore %p %u1 OpReturn OpFunctionEnd"));
    const struct ir_instr *code = shader->main.code.items, *store = &array_last(&shader->main.code);
    assert_int_equal(store->op, IR_OP_STORE_SSBO);
    assert_int_equal(code[store->src[0]].descriptor.set, 2);
    assert_int_equal(code[store->src[0]].descriptor.binding, 5);
    assert_int_equal(code[store->src[1]].value, 12);
}

#define WITH_NULL_POINTER(body)                                                                             \
    MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES "%null = OpConstantNull %to_local\n"                           \
                                             "%main = OpFunction %void None %action %entry = OpLabel " body \
                                             " OpReturn OpFunctionEnd"

static void a_null_local_pointer_may_exist_but_not_be_used(UNUSED void **state)
{
    must_load(assemble(WITH_NULL_POINTER("")));
    assert_null(load(&arena, assemble(WITH_NULL_POINTER("OpStore %null %u1"))));
}

static void a_runtime_array_may_be_undefined(UNUSED void **state)
{
    must_load(assemble(WITH_NULL_POINTER("%any = OpUndef %words")));
    assert_null(
        load(&arena, assemble(WITH_NULL_POINTER("%any = OpUndef %words %first = OpCompositeExtract %uint %any 0"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(common_control_flow_needs_no_flags, end_test),
        cmocka_unit_test_teardown(arrays_are_passed_without_copies, end_test),
        cmocka_unit_test_teardown(only_memory_that_cannot_change_is_constant, end_test),
        cmocka_unit_test_teardown(blocks_and_structures_are_split, end_test),
        cmocka_unit_test_teardown(qualifiers_reach_the_variables, end_test),
        cmocka_unit_test_teardown(a_dead_read_still_asks_for_sample_shading, end_test),
        cmocka_unit_test_teardown(invariant_outputs_are_exact, end_test),
        cmocka_unit_test_teardown(a_launch_in_a_callee_ends_the_shader, end_test),
        cmocka_unit_test_teardown(image_operands_become_plain_ones, end_test),
        cmocka_unit_test_teardown(nv_mesh_outputs_have_their_places, end_test),
        cmocka_unit_test_teardown(a_null_local_pointer_may_exist_but_not_be_used, end_test),
        cmocka_unit_test_teardown(a_runtime_array_may_be_undefined, end_test),
        cmocka_unit_test_teardown(decoration_groups_apply, end_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
