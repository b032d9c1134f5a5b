/* Arithmetic and shuffles in vector registers. */
#include "cpu/compiler/select.h"

/* Operations that are one instruction on their sources in order. */
static const struct {
    uint16_t op;
    uint8_t imm;
} direct[IR_OP_COUNT] = {
    [IR_OP_FMUL] = {X86_VMULPS},
    [IR_OP_FSUB] = {X86_VSUBPS},
    [IR_OP_FDIV] = {X86_VDIVPS},
    [IR_OP_FSQRT] = {X86_VSQRTPS},
    [IR_OP_FFLOOR] = {X86_VROUNDPS, ROUND_DOWN | ROUND_QUIETLY},
    [IR_OP_FCEIL] = {X86_VROUNDPS, ROUND_UP | ROUND_QUIETLY},
    [IR_OP_FTRUNC] = {X86_VROUNDPS, ROUND_TO_ZERO | ROUND_QUIETLY},
    [IR_OP_FROUND_EVEN] = {X86_VROUNDPS, ROUND_NEAREST | ROUND_QUIETLY},
    [IR_OP_I2F] = {X86_VCVTDQ2PS},
    [IR_OP_F2I] = {X86_VCVTTPS2DQ},
    [IR_OP_F2I_ROUND] = {X86_VCVTPS2DQ},
    [IR_OP_U2F] = {X86_VCVTUDQ2PS},
    [IR_OP_F2U] = {X86_VCVTTPS2UDQ},
    [IR_OP_IADD] = {X86_VPADDD},
    [IR_OP_ISUB] = {X86_VPSUBD},
    [IR_OP_IMUL] = {X86_VPMULLD},
    [IR_OP_IMIN] = {X86_VPMINSD},
    [IR_OP_IMAX] = {X86_VPMAXSD},
    [IR_OP_UMIN] = {X86_VPMINUD},
    [IR_OP_UMAX] = {X86_VPMAXUD},
    [IR_OP_IABS] = {X86_VPABSD},
    [IR_OP_IADD_2X16] = {X86_VPADDW},
    [IR_OP_ISUB_2X16] = {X86_VPSUBW},
    [IR_OP_IMUL_2X16] = {X86_VPMULLW},
    [IR_OP_UMUL_HIGH_2X16] = {X86_VPMULHUW},
    [IR_OP_IMUL_ROUND_2X16] = {X86_VPMULHRSW},
    [IR_OP_UMIN_2X16] = {X86_VPMINUW},
    [IR_OP_UMAX_2X16] = {X86_VPMAXUW},
    [IR_OP_UADD_SAT_2X16] = {X86_VPADDUSW},
    [IR_OP_USUB_SAT_2X16] = {X86_VPSUBUSW},
    [IR_OP_IDOT_2X16] = {X86_VPMADDWD},
    [IR_OP_DOT_PAIRS_4X8] = {X86_VPMADDUBSW},
    [IR_OP_UADD_SAT_4X8] = {X86_VPADDUSB},
    [IR_OP_UAVERAGE_4X8] = {X86_VPAVGB},
};

static struct mir_operand unary(struct cpu_selector *s, enum x86_op op, struct mir_operand x, int32_t imm)
{
    return cpu_vector_op(s, op, cpu_nothing, x, imm);
}

static struct mir_operand with_constant(struct cpu_selector *s, enum x86_op op, struct mir_operand x, uint32_t y)
{
    return cpu_vector_op(s, op, x, cpu_constant(s, CPU_VECTOR, y), 0);
}

static struct mir_operand on_sources(struct cpu_selector *s, enum x86_op op, ir_ref x, ir_ref y)
{
    struct mir_operand first = cpu_vector(s, x);
    return cpu_vector_op(s, op, first, cpu_vector(s, y), 0);
}

/* If `*ref` is the result of `op` on something, makes it that something. */
static bool strip(const struct cpu_selector *s, ir_ref *ref, enum ir_op op)
{
    if (cpu_ir(s, *ref)->op != op || !s->values[cpu_ir(s, *ref)->src[0]].vector)
        return false;
    *ref = cpu_ir(s, *ref)->src[0];
    return true;
}

