/* Turns allocated machine IR into bytes. */
#include "cpu/compiler/encoder.h"

static bool is_in_memory(const struct mir_operand *operand)
{
    return operand->kind == MIR_SLOT || operand->kind == MIR_CONSTANT;
}

static struct x86_place constant_place(struct cpu_encoder *e, uint64_t constant, bool as_word)
{
    struct cpu_lanes splat;
    if (constant & CPU_BY_LANE)
        return x86_constant(&e->as, &e->program->lane_constants.items[(uint32_t)constant], e->vector_size);
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        splat.lanes[lane] = constant;
    return x86_constant(&e->as, &splat, as_word ? sizeof(uint32_t) : e->vector_size);
}

static struct x86_place place_of(struct cpu_encoder *e, const struct mir_operand *operand, enum x86_op op)
{
    if (operand->kind == MIR_SLOT)
        return cpu_slot_place(e, operand);
    if (operand->kind != MIR_CONSTANT)
        return x86_register(register_of(operand));
    bool broadcast =
        e->program->width == 16 && x86_op_infos[op].flags & X86_BROADCASTS && !(operand->constant & CPU_BY_LANE);
    struct x86_place place = constant_place(e, operand->constant, broadcast || op == X86_KMOV);
    place.broadcast = broadcast;
    return place;
}

static void encode_constant(struct cpu_encoder *e, const struct mir_operand *to, const struct mir_operand *from)
{
    unsigned reg = register_of(to);
    if (to->file == CPU_GENERAL && !from->constant)
        cpu_emit(e, X86_XOR, 4, reg, 0, x86_register(reg), 0);
    else if (to->file == CPU_GENERAL)
        x86_emit_move_immediate(&e->as, reg, from->constant);
    else if (to->file == CPU_MASK)
        cpu_emit(e, X86_KMOV, 2, reg, 0, place_of(e, from, X86_KMOV), 0);
    else if (!from->constant)
        cpu_emit(e, X86_VPXOR, QUAD_SIZE, reg, reg, x86_register(reg), 0);
    else
        cpu_emit(e, from->constant & CPU_BY_LANE ? X86_VMOVUPS : X86_VBROADCASTSS, e->vector_size, reg, 0,
                 constant_place(e, from->constant, true), 0);
}

static void encode_move(struct cpu_encoder *e, const struct mir_operand *to, const struct mir_operand *from)
{
    static const enum x86_op loads[] = {X86_MOV, X86_VMOVAPS, X86_KMOV}, stores[] = {X86_STORE, X86_VSTORE, X86_KSTORE};
    unsigned size = to->file == CPU_VECTOR ? e->vector_size : 8;
    if (from->kind == MIR_CONSTANT)
        encode_constant(e, to, from);
    else if (to->kind == MIR_SLOT)
        cpu_emit(e, stores[to->file], size, register_of(from), 0, cpu_slot_place(e, to), 0);
    else
        cpu_emit(e, loads[to->file], size, register_of(to), 0, place_of(e, from, loads[to->file]), 0);
}

static void encode_swap(struct cpu_encoder *e, const struct mir_instr *instr)
{
    unsigned x = register_of(&instr->defs[0]), y = register_of(&instr->defs[1]);
    if (instr->defs[0].file == CPU_GENERAL) {
        cpu_emit(e, X86_XCHG, 8, x, 0, x86_register(y), 0);
        return;
    }
    enum x86_op op = instr->defs[0].file == CPU_MASK ? X86_KXOR : X86_VPXOR;
    for (unsigned step = 0; step < 3; step++)
        cpu_emit(e, op, e->vector_size, step == 1 ? y : x, x, x86_register(y), 0);
}

static void encode_x86(struct cpu_encoder *e, const struct mir_instr *instr)
{
    static const struct mir_operand none;
    enum x86_op op = instr->op - CPU_X86;
    const struct x86_op_info *info = &x86_op_infos[op];
    const struct mir_operand *first = &instr->uses[CPU_USE_FIRST], *second = &instr->uses[CPU_USE_SECOND];
    const struct mir_operand *def = instr->num_defs ? &instr->defs[0] : &none;
    if (info->flags & X86_COMMUTES &&
        (info->flags & X86_LEGACY ? !mir_in_register(first) || first->reg != def->reg : is_in_memory(first)))
        SWAP(first, second);

    struct x86_instr out = {.op = op,
                            .size = instr->attr[CPU_SIZE],
                            .imm = (int32_t)instr->attr[CPU_IMM],
                            .zeroing = instr->attr[CPU_VARIANT] == CPU_ZEROING};
    bool has_address = instr->num_uses > CPU_USE_BASE;
    if (has_address) {
        const struct mir_operand *index = &instr->uses[CPU_USE_INDEX];
        out.rm = x86_address(register_of(&instr->uses[CPU_USE_BASE]),
                             mir_in_register(index) ? register_of(index) : X86_NO_REGISTER,
                             (int32_t)instr->attr[CPU_OFFSET]);
    } else {
        out.rm = place_of(e, info->flags & X86_TO_RM ? def : second, op);
    }
    bool reg_extends_opcode = info->operands[0] <= '7';
    out.reg = reg_extends_opcode ? 0 : register_of(info->flags & X86_TO_RM ? second : def);
    out.vvvv = info->operands[1] == '-' ? 0 : register_of(reg_extends_opcode ? def : first);

    const struct mir_operand *extra = instr->num_uses > CPU_USE_EXTRA ? &instr->uses[CPU_USE_EXTRA] : &none;
    if (extra->file == CPU_MASK)
        out.mask = register_of(extra);
    else if (info->flags & X86_FOURTH_REGISTER)
        out.imm = (int32_t)register_of(extra);
    x86_emit(&e->as, &out);
}

