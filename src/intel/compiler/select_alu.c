/* Selects arithmetic. Negations, absolute values, saturation and comparisons fold into the instruction that uses them;
 * what is then unused is removed later. Operations under 32 bits have been widened, except for conversions and
 * the plainest arithmetic on halves, each of which lies at the bottom of a dword. */
#include "intel/compiler/selector.h"

enum { COMMUTES = BIT(0), MODIFIABLE = BIT(1), LOGIC = BIT(2), NEGATES_SECOND = BIT(3), COMPARES = BIT(4) };

struct simple_op {
    uint8_t opcode, type, traits;
    uint8_t condition, function;
};

static const struct simple_op simple_ops[IR_OP_COUNT] = {
    [IR_OP_FADD] = {INTEL_OP_ADD, INTEL_F, COMMUTES | MODIFIABLE},
    [IR_OP_FSUB] = {INTEL_OP_ADD, INTEL_F, COMMUTES | MODIFIABLE | NEGATES_SECOND},
    [IR_OP_FMUL] = {INTEL_OP_MUL, INTEL_F, COMMUTES | MODIFIABLE},
    [IR_OP_FFMA] = {INTEL_OP_MAD, INTEL_F, MODIFIABLE},
    [IR_OP_FMIN] = {INTEL_OP_SEL, INTEL_F, COMMUTES | MODIFIABLE, INTEL_COND_LT},
    [IR_OP_FMAX] = {INTEL_OP_SEL, INTEL_F, COMMUTES | MODIFIABLE, INTEL_COND_GE},
    [IR_OP_FFLOOR] = {INTEL_OP_RNDD, INTEL_F, MODIFIABLE},
    [IR_OP_FCEIL] = {INTEL_OP_RNDU, INTEL_F, MODIFIABLE},
    [IR_OP_FTRUNC] = {INTEL_OP_RNDZ, INTEL_F, MODIFIABLE},
    [IR_OP_FROUND_EVEN] = {INTEL_OP_RNDE, INTEL_F, MODIFIABLE},
    [IR_OP_FFRACT] = {INTEL_OP_FRC, INTEL_F, MODIFIABLE},
    [IR_OP_FRCP] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_INV},
    [IR_OP_FRSQ] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_RSQ},
    [IR_OP_FSQRT] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_SQRT},
    [IR_OP_FEXP2] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_EXP},
    [IR_OP_FLOG2] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_LOG},
    [IR_OP_FSIN] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_SIN},
    [IR_OP_FCOS] = {INTEL_OP_MATH, INTEL_F, MODIFIABLE, .function = INTEL_MATH_COS},
    [IR_OP_FLT] = {INTEL_OP_CMP, INTEL_F, COMPARES | MODIFIABLE, INTEL_COND_LT},
    [IR_OP_FGE] = {INTEL_OP_CMP, INTEL_F, COMPARES | MODIFIABLE, INTEL_COND_GE},
    [IR_OP_FEQ] = {INTEL_OP_CMP, INTEL_F, COMPARES | MODIFIABLE, INTEL_COND_EQ},
    [IR_OP_FNEU] = {INTEL_OP_CMP, INTEL_F, COMPARES | MODIFIABLE, INTEL_COND_NE},
    /* Integers are negated in 33 bits, which only a sum does not notice. */
    [IR_OP_IADD] = {INTEL_OP_ADD, INTEL_D, COMMUTES | MODIFIABLE},
    [IR_OP_ISUB] = {INTEL_OP_ADD, INTEL_D, COMMUTES | MODIFIABLE | NEGATES_SECOND},
    [IR_OP_IMIN] = {INTEL_OP_SEL, INTEL_D, COMMUTES, INTEL_COND_LT},
    [IR_OP_IMAX] = {INTEL_OP_SEL, INTEL_D, COMMUTES, INTEL_COND_GE},
    [IR_OP_UMIN] = {INTEL_OP_SEL, INTEL_UD, COMMUTES, INTEL_COND_LT},
    [IR_OP_UMAX] = {INTEL_OP_SEL, INTEL_UD, COMMUTES, INTEL_COND_GE},
    [IR_OP_INOT] = {INTEL_OP_NOT, INTEL_UD},
    [IR_OP_IAND] = {INTEL_OP_AND, INTEL_UD, COMMUTES | LOGIC},
    [IR_OP_IOR] = {INTEL_OP_OR, INTEL_UD, COMMUTES | LOGIC},
    [IR_OP_IXOR] = {INTEL_OP_XOR, INTEL_UD, COMMUTES | LOGIC},
    [IR_OP_ISHL] = {INTEL_OP_SHL, INTEL_UD},
    [IR_OP_USHR] = {INTEL_OP_SHR, INTEL_UD},
    [IR_OP_ISHR] = {INTEL_OP_ASR, INTEL_D},
    [IR_OP_BIT_COUNT] = {INTEL_OP_CBIT, INTEL_UD},
    [IR_OP_FIND_LSB] = {INTEL_OP_FBL, INTEL_UD},
    [IR_OP_BITFIELD_REVERSE] = {INTEL_OP_BFREV, INTEL_UD},
    [IR_OP_ILT] = {INTEL_OP_CMP, INTEL_D, COMPARES, INTEL_COND_LT},
    [IR_OP_IGE] = {INTEL_OP_CMP, INTEL_D, COMPARES, INTEL_COND_GE},
    [IR_OP_ULT] = {INTEL_OP_CMP, INTEL_UD, COMPARES, INTEL_COND_LT},
    [IR_OP_UGE] = {INTEL_OP_CMP, INTEL_UD, COMPARES, INTEL_COND_GE},
    [IR_OP_IEQ] = {INTEL_OP_CMP, INTEL_D, COMPARES, INTEL_COND_EQ},
    [IR_OP_INE] = {INTEL_OP_CMP, INTEL_D, COMPARES, INTEL_COND_NE},
};

