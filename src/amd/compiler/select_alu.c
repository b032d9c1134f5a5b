/* Arithmetic. It runs on the scalar unit if its sources are all there and that unit has the operation. */
#include <math.h>

#include "amd/compiler/select.h"
#include "compiler/backend/divergence.h"

enum { MAX_24_BITS = 0xffffff };

static const struct alu_opcodes {
    uint16_t scalar, vector, vector_64;
    bool reversed; /* the vector opcode takes its sources the other way round */
} opcodes[IR_OP_COUNT] = {
    [IR_OP_FADD] = {0, AMD_V_ADD_F32, AMD_V_ADD_F64},
    [IR_OP_FSUB] = {0, AMD_V_SUB_F32},
    [IR_OP_FMUL] = {0, AMD_V_MUL_F32, AMD_V_MUL_F64},
    [IR_OP_FFMA] = {0, AMD_V_FMA_F32, AMD_V_FMA_F64},
    [IR_OP_FMIN] = {0, AMD_V_MIN_F32, AMD_V_MIN_F64},
    [IR_OP_FMAX] = {0, AMD_V_MAX_F32, AMD_V_MAX_F64},
    [IR_OP_FFLOOR] = {0, AMD_V_FLOOR_F32, AMD_V_FLOOR_F64},
    [IR_OP_FCEIL] = {0, AMD_V_CEIL_F32, AMD_V_CEIL_F64},
    [IR_OP_FTRUNC] = {0, AMD_V_TRUNC_F32, AMD_V_TRUNC_F64},
    [IR_OP_FROUND_EVEN] = {0, AMD_V_RNDNE_F32, AMD_V_RNDNE_F64},
    [IR_OP_FFRACT] = {0, AMD_V_FRACT_F32, AMD_V_FRACT_F64},
    [IR_OP_FRCP] = {0, AMD_V_RCP_F32, AMD_V_RCP_F64},
    [IR_OP_FRSQ] = {0, AMD_V_RSQ_F32, AMD_V_RSQ_F64},
    [IR_OP_FSQRT] = {0, AMD_V_SQRT_F32, AMD_V_SQRT_F64},
    [IR_OP_FEXP2] = {0, AMD_V_EXP_F32},
    [IR_OP_FLOG2] = {0, AMD_V_LOG_F32},
    [IR_OP_FLT] = {0, AMD_V_CMP_LT_F32, AMD_V_CMP_LT_F64},
    [IR_OP_FGE] = {0, AMD_V_CMP_GE_F32, AMD_V_CMP_GE_F64},
    [IR_OP_FEQ] = {0, AMD_V_CMP_EQ_F32, AMD_V_CMP_EQ_F64},
    [IR_OP_FNEU] = {0, AMD_V_CMP_NEQ_F32, AMD_V_CMP_NEQ_F64},
    [IR_OP_IADD] = {AMD_S_ADD_U32, AMD_V_ADD_NC_U32},
    [IR_OP_ISUB] = {AMD_S_SUB_U32, AMD_V_SUB_NC_U32},
    [IR_OP_IMUL] = {AMD_S_MUL_I32, AMD_V_MUL_LO_U32},
    [IR_OP_IMUL_HIGH] = {AMD_S_MUL_HI_I32, AMD_V_MUL_HI_I32},
    [IR_OP_UMUL_HIGH] = {AMD_S_MUL_HI_U32, AMD_V_MUL_HI_U32},
    [IR_OP_IMIN] = {AMD_S_MIN_I32, AMD_V_MIN_I32},
    [IR_OP_IMAX] = {AMD_S_MAX_I32, AMD_V_MAX_I32},
    [IR_OP_UMIN] = {AMD_S_MIN_U32, AMD_V_MIN_U32},
    [IR_OP_UMAX] = {AMD_S_MAX_U32, AMD_V_MAX_U32},
    [IR_OP_INOT] = {AMD_S_NOT_B32, AMD_V_NOT_B32},
    [IR_OP_IAND] = {AMD_S_AND_B32, AMD_V_AND_B32},
    [IR_OP_IOR] = {AMD_S_OR_B32, AMD_V_OR_B32},
    [IR_OP_IXOR] = {AMD_S_XOR_B32, AMD_V_XOR_B32},
    [IR_OP_ISHL] = {AMD_S_LSHL_B32, AMD_V_LSHLREV_B32, 0, true},
    [IR_OP_ISHR] = {AMD_S_ASHR_I32, AMD_V_ASHRREV_I32, 0, true},
    [IR_OP_USHR] = {AMD_S_LSHR_B32, AMD_V_LSHRREV_B32, 0, true},
    [IR_OP_BITFIELD_REVERSE] = {AMD_S_BREV_B32, AMD_V_BFREV_B32},
    [IR_OP_FIND_LSB] = {AMD_S_FF1_I32_B32, AMD_V_FFBL_B32},
    [IR_OP_ILT] = {AMD_S_CMP_LT_I32, AMD_V_CMP_LT_I32},
    [IR_OP_IGE] = {AMD_S_CMP_GE_I32, AMD_V_CMP_GE_I32},
    [IR_OP_ULT] = {AMD_S_CMP_LT_U32, AMD_V_CMP_LT_U32},
    [IR_OP_UGE] = {AMD_S_CMP_GE_U32, AMD_V_CMP_GE_U32},
    [IR_OP_IEQ] = {AMD_S_CMP_EQ_U32, AMD_V_CMP_EQ_U32},
    [IR_OP_INE] = {AMD_S_CMP_LG_U32, AMD_V_CMP_NE_U32},
};

