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

static ir_ref lower_system_value(struct ir_builder *b, const struct ir_instr *instr, const struct amd_user_data *plan)
{
    const enum ir_system_value value = instr->attr[0];
    ir_ref axes[3];
    switch (value) {
    case IR_SYSTEM_VALUE_SUBGROUP_INVOCATION: return IR_KEEP;
    case IR_SYSTEM_VALUE_VIEW_INDEX: return amd_argument_or_zero(b, plan->view);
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

static ir_ref set_pointer(struct ir_builder *b, const struct lowering *lowering, unsigned set)
{
    return ir_pack_64(b, amd_set_address(b, lowering->options, lowering->plan, set),
                      ir_imm32(b, lowering->options->address_high));
}

static ir_ref bound_element(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct lowering *lowering = data;
    const struct vk_binding_layout *binding = amd_find_binding(b->shader, lowering->options->layout, instr);
    if (!binding->stores_last_index)
        return IR_KEEP;
    ir_ref last = ir_load_global(b, 1, 32, set_pointer(b, lowering, instr->descriptor.set),
                                 ir_imm32(b, vk_last_index_offset(binding)), sizeof(uint32_t),
                                 IR_ACCESS_CONSTANT | IR_ACCESS_SPECULATE);
    return ir_descriptor(b, ir_umin(b, instr->src[0], last), instr->descriptor.set, instr->descriptor.binding,
                         instr->descriptor.access);
}

/* Selection keeps an index inside the layout's array. This keeps it inside the part that a set has. */
bool amd_bound_variable_arrays(struct ir_shader *shader, const struct amd_compile_options *options,
                               const struct amd_user_data *plan)
{
    return shader->robust_buffers &&
           ir_lower(shader, IR_OPS(IR_OP_DESCRIPTOR), bound_element, &(struct lowering){options, plan});
}

static ir_ref lower_push_constant(struct ir_builder *b, const struct ir_instr *instr, const struct lowering *lowering)
{
    const struct amd_user_data *plan = lowering->plan;
    const uint64_t dwords = amd_constant_dwords(instr, ir_get(b, instr->src[0]));
    if (!dwords || dwords & ~plan->constant_mask)
        return load_constant_memory(
            b, instr, amd_address_in(b, lowering->options, plan->upload),
            ir_iadd_imm(b, instr->src[0],
                        (uint64_t)lowering->options->layout->dynamic_count * AMD_BUFFER_DESCRIPTOR_SIZE));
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

static bool is_large_enough(const struct vk_binding_layout *binding, const struct ir_instr *use)
{
    bool uses_image = use->op >= IR_OP_TEX && use->op <= IR_OP_IMAGE_SAMPLES && use->image.dim != IR_DIM_BUFFER;
    uint32_t size = vk_descriptor_is_dynamic(binding->type) ? AMD_BUFFER_DESCRIPTOR_SIZE : binding->stride;
    return size >= (uses_image ? AMD_IMAGE_DESCRIPTOR_SIZE : AMD_BUFFER_DESCRIPTOR_SIZE);
}

static ir_ref lower_descriptor_use(struct ir_builder *b, const struct ir_instr *instr, const struct lowering *lowering)
{
    const struct ir_instr *descriptor = ir_get(b, instr->src[0]);
    if (descriptor->op == IR_OP_AMD_LOAD_DESCRIPTOR)
        return IR_KEEP;
    if (descriptor->op != IR_OP_DESCRIPTOR)
        arena_fail(b->shader->arena, "only a pointer to a storage buffer can be variable");
    const struct vk_binding_layout *binding = amd_find_binding(b->shader, lowering->options->layout, descriptor);
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK && instr->op == IR_OP_LOAD_UBO)
        return load_constant_memory(b, instr, set_pointer(b, lowering, descriptor->descriptor.set),
                                    ir_iadd_imm(b, instr->src[1], binding->offset));
    if (!is_large_enough(binding, instr))
        arena_fail(b->shader->arena, "the shader uses set %u, binding %u, as another type than the layout gives it",
                   descriptor->descriptor.set, descriptor->descriptor.binding);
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

static ir_ref mark_constant(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    struct ir_instr load = *instr;
    load.memory.access |= IR_ACCESS_CONSTANT;
    return instr->memory.access & (IR_ACCESS_CONSTANT | IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE) ? IR_KEEP
                                                                                                 : ir_emit(b, &load);
}

/* A shader that neither writes to buffers nor waits for other invocations' writes may use the scalar cache. */
bool amd_mark_constant_buffers(struct ir_shader *shader)
{
    if (!ir_function_uses(&shader->main, IR_OP_LOAD_SSBO))
        return false;
    array_for_each (instr, &shader->main.code) {
        const bool to_image = instr->op == IR_OP_IMAGE_STORE || instr->op == IR_OP_IMAGE_ATOMIC;
        if (instr->op == IR_OP_STORE_SSBO || instr->op == IR_OP_SSBO_ATOMIC || instr->op == IR_OP_STORE_GLOBAL ||
            instr->op == IR_OP_GLOBAL_ATOMIC || (to_image && instr->image.dim == IR_DIM_BUFFER) ||
            (instr->op == IR_OP_BARRIER && instr->barrier.semantics & IR_SEMANTICS_BUFFER))
            return false;
    }
    return ir_lower(shader, IR_OPS(IR_OP_LOAD_SSBO), mark_constant, NULL);
}
