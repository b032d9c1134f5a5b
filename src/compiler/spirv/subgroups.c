/* Subgroup operations and derivatives. A ballot is one word in the IR, and booleans cross lanes as integers. */
#include "compiler/spirv/reader.h"

static ir_ref read_condition(struct spirv_reader *r)
{
    return spirv_vector(r, 0, SPIRV_BOOL, 1, 0);
}

static ir_ref read_ballot(struct spirv_reader *r, unsigned operand)
{
    return ir_extract(r->b, spirv_vector(r, operand, SPIRV_INT, 4, 32), 0);
}

static ir_ref read_data(struct spirv_reader *r, unsigned operand, unsigned classes)
{
    ir_ref x = spirv_vector(r, operand, classes, 0, 0);
    return spirv_bit_size(r->b, x) == 1 ? ir_b2i(r->b, 32, x) : x;
}

static uint32_t read_cluster_size(struct spirv_reader *r, unsigned operand)
{
    enum { MAX_SUBGROUP_SIZE = 32 };
    uint32_t size = spirv_constant(r, operand);
    spirv_require(r, is_power_of_two(size), "the cluster size %u is no power of two", size);
    return size >= MAX_SUBGROUP_SIZE ? 0 : size;
}

static ir_ref all_equal(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    ir_ref x = read_data(r, 0, SPIRV_ANY), first = ir_read_first_invocation(b, x);
    b->flags |= IR_EXACT;
    ir_ref equal = spirv_operand_type(r, 0)->base == IR_BASE_TYPE_FLOAT ? ir_feq(b, x, first) : ir_ieq(b, x, first);
    return ir_vote_all(b, spirv_combine(b, IR_OP_IAND, equal));
}

static ir_ref count_ballot(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    uint32_t operation = spirv_word(r, 0);
    ir_ref bits = read_ballot(r, 1);
    ir_ref lanes = operation == SpvGroupOperationReduce
                       ? spirv_all_lanes(b)
                       : spirv_lanes_below(b, operation == SpvGroupOperationInclusiveScan);
    return ir_bit_count(b, ir_iand(b, bits, lanes));
}

static ir_ref reduce(struct spirv_reader *r, enum ir_reduction reduction, unsigned classes)
{
    struct ir_builder *b = r->b;
    uint32_t operation = spirv_word(r, 0);
    ir_ref x = read_data(r, 1, classes);
    switch (operation) {
    case SpvGroupOperationReduce: return ir_reduce(b, x, reduction, 0);
    case SpvGroupOperationInclusiveScan: return ir_inclusive_scan(b, x, reduction);
    case SpvGroupOperationExclusiveScan: return ir_exclusive_scan(b, x, reduction);
    case SpvGroupOperationClusteredReduce: {
        uint32_t size = read_cluster_size(r, 2);
        return size == 1 ? x : ir_reduce(b, x, reduction, size);
    }
    default: spirv_fail_unsupported_value(r, "group operation", NULL, operation);
    }
}

static ir_ref rotated_lane(struct spirv_reader *r, ir_ref lane, ir_ref delta)
{
    struct ir_builder *b = r->b;
    uint32_t cluster_size = r->instr.count > 2 ? read_cluster_size(r, 2) : 0;
    ir_ref size =
        cluster_size ? ir_imm32(b, cluster_size) : ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_SIZE);
    ir_ref within = ir_iadd_imm(b, size, UINT32_MAX);
    return ir_ixor(b, lane, ir_iand(b, ir_ixor(b, lane, ir_iadd(b, lane, delta)), within));
}