enum amd_opcode amd_vector_opcode(enum ir_op op)
{
    return opcodes[op].vector;
}

static unsigned source_bits(const struct amd_selector *s, const struct ir_instr *instr)
{
    return amd_ir(s, instr->src[0])->bit_size;
}

static bool is_scalar_work(const struct amd_selector *s, const struct ir_instr *instr)
{
    for (unsigned i = 0; i < instr->num_srcs; i++)
        if (amd_is_vector(s->parts[instr->src[i]][0]))
            return false;
    return true;
}

unsigned amd_skip_signs(const struct amd_selector *s, ir_ref *ref)
{
    unsigned modifiers = 0;
    for (const struct ir_instr *instr; (instr = amd_ir(s, *ref))->op == IR_OP_FNEG || instr->op == IR_OP_FABS;
         *ref = instr->src[0])
        if (!(modifiers & AMD_ABSOLUTE))
            modifiers ^= instr->op == IR_OP_FNEG ? AMD_NEGATE : AMD_ABSOLUTE;
    return modifiers;
}

static struct mir_operand float_source(struct amd_selector *s, ir_ref ref)
{
    const unsigned modifiers = amd_skip_signs(s, &ref);
    struct mir_operand operand = amd_value(s, ref);
    operand.modifiers = modifiers;
    return operand;
}

static struct mir_operand binary(struct amd_selector *s, enum ir_op op, struct mir_operand x, struct mir_operand y)
{
    if (!amd_is_vector(x) && !amd_is_vector(y))
        return amd_scalar(s, opcodes[op].scalar, x, y);
    return opcodes[op].reversed ? amd_vector(s, opcodes[op].vector, y, x) : amd_vector(s, opcodes[op].vector, x, y);
}

static struct mir_operand from_table(struct amd_selector *s, ir_ref ref, const struct amd_attributes *attributes)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const struct alu_opcodes *row = &opcodes[instr->op];
    const bool is_wide = source_bits(s, instr) == 64;
    if (!(is_wide ? row->vector_64 : row->vector))
        amd_unsupported(s, ref);
    struct mir_operand uses[3];
    for (unsigned i = 0; i < instr->num_srcs; i++)
        uses[i] = row->scalar ? amd_value(s, instr->src[i]) : float_source(s, instr->src[i]);
    if (row->scalar && is_scalar_work(s, instr))
        return amd_scalar_with(s, row->scalar, uses, instr->num_srcs);
    if (row->reversed)
        SWAP(uses[0], uses[1]);
    return amd_vector_with(s, is_wide ? row->vector_64 : row->vector, uses, instr->num_srcs, attributes);
}