struct mir_operand cpu_fused(struct cpu_selector *s, enum x86_op op, struct mir_operand x, struct mir_operand y,
                             struct mir_operand z)
{
    struct mir_instr *fma = mir_append(&s->program->mir, CPU_FMA, 1, 3);
    fma->defs[0] = cpu_new_temp(s, CPU_VECTOR);
    fma->uses[0] = cpu_tied(cpu_anywhere(s, x));
    fma->uses[1] = cpu_tied(cpu_anywhere(s, y));
    fma->uses[2] = cpu_tied(cpu_anywhere(s, z));
    fma->attr[CPU_VARIANT] = op;
    return fma->defs[0];
}

static struct mir_operand select_fma(struct cpu_selector *s, const struct ir_instr *instr)
{
    static const enum x86_op ops[2][2] = {{X86_VFMADD132, X86_VFMSUB132}, {X86_VFNMADD132, X86_VFNMSUB132}};
    ir_ref src[3] = {instr->src[0], instr->src[1], instr->src[2]};
    bool negated[3];
    struct mir_operand operands[3];
    for (unsigned i = 0; i < 3; i++) {
        negated[i] = strip(s, &src[i], IR_OP_FNEG);
        operands[i] = cpu_vector(s, src[i]);
    }
    return cpu_fused(s, ops[negated[0] != negated[1]][negated[2]], operands[0], operands[1], operands[2]);
}

static struct mir_operand select_add(struct cpu_selector *s, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], y = instr->src[1];
    if (strip(s, &y, IR_OP_FNEG))
        return on_sources(s, X86_VSUBPS, x, y);
    if (strip(s, &x, IR_OP_FNEG))
        return on_sources(s, X86_VSUBPS, y, x);
    return on_sources(s, X86_VADDPS, x, y);
}

/* The estimate has 14 bits, and a Newton step doubles them. The minimum turns the NaN from 0 and infinity into 1. */
static struct mir_operand select_inverse_root(struct cpu_selector *s, struct mir_operand x)
{
    struct mir_operand one = cpu_constant(s, CPU_VECTOR, float_to_bits(1));
    if (!s->avx512)
        return cpu_vector_op(s, X86_VDIVPS, one, unary(s, X86_VSQRTPS, x, 0), 0);
    struct mir_operand estimate = unary(s, X86_VRSQRT14PS, x, 0);
    struct mir_operand error =
        cpu_fused(s, X86_VFNMADD132, cpu_vector_op(s, X86_VMULPS, x, estimate, 0), estimate, one);
    error = cpu_vector_op(s, X86_VMINPS, error, one, 0);
    return cpu_fused(s, X86_VFMADD132, with_constant(s, X86_VMULPS, estimate, float_to_bits(0.5f)), error, estimate);
}

static struct mir_operand select_shift(struct cpu_selector *s, const struct ir_instr *instr, enum x86_op op)
{
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    const struct ir_instr *count = cpu_ir(s, instr->src[1]);
    if (count->op == IR_OP_LOAD_CONST)
        return unary(s, op + 1, x, (int32_t)(count->value & 31));
    return cpu_vector_op(s, op, x, with_constant(s, X86_VPAND, cpu_vector(s, instr->src[1]), 31), 0);
}

static bool is_logic(const struct ir_instr *instr)
{
    return instr->op == IR_OP_IAND || instr->op == IR_OP_IOR || instr->op == IR_OP_IXOR;
}

static unsigned apply_logic(enum ir_op op, unsigned x, unsigned y)
{
    return op == IR_OP_IAND ? x & y : op == IR_OP_IOR ? x | y : x ^ y;
}

/* VPTERNLOGD's immediate is the function, applied to these. */
enum { TERNARY_DEF = 0xf0, TERNARY_FIRST = 0xcc, TERNARY_SECOND = 0xaa };

