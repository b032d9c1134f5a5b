/* Selects messages to the unified return buffer. Each serves eight lanes, whatever the thread's width. */
#include "intel/compiler/selector.h"
#include "intel/hw/layouts.h"

enum { HANDLE, OFFSET, MASK, FIRST_COMPONENT }; /* the sources */

static struct mir_operand new_eights(struct intel_selector *s, unsigned count)
{
    return intel_modified(intel_new_run(s, count * s->program->width), INTEL_PER_LANE);
}

static struct mir_operand pack(struct intel_selector *s, const struct mir_operand *parts, unsigned count)
{
    if (s->program->width == INTEL_MIN_WIDTH)
        return intel_collect(s, parts, count);
    struct mir_operand run = new_eights(s, count);
    intel_append(s, INTEL_MIR_PACK_EIGHTS, mir_flagged(run, MIR_EARLY), count, parts);
    return run;
}

/* `mask` and `data` may be undefined. */
static struct mir_instr *send(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand response,
                              struct mir_operand mask, struct mir_operand data)
{
    struct intel_urb_message desc = {.operation = data.kind ? INTEL_URB_WRITE : INTEL_URB_READ,
                                     .offset = instr->attr[0],
                                     .has_masks = mask.kind,
                                     .has_offsets = instr->src[OFFSET],
                                     .has_header = true};
    struct mir_operand header[3] = {intel_part(s, instr->src[HANDLE], 0)};
    if (desc.has_offsets)
        header[1] = intel_part(s, instr->src[OFFSET], 0);
    header[1 + desc.has_offsets] = mask;
    struct mir_operand uses[3] = {pack(s, header, 1 + desc.has_offsets + desc.has_masks), data};
    struct mir_instr *sent = intel_append(s, INTEL_MIR(INTEL_OP_SEND), response, ARRAY_SIZE(uses), uses);
    sent->attr[INTEL_ATTR_DESCRIPTOR] = intel_urb_message_bits(&desc);
    sent->attr[INTEL_ATTR_FUNCTION] = INTEL_UNIT_URB;
    return sent;
}

static void select_load(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    bool is_narrow = s->program->width == INTEL_MIN_WIDTH;
    struct mir_operand response = (is_narrow ? intel_new_vector : new_eights)(s, instr->components);
    /* The first eight lanes are answered before the next eight ask. */
    send(s, instr, is_narrow ? response : mir_flagged(response, MIR_EARLY), (struct mir_operand){0},
         (struct mir_operand){0});
    struct mir_operand *parts = intel_define_parts(s, ref, instr->components);
    for (unsigned i = 0; i < instr->components; i++) {
        parts[i] = is_narrow ? mir_part(response, i, 1) : intel_new_vector(s, 1);
        if (!is_narrow)
            intel_append(s, INTEL_MIR_UNPACK_EIGHTS, parts[i], 1, &response)->attr[INTEL_ATTR_COMPONENT] = i;
    }
}

static void select_store(struct intel_selector *s, const struct ir_instr *instr)
{
    struct mir_operand data[4], mask = {0};
    unsigned present = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(data); i++) {
        ir_ref value = instr->src[FIRST_COMPONENT + i];
        data[i] = value ? intel_part(s, value, 0) : intel_immediate(0, INTEL_UD);
        present |= value ? BIT(i) : 0;
    }
    if (instr->src[MASK])
        mask = intel_part(s, instr->src[MASK], 0);
    else if (present != bit_mask(ARRAY_SIZE(data)))
        mask = intel_immediate(present << INTEL_URB_MASK_SHIFT, INTEL_UD);
    send(s, instr, (struct mir_operand){0}, mask, pack(s, data, log2_floor(present) + 1))->flags = MIR_EFFECT;
}

bool intel_select_urb(struct intel_selector *s, ir_ref ref)
{
    switch (intel_ir(s, ref)->op) {
    case IR_OP_INTEL_LOAD_URB_INPUT:
    case IR_OP_INTEL_LOAD_URB: select_load(s, ref); return true;
    case IR_OP_INTEL_STORE_URB: select_store(s, intel_ir(s, ref)); return true;
    case IR_OP_INTEL_FENCE_URB:
        intel_send_fence(s, INTEL_UNIT_URB,
                         intel_urb_message_bits(&(struct intel_urb_message){INTEL_URB_FENCE, .has_header = true}));
        intel_wait_for_messages(s);
        return true;
    default: return false;
    }
}