static bool is_scalar_comparison(const struct amd_selector *s, const struct ir_instr *instr)
{
    return amd_opcodes[opcodes[instr->op].scalar].encoding == AMD_ENCODING_SOPC && source_bits(s, instr) == 32 &&
           is_scalar_work(s, instr);
}

static bool is_constant(const struct amd_selector *s, ir_ref ref, uint64_t value)
{
    return amd_ir(s, ref)->op == IR_OP_LOAD_CONST && amd_ir(s, ref)->value == value;
}

/* Whether some bits are set is a by-product of picking them. */
static bool test_bits(struct amd_selector *s, const struct ir_instr *comparison, struct amd_test *test)
{
    const struct ir_instr *picked = amd_ir(s, comparison->src[0]);
    if ((comparison->op != IR_OP_IEQ && comparison->op != IR_OP_INE) || !is_constant(s, comparison->src[1], 0) ||
        picked->op != IR_OP_IAND || amd_ir(s, picked->src[1])->op != IR_OP_LOAD_CONST)
        return false;
    const struct ir_instr *shift = amd_ir(s, picked->src[0]);
    const bool shifts = shift->op == IR_OP_USHR && amd_ir(s, shift->src[1])->op == IR_OP_LOAD_CONST;
    const uint32_t mask = amd_ir(s, picked->src[1])->value << (shifts ? amd_ir(s, shift->src[1])->value % 32 : 0);
    *test = (struct amd_test){AMD_S_AND_B32, amd_value(s, shifts ? shift->src[0] : picked->src[0]), mir_constant(mask),
                              comparison->op == IR_OP_IEQ};
    return test->left.kind == MIR_TEMP && !amd_is_vector(test->left);
}

struct amd_test amd_test_of(struct amd_selector *s, ir_ref condition)
{
    const struct ir_instr *instr = amd_ir(s, condition);
    if (instr->op == IR_OP_INOT) {
        struct amd_test test = amd_test_of(s, instr->src[0]);
        test.inverted = !test.inverted;
        return test;
    }
    if (!is_scalar_comparison(s, instr))
        return (struct amd_test){AMD_S_AND_B32, amd_value(s, condition), amd_special(AMD_EXEC)};
    struct amd_test test;
    if (test_bits(s, instr, &test))
        return test;
    struct mir_operand pair[] = {amd_value(s, instr->src[0]), amd_value(s, instr->src[1])};
    amd_share_literal(s, pair);
    return (struct amd_test){opcodes[instr->op].scalar, pair[0], pair[1]};
}

struct mir_operand amd_choose(struct amd_selector *s, struct amd_test test, struct mir_operand if_true,
                              struct mir_operand if_false)
{
    struct mir_operand pair[] = {test.inverted ? if_false : if_true, test.inverted ? if_true : if_false};
    amd_share_literal(s, pair);
    struct mir_operand result = amd_temp(s, AMD_FILE_SCALAR, 1);
    amd_emit(s, AMD_PSEUDO_SELECT, result, AMD_USES(test.left, test.right, pair[0], pair[1]),
             &(struct amd_attributes){.test = test.opcode});
    return result;
}

static struct mir_operand choose(struct amd_selector *s, ir_ref condition, struct mir_operand if_true,
                                 struct mir_operand if_false)
{
    const struct ir_instr *instr = amd_ir(s, condition);
    if (!ir_is_divergent(instr) && !amd_is_vector(if_true) && !amd_is_vector(if_false))
        return amd_choose(s, amd_test_of(s, condition), if_true, if_false);
    if (instr->op == IR_OP_INOT)
        return amd_vector(s, AMD_V_CNDMASK_B32, if_true, if_false, amd_value(s, instr->src[0]));
    return amd_vector(s, AMD_V_CNDMASK_B32, if_false, if_true, amd_value(s, condition));
}

