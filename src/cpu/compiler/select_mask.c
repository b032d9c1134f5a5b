/* Booleans of a whole vector: comparisons, logic and blends. */
#include "cpu/compiler/select.h"

static struct cpu_mask plain(struct mir_operand operand)
{
    return (struct cpu_mask){operand, false};
}

static struct cpu_mask negate(struct cpu_mask mask)
{
    return (struct cpu_mask){mask.operand, !mask.negated};
}

/* Only the second operand can be in memory, so a constant goes there. */
static struct cpu_mask compare(struct cpu_selector *s, const struct ir_instr *instr, enum x86_op op, int predicate,
                               int swapped_predicate)
{
    bool swap = cpu_is_const(s, instr->src[0]);
    struct mir_operand x = cpu_vector(s, instr->src[swap]), y = cpu_vector(s, instr->src[!swap]);
    return plain(cpu_vector_op(s, op, x, y, swap ? swapped_predicate : predicate));
}

/* AVX2 has only "equal" and signed "greater". */
static struct cpu_mask compare_integers_avx2(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand x = cpu_vector(s, instr->src[0]), y = cpu_vector(s, instr->src[1]);
    switch (instr->op) {
    case IR_OP_IEQ:
    case IR_OP_INE: return (struct cpu_mask){cpu_vector_op(s, X86_VPCMPEQD, x, y, 0), instr->op == IR_OP_INE};
    case IR_OP_ILT:
    case IR_OP_IGE: return (struct cpu_mask){cpu_vector_op(s, X86_VPCMPGTD, y, x, 0), instr->op == IR_OP_IGE};
    default:
        return (struct cpu_mask){cpu_vector_op(s, X86_VPCMPEQD, cpu_vector_op(s, X86_VPMAXUD, x, y, 0), x, 0),
                                 instr->op == IR_OP_ULT};
    }
}

static struct cpu_mask compare_integers(struct cpu_selector *s, const struct ir_instr *instr)
{
    if (!s->avx512)
        return compare_integers_avx2(s, instr);
    switch (instr->op) {
    case IR_OP_IEQ: return compare(s, instr, X86_VPCMPD_K, EQUAL, EQUAL);
    case IR_OP_INE: return compare(s, instr, X86_VPCMPD_K, NOT_EQUAL, NOT_EQUAL);
    case IR_OP_ILT: return compare(s, instr, X86_VPCMPD_K, LESS, GREATER);
    case IR_OP_IGE: return compare(s, instr, X86_VPCMPD_K, NOT_LESS, LESS_EQUAL);
    case IR_OP_ULT: return compare(s, instr, X86_VPCMPUD_K, LESS, GREATER);
    default: return compare(s, instr, X86_VPCMPUD_K, NOT_LESS, LESS_EQUAL);
    }
}

static struct cpu_mask both(struct cpu_selector *s, struct cpu_mask x, struct cpu_mask y)
{
    if (x.negated && y.negated)
        return negate(plain(cpu_vector_op(s, s->avx512 ? X86_KOR : X86_VPOR, x.operand, y.operand, 0)));
    if (y.negated)
        SWAP(x, y);
    enum x86_op op = x.negated ? (s->avx512 ? X86_KANDN : X86_VPANDN) : (s->avx512 ? X86_KAND : X86_VPAND);
    return plain(cpu_vector_op(s, op, x.operand, y.operand, 0));
}

static struct cpu_mask either(struct cpu_selector *s, struct cpu_mask x, struct cpu_mask y)
{
    return negate(both(s, negate(x), negate(y)));
}

static struct cpu_mask differ(struct cpu_selector *s, struct cpu_mask x, struct cpu_mask y)
{
    return (struct cpu_mask){cpu_vector_op(s, s->avx512 ? X86_KXOR : X86_VPXOR, x.operand, y.operand, 0),
                             x.negated != y.negated};
}