static struct mir_operand select_ternary(struct cpu_selector *s, enum ir_op op, const struct ir_instr *inner,
                                         ir_ref other)
{
    /* A constant is best last, where it can stay in memory. */
    bool other_is_last = !cpu_is_const(s, inner->src[1]);
    unsigned table = apply_logic(inner->op, TERNARY_DEF, other_is_last ? TERNARY_FIRST : TERNARY_SECOND);
    table = apply_logic(op, table, other_is_last ? TERNARY_SECOND : TERNARY_FIRST);
    struct mir_operand x = cpu_vector(s, inner->src[0]), y = cpu_vector(s, inner->src[1]), z = cpu_vector(s, other);
    struct mir_instr *instr = cpu_append(s, X86_VPTERNLOGD, CPU_VECTOR, s->vector_size, other_is_last ? y : z,
                                         cpu_anywhere(s, other_is_last ? z : y), (int32_t)table);
    instr->uses[CPU_USE_EXTRA] = cpu_tied(x);
    return instr->defs[0];
}

static struct mir_operand permute_bytes(struct cpu_selector *s, struct mir_operand x, uint32_t pattern)
{
    struct cpu_lanes control;
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        control.lanes[lane] = pattern + lane % 4 * 0x04040404;
    return cpu_vector_op(s, X86_VPSHUFB, x, cpu_lane_constant(s, &control), 0);
}

/* How far `instr` rotates a value to the left, if one instruction can do that; otherwise zero. */
static unsigned rotation_of(const struct cpu_selector *s, const struct ir_instr *instr)
{
    if (instr->op != IR_OP_IOR && instr->op != IR_OP_IXOR)
        return 0;
    const struct ir_instr *left = cpu_ir(s, instr->src[0]), *right = cpu_ir(s, instr->src[1]);
    if (left->op == IR_OP_USHR)
        SWAP(left, right);
    if (left->op != IR_OP_ISHL || right->op != IR_OP_USHR || left->src[0] != right->src[0] ||
        !cpu_is_const(s, left->src[1]) || !cpu_is_const(s, right->src[1]))
        return 0;
    unsigned count = cpu_ir(s, left->src[1])->value;
    return count + cpu_ir(s, right->src[1])->value == 32 && (s->avx512 || count % 8 == 0) ? count % 32 : 0;
}

static struct mir_operand select_logic(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum { BYTES_IN_ORDER = 0x03020100 };
    unsigned rotation = rotation_of(s, instr);
    if (rotation) {
        struct mir_operand x = cpu_vector(s, cpu_ir(s, instr->src[0])->src[0]);
        return s->avx512
                   ? unary(s, X86_VPROLD, x, (int32_t)rotation)
                   : permute_bytes(s, x, (uint32_t)BYTES_IN_ORDER << rotation | BYTES_IN_ORDER >> (32 - rotation));
    }
    for (unsigned i = 0; i < 2; i++) {
        ir_ref source = instr->src[i], other = instr->src[!i];
        const struct cpu_value *value = &s->values[source];
        if (s->avx512 && is_logic(cpu_ir(s, source)) && value->in_vector && value->uses == 1 &&
            cpu_is_near(s, source) && !rotation_of(s, cpu_ir(s, source)))
            return select_ternary(s, instr->op, cpu_ir(s, source), other);
        if (instr->op == IR_OP_IAND && strip(s, &source, IR_OP_INOT))
            return on_sources(s, X86_VPANDN, source, other);
    }
    enum x86_op op = instr->op == IR_OP_IAND ? X86_VPAND : instr->op == IR_OP_IOR ? X86_VPOR : X86_VPXOR;
    return on_sources(s, op, instr->src[0], instr->src[1]);
}

