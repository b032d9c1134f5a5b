/* Lowers system values and push constants to the registers that hold them, and other constant memory to global loads.
 *
 * Descriptors stay, since selection loads them into SGPRs. One that differs between lanes is taken a value at a time:
 *
 *     d = descriptor i, non_uniform           loop
 *     x = load_ssbo d, offset          =>         first = read_first_invocation i
 *                                                 if first == i
 *                                                     break (load_ssbo (descriptor first), offset)
 */
#include "amd/compiler/lower.h"

enum { DWORD = sizeof(uint32_t), MAX_HANDLES = 2, MAX_SOURCES = 9 };

struct lowering {
    const struct amd_compile_options *options;
    const struct amd_user_data *plan;
};

const struct vk_binding_layout *amd_find_binding(const struct ir_shader *shader,
                                                 const struct vk_pipeline_layout *layout,
                                                 const struct ir_instr *descriptor)
{
    const struct vk_binding_layout *binding =
        vk_find_binding(layout, descriptor->descriptor.set, descriptor->descriptor.binding);
    if (!binding)
        arena_fail(shader->arena, "the shader uses set %u, binding %u, which the pipeline layout lacks",
                   descriptor->descriptor.set, descriptor->descriptor.binding);
    return binding;
}

/* The dwords that a load of push constants reads, or 0 if they cannot be SGPRs. */
static uint64_t constant_dwords(const struct ir_instr *load, const struct ir_instr *offset)
{
    const unsigned count = load->components * load->bit_size / 32;
    if (offset->op != IR_OP_LOAD_CONST || offset->value % DWORD || load->bit_size < 32 ||
        offset->value + count * DWORD > VK_MAX_PUSH_CONSTANTS)
        return 0;
    return bit_mask(count) << offset->value / DWORD;
}

static uint8_t take_sgprs(struct amd_user_data *plan, unsigned count)
{
    plan->count += count;
    return count ? plan->count - count : 0;
}

static void plan_draw_values(const struct ir_shader *shader, const struct amd_compile_options *options,
                             struct amd_user_data *plan)
{
    plan->vertex_buffers = take_sgprs(plan, amd_fetched_attributes(shader, options) != 0);
    plan->draw_count = options->formats->view_mask
                           ? AMD_DRAW_VALUES
                           : AMD_DRAW_INDEX + bitset_test(shader->info.system_values_read, IR_SYSTEM_VALUE_DRAW_INDEX);
    plan->draw = take_sgprs(plan, plan->draw_count);
}

/* The first of the task and mesh stages is the one that knows the draw. */
static void plan_mesh_values(const struct ir_shader *shader, const struct amd_compile_options *options,
                             struct amd_user_data *plan)
{
    const struct ir_shader_info *info = &shader->info;
    const bool is_first = info->stage == IR_STAGE_TASK || !options->has_task_shader;
    const bool has_first_task =
        is_first && info->mesh.nv && bitset_test(info->system_values_read, IR_SYSTEM_VALUE_WORKGROUP_ID);
    const bool needs_view =
        info->stage == IR_STAGE_MESH || bitset_test(info->system_values_read, IR_SYSTEM_VALUE_VIEW_INDEX);
    plan->mesh.rings = take_sgprs(plan, options->has_task_shader && (is_first || info->task_payload_size));
    plan->mesh.overflow = take_sgprs(plan, info->stage == IR_STAGE_MESH && amd_mesh_overflows(shader));
    plan->mesh.entry = take_sgprs(plan, options->has_task_shader);
    plan->mesh.nv_draws = take_sgprs(plan, has_first_task);
    plan->mesh.draw_index = take_sgprs(
        plan, has_first_task || (is_first && bitset_test(info->system_values_read, IR_SYSTEM_VALUE_DRAW_INDEX)));
    plan->mesh.view = take_sgprs(plan, needs_view && options->formats->view_mask);
}

struct needs {
    uint32_t sets, push_constant_size;
    uint64_t constant_mask;
    bool uploads, grid, sample_places;
};

static void add_needs(struct needs *needs, const struct ir_shader *shader, const struct vk_pipeline_layout *layout)
{
    const struct ir_instr *code = shader->main.code.items;
    needs->push_constant_size = MAX(needs->push_constant_size, shader->info.push_constant_size);
    array_for_each (instr, &shader->main.code) {
        if (instr->op == IR_OP_DESCRIPTOR) {
            bool is_dynamic = vk_descriptor_is_dynamic(amd_find_binding(shader, layout, instr)->type);
            needs->uploads |= is_dynamic;
            needs->sets |= is_dynamic ? 0 : BIT(instr->descriptor.set);
        } else if (instr->op == IR_OP_LOAD_PUSH_CONSTANT) {
            needs->uploads |= !constant_dwords(instr, &code[instr->src[0]]);
            needs->constant_mask |= constant_dwords(instr, &code[instr->src[0]]);
        }
        needs->sample_places |=
            instr->op == IR_OP_LOAD_INTERPOLATED_INPUT && instr->io.sampling == IR_SAMPLING_AT_SAMPLE;
        needs->grid |= amd_system_value_of(instr) == IR_SYSTEM_VALUE_NUM_WORKGROUPS;
    }
}