static struct mir_operand plain(const struct intel_selector *s, ir_ref ref, enum intel_type type)
{
    return intel_typed(intel_part(s, ref, 0), type);
}

static struct mir_operand negated(struct mir_operand operand)
{
    if (operand.kind != MIR_CONSTANT)
        return intel_modified(operand, INTEL_NEGATE);
    const uint32_t sign = BIT(8 * intel_type_size(operand.modifiers & INTEL_TYPE_MASK) - 1);
    operand.constant = (uint32_t)(operand.modifiers & INTEL_TYPE_FLOAT ? operand.constant ^ sign : -operand.constant);
    return operand;
}

static struct mir_operand source(const struct intel_selector *s, ir_ref ref, enum intel_type type, unsigned traits)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    bool is_float = type & INTEL_TYPE_FLOAT;
    if (instr->num_srcs != 1 || intel_part(s, instr->src[0], 0).kind == MIR_CONSTANT)
        return plain(s, ref, type);
    if (traits & LOGIC && instr->op == IR_OP_INOT)
        return intel_modified(plain(s, instr->src[0], type), INTEL_NEGATE);
    if (traits & MODIFIABLE && instr->op == (is_float ? IR_OP_FNEG : IR_OP_INEG))
        return negated(source(s, instr->src[0], type, traits));
    if (traits & MODIFIABLE && instr->op == (is_float ? IR_OP_FABS : IR_OP_IABS))
        return intel_modified(plain(s, instr->src[0], type), INTEL_ABSOLUTE);
    return plain(s, ref, type);
}

static struct mir_operand in_register(struct intel_selector *s, struct mir_operand operand)
{
    if (operand.kind != MIR_CONSTANT)
        return operand;
    struct mir_operand scalar = intel_unary(s, INTEL_OP_MOV, intel_new_scalar(s), intel_typed(operand, INTEL_UD));
    return intel_typed(scalar, operand.modifiers & INTEL_TYPE_MASK);
}

/* A constant keeps the register that its definition loads, which may be outside a loop. */
static struct mir_operand ternary_source(struct intel_selector *s, ir_ref ref, enum intel_type type, unsigned traits)
{
    if (intel_ir(s, ref)->op == IR_OP_LOAD_CONST && s->values[ref].loaded.kind == MIR_TEMP)
        return intel_typed(s->values[ref].loaded, type);
    return in_register(s, source(s, ref, type, traits));
}

static struct mir_operand new_result(struct intel_selector *s, ir_ref ref, bool is_ternary)
{
    if (ir_is_divergent(intel_ir(s, ref)))
        return intel_new_vector(s, 1);
    if (s->values[ref].addresses_block)
        return intel_new_run(s, 1);
    /* A ternary instruction writes only at multiples of eight bytes. */
    return intel_typed(mir_new_temp(s->base.program, (struct mir_class){INTEL_SCALAR_FILE, 1, is_ternary ? 2 : 1}),
                       INTEL_UD);
}

static enum intel_condition mirrored(enum intel_condition condition)
{
    return condition == INTEL_COND_LT ? INTEL_COND_GT : condition == INTEL_COND_GE ? INTEL_COND_LE : condition;
}

