/* Sets up and compiles the optional stages of a pipeline. */
#include <stdlib.h>

#include "compiler/ir/pass.h"
#include "cpu/raster/stages/routines.h"
#include "cpu/runtime/program.h"

enum {
    SLOT_BYTES = IR_SLOT_WORDS * sizeof(uint32_t),
    SLACK = 256, /* see struct raster_mesh */

    /* How many primitives a patch is taken to make. The most would give pieces of one patch, and empty vectors. */
    PATCH_WEIGHT = 64,
};

bool raster_stage_arrays(struct raster_worker *worker, unsigned count, const size_t *sizes, void **arrays)
{
    size_t total = 0;
    for (unsigned i = 0; i < count; i++)
        total += align_up(sizes[i], CPU_CACHE_LINE) + SLACK;
    char *memory = raster_stage_memory(worker, total);
    for (unsigned i = 0; memory && i < count; memory += align_up(sizes[i++], CPU_CACHE_LINE) + SLACK)
        arrays[i] = memory;
    return memory;
}

static void require(const struct ir_shader *shader, bool condition, const char *what)
{
    if (!condition)
        arena_fail(shader->arena, "%s is missing or past the device's limit", what);
}

struct stage_source {
    struct ir_shader *routine;
    const struct cpu_resources *resources;
};

static struct ir_shader *lower_routine(UNUSED struct arena *arena, void *data)
{
    const struct stage_source *source = data;
    IR_PASS(source->routine, cpu_lower_resources, source->resources);
    return source->routine;
}

static void generate(struct cpu_graphics_pipeline *pipeline, struct ir_shader *routine)
{
    const enum ir_stage stage = routine->info.stage;
    const struct cpu_routine_source source = {&stage, sizeof stage, lower_routine,
                                              &(struct stage_source){routine, &pipeline->resources}};
    struct cpu_binary statistics;
    if (!cpu_obtain_routine(routine->arena, &pipeline->base, &source, &pipeline->stages->code[stage], &statistics))
        arena_run_out_of_memory(routine->arena);
}

static bool reads_primitive_id(const struct ir_shader *shader)
{
    return shader && (bitset_test(shader->info.system_values_read, IR_SYSTEM_VALUE_PRIMITIVE_ID) ||
                      shader->info.inputs_read & BIT64(IR_SLOT_PRIMITIVE_ID));
}

static struct raster_patch_layout lay_out_patch(const struct ir_shader_info *control, const struct ir_shader_info *eval)
{
    const uint64_t levels = BIT64(IR_SLOT_TESS_LEVEL_OUTER) | BIT64(IR_SLOT_TESS_LEVEL_INNER);
    struct raster_patch_layout layout = {
        .patch_slots = control->patch_outputs_written | control->patch_outputs_read,
        .point_slots = (control->outputs_written | control->outputs_read) & ~levels,
    };
    layout.first_point = (bit_count(levels) + bit_count(layout.patch_slots)) * SLOT_BYTES;
    layout.point_size = bit_count(layout.point_slots) * SLOT_BYTES;
    layout.size = layout.first_point + eval->tess.output_vertices * layout.point_size;
    return layout;
}

/* With the origin at the upper left. */
static struct tess_mode tessellation_mode(const struct ir_shader_info *eval)
{
    enum ir_primitive domain = eval->tess.domain;
    enum ir_spacing spacing = eval->tess.spacing;
    return (struct tess_mode){
        .domain = domain == IR_PRIMITIVE_QUADS      ? TESS_QUADS
                  : domain == IR_PRIMITIVE_ISOLINES ? TESS_ISOLINES
                                                    : TESS_TRIANGLES,
        .spacing = spacing == IR_SPACING_FRACTIONAL_ODD    ? TESS_FRACTIONAL_ODD
                   : spacing == IR_SPACING_FRACTIONAL_EVEN ? TESS_FRACTIONAL_EVEN
                                                           : TESS_EQUAL,
        .clockwise = eval->tess.winding == IR_WINDING_CW,
        .points = eval->tess.point_mode,
    };
}

static void init_tessellation(struct cpu_graphics_pipeline *pipeline, struct ir_shader *const shaders[IR_STAGE_COUNT])
{
    struct ir_shader *control = shaders[IR_STAGE_TESS_CONTROL], *eval = shaders[IR_STAGE_TESS_EVAL];
    const struct ir_shader *geometry = shaders[IR_STAGE_GEOMETRY];
    struct raster_tessellation *stage = &pipeline->stages->tessellation;
    stage->control_points = eval->info.tess.output_vertices;
    require(eval, stage->control_points - 1 < RASTER_MAX_PATCH_SIZE, "the size of the output patch");
    stage->patches_per_group = MAX(CPU_SUBGROUP_SIZE / stage->control_points, 1);
    stage->mode = tessellation_mode(&eval->info);
    stage->patch = lay_out_patch(&control->info, &eval->info);
    stage->needs_patch_ids = reads_primitive_id(geometry ? geometry : shaders[IR_STAGE_FRAGMENT]);
    if (geometry)
        raster_layout_init(&stage->eval_layout, eval, NULL, false);
    else
        stage->eval_layout = pipeline->last_layout;

    pipeline->amplify = raster_run_tessellation;
    pipeline->output_corners = tess_corners(&stage->mode);
    pipeline->primitive_weight = PATCH_WEIGHT;
    generate(pipeline, raster_build_control(pipeline, control));
    generate(pipeline, raster_build_eval(pipeline, eval));
}

