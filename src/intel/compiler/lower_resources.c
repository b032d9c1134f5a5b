/* Turns descriptors, push constants and system values into a thread's arguments and loads from the root.
 *
 *     d = descriptor i (set 0, binding 1)     ->     h = iadd (load_argument 17), ((64 + i * 64) << 6)
 *     x = load_ubo d, o                              x = load_ubo (pack_64 h, 0), o
 *
 * The high half of a lowered descriptor is the offset in the heap of an inline block's data.
 */
#include "intel/compiler/lower.h"

#define ROOT_DWORD(member) (offsetof(struct intel_root, member) / 4)

enum { VALID_DESCRIPTORS = 8 };

struct lowering {
    const struct intel_compile_options *options;
    struct intel_shader_inputs *inputs;
    ir_ref valid[VALID_DESCRIPTORS]; /* the last ones that the application must have written */
    unsigned valid_count;
};

uint32_t intel_descriptor_size(VkDescriptorType type)
{
    bool has_two = type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
                   type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    return INTEL_SURFACE_STATE_BYTES << has_two;
}

static ir_ref load_root(struct ir_builder *b, struct lowering *lowering, unsigned components, unsigned bit_size,
                        ir_ref offset, uint32_t align)
{
    lowering->inputs->reads_root = true;
    ir_ref root = ir_load_argument(b, 1, 32, INTEL_ARGUMENT_ROOT);
    return intel_load_heap(b, components, bit_size, ir_iadd(b, root, offset), MIN(align, 16));
}

/* The first dwords that a shader asks for come with the thread; the others cost a load. */
static ir_ref root_dword(struct ir_builder *b, struct lowering *lowering, uint32_t index)
{
    struct intel_shader_inputs *inputs = lowering->inputs;
    unsigned slot = 0;
    while (slot < inputs->inline_count && inputs->inline_dwords[slot] != index)
        slot++;
    if (slot == (ir_stage_has_workgroups(b->shader->info.stage) ? INTEL_INLINE_DWORDS : INTEL_PUSHED_DWORDS))
        return ir_extract(b, load_root(b, lowering, 4, 32, ir_imm32(b, index / 4 * 16), 16), index % 4);
    inputs->inline_dwords[slot] = index;
    inputs->inline_count = MAX(inputs->inline_count, slot + 1);
    return ir_load_argument(b, 1, 32, INTEL_ARGUMENT_INLINE + slot);
}

ir_ref intel_load_view(struct ir_builder *b, const struct intel_compile_options *options,
                       struct intel_shader_inputs *inputs)
{
    inputs->reads_view = options->multiview;
    return options->multiview ? root_dword(b, &(struct lowering){options, inputs}, ROOT_DWORD(view)) : ir_imm32(b, 0);
}

static ir_ref lower_push_constant(struct ir_builder *b, struct lowering *lowering, const struct ir_instr *instr)
{
    ir_ref offset = instr->src[0], components[IR_MAX_COMPONENTS];
    uint64_t first = ir_is_const(b, offset) ? ir_get(b, offset)->value : UINT32_MAX;
    if (instr->bit_size != 32 || first % 4 || first + instr->components * 4 > VK_MAX_PUSH_CONSTANTS)
        return load_root(b, lowering, instr->components, instr->bit_size,
                         ir_iadd_imm(b, offset, offsetof(struct intel_root, push_constants)), instr->memory.align);
    for (unsigned i = 0; i < instr->components; i++)
        components[i] = root_dword(b, lowering, ROOT_DWORD(push_constants) + first / 4 + i);
    return ir_vec(b, instr->components, components);
}

