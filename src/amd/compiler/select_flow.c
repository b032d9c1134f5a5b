/* Control flow and phis. Divergent control flow narrows EXEC, and keeps the lanes to come back to in an SGPR for each
 * level. Code that could fault or spin never runs without a lane. */
#include "amd/compiler/select.h"
#include "compiler/backend/divergence.h"

static struct amd_selector *selector(struct mir_selector *base)
{
    return CONTAINER_OF(base, struct amd_selector, base);
}

static void emit_branch(struct amd_selector *s, enum amd_opcode opcode, uint32_t label)
{
    amd_emit(s, opcode, AMD_NONE, NULL, 0, &(struct amd_attributes){.immediate = label});
}

static void jump(struct mir_selector *base, uint32_t label)
{
    emit_branch(selector(base), AMD_S_BRANCH, label);
}

static void branch(struct mir_selector *base, ir_ref condition, bool when, uint32_t label)
{
    struct amd_selector *s = selector(base);
    const struct amd_test test = amd_test_of(s, condition);
    amd_emit(s, test.opcode, amd_opcodes[test.opcode].results[0] ? amd_special(AMD_NULL) : AMD_NONE,
             AMD_USES(test.left, test.right), NULL);
    mir_add_edge(base, label);
    emit_branch(s, when != test.inverted ? AMD_S_CBRANCH_SCC1 : AMD_S_CBRANCH_SCC0, label);
}

static struct mir_operand saved_lanes(const struct amd_selector *s, const struct amd_region *region)
{
    return region->had_all_lanes ? mir_constant(UINT32_MAX)
                                 : amd_special(AMD_SGPR_COUNT - 1 - (region - s->regions.items));
}

static struct mir_operand open_region(struct amd_selector *s, ir_ref start, uint32_t skip)
{
    array_push(s->base.program->arena, &s->regions, (struct amd_region){start, skip});
    return saved_lanes(s, &array_last(&s->regions));
}

static void restore_lanes(struct amd_selector *s)
{
    amd_emit(s, AMD_S_MOV_B32, amd_special(AMD_EXEC), AMD_USES(saved_lanes(s, &array_last(&s->regions))), NULL);
}

static void skip_if_empty(struct amd_selector *s, uint32_t label)
{
    mir_add_edge(&s->base, label);
    emit_branch(s, AMD_S_CBRANCH_EXECZ, label);
}

static bool else_comes_first(struct mir_selector *base, ir_ref start)
{
    const struct ir_instr *instr = mir_ir(base, start), *end = mir_ir(base, instr->flow.end);
    bool passes_old_value = false;
    for (unsigned i = 0; instr->flow.middle + 1 == instr->flow.end && i < end->num_srcs; i++)
        passes_old_value |= mir_ir(base, end->src[i])->op != IR_OP_UNDEF;
    return passes_old_value;
}

/* A merged stage turns on all lanes at its start. */
static void begin_if(struct mir_selector *base, ir_ref start, uint32_t skip)
{
    struct amd_selector *s = selector(base);
    const ir_ref given = amd_ir(s, start)->src[0];
    const bool is_negation = amd_ir(s, given)->op == IR_OP_INOT,
               inverted = is_negation != else_comes_first(base, start);
    const ir_ref condition = is_negation ? amd_ir(s, given)->src[0] : given;
    const struct mir_operand mask = amd_value(s, condition), saved = open_region(s, start, skip);
    array_last(&s->regions).had_all_lanes = s->regions.count == 1 && amd_is_merged_stage(s->binary->stage);
    if (!array_last(&s->regions).had_all_lanes)
        amd_emit(s, inverted ? AMD_S_ANDN1_SAVEEXEC_B32 : AMD_S_AND_SAVEEXEC_B32, saved, &mask, 1, NULL);
    else if (!inverted && amd_ir(s, condition)->op == IR_OP_AMD_FIRST_LANES)
        amd_first_lanes(s, amd_ir(s, condition), mir_register(AMD_FILE_SCALAR, AMD_EXEC, 2));
    else
        amd_emit(s, inverted ? AMD_S_NOT_B32 : AMD_S_MOV_B32, amd_special(AMD_EXEC), &mask, 1, NULL);
    skip_if_empty(s, skip);
}

static void begin_else(struct mir_selector *base, UNUSED ir_ref start, uint32_t skip)
{
    struct amd_selector *s = selector(base);
    struct amd_region *region = &array_last(&s->regions);
    region->skip = skip;
    amd_emit(s, AMD_S_ANDN2_B32, amd_special(AMD_EXEC), AMD_USES(saved_lanes(s, region), amd_special(AMD_EXEC)), NULL);
    skip_if_empty(s, skip);
}

static void leave_region(struct amd_selector *s)
{
    mir_add_edge(&s->base, array_last(&s->regions).skip);
    jump(&s->base, array_last(&s->regions).skip);
}

