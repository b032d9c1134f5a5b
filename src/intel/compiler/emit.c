/* From allocated machine IR to hardware instructions: operands get their regions, and wide operations are cut up. */
#include "intel/compiler/emitter.h"

enum { EIGHT_LANE_NUMBERS = 0x76543210 };

struct intel_line *intel_add_line(struct intel_emitter *e, enum intel_opcode opcode, struct intel_lanes lanes)
{
    struct intel_line *line = array_add(e->assembly.arena, &e->assembly.lines);
    *line = (struct intel_line){.inst = {opcode, lanes.count, lanes.no_mask ? 0 : lanes.first, lanes.no_mask}};
    return line;
}

struct intel_inst *intel_add_alu(struct intel_emitter *e, enum intel_opcode opcode, struct intel_lanes lanes,
                                 struct intel_operand dst, struct intel_operand x, struct intel_operand y)
{
    struct intel_inst *inst = &intel_add_line(e, opcode, lanes)->inst;
    inst->dst = dst;
    inst->dst.hstride = MAX(dst.vstride, 1);
    inst->src[0] = x;
    inst->src[1] = y;
    if (lanes.count == 1)
        inst->src[0].vstride = inst->src[1].vstride = 0;
    return inst;
}

struct intel_operand intel_place(const struct intel_emitter *e, struct mir_operand operand, struct intel_lanes lanes)
{
    enum intel_type type = operand.modifiers & INTEL_TYPE_MASK;
    if (operand.kind == MIR_CONSTANT)
        return intel_imm(operand.constant, type);
    if (operand.file == INTEL_ARCHITECTURE_FILE)
        return intel_arf(operand.reg, 0, type);
    unsigned byte = operand.reg * 4, stride = 4 / intel_type_size(type);
    if (operand.file == INTEL_VECTOR_FILE)
        byte = (e->first_vector_grf + lanes.first / INTEL_BANK_LANES * e->bank_grfs) * INTEL_GRF_BYTES +
               (operand.reg * e->piece + lanes.first % INTEL_BANK_LANES) * 4;
    else if (operand.file == INTEL_SCALAR_FILE)
        byte += e->first_scalar_grf * INTEL_GRF_BYTES;
    if (operand.modifiers & INTEL_PER_LANE)
        byte += lanes.first * 4;
    else if (operand.file != INTEL_VECTOR_FILE)
        stride = 0;
    struct intel_operand placed = intel_grf(byte + (operand.modifiers & INTEL_HIGH_WORD ? 2 : 0), type, stride);
    placed.negate = !!(operand.modifiers & INTEL_NEGATE);
    placed.absolute = !!(operand.modifiers & INTEL_ABSOLUTE);
    return placed;
}

static void apply_controls(struct intel_inst *inst, unsigned controls)
{
    inst->predicate = controls & INTEL_PREDICATED ? INTEL_PRED_NORMAL : INTEL_PRED_NONE;
    inst->invert = !!(controls & INTEL_INVERTED);
    inst->saturate = !!(controls & INTEL_SATURATED);
}

static void emit_alu(struct intel_emitter *e, const struct mir_instr *instr)
{
    /* Conversions between halves and floats take eight lanes at most. */
    bool mixed = ((instr->defs[0].modifiers & INTEL_TYPE_MASK) == INTEL_HF) !=
                 ((instr->uses[0].modifiers & INTEL_TYPE_MASK) == INTEL_HF);
    intel_for_each_piece (lanes, e, instr, mixed ? 8u : e->piece) {
        struct intel_operand sources[3] = {0}, dst = intel_place(e, instr->defs[0], lanes);
        for (unsigned i = 0; i < instr->num_uses; i++)
            sources[i] = intel_place(e, instr->uses[i], lanes);
        /* The first two sources of a ternary instruction have no vertical stride of 2. */
        for (unsigned i = 0; instr->num_uses == 3 && i < 2; i++) {
            if (sources[i].vstride == 2 && lanes.count > 1) {
                sources[i].vstride = 8;
                sources[i].width = 4;
                sources[i].hstride = 2;
            }
        }
        if (dst.file == INTEL_GRF && lanes.count == 1)
            dst.vstride = 4 / intel_type_size(dst.type);
        struct intel_inst *inst = intel_add_alu(e, instr->op - MIR_FIRST_TARGET_OP, lanes, dst, sources[0], sources[1]);
        inst->src[2] = sources[2];
        inst->condition = instr->attr[INTEL_ATTR_CONDITION];
        inst->function = instr->attr[INTEL_ATTR_FUNCTION];
        apply_controls(inst, instr->attr[INTEL_ATTR_CONTROLS]);
    }
}