static ir_ref lower_descriptor(struct ir_builder *b, struct lowering *lowering, const struct ir_instr *instr)
{
    const struct vk_pipeline_layout *layout = lowering->options->layout;
    uint32_t set = instr->descriptor.set;
    const struct vk_binding_layout *binding = layout ? vk_find_binding(layout, set, instr->descriptor.binding) : NULL;
    if (!binding)
        arena_fail(b->shader->arena, "the shader uses set %u, binding %u, which the pipeline layout lacks", set,
                   instr->descriptor.binding);
    uint32_t offset = binding->offset, stride = binding->stride, base = ROOT_DWORD(sets) + set;
    if (vk_descriptor_is_dynamic(binding->type)) {
        lowering->inputs->reads_dynamic_buffers = true;
        stride = INTEL_SURFACE_STATE_BYTES;
        offset = (layout->dynamic_start[set] + binding->dynamic_index) * stride;
        base = ROOT_DWORD(dynamic_buffers);
    }
    ir_ref first = root_dword(b, lowering, base);
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return ir_pack_64(b, ir_imm32(b, INTEL_HEAP_HANDLE),
                          ir_iadd_imm(b, ir_ushr_imm(b, first, INTEL_HANDLE_SHIFT), offset));
    ir_ref last = ir_imm32(b, binding->count - 1);
    if (binding->stores_last_index)
        last = intel_load_heap(
            b, 1, 32, ir_iadd_imm(b, ir_ushr_imm(b, first, INTEL_HANDLE_SHIFT), vk_last_index_offset(binding)), 4);
    ir_ref index = ir_umin(b, instr->src[0], last);
    ir_ref handle = ir_iadd(b, first, ir_imul_imm(b, index, stride << INTEL_HANDLE_SHIFT));
    ir_ref descriptor = ir_pack_64(b, ir_iadd_imm(b, handle, offset << INTEL_HANDLE_SHIFT), ir_imm32(b, 0));
    if (binding->count == 1 && !binding->flags)
        lowering->valid[lowering->valid_count++ % VALID_DESCRIPTORS] = descriptor;
    return descriptor;
}

/* The low bits of a raw buffer's size do not count, so they say how much the size was rounded up. */
static ir_ref lower_buffer_size(struct ir_builder *b, ir_ref descriptor)
{
    ir_ref padded = intel_buffer_elements(b, descriptor);
    return ir_isub(b, ir_iand_imm(b, padded, ~3u), ir_iand_imm(b, padded, 3));
}

/* A message names one surface. Lanes that may differ take turns, until each has met its own. */
ir_ref intel_emit_with_one_surface(struct ir_builder *b, const struct ir_instr *instr, ir_ref *sources)
{
    if (!(ir_access_of(instr) & IR_ACCESS_NON_UNIFORM)) {
        ir_ref result = ir_emit(b, instr);
        return instr->components ? result : IR_REMOVE;
    }
    ir_push_loop(b, 0, NULL);
    ir_ref own = ir_unpack_64_low(b, sources[0]), first = ir_read_first_invocation(b, own), zero = ir_imm32(b, 0);
    ir_ref has_turn = ir_ieq(b, own, first);
    if (instr->op == IR_OP_TEX) {
        ir_ref own_sampler = ir_unpack_64_high(b, sources[INTEL_TEX_SAMPLER]),
               sampler = ir_read_first_invocation(b, own_sampler);
        has_turn = ir_iand(b, has_turn, ir_ieq(b, own_sampler, sampler));
        sources[INTEL_TEX_SAMPLER] = ir_pack_64(b, zero, sampler);
    }
    ir_push_if(b, has_turn);
    sources[0] = ir_pack_64(b, first, zero);
    ir_ref result = ir_emit(b, instr);
    ir_break(b, instr->components != 0, &result);
    ir_pop_if(b, 0, NULL);
    ir_pop_loop(b, 0, NULL, &result);
    return instr->components ? result : IR_REMOVE;
}

/* The surface bounds a load through such a descriptor, so no branch has to guard it. */
static bool is_surely_valid(const struct lowering *lowering, ir_ref descriptor)
{
    for (unsigned i = 0; i < VALID_DESCRIPTORS; i++)
        if (lowering->valid[i] == descriptor)
            return true;
    return false;
}

static ir_ref lower_buffer_access(struct ir_builder *b, const struct lowering *lowering, const struct ir_instr *instr)
{
    ir_ref sources[4];
    struct ir_instr lowered = *instr;
    memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);
    lowered.src = sources;
    if (instr->op == IR_OP_LOAD_UBO) {
        lowered.memory.access |= is_surely_valid(lowering, sources[0]) ? IR_ACCESS_SPECULATE : 0;
        sources[1] = ir_iadd(b, sources[1], ir_unpack_64_high(b, sources[0]));
    }
    return intel_emit_with_one_surface(b, &lowered, sources);
}

