/* Writes subgroup operations and derivatives as shuffles of the whole vector.
 *
 *     sum = reduce x (iadd)      =>      x = bcsel mask, x, 0
 *                                        x = iadd x, (permute_lanes x, lane ^ 1)
 *                                        x = iadd x, (permute_lanes x, lane ^ 2) ...
 */
#include "compiler/ir/reduction.h"
#include "cpu/compiler/lower.h"

ir_ref cpu_combine(struct ir_builder *b, enum ir_reduction reduction, ir_ref x, ir_ref y)
{
    /* The minimum and maximum of floats ignore a NaN, and x86's give their second operand. */
    if (reduction == IR_REDUCTION_FMIN || reduction == IR_REDUCTION_FMAX) {
        uint16_t flags = b->flags;
        b->flags = IR_EXACT;
        ir_ref x_is_nan = ir_fneu(b, x, x), y_is_nan = ir_fneu(b, y, y);
        b->flags = flags;
        x = ir_bcsel(b, x_is_nan, y, x);
        y = ir_bcsel(b, y_is_nan, x, y);
    }
    return ir_alu(b, ir_reduction_op(reduction), x, y, IR_NONE);
}

static ir_ref swizzle(struct ir_builder *b, ir_ref x, unsigned pattern)
{
    if (ir_get(b, x)->bit_size == 32)
        return ir_quad_swizzle(b, x, pattern);
    uint8_t lanes[CPU_MAX_WIDTH];
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes[lane] = (lane & ~3u) | (pattern >> 2 * (lane & 3) & 3);
    return cpu_permute(b, x, cpu_by_lane(b, lanes));
}

static ir_ref exchange(struct ir_builder *b, ir_ref x, unsigned distance)
{
    if (distance < 4)
        return swizzle(b, x, IR_QUAD(distance, 1 ^ distance, 2 ^ distance, 3 ^ distance));
    uint8_t lanes[CPU_MAX_WIDTH];
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes[lane] = lane ^ distance;
    return cpu_permute(b, x, cpu_by_lane(b, lanes));
}

/* Each lane gets the value `distance` lanes below it, and the first ones get `fill`. */
static ir_ref shift_up(struct ir_builder *b, ir_ref x, unsigned distance, ir_ref fill)
{
    uint8_t lanes[CPU_MAX_WIDTH];
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        lanes[lane] = (lane - distance) % CPU_MAX_WIDTH;
    ir_ref is_filled = ir_inverse_ballot(b, ir_imm32(b, bit_mask(distance)));
    return ir_bcsel(b, is_filled, fill, cpu_permute(b, x, cpu_by_lane(b, lanes)));
}

ir_ref cpu_reduce(struct ir_builder *b, ir_ref x, ir_ref mask, enum ir_reduction reduction, unsigned cluster_size)
{
    unsigned bit_size = ir_get(b, x)->bit_size;
    if (!cluster_size && reduction == IR_REDUCTION_IADD && ir_is_const(b, x))
        return ir_imul(b, ir_u2u(b, bit_size, ir_bit_count(b, cpu_mask_bits(b, mask))), x);
    x = ir_bcsel(b, mask, x, ir_imm(b, bit_size, ir_reduction_identity(reduction, bit_size)));
    for (unsigned distance = 1; distance < cpu_width(b) && distance != cluster_size; distance *= 2)
        x = cpu_combine(b, reduction, x, exchange(b, x, distance));
    return cluster_size ? x : cpu_value_in_lane(b, x, ir_imm32(b, 0));
}

ir_ref cpu_scan(struct ir_builder *b, ir_ref x, ir_ref mask, enum ir_reduction reduction, bool inclusive)
{
    ir_ref nothing = ir_imm_like(b, x, ir_reduction_identity(reduction, ir_get(b, x)->bit_size));
    x = ir_bcsel(b, mask, x, nothing);
    if (!inclusive)
        x = shift_up(b, x, 1, nothing);
    for (unsigned distance = 1; distance < cpu_width(b); distance *= 2)
        x = cpu_combine(b, reduction, x, shift_up(b, x, distance, nothing));
    return x;
}

