/* Doubles in vector registers. 64-bit integers, selects and phis come here only as two 32-bit halves. */
#include "cpu/compiler/select.h"

static const struct {
    uint16_t op;
    uint8_t imm;
} direct[IR_OP_COUNT] = {
    [IR_OP_FADD] = {X86_VADDPD},
    [IR_OP_FMUL] = {X86_VMULPD},
    [IR_OP_FSUB] = {X86_VSUBPD},
    [IR_OP_FDIV] = {X86_VDIVPD},
    [IR_OP_FMIN] = {X86_VMINPD},
    [IR_OP_FMAX] = {X86_VMAXPD},
    [IR_OP_FSQRT] = {X86_VSQRTPD},
    [IR_OP_FFLOOR] = {X86_VROUNDPD, ROUND_DOWN | ROUND_QUIETLY},
    [IR_OP_FCEIL] = {X86_VROUNDPD, ROUND_UP | ROUND_QUIETLY},
    [IR_OP_FTRUNC] = {X86_VROUNDPD, ROUND_TO_ZERO | ROUND_QUIETLY},
    [IR_OP_FROUND_EVEN] = {X86_VROUNDPD, ROUND_NEAREST | ROUND_QUIETLY},
    [IR_OP_FEQ] = {X86_VCMPPD, EQUAL},
    [IR_OP_FNEU] = {X86_VCMPPD, NOT_EQUAL},
    [IR_OP_FLT] = {X86_VCMPPD, LESS},
    [IR_OP_FGE] = {X86_VCMPPD, FLOAT_GREATER_EQUAL},
};

static struct mir_operand wide_constant(struct cpu_selector *s, uint64_t value)
{
    struct cpu_lanes lanes;
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes.lanes[lane] = value >> lane % 2 * 32;
    return cpu_lane_constant(s, &lanes);
}

struct cpu_pair cpu_pair(struct cpu_selector *s, ir_ref ref)
{
    const struct cpu_value *value = &s->values[ref];
    if (value->vector)
        return (struct cpu_pair){{cpu_temp(s, value->vector - 1), cpu_temp(s, value->second - 1)}};
    struct mir_operand all;
    if (value->scalar) {
        all = cpu_append(s, X86_VMOVQ, CPU_VECTOR, 16, cpu_nothing, cpu_scalar(s, ref), 0)->defs[0];
        all = cpu_vector_op(s, X86_VPERMD, wide_constant(s, BIT64(32)), all, 0);
    } else {
        all = wide_constant(s, cpu_ir(s, ref)->value);
    }
    return (struct cpu_pair){{all, all}};
}

/* The lane whose value is at this place, if the two registers are read as one. */
static unsigned lane_at(const struct cpu_selector *s, unsigned place)
{
    unsigned per_half = s->program->width / 2, within = place % per_half;
    return within / 2 * 4 + place / per_half * 2 + within % 2;
}

static struct mir_operand convert_up(struct cpu_selector *s, const struct ir_instr *instr, unsigned half)
{
    struct cpu_lanes lanes = {0};
    for (unsigned i = 0; i < s->program->width / 2; i++)
        lanes.lanes[i] = lane_at(s, half * s->program->width / 2 + i);
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    x = cpu_vector_op(s, X86_VPERMD, cpu_lane_constant(s, &lanes), x, 0);
    enum x86_op op = instr->op == IR_OP_I2F ? X86_VCVTDQ2PD : instr->op == IR_OP_U2F ? X86_VCVTUDQ2PD : X86_VCVTPS2PD;
    return cpu_vector_op(s, op, cpu_nothing, x, 0);
}

static struct mir_operand convert_down(struct cpu_selector *s, enum x86_op op, struct cpu_pair x)
{
    struct cpu_lanes places = {0};
    for (unsigned place = 0; place < s->program->width; place++)
        places.lanes[lane_at(s, place)] = place;
    for (unsigned half = 0; half < 2; half++)
        x.halves[half] = cpu_vector_op(s, op, cpu_nothing, x.halves[half], 0);
    struct mir_operand both =
        cpu_vector_op(s, s->avx512 ? X86_VINSERT256 : X86_VINSERT128, x.halves[0], x.halves[1], 1);
    return cpu_vector_op(s, X86_VPERMD, cpu_lane_constant(s, &places), both, 0);
}

