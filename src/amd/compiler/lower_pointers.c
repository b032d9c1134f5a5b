/* Variable pointers. A descriptor that is chosen, stored or compared becomes its own address, and an access through
 * such a value takes one address at a time:
 *
 *     d = bcsel c, (descriptor 0), (descriptor 1)          a = bcsel c, address 0, address 1
 *     x = load_ssbo d, offset                        =>    loop
 *                                                              first = read_first_invocation a
 *                                                              if first == a
 *                                                                  break (load_ssbo (amd_load_descriptor first),
 * offset)
 */
#include "amd/compiler/lower.h"

enum { MAX_BUFFER_SOURCES = 4 };

static bool takes_buffer(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_SSBO || instr->op == IR_OP_STORE_SSBO || instr->op == IR_OP_SSBO_ATOMIC ||
           instr->op == IR_OP_BUFFER_SIZE;
}

static bool is_storage_buffer(const struct ir_shader *shader, const struct ir_instr *instr,
                              const struct vk_pipeline_layout *layout)
{
    if (instr->op != IR_OP_DESCRIPTOR)
        return false;
    const VkDescriptorType type = amd_find_binding(shader, layout, instr)->type;
    return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

static bool has_variable_pointers(const struct ir_shader *shader, const struct vk_pipeline_layout *layout)
{
    const struct ir_instr *code = shader->main.code.items;
    array_for_each (instr, &shader->main.code) {
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            const struct ir_instr *source = &code[instr->src[i]];
            if (i == 0 && takes_buffer(instr) ? source->op != IR_OP_DESCRIPTOR
                                              : is_storage_buffer(shader, source, layout))
                return true;
        }
    }
    return false;
}

/* Only the low half, since the null pointer is zero. */
static ir_ref address_of(struct ir_builder *b, const struct ir_instr *descriptor,
                         const struct amd_compile_options *options, const struct amd_user_data *plan)
{
    const struct vk_binding_layout *binding = amd_find_binding(b->shader, options->layout, descriptor);
    const uint32_t set = descriptor->descriptor.set;
    ir_ref index = ir_umin(b, descriptor->src[0], ir_imm32(b, binding->count - 1));
    if (!vk_descriptor_is_dynamic(binding->type))
        return ir_iadd(b, amd_set_address(b, options, plan, set),
                       ir_iadd_imm(b, ir_imul_imm(b, index, binding->stride), binding->offset));
    index = ir_iadd_imm(b, index, options->layout->dynamic_start[set] + binding->dynamic_index);
    return ir_iadd(b, amd_argument(b, plan->upload), ir_imul_imm(b, index, AMD_BUFFER_DESCRIPTOR_SIZE));
}

static ir_ref access_through(struct ir_builder *b, struct ir_instr access, ir_ref descriptor)
{
    ir_ref sources[MAX_BUFFER_SOURCES];
    access.src = memcpy(sources, access.src, access.num_srcs * sizeof *sources);
    sources[0] = descriptor;
    return ir_emit(b, &access);
}

static ir_ref loop_over_addresses(struct ir_builder *b, const struct ir_instr *access, uint32_t address_high)
{
    ir_ref own = ir_unpack_64_low(b, access->src[0]);
    ir_push_loop(b, 0, NULL);
    ir_ref first = ir_read_first_invocation(b, own);
    ir_push_if(b, ir_ieq(b, first, own));
    ir_ref result =
        access_through(b, *access, ir_amd_load_descriptor(b, ir_pack_64(b, first, ir_imm32(b, address_high))));
    ir_break(b, access->components != 0, &result);
    ir_pop_if(b, 0, NULL);
    ir_pop_loop(b, 0, NULL, &result);
    return result;
}

bool amd_lower_variable_pointers(struct ir_shader *shader, const struct amd_compile_options *options,
                                 const struct amd_user_data *plan)
{
    if (!has_variable_pointers(shader, options->layout))
        return false;
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_ref *descriptors = arena_new(shader->arena, ir_ref, rewrite.old.code.count);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *old = ir_rewrite_old(&rewrite, ref);
        if (b->unreachable || !(takes_buffer(old) || is_storage_buffer(shader, old, options->layout))) {
            ir_rewrite_copy(&rewrite, ref);
            continue;
        }
        const struct ir_instr instr = ir_rewrite_mapped(&rewrite, ref);
        if (instr.op == IR_OP_DESCRIPTOR) {
            descriptors[ref] = ir_emit(b, &instr);
            rewrite.map[ref] = ir_pack_64(b, address_of(b, &instr, options, plan), ir_imm32(b, 0));
        } else {
            rewrite.map[ref] = descriptors[old->src[0]] ? access_through(b, instr, descriptors[old->src[0]])
                                                        : loop_over_addresses(b, &instr, options->address_high);
        }
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