static ir_ref lower_system_value(struct ir_builder *b, struct lowering *lowering, const struct ir_instr *instr)
{
    static const uint8_t group_arguments[] = {INTEL_ARGUMENT_GROUP_X, INTEL_ARGUMENT_GROUP_Y, INTEL_ARGUMENT_GROUP_Z};
    ir_ref group[3];
    switch (instr->attr[0]) {
    case IR_SYSTEM_VALUE_VIEW_INDEX: return intel_load_view(b, lowering->options, lowering->inputs);
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, INTEL_SUBGROUP_SIZE); /* outside workgroups */
    case IR_SYSTEM_VALUE_DRAW_INDEX:
        lowering->inputs->reads_draw_index = true;
        return root_dword(b, lowering, ROOT_DWORD(draw));
    case IR_SYSTEM_VALUE_WORKGROUP_ID:
        for (unsigned i = 0; i < 3; i++) {
            group[i] = ir_load_argument(b, 1, 32, group_arguments[i]);
            if (lowering->options->has_base_group)
                group[i] = ir_iadd(b, group[i], root_dword(b, lowering, ROOT_DWORD(base_group) + i));
        }
        return ir_vec(b, 3, group);
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS: /* never inline, since an indirect dispatch copies it in */
        lowering->inputs->reads_group_count = true;
        return load_root(b, lowering, 3, 32, ir_imm32(b, offsetof(struct intel_root, groups)), 4);
    case IR_SYSTEM_VALUE_SUBGROUP_ID:
        return ir_iand_imm(b, ir_load_argument(b, 1, 32, INTEL_ARGUMENT_THREAD), UINT8_MAX);
    default: return IR_KEEP;
    }
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct lowering *lowering = data;
    switch (instr->op) {
    case IR_OP_DESCRIPTOR: return lower_descriptor(b, lowering, instr);
    case IR_OP_BUFFER_SIZE: return lower_buffer_size(b, instr->src[0]);
    case IR_OP_LOAD_PUSH_CONSTANT: return lower_push_constant(b, lowering, instr);
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(b, lowering, instr);
    case IR_OP_LOAD_CONSTANT: {
        ir_ref low = root_dword(b, lowering, ROOT_DWORD(constant_data));
        ir_ref base = ir_pack_64(b, low, root_dword(b, lowering, ROOT_DWORD(constant_data) + 1));
        return ir_load_global(b, instr->components, instr->bit_size, base, instr->src[0], instr->memory.align,
                              IR_ACCESS_CONSTANT);
    }
    case IR_OP_LOAD_UBO:
    case IR_OP_LOAD_SSBO:
    case IR_OP_STORE_SSBO:
    case IR_OP_SSBO_ATOMIC: return lower_buffer_access(b, lowering, instr);
    default:
        lowering->inputs->reads_attachments |=
            instr->image.dim == IR_DIM_SUBPASS || instr->image.dim == IR_DIM_SUBPASS_MS;
        return intel_lower_image(b, instr);
    }
}

bool intel_lower_resources(struct ir_shader *shader, const struct intel_compile_options *options,
                           struct intel_shader_inputs *inputs)
{
    return ir_lower(shader,
                    IR_OPS(IR_OP_DESCRIPTOR, IR_OP_BUFFER_SIZE, IR_OP_LOAD_PUSH_CONSTANT, IR_OP_LOAD_SYSTEM_VALUE,
                           IR_OP_LOAD_CONSTANT, IR_OP_LOAD_UBO, IR_OP_LOAD_SSBO, IR_OP_STORE_SSBO, IR_OP_SSBO_ATOMIC,
                           IR_OP_TEX, IR_OP_TEX_FETCH, IR_OP_IMAGE_LOAD, IR_OP_IMAGE_STORE, IR_OP_IMAGE_ATOMIC,
                           IR_OP_IMAGE_SIZE, IR_OP_IMAGE_LEVELS, IR_OP_IMAGE_SAMPLES),
                    lower, &(struct lowering){options, inputs});
}
