/* Lowers descriptors, push constants and buffers to loads from the bindings and to global memory.
 *
 *     d = descriptor set 1, binding 2      d = bindings->sets->sets[1] + the binding's offset
 *     x = load_ssbo d, offset              x = load_masked d->address, offset, offset + 4 <= d->size
 */
#include "cpu/shader/resources.h"

#include "compiler/ir/rewrite.h"
#include "cpu/runtime/command.h"
#include "cpu/shader/images.h"
#include "cpu/shader/texture.h"

struct buffer {
    ir_ref address, size;
};

static ir_ref bindings(struct ir_builder *b)
{
    return ir_load_argument(b, 1, 64, CPU_ARGUMENT_BINDINGS);
}

static bool has_binding_with(const struct vk_pipeline_layout *layout, VkDescriptorBindingFlags flags)
{
    VkDescriptorBindingFlags present = 0;
    for (uint32_t i = 0; i < layout->set_count; i++)
        present |= layout->sets[i] ? layout->sets[i]->binding_flags : 0;
    return present & flags;
}

static const struct vk_binding_layout *find_binding(struct ir_builder *b, const struct ir_instr *descriptor,
                                                    const struct cpu_resources *resources)
{
    uint32_t set = descriptor->descriptor.set, number = descriptor->descriptor.binding;
    const struct vk_binding_layout *binding = vk_find_binding(resources->layout, set, number);
    if (!binding)
        arena_fail(b->shader->arena, "the shader uses set %u, binding %u, which the pipeline layout lacks", set,
                   number);
    return binding;
}

static ir_ref bound_sets(struct ir_builder *b)
{
    return cpu_load_anywhere(b, 64, bindings(b), offsetof(struct cpu_bindings, sets));
}

static ir_ref set_address(struct ir_builder *b, uint32_t set)
{
    return cpu_load_anywhere(b, 64, bound_sets(b), offsetof(struct cpu_sets, sets[set]));
}

static ir_ref binding_address(struct ir_builder *b, uint32_t set, const struct vk_binding_layout *binding,
                              const struct cpu_resources *resources)
{
    if (!vk_descriptor_is_dynamic(binding->type))
        return ir_iadd_imm(b, set_address(b, set), binding->offset);
    uint32_t first = resources->layout->dynamic_start[set] + binding->dynamic_index;
    return ir_iadd_imm(b, bound_sets(b), offsetof(struct cpu_sets, dynamic_buffers[first]));
}

/* An inline block has no descriptor in memory, so its operation stays for the loads to see, and then dies. */
static ir_ref lower_descriptor(struct ir_builder *b, const struct ir_instr *instr,
                               const struct cpu_resources *resources)
{
    const struct vk_binding_layout *binding = find_binding(b, instr, resources);
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return IR_KEEP;
    ir_ref index = instr->src[0];
    if (!ir_is_const(b, index) && !(instr->descriptor.access & IR_ACCESS_NON_UNIFORM))
        index = ir_read_first_invocation(b, index);
    ir_ref last = ir_imm32(b, binding->count - 1);
    if (binding->stores_last_index)
        last = cpu_load_anywhere(b, 32, set_address(b, instr->descriptor.set), vk_last_index_offset(binding));
    index = ir_umin(b, index, last);
    uint32_t stride = vk_descriptor_is_dynamic(binding->type) ? sizeof(struct vk_range) : binding->stride;
    return ir_iadd(b, binding_address(b, instr->descriptor.set, binding, resources),
                   ir_u2u(b, 64, ir_imul_imm(b, index, stride)));
}

static struct buffer find_buffer(struct ir_builder *b, ir_ref descriptor, const struct cpu_resources *resources)
{
    const struct ir_instr *block = ir_get(b, descriptor);
    if (block->op == IR_OP_DESCRIPTOR) {
        const struct vk_binding_layout *binding = find_binding(b, block, resources);
        return (struct buffer){binding_address(b, block->descriptor.set, binding, resources),
                               ir_imm32(b, binding->count)};
    }
    /* A variable pointer may be null, and an element may be beyond a variable count. */
    bool exists = (block->op == IR_OP_IADD || block->op == IR_OP_LOAD_GLOBAL) &&
                  !has_binding_with(resources->layout, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT);
    ir_ref (*load)(struct ir_builder *, unsigned, ir_ref, uint32_t) = exists ? cpu_load_anywhere : cpu_load_constant;
    /* No range that may be bound needs more than the low half of the size. */
    return (struct buffer){load(b, 64, descriptor, offsetof(struct vk_range, address)),
                           load(b, 32, descriptor, offsetof(struct vk_range, size))};
}

/* The limit is as uniform as the descriptor, which leaves one comparison for each lane. */
static ir_ref is_inside(struct ir_builder *b, struct buffer buffer, ir_ref offset, const struct ir_instr *value)
{
    uint32_t last_byte = value->components * value->bit_size / 8 - 1;
    return ir_ult(b, offset, ir_imax(b, ir_iadd_imm(b, buffer.size, -(uint64_t)last_byte), ir_imm32(b, 0)));
}

