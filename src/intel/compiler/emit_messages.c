/* Emits sends: those that were selected, and those for spills, the barrier and the end of the thread. */
#include "intel/compiler/emitter.h"
#include "intel/compiler/lower.h"

enum { DESCRIPTOR_DWORD = 2 }; /* of a0 */
enum { THREAD_COUNT_BYTE = 11, BARRIER_COUNTS_BYTE = 10 };

static const struct intel_lanes ONE_REGISTER = {0, INTEL_GRF_DWORDS, true};

/* Some registers of a message; none has the count 0. */
struct part {
    unsigned first, count;
};

static struct intel_operand part_operand(struct part part)
{
    return part.count ? intel_grf(part.first * INTEL_GRF_BYTES, INTEL_UD, 0) : intel_arf(INTEL_ARF_NULL, 0, INTEL_UD);
}

static struct part find_part(const struct intel_emitter *e, struct mir_operand operand, struct intel_lanes lanes)
{
    if (operand.kind == MIR_UNDEFINED)
        return (struct part){0};
    if (operand.file == INTEL_VECTOR_FILE)
        return (struct part){intel_place(e, operand, lanes).number, operand.size * lanes.count / INTEL_GRF_DWORDS};
    struct part whole = {intel_place(e, operand, INTEL_ONE_LANE).number, DIV_ROUND_UP(operand.size, INTEL_GRF_DWORDS)};
    if (!(operand.modifiers & INTEL_PER_LANE))
        return whole;
    return (struct part){whole.first + whole.count * lanes.first / e->program->width,
                         whole.count * lanes.count / e->program->width};
}

static struct intel_inst *add_send(struct intel_emitter *e, struct intel_lanes lanes, enum intel_unit unit,
                                   uint32_t desc, struct part response, struct part payload, struct part data)
{
    struct intel_line *line = intel_add_line(e, INTEL_OP_SEND, lanes);
    line->length = payload.count;
    line->data_length = data.count;
    line->response_length = response.count;
    struct intel_inst *inst = &line->inst;
    inst->function = unit;
    inst->dst = part_operand(response);
    inst->src[0] = part_operand(payload);
    inst->src[1] = part_operand(data);
    inst->desc =
        desc | intel_message_bits(&(struct intel_message){.response_length = response.count, .length = payload.count});
    inst->ex_desc = intel_extended_message_bits(&(struct intel_extended_message){.data_length = data.count});
    return inst;
}

/* A surface's handle reaches the message through a0, with the unit and the length of the data. An undefined handle
 * stands for the thread's scratch surface. */
static void load_descriptor(struct intel_emitter *e, struct mir_operand handle, uint32_t beyond, enum intel_unit unit,
                            struct part data)
{
    uint32_t bits =
        beyond | unit | intel_extended_message_bits(&(struct intel_extended_message){.data_length = data.count});
    struct mir_operand *held = &e->descriptor_handle;
    if (e->has_descriptor && e->descriptor_bits == bits && intel_is_same(*held, handle))
        return;
    e->has_descriptor = true;
    e->descriptor_bits = bits;
    *held = handle;

    struct intel_operand a0 = intel_arf(INTEL_ARF_ADDRESS, DESCRIPTOR_DWORD * 4, INTEL_UD);
    if (handle.kind == MIR_CONSTANT) {
        intel_add_mov(e, INTEL_ONE_LANE, a0, intel_imm(handle.constant + bits, INTEL_UD));
        return;
    }
    if (handle.kind == MIR_UNDEFINED) {
        uint32_t surface =
            intel_extended_message_bits(&(struct intel_extended_message){.bindless_surface = bit_mask(20)});
        intel_add_alu(e, INTEL_OP_AND, INTEL_ONE_LANE, a0, intel_grf(INTEL_ARGUMENT_SCRATCH * 4, INTEL_UD, 0),
                      intel_imm(surface, INTEL_UD));
    }
    intel_add_alu(e, INTEL_OP_ADD, INTEL_ONE_LANE, a0, handle.kind ? intel_place(e, handle, INTEL_ONE_LANE) : a0,
                  intel_imm(bits, INTEL_UD));
}

static void use_descriptor(struct intel_inst *send)
{
    send->ex_desc_in_a0 = true;
    send->ex_desc = DESCRIPTOR_DWORD;
}

/* Pixels reach a render target in the order of their primitives, which `sendc` waits for. */
static void finish_output(struct intel_inst *send, const struct mir_instr *instr)
{
    send->opcode = send->function == INTEL_UNIT_RENDER_CACHE ? INTEL_OP_SENDC : INTEL_OP_SEND;
    send->ex_desc |= instr->attr[INTEL_ATTR_EXTENDED];
    send->predicate = instr->attr[INTEL_ATTR_CONTROLS] & INTEL_PREDICATED ? INTEL_PRED_NORMAL : INTEL_PRED_NONE;
}