static struct mir_operand select_masks(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    struct mir_operand x = amd_value(s, instr->src[0]), y = amd_value(s, instr->src[instr->num_srcs > 1]);
    switch (instr->op) {
    case IR_OP_IEQ: return amd_scalar(s, AMD_S_XNOR_B32, x, y);
    case IR_OP_INE: return amd_scalar(s, AMD_S_XOR_B32, x, y);
    case IR_OP_BCSEL: {
        struct mir_operand taken = amd_scalar(s, AMD_S_AND_B32, x, y);
        return amd_scalar(s, AMD_S_OR_B32, taken, amd_scalar(s, AMD_S_ANDN2_B32, amd_value(s, instr->src[2]), x));
    }
    case IR_OP_IAND:
    case IR_OP_IOR:
        for (unsigned i = 0; i < 2; i++)
            if (amd_ir(s, instr->src[i])->op == IR_OP_INOT)
                return amd_scalar(s, instr->op == IR_OP_IAND ? AMD_S_ANDN2_B32 : AMD_S_ORN2_B32, i ? x : y,
                                  amd_value(s, amd_ir(s, instr->src[i])->src[0]));
        return from_table(s, ref, NULL);
    case IR_OP_INOT:
    case IR_OP_IXOR: return from_table(s, ref, NULL);
    default: amd_unsupported(s, ref);
    }
}

static bool fits_24_bits(const struct amd_selector *s, const struct ir_instr *product)
{
    return s->bounds[product->src[0]] <= MAX_24_BITS && s->bounds[product->src[1]] <= MAX_24_BITS;
}

/* Pairs of operations that one instruction does, as outer(inner(a, b), c). */
static const struct fusion {
    uint16_t outer, inner, opcode;
} fusions[] = {
    {IR_OP_IADD, IR_OP_ISHL, AMD_V_LSHL_ADD_U32}, {IR_OP_IADD, IR_OP_IMUL, AMD_V_MAD_U32_U24},
    {IR_OP_IADD, IR_OP_IADD, AMD_V_ADD3_U32},     {IR_OP_IADD, IR_OP_IXOR, AMD_V_XAD_U32},
    {IR_OP_ISHL, IR_OP_IADD, AMD_V_ADD_LSHL_U32}, {IR_OP_IOR, IR_OP_ISHL, AMD_V_LSHL_OR_B32},
    {IR_OP_IOR, IR_OP_IAND, AMD_V_AND_OR_B32},    {IR_OP_IOR, IR_OP_IOR, AMD_V_OR3_B32},
    {IR_OP_IXOR, IR_OP_IXOR, AMD_V_XOR3_B32},     {IR_OP_IMIN, IR_OP_IMIN, AMD_V_MIN3_I32},
    {IR_OP_IMAX, IR_OP_IMAX, AMD_V_MAX3_I32},     {IR_OP_UMIN, IR_OP_UMIN, AMD_V_MIN3_U32},
    {IR_OP_UMAX, IR_OP_UMAX, AMD_V_MAX3_U32},     {IR_OP_FMIN, IR_OP_FMIN, AMD_V_MIN3_F32},
    {IR_OP_FMAX, IR_OP_FMAX, AMD_V_MAX3_F32},
};

/* Whether nothing else needs a source, and it is near enough to be in the same loop. */
static bool can_absorb(const struct amd_selector *s, ir_ref source)
{
    return s->use_counts[source] == 1 && source > s->last_marker;
}

