/* A device compiles whole pipelines, so stages that the given ones cannot do without are made up. They count as the
 * driver's own, which keeps them out of the output. */
#include "compiler/ir/header.h"
#include "compiler/passes/link.h"
#include "tools/compile/tool.h"

void tool_add_stage(struct ir_shader *stages[IR_STAGE_COUNT], struct ir_shader *shader)
{
    if (stages[shader->info.stage])
        arena_fail(shader->arena, "a pipeline has one %s stage, and an earlier file holds it",
                   ir_stage_abbreviation(shader->info.stage));
    stages[shader->info.stage] = shader;
    bool vertices = stages[IR_STAGE_VERTEX] || stages[IR_STAGE_TESS_CONTROL] || stages[IR_STAGE_TESS_EVAL] ||
                    stages[IR_STAGE_GEOMETRY];
    bool meshes = stages[IR_STAGE_TASK] || stages[IR_STAGE_MESH];
    if ((vertices && meshes) || (stages[IR_STAGE_COMPUTE] && (vertices || meshes || stages[IR_STAGE_FRAGMENT])))
        arena_fail(shader->arena, "no pipeline has both this stage and those of the earlier files");
}

/* Writes each word that `consumer` reads. */
static void store_outputs(struct ir_builder *b, const struct ir_shader *consumer)
{
    struct ir_interface inputs;
    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    enum ir_stage stage = b->shader->info.stage;
    for (unsigned word = 0; word < IR_WORD_COUNT; word++) {
        unsigned slot = word / IR_SLOT_WORDS;
        bool per_patch = slot >= IR_SLOT_PATCH || slot == IR_SLOT_TESS_LEVEL_OUTER || slot == IR_SLOT_TESS_LEVEL_INNER;
        bool arrayed = stage == IR_STAGE_MESH || (stage == IR_STAGE_TESS_CONTROL && !per_patch);
        if (inputs.words[word].read && slot != IR_SLOT_PRIMITIVE_ID)
            ir_store_output(b, arrayed ? ir_imm32(b, 0) : IR_NONE, IR_NONE, ir_imm(b, inputs.words[word].bit_size, 0),
                            slot, word % IR_SLOT_WORDS);
    }
}

static void add_stand_in(struct ir_shader *stages[IR_STAGE_COUNT], enum ir_stage stage, const struct ir_shader *reason)
{
    if (stages[stage] || !reason)
        return;
    struct ir_shader *shader = stages[stage] = ir_shader_create(reason->arena, reason->target, stage, "stand-in");
    struct ir_shader_info *info = &shader->info;
    shader->scalar = info->internal = true;
    info->workgroup_size[0] = info->workgroup_size[1] = info->workgroup_size[2] = 1;
    info->mesh.output_primitive = IR_PRIMITIVE_TRIANGLES;
    info->mesh.max_vertices = info->mesh.max_primitives = 1;

    struct ir_builder b;
    const struct ir_shader *consumer = ir_find_consumer(stages, stage);
    ir_builder_init(&b, shader, &shader->main);
    if (consumer) {
        info->next_stage = consumer->info.stage;
        info->per_primitive_outputs = consumer->info.per_primitive_inputs;
        store_outputs(&b, consumer);
    }
    ir_builder_finish(&b);
    ir_gather_info(shader);
}

static void complete_tessellation(struct ir_shader *stages[IR_STAGE_COUNT])
{
    enum { LARGEST_PATCH = 32 };
    const struct ir_shader *given = stages[stages[IR_STAGE_TESS_EVAL] ? IR_STAGE_TESS_EVAL : IR_STAGE_TESS_CONTROL];
    if (!given)
        return;
    add_stand_in(stages, IR_STAGE_TESS_EVAL, given);
    add_stand_in(stages, IR_STAGE_TESS_CONTROL, given);
    struct ir_shader_info *eval = &stages[IR_STAGE_TESS_EVAL]->info;
    eval->tess = given->info.tess;
    if (!eval->tess.output_vertices)
        eval->tess.output_vertices = LARGEST_PATCH;
    if (!eval->tess.domain)
        eval->tess.domain = IR_PRIMITIVE_TRIANGLES;
    stages[IR_STAGE_TESS_CONTROL]->info.tess = eval->tess;
}

void tool_add_stand_ins(struct ir_shader *stages[IR_STAGE_COUNT])
{
    const struct ir_shader *fragment = stages[IR_STAGE_FRAGMENT];
    complete_tessellation(stages);
    add_stand_in(stages, IR_STAGE_VERTEX, stages[IR_STAGE_TESS_CONTROL]);
    add_stand_in(stages, IR_STAGE_VERTEX, stages[IR_STAGE_GEOMETRY]);
    add_stand_in(stages, IR_STAGE_MESH, stages[IR_STAGE_TASK]);
    if (fragment && !stages[IR_STAGE_VERTEX] && !stages[IR_STAGE_MESH])
        add_stand_in(stages, fragment->info.per_primitive_inputs ? IR_STAGE_MESH : IR_STAGE_VERTEX, fragment);
}