static void emit_copy(struct intel_emitter *e, struct mir_operand to, struct mir_operand from)
{
    to.modifiers = from.modifiers = INTEL_UD;
    struct mir_instr copy = {INTEL_MIR(INTEL_OP_MOV), .num_defs = 1, .num_uses = 1, .defs = &to, .uses = &from};
    copy.attr[INTEL_ATTR_CONTROLS] = to.file == INTEL_SCALAR_FILE ? INTEL_ONCE : 0;
    for (unsigned i = 0; i < to.size; i++, to.reg++, from.reg++)
        emit_alu(e, &copy);
}

static void emit_move(struct intel_emitter *e, struct mir_operand to, struct mir_operand from)
{
    if (to.kind == MIR_SLOT)
        intel_emit_spill(e, to, from, true);
    else if (from.kind == MIR_SLOT)
        intel_emit_spill(e, from, to, false);
    else
        emit_copy(e, to, from);
}

static void emit_swap(struct intel_emitter *e, const struct mir_instr *instr)
{
    struct mir_operand first = intel_typed(instr->defs[0], INTEL_UD), second = intel_typed(instr->defs[1], INTEL_UD);
    struct intel_operand spare = intel_grf(e->spare_grf * INTEL_GRF_BYTES, INTEL_UD, 1);
    struct mir_instr shape = {.attr[INTEL_ATTR_CONTROLS] = first.file == INTEL_SCALAR_FILE ? INTEL_ONCE : 0};
    intel_for_each_piece (lanes, e, &shape, e->piece) {
        intel_add_mov(e, lanes, spare, intel_place(e, first, lanes));
        intel_add_mov(e, lanes, intel_place(e, first, lanes), intel_place(e, second, lanes));
        intel_add_mov(e, lanes, intel_place(e, second, lanes), spare);
    }
}

static void emit_lane_number(struct intel_emitter *e, const struct mir_instr *instr)
{
    intel_for_each_piece (lanes, e, instr, e->piece)
        intel_add_alu(e, INTEL_OP_ADD, lanes, intel_place(e, instr->defs[0], lanes), intel_lane_numbers(e, lanes),
                      intel_place(e, instr->uses[0], lanes));
}

/* The accumulator holds eight wide integers: the product with the low word, which `mach` completes. */
static void emit_multiply_high(struct intel_emitter *e, const struct mir_instr *instr)
{
    e->used_accumulator = true;
    intel_for_each_piece (lanes, e, instr, 8u) {
        struct intel_operand dst = intel_place(e, instr->defs[0], lanes), x = intel_place(e, instr->uses[0], lanes);
        struct intel_operand word = intel_place(e, intel_typed(instr->uses[1], INTEL_UW), lanes);
        word.immediate &= UINT16_MAX;
        /* Only a write at the start of a register lines up with the accumulator's first channel. */
        struct intel_operand result = dst.byte ? intel_grf(e->spare_grf * INTEL_GRF_BYTES, dst.type, 1) : dst;
        intel_add_alu(e, INTEL_OP_MUL, lanes, intel_arf(INTEL_ARF_ACCUMULATOR, 0, dst.type), x, word);
        intel_add_alu(e, INTEL_OP_MACH, lanes, result, x, intel_place(e, instr->uses[1], lanes))->write_accumulator =
            true;
        if (dst.byte)
            intel_add_mov(e, lanes, dst, result);
    }
}

/* Each message finds its lanes of the first value, and then those of any second one. */
static struct intel_operand place_interleaved(const struct intel_emitter *e, struct mir_operand run, unsigned dword,
                                              struct intel_lanes lanes)
{
    unsigned values = MAX(run.size / (2 * e->program->width), 1), within = lanes.first % e->piece;
    unsigned pair = (lanes.first - within) * values + dword / 2 * e->piece + within;
    return intel_grf(intel_place(e, run, INTEL_ONE_LANE).number * INTEL_GRF_BYTES + pair * 8 + dword % 2 * 4, INTEL_UD,
                     2);
}

static struct intel_operand place_in_eights(const struct intel_emitter *e, struct mir_operand run, unsigned component,
                                            struct intel_lanes lanes)
{
    unsigned grf =
        intel_place(e, run, INTEL_ONE_LANE).number + lanes.first / INTEL_GRF_DWORDS * (run.size / e->program->width);
    return intel_grf((grf + component) * INTEL_GRF_BYTES, INTEL_UD, 1);
}

/* Where one component of a run is, in one of the two layouts above. */
typedef struct intel_operand component_place(const struct intel_emitter *e, struct mir_operand run, unsigned component,
                                             struct intel_lanes lanes);

static void emit_pack(struct intel_emitter *e, const struct mir_instr *instr, component_place *place)
{
    intel_for_each_piece (lanes, e, instr, 8u)
        for (unsigned i = 0; i < instr->num_uses; i++)
            intel_add_mov(e, lanes, place(e, instr->defs[0], i, lanes), intel_place(e, instr->uses[i], lanes));
}