void amd_plan_user_data(const struct ir_shader *shader, const struct amd_compile_options *options,
                        struct amd_user_data *plan)
{
    const struct ir_shader *first = options->merged ?: shader;
    const bool is_task_or_mesh = shader->info.stage == IR_STAGE_TASK || shader->info.stage == IR_STAGE_MESH;
    struct needs needs = {.push_constant_size = options->layout->push_constant_size, .grid = is_task_or_mesh};
    add_needs(&needs, shader, options->layout);
    if (options->merged)
        add_needs(&needs, options->merged, options->layout);
    *plan = (struct amd_user_data){.count = AMD_SCRATCH_SGPR + 1, .constant_mask = needs.constant_mask};
    for_each_bit (set, needs.sets)
        plan->sets[set] = take_sgprs(plan, 1);
    plan->grid = take_sgprs(plan, needs.grid ? 3 : 0);
    const bool emits_strips =
        shader->info.stage == IR_STAGE_GEOMETRY && ir_primitive_vertices(shader->info.geometry.output_primitive) == 3;
    plan->state = take_sgprs(plan, (needs.sample_places && !options->state->multisample.samples) ||
                                       (emits_strips && options->dynamic_groups & VK_DIRTY_RASTER));
    if (first->info.stage == IR_STAGE_VERTEX)
        plan_draw_values(first, options, plan);
    if (is_task_or_mesh)
        plan_mesh_values(shader, options, plan);
    plan->upload_size = MIN(needs.push_constant_size, VK_MAX_PUSH_CONSTANTS);
    needs.uploads |= plan->count + bit_count(plan->constant_mask) > AMD_MAX_USER_SGPRS;
    plan->upload = take_sgprs(plan, needs.uploads);
    if (plan->count > AMD_MAX_USER_SGPRS)
        arena_fail(shader->arena, "the shader uses too many descriptor sets for its stage");
    while (plan->count + bit_count(plan->constant_mask) > AMD_MAX_USER_SGPRS)
        plan->constant_mask &= ~BIT64(log2_floor(plan->constant_mask));
    plan->constants = take_sgprs(plan, bit_count(plan->constant_mask));
}

static ir_ref lower_system_value(struct ir_builder *b, const struct ir_instr *instr, const struct amd_user_data *plan)
{
    const enum ir_system_value value = instr->attr[0];
    ir_ref axes[3];
    switch (value) {
    case IR_SYSTEM_VALUE_SUBGROUP_INVOCATION: return IR_KEEP;
    case IR_SYSTEM_VALUE_VIEW_INDEX: return ir_imm32(b, 0);
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, AMD_WAVE_SIZE);
    case IR_SYSTEM_VALUE_SUBGROUP_ID:
        return AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_GROUP_INFO), TG_SIZE, WAVE_INDEX);
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID:
    case IR_SYSTEM_VALUE_WORKGROUP_ID:
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS:
        for (unsigned axis = 0; axis < 3; axis++)
            axes[axis] =
                value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID
                    ? amd_lane_argument(b, axis)
                    : amd_argument(b, (value == IR_SYSTEM_VALUE_WORKGROUP_ID ? AMD_ARGUMENT_WORKGROUP_ID : plan->grid) +
                                          axis);
        return ir_vec(b, 3, axes);
    default: arena_fail(b->shader->arena, "the AMD device lacks system value %u in this stage", value);
    }
}

static ir_ref load_constant_memory(struct ir_builder *b, const struct ir_instr *load, ir_ref base, ir_ref offset)
{
    return ir_load_global(b, load->components, load->bit_size, base, offset, load->memory.align,
                          IR_ACCESS_CONSTANT | (ir_is_const(b, offset) ? IR_ACCESS_SPECULATE : 0));
}

static ir_ref pointer_in(struct ir_builder *b, const struct lowering *lowering, unsigned sgpr, uint32_t offset)
{
    return ir_pack_64(b, ir_iadd_imm(b, amd_argument(b, sgpr), offset), ir_imm32(b, lowering->options->address_high));
}