static struct mir_instr *emit_simple(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    struct simple_op op = simple_ops[instr->op];
    struct mir_operand sources[3] = {0};
    op.type = instr->bit_size == 16 ? INTEL_HF : op.type;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        sources[i] = op.opcode == INTEL_OP_MAD ? ternary_source(s, instr->src[2 - i], op.type, op.traits)
                                               : source(s, instr->src[i], op.type, op.traits);
    if (op.traits & NEGATES_SECOND)
        sources[1] = negated(sources[1]);
    if (op.traits & (COMMUTES | COMPARES) && sources[0].kind == MIR_CONSTANT) {
        SWAP(sources[0], sources[1]);
        op.condition = op.traits & COMPARES ? mirrored(op.condition) : op.condition;
    }
    sources[0] = mir_flagged(in_register(s, sources[0]), op.opcode == INTEL_OP_MAD ? MIR_RUNNING : 0);
    struct mir_instr *emitted =
        intel_append(s, INTEL_MIR(op.opcode), intel_typed(dst, op.type), instr->num_srcs, sources);
    emitted->attr[INTEL_ATTR_CONDITION] = op.condition;
    emitted->attr[INTEL_ATTR_FUNCTION] = op.function;
    return emitted;
}

unsigned intel_set_flag(struct intel_selector *s, ir_ref condition, bool for_each_lane)
{
    const struct ir_instr *instr = intel_ir(s, condition);
    if (instr->op == IR_OP_INOT)
        return intel_set_flag(s, instr->src[0], for_each_lane) ^ INTEL_INVERTED;
    if (s->flag == condition && s->flag_is_wide == for_each_lane)
        return INTEL_PREDICATED;
    struct mir_instr *test;
    if (simple_ops[instr->op].traits & (COMPARES | LOGIC)) {
        test = emit_simple(s, instr, intel_null(INTEL_UD));
    } else {
        struct mir_operand value = in_register(s, plain(s, condition, INTEL_UD));
        test = intel_append(s, INTEL_MIR(INTEL_OP_MOV), intel_null(INTEL_UD), 1, &value);
    }
    if (!test->attr[INTEL_ATTR_CONDITION])
        test->attr[INTEL_ATTR_CONDITION] = INTEL_COND_NE;
    test->attr[INTEL_ATTR_CONTROLS] = for_each_lane ? 0 : INTEL_ONCE;
    s->flag = condition;
    s->flag_is_wide = for_each_lane;
    return INTEL_PREDICATED;
}

static void select_choice(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    struct mir_operand sources[] = {plain(s, instr->src[1], INTEL_UD), plain(s, instr->src[2], INTEL_UD)};
    unsigned controls = intel_set_flag(s, instr->src[0], intel_is_vector(dst));
    if (sources[0].kind == MIR_CONSTANT) {
        SWAP(sources[0], sources[1]);
        controls ^= INTEL_INVERTED;
    }
    sources[0] = in_register(s, sources[0]);
    intel_append(s, INTEL_MIR(INTEL_OP_SEL), dst, 2, sources)->attr[INTEL_ATTR_CONTROLS] |= controls;
}

static bool can_absorb(const struct intel_selector *s, const struct ir_instr *user, ir_ref ref)
{
    return s->values[ref].uses == 1 && ir_is_divergent(intel_ir(s, ref)) == ir_is_divergent(user);
}

static void select_saturation(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    const struct ir_instr *inner = intel_ir(s, instr->src[0]);
    struct mir_instr *emitted;
    if (simple_ops[inner->op].type == INTEL_F && inner->op != IR_OP_FFRACT && can_absorb(s, instr, instr->src[0])) {
        emitted = emit_simple(s, inner, dst);
    } else {
        struct mir_operand value = source(s, instr->src[0], INTEL_F, MODIFIABLE);
        emitted = intel_append(s, INTEL_MIR(INTEL_OP_MOV), intel_typed(dst, INTEL_F), 1, &value);
    }
    emitted->attr[INTEL_ATTR_CONTROLS] |= INTEL_SATURATED;
}

static bool fits_word(struct mir_operand operand)
{
    return operand.kind == MIR_CONSTANT && (int32_t)operand.constant == (int16_t)operand.constant;
}