static ir_ref lower_load(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_resources *resources)
{
    struct buffer buffer = find_buffer(b, instr->src[0], resources);
    ir_ref offset = instr->src[1];
    uint32_t access =
        instr->memory.access | IR_ACCESS_FROM_START | (instr->op == IR_OP_LOAD_UBO ? IR_ACCESS_CONSTANT : 0);
    if (!resources->robust_buffers)
        return ir_load_global(b, instr->components, instr->bit_size, buffer.address, offset, instr->memory.align,
                              access);
    return ir_load_masked(b, instr->components, instr->bit_size, buffer.address, offset,
                          is_inside(b, buffer, offset, instr), instr->memory.align, access);
}

static ir_ref lower_store(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_resources *resources)
{
    struct buffer buffer = find_buffer(b, instr->src[0], resources);
    ir_ref offset = instr->src[1], value = instr->src[2];
    if (resources->robust_buffers) {
        ir_store_masked(b, buffer.address, offset, is_inside(b, buffer, offset, ir_get(b, value)), value,
                        instr->memory.align, instr->memory.access);
    } else {
        ir_store_global(b, buffer.address, offset, value, instr->memory.align, instr->memory.access);
    }
    return IR_REMOVE;
}

static ir_ref lower_atomic(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_resources *resources)
{
    struct buffer buffer = find_buffer(b, instr->src[0], resources);
    ir_ref offset = instr->src[1];
    ir_push_if(b, resources->robust_buffers ? is_inside(b, buffer, offset, instr) : ir_imm_bool(b, true));
    ir_ref old = ir_global_atomic(b, buffer.address, offset, instr->src[2], instr->src[3], instr->memory.align,
                                  instr->memory.access, instr->memory.atomic);
    ir_push_else(b, 1, &old);
    old = ir_imm(b, instr->bit_size, 0);
    ir_pop_if(b, 1, &old);
    return old;
}

static ir_ref lower_push_constant(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref offset = ir_iadd_imm(b, instr->src[0], offsetof(struct cpu_bindings, push_constants));
    return ir_load_global(b, instr->components, instr->bit_size, bindings(b), offset,
                          MIN(instr->memory.align, _Alignof(struct cpu_bindings)),
                          IR_ACCESS_CONSTANT | (ir_is_const(b, offset) ? IR_ACCESS_SPECULATE : 0));
}

/* With these flags, a descriptor that the shader names but does not reach may hold anything. */
static const struct cpu_example *usable_example(const struct cpu_resources *resources)
{
    const VkDescriptorBindingFlags loose =
        VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    return resources->example && !has_binding_with(resources->layout, loose) ? resources->example : NULL;
}

ir_ref cpu_lower_resource(struct ir_builder *b, const struct ir_instr *instr, const struct cpu_resources *resources)
{
    switch (instr->op) {
    case IR_OP_DESCRIPTOR: return lower_descriptor(b, instr, resources);
    case IR_OP_LOAD_PUSH_CONSTANT: return lower_push_constant(b, instr);
    case IR_OP_LOAD_UBO:
    case IR_OP_LOAD_SSBO: return lower_load(b, instr, resources);
    case IR_OP_STORE_SSBO: return lower_store(b, instr, resources);
    case IR_OP_SSBO_ATOMIC: return lower_atomic(b, instr, resources);
    case IR_OP_BUFFER_SIZE: return find_buffer(b, instr->src[0], resources).size;
    default: return cpu_lower_image(b, instr, usable_example(resources));
    }
}

static ir_ref inline_texture(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct cpu_resources *resources = data;
    if (instr->op != IR_OP_TEX && instr->op != IR_OP_TEX_FETCH)
        return IR_KEEP;
    struct ir_instr addressed = *instr;
    ir_ref *sources = arena_copy(b->shader->arena, instr->src, instr->num_srcs * sizeof *sources);
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        const struct ir_instr descriptor = *ir_get(b, sources[i]);
        if (descriptor.op == IR_OP_DESCRIPTOR && ir_is_const(b, descriptor.src[0]))
            sources[i] = lower_descriptor(b, &descriptor, resources);
    }
    addressed.src = sources;
    return cpu_inline_texture(b, &addressed, resources->example);
}

struct cpu_inliner cpu_texture_inliner(const struct cpu_resources *resources)
{
    return (struct cpu_inliner){usable_example(resources) ? inline_texture : NULL, (void *)resources};
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *resources)
{
    return cpu_lower_resource(b, instr, resources);
}

bool cpu_lower_resources(struct ir_shader *routine, const struct cpu_resources *resources)
{
    return ir_lower(routine, NULL, lower, (void *)resources);
}