static ir_ref shuffle(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    ir_ref x = read_data(r, 0, SPIRV_ANY), operand = spirv_uint32(r, 1, 1);
    switch (r->instr.op) {
    case SpvOpSubgroupReadInvocationKHR:
    case SpvOpGroupNonUniformBroadcast: return ir_read_invocation(b, x, operand);
    case SpvOpGroupNonUniformShuffle: return ir_shuffle(b, x, operand);
    case SpvOpGroupNonUniformShuffleXor: return ir_shuffle(b, x, ir_ixor(b, spirv_lane(b), operand));
    case SpvOpGroupNonUniformShuffleUp: return ir_shuffle(b, x, ir_isub(b, spirv_lane(b), operand));
    case SpvOpGroupNonUniformShuffleDown: return ir_shuffle(b, x, ir_iadd(b, spirv_lane(b), operand));
    case SpvOpGroupNonUniformRotateKHR: return ir_shuffle(b, x, rotated_lane(r, spirv_lane(b), operand));
    default: break;
    }

    enum { EACH_LANE = 0x55, UNMOVED = 0xe4 }; /* quad_swizzle's patterns */
    if (r->instr.op == SpvOpGroupNonUniformQuadSwap) {
        uint32_t direction = spirv_constant(r, 1);
        spirv_require(r, direction < 3, "there is no direction %u", direction);
        return ir_quad_swizzle(b, x, UNMOVED ^ (direction + 1) * EACH_LANE);
    }
    if (ir_is_const(b, operand))
        return ir_quad_swizzle(b, x, ir_get(b, operand)->value % 4 * EACH_LANE);
    return ir_shuffle(b, x, ir_ior(b, ir_iand_imm(b, spirv_lane(b), ~3u), operand));
}

static ir_ref evaluate(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    switch (r->instr.op) {
    case SpvOpGroupNonUniformElect: return ir_elect(b);
    case SpvOpSubgroupAllKHR:
    case SpvOpGroupNonUniformAll: return ir_vote_all(b, read_condition(r));
    case SpvOpSubgroupAnyKHR:
    case SpvOpGroupNonUniformAny: return ir_vote_any(b, read_condition(r));
    case SpvOpSubgroupAllEqualKHR:
    case SpvOpGroupNonUniformAllEqual: return all_equal(r);
    case SpvOpSubgroupFirstInvocationKHR:
    case SpvOpGroupNonUniformBroadcastFirst: return ir_read_first_invocation(b, read_data(r, 0, SPIRV_ANY));
    case SpvOpSubgroupBallotKHR:
    case SpvOpGroupNonUniformBallot: return spirv_resize(b, ir_ballot(b, read_condition(r)), 4);
    case SpvOpGroupNonUniformInverseBallot: return ir_inverse_ballot(b, read_ballot(r, 0));
    case SpvOpGroupNonUniformBallotBitExtract: {
        ir_ref bits = read_ballot(r, 0);
        return ir_iand_imm(b, ir_ushr(b, bits, spirv_uint32(r, 1, 1)), 1);
    }
    case SpvOpGroupNonUniformBallotBitCount: return count_ballot(r);
    case SpvOpGroupNonUniformBallotFindLSB: return ir_find_lsb(b, read_ballot(r, 0));
    case SpvOpGroupNonUniformBallotFindMSB: {
        ir_ref bits = read_ballot(r, 0);
        return ir_ufind_msb(b, ir_iand(b, bits, spirv_all_lanes(b)));
    }
    case SpvOpSubgroupReadInvocationKHR:
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpGroupNonUniformShuffleXor:
    case SpvOpGroupNonUniformShuffleUp:
    case SpvOpGroupNonUniformShuffleDown:
    case SpvOpGroupNonUniformRotateKHR:
    case SpvOpGroupNonUniformQuadBroadcast:
    case SpvOpGroupNonUniformQuadSwap: return shuffle(r);
    case SpvOpGroupNonUniformIAdd: return reduce(r, IR_REDUCTION_IADD, SPIRV_INT);
    case SpvOpGroupNonUniformFAdd: return reduce(r, IR_REDUCTION_FADD, SPIRV_FLOAT);
    case SpvOpGroupNonUniformIMul: return reduce(r, IR_REDUCTION_IMUL, SPIRV_INT);
    case SpvOpGroupNonUniformFMul: return reduce(r, IR_REDUCTION_FMUL, SPIRV_FLOAT);
    case SpvOpGroupNonUniformSMin: return reduce(r, IR_REDUCTION_IMIN, SPIRV_INT);
    case SpvOpGroupNonUniformUMin: return reduce(r, IR_REDUCTION_UMIN, SPIRV_INT);
    case SpvOpGroupNonUniformFMin: return reduce(r, IR_REDUCTION_FMIN, SPIRV_FLOAT);
    case SpvOpGroupNonUniformSMax: return reduce(r, IR_REDUCTION_IMAX, SPIRV_INT);
    case SpvOpGroupNonUniformUMax: return reduce(r, IR_REDUCTION_UMAX, SPIRV_INT);
    case SpvOpGroupNonUniformFMax: return reduce(r, IR_REDUCTION_FMAX, SPIRV_FLOAT);
    case SpvOpGroupNonUniformBitwiseAnd: return reduce(r, IR_REDUCTION_IAND, SPIRV_INT);
    case SpvOpGroupNonUniformBitwiseOr: return reduce(r, IR_REDUCTION_IOR, SPIRV_INT);
    case SpvOpGroupNonUniformBitwiseXor: return reduce(r, IR_REDUCTION_IXOR, SPIRV_INT);
    case SpvOpGroupNonUniformLogicalAnd: return reduce(r, IR_REDUCTION_IAND, SPIRV_BOOL);
    case SpvOpGroupNonUniformLogicalOr: return reduce(r, IR_REDUCTION_IOR, SPIRV_BOOL);
    case SpvOpGroupNonUniformLogicalXor: return reduce(r, IR_REDUCTION_IXOR, SPIRV_BOOL);
    default: spirv_fail_unsupported(r);
    }
}