static ir_ref lower_push_constant(struct ir_builder *b, const struct ir_instr *instr, const struct lowering *lowering)
{
    const struct amd_user_data *plan = lowering->plan;
    const uint64_t dwords = constant_dwords(instr, ir_get(b, instr->src[0]));
    if (!dwords || dwords & ~plan->constant_mask)
        return load_constant_memory(b, instr,
                                    pointer_in(b, lowering, plan->upload,
                                               lowering->options->layout->dynamic_count * AMD_BUFFER_DESCRIPTOR_SIZE),
                                    instr->src[0]);
    unsigned sgpr = plan->constants + bit_count(plan->constant_mask & bit_mask(lowest_bit(dwords)));
    ir_ref components[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < instr->components; i++) {
        components[i] = amd_argument(b, sgpr++);
        if (instr->bit_size == 64)
            components[i] = ir_pack_64(b, components[i], amd_argument(b, sgpr++));
    }
    return ir_vec(b, instr->components, components);
}

static bool is_non_uniform(const struct ir_builder *b, ir_ref ref)
{
    const struct ir_instr *instr = ir_get(b, ref);
    return instr->op == IR_OP_DESCRIPTOR && instr->descriptor.access & IR_ACCESS_NON_UNIFORM &&
           !ir_is_const(b, instr->src[0]);
}

static ir_ref loop_over_descriptors(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref sources[MAX_SOURCES], firsts[MAX_HANDLES] = {0};
    struct ir_instr copy = *instr;
    copy.src = memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);

    ir_push_loop(b, 0, NULL);
    ir_ref matches = ir_imm_bool(b, true);
    for (unsigned i = 0; i < MIN(instr->num_srcs, MAX_HANDLES); i++) {
        if (is_non_uniform(b, sources[i])) {
            ir_ref index = ir_get(b, sources[i])->src[0];
            firsts[i] = ir_read_first_invocation(b, index);
            matches = ir_iand(b, matches, ir_ieq(b, firsts[i], index));
        }
    }
    ir_push_if(b, matches);
    for (unsigned i = 0; i < MAX_HANDLES; i++) {
        const struct ir_instr *handle = firsts[i] ? ir_get(b, sources[i]) : NULL;
        if (handle)
            sources[i] = ir_descriptor(b, firsts[i], handle->descriptor.set, handle->descriptor.binding,
                                       handle->descriptor.access & ~IR_ACCESS_NON_UNIFORM);
    }
    ir_ref result = ir_emit(b, &copy);
    ir_break(b, instr->components != 0, &result);
    ir_pop_if(b, 0, NULL);
    ir_pop_loop(b, 0, NULL, &result);
    return instr->components ? result : IR_REMOVE;
}

static ir_ref lower_descriptor_use(struct ir_builder *b, const struct ir_instr *instr, const struct lowering *lowering)
{
    const struct ir_instr *descriptor = ir_get(b, instr->src[0]);
    if (descriptor->op != IR_OP_DESCRIPTOR)
        arena_fail(b->shader->arena, "the AMD device does not support variable pointers");
    const struct vk_binding_layout *binding = amd_find_binding(b->shader, lowering->options->layout, descriptor);
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK && instr->op == IR_OP_LOAD_UBO)
        return load_constant_memory(
            b, instr, pointer_in(b, lowering, lowering->plan->sets[descriptor->descriptor.set], binding->offset),
            instr->src[1]);
    if (is_non_uniform(b, instr->src[0]) || (instr->op == IR_OP_TEX && is_non_uniform(b, instr->src[1])))
        return loop_over_descriptors(b, instr);
    return IR_KEEP;
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct lowering *lowering = data;
    switch (instr->op) {
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(b, instr, lowering->plan);
    case IR_OP_LOAD_PUSH_CONSTANT: return lower_push_constant(b, instr, lowering);
    case IR_OP_LOAD_CONSTANT: return load_constant_memory(b, instr, ir_constant_address(b), instr->src[0]);
    default: return lower_descriptor_use(b, instr, lowering);
    }
}

bool amd_lower_resources(struct ir_shader *shader, const struct amd_compile_options *options,
                         const struct amd_user_data *plan)
{
    return ir_lower(shader,
                    IR_OPS(IR_OP_LOAD_SYSTEM_VALUE, IR_OP_LOAD_PUSH_CONSTANT, IR_OP_LOAD_CONSTANT, IR_OP_LOAD_UBO,
                           IR_OP_LOAD_SSBO, IR_OP_STORE_SSBO, IR_OP_SSBO_ATOMIC, IR_OP_BUFFER_SIZE, IR_OP_TEX,
                           IR_OP_TEX_FETCH, IR_OP_IMAGE_LOAD, IR_OP_IMAGE_STORE, IR_OP_IMAGE_ATOMIC, IR_OP_IMAGE_SIZE,
                           IR_OP_IMAGE_LEVELS, IR_OP_IMAGE_SAMPLES),
                    lower_instruction, &(struct lowering){options, plan});
}