static void emit_unpack(struct intel_emitter *e, const struct mir_instr *instr, component_place *place)
{
    intel_for_each_piece (lanes, e, instr, 8u)
        intel_add_mov(e, lanes, intel_place(e, instr->defs[0], lanes),
                      place(e, instr->uses[0], instr->attr[INTEL_ATTR_COMPONENT], lanes));
}

static void emit_pack_narrow(struct intel_emitter *e, const struct mir_instr *instr)
{
    unsigned grf = intel_place(e, instr->defs[0], INTEL_ONE_LANE).number;
    intel_for_each_piece (lanes, e, instr, e->piece)
        for (unsigned i = 0; i < instr->num_uses; i++)
            intel_add_mov(e, lanes, intel_grf(grf++ * INTEL_GRF_BYTES, instr->attr[0], 1),
                          intel_place(e, intel_typed(instr->uses[i], instr->attr[0]), lanes));
}

static void emit_spread(struct intel_emitter *e, const struct mir_instr *instr)
{
    intel_for_each_piece (lanes, e, instr, e->piece) {
        struct intel_operand source = intel_place(e, instr->uses[0], lanes);
        source.byte += 4 * instr->attr[0];
        source.width = instr->attr[1];
        source.vstride = instr->attr[2];
        intel_add_mov(e, lanes, intel_place(e, instr->defs[0], lanes), source);
    }
}

/* A vector of nibbles can only be added to words without gaps. */
static void emit_pixel(struct intel_emitter *e, const struct mir_instr *instr)
{
    static const uint32_t within_quads[] = {0x10101010, 0x11001100};
    const struct intel_lanes lanes = {0, e->program->width};
    const unsigned axis = instr->attr[INTEL_ATTR_COMPONENT];
    struct intel_operand words = intel_grf(e->spare_grf * INTEL_GRF_BYTES, INTEL_UW, 1);
    struct intel_operand origins = intel_place(e, intel_typed(instr->uses[0], INTEL_UW), lanes);
    origins.byte += 2 * axis;
    origins.width = 4;
    origins.vstride = 2;
    intel_add_alu(e, INTEL_OP_ADD, lanes, words, origins, intel_imm(within_quads[axis], INTEL_V));
    intel_add_mov(e, lanes, intel_place(e, instr->defs[0], lanes), words);
}

static bool ends_with(const struct intel_emitter *e, unsigned back, enum intel_opcode opcode)
{
    return e->assembly.lines.count >= back &&
           e->assembly.lines.items[e->assembly.lines.count - back].inst.opcode == opcode;
}

/* An empty second arm is dropped, and an `if` around nothing but a `break` becomes that, with the predicate. */
static bool shorten_if(struct intel_emitter *e)
{
    if (ends_with(e, 1, INTEL_OP_ELSE))
        array_last(&e->assembly.lines).inst.opcode = INTEL_OP_NOP;
    if (!ends_with(e, 3, INTEL_OP_IF) || !ends_with(e, 2, INTEL_OP_BREAK) || !ends_with(e, 1, INTEL_OP_NOP))
        return false;
    struct intel_line *lines = &array_last(&e->assembly.lines) - 2;
    if (lines[1].inst.predicate)
        return false;
    lines[0].inst.opcode = INTEL_OP_BREAK;
    lines[1].inst.opcode = INTEL_OP_NOP;
    return true;
}

static void emit_branch(struct intel_emitter *e, const struct mir_instr *instr)
{
    enum intel_opcode opcode = instr->op - MIR_FIRST_TARGET_OP;
    uint32_t label = instr->attr[INTEL_ATTR_LABEL];
    e->has_descriptor = e->has_controls = false;
    if (opcode == INTEL_OP_ENDIF && shorten_if(e))
        return;
    if ((opcode == INTEL_OP_JMPI || opcode == INTEL_OP_WHILE) && e->assembly.labels[label])
        intel_add_line(e, INTEL_OP_NOP, INTEL_ONE_LANE)->ends_turn = true;
    struct intel_lanes lanes = opcode == INTEL_OP_JMPI ? INTEL_ONE_LANE : (struct intel_lanes){0, e->program->width};
    struct intel_inst *inst = &intel_add_line(e, opcode, lanes)->inst;
    inst->jip = label;
    apply_controls(inst, instr->attr[INTEL_ATTR_CONTROLS]);
}