static struct mir_operand take_words(struct cpu_selector *s, struct cpu_pair x, unsigned word)
{
    return cpu_vector_op(s, X86_VSHUFPS, x.halves[0], x.halves[1], SHUFFLE(word, word + 2, word, word + 2));
}

static struct mir_operand select_half(struct cpu_selector *s, const struct ir_instr *instr,
                                      const struct cpu_pair *sources, unsigned half)
{
    struct mir_operand x = sources[0].halves[half], y = sources[1].halves[half];
    enum x86_op op = direct[instr->op].op;
    if (op == X86_VCMPPD && s->avx512)
        return cpu_vector_op(s, X86_VPMOVM2Q, cpu_nothing, cpu_vector_op(s, X86_VCMPPD_K, x, y, direct[instr->op].imm),
                             0);
    if (op)
        return instr->num_srcs == 1 ? cpu_vector_op(s, op, cpu_nothing, x, direct[instr->op].imm)
                                    : cpu_vector_op(s, op, x, y, direct[instr->op].imm);
    switch (instr->op) {
    case IR_OP_FFMA: return cpu_fused(s, X86_VFMADD132PD, x, y, sources[2].halves[half]);
    case IR_OP_FNEG: return cpu_vector_op(s, X86_VPXOR, x, wide_constant(s, BIT64(63)), 0);
    case IR_OP_FABS: return cpu_vector_op(s, X86_VPAND, x, wide_constant(s, bit_mask(63)), 0);
    case IR_OP_I2F:
    case IR_OP_U2F:
    case IR_OP_F2F:
    case IR_OP_F2F_RTZ: return convert_up(s, instr, half);
    case IR_OP_PACK_64:
        x = cpu_vector(s, instr->src[0]);
        return cpu_vector_op(s, half ? X86_VUNPCKHPS : X86_VUNPCKLPS, x, cpu_vector(s, instr->src[1]), 0);
    default: cpu_refuse(s, instr);
    }
}

static struct mir_operand select_narrowing(struct cpu_selector *s, const struct ir_instr *instr, struct cpu_pair x)
{
    switch (instr->op) {
    case IR_OP_UNPACK_64_LOW: return take_words(s, x, 0);
    case IR_OP_UNPACK_64_HIGH: return take_words(s, x, 1);
    case IR_OP_F2F: return convert_down(s, X86_VCVTPD2PS, x);
    case IR_OP_F2I: return convert_down(s, X86_VCVTTPD2DQ, x);
    case IR_OP_F2U: return convert_down(s, X86_VCVTTPD2UDQ, x);
    default: cpu_refuse(s, instr);
    }
}

void cpu_select_wide(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    struct cpu_pair sources[IR_MAX_COMPONENTS] = {0}, result;
    for (unsigned i = 0; i < instr->num_srcs && cpu_ir(s, instr->src[i])->bit_size == 64; i++)
        sources[i] = cpu_pair(s, instr->src[i]);
    if (instr->bit_size == 32) {
        cpu_define(s, ref, select_narrowing(s, instr, sources[0]));
        return;
    }

    result.halves[0] = select_half(s, instr, sources, 0);
    result.halves[1] = ir_is_divergent(instr) ? select_half(s, instr, sources, 1) : result.halves[0];
    if (instr->bit_size == 64) {
        cpu_define(s, ref, result.halves[0]);
        s->values[ref].second = result.halves[1].temp + 1;
        return;
    }
    struct mir_operand mask = take_words(s, result, 0);
    cpu_define(s, ref, s->avx512 ? cpu_vector_op(s, X86_VPCMPD_K, mask, cpu_constant(s, CPU_VECTOR, 0), LESS) : mask);
}