static struct mir_operand fuse(struct amd_selector *s, const struct ir_instr *outer)
{
    for (unsigned side = 0; side < (ir_has_trait(outer, IR_TRAIT_COMMUTATIVE) ? 2 : 1); side++) {
        const struct ir_instr *inner = amd_ir(s, outer->src[side]);
        if (!can_absorb(s, outer->src[side]) || (inner->op == IR_OP_IMUL && !fits_24_bits(s, inner)))
            continue;
        for (const struct fusion *fusion = fusions; fusion < fusions + ARRAY_SIZE(fusions); fusion++) {
            if (fusion->outer != outer->op || fusion->inner != inner->op)
                continue;
            struct mir_operand (*read)(struct amd_selector *, ir_ref) =
                opcodes[outer->op].scalar ? amd_value : float_source;
            return amd_vector(s, fusion->opcode, read(s, inner->src[0]), read(s, inner->src[1]),
                              read(s, outer->src[!side]));
        }
    }
    return AMD_NONE;
}

static struct mir_operand extract_field(struct amd_selector *s, struct mir_operand x, unsigned offset, unsigned width,
                                        bool is_signed)
{
    if (amd_is_vector(x))
        return amd_vector(s, is_signed ? AMD_V_BFE_I32 : AMD_V_BFE_U32, x, mir_constant(offset), mir_constant(width));
    return amd_scalar(s, is_signed ? AMD_S_BFE_I32 : AMD_S_BFE_U32, x, mir_constant(offset | width << 16));
}

/* Whether a source is one instruction that could also scale or clamp its result. */
static bool takes_output_modifier(const struct amd_selector *s, ir_ref source)
{
    const struct ir_instr *instr = amd_ir(s, source);
    return can_absorb(s, source) && instr->bit_size == 32 && opcodes[instr->op].vector && !opcodes[instr->op].scalar &&
           instr->op != IR_OP_FMIN && instr->op != IR_OP_FMAX;
}

/* A scaled result loses the sign of zero. */
static struct mir_operand fuse_constants(struct amd_selector *s, const struct ir_instr *instr)
{
    static const float scales[] = {2, 4, 0.5f};
    const struct ir_instr *inner = amd_ir(s, instr->src[0]);
    for (unsigned i = 0; instr->op == IR_OP_FMUL && i < ARRAY_SIZE(scales); i++)
        if (is_constant(s, instr->src[1], float_to_bits(scales[i])) && takes_output_modifier(s, instr->src[0]) &&
            !(instr->flags & IR_EXACT))
            return from_table(s, instr->src[0], &(struct amd_attributes){.omod = 1 + i});
    if (instr->op == IR_OP_FMIN && inner->op == IR_OP_FMAX && amd_ir(s, inner->src[1])->op == IR_OP_LOAD_CONST &&
        bits_to_float(amd_ir(s, inner->src[1])->value) < bits_to_float(amd_ir(s, instr->src[1])->value))
        return amd_vector(s, AMD_V_MED3_F32, float_source(s, inner->src[0]), amd_value(s, inner->src[1]),
                          amd_value(s, instr->src[1]));
    return AMD_NONE;
}

static bool is_shift_by_constant(const struct amd_selector *s, const struct ir_instr *instr, enum ir_op op)
{
    return instr->op == op && amd_ir(s, instr->src[1])->op == IR_OP_LOAD_CONST;
}

static bool is_widened_half(const struct amd_selector *s, const struct ir_instr *instr)
{
    return instr->op == IR_OP_U2U && source_bits(s, instr) == 16;
}

