/* Gives each IR value in the form that an instruction needs, and appends plain x86 instructions. */
#include "cpu/compiler/select.h"

void cpu_refuse(const struct cpu_selector *s, const struct ir_instr *instr)
{
    unsigned bit_size = MAX(instr->bit_size, instr->num_srcs ? cpu_ir(s, instr->src[0])->bit_size : 0);
    arena_fail(s->program->mir.arena, "the CPU device cannot compile a %u-bit %s", bit_size,
               ir_op_infos[instr->op].name);
}

struct mir_operand cpu_temp(const struct cpu_selector *s, uint32_t temp)
{
    return (struct mir_operand){
        .kind = MIR_TEMP, .temp = temp, .file = s->program->mir.temps.items[temp].class.file, .size = 1};
}

struct mir_operand cpu_constant(struct cpu_selector *s, enum cpu_file file, uint64_t constant)
{
    uint32_t *cached =
        &s->constants[((constant + file) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % CPU_CONSTANT_CACHE_SIZE];
    const struct mir_temp *known = *cached ? &s->program->mir.temps.items[*cached - 1] : NULL;
    if (!known || known->constant != constant || known->class.file != file)
        *cached = 1 + mir_new_constant_temp(&s->program->mir, (struct mir_class){file, 1, 1}, constant).temp;
    return cpu_temp(s, *cached - 1);
}

struct mir_operand cpu_lane_constant(struct cpu_selector *s, const struct cpu_lanes *lanes)
{
    enum { MAX_SEARCHED = 32 };
    struct cpu_program *program = s->program;
    for (uint32_t i = 0; i < MIN(program->lane_constants.count, MAX_SEARCHED); i++) {
        if (!memcmp(&program->lane_constants.items[i], lanes, s->vector_size))
            return cpu_constant(s, CPU_VECTOR, CPU_BY_LANE | i);
    }
    array_push(program->mir.arena, &program->lane_constants, *lanes);
    return cpu_constant(s, CPU_VECTOR, CPU_BY_LANE | (program->lane_constants.count - 1));
}

struct mir_operand cpu_mask_constant(struct cpu_selector *s, uint32_t bits)
{
    bits &= bit_mask(s->program->width);
    if (s->avx512)
        return cpu_constant(s, CPU_MASK, bits);
    if (!bits || bits == bit_mask(s->program->width))
        return cpu_constant(s, CPU_VECTOR, bits ? UINT32_MAX : 0);
    struct cpu_lanes lanes;
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes.lanes[lane] = bits & BIT(lane) ? UINT32_MAX : 0;
    return cpu_lane_constant(s, &lanes);
}

struct mir_operand cpu_anywhere(const struct cpu_selector *s, struct mir_operand operand)
{
    bool has_memory_form = operand.kind == MIR_TEMP &&
                           (operand.file == CPU_VECTOR ||
                            (operand.file == CPU_GENERAL && !s->program->mir.temps.items[operand.temp].is_constant));
    return mir_flagged(operand, has_memory_form ? MIR_ANYWHERE : 0);
}

struct mir_instr *cpu_append(struct cpu_selector *s, enum x86_op op, enum cpu_file file, unsigned size,
                             struct mir_operand first, struct mir_operand second, int32_t imm)
{
    struct mir_operand def = cpu_new_temp(s, file);
    struct mir_instr *instr = mir_append(&s->program->mir, CPU_X86 + op, 1, CPU_USE_EXTRA + 1);
    instr->defs[0] = def;
    instr->uses[CPU_USE_FIRST] = first;
    instr->uses[CPU_USE_SECOND] = second;
    instr->attr[CPU_SIZE] = size;
    instr->attr[CPU_IMM] = imm;
    return instr;
}

struct mir_operand cpu_vector_op(struct cpu_selector *s, enum x86_op op, struct mir_operand first,
                                 struct mir_operand second, int32_t imm)
{
    const struct x86_op_info *info = &x86_op_infos[op];
    if (info->flags & X86_COMMUTES)
        first = cpu_anywhere(s, first);
    /* Without EVEX, a shift by an immediate cannot read memory. */
    if (info->operands[2] == 'v' && (info->operands[0] > '7' || s->avx512))
        second = cpu_anywhere(s, second);
    enum cpu_file file = info->operands[0] == 'k' ? CPU_MASK : CPU_VECTOR;
    return cpu_append(s, op, file, s->vector_size, first, second, imm)->defs[0];
}

struct mir_operand cpu_general_op(struct cpu_selector *s, enum x86_op op, unsigned size, struct mir_operand first,
                                  struct mir_operand second, int32_t imm)
{
    return cpu_append(s, op, CPU_GENERAL, size, first, second, imm)->defs[0];
}

struct mir_operand cpu_broadcast(struct cpu_selector *s, struct mir_operand scalar)
{
    if (s->avx512)
        return cpu_vector_op(s, X86_VPBROADCASTD, cpu_nothing, scalar, 0);
    struct mir_operand low = cpu_append(s, X86_VMOVD, CPU_VECTOR, 16, cpu_nothing, scalar, 0)->defs[0];
    return cpu_vector_op(s, X86_VBROADCASTSS, cpu_nothing, low, 0);
}

static struct mir_operand spread(struct cpu_selector *s, ir_ref ref)
{
    struct mir_operand scalar = cpu_temp(s, s->values[ref].scalar - 1);
    if (cpu_ir(s, ref)->bit_size != 1)
        return cpu_broadcast(s, scalar);
    scalar = cpu_general_op(s, X86_NEG, 4, cpu_nothing, cpu_tied(scalar), 0);
    return s->avx512 ? cpu_vector_op(s, X86_KMOV_FROM_GPR, cpu_nothing, scalar, 0) : cpu_broadcast(s, scalar);
}

static bool is_literal(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_CONST || instr->op == IR_OP_UNDEF;
}

struct mir_operand cpu_scalar(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    if (s->values[ref].scalar)
        return cpu_temp(s, s->values[ref].scalar - 1);
    if (is_literal(instr))
        return cpu_constant(s, CPU_GENERAL, instr->value);
    if (instr->bit_size == 1)
        return cpu_append_comparison(s, CPU_SET, cpu_test_mask(s, cpu_lazy_mask(s, ref)))->defs[0];
    if (instr->bit_size == 64)
        return cpu_general_op(s, X86_VMOVQ_OUT, 16, cpu_nothing, cpu_pair(s, ref).halves[0], 0);
    return cpu_general_op(s, X86_VMOVD_OUT, 16, cpu_nothing, cpu_vector(s, ref), 0);
}

struct mir_operand cpu_vector(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    if (s->values[ref].vector)
        return cpu_temp(s, s->values[ref].vector - 1);
    if (instr->bit_size == 64)
        cpu_refuse(s, cpu_ir(s, s->current));
    if (!is_literal(instr))
        return spread(s, ref);
    return instr->bit_size == 1 ? cpu_mask_constant(s, instr->value ? UINT32_MAX : 0)
                                : cpu_constant(s, CPU_VECTOR, instr->value);
}

struct cpu_mask cpu_lazy_mask(struct cpu_selector *s, ir_ref ref)
{
    return (struct cpu_mask){cpu_vector(s, ref), s->values[ref].negated};
}

struct mir_operand cpu_mask(struct cpu_selector *s, ir_ref ref)
{
    struct cpu_mask mask = cpu_lazy_mask(s, ref);
    if (!mask.negated)
        return mask.operand;
    return s->avx512 ? cpu_vector_op(s, X86_KNOT, cpu_nothing, mask.operand, 0)
                     : cpu_vector_op(s, X86_VPXOR, mask.operand, cpu_mask_constant(s, UINT32_MAX), 0);
}

void cpu_define(struct cpu_selector *s, ir_ref ref, struct mir_operand temp)
{
    struct cpu_value *value = &s->values[ref];
    if (temp.file != CPU_GENERAL) {
        value->vector = temp.temp + 1;
        return;
    }
    value->scalar = temp.temp + 1;
    /* Right here, so that it is not repeated in a loop. */
    if (value->wants_vector && cpu_ir(s, ref)->bit_size != 64)
        value->vector = spread(s, ref).temp + 1;
}

void cpu_define_mask(struct cpu_selector *s, ir_ref ref, struct cpu_mask mask)
{
    s->values[ref].vector = mask.operand.temp + 1;
    s->values[ref].negated = mask.negated;
}