/* The instruction multiplies the even lanes to 64 bits. */
static struct mir_operand select_multiply_high(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum x86_op op = instr->op == IR_OP_IMUL_HIGH ? X86_VPMULDQ : X86_VPMULUDQ;
    struct mir_operand x = cpu_vector(s, instr->src[0]), y = cpu_vector(s, instr->src[1]);
    struct mir_operand even = cpu_vector_op(s, op, x, y, 0);
    if (ir_is_divergent(cpu_ir(s, instr->src[1])))
        y = unary(s, X86_VPSHUFD, y, SHUFFLE(1, 1, 3, 3));
    struct mir_operand odd = cpu_vector_op(s, op, unary(s, X86_VPSHUFD, x, SHUFFLE(1, 1, 3, 3)), y, 0);
    return unary(s, X86_VPSHUFD, cpu_vector_op(s, X86_VSHUFPS, even, odd, SHUFFLE(1, 3, 1, 3)), SHUFFLE(0, 2, 1, 3));
}

struct mir_operand cpu_narrow(struct cpu_selector *s, struct mir_operand vector, unsigned bit_size)
{
    if (s->avx512)
        return cpu_append(s, bit_size == 8 ? X86_VPMOVDB : X86_VPMOVDW, CPU_VECTOR, 64, cpu_nothing, vector, 0)
            ->defs[0];
    vector = unary(s, X86_VPERMQ, cpu_vector_op(s, X86_VPACKUSDW, vector, vector, 0), SHUFFLE(0, 2, 0, 2));
    return bit_size == 8 ? cpu_vector_op(s, X86_VPACKUSWB, vector, vector, 0) : vector;
}

static struct mir_operand select_float_resize(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    if (instr->bit_size == 32)
        return unary(s, X86_VCVTPH2PS, cpu_narrow(s, x, 16), 0);
    return unary(s, X86_VPMOVZXWD, unary(s, X86_VCVTPS2PH, x, instr->op == IR_OP_F2F ? ROUND_NEAREST : ROUND_TO_ZERO),
                 0);
}

static struct mir_operand select_resize(struct cpu_selector *s, const struct ir_instr *instr)
{
    int from = cpu_ir(s, instr->src[0])->bit_size, to = instr->bit_size;
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    if (to > from && instr->op == IR_OP_U2U)
        return x;
    if (to > from)
        x = unary(s, X86_VPSRAD_IMM, unary(s, X86_VPSLLD_IMM, x, 32 - from), 32 - from);
    return to < 32 ? with_constant(s, X86_VPAND, x, bit_mask(to)) : x;
}

static struct mir_operand select_lane_constant(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct cpu_lanes lanes;
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes.lanes[lane] = instr->attr[lane / 4] >> 8 * (lane % 4) & 0xff;
    return cpu_lane_constant(s, &lanes);
}

static struct mir_operand select_compress(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    if (s->avx512) {
        struct mir_operand keep = cpu_mask(s, instr->src[1]);
        struct mir_instr *compress = cpu_append(s, X86_VCOMPRESSPS, CPU_VECTOR, 64, cpu_nothing, x, 0);
        compress->uses[CPU_USE_EXTRA] = keep;
        compress->attr[CPU_VARIANT] = CPU_ZEROING;
        return compress->defs[0];
    }
    /* Each bit of the mask becomes a byte, which picks that lane's number. */
    struct mir_operand bytes = cpu_lane_bits(s, instr->src[1]);
    bytes = cpu_general_op(s, X86_PDEP, 8, bytes, cpu_constant(s, CPU_GENERAL, 0x0101010101010101), 0);
    bytes = cpu_general_op(s, X86_IMUL_IMM, 8, cpu_nothing, bytes, 0xff);
    bytes = cpu_general_op(s, X86_PEXT, 8, cpu_constant(s, CPU_GENERAL, 0x0706050403020100), bytes, 0);
    struct mir_operand lanes = cpu_append(s, X86_VMOVQ, CPU_VECTOR, 16, cpu_nothing, bytes, 0)->defs[0];
    return cpu_vector_op(s, X86_VPERMD, unary(s, X86_VPMOVZXBD, lanes, 0), x, 0);
}