static struct cpu_mask select_logic(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct cpu_mask x = cpu_lazy_mask(s, instr->src[0]);
    if (instr->op == IR_OP_INOT)
        return negate(x);
    struct cpu_mask y = cpu_lazy_mask(s, instr->src[1]);
    switch (instr->op) {
    case IR_OP_IAND: return both(s, x, y);
    case IR_OP_IOR: return either(s, x, y);
    case IR_OP_IXOR:
    case IR_OP_INE: return differ(s, x, y);
    case IR_OP_IEQ: return negate(differ(s, x, y));
    case IR_OP_BCSEL: {
        struct cpu_mask otherwise = both(s, negate(x), cpu_lazy_mask(s, instr->src[2]));
        return either(s, both(s, x, y), otherwise);
    }
    default: cpu_refuse(s, instr);
    }
}

static struct mir_operand select_inverse_ballot(struct cpu_selector *s, ir_ref bits)
{
    if (cpu_is_const(s, bits))
        return cpu_mask_constant(s, cpu_ir(s, bits)->value);
    if (s->avx512)
        return cpu_vector_op(s, X86_KMOV_FROM_GPR, cpu_nothing, cpu_scalar(s, bits), 0);
    struct mir_operand own = cpu_lane_constant(s, &(struct cpu_lanes){{1, 2, 4, 8, 16, 32, 64, 128}});
    return cpu_vector_op(s, X86_VPCMPEQD, cpu_vector_op(s, X86_VPAND, cpu_vector(s, bits), own, 0), own, 0);
}

struct cpu_mask cpu_select_mask(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum x86_op floats = s->avx512 ? X86_VCMPPS_K : X86_VCMPPS;
    switch (instr->op) {
    case IR_OP_INVERSE_BALLOT: return plain(select_inverse_ballot(s, instr->src[0]));
    case IR_OP_FEQ: return compare(s, instr, floats, EQUAL, EQUAL);
    case IR_OP_FNEU: return compare(s, instr, floats, NOT_EQUAL, NOT_EQUAL);
    case IR_OP_FLT: return compare(s, instr, floats, LESS, FLOAT_GREATER);
    case IR_OP_FGE: return compare(s, instr, floats, FLOAT_GREATER_EQUAL, LESS_EQUAL);
    default: break;
    }
    if (!ir_has_trait(instr, IR_TRAIT_ALU))
        cpu_refuse(s, instr);
    return cpu_ir(s, instr->src[0])->bit_size == 1 ? select_logic(s, instr) : compare_integers(s, instr);
}

static struct mir_operand blend(struct cpu_selector *s, struct cpu_mask mask, struct mir_operand x,
                                struct mir_operand y)
{
    if (mask.negated)
        SWAP(x, y);
    struct mir_instr *instr =
        cpu_append(s, s->avx512 ? X86_VBLENDMPS : X86_VBLENDVPS, CPU_VECTOR, s->vector_size, y, cpu_anywhere(s, x), 0);
    instr->uses[CPU_USE_EXTRA] = mask.operand;
    return instr->defs[0];
}

struct mir_operand cpu_keep_lanes(struct cpu_selector *s, struct cpu_mask mask, struct mir_operand vector)
{
    if (s->avx512)
        return blend(s, mask, vector, cpu_constant(s, CPU_VECTOR, 0));
    return cpu_vector_op(s, mask.negated ? X86_VPANDN : X86_VPAND, mask.operand, vector, 0);
}

struct mir_operand cpu_select_blend(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct cpu_mask mask = cpu_lazy_mask(s, instr->src[0]);
    for (unsigned zero = 1; zero <= 2; zero++) {
        if (cpu_is_const(s, instr->src[zero]) && !cpu_ir(s, instr->src[zero])->value)
            return cpu_keep_lanes(s, zero == 1 ? negate(mask) : mask, cpu_vector(s, instr->src[3 - zero]));
    }
    struct mir_operand x = cpu_vector(s, instr->src[1]);
    return blend(s, mask, x, cpu_vector(s, instr->src[2]));
}

struct mir_operand cpu_lane_bits(struct cpu_selector *s, ir_ref ref)
{
    struct cpu_mask mask = cpu_lazy_mask(s, ref);
    struct mir_operand bits =
        cpu_general_op(s, s->avx512 ? X86_KMOV_TO_GPR : X86_VMOVMSKPS, s->vector_size, cpu_nothing, mask.operand, 0);
    if (mask.negated)
        return cpu_general_op(s, X86_XOR_IMM, 4, cpu_nothing, cpu_tied(bits), (int32_t)bit_mask(s->program->width));
    return bits;
}
