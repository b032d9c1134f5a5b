/* Emits the operations that cross lanes. They work in runs of the scalar file, without the mask. */
#include "intel/compiler/emitter.h"

void intel_emit_pick_lane(struct intel_emitter *e, const struct mir_instr *instr)
{
    unsigned first_grf = intel_place(e, instr->uses[0], INTEL_ONE_LANE).number;
    struct intel_operand addresses = intel_arf(INTEL_ARF_ADDRESS, 0, INTEL_UW),
                         base = intel_imm(first_grf * INTEL_GRF_BYTES, INTEL_UW);
    e->has_descriptor = false;
    intel_for_each_piece (lanes, e, instr, e->piece) {
        /* The hardware follows the addresses of inactive lanes too. */
        if (lanes.count > 1)
            intel_add_mov(e, (struct intel_lanes){0, lanes.count, true}, addresses, base);
        intel_add_alu(e, INTEL_OP_ADD, lanes, addresses, intel_place(e, intel_typed(instr->uses[1], INTEL_UW), lanes),
                      base);
        struct intel_operand picked = {INTEL_GRF, INTEL_UD, .vstride = INTEL_STRIDE_PER_ADDRESS, .width = 1,
                                       .indirect = true};
        intel_add_mov(e, lanes, intel_place(e, instr->defs[0], lanes), picked);
        array_last(&e->assembly.lines).indirect_first = first_grf;
        array_last(&e->assembly.lines).indirect_count = e->program->width / INTEL_GRF_DWORDS;
    }
}

/* Lanes that are off get the identity. */
static void fill_run(struct intel_emitter *e, const struct mir_instr *instr)
{
    intel_for_each_piece (lanes, e, instr, e->piece) {
        struct intel_operand lane = intel_place(e, instr->defs[1], lanes);
        intel_add_mov(e, (struct intel_lanes){0, lanes.count, true}, lane, intel_place(e, instr->uses[1], lanes));
        intel_add_mov(e, lanes, lane, intel_place(e, instr->uses[0], lanes));
    }
}

/* Folds the upper half of the lanes onto the lower until one is left. */
void intel_emit_reduce(struct intel_emitter *e, const struct mir_instr *instr)
{
    struct intel_operand result = intel_place(e, instr->defs[0], INTEL_ONE_LANE);
    unsigned work = intel_place(e, instr->defs[1], INTEL_ONE_LANE).number * INTEL_GRF_BYTES;
    unsigned spare = intel_place(e, instr->defs[2], INTEL_ONE_LANE).number * INTEL_GRF_BYTES;
    fill_run(e, instr);
    for (unsigned count = e->program->width / 2; count; count /= 2) {
        struct intel_lanes lanes = {0, count, true};
        unsigned upper = work + count * 4;
        if (result.type == INTEL_F && count > 1 && count < INTEL_GRF_DWORDS) { /* the float pipe cannot shift lanes */
            intel_add_mov(e, lanes, intel_grf(spare, INTEL_UD, 1), intel_grf(upper, INTEL_UD, 1));
            upper = spare;
        }
        struct intel_operand lower = intel_grf(work, result.type, 1);
        intel_add_alu(e, instr->attr[INTEL_ATTR_OPCODE], lanes, count > 1 ? lower : result, lower,
                      intel_grf(upper, result.type, 1))
            ->condition = instr->attr[INTEL_ATTR_CONDITION];
    }
}

static void combine(struct intel_emitter *e, const struct mir_instr *instr, unsigned count, struct intel_operand sums,
                    struct intel_operand earlier)
{
    sums.type = earlier.type = instr->defs[0].modifiers & INTEL_TYPE_MASK;
    intel_add_alu(e, instr->attr[INTEL_ATTR_OPCODE], (struct intel_lanes){0, count, true}, sums, sums, earlier)
        ->condition = instr->attr[INTEL_ATTR_CONDITION];
}

/* Element `first` of each `block` dwords, for all lanes of the block. */
static struct intel_operand one_of_each(unsigned start, unsigned first, unsigned block, unsigned lanes)
{
    struct intel_operand region = intel_grf(start + 4 * first, INTEL_UD, block < lanes ? block : 0);
    region.width = block < lanes ? block : 1;
    return region;
}

/* In each block, the upper half takes in the last of the lower. Small blocks go together, by way of a copy, since the
 * float pipe cannot shift lanes. */
static void join_halves(struct intel_emitter *e, const struct mir_instr *instr, unsigned work, unsigned half)
{
    const unsigned block = 2 * half, spare = e->spare_grf * INTEL_GRF_BYTES, end = work + 4 * e->program->width;
    if (block >= INTEL_GRF_DWORDS) {
        for (unsigned start = work; start < end; start += 4 * block)
            combine(e, instr, half, intel_grf(start + 4 * half, INTEL_UD, 1),
                    intel_grf(start + 4 * (half - 1), INTEL_UD, 0));
        return;
    }
    for (unsigned start = work; start < end; start += 4 * e->piece) {
        intel_add_mov(e, (struct intel_lanes){0, e->piece, true}, intel_grf(spare, INTEL_UD, 1),
                      one_of_each(start, half - 1, block, e->piece));
        for (unsigned lane = half; lane < block; lane++)
            combine(e, instr, e->piece / block, intel_grf(start + 4 * lane, INTEL_UD, block),
                    intel_grf(spare + 4 * lane, INTEL_UD, block));
    }
}

void intel_emit_scan(struct intel_emitter *e, const struct mir_instr *instr)
{
    const unsigned work = intel_place(e, instr->defs[1], INTEL_ONE_LANE).number * INTEL_GRF_BYTES;
    const unsigned cluster = MIN(instr->attr[INTEL_ATTR_CLUSTER], e->program->width);
    fill_run(e, instr);
    for (unsigned half = 1; half < (cluster ? cluster : e->program->width); half *= 2)
        join_halves(e, instr, work, half);
    intel_for_each_piece (lanes, e, instr, e->piece)
        intel_add_mov(e, lanes, intel_place(e, intel_typed(instr->defs[0], INTEL_UD), lanes),
                      cluster ? one_of_each(work, lanes.first | (cluster - 1), cluster, lanes.count)
                              : intel_place(e, instr->defs[1], lanes));
}