void spirv_read_subgroup(struct spirv_reader *r)
{
    SpvOp op = r->instr.op;
    if (!r->instr.type)
        spirv_fail_unsupported(r);
    if (op < SpvOpSubgroupBallotKHR || op == SpvOpGroupNonUniformRotateKHR) {
        spirv_require(r, spirv_constant(r, 0) == SpvScopeSubgroup, "the scope must be the subgroup");
        spirv_skip_operands(r, 1);
    }
    const struct spirv_type *type = spirv_result_type(r, SPIRV_ANY, 0, 0);
    ir_ref result = evaluate(r);
    if (type->bit_size == 1 && spirv_bit_size(r->b, result) != 1)
        result = ir_ine_imm(r->b, result, 0);
    else if (op >= SpvOpGroupNonUniformBallotBitCount && op <= SpvOpGroupNonUniformBallotFindMSB)
        result = spirv_convert(r->b, IR_OP_U2U, type->bit_size, result);
    spirv_set_result(r, result);
}

void spirv_read_derivative(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
    ir_ref x = spirv_vector(r, 0, SPIRV_FLOAT, 0, 0);
    SpvOp op = r->instr.op;
    bool fine = op == SpvOpDPdxFine || op == SpvOpDPdyFine || op == SpvOpFwidthFine;
    ir_ref across = IR_NONE, down = IR_NONE;
    if (op != SpvOpDPdy && op != SpvOpDPdyFine && op != SpvOpDPdyCoarse)
        across = fine ? ir_ddx_fine(b, x) : ir_ddx_coarse(b, x);
    if (op != SpvOpDPdx && op != SpvOpDPdxFine && op != SpvOpDPdxCoarse)
        down = fine ? ir_ddy_fine(b, x) : ir_ddy_coarse(b, x);
    if (across && down) {
        across = ir_fabs(b, across);
        across = ir_fadd(b, across, ir_fabs(b, down));
    }
    spirv_set_result(r, across ? across : down);
}
