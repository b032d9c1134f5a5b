/* Makes assumptions about descriptors from an example, and checks them against other bindings. */
#include "cpu/shader/example.h"

#include "cpu/shader/routines.h"

/* Fails unless the address is a constant distance into a bound set. */
static bool find_place(const struct ir_builder *b, ir_ref address, struct cpu_descriptor_place *place)
{
    const struct ir_instr *instr = ir_get(b, address);
    for (; instr->op == IR_OP_IADD && ir_is_const(b, instr->src[1]); instr = ir_get(b, instr->src[0]))
        place->offset += ir_get(b, instr->src[1])->value;
    if (instr->op != IR_OP_LOAD_GLOBAL || !(instr->memory.access & IR_ACCESS_SPECULATE))
        return false;
    place->set = (ir_get(b, instr->src[1])->value - offsetof(struct cpu_sets, sets)) / sizeof(uint64_t);
    return true;
}

static const struct cpu_image_descriptor *descriptor_at(const struct cpu_bindings *bindings,
                                                        struct cpu_descriptor_place place)
{
    return (const struct cpu_image_descriptor *)(bindings->sets->sets[place.set] + place.offset);
}

/* Fills in what these bindings have at the places. Fails for a descriptor that was never written. */
static bool observe(struct cpu_assumption *assumption, const struct cpu_bindings *bindings)
{
    const struct cpu_texture *texture = descriptor_at(bindings, assumption->image)->texture;
    if (!texture)
        return false;
    assumption->table = texture->table;
    if (!assumption->has_sampler)
        return true;
    const struct cpu_sampler_state *sampler = descriptor_at(bindings, assumption->sampler)->sampler;
    if (sampler)
        assumption->key = sampler->key;
    return sampler;
}

static bool is_same_place(struct cpu_descriptor_place one, struct cpu_descriptor_place other)
{
    return one.set == other.set && one.offset == other.offset;
}

const struct cpu_assumption *cpu_assume(const struct ir_builder *b, const struct cpu_example *example, ir_ref image,
                                        ir_ref sampler)
{
    struct cpu_assumption new = {.has_sampler = sampler};
    struct cpu_assumptions *all = example->assumptions;
    if (all->uses == CPU_MAX_INLINED_CALLS || !find_place(b, image, &new.image) ||
        (sampler && !find_place(b, sampler, &new.sampler)) || !observe(&new, example->bindings) ||
        new.table->view.live_blocks)
        return NULL;

    all->uses++;
    for (const struct cpu_assumption *old = all->items; old < all->items + all->count; old++) {
        if (is_same_place(old->image, new.image) && is_same_place(old->sampler, new.sampler) &&
            old->has_sampler == new.has_sampler)
            return old;
    }
    all->items[all->count] = new;
    return &all->items[all->count++];
}

bool cpu_assumptions_hold(const struct cpu_assumptions *assumptions, const struct cpu_bindings *bindings)
{
    for (uint32_t i = 0; i < assumptions->count; i++) {
        const struct cpu_assumption *assumed = &assumptions->items[i];
        struct cpu_assumption seen = *assumed;
        if (!observe(&seen, bindings) || seen.table != assumed->table || seen.key.bits != assumed->key.bits)
            return false;
    }
    return true;
}