static struct mir_operand select_from_bool(struct cpu_selector *s, const struct ir_instr *instr)
{
    enum { HALF_ONE = 0x3c00 };
    uint32_t one = instr->op == IR_OP_B2I ? 1 : instr->bit_size == 16 ? HALF_ONE : float_to_bits(1);
    return cpu_keep_lanes(s, cpu_lazy_mask(s, instr->src[0]), cpu_constant(s, CPU_VECTOR, one));
}

static struct mir_operand select_on_one_source(struct cpu_selector *s, const struct ir_instr *instr)
{
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    uint32_t sign = BIT(instr->bit_size - 1);
    switch (instr->op) {
    case IR_OP_FNEG: return with_constant(s, X86_VPXOR, x, sign);
    case IR_OP_FABS: return with_constant(s, X86_VPAND, x, sign - 1);
    case IR_OP_INOT: return with_constant(s, X86_VPXOR, x, UINT32_MAX);
    case IR_OP_INEG: return cpu_vector_op(s, X86_VPSUBD, cpu_constant(s, CPU_VECTOR, 0), x, 0);
    case IR_OP_FRCP: return cpu_vector_op(s, X86_VDIVPS, cpu_constant(s, CPU_VECTOR, float_to_bits(1)), x, 0);
    case IR_OP_FRSQ: return select_inverse_root(s, x);
    case IR_OP_FSAT: return with_constant(s, X86_VMINPS, with_constant(s, X86_VMAXPS, x, 0), float_to_bits(1));
    case IR_OP_ISHL_2X16: return unary(s, X86_VPSLLW_IMM, x, (int32_t)instr->attr[0]);
    case IR_OP_USHR_2X16: return unary(s, X86_VPSRLW_IMM, x, (int32_t)instr->attr[0]);
    case IR_OP_QUAD_SWIZZLE: return unary(s, X86_VPSHUFD, x, (int32_t)instr->attr[0]);
    default: cpu_refuse(s, instr);
    }
}

struct mir_operand cpu_select_vector(struct cpu_selector *s, const struct ir_instr *instr)
{
    const ir_ref *src = instr->src;
    if (direct[instr->op].op)
        return instr->num_srcs == 1 ? unary(s, direct[instr->op].op, cpu_vector(s, src[0]), direct[instr->op].imm)
                                    : on_sources(s, direct[instr->op].op, src[0], src[1]);
    switch (instr->op) {
    case IR_OP_FADD: return select_add(s, instr);
    case IR_OP_FFMA: return select_fma(s, instr);
    case IR_OP_FMIN:
    case IR_OP_FMAX: {
        /* These give their second operand if either is NaN. */
        bool swap = cpu_is_const(s, src[0]);
        return on_sources(s, instr->op == IR_OP_FMIN ? X86_VMINPS : X86_VMAXPS, src[swap], src[!swap]);
    }
    case IR_OP_IAND:
    case IR_OP_IOR:
    case IR_OP_IXOR: return select_logic(s, instr);
    case IR_OP_ISHL: return select_shift(s, instr, X86_VPSLLVD);
    case IR_OP_USHR: return select_shift(s, instr, X86_VPSRLVD);
    case IR_OP_ISHR: return select_shift(s, instr, X86_VPSRAVD);
    case IR_OP_UMUL_HIGH:
    case IR_OP_IMUL_HIGH: return select_multiply_high(s, instr);
    case IR_OP_BCSEL: return cpu_select_blend(s, instr);
    case IR_OP_B2I:
    case IR_OP_B2F: return select_from_bool(s, instr);
    case IR_OP_F2F:
    case IR_OP_F2F_RTZ: return select_float_resize(s, instr);
    case IR_OP_I2I:
    case IR_OP_U2U: return select_resize(s, instr);
    case IR_OP_PERMUTE_BYTES: return permute_bytes(s, cpu_vector(s, src[0]), instr->attr[0]);
    case IR_OP_COMPRESS_LANES: return select_compress(s, instr);
    case IR_OP_LANE_CONSTANT: return select_lane_constant(s, instr);
    default:
        if (instr->num_srcs != 1)
            cpu_refuse(s, instr);
        return select_on_one_source(s, instr);
    }
}