static void init_geometry(struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader, bool after_tessellation)
{
    struct raster_geometry_stage *stage = &pipeline->stages->geometry;
    stage->invocations = MAX(shader->info.geometry.invocations, 1);
    stage->max_vertices = shader->info.geometry.output_vertices;
    require(shader, stage->max_vertices <= RASTER_MAX_GEOMETRY_VERTICES, "the number of output vertices");

    /* However much they emit, a piece has a vector of invocations. */
    uint32_t weight = stage->invocations * CLAMP(stage->max_vertices, 1, RASTER_PIECE_PRIMITIVES / CPU_MAX_WIDTH);
    pipeline->amplify = after_tessellation ? raster_run_tessellation : raster_run_geometry;
    pipeline->output_corners = ir_primitive_vertices(shader->info.geometry.output_primitive);
    pipeline->primitive_weight = after_tessellation ? weight * PATCH_WEIGHT : weight;
    const struct raster_layout *inputs =
        after_tessellation ? &pipeline->stages->tessellation.eval_layout : &pipeline->vertex_layout;
    generate(pipeline, raster_build_geometry(pipeline, shader, inputs));
}

static void init_mesh(struct cpu_graphics_pipeline *pipeline, struct ir_shader *task, struct ir_shader *mesh)
{
    struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    uint32_t payload_size = MAX(mesh->info.task_payload_size, task ? task->info.task_payload_size : 0);
    stage->max_vertices = mesh->info.mesh.max_vertices;
    stage->max_primitives = mesh->info.mesh.max_primitives;
    require(mesh, payload_size <= RASTER_MAX_PAYLOAD_SIZE, "the size of the task payload");
    require(mesh, MAX(stage->max_vertices, stage->max_primitives) <= RASTER_MAX_MESH_OUTPUTS, "the size of the mesh");
    stage->task_invocations = task ? ir_workgroup_invocations(&task->info) : 0;
    stage->task_reads_view = task && bitset_test(task->info.system_values_read, IR_SYSTEM_VALUE_VIEW_INDEX);
    stage->mesh_invocations = ir_workgroup_invocations(&mesh->info);
    stage->task_record_size = align_up(sizeof(struct raster_task_record) + payload_size, CPU_CACHE_LINE);
    pipeline->output_corners = ir_primitive_vertices(mesh->info.mesh.output_primitive);

    stage->vertex_plane = align_up(RASTER_MESH_BATCH + stage->max_vertices, CPU_MAX_WIDTH);
    stage->primitive_plane = align_up(RASTER_MESH_BATCH + stage->max_primitives, CPU_MAX_WIDTH);

    if (task)
        generate(pipeline, raster_build_mesh(pipeline, task));
    generate(pipeline, raster_build_mesh(pipeline, mesh));
}

void raster_stages_init(struct cpu_graphics_pipeline *pipeline, struct ir_shader *const shaders[IR_STAGE_COUNT])
{
    bool tessellates = shaders[IR_STAGE_TESS_CONTROL] && shaders[IR_STAGE_TESS_EVAL];
    struct ir_shader *any = shaders[tessellates              ? IR_STAGE_TESS_EVAL
                                    : shaders[IR_STAGE_MESH] ? IR_STAGE_MESH
                                                             : IR_STAGE_GEOMETRY];
    if (!any)
        return;
    pipeline->stages = calloc(1, sizeof *pipeline->stages);
    if (!pipeline->stages)
        arena_run_out_of_memory(any->arena);
    if (tessellates)
        init_tessellation(pipeline, shaders);
    if (shaders[IR_STAGE_GEOMETRY])
        init_geometry(pipeline, shaders[IR_STAGE_GEOMETRY], tessellates);
    if (shaders[IR_STAGE_MESH])
        init_mesh(pipeline, shaders[IR_STAGE_TASK], shaders[IR_STAGE_MESH]);
}

void raster_stages_finish(struct cpu_graphics_pipeline *pipeline)
{
    for (unsigned stage = 0; pipeline->stages && stage < IR_STAGE_COUNT; stage++)
        cpu_code_unload(&pipeline->stages->code[stage]);
    free(pipeline->stages);
}