/* Shifts and masks that take a field out of a dword, or make one of two halves. */
static struct mir_operand select_fields(struct amd_selector *s, const struct ir_instr *instr)
{
    const struct ir_instr *left = amd_ir(s, instr->src[0]), *right = amd_ir(s, instr->src[1]);
    if (instr->op == IR_OP_IOR && is_widened_half(s, left) && is_shift_by_constant(s, right, IR_OP_ISHL) &&
        is_constant(s, right->src[1], 16) && is_widened_half(s, amd_ir(s, right->src[0])) && !is_scalar_work(s, instr))
        return amd_join_halves(s, amd_value(s, left->src[0]), amd_value(s, amd_ir(s, right->src[0])->src[0]));
    if (right->op != IR_OP_LOAD_CONST)
        return AMD_NONE;
    if (instr->op == IR_OP_IAND && is_power_of_two((uint32_t)(right->value + 1)) &&
        is_shift_by_constant(s, left, IR_OP_USHR))
        return extract_field(s, amd_value(s, left->src[0]), amd_ir(s, left->src[1])->value % 32,
                             bit_count(right->value), false);
    if ((instr->op == IR_OP_ISHR || instr->op == IR_OP_USHR) && is_shift_by_constant(s, left, IR_OP_ISHL)) {
        const unsigned up = amd_ir(s, left->src[1])->value % 32, down = right->value % 32;
        const struct ir_instr *inner = amd_ir(s, left->src[0]);
        unsigned skipped = is_shift_by_constant(s, inner, IR_OP_USHR) ? amd_ir(s, inner->src[1])->value % 32 : 0;
        skipped = skipped <= up ? skipped : 0;
        if (up <= down && down)
            return extract_field(s, amd_value(s, skipped ? inner->src[0] : left->src[0]), skipped + down - up,
                                 32 - down, instr->op == IR_OP_ISHR);
    }
    return instr->op == IR_OP_USHR && right->value == 16 ? amd_high_half(s, amd_value(s, instr->src[0])) : AMD_NONE;
}

static struct mir_operand select_binary(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref), *right = amd_ir(s, instr->src[1]);
    if (is_scalar_comparison(s, instr))
        return amd_choose(s, amd_test_of(s, ref), mir_constant(UINT32_MAX), mir_constant(0));
    if (instr->op == IR_OP_IMUL && !is_scalar_work(s, instr) && fits_24_bits(s, instr))
        return amd_vector(s, AMD_V_MUL_U32_U24, amd_value(s, instr->src[0]), amd_value(s, instr->src[1]));
    if (instr->bit_size != 32)
        return from_table(s, ref, NULL);
    struct mir_operand fused = select_fields(s, instr);
    if (!fused.kind && !(opcodes[instr->op].scalar && is_scalar_work(s, instr)))
        fused = fuse(s, instr);
    if (!fused.kind && right->op == IR_OP_LOAD_CONST)
        fused = fuse_constants(s, instr);
    return fused.kind ? fused : from_table(s, ref, NULL);
}

static struct mir_operand select_saturate(struct amd_selector *s, const struct ir_instr *instr)
{
    if (takes_output_modifier(s, instr->src[0]))
        return from_table(s, instr->src[0], &(struct amd_attributes){.clamp = true});
    struct mir_operand x = float_source(s, instr->src[0]);
    return amd_vector_with(s, instr->bit_size == 64 ? AMD_V_MAX_F64 : AMD_V_MAX_F32, AMD_USES(x, x),
                           &(struct amd_attributes){.clamp = true});
}

/* Rounds to nearest, and steps back if that went away from zero. */
static struct mir_operand truncate_double(struct amd_selector *s, struct mir_operand x)
{
    const struct mir_operand nearest = amd_vector(s, AMD_V_CVT_F32_F64, x);
    struct mir_operand rounded = amd_vector(s, AMD_V_CVT_F64_F32, nearest);
    x.modifiers = rounded.modifiers = AMD_ABSOLUTE;
    const struct mir_operand overshot = amd_vector(s, AMD_V_CMP_LT_F64, x, rounded);
    return amd_vector(s, AMD_V_SUBREV_CO_CI_U32, mir_constant(0), nearest, overshot);
}