/* A sum of a sum is one instruction, whose only immediate is a word at either end. */
static bool select_triple_sum(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    for (unsigned side = 0; side < 2 && intel_is_vector(dst); side++) {
        const struct ir_instr *inner = intel_ir(s, instr->src[side]);
        if (inner->op != IR_OP_IADD || !can_absorb(s, instr, instr->src[side]))
            continue;
        struct mir_operand terms[] = {source(s, inner->src[0], INTEL_D, MODIFIABLE),
                                      source(s, inner->src[1], INTEL_D, MODIFIABLE),
                                      source(s, instr->src[!side], INTEL_D, MODIFIABLE)};
        if (terms[1].kind == MIR_CONSTANT)
            SWAP(terms[1], terms[2]);
        if (terms[0].kind == MIR_CONSTANT || terms[1].kind == MIR_CONSTANT ||
            (terms[2].kind == MIR_CONSTANT && !fits_word(terms[2])))
            return false;
        if (terms[2].kind == MIR_CONSTANT)
            terms[2] = intel_immediate(terms[2].constant & UINT16_MAX, INTEL_W);
        intel_append(s, INTEL_MIR(INTEL_OP_ADD3), intel_typed(dst, INTEL_D), 3, terms);
        return true;
    }
    return false;
}

static bool is_complement(const struct intel_selector *s, const struct ir_instr *count, ir_ref other)
{
    return count->op == IR_OP_ISUB && count->src[1] == other && intel_ir(s, count->src[0])->op == IR_OP_LOAD_CONST &&
           intel_ir(s, count->src[0])->value % 32 == 0;
}

/* Shifts count modulo 32, so the two counts need only add up to a multiple of that. */
static bool select_rotation(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    bool swapped = intel_ir(s, instr->src[0])->op == IR_OP_USHR;
    const struct ir_instr *left = intel_ir(s, instr->src[swapped]), *right = intel_ir(s, instr->src[!swapped]);
    if (left->op != IR_OP_ISHL || right->op != IR_OP_USHR || left->src[0] != right->src[0] || instr->bit_size != 32)
        return false;
    const struct ir_instr *up = intel_ir(s, left->src[1]), *down = intel_ir(s, right->src[1]);
    bool complete = up->op == IR_OP_LOAD_CONST && down->op == IR_OP_LOAD_CONST && (up->value + down->value) % 32 == 0;
    if (!complete && !is_complement(s, up, right->src[1]) && !is_complement(s, down, left->src[1]))
        return false;
    bool leftwards = complete || is_complement(s, down, left->src[1]);
    intel_binary(s, leftwards ? INTEL_OP_ROL : INTEL_OP_ROR, dst, in_register(s, plain(s, left->src[0], INTEL_UD)),
                 plain(s, (leftwards ? left : right)->src[1], INTEL_UD));
    return true;
}

static bool is_known_word(const struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    switch (instr->op) {
    case IR_OP_LOAD_CONST: return instr->value <= UINT16_MAX;
    case IR_OP_LOAD_SYSTEM_VALUE: return true;
    case IR_OP_U2U: return intel_ir(s, instr->src[0])->bit_size <= 16;
    case IR_OP_IAND: return intel_ir(s, instr->src[1])->op == IR_OP_LOAD_CONST && is_known_word(s, instr->src[1]);
    case IR_OP_USHR: return intel_ir(s, instr->src[0])->op == IR_OP_LOAD_SYSTEM_VALUE;
    default: return false;
    }
}

static struct mir_operand word_of(struct mir_operand operand, bool high)
{
    if (operand.kind == MIR_CONSTANT)
        return intel_immediate(operand.constant >> (high ? 16 : 0) & UINT16_MAX, INTEL_UW);
    return intel_modified(intel_typed(operand, INTEL_UW), high ? INTEL_HIGH_WORD : 0);
}

/* DG2 multiplies a dword only by a word, so a full product adds the high word's share to the top of the low word's. */
static void select_product(struct intel_selector *s, ir_ref ref, struct mir_operand dst)
{
    ir_ref x = intel_ir(s, ref)->src[0], y = intel_ir(s, ref)->src[1];
    if (intel_part(s, x, 0).kind == MIR_CONSTANT || (is_known_word(s, x) && !is_known_word(s, y)))
        SWAP(x, y);
    struct mir_operand dword = in_register(s, plain(s, x, INTEL_D)), factor = plain(s, y, INTEL_D);
    if (is_known_word(s, y) || fits_word(factor)) {
        struct mir_operand word = intel_typed(word_of(factor, false), is_known_word(s, y) ? INTEL_UW : INTEL_W);
        intel_binary(s, INTEL_OP_MUL, intel_typed(dst, INTEL_D), dword, word);
        return;
    }
    struct mir_operand low =
        intel_binary(s, INTEL_OP_MUL, intel_typed(new_result(s, ref, false), INTEL_D), dword, word_of(factor, false));
    struct mir_operand high =
        intel_binary(s, INTEL_OP_MUL, intel_typed(intel_new_like(s, ref), INTEL_D), dword, word_of(factor, true));
    intel_binary(s, INTEL_OP_ADD, word_of(dst, true), mir_flagged(word_of(low, true), MIR_TIED), word_of(high, false));
}

