/* Arithmetic on half floats. A packed instruction does two operations, and can read either half of each source for
 * each. So two operations share one if their sources already share registers:
 *
 *     a = fmul x.low, y.low
 *     b = fmul x.high, y.low       =>       v_pk_mul_f16 (a, b), x, y op_sel_hi:[1,0]
 *
 * Whatever else reads an upper half gets a shifted copy. Dead code removal drops the copies and single operations that
 * turn out unused. Sums and products in single precision read halves too, with no conversion. */
#include "amd/compiler/select.h"

enum { HALF_BITS = 16, LOW_HALVES = 0x05040100 };

struct half {
    struct mir_operand dword;
    bool is_high, is_negated;
};

enum amd_opcode amd_packed_opcode(enum ir_op op)
{
    switch (op) {
    case IR_OP_FADD:
    case IR_OP_FSUB: return AMD_V_PK_ADD_F16;
    case IR_OP_FMUL: return AMD_V_PK_MUL_F16;
    case IR_OP_FFMA: return AMD_V_PK_FMA_F16;
    case IR_OP_FMIN: return AMD_V_PK_MIN_F16;
    case IR_OP_FMAX: return AMD_V_PK_MAX_F16;
    default: return AMD_NO_OPCODE;
    }
}

struct mir_operand amd_high_half(struct amd_selector *s, struct mir_operand dword)
{
    const struct mir_operand copy = amd_is_vector(dword)
                                        ? amd_vector(s, AMD_V_LSHRREV_B32, mir_constant(HALF_BITS), dword)
                                        : amd_scalar(s, AMD_S_LSHR_B32, dword, mir_constant(HALF_BITS));
    while (s->high_halves.count < copy.temp)
        array_push(s->base.program->arena, &s->high_halves, AMD_NONE);
    array_push(s->base.program->arena, &s->high_halves, dword);
    return copy;
}

static struct half half_in(const struct amd_selector *s, struct mir_operand operand)
{
    const bool is_copy =
        operand.kind == MIR_TEMP && operand.temp < s->high_halves.count && s->high_halves.items[operand.temp].kind;
    return (struct half){is_copy ? s->high_halves.items[operand.temp] : operand, is_copy};
}

static bool share_dword(struct half first, struct half second)
{
    if (first.dword.kind != second.dword.kind)
        return false;
    return first.dword.kind == MIR_CONSTANT ||
           (first.dword.temp == second.dword.temp && first.dword.offset == second.dword.offset);
}

static struct mir_operand join_constants(struct mir_operand low, struct mir_operand high)
{
    return mir_constant((uint16_t)low.constant | (uint32_t)high.constant << HALF_BITS);
}

struct mir_operand amd_join_halves(struct amd_selector *s, struct mir_operand low, struct mir_operand high)
{
    const struct half upper = half_in(s, high);
    if (low.kind == MIR_CONSTANT && high.kind == MIR_CONSTANT)
        return join_constants(low, high);
    if (upper.is_high && share_dword((struct half){low}, upper))
        return low;
    return amd_vector(s, AMD_V_PERM_B32, high, low, mir_constant(LOW_HALVES));
}

static struct half source_of(const struct amd_selector *s, const struct ir_instr *instr, unsigned index)
{
    bool is_negated = instr->op == IR_OP_FSUB && index == 1;
    ir_ref ref = instr->src[index];
    for (; amd_ir(s, ref)->op == IR_OP_FNEG; ref = amd_ir(s, ref)->src[0])
        is_negated = !is_negated;
    struct half half = half_in(s, s->parts[ref][0]);
    half.is_negated = is_negated;
    return half;
}

static bool can_pair(const struct amd_selector *s, const struct ir_instr *first, const struct ir_instr *second)
{
    if (first->op != second->op)
        return false;
    for (unsigned i = 0; i < first->num_srcs; i++) {
        const struct half x = source_of(s, first, i), y = source_of(s, second, i);
        if (!share_dword(x, y) || x.is_negated != y.is_negated)
            return false;
    }
    return true;
}

static struct mir_operand emit_pair(struct amd_selector *s, const struct ir_instr *low, const struct ir_instr *high)
{
    /* The encoding wants the upper half of a source that is absent. */
    struct amd_attributes attributes = {.dim = low->num_srcs == 2 ? BIT(2) : 0};
    struct mir_operand uses[3];
    for (unsigned i = 0; i < low->num_srcs; i++) {
        const struct half x = source_of(s, low, i), y = source_of(s, high, i);
        const bool is_constant = x.dword.kind == MIR_CONSTANT;
        uses[i] = is_constant ? join_constants(x.dword, y.dword) : x.dword;
        uses[i].modifiers = x.is_negated ? AMD_NEGATE : 0;
        attributes.dmask |= x.is_high << i;
        attributes.dim |= (y.is_high || is_constant) << i;
    }
    return amd_vector_with(s, amd_packed_opcode(low->op), uses, low->num_srcs, &attributes);
}

static bool is_converted_half(const struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    return instr->op == IR_OP_F2F && amd_ir(s, instr->src[0])->bit_size == HALF_BITS &&
           s->parts[instr->src[0]][0].kind == MIR_TEMP;
}

/* A sum is x * 1 + y, and a product x * y + -0. */
static bool select_mixed(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const bool is_sum = instr->op == IR_OP_FADD || instr->op == IR_OP_FSUB;
    struct mir_operand uses[3] = {mir_constant(0), mir_constant(float_to_bits(1)), mir_constant(0)};
    struct amd_attributes attributes = {0};
    uses[2].modifiers = AMD_NEGATE;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        const unsigned place = is_sum ? 2 * i : i;
        ir_ref source = instr->src[i];
        const unsigned modifiers = amd_skip_signs(s, &source);
        uses[place] = s->parts[source][0];
        if (is_converted_half(s, source)) {
            const struct half half = half_in(s, s->parts[amd_ir(s, source)->src[0]][0]);
            uses[place] = half.dword;
            attributes.dmask |= half.is_high << place;
            attributes.dim |= BIT(place);
        }
        if (amd_is_literal(uses[place])) /* LLVM accepts none here */
            return false;
        uses[place].modifiers = modifiers ^ (instr->op == IR_OP_FSUB && i ? AMD_NEGATE : 0);
    }
    if (attributes.dim)
        amd_define(s, ref, amd_vector_with(s, AMD_V_FMA_MIX_F32, uses, 3, &attributes));
    return attributes.dim;
}

bool amd_select_halves(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    if (!amd_packed_opcode(instr->op))
        return false;
    if (instr->bit_size != HALF_BITS)
        return instr->bit_size == 32 && instr->op != IR_OP_FMIN && instr->op != IR_OP_FMAX && select_mixed(s, ref);
    for (ir_ref *other = s->unpaired; other < s->unpaired + AMD_MAX_UNPAIRED; other++) {
        if (*other > s->last_marker && *other < ref && can_pair(s, amd_ir(s, *other), instr)) {
            const struct mir_operand both = emit_pair(s, amd_ir(s, *other), instr);
            amd_define(s, *other, both);
            amd_define(s, ref, amd_high_half(s, both));
            *other = IR_NONE;
            return true;
        }
    }
    memmove(s->unpaired + 1, s->unpaired, sizeof s->unpaired - sizeof *s->unpaired);
    s->unpaired[0] = ref;
    amd_define(s, ref, emit_pair(s, instr, instr));
    return true;
}