static ir_ref difference(struct ir_builder *b, ir_ref x, unsigned to, unsigned from)
{
    ir_ref end = swizzle(b, x, to);
    return ir_fsub(b, end, swizzle(b, x, from));
}

static ir_ref uniform_source(struct cpu_masked *m, const struct ir_instr *instr, unsigned index)
{
    if (!cpu_source_is_divergent(m, index))
        return instr->src[index];
    return cpu_value_in_lane(m->b, instr->src[index], cpu_first_lane(m->b, m->mask));
}

/* Their addresses are equal in all active lanes, whether or not the analysis can tell. */
static ir_ref lower_uniform_sources(struct cpu_masked *m, const struct ir_instr *instr, unsigned vector_sources)
{
    struct ir_instr lowered = *instr;
    ir_ref *sources = arena_copy(m->b->shader->arena, instr->src, instr->num_srcs * sizeof *sources);
    lowered.src = sources;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (!(vector_sources & BIT(i)))
            sources[i] = uniform_source(m, &lowered, i);
    }
    ir_ref value = ir_emit(m->b, &lowered);
    return instr->components ? value : IR_REMOVE;
}

ir_ref cpu_lower_vote(struct ir_builder *b, const struct ir_instr *instr, ir_ref mask)
{
    switch (instr->op) {
    case IR_OP_ACTIVE_LANES: return mask;
    case IR_OP_VOTE_ANY: return ir_any_lane(b, ir_iand(b, mask, instr->src[0]));
    case IR_OP_VOTE_ALL: return ir_inot(b, ir_any_lane(b, ir_iand(b, mask, ir_inot(b, instr->src[0]))));
    default: return IR_KEEP;
    }
}

ir_ref cpu_lower_subgroup(struct cpu_masked *m, const struct ir_instr *instr)
{
    struct ir_builder *b = m->b;
    ir_ref x = instr->num_srcs ? instr->src[0] : IR_NONE;
    switch (instr->op) {
    case IR_OP_ELECT: return ir_ieq(b, cpu_lane_index(b), cpu_first_lane(b, m->mask));
    case IR_OP_BALLOT: return cpu_mask_bits(b, ir_iand(b, m->mask, x));
    case IR_OP_INVERSE_BALLOT:
        return cpu_source_is_divergent(m, 0) ? ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, x, cpu_lane_index(b)), 1), 0)
                                             : IR_KEEP;
    case IR_OP_READ_FIRST_INVOCATION: return uniform_source(m, instr, 0);
    case IR_OP_READ_INVOCATION: return cpu_value_in_lane(b, x, uniform_source(m, instr, 1));
    case IR_OP_SHUFFLE: return cpu_permute(b, x, instr->src[1]);
    case IR_OP_QUAD_SWIZZLE: return swizzle(b, x, instr->attr[0]);
    case IR_OP_REDUCE: return cpu_reduce(b, x, m->mask, instr->attr[0], instr->attr[1]);
    case IR_OP_INCLUSIVE_SCAN: return cpu_scan(b, x, m->mask, instr->attr[0], true);
    case IR_OP_EXCLUSIVE_SCAN: return cpu_scan(b, x, m->mask, instr->attr[0], false);
    case IR_OP_DDX_FINE: return difference(b, x, IR_QUAD(1, 1, 3, 3), IR_QUAD(0, 0, 2, 2));
    case IR_OP_DDY_FINE: return difference(b, x, IR_QUAD(2, 3, 2, 3), IR_QUAD(0, 1, 0, 1));
    case IR_OP_DDX_COARSE: return difference(b, x, IR_QUAD(1, 1, 1, 1), IR_QUAD(0, 0, 0, 0));
    case IR_OP_DDY_COARSE: return difference(b, x, IR_QUAD(2, 2, 2, 2), IR_QUAD(0, 0, 0, 0));
    case IR_OP_CALL_ROUTINE:
    case IR_OP_PREFETCH:
    case IR_OP_LOAD_QUADS: return lower_uniform_sources(m, instr, 0);
    case IR_OP_XOR_QUADS: return lower_uniform_sources(m, instr, BIT(1));
    case IR_OP_BARRIER: return IR_REMOVE; /* x86 keeps loads and stores in the order that acquire and release need */
    default: return cpu_lower_vote(b, instr, m->mask);
    }
}
