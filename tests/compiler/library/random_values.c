/* Random arithmetic that avoids undefined results. C leaves the order of arguments open, so each draw is a statement.
 */
#include "generator.h"

unsigned generate_bit_size(struct generator *g)
{
    unsigned size = random_pick(&g->random, 32, 32, 32, 32, 32, 32, 32, 64, 16, 8);
    return g->features & (size == 8 ? RANDOM_INT8 : size == 16 ? RANDOM_INT16 : RANDOM_INT64) ? size : 32;
}

static unsigned generate_float_size(struct generator *g)
{
    unsigned size = random_pick(&g->random, 32, 32, 32, 32, 16, 64);
    return g->features & (size == 16 ? RANDOM_FLOAT16 : RANDOM_FLOAT64) ? size : 32;
}

static ir_ref pick_existing(struct generator *g)
{
    unsigned reach = random_one_in(&g->random, 3) ? g->values.count : MIN(g->values.count, 5);
    return g->values.items[g->values.count - 1 - random_below(&g->random, reach)];
}

ir_ref pick_value(struct generator *g, unsigned bit_size)
{
    if (random_one_in(&g->random, bit_size == 1 ? 12 : 5))
        return ir_imm(g->b, bit_size, random_integer(&g->random, bit_size));
    ir_ref value = pick_existing(g);
    for (unsigned tries = 0; tries < 3 && ir_get(g->b, value)->bit_size != bit_size; tries++)
        value = pick_existing(g);

    unsigned size = ir_get(g->b, value)->bit_size;
    if (size == bit_size)
        return value;
    if (bit_size == 1)
        return ir_ine_imm(g->b, ir_iand_imm(g->b, value, BIT(random_below(&g->random, 3))), 0);
    return ir_convert(g->b, size == 1 ? IR_OP_B2I : random_pick(&g->random, IR_OP_U2U, IR_OP_I2I), bit_size, value);
}

ir_ref pick_vector(struct generator *g, struct shape shape)
{
    ir_ref components[IR_MAX_COMPONENTS];
    for (unsigned c = 0; c < shape.components; c++)
        components[c] = c && random_one_in(&g->random, 3) ? components[0] : pick_value(g, shape.bit_size);
    return ir_vec(g->b, shape.components, components);
}

void offer_value(struct generator *g, ir_ref value)
{
    unsigned components = ir_get(g->b, value)->components;
    for (unsigned c = 0; c < components; c++)
        array_push(g->b->shader->arena, &g->values, components == 1 ? value : ir_extract(g->b, value, c));
}

static ir_ref apply(struct generator *g, enum ir_op op, struct shape shape)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    ir_ref sources[3] = {IR_NONE};
    for (unsigned i = 0; i < info->num_srcs; i++) {
        unsigned size = info->srcs[i].type.size;
        sources[i] = pick_vector(g, (struct shape){shape.components, size == IR_SIZE_N ? shape.bit_size : size});
    }
    return ir_alu(g->b, op, sources[0], sources[1], sources[2]);
}

ir_ref generate_condition(struct generator *g)
{
    if (random_one_in(&g->random, 4))
        return pick_value(g, 1);
    if (random_one_in(&g->random, 3)) {
        enum ir_op op = random_pick(&g->random, IR_OP_IAND, IR_OP_IOR, IR_OP_IXOR, IR_OP_INOT, IR_OP_IEQ, IR_OP_BCSEL);
        return apply(g, op, (struct shape){1, 1});
    }
    enum ir_op op = random_pick(&g->random, IR_OP_ILT, IR_OP_IGE, IR_OP_ULT, IR_OP_UGE, IR_OP_IEQ, IR_OP_INE);
    return apply(g, op, (struct shape){1, generate_bit_size(g)});
}

/* Neither by zero, nor the lowest number by -1. */
static ir_ref generate_division(struct generator *g, unsigned bit_size)
{
    ir_ref dividend = pick_value(g, bit_size), divisor = pick_value(g, bit_size);
    ir_ref two = ir_imm(g->b, bit_size, 2), seven = ir_imm(g->b, bit_size, 7);
    divisor = ir_bcsel(g->b, ir_ult(g->b, ir_iadd_imm(g->b, divisor, 1), two), seven, divisor);
    enum ir_op op = random_pick(&g->random, IR_OP_UDIV, IR_OP_UMOD, IR_OP_IDIV, IR_OP_IREM, IR_OP_IMOD);
    return ir_alu(g->b, op, dividend, divisor, IR_NONE);
}

