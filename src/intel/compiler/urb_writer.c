/* Builds accesses to the unified return buffer. */
#include "intel/compiler/urb_writer.h"

#include "compiler/ir/io.h"
#include "intel/compiler/lower.h"

enum { BASE_LIMIT = 2048 }; /* of a message's descriptor */

static struct intel_urb_slot fold_offset(struct ir_builder *b, struct intel_urb_slot slot)
{
    if (slot.offset && ir_is_const(b, slot.offset))
        slot = (struct intel_urb_slot){slot.handle, IR_NONE, slot.base + ir_get(b, slot.offset)->value, slot.is_input};
    if (slot.base < BASE_LIMIT)
        return slot;
    return (struct intel_urb_slot){
        slot.handle, slot.offset ? ir_iadd_imm(b, slot.offset, slot.base) : ir_imm32(b, slot.base), 0, slot.is_input};
}

void intel_urb_flush(struct intel_urb_writer *writer)
{
    const ir_ref *values = writer->values;
    if (writer->slot.handle)
        ir_intel_store_urb(writer->b, writer->slot.handle, writer->slot.offset, IR_NONE, values[0], values[1],
                           values[2], values[3], writer->slot.base);
    *writer = (struct intel_urb_writer){writer->b};
}

void intel_urb_write(struct intel_urb_writer *writer, struct intel_urb_slot slot, unsigned component, ir_ref value)
{
    slot = fold_offset(writer->b, slot);
    if (slot.handle != writer->slot.handle || slot.offset != writer->slot.offset || slot.base != writer->slot.base)
        intel_urb_flush(writer);
    writer->slot = slot;
    writer->values[component] = value;
}

static ir_ref read_slot(struct ir_builder *b, struct intel_urb_slot slot, unsigned components)
{
    slot = fold_offset(b, slot);
    return slot.is_input ? ir_intel_load_urb_input(b, slot.handle, slot.offset, slot.base)
                         : ir_intel_load_urb(b, components, slot.handle, slot.offset, slot.base);
}

ir_ref intel_urb_read(struct ir_builder *b, struct intel_urb_slot slot, unsigned component)
{
    return ir_extract(b, read_slot(b, slot, component + 1), component);
}

void intel_urb_write_dword(struct intel_urb_writer *writer, ir_ref handle, ir_ref dword, ir_ref value)
{
    struct ir_builder *b = writer->b;
    ir_ref offset = ir_ushr_imm(b, dword, 2), component = ir_iand_imm(b, dword, 3);
    if (ir_is_const(b, component)) {
        intel_urb_write(writer, (struct intel_urb_slot){handle, offset}, ir_get(b, component)->value, value);
        return;
    }
    intel_urb_flush(writer);
    ir_ref mask = ir_ishl(b, ir_imm32(b, BIT(INTEL_URB_MASK_SHIFT)), component);
    ir_intel_store_urb(b, handle, offset, mask, value, value, value, value, 0);
}

ir_ref intel_urb_read_dword(struct ir_builder *b, ir_ref handle, ir_ref dword, bool is_input)
{
    ir_ref offset = ir_ushr_imm(b, dword, 2), component = ir_iand_imm(b, dword, 3);
    if (ir_is_const(b, component))
        return intel_urb_read(b, (struct intel_urb_slot){handle, offset, 0, is_input}, ir_get(b, component)->value);
    ir_ref whole = read_slot(b, (struct intel_urb_slot){handle, offset, 0, is_input}, 4),
           value = ir_extract(b, whole, 0);
    for (unsigned i = 1; i < 4; i++) {
        ir_ref other = ir_extract(b, whole, i);
        value = ir_bcsel(b, ir_ieq_imm(b, component, i), other, value);
    }
    return value;
}

ir_ref intel_urb_access(struct intel_urb_writer *writer, struct intel_urb_slot slot, unsigned dword,
                        const struct ir_instr *instr)
{
    ir_ref offset = instr->src[IR_IO_OFFSET];
    if (offset)
        slot.offset = slot.offset ? ir_iadd(writer->b, slot.offset, offset) : offset;
    slot.base += dword / 4;
    if (instr->op != IR_OP_STORE_OUTPUT)
        return intel_urb_read(writer->b, slot, dword % 4);
    intel_urb_write(writer, slot, dword % 4, instr->src[IR_IO_VALUE]);
    return IR_REMOVE;
}

ir_ref intel_urb_access_vertex(struct intel_urb_writer *writer, const struct intel_interface *interface,
                               struct intel_urb_slot vertex, const struct ir_instr *instr)
{
    unsigned places[2], count = intel_vertex_places(interface, instr->io.slot, instr->io.component, places);
    ir_ref result = instr->components ? ir_imm32(writer->b, 0) : IR_REMOVE;
    for (unsigned i = 0; i < count; i++)
        result = intel_urb_access(writer, vertex, places[i], instr);
    return result;
}

static ir_ref lower_in_dwords(struct ir_builder *b, struct ir_instr instr, ir_lowering *lower, void *data)
{
    ir_ref sources[IR_IO_VALUE + 1];
    if (instr.op == IR_OP_STORE_OUTPUT) {
        instr.src = memcpy(sources, instr.src, sizeof sources);
        ir_ref value = sources[IR_IO_VALUE];
        sources[IR_IO_VALUE] = ir_get(b, value)->bit_size == 1 ? ir_b2i(b, 32, value) : ir_u2u(b, 32, value);
    }
    ir_ref result = lower(b, &instr, data);
    if (instr.op != IR_OP_LOAD_OUTPUT || result == IR_KEEP)
        return result;
    return instr.bit_size == 1 ? ir_ine_imm(b, result, 0) : ir_u2u(b, instr.bit_size, result);
}

void intel_urb_lower(struct ir_rewrite *rewrite, struct intel_urb_writer *writer, ir_lowering *lower, void *data)
{
    struct ir_builder *b = &rewrite->b;
    bool may_have_stored = false;
    ir_for_each (ref, &rewrite->old) {
        const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
        bool stores = old->op == IR_OP_STORE_OUTPUT || old->op == IR_OP_STORE_TASK_PAYLOAD;
        bool reads_back = old->op == IR_OP_LOAD_OUTPUT ||
                          (old->op == IR_OP_LOAD_TASK_PAYLOAD && b->shader->info.stage == IR_STAGE_TASK);
        if (reads_back || (!stores && ir_has_trait(old, IR_TRAIT_FLOW | IR_TRAIT_EFFECT)))
            intel_urb_flush(writer);
        may_have_stored |= stores || old->op == IR_OP_LOOP;
        ir_ref lowered = IR_KEEP;
        if (!ir_has_trait(old, IR_TRAIT_FLOW | IR_TRAIT_ALU) && !b->unreachable) {
            struct ir_instr instr = ir_rewrite_mapped(rewrite, ref);
            b->flags = 0;
            if (instr.op == IR_OP_BARRIER && may_have_stored)
                ir_intel_fence_urb(b);
            lowered = lower_in_dwords(b, instr, lower, data);
        }
        if (lowered == IR_KEEP)
            ir_rewrite_copy(rewrite, ref);
        else if (lowered != IR_REMOVE)
            rewrite->map[ref] = lowered;
    }
    intel_urb_flush(writer);
}