static void emit_instruction(struct intel_emitter *e, const struct mir_instr *instr)
{
    switch (instr->op) {
    case MIR_NOP:
    case MIR_EDGE:
    case MIR_COLLECT: break;
    case MIR_LABEL:
        e->assembly.labels[instr->attr[0]] = e->assembly.lines.count;
        e->has_descriptor = e->has_controls = false;
        break;
    case MIR_MOVE: emit_move(e, instr->defs[0], instr->uses[0]); break;
    case MIR_SWAP: emit_swap(e, instr); break;
    case INTEL_MIR_LANE_NUMBER: emit_lane_number(e, instr); break;
    case INTEL_MIR_MULTIPLY_HIGH: emit_multiply_high(e, instr); break;
    case INTEL_MIR_INTERLEAVE: emit_pack(e, instr, place_interleaved); break;
    case INTEL_MIR_DEINTERLEAVE: emit_unpack(e, instr, place_interleaved); break;
    case INTEL_MIR_PACK_EIGHTS: emit_pack(e, instr, place_in_eights); break;
    case INTEL_MIR_UNPACK_EIGHTS: emit_unpack(e, instr, place_in_eights); break;
    case INTEL_MIR_PACK_NARROW: emit_pack_narrow(e, instr); break;
    case INTEL_MIR_SPREAD: emit_spread(e, instr); break;
    case INTEL_MIR_PIXEL: emit_pixel(e, instr); break;
    case INTEL_MIR_PICK_LANE: intel_emit_pick_lane(e, instr); break;
    case INTEL_MIR_REDUCE: intel_emit_reduce(e, instr); break;
    case INTEL_MIR_SCAN: intel_emit_scan(e, instr); break;
    case INTEL_MIR_BARRIER: intel_emit_barrier(e); break;
    case INTEL_MIR_END: intel_emit_end(e, instr); break;
    case INTEL_MIR(INTEL_OP_SEND): intel_emit_send(e, instr); break;
    case INTEL_MIR(INTEL_OP_SYNC): intel_add_sync(e, instr->attr[INTEL_ATTR_FUNCTION]); break;
    default:
        if (intel_opcodes[instr->op - MIR_FIRST_TARGET_OP].format == INTEL_FORMAT_BRANCH)
            emit_branch(e, instr);
        else
            emit_alu(e, instr);
    }
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++)
        if (def->file == e->descriptor_handle.file && (unsigned)(e->descriptor_handle.reg - def->reg) < def->size)
            e->has_descriptor = false;
}

static bool needs_lane_numbers(const struct intel_program *program)
{
    return program->uses_lane_numbers || program->mir.usage[INTEL_VECTOR_FILE].slots;
}

/* The sampler reads the thread's identity from its header, which is in register 0. */
static void emit_prologue(struct intel_emitter *e)
{
    const struct intel_lanes eight = {0, INTEL_GRF_DWORDS, true};
    struct intel_operand first = intel_lane_numbers(e, INTEL_ONE_LANE);
    intel_add_mov(e, eight, first, intel_imm(EIGHT_LANE_NUMBERS, INTEL_V));
    for (unsigned done = 8; done < e->program->width && needs_lane_numbers(e->program); done *= 2) {
        struct intel_lanes lanes = {done, done, true};
        intel_add_alu(e, INTEL_OP_ADD, lanes, intel_lane_numbers(e, lanes), first, intel_imm(done, INTEL_UW));
    }
    if (e->program->uses_sampler_header)
        intel_add_mov(e, eight, intel_header_dword(e, 0), intel_grf(0, INTEL_UD, 1));
}

struct intel_assembly intel_emit(const struct intel_program *program)
{
    const struct mir_program *mir = &program->mir;
    struct intel_emitter e = {
        .program = program,
        .assembly = {.arena = mir->arena, .labels = arena_new(mir->arena, uint32_t, mir->labels.count)},
        .spare_grf = program->payload.end + INTEL_SPARE_GRF,
        .first_scalar_grf = program->payload.end + INTEL_FIRST_SCALAR_GRF,
        .piece = MIN(program->width, INTEL_BANK_LANES),
    };
    e.bank_grfs = mir->usage[INTEL_VECTOR_FILE].registers * e.piece / INTEL_GRF_DWORDS;
    e.first_vector_grf = INTEL_GRF_COUNT - e.bank_grfs * (program->width / e.piece);
    e.assembly.registers = e.first_scalar_grf +
                           DIV_ROUND_UP(mir->usage[INTEL_SCALAR_FILE].registers, INTEL_GRF_DWORDS) + INTEL_GRF_COUNT -
                           e.first_vector_grf;
    array_reserve(mir->arena, &e.assembly.lines, mir->code.count * (program->width / e.piece) + 16);
    emit_prologue(&e);
    array_for_each (instr, &mir->code)
        emit_instruction(&e, instr);
    /* An erratum demands that a thread's first instruction has channels on (14017989577). */
    if (e.assembly.lines.items[1].inst.no_mask &&
        intel_opcodes[e.assembly.lines.items[1].inst.opcode].format == INTEL_FORMAT_ALU && !needs_lane_numbers(program))
        e.assembly.lines.items[0].inst.opcode = INTEL_OP_NOP;
    return e.assembly;
}