static void encode_compare(struct cpu_encoder *e, const struct mir_instr *instr)
{
    enum x86_op op = instr->attr[CPU_VARIANT];
    const struct mir_operand *x = &instr->uses[0], *y = &instr->uses[1];
    if (op == X86_CMP && y->kind == MIR_CONSTANT)
        cpu_emit(e, X86_CMP_IMM, instr->attr[CPU_SIZE], 0, 0, place_of(e, x, op), (int32_t)y->constant);
    else
        cpu_emit(e, op, instr->attr[CPU_SIZE], register_of(x), 0, place_of(e, y, op), 0);
}

static void encode_set(struct cpu_encoder *e, const struct mir_instr *instr)
{
    unsigned reg = register_of(&instr->defs[0]);
    encode_compare(e, instr);
    cpu_emit(e, X86_SET, 1, 0, 0, x86_register(reg), (int32_t)instr->attr[CPU_IMM]);
    cpu_emit(e, X86_MOVZX8, 4, reg, 0, x86_register(reg), 0);
}

static void encode_select(struct cpu_encoder *e, const struct mir_instr *instr)
{
    unsigned reg = register_of(&instr->defs[0]);
    bool holds_true = mir_in_register(&instr->uses[2]) && register_of(&instr->uses[2]) == reg;
    encode_compare(e, instr);
    cpu_emit(e, X86_CMOV, 8, reg, 0, place_of(e, &instr->uses[holds_true ? 3 : 2], X86_CMOV),
             (int32_t)(instr->attr[CPU_IMM] ^ holds_true));
}

static bool holds(const struct mir_operand *use, const struct mir_operand *def)
{
    return mir_in_register(use) && use->reg == def->reg;
}

/* The three forms overwrite a factor or the addend, and each can read another operand from memory. */
static void encode_fma(struct cpu_encoder *e, const struct mir_instr *instr)
{
    enum { FORM_132, FORM_213, FORM_231 } form;
    const struct mir_operand *def = &instr->defs[0], *x = &instr->uses[0], *y = &instr->uses[1], *z = &instr->uses[2];
    const struct mir_operand *vvvv, *rm;
    if (holds(z, def) ? is_in_memory(x) : !holds(x, def))
        SWAP(x, y);
    if (holds(z, def))
        form = FORM_231, vvvv = x, rm = y;
    else if (is_in_memory(y))
        form = FORM_132, vvvv = z, rm = y;
    else
        form = FORM_213, vvvv = y, rm = z;
    enum x86_op op = instr->attr[CPU_VARIANT] + form;
    cpu_emit(e, op, e->vector_size, register_of(def), register_of(vvvv), place_of(e, rm, op), 0);
}

static void encode_instruction(struct cpu_encoder *e, const struct mir_instr *instr)
{
    const struct ir_shader *shader = e->program->shader;
    switch (instr->op) {
    case MIR_NOP:
    case CPU_START: break;
    case CPU_JUMP: x86_emit_jump(&e->as, instr->attr[CPU_IMM], instr->attr[CPU_OFFSET]); break;
    case MIR_LABEL: x86_place_label(&e->as, instr->attr[0]); break;
    case MIR_MOVE: encode_move(e, &instr->defs[0], &instr->uses[0]); break;
    case MIR_SWAP: encode_swap(e, instr); break;
    case CPU_COMPARE: encode_compare(e, instr); break;
    case CPU_SET: encode_set(e, instr); break;
    case CPU_SELECT: encode_select(e, instr); break;
    case CPU_FMA: encode_fma(e, instr); break;
    case CPU_GATHER: cpu_encode_gather(e, instr); break;
    case CPU_SCATTER: cpu_encode_scatter(e, instr); break;
    case CPU_YIELD: cpu_encode_yield(e); break;
    case CPU_RETURN: cpu_encode_epilogue(e); break;
    case CPU_CONSTANT_DATA:
        cpu_emit(e, X86_LEA, 8, register_of(&instr->defs[0]), 0,
                 x86_constant(&e->as, shader->constant_data, shader->info.constant_size), 0);
        break;
    case CPU_CALL:
        x86_emit_vzeroupper(&e->as);
        cpu_emit(e, X86_CALL, 8, 0, 0, x86_register(RAX), 0);
        break;
    default: encode_x86(e, instr); break;
    }
}

struct cpu_binary cpu_encode(const struct cpu_program *program, FILE *listing)
{
    enum { TYPICAL_BYTES_PER_INSTRUCTION = 8 };
    const struct mir_program *mir = &program->mir;
    struct cpu_encoder e = {
        .as = {.arena = mir->arena, .listing = listing}, .program = program, .vector_size = 4 * program->width};
    array_reserve(mir->arena, &e.as.code, mir->code.count * TYPICAL_BYTES_PER_INSTRUCTION + 256);
    for (uint32_t label = 0; label < mir->labels.count; label++)
        x86_new_label(&e.as);

    cpu_lay_out_stack(&e);
    cpu_encode_prologue(&e);
    array_for_each (instr, &mir->code)
        encode_instruction(&e, instr);

    uint32_t code_size = x86_finish(&e.as);
    return (struct cpu_binary){.bytes = e.as.code.items,
                               .size = e.as.code.count,
                               .code_size = code_size,
                               .stack_size = e.stack_size,
                               .instructions = e.as.instructions,
                               .spills = mir->spills,
                               .reloads = mir->reloads};
}
