/* Links the stages of a pipeline, and lowers their inputs, outputs and launches. */
#include "compiler/passes/link.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/opt.h"
#include "compiler/passes/variables.h"
#include "scoria/compiler.h"

enum { INPUTS = BIT(IR_MODE_INPUT), OUTPUTS = BIT(IR_MODE_OUTPUT) };

static const enum ir_stage pipeline_order[] = {
    IR_STAGE_VERTEX, IR_STAGE_TESS_CONTROL, IR_STAGE_TESS_EVAL, IR_STAGE_GEOMETRY,
    IR_STAGE_TASK,   IR_STAGE_MESH,         IR_STAGE_FRAGMENT,  IR_STAGE_COMPUTE,
};

/* Either tessellation stage may declare each mode. */
static void merge_tessellation_modes(struct ir_shader_info *control, struct ir_shader_info *eval)
{
    if (!eval->tess.domain)
        eval->tess.domain = control->tess.domain;
    if (!eval->tess.spacing)
        eval->tess.spacing = control->tess.spacing;
    if (!eval->tess.winding)
        eval->tess.winding = control->tess.winding;
    if (!eval->tess.output_vertices)
        eval->tess.output_vertices = control->tess.output_vertices;
    eval->tess.point_mode |= control->tess.point_mode;
    control->tess = eval->tess;
}

static bool has_varyings(enum ir_stage producer, enum ir_stage consumer)
{
    switch (consumer) {
    case IR_STAGE_TESS_CONTROL: return producer == IR_STAGE_VERTEX;
    case IR_STAGE_TESS_EVAL: return producer == IR_STAGE_TESS_CONTROL;
    case IR_STAGE_GEOMETRY: return producer == IR_STAGE_VERTEX || producer == IR_STAGE_TESS_EVAL;
    case IR_STAGE_FRAGMENT: return producer != IR_STAGE_TESS_CONTROL && producer != IR_STAGE_TASK;
    default: return false;
    }
}

static void split_arrays(struct ir_shader *producer, struct ir_shader *consumer)
{
    struct ir_slot_set indexed = {0};
    ir_find_indexed_io(producer, IR_MODE_OUTPUT, &indexed);
    ir_find_indexed_io(consumer, IR_MODE_INPUT, &indexed);
    IR_OPTIONAL_PASS(producer, ir_split_io_arrays, IR_MODE_OUTPUT, &indexed);
    IR_OPTIONAL_PASS(consumer, ir_split_io_arrays, IR_MODE_INPUT, &indexed);
    ir_validate_after(producer, "splitting its outputs");
    ir_validate_after(consumer, "splitting its inputs");
}

/* No later pair needs the input variables of the first stage, so one copy lowers them with its outputs. */
static void link_pair(struct ir_shader *producer, struct ir_shader *consumer, bool producer_is_first)
{
    split_arrays(producer, consumer);
    IR_PASS(producer, ir_lower_io, producer_is_first ? INPUTS | OUTPUTS : OUTPUTS);
    IR_PASS(consumer, ir_lower_io, INPUTS | OUTPUTS);

    struct ir_interface outputs, inputs;
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    bool consumer_changed = IR_OPTIONAL_PASS(consumer, ir_remove_unwritten_inputs, &outputs);
    consumer_changed |= IR_OPTIONAL_PASS(consumer, ir_propagate_outputs, &outputs);
    IR_OPTIONAL_PASS(consumer, ir_opt_dead_code);

    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    bool producer_changed = IR_OPTIONAL_PASS(producer, ir_remove_unread_outputs, &inputs);

    struct ir_packing packing;
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    if (ir_plan_packing(&packing, &outputs, &inputs)) {
        IR_OPTIONAL_PASS(producer, ir_pack_varyings, IR_MODE_OUTPUT, &packing);
        IR_OPTIONAL_PASS(consumer, ir_pack_varyings, IR_MODE_INPUT, &packing);
    }

    if (producer_changed)
        IR_OPTIONAL_PASS(producer, ir_optimize);
    else if (producer_is_first)
        IR_OPTIONAL_PASS(producer, ir_opt_dead_code);
    if (consumer_changed)
        IR_OPTIONAL_PASS(consumer, ir_optimize);
}

static void lower_task(struct ir_shader *shader)
{
    IR_PASS(shader, ir_lower_returns);
    if (shader->info.mesh.nv)
        IR_PASS(shader, ir_lower_nv_count);
    else
        IR_PASS(shader, ir_append_empty_launch);

    if (debug_enabled(DEBUG_SHARED_PAYLOAD) ||
        (shader->target->payload_needs_shared && ir_payload_access_is_special(shader)))
        IR_PASS(shader, ir_move_payload_to_shared);

    if (IR_PASS(shader, ir_halt_after_launch))
        IR_PASS(shader, ir_lower_returns);
    IR_OPTIONAL_PASS(shader, ir_optimize);
}

static void finish_stage(struct ir_shader *shader)
{
    if (IR_PASS(shader, ir_lower_io, INPUTS | OUTPUTS))
        IR_OPTIONAL_PASS(shader, ir_opt_dead_code);
    if (shader->info.stage == IR_STAGE_TASK)
        lower_task(shader);
    else if (shader->info.stage == IR_STAGE_MESH && shader->info.mesh.nv)
        IR_PASS(shader, ir_lower_nv_count);

    while (shader->variables.count && array_last(&shader->variables).mode == IR_MODE_REMOVED)
        shader->variables.count--;
    ir_gather_info(shader);
}

void compiler_link(struct ir_shader *stages[IR_STAGE_COUNT])
{
    struct ir_shader *chain[IR_STAGE_COUNT];
    unsigned count = 0;
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        if (stages[pipeline_order[i]])
            chain[count++] = stages[pipeline_order[i]];
    }
    for (unsigned i = 1; i < count && chain[i]->info.stage != IR_STAGE_COMPUTE; i++)
        chain[i - 1]->info.next_stage = chain[i]->info.stage;
    if (stages[IR_STAGE_TESS_CONTROL] && stages[IR_STAGE_TESS_EVAL])
        merge_tessellation_modes(&stages[IR_STAGE_TESS_CONTROL]->info, &stages[IR_STAGE_TESS_EVAL]->info);

    for (unsigned i = count; i-- > 1;) {
        if (has_varyings(chain[i - 1]->info.stage, chain[i]->info.stage))
            link_pair(chain[i - 1], chain[i], i == 1);
    }
    for (unsigned i = 0; i < count; i++)
        finish_stage(chain[i]);
}
