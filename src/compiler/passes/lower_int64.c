/* Does 64-bit integer work on pairs of 32-bit values.
 *
 *     64 r = iadd x, y     ->     32 low = iadd (unpack_64_low x), (unpack_64_low y)
 *                                 32 high = iadd (unpack_64_high x), (unpack_64_high y), b2i (ult low, x's low)
 *                                 64 r = pack_64 low, high
 *
 * An unpack of a pack folds, so 64-bit values remain only around memory, floats and subgroup reductions.
 */
#include "compiler/ir/scratch.h"
#include "compiler/passes/lower_arithmetic.h"

struct pair {
    ir_ref low, high;
};

static struct pair unpack(struct ir_builder *b, ir_ref x)
{
    ir_ref low = ir_unpack_64_low(b, x);
    return (struct pair){low, ir_unpack_64_high(b, x)};
}

static ir_ref pack(struct ir_builder *b, struct pair x)
{
    return ir_pack_64(b, x.low, x.high);
}

static struct pair select_pair(struct ir_builder *b, ir_ref condition, struct pair x, struct pair y)
{
    ir_ref low = ir_bcsel(b, condition, x.low, y.low);
    return (struct pair){low, ir_bcsel(b, condition, x.high, y.high)};
}

static struct pair each_half(struct ir_builder *b, enum ir_op op, struct pair x, struct pair y)
{
    ir_ref low = ir_alu(b, op, x.low, y.low, IR_NONE);
    return (struct pair){low, ir_alu(b, op, x.high, y.high, IR_NONE)};
}

static struct pair add(struct ir_builder *b, struct pair x, struct pair y)
{
    struct pair sum = each_half(b, IR_OP_IADD, x, y);
    return (struct pair){sum.low, ir_iadd(b, sum.high, ir_b2i(b, 32, ir_ult(b, sum.low, x.low)))};
}

static struct pair subtract(struct ir_builder *b, struct pair x, struct pair y)
{
    struct pair difference = each_half(b, IR_OP_ISUB, x, y);
    return (struct pair){difference.low, ir_isub(b, difference.high, ir_b2i(b, 32, ir_ult(b, x.low, y.low)))};
}

static struct pair multiply(struct ir_builder *b, struct pair x, struct pair y)
{
    ir_ref high = ir_umul_high(b, x.low, y.low);
    high = ir_iadd(b, high, ir_imul(b, x.low, y.high));
    high = ir_iadd(b, high, ir_imul(b, x.high, y.low));
    return (struct pair){ir_imul(b, x.low, y.low), high};
}

/* `sign` is 0 or -1. */
static struct pair apply_sign(struct ir_builder *b, struct pair x, ir_ref sign)
{
    struct pair signs = {sign, sign};
    return subtract(b, each_half(b, IR_OP_IXOR, x, signs), signs);
}

static ir_ref sign_of(struct ir_builder *b, ir_ref word)
{
    return ir_ishr_imm(b, word, 31);
}

static ir_ref less(struct ir_builder *b, struct pair x, struct pair y, bool is_signed)
{
    ir_ref low_less = ir_ult(b, x.low, y.low), low_decides = ir_iand(b, ir_ieq(b, x.high, y.high), low_less);
    return ir_ior(b, ir_alu(b, is_signed ? IR_OP_ILT : IR_OP_ULT, x.high, y.high, IR_NONE), low_decides);
}

static ir_ref differ(struct ir_builder *b, struct pair x, struct pair y)
{
    struct pair different = each_half(b, IR_OP_INE, x, y);
    return ir_ior(b, different.low, different.high);
}

/* A 32-bit shift takes its count modulo 32. The bits that cross move by 1 and by 31 - count, which is none for 0. */
static struct pair shift(struct ir_builder *b, enum ir_op op, struct pair x, ir_ref count)
{
    ir_ref far = ir_ine_imm(b, ir_iand_imm(b, count, 32), 0), rest = ir_inot(b, count), zero = ir_imm32(b, 0);
    if (op == IR_OP_ISHL) {
        ir_ref low = ir_ishl(b, x.low, count), crossing = ir_ushr(b, ir_ushr_imm(b, x.low, 1), rest);
        ir_ref high = ir_ior(b, ir_ishl(b, x.high, count), crossing);
        return select_pair(b, far, (struct pair){zero, low}, (struct pair){low, high});
    }
    ir_ref high = ir_alu(b, op, x.high, count, IR_NONE), crossing = ir_ishl(b, ir_ishl_imm(b, x.high, 1), rest);
    ir_ref low = ir_ior(b, ir_ushr(b, x.low, count), crossing);
    return select_pair(b, far, (struct pair){high, op == IR_OP_ISHR ? sign_of(b, x.high) : zero},
                       (struct pair){low, high});
}