static struct mir_operand select_conversion(struct amd_selector *s, ir_ref ref)
{
    static const struct {
        uint16_t op, from, to, opcode;
    } conversions[] = {
        {IR_OP_I2F, 32, 32, AMD_V_CVT_F32_I32}, {IR_OP_U2F, 32, 32, AMD_V_CVT_F32_U32},
        {IR_OP_F2I, 32, 32, AMD_V_CVT_I32_F32}, {IR_OP_F2U, 32, 32, AMD_V_CVT_U32_F32},
        {IR_OP_F2F, 16, 32, AMD_V_CVT_F32_F16}, {IR_OP_F2F, 32, 16, AMD_V_CVT_F16_F32},
        {IR_OP_F2F, 64, 32, AMD_V_CVT_F32_F64}, {IR_OP_F2F, 32, 64, AMD_V_CVT_F64_F32},
        {IR_OP_I2F, 32, 64, AMD_V_CVT_F64_I32}, {IR_OP_U2F, 32, 64, AMD_V_CVT_F64_U32},
        {IR_OP_F2I, 64, 32, AMD_V_CVT_I32_F64}, {IR_OP_F2U, 64, 32, AMD_V_CVT_U32_F64},
    };
    const struct ir_instr *instr = amd_ir(s, ref);
    const unsigned from = source_bits(s, instr);
    struct mir_operand x =
        instr->op == IR_OP_I2F || instr->op == IR_OP_U2F ? amd_value(s, instr->src[0]) : float_source(s, instr->src[0]);
    if (instr->op == IR_OP_F2F_RTZ && from == 32 && instr->bit_size == 16)
        return amd_vector(s, AMD_V_CVT_PKRTZ_F16_F32, x, mir_constant(0));
    if (instr->op == IR_OP_F2F_RTZ && from == 64 && instr->bit_size == 32)
        return truncate_double(s, x);
    if (instr->op == IR_OP_F2I_ROUND)
        return amd_vector(s, AMD_V_CVT_I32_F32, amd_vector(s, AMD_V_RNDNE_F32, x));
    const enum ir_op op = instr->op == IR_OP_F2F_RTZ && from < instr->bit_size ? IR_OP_F2F : instr->op;
    for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
        if (conversions[i].op == op && conversions[i].from == from && conversions[i].to == instr->bit_size)
            return amd_vector(s, conversions[i].opcode, x);
    amd_unsupported(s, ref);
}

/* A load of one byte or word clears the rest of its register. */
static bool is_zero_extended(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_SSBO || instr->op == IR_OP_LOAD_UBO || instr->op == IR_OP_LOAD_GLOBAL ||
           instr->op == IR_OP_LOAD_SHARED;
}

static struct mir_operand select_resize(struct amd_selector *s, const struct ir_instr *instr)
{
    const unsigned from = source_bits(s, instr);
    struct mir_operand x = s->parts[instr->src[0]][0];
    if (from >= instr->bit_size || (instr->op == IR_OP_U2U && is_zero_extended(amd_ir(s, instr->src[0]))))
        return x;
    return instr->op == IR_OP_I2I ? extract_field(s, x, 0, from, true)
                                  : binary(s, IR_OP_IAND, mir_constant(bit_mask(from)), x);
}

/* The hardware counts from the top, and gives all ones for no bit. */
static struct mir_operand select_highest_bit(struct amd_selector *s, const struct ir_instr *instr)
{
    const bool is_signed = instr->op == IR_OP_IFIND_MSB;
    struct mir_operand x = amd_value(s, instr->src[0]);
    x = amd_is_vector(x) ? amd_vector(s, is_signed ? AMD_V_FFBH_I32 : AMD_V_FFBH_U32, x)
                         : amd_scalar(s, is_signed ? AMD_S_FLBIT_I32 : AMD_S_FLBIT_I32_B32, x);
    return binary(s, IR_OP_ISUB, mir_constant(31), binary(s, IR_OP_UMIN, mir_constant(32), x));
}