static void end_if(struct mir_selector *base, UNUSED ir_ref start)
{
    struct amd_selector *s = selector(base);
    restore_lanes(s);
    if (!array_pop(&s->regions).loses_lanes)
        return;
    /* The edge may need moves, so it cannot be a conditional branch itself. */
    const uint32_t go_on = mir_new_label(base->program, MIR_LINEAR);
    mir_add_edge(base, go_on);
    emit_branch(s, AMD_S_CBRANCH_EXECNZ, go_on);
    const unsigned reachable = base->reachable;
    base->reachable = MIR_LINEAR;
    leave_region(s);
    base->reachable = reachable;
    mir_place_label(base, go_on);
}

static void begin_loop(struct mir_selector *base, ir_ref start)
{
    struct amd_selector *s = selector(base);
    amd_emit(s, AMD_S_MOV_B32, open_region(s, start, AMD_NO_LABEL), AMD_USES(amd_special(AMD_EXEC)), NULL);
}

static void leave_loop(struct mir_selector *base, ir_ref start, bool all, uint32_t exit)
{
    struct amd_selector *s = selector(base);
    struct amd_region *region = &array_last(&s->regions);
    for (; region->start != start; region--) {
        amd_emit(s, AMD_S_ANDN2_B32, saved_lanes(s, region), AMD_USES(saved_lanes(s, region), amd_special(AMD_EXEC)),
                 NULL);
        region->loses_lanes = true;
    }
    region->skip = exit;
    if (all)
        jump(base, exit);
    else
        leave_region(s);
    base->reachable = 0;
}

/* Each way on which the last lane leaves has gone to the exit already. */
static void repeat_loop(struct mir_selector *base, UNUSED ir_ref start, uint32_t header)
{
    if (base->reachable)
        jump(base, header);
    base->reachable = 0;
}

static void end_loop(struct mir_selector *base, UNUSED ir_ref start)
{
    struct amd_selector *s = selector(base);
    base->reachable |= MIR_LINEAR;
    restore_lanes(s);
    s->regions.count--;
}

/* Whether only lanes, and not the whole wave, follow the edges to the phi. */
static bool joins_lanes(const struct amd_selector *s, const struct ir_instr *phi)
{
    const struct ir_instr *marker = amd_ir(s, phi->phi.marker);
    return marker->op != IR_OP_LOOP && ir_is_divergent(amd_ir(s, marker->flow.start));
}

static bool is_computed_in_vgprs(const struct amd_selector *s, ir_ref marker, unsigned index)
{
    const struct ir_instr *way = amd_ir(s, marker);
    if (index >= way->num_srcs)
        return false;
    const struct ir_instr *source = amd_ir(s, way->src[index]);
    return ir_has_trait(source, IR_TRAIT_ALU) && ir_op_infos[source->op].result.kind == IR_OPERAND_FLOAT;
}

/* Uniform floats stay in VGPRs, since the scalar unit cannot compute with them. */
static struct mir_class phi_class(struct mir_selector *base, ir_ref ref)
{
    const struct amd_selector *s = selector(base);
    const struct ir_instr *phi = amd_ir(s, ref), *marker = amd_ir(s, phi->phi.marker);
    bool in_vgprs = phi->bit_size == 1 ? joins_lanes(s, phi) : ir_is_divergent(phi);
    if (marker->op != IR_OP_END_LOOP)
        in_vgprs |= is_computed_in_vgprs(s, amd_ir(s, marker->flow.start)->flow.end, phi->phi.index);
    const unsigned size = amd_dwords(phi);
    return (struct mir_class){in_vgprs ? AMD_FILE_VECTOR : AMD_FILE_SCALAR, size, in_vgprs ? 1 : size};
}

static void define_phi(struct mir_selector *base, ir_ref phi, struct mir_operand temp)
{
    struct amd_selector *s = selector(base);
    bool is_spread_mask = amd_ir(s, phi)->bit_size == 1 && amd_is_vector(temp);
    amd_define(s, phi, is_spread_mask ? amd_vector(s, AMD_V_CMP_NE_U32, mir_constant(0), temp) : temp);
}

static struct mir_operand phi_source(struct mir_selector *base, ir_ref phi, ir_ref value)
{
    struct amd_selector *s = selector(base);
    const struct mir_class class = phi_class(base, phi);
    const struct mir_operand *parts = s->parts[value];
    const bool is_spread_mask = amd_ir(s, phi)->bit_size == 1 && class.file == AMD_FILE_VECTOR;
    if (class.size == 1 && parts[0].kind == MIR_CONSTANT &&
        (!is_spread_mask || amd_ir(s, value)->op == IR_OP_LOAD_CONST))
        return parts[0];
    if (is_spread_mask)
        return amd_vector(s, AMD_V_CNDMASK_B32, mir_constant(0), mir_constant(1), parts[0]);
    return amd_gather(s, class.file, parts, class.size);
}

static const struct mir_divergent_hooks divergent_hooks = {begin_if,   begin_else,  end_if,  begin_loop,
                                                           leave_loop, repeat_loop, end_loop};

const struct mir_select_hooks amd_flow_hooks = {
    .instruction = amd_select_instruction,
    .phi_class = phi_class,
    .define_phi = define_phi,
    .phi_source = phi_source,
    .branch = branch,
    .jump = jump,
    .else_comes_first = else_comes_first,
    .divergent = &divergent_hooks,
};