/* A scan gives -1 when it finds nothing, and setting bit 5 leaves that as it is. */
static ir_ref scan(struct ir_builder *b, enum ir_op op, struct pair x)
{
    struct pair found = each_half(b, op, x, x);
    ir_ref high = ir_ior(b, found.high, ir_imm32(b, 32));
    return op == IR_OP_FIND_LSB ? ir_umin(b, found.low, high) : ir_imax(b, found.low, high);
}

static ir_ref unsigned_to_float(struct ir_builder *b, struct pair x, unsigned bit_size)
{
    if (bit_size == 64) {
        ir_ref high = ir_fmul_imm(b, ir_u2f(b, 64, x.high), 0x1p32);
        return ir_fadd(b, high, ir_u2f(b, 64, x.low));
    }
    /* The top 32 bits round like the whole, if the lowest of them says whether any below are set. */
    ir_ref count = ir_iadd_imm(b, ir_ufind_msb(b, x.high), 1);
    struct pair top = shift(b, IR_OP_USHR, x, count);
    ir_ref sticky = ir_b2i(b, 32, ir_ine(b, shift(b, IR_OP_ISHL, top, count).low, x.low));
    ir_ref scale = ir_ishl_imm(b, ir_iadd_imm(b, count, 127), 23);
    return ir_f2f(b, bit_size, ir_fmul(b, ir_u2f(b, 32, ir_ior(b, top.low, sticky)), scale));
}

static ir_ref signed_to_float(struct ir_builder *b, struct pair x, unsigned bit_size)
{
    ir_ref magnitude = unsigned_to_float(b, apply_sign(b, x, sign_of(b, x.high)), bit_size);
    ir_ref negative = ir_ilt(b, x.high, ir_imm32(b, 0));
    return ir_bcsel(b, negative, ir_fneg(b, magnitude), magnitude);
}

static struct pair float_to_unsigned(struct ir_builder *b, ir_ref x)
{
    ir_ref high = ir_ftrunc(b, ir_fmul_imm(b, x, 0x1p-32));
    ir_ref low = ir_f2u(b, 32, ir_fadd(b, x, ir_fmul_imm(b, high, -0x1p32)));
    return (struct pair){low, ir_f2u(b, 32, high)};
}

static ir_ref expand_from_float(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = ir_f2f(b, MAX(ir_operand_size(b, instr), 32), instr->src[0]);
    if (instr->op == IR_OP_F2U)
        return pack(b, float_to_unsigned(b, x));
    ir_ref sign = ir_ineg(b, ir_b2i(b, 32, ir_flt(b, x, ir_imm_like(b, x, 0))));
    return pack(b, apply_sign(b, float_to_unsigned(b, ir_fabs(b, x)), sign));
}

/* The result has 64 bits, and the source is no 64-bit integer. */
static ir_ref expand_widening(struct ir_builder *b, const struct ir_instr *instr)
{
    if (instr->op == IR_OP_F2I || instr->op == IR_OP_F2U)
        return expand_from_float(b, instr);
    ir_ref low = ir_convert(b, instr->op, 32, instr->src[0]);
    return ir_pack_64(b, low, instr->op == IR_OP_I2I ? sign_of(b, low) : ir_imm32(b, 0));
}

static ir_ref expand_unary(struct ir_builder *b, const struct ir_instr *instr, struct pair x)
{
    ir_ref zero = ir_imm32(b, 0);
    struct pair zeros = {zero, zero}, halves;
    switch (instr->op) {
    case IR_OP_INEG: return pack(b, subtract(b, zeros, x));
    case IR_OP_INOT: return pack(b, each_half(b, IR_OP_INOT, x, x));
    case IR_OP_IABS: return pack(b, apply_sign(b, x, sign_of(b, x.high)));
    case IR_OP_ISIGN:
        halves.high = sign_of(b, x.high);
        return ir_pack_64(b, ir_ior(b, halves.high, ir_b2i(b, 32, differ(b, x, zeros))), halves.high);
    case IR_OP_BITFIELD_REVERSE: halves = each_half(b, instr->op, x, x); return ir_pack_64(b, halves.high, halves.low);
    case IR_OP_BIT_COUNT: halves = each_half(b, instr->op, x, x); return ir_iadd(b, halves.low, halves.high);
    case IR_OP_FIND_LSB:
    case IR_OP_UFIND_MSB: return scan(b, instr->op, x);
    case IR_OP_IFIND_MSB:
        halves.low = halves.high = sign_of(b, x.high);
        return scan(b, IR_OP_UFIND_MSB, each_half(b, IR_OP_IXOR, x, halves));
    case IR_OP_U2F: return unsigned_to_float(b, x, instr->bit_size);
    case IR_OP_I2F: return signed_to_float(b, x, instr->bit_size);
    default: return instr->bit_size == 64 ? instr->src[0] : ir_u2u(b, instr->bit_size, x.low);
    }
}

