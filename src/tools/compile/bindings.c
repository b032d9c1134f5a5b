/* Makes up the descriptor set layouts that a pipeline's code implies. */
#include <stdlib.h>

#include "tools/compile/tool.h"

/* What an array gets whose index is not constant. */
enum { INDEXED_COUNT = 64, MAX_COUNT = 1 << 16 };

struct binding_list {
    ARRAY(struct offline_binding) uses;
};

static VkDescriptorType descriptor_type(const struct ir_instr *user, unsigned source)
{
    switch (user->op) {
    case IR_OP_LOAD_UBO: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case IR_OP_TEX:
        if (user->src[0] == user->src[1])
            return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        return source ? VK_DESCRIPTOR_TYPE_SAMPLER : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case IR_OP_TEX_FETCH:
    case IR_OP_IMAGE_SIZE:
    case IR_OP_IMAGE_LEVELS:
    case IR_OP_IMAGE_SAMPLES:
    case IR_OP_IMAGE_LOAD:
    case IR_OP_IMAGE_STORE:
    case IR_OP_IMAGE_ATOMIC: break;
    default: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    }
    bool storage = user->op == IR_OP_IMAGE_LOAD || user->op == IR_OP_IMAGE_STORE || user->op == IR_OP_IMAGE_ATOMIC;
    if (user->image.dim == IR_DIM_SUBPASS || user->image.dim == IR_DIM_SUBPASS_MS)
        return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (user->image.dim == IR_DIM_BUFFER)
        return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static void add_uses(struct arena *arena, struct binding_list *list, const struct ir_function *function)
{
    ir_for_each (ref, function) {
        const struct ir_instr *user = &function->code.items[ref];
        for (unsigned i = 0; i < user->num_srcs; i++) {
            const struct ir_instr *descriptor = &function->code.items[user->src[i]];
            if (descriptor->op != IR_OP_DESCRIPTOR)
                continue;
            const struct ir_instr *index = &function->code.items[descriptor->src[0]];
            uint32_t count = index->op == IR_OP_LOAD_CONST ? MIN(index->value + 1, MAX_COUNT) : INDEXED_COUNT;
            VkDescriptorSetLayoutBinding layout = {descriptor->descriptor.binding, descriptor_type(user, i), count,
                                                   VK_SHADER_STAGE_ALL};
            array_push(arena, &list->uses, (struct offline_binding){descriptor->descriptor.set, layout});
        }
    }
}

static int compare_bindings(const void *first, const void *second)
{
    const struct offline_binding *x = first, *y = second;
    uint64_t left = (uint64_t)x->set << 32 | x->layout.binding, right = (uint64_t)y->set << 32 | y->layout.binding;
    return (left > right) - (left < right);
}

/* A size query alone looks like the use of a sampled image or a storage buffer, so any other use knows better. */
static VkDescriptorType merge_types(VkDescriptorType known, VkDescriptorType other)
{
    if (known == VK_DESCRIPTOR_TYPE_SAMPLER || other == VK_DESCRIPTOR_TYPE_SAMPLER)
        return known == other ? known : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    bool is_guess = known == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE || known == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
                    known == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    return is_guess && other != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? other : known;
}

void tool_find_bindings(struct arena *arena, struct offline_pipeline *pipeline)
{
    struct binding_list list = {0};
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (pipeline->stages[stage])
            add_uses(arena, &list, &pipeline->stages[stage]->main);
    }
    if (!list.uses.count)
        return;

    struct offline_binding *last = list.uses.items;
    qsort(last, list.uses.count, sizeof *last, compare_bindings);
    array_for_each (use, &list.uses) {
        if (compare_bindings(use, last))
            *++last = *use;
        last->layout.descriptorType = merge_types(last->layout.descriptorType, use->layout.descriptorType);
        last->layout.descriptorCount = MAX(last->layout.descriptorCount, use->layout.descriptorCount);
    }
    pipeline->bindings = list.uses.items;
    pipeline->binding_count = last + 1 - list.uses.items;
}