/* x | y << 16 changes only the high word of x. */
static bool select_word_insertion(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    const struct ir_instr *shift = intel_ir(s, instr->src[1]);
    if (shift->op != IR_OP_ISHL || intel_ir(s, shift->src[1])->op != IR_OP_LOAD_CONST ||
        intel_ir(s, shift->src[1])->value != 16 || !can_absorb(s, instr, instr->src[0]) ||
        intel_ir(s, instr->src[0])->op != IR_OP_U2U || !intel_is_vector(plain(s, instr->src[0], INTEL_UD)))
        return false;
    const struct ir_instr *widened = intel_ir(s, shift->src[0]);
    ir_ref word =
        widened->op == IR_OP_U2U && intel_ir(s, widened->src[0])->bit_size == 16 ? widened->src[0] : shift->src[0];
    intel_binary(s, INTEL_OP_OR, word_of(dst, true),
                 mir_flagged(word_of(plain(s, instr->src[0], INTEL_UD), true), MIR_TIED),
                 word_of(plain(s, word, INTEL_UD), false));
    return true;
}

static void select_high_product(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst)
{
    enum intel_type type = instr->op == IR_OP_IMUL_HIGH ? INTEL_D : INTEL_UD;
    bool swaps = intel_part(s, instr->src[0], 0).kind == MIR_CONSTANT;
    struct mir_operand sources[] = {in_register(s, plain(s, instr->src[swaps], type)),
                                    plain(s, instr->src[!swaps], type)};
    intel_append(s, INTEL_MIR_MULTIPLY_HIGH, intel_typed(dst, type), 2, sources);
}

/* The type says whether the bytes have signs. */
static void select_byte_dot(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst,
                            enum intel_type type)
{
    struct mir_operand sources[3];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = ternary_source(s, instr->src[2 - i], type, 0);
    sources[0].flags |= MIR_RUNNING;
    intel_append(s, INTEL_MIR(INTEL_OP_DP4A), intel_typed(dst, type), 3, sources);
}

static void select_top_bit(struct intel_selector *s, ir_ref ref, struct mir_operand dst)
{
    struct mir_operand bits = in_register(s, plain(s, intel_ir(s, ref)->src[0], INTEL_D));
    if (intel_ir(s, ref)->op == IR_OP_IFIND_MSB) {
        struct mir_operand sign = intel_binary(s, INTEL_OP_ASR, intel_typed(intel_new_like(s, ref), INTEL_D), bits,
                                               intel_immediate(31, INTEL_D));
        bits = intel_binary(s, INTEL_OP_XOR, intel_new_like(s, ref), bits, sign);
    }
    struct mir_operand zeros = intel_unary(s, INTEL_OP_LZD, intel_new_like(s, ref), intel_typed(bits, INTEL_UD));
    intel_binary(s, INTEL_OP_ADD, intel_typed(dst, INTEL_D), negated(intel_typed(zeros, INTEL_D)),
                 intel_immediate(31, INTEL_D));
}

static enum intel_type sized_type(unsigned kind, unsigned bit_size)
{
    return kind | log2_floor(bit_size / 8);
}

/* An integer result always fills its dword. */
static void select_conversion(struct intel_selector *s, const struct ir_instr *instr, struct mir_operand dst,
                              unsigned from, unsigned to)
{
    enum intel_type type = sized_type(from, intel_ir(s, instr->src[0])->bit_size);
    struct mir_operand value = source(s, instr->src[0], type, type == INTEL_F ? MODIFIABLE : 0);
    intel_unary(s, INTEL_OP_MOV, intel_typed(dst, sized_type(to, to == INTEL_TYPE_FLOAT ? instr->bit_size : 32)),
                in_register(s, value));
}