/* A typed message says which half of 16 channels its eight are. */
static uint32_t typed_descriptor(uint32_t bits, struct intel_lanes lanes)
{
    struct intel_typed_message desc = intel_unpack_typed_message(&bits);
    bool is_high = lanes.first & INTEL_GRF_DWORDS;
    desc.first = is_high == (desc.operation == INTEL_TYPED_ATOMIC);
    desc.second = desc.operation == INTEL_TYPED_ATOMIC ? desc.second : is_high;
    return intel_typed_message_bits(&desc);
}

static void fill_sampler_header(struct intel_emitter *e, const struct mir_instr *instr)
{
    enum { CONTROLS_DWORD = 2, SAMPLER_DWORD };
    struct intel_operand controls = intel_place(e, instr->uses[INTEL_USE_CONTROLS], INTEL_ONE_LANE);
    struct intel_operand base = intel_place(e, instr->uses[INTEL_USE_SAMPLER], INTEL_ONE_LANE);
    if (!e->has_controls || e->controls != controls.immediate)
        intel_add_mov(e, INTEL_ONE_LANE, intel_header_dword(e, CONTROLS_DWORD), controls);
    e->has_controls = true;
    e->controls = controls.immediate;
    if (base.file == INTEL_IMM)
        intel_add_mov(e, INTEL_ONE_LANE, intel_header_dword(e, SAMPLER_DWORD), base);
    else
        intel_add_alu(e, INTEL_OP_ADD, INTEL_ONE_LANE, intel_header_dword(e, SAMPLER_DWORD), base,
                      intel_place(e, instr->uses[INTEL_USE_SAMPLER + 1], INTEL_ONE_LANE));
}

void intel_emit_send(struct intel_emitter *e, const struct mir_instr *instr)
{
    enum intel_unit unit = instr->attr[INTEL_ATTR_FUNCTION];
    bool has_surface = instr->uses[2].kind != MIR_UNDEFINED || instr->attr[INTEL_ATTR_CONTROLS] & INTEL_IN_SCRATCH;
    bool is_typed = unit == INTEL_UNIT_DATA_CACHE_1;
    bool in_eights =
        is_typed || unit == INTEL_UNIT_URB ||
        (unit == INTEL_UNIT_SAMPLER && intel_unpack_sampler_message(&instr->attr[INTEL_ATTR_DESCRIPTOR]).width == 1);
    if (instr->num_uses == INTEL_USES_WITH_HEADER)
        fill_sampler_header(e, instr);
    intel_for_each_piece (lanes, e, instr, in_eights ? 8u : e->piece) {
        uint32_t desc =
            is_typed ? typed_descriptor(instr->attr[INTEL_ATTR_DESCRIPTOR], lanes) : instr->attr[INTEL_ATTR_DESCRIPTOR];
        struct part response = instr->num_defs ? find_part(e, instr->defs[0], lanes) : (struct part){0};
        struct part data = find_part(e, instr->uses[1], lanes);
        if (has_surface)
            load_descriptor(e, instr->uses[2], instr->attr[INTEL_ATTR_EXTENDED], unit, data);
        struct intel_inst *send = add_send(e, lanes, unit, desc, response, find_part(e, instr->uses[0], lanes), data);
        if (has_surface)
            use_descriptor(send);
        else
            finish_output(send, instr);
    }
}

void intel_emit_spill(struct intel_emitter *e, struct mir_operand slot, struct mir_operand vector, bool stores)
{
    assert(vector.file == INTEL_VECTOR_FILE);
    struct intel_lsc_message desc = {.operation = stores ? INTEL_LSC_STORE : INTEL_LSC_LOAD,
                                     .address_size = INTEL_LSC_ADDRESS_32,
                                     .data_size = INTEL_LSC_DATA_32,
                                     .space = INTEL_LSC_SPACE_SURFACE};
    struct intel_operand addresses = intel_grf(e->spare_grf * INTEL_GRF_BYTES, INTEL_UD, 1);
    const struct part none = {0}, payload = {e->spare_grf, e->piece / INTEL_GRF_DWORDS};
    for (unsigned i = 0; i < vector.size; i++) {
        uint32_t offset = e->program->spill_offset + (mir_slot(&e->program->mir, &slot) + i) * e->program->width * 4;
        for (struct intel_lanes lanes = {0, e->piece}; lanes.first < e->program->width; lanes.first += lanes.count) {
            struct part value = find_part(e, mir_part(vector, i, 1), lanes);
            intel_add_alu(e, INTEL_OP_SHL, lanes, addresses, intel_lane_numbers(e, lanes), intel_imm(2, INTEL_UD));
            intel_add_alu(e, INTEL_OP_ADD, lanes, addresses, addresses, intel_imm(offset, INTEL_UD));
            load_descriptor(e, (struct mir_operand){0}, 0, INTEL_UNIT_UNTYPED, stores ? value : none);
            use_descriptor(add_send(e, lanes, INTEL_UNIT_UNTYPED, intel_lsc_message_bits(&desc), stores ? none : value,
                                    payload, stores ? value : none));
        }
    }
}

