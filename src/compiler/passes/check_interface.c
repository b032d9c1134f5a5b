/* Refuses a linked shader whose inputs or outputs its stage cannot have, so that a device may index tables by slot. */
#include "compiler/ir/header.h"
#include "compiler/passes/link.h"

enum { MAX_ATTRIBUTES = 32, MAX_COLORS = 8 };

static bool is_varying(unsigned slot)
{
    return slot == IR_SLOT_POSITION || slot == IR_SLOT_POINT_SIZE ||
           (slot >= IR_SLOT_CLIP_DISTANCE && slot <= IR_SLOT_VIEWPORT) ||
           (slot >= IR_SLOT_GENERIC && slot < IR_SLOT_PATCH);
}

static bool is_per_patch(unsigned slot)
{
    return slot == IR_SLOT_TESS_LEVEL_OUTER || slot == IR_SLOT_TESS_LEVEL_INNER ||
           (slot >= IR_SLOT_PATCH && slot < IR_SLOT_COUNT);
}

static bool has_input(enum ir_stage stage, unsigned slot, bool arrayed)
{
    switch (stage) {
    case IR_STAGE_VERTEX: return !arrayed && slot - IR_ATTRIBUTE_GENERIC < MAX_ATTRIBUTES;
    case IR_STAGE_TESS_EVAL: return arrayed ? is_varying(slot) : is_per_patch(slot);
    case IR_STAGE_TESS_CONTROL:
    case IR_STAGE_GEOMETRY: return arrayed && is_varying(slot);
    case IR_STAGE_FRAGMENT: return !arrayed && is_varying(slot);
    default: return false;
    }
}

static bool has_output(enum ir_stage stage, unsigned slot, bool arrayed)
{
    switch (stage) {
    case IR_STAGE_VERTEX:
    case IR_STAGE_TESS_EVAL:
    case IR_STAGE_GEOMETRY: return !arrayed && is_varying(slot);
    case IR_STAGE_TESS_CONTROL: return arrayed ? is_varying(slot) : is_per_patch(slot);
    case IR_STAGE_MESH:
        return arrayed && (is_varying(slot) || slot == IR_SLOT_PRIMITIVE_INDICES || slot == IR_SLOT_CULL_PRIMITIVE);
    case IR_STAGE_FRAGMENT:
        return !arrayed &&
               (slot <= IR_RESULT_STENCIL || (slot >= IR_RESULT_SAMPLE_MASK && slot < IR_RESULT_COLOR + MAX_COLORS));
    default: return false;
    }
}

static bool is_possible(enum ir_stage stage, const struct ir_instr *instr)
{
    bool arrayed = instr->src[IR_IO_VERTEX];
    if (instr->src[IR_IO_OFFSET] && !ir_stage_has_io_offsets(stage))
        return false;
    switch (instr->op) {
    case IR_OP_LOAD_INTERPOLATED_INPUT: return stage == IR_STAGE_FRAGMENT && is_varying(instr->io.slot);
    case IR_OP_LOAD_INPUT: return has_input(stage, instr->io.slot, arrayed);
    case IR_OP_LOAD_OUTPUT:
        return (stage == IR_STAGE_TESS_CONTROL || stage == IR_STAGE_MESH) && has_output(stage, instr->io.slot, arrayed);
    default: return has_output(stage, instr->io.slot, arrayed);
    }
}

void ir_check_interface(const struct ir_shader *shader)
{
    const struct ir_function *function = &shader->main;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        bool stores = instr->op == IR_OP_STORE_OUTPUT;
        if (!stores && !ir_loads_input(instr) && instr->op != IR_OP_LOAD_OUTPUT)
            continue;
        const struct ir_instr *value = stores ? &function->code.items[instr->src[IR_IO_VALUE]] : instr;
        bool is_word = value->components == 1 && value->bit_size <= 32 && instr->io.component < IR_SLOT_WORDS;
        if (!is_word || !is_possible(shader->info.stage, instr))
            arena_fail(shader->arena, "the %s stage can have no such %s of slot %u, component %u",
                       ir_stage_abbreviation(shader->info.stage), ir_op_infos[instr->op].name, instr->io.slot,
                       instr->io.component);
    }
}