static ir_ref generate_bitfield(struct generator *g)
{
    ir_ref x = pick_value(g, 32), offset = ir_iand_imm(g->b, pick_value(g, 32), 31);
    ir_ref room = ir_isub(g->b, ir_imm32(g->b, 32), offset), count = ir_umin(g->b, pick_value(g, 32), room);
    if (random_one_in(&g->random, 3))
        return ir_bitfield_insert(g->b, x, pick_value(g, 32), offset, count);
    return ir_alu(g->b, random_pick(&g->random, IR_OP_UBFE, IR_OP_IBFE), x, offset, count);
}

ir_ref generate_integer(struct generator *g)
{
    struct shape shape = {random_pick(&g->random, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4)};
    shape.bit_size = generate_bit_size(g);
    enum ir_op op;
    switch (random_below(&g->random, 16)) {
    case 0: return generate_division(g, shape.bit_size);
    case 1: return generate_bitfield(g);
    case 2:
    case 3:
        op = random_pick(&g->random, IR_OP_IABS, IR_OP_ISIGN, IR_OP_BITFIELD_REVERSE, IR_OP_BIT_COUNT, IR_OP_FIND_LSB,
                         IR_OP_UFIND_MSB, IR_OP_IFIND_MSB, IR_OP_IMUL_HIGH, IR_OP_UMUL_HIGH, IR_OP_PACK_64,
                         IR_OP_UNPACK_64_LOW, IR_OP_UNPACK_64_HIGH);
        op = op >= IR_OP_PACK_64 && !(g->features & RANDOM_INT64) ? IR_OP_IADD : op;
        break;
    default:
        op = random_pick(&g->random, IR_OP_IADD, IR_OP_IADD, IR_OP_ISUB, IR_OP_IMUL, IR_OP_INEG, IR_OP_INOT, IR_OP_IAND,
                         IR_OP_IOR, IR_OP_IXOR, IR_OP_IXOR, IR_OP_IMIN, IR_OP_IMAX, IR_OP_UMIN, IR_OP_UMAX, IR_OP_ISHL,
                         IR_OP_ISHR, IR_OP_USHR, IR_OP_BCSEL);
    }
    return apply(g, op, shape);
}

/* A multiple of 1/2 from -4 to 4. */
static ir_ref small_float(struct generator *g, unsigned bit_size)
{
    if (random_one_in(&g->random, 4))
        return ir_imm_float(g->b, bit_size, random_below(&g->random, 9) * 0.5 - 2);
    if (random_one_in(&g->random, 8))
        return ir_b2f(g->b, bit_size, pick_value(g, 1));
    ir_ref bits = ir_iand_imm(g->b, pick_value(g, generate_bit_size(g)), 15);
    if (random_one_in(&g->random, 2))
        return ir_fadd_imm(g->b, ir_fmul_imm(g->b, ir_u2f(g->b, bit_size, bits), 0.5), -4);
    return ir_fmul_imm(g->b, ir_i2f(g->b, bit_size, ir_iadd_imm(g->b, bits, -8)), 0.5);
}

/* With at most one product on each path, even a half holds every result exactly, however it is rearranged. */
static ir_ref unrounded_float(struct generator *g, unsigned bit_size, unsigned depth, bool may_multiply)
{
    if (!depth)
        return small_float(g, bit_size);
    enum ir_op op = random_pick(&g->random, IR_OP_FNEG, IR_OP_FABS, IR_OP_FSAT, IR_OP_FSIGN, IR_OP_FFLOOR, IR_OP_FCEIL,
                                IR_OP_FTRUNC, IR_OP_FROUND_EVEN, IR_OP_FFRACT, IR_OP_FMIN, IR_OP_FMAX, IR_OP_FADD,
                                IR_OP_FADD, IR_OP_FSUB, IR_OP_FSUB, IR_OP_FMUL, IR_OP_FMUL, IR_OP_FMUL, IR_OP_FFMA);
    bool multiplies = op == IR_OP_FMUL || op == IR_OP_FFMA;
    op = multiplies && !may_multiply ? IR_OP_FADD : op;
    ir_ref sources[3] = {IR_NONE};
    for (unsigned i = 0; i < ir_op_infos[op].num_srcs; i++)
        sources[i] = unrounded_float(g, bit_size, random_below(&g->random, depth), may_multiply && !multiplies);
    return ir_alu(g->b, op, sources[0], sources[1], sources[2]);
}