static struct mir_operand select_scalar_result(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const struct mir_operand x = s->parts[instr->src[0]][0];
    if (instr->bit_size == 1 && source_bits(s, instr) == 1)
        return select_masks(s, ref);
    switch (instr->op) {
    case IR_OP_FSAT: return select_saturate(s, instr);
    case IR_OP_FSIN:
    case IR_OP_FCOS: /* the hardware's angles are in turns */
        return amd_vector(
            s, instr->op == IR_OP_FSIN ? AMD_V_SIN_F32 : AMD_V_COS_F32,
            amd_vector(s, AMD_V_MUL_F32, mir_constant(float_to_bits(1 / (2 * M_PI))), float_source(s, instr->src[0])));
    case IR_OP_INEG: return binary(s, IR_OP_ISUB, mir_constant(0), x);
    case IR_OP_IABS: return binary(s, IR_OP_IMAX, x, binary(s, IR_OP_ISUB, mir_constant(0), x));
    case IR_OP_IDOT_4X8:
    case IR_OP_UDOT_4X8:
        return amd_vector_with(s, instr->op == IR_OP_IDOT_4X8 ? AMD_V_DOT4_I32_I8 : AMD_V_DOT4_U32_U8,
                               AMD_USES(x, amd_value(s, instr->src[1]), amd_value(s, instr->src[2])),
                               &(struct amd_attributes){.dim = bit_mask(3)});
    case IR_OP_BIT_COUNT:
        return amd_is_vector(x) ? amd_vector(s, AMD_V_BCNT_U32_B32, x, mir_constant(0))
                                : amd_scalar(s, AMD_S_BCNT1_I32_B32, x);
    case IR_OP_UFIND_MSB:
    case IR_OP_IFIND_MSB: return select_highest_bit(s, instr);
    case IR_OP_I2I:
    case IR_OP_U2U: return select_resize(s, instr);
    case IR_OP_F2F:
    case IR_OP_F2F_RTZ:
    case IR_OP_F2I:
    case IR_OP_F2I_ROUND:
    case IR_OP_F2U:
    case IR_OP_I2F:
    case IR_OP_U2F: return select_conversion(s, ref);
    default: break;
    }
    if (instr->op == IR_OP_FSUB && instr->bit_size == 64) {
        struct mir_operand subtrahend = float_source(s, instr->src[1]);
        subtrahend.modifiers ^= AMD_NEGATE;
        return amd_vector(s, AMD_V_ADD_F64, float_source(s, instr->src[0]), subtrahend);
    }
    return instr->num_srcs == 2 ? select_binary(s, ref) : from_table(s, ref, NULL);
}

/* These treat the dwords of a value one by one. */
static bool select_by_dword(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const enum ir_op op = instr->op;
    if ((op != IR_OP_BCSEL && op != IR_OP_FNEG && op != IR_OP_FABS && op != IR_OP_B2I && op != IR_OP_B2F) ||
        instr->bit_size == 1)
        return false;
    const unsigned count = amd_dwords(instr);
    const uint32_t sign = BIT((instr->bit_size - 1) % 32);
    uint64_t one = 1;
    if (op == IR_OP_B2F)
        amd_inline_constant(amd_constant_operand(float_to_bits(1), 32), instr->bit_size, &one);
    struct mir_operand *parts = amd_new_parts(s, ref, count);
    for (unsigned i = 0; i < count; i++) {
        if (op == IR_OP_BCSEL)
            parts[i] = choose(s, instr->src[0], s->parts[instr->src[1]][i], s->parts[instr->src[2]][i]);
        else if (op == IR_OP_B2I || op == IR_OP_B2F)
            parts[i] = choose(s, instr->src[0], mir_constant((uint32_t)(one >> 32 * i)), mir_constant(0));
        else if (i + 1 < count)
            parts[i] = s->parts[instr->src[0]][i];
        else
            parts[i] = binary(s, op == IR_OP_FNEG ? IR_OP_IXOR : IR_OP_IAND,
                              mir_constant(op == IR_OP_FNEG ? sign : ~sign), s->parts[instr->src[0]][i]);
    }
    return true;
}

bool amd_select_alu(struct amd_selector *s, ir_ref ref)
{
    if (!ir_has_trait(amd_ir(s, ref), IR_TRAIT_ALU))
        return false;
    if (!select_by_dword(s, ref))
        amd_define(s, ref, select_scalar_result(s, ref));
    return true;
}