static ir_ref expand_binary(struct ir_builder *b, const struct ir_instr *instr, struct pair x)
{
    enum ir_op op = instr->op;
    if (op == IR_OP_ISHL || op == IR_OP_ISHR || op == IR_OP_USHR)
        return pack(b, shift(b, op, x, instr->src[1]));
    struct pair y = unpack(b, instr->src[1]);
    switch (op) {
    case IR_OP_IADD: return pack(b, add(b, x, y));
    case IR_OP_ISUB: return pack(b, subtract(b, x, y));
    case IR_OP_IMUL: return pack(b, multiply(b, x, y));
    case IR_OP_IAND:
    case IR_OP_IOR:
    case IR_OP_IXOR: return pack(b, each_half(b, op, x, y));
    case IR_OP_IMIN:
    case IR_OP_UMIN: return pack(b, select_pair(b, less(b, x, y, op == IR_OP_IMIN), x, y));
    case IR_OP_IMAX:
    case IR_OP_UMAX: return pack(b, select_pair(b, less(b, x, y, op == IR_OP_IMAX), y, x));
    case IR_OP_ILT:
    case IR_OP_ULT: return less(b, x, y, op == IR_OP_ILT);
    case IR_OP_IGE:
    case IR_OP_UGE: return ir_inot(b, less(b, x, y, op == IR_OP_IGE));
    case IR_OP_INE: return differ(b, x, y);
    case IR_OP_IEQ: return ir_inot(b, differ(b, x, y));
    case IR_OP_IMUL_HIGH:
    case IR_OP_UMUL_HIGH: return ir_expand_mul_high(b, instr);
    default: return ir_expand_division(b, instr);
    }
}

static ir_ref expand_lane_move(struct ir_builder *b, const struct ir_instr *instr)
{
    struct pair x = unpack(b, instr->src[0]);
    ir_ref sources[2] = {x.low, instr->src[instr->num_srcs - 1]};
    struct ir_instr half = *instr;
    half.bit_size = 32;
    half.src = sources;
    ir_ref low = ir_emit(b, &half);
    sources[0] = x.high;
    return ir_pack_64(b, low, ir_emit(b, &half));
}

static bool moves_between_lanes(const struct ir_instr *instr)
{
    return instr->op == IR_OP_READ_FIRST_INVOCATION || instr->op == IR_OP_READ_INVOCATION ||
           instr->op == IR_OP_SHUFFLE || instr->op == IR_OP_QUAD_SWIZZLE;
}

static bool is_integer(struct ir_operand operand)
{
    return operand.kind == IR_OPERAND_INT || operand.kind == IR_OPERAND_UINT;
}

static bool reads_int64(const struct ir_instr *code, const struct ir_instr *instr)
{
    struct ir_operand first = ir_op_infos[instr->op].srcs[0].type;
    return is_integer(first) && first.size == IR_SIZE_N && code[instr->src[0]].bit_size == 64;
}

static bool is_int64(const struct ir_instr *code, const struct ir_instr *instr)
{
    if (instr->op == IR_OP_BCSEL || instr->op == IR_OP_PHI || moves_between_lanes(instr))
        return instr->bit_size == 64;
    struct ir_operand result = ir_op_infos[instr->op].result;
    return ir_has_trait(instr, IR_TRAIT_ALU) &&
           (reads_int64(code, instr) || (is_integer(result) && result.size == IR_SIZE_M && instr->bit_size == 64));
}

ir_ref ir_expand_int64(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (!is_int64(b->function.code.items, instr))
        return IR_KEEP;
    if (moves_between_lanes(instr))
        return expand_lane_move(b, instr);
    if (instr->op == IR_OP_BCSEL) {
        struct pair x = unpack(b, instr->src[1]);
        return pack(b, select_pair(b, instr->src[0], x, unpack(b, instr->src[2])));
    }
    if (!reads_int64(b->function.code.items, instr))
        return expand_widening(b, instr);
    struct pair x = unpack(b, instr->src[0]);
    return instr->num_srcs == 1 ? expand_unary(b, instr, x) : expand_binary(b, instr, x);
}

struct pass {
    struct ir_rewrite rewrite;
    bool only_divergent;
    ir_ref *values; /* room for what any marker passes or receives */
};

/* A read of one lane is uniform, although what it reads is not. */
static bool is_picked(const struct ir_function *function, ir_ref ref, bool only_divergent)
{
    const struct ir_instr *instr = &function->code.items[ref];
    return is_int64(function->code.items, instr) &&
           (!only_divergent || (instr->flags & IR_DIVERGENT) || moves_between_lanes(instr));
}