static ir_ref any_float(struct generator *g, unsigned bit_size)
{
    ir_ref x = bit_size == 16 ? ir_iand_imm(g->b, pick_value(g, 32), 255) : pick_value(g, generate_bit_size(g));
    ir_ref converted = ir_convert(g->b, random_pick(&g->random, IR_OP_I2F, IR_OP_U2F), bit_size, x);
    return ir_fmul_imm(g->b, converted, bit_size == 16 ? 0.37 : 0.37e-9);
}

/* Exact operations that round. Adding zero hides the sign of a zero. */
static ir_ref generate_rounded(struct generator *g, unsigned bit_size)
{
    g->b->flags = IR_EXACT;
    ir_ref x = any_float(g, bit_size), y = any_float(g, bit_size), z = any_float(g, bit_size);
    ir_ref result =
        bit_size != 16 && random_one_in(&g->random, 2) ? ir_ffma(g->b, x, y, z) : ir_fsub(g->b, z, ir_fmul(g->b, x, y));
    result = ir_fadd_imm(g->b, result, 0);
    g->b->flags = 0;
    return result;
}

ir_ref generate_from_floats(struct generator *g)
{
    unsigned bit_size = generate_float_size(g);
    if (random_one_in(&g->random, 5))
        return generate_rounded(g, bit_size);
    ir_ref x = unrounded_float(g, bit_size, 3, true);
    if (random_one_in(&g->random, 3)) {
        ir_ref y = unrounded_float(g, bit_size, 1, true);
        return ir_alu(g->b, random_pick(&g->random, IR_OP_FLT, IR_OP_FGE, IR_OP_FEQ, IR_OP_FNEU), x, y, IR_NONE);
    }
    if (random_one_in(&g->random, 6)) {
        ir_ref divisor =
            ir_u2f(g->b, bit_size, ir_ishl(g->b, ir_imm32(g->b, 1), ir_iand_imm(g->b, pick_value(g, 32), 1)));
        ir_ref quotient = ir_fdiv(g->b, x, divisor);
        x = ir_fmax(g->b, quotient, ir_fdiv(g->b, small_float(g, bit_size), divisor));
        /* A device's reciprocal is approximate, so step away from the integers. */
        x = ir_fadd_imm(g->b, x, 1.0 / 16);
    }
    if (random_one_in(&g->random, 4))
        x = ir_f2f(g->b, generate_float_size(g), x);
    if (random_one_in(&g->random, 4))
        x = ir_ldexp(g->b, x, ir_iand_imm(g->b, pick_value(g, 32), 1));
    unsigned size = generate_bit_size(g);
    size = size == 8 ? 32 : size;
    return random_one_in(&g->random, 3) ? ir_f2u(g->b, size, ir_fabs(g->b, x)) : ir_f2i(g->b, size, x);
}

/* No subgroup is narrower than 8. */
static ir_ref generate_lane_move(struct generator *g, ir_ref x)
{
    switch (g->all_active ? random_below(&g->random, 4) : 0) {
    case 1: return ir_read_invocation(g->b, x, ir_imm32(g->b, random_below(&g->random, 8)));
    case 2: return ir_shuffle(g->b, x, ir_iand_imm(g->b, pick_value(g, 32), 7));
    case 3: return ir_quad_swizzle(g->b, x, random_below(&g->random, 256));
    default: return ir_read_first_invocation(g->b, x);
    }
}

ir_ref generate_subgroup_value(struct generator *g)
{
    enum ir_reduction reduction =
        random_pick(&g->random, IR_REDUCTION_IADD, IR_REDUCTION_IMUL, IR_REDUCTION_IMIN, IR_REDUCTION_UMIN,
                    IR_REDUCTION_IMAX, IR_REDUCTION_UMAX, IR_REDUCTION_IAND, IR_REDUCTION_IOR, IR_REDUCTION_IXOR);
    ir_ref x = pick_value(g, generate_bit_size(g));
    switch (random_below(&g->random, 10)) {
    case 0: return ir_elect(g->b);
    case 1: return ir_vote_any(g->b, generate_condition(g));
    case 2: return ir_vote_all(g->b, generate_condition(g));
    case 3: return ir_ballot(g->b, generate_condition(g));
    case 4: return ir_reduce(g->b, x, reduction, random_pick(&g->random, 0, 0, 2, 4));
    case 5: return ir_inclusive_scan(g->b, x, reduction);
    case 6: return ir_exclusive_scan(g->b, x, reduction);
    default: return generate_lane_move(g, x);
    }
}
