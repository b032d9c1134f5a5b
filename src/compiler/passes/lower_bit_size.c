/* Widens the 8-bit and 16-bit operations that the target picks.
 *
 *     16 r = imax x, y     ->     32 w = imax (i2i x), (i2i y)
 *                                 16 r = u2u w
 *
 * The rules then join the conversions between one widened operation and the next. Conversions to and from the wide size
 * always remain, as do narrow phis, loads and stores.
 */
#include "compiler/passes/lower_arithmetic.h"

static bool is_narrow(unsigned bit_size)
{
    return bit_size == 8 || bit_size == 16;
}

static bool is_reduction(const struct ir_instr *instr)
{
    return instr->op == IR_OP_REDUCE || instr->op == IR_OP_INCLUSIVE_SCAN || instr->op == IR_OP_EXCLUSIVE_SCAN;
}

static enum ir_operand_kind reduction_kind(enum ir_reduction reduction)
{
    switch (reduction) {
    case IR_REDUCTION_FADD:
    case IR_REDUCTION_FMUL:
    case IR_REDUCTION_FMIN:
    case IR_REDUCTION_FMAX: return IR_OPERAND_FLOAT;
    case IR_REDUCTION_IMIN:
    case IR_REDUCTION_IMAX: return IR_OPERAND_INT;
    default: return IR_OPERAND_UINT;
    }
}

/* How an operand is widened. IR_OPERAND_ANY means that its upper bits do not matter. */
static enum ir_operand_kind kind_of(const struct ir_instr *instr, struct ir_operand operand)
{
    switch (instr->op) {
    case IR_OP_IADD:
    case IR_OP_ISUB:
    case IR_OP_IMUL:
    case IR_OP_INEG:
    case IR_OP_INOT:
    case IR_OP_IAND:
    case IR_OP_IOR:
    case IR_OP_IXOR:
    case IR_OP_ISHL:
    case IR_OP_BITFIELD_REVERSE: return IR_OPERAND_ANY;
    case IR_OP_IEQ:
    case IR_OP_INE: return IR_OPERAND_UINT;
    default: return is_reduction(instr) ? reduction_kind(instr->attr[0]) : operand.kind;
    }
}

static ir_ref resize(struct ir_builder *b, ir_ref x, enum ir_operand_kind kind, unsigned bit_size)
{
    const struct ir_instr *instr = ir_get(b, x);
    if (kind == IR_OPERAND_ANY && instr->op == IR_OP_U2U && ir_get(b, instr->src[0])->bit_size == bit_size)
        return instr->src[0];
    return ir_convert(b,
                      kind == IR_OPERAND_FLOAT ? IR_OP_F2F
                      : kind == IR_OPERAND_INT ? IR_OP_I2I
                                               : IR_OP_U2U,
                      bit_size, x);
}

/* `instr` is the operation with wide operands, and `bits` their old size. */
static ir_ref emit_wide(struct ir_builder *b, const struct ir_instr *instr, unsigned bits)
{
    ir_ref x = instr->src[0];
    switch (instr->op) {
    case IR_OP_ISHL:
    case IR_OP_ISHR:
    case IR_OP_USHR: return ir_alu(b, instr->op, x, ir_iand_imm(b, instr->src[1], bits - 1), IR_NONE);
    case IR_OP_IMUL_HIGH:
    case IR_OP_UMUL_HIGH: return ir_ushr_imm(b, ir_imul(b, x, instr->src[1]), bits);
    case IR_OP_BITFIELD_REVERSE: return ir_ushr_imm(b, ir_emit(b, instr), instr->bit_size - bits);
    default: break;
    }

    /* The first lane gets the identity, which must be that of the narrow type. */
    ir_ref result = ir_emit(b, instr);
    if (instr->op == IR_OP_EXCLUSIVE_SCAN && instr->attr[0] == IR_REDUCTION_IMIN)
        return ir_imin(b, result, ir_imm_like(b, result, bit_mask(bits - 1)));
    if (instr->op == IR_OP_EXCLUSIVE_SCAN && instr->attr[0] == IR_REDUCTION_IMAX)
        return ir_imax(b, result, ir_imm_like(b, result, ~bit_mask(bits - 1)));
    return result;
}

ir_ref ir_expand_narrow(struct ir_builder *b, const struct ir_instr *instr, unsigned wide)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    ir_ref sources[3];
    struct ir_instr widened = *instr;
    widened.src = sources;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        bool grows = info->srcs[i].type.size == IR_SIZE_N && ir_get(b, instr->src[i])->bit_size < wide;
        sources[i] = grows ? resize(b, instr->src[i], kind_of(instr, info->srcs[i].type), wide) : instr->src[i];
    }
    if (!is_narrow(instr->bit_size) || instr->bit_size >= wide)
        return emit_wide(b, &widened, ir_operand_size(b, instr));

    widened.bit_size = wide;
    ir_ref result = emit_wide(b, &widened, ir_operand_size(b, instr));
    if (instr->op == IR_OP_F2F_RTZ)
        return ir_f2f_rtz(b, instr->bit_size, result);
    bool is_float = kind_of(instr, info->result) == IR_OPERAND_FLOAT;
    return resize(b, result, is_float ? IR_OPERAND_FLOAT : IR_OPERAND_UINT, instr->bit_size);
}

static ir_ref legalize(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (ir_op_infos[instr->op].result.shape != IR_SHAPE_SAME || !instr->num_srcs)
        return IR_KEEP;
    unsigned source_size = ir_operand_size(b, instr), size = is_narrow(source_size) ? source_size : instr->bit_size;
    unsigned wide = is_narrow(size) ? b->shader->target->widen(instr, size) : 0;
    bool resizes =
        instr->op == IR_OP_U2U || instr->op == IR_OP_I2I || instr->op == IR_OP_F2F || instr->op == IR_OP_F2F_RTZ;
    if (wide <= size || (resizes && (source_size == wide || instr->bit_size == wide)))
        return IR_KEEP;
    return ir_expand_narrow(b, instr, wide);
}

bool ir_lower_bit_size(struct ir_shader *shader)
{
    assert(shader->scalar);
    if (!shader->target->widen)
        return false;
    shader->legalizers[IR_LEGALIZE_BIT_SIZE] = legalize;
    ir_for_each (ref, &shader->main) {
        if (is_narrow(shader->main.code.items[ref].bit_size))
            return ir_lower(shader, NULL, legalize, NULL);
    }
    return false;
}