void intel_add_sync(struct intel_emitter *e, enum intel_sync function)
{
    struct intel_operand null = intel_arf(INTEL_ARF_NULL, 0, INTEL_UB);
    intel_add_alu(e, INTEL_OP_SYNC, INTEL_ONE_LANE, null, null, null)->function = function;
}

/* Every thread of the group both produces and consumes. */
void intel_emit_barrier(struct intel_emitter *e)
{
    unsigned message = e->spare_grf * INTEL_GRF_BYTES;
    intel_add_mov(e, ONE_REGISTER, intel_grf(message, INTEL_UD, 1), intel_imm(0, INTEL_UD));
    intel_add_mov(e, (struct intel_lanes){0, 2, true}, intel_grf(message + BARRIER_COUNTS_BYTE, INTEL_UB, 1),
                  intel_grf(THREAD_COUNT_BYTE, INTEL_UB, 0));
    uint32_t desc = intel_gateway_message_bits(&(struct intel_gateway_message){.operation = INTEL_GATEWAY_BARRIER});
    add_send(e, ONE_REGISTER, INTEL_UNIT_GATEWAY, desc, (struct part){0}, (struct part){e->spare_grf, 1},
             (struct part){0});
    intel_add_sync(e, INTEL_SYNC_BARRIER);
}

/* The last message must leave from the top registers. Copying from its end lets the two places overlap. */
static struct part raise_part(struct intel_emitter *e, struct part part, unsigned lowest, unsigned end)
{
    if (!part.count || part.first >= lowest)
        return part;
    const unsigned distance = end - part.count - part.first;
    for (unsigned left = part.count; left;) {
        unsigned step = MIN(left, distance > 1 ? 2 : 1), from = part.first + (left -= step);
        intel_add_mov(e, (struct intel_lanes){0, step * INTEL_GRF_DWORDS, true},
                      intel_grf((from + distance) * INTEL_GRF_BYTES, INTEL_UD, 1),
                      intel_grf(from * INTEL_GRF_BYTES, INTEL_UD, 1));
    }
    return (struct part){end - part.count, part.count};
}

void intel_emit_end(struct intel_emitter *e, const struct mir_instr *instr)
{
    const struct part none = {0};
    struct intel_lanes lanes = instr->num_uses ? (struct intel_lanes){0, e->piece} : ONE_REGISTER;
    struct part payload = instr->num_uses ? find_part(e, instr->uses[0], lanes) : (struct part){0, 1};
    struct part data = instr->num_uses ? find_part(e, instr->uses[1], lanes) : none;
    /* Two errata: a thread may not end before its writes that bypass L1, or with anything in the accumulator. */
    if (e->program->bypasses_l1) {
        struct intel_lsc_fence fence = {INTEL_LSC_FENCE, INTEL_LSC_ADDRESS_32, INTEL_LSC_SCOPE_TILE,
                                        INTEL_LSC_FLUSH_WAIT_ONLY};
        add_send(e, INTEL_ONE_LANE, INTEL_UNIT_UNTYPED, intel_lsc_fence_bits(&fence), (struct part){e->spare_grf, 1},
                 (struct part){0, 1}, none);
        intel_add_sync(e, INTEL_SYNC_ALL_WRITES);
    }
    if (e->used_accumulator)
        intel_add_mov(e, (struct intel_lanes){0, 16, true}, intel_arf(INTEL_ARF_ACCUMULATOR, 0, INTEL_F),
                      intel_imm(0, INTEL_F));
    data = raise_part(
        e, data, INTEL_FIRST_EOT_GRF + (data.first + data.count + payload.count > INTEL_GRF_COUNT ? payload.count : 0),
        INTEL_GRF_COUNT);
    payload =
        raise_part(e, payload, INTEL_FIRST_EOT_GRF,
                   data.count && data.first >= INTEL_FIRST_EOT_GRF + payload.count ? data.first : INTEL_GRF_COUNT);
    uint32_t end = intel_gateway_message_bits(&(struct intel_gateway_message){.operation = INTEL_GATEWAY_END});
    struct intel_inst *send =
        add_send(e, lanes, instr->num_uses ? instr->attr[INTEL_ATTR_FUNCTION] : INTEL_UNIT_GATEWAY,
                 instr->num_uses ? instr->attr[INTEL_ATTR_DESCRIPTOR] : end, none, payload, data);
    finish_output(send, instr);
    send->end_of_thread = true;
}