static bool select_special(struct intel_selector *s, ir_ref ref, struct mir_operand dst)
{
    enum { UNSIGNED = 0, SIGNED = INTEL_TYPE_SIGNED, FLOAT = INTEL_TYPE_FLOAT, HALF_ONE = 0x3c00 };
    const struct ir_instr *instr = intel_ir(s, ref);
    ir_ref x = instr->src[0];
    switch (instr->op) {
    case IR_OP_BCSEL: select_choice(s, instr, dst); break;
    case IR_OP_FSAT: select_saturation(s, instr, dst); break;
    case IR_OP_IMUL: select_product(s, ref, dst); break;
    case IR_OP_IDOT_4X8: select_byte_dot(s, instr, dst, INTEL_D); break;
    case IR_OP_UDOT_4X8: select_byte_dot(s, instr, dst, INTEL_UD); break;
    case IR_OP_IMUL_HIGH:
    case IR_OP_UMUL_HIGH: select_high_product(s, instr, dst); break;
    case IR_OP_UFIND_MSB:
    case IR_OP_IFIND_MSB: select_top_bit(s, ref, dst); break;
    case IR_OP_FNEG:
        intel_binary(s, INTEL_OP_XOR, dst, in_register(s, plain(s, x, INTEL_UD)), intel_immediate(BIT(31), INTEL_UD));
        break;
    case IR_OP_FABS:
        intel_binary(s, INTEL_OP_AND, dst, in_register(s, plain(s, x, INTEL_UD)), intel_immediate(INT32_MAX, INTEL_UD));
        break;
    case IR_OP_INEG:
    case IR_OP_IABS:
        intel_unary(s, INTEL_OP_MOV, intel_typed(dst, INTEL_D),
                    intel_modified(in_register(s, plain(s, x, INTEL_D)),
                                   instr->op == IR_OP_INEG ? INTEL_NEGATE : INTEL_ABSOLUTE));
        break;
    case IR_OP_B2I:
    case IR_OP_B2F: {
        uint32_t one = instr->op == IR_OP_B2I ? 1 : instr->bit_size == 16 ? HALF_ONE : float_to_bits(1);
        intel_binary(s, INTEL_OP_AND, dst, in_register(s, source(s, x, INTEL_UD, LOGIC)),
                     intel_immediate(one, INTEL_UD));
        break;
    }
    case IR_OP_F2I_ROUND:
        intel_unary(s, INTEL_OP_MOV, intel_typed(dst, INTEL_D),
                    intel_unary(s, INTEL_OP_RNDE, intel_typed(intel_new_like(s, ref), INTEL_F),
                                source(s, x, INTEL_F, MODIFIABLE)));
        break;
    case IR_OP_F2F: select_conversion(s, instr, dst, FLOAT, FLOAT); break;
    case IR_OP_F2I: select_conversion(s, instr, dst, FLOAT, SIGNED); break;
    case IR_OP_F2U: select_conversion(s, instr, dst, FLOAT, UNSIGNED); break;
    case IR_OP_I2F: select_conversion(s, instr, dst, SIGNED, FLOAT); break;
    case IR_OP_U2F: select_conversion(s, instr, dst, UNSIGNED, FLOAT); break;
    case IR_OP_I2I: select_conversion(s, instr, dst, SIGNED, SIGNED); break;
    case IR_OP_U2U: select_conversion(s, instr, dst, UNSIGNED, UNSIGNED); break;
    default: return false;
    }
    return true;
}

bool intel_select_alu(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    if (!ir_has_trait(instr, IR_TRAIT_ALU) || instr->bit_size == 64 || intel_ir(s, instr->src[0])->bit_size == 64)
        return false;
    if ((instr->op == IR_OP_U2U || instr->op == IR_OP_I2I) && instr->bit_size <= intel_ir(s, instr->src[0])->bit_size) {
        intel_define(s, ref, intel_part(s, instr->src[0], 0));
        return true;
    }
    struct mir_operand dst =
        new_result(s, ref, (instr->num_srcs == 3 && instr->op != IR_OP_BCSEL) || instr->op == IR_OP_FSAT);
    intel_define(s, ref, dst);
    if ((instr->op == IR_OP_IADD && select_triple_sum(s, instr, dst)) ||
        (instr->op == IR_OP_IOR && (select_rotation(s, instr, dst) || select_word_insertion(s, instr, dst))))
        return true;
    if (!simple_ops[instr->op].opcode)
        return select_special(s, ref, dst);
    emit_simple(s, instr, dst);
    if (simple_ops[instr->op].traits & COMPARES)
        s->flag = IR_NONE; /* it writes the flag too, but may yet be removed */
    return true;
}