/* Lists in `values` what `way` passes to the phis after `target`, and returns how many. */
static unsigned split_passed(struct pass *pass, ir_ref way, ir_ref target, ir_ref *values)
{
    struct ir_builder *b = &pass->rewrite.b;
    const struct ir_instr *old = ir_rewrite_old(&pass->rewrite, way);
    unsigned count = 0, phi_count = ir_count_phis(&pass->rewrite.old, target);
    for (unsigned i = 0; i < phi_count; i++) {
        ir_ref value = i < old->num_srcs ? pass->rewrite.map[old->src[i]]
                                         : ir_undef(b, 1, ir_rewrite_old(&pass->rewrite, target + 1 + i)->bit_size);
        if (is_picked(&pass->rewrite.old, target + 1 + i, pass->only_divergent)) {
            values[count++] = ir_unpack_64_low(b, value);
            value = ir_unpack_64_high(b, value);
        }
        values[count++] = value;
    }
    return count;
}

static void join_phis(struct pass *pass, ir_ref marker, const ir_ref *values)
{
    unsigned phi_count = ir_count_phis(&pass->rewrite.old, marker);
    for (ir_ref phi = marker + 1; phi <= marker + phi_count; phi++) {
        bool split = is_picked(&pass->rewrite.old, phi, pass->only_divergent);
        pass->rewrite.map[phi] = split ? ir_pack_64(&pass->rewrite.b, values[0], values[1]) : values[0];
        values += 1 + split;
    }
}

static void copy_passing(struct pass *pass, ir_ref ref)
{
    struct ir_builder *b = &pass->rewrite.b;
    const struct ir_instr *old = ir_rewrite_old(&pass->rewrite, ref);
    bool to_header = old->op == IR_OP_LOOP || old->op == IR_OP_END_LOOP;
    ir_ref target = to_header ? old->flow.start : ir_rewrite_old(&pass->rewrite, old->flow.start)->flow.end;
    ir_ref *values = pass->values;
    unsigned count = split_passed(pass, ref, target, values);
    switch (old->op) {
    case IR_OP_ELSE: ir_push_else(b, count, values); return;
    case IR_OP_BREAK: ir_break(b, count, values); return;
    case IR_OP_END_IF: ir_pop_if(b, count, values); break;
    case IR_OP_END_LOOP: ir_pop_loop(b, count, values, values); break;
    default: ir_push_loop(b, count, values); ir_set_loop_flags(b, old->flags);
    }
    join_phis(pass, ref, values);
}

/* While one instruction is expanded, all 64-bit work that it emits is expanded too. */
static void expand(struct pass *pass, ir_ref ref)
{
    struct ir_builder *b = &pass->rewrite.b;
    struct ir_instr instr = ir_rewrite_mapped(&pass->rewrite, ref);
    b->shader->legalizers[IR_LEGALIZE_INT64] = ir_expand_int64;
    b->flags = instr.flags & IR_EXACT;
    pass->rewrite.map[ref] = moves_between_lanes(&instr) ? expand_lane_move(b, &instr) : ir_emit(b, &instr);
    b->flags = 0;
    if (pass->only_divergent)
        b->shader->legalizers[IR_LEGALIZE_INT64] = NULL;
}

bool ir_lower_int64(struct ir_shader *shader, bool only_divergent)
{
    assert(shader->scalar);
    if (!only_divergent)
        shader->legalizers[IR_LEGALIZE_INT64] = ir_expand_int64;
    ir_ref first = 1;
    while (first < shader->main.code.count && !is_picked(&shader->main, first, only_divergent))
        first++;
    if (first == shader->main.code.count)
        return false;

    ir_scratch_reset(shader);
    struct pass pass = {.only_divergent = only_divergent,
                        .values = ir_scratch_new(shader, ir_ref, 2 * shader->main.code.count)};
    ir_rewrite_begin(&pass.rewrite, shader, &shader->main);
    ir_for_each (ref, &pass.rewrite.old) {
        switch (ir_rewrite_old(&pass.rewrite, ref)->op) {
        case IR_OP_PHI: break;
        case IR_OP_ELSE:
        case IR_OP_END_IF:
        case IR_OP_LOOP:
        case IR_OP_END_LOOP:
        case IR_OP_BREAK: copy_passing(&pass, ref); break;
        default:
            if (is_picked(&pass.rewrite.old, ref, only_divergent))
                expand(&pass, ref);
            else
                ir_rewrite_copy(&pass.rewrite, ref);
        }
    }
    ir_rewrite_finish(&pass.rewrite);
    ir_opt_dead_code(shader);
    return true;
}
