/* Creates graphics pipelines. */
#include <stdlib.h>

#include "cpu/raster/raster.h"
#include "cpu/raster/stages/stages.h"
#include "cpu/runtime/compute.h"

enum {
    VERTEX_KEY_GROUPS = VK_DIRTY_VERTEX_INPUT,
    FRAGMENT_KEY_GROUPS = VK_DIRTY_MULTISAMPLE | VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_BLEND,
};

static uint32_t find_attributes(const struct ir_shader *shader)
{
    return (uint32_t)(shader->info.inputs_read >> IR_ATTRIBUTE_GENERIC);
}

static const struct ir_shader *last_geometry_stage(const struct vk_pipeline_build *build)
{
    static const enum ir_stage order[] = {IR_STAGE_MESH, IR_STAGE_GEOMETRY, IR_STAGE_TESS_EVAL};
    for (unsigned i = 0; i < ARRAY_SIZE(order); i++) {
        if (build->shaders[order[i]])
            return build->shaders[order[i]];
    }
    return build->shaders[IR_STAGE_VERTEX];
}

static void lay_out(struct cpu_graphics_pipeline *pipeline, const struct vk_pipeline_build *build)
{
    const struct ir_shader *vertex = build->shaders[IR_STAGE_VERTEX], *fragment = build->shaders[IR_STAGE_FRAGMENT];
    const struct ir_shader *last = last_geometry_stage(build);
    pipeline->stream_mask = MAX(last->info.active_streams, 1);
    raster_layout_init(&pipeline->last_layout, last, fragment, false);
    raster_layout_init(&pipeline->primitive_layout, last, fragment, true);
    if (vertex == last)
        pipeline->vertex_layout = pipeline->last_layout;
    else if (vertex)
        raster_layout_init(&pipeline->vertex_layout, vertex, NULL, false);

    bool reads_id = fragment && fragment->info.inputs_read & BIT64(IR_SLOT_PRIMITIVE_ID);
    pipeline->needs_tags = pipeline->primitive_layout.varying_count ||
                           (reads_id && pipeline->last_layout.rows[IR_SLOT_PRIMITIVE_ID][0] == RASTER_NO_ROW);
}

struct keeping {
    struct cpu_graphics_pipeline *pipeline;
    const struct vk_pipeline_build *build;
};

static void keep_shaders(struct arena *arena, void *data)
{
    const struct keeping *keeping = data;
    struct ir_shader *const *shaders = keeping->build->shaders;
    const struct ir_shader_info *last = &last_geometry_stage(keeping->build)->info;
    if (last->feedback.enabled)
        keeping->pipeline->feedback = raster_lay_out_feedback(arena, &last->feedback, &keeping->pipeline->last_layout);
    if (shaders[IR_STAGE_VERTEX])
        keeping->pipeline->vertex_shader = ir_shader_clone(arena, shaders[IR_STAGE_VERTEX]);
    if (shaders[IR_STAGE_FRAGMENT])
        keeping->pipeline->fragment_shader = ir_shader_clone(arena, shaders[IR_STAGE_FRAGMENT]);
}

static bool compile_static_variants(struct cpu_graphics_pipeline *pipeline)
{
    const struct vk_pipeline *base = &pipeline->base;
    struct raster_key key;
    if (pipeline->vertex_shader && !(base->dynamic_groups & VERTEX_KEY_GROUPS)) {
        raster_vertex_key_init(&key, pipeline, base->state);
        pipeline->static_vertex = raster_get_variant(pipeline, &key);
        if (!pipeline->static_vertex)
            return false;
    }
    if (base->state->raster.discard || base->dynamic_groups & FRAGMENT_KEY_GROUPS)
        return true;
    raster_fragment_key_init(&key, pipeline, base->state, &base->formats);
    pipeline->static_fragment = raster_get_variant(pipeline, &key);
    return pipeline->static_fragment;
}

static void report_variant(struct vk_pipeline *pipeline, VkShaderStageFlags stage, const struct raster_variant *variant)
{
    if (variant && pipeline->stages & stage)
        cpu_add_statistics(pipeline, stage, &variant->statistics);
}

static unsigned choose_width(const struct vk_pipeline_build *build)
{
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (build->shaders[stage] && build->shaders[stage]->info.uses_subgroups)
            return CPU_SUBGROUP_SIZE;
    }
    return cpu_vector_width();
}

VkResult cpu_graphics_pipeline_init(UNUSED struct vk_device *device, struct vk_pipeline *base,
                                    const struct vk_pipeline_build *build)
{
    struct cpu_graphics_pipeline *pipeline = (struct cpu_graphics_pipeline *)base;
    struct ir_shader *vertex = build->shaders[IR_STAGE_VERTEX], *fragment = build->shaders[IR_STAGE_FRAGMENT];
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pipeline->resources = (struct cpu_resources){.layout = &base->layout, .robust_buffers = build->robust_buffers};
    pipeline->width = choose_width(build);
    pipeline->primitive_weight = 1;
    if (vertex) {
        pipeline->attribute_mask = find_attributes(vertex);
        pipeline->vertex_traits = raster_find_traits(&base->arena, vertex);
    }
    if (fragment)
        pipeline->fragment_traits = raster_find_traits(&base->arena, fragment);
    pipeline->inlines = fragment && cpu_gains_from_example(fragment);
    lay_out(pipeline, build);
    raster_stages_init(pipeline, build->shaders);

    if (arena_run(&pipeline->arena, keep_shaders, &(struct keeping){pipeline, build}) != ARENA_OK ||
        !compile_static_variants(pipeline))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    report_variant(base, VK_SHADER_STAGE_VERTEX_BIT, pipeline->static_vertex);
    report_variant(base, VK_SHADER_STAGE_FRAGMENT_BIT, pipeline->static_fragment);
    return VK_SUCCESS;
}

void cpu_graphics_pipeline_finish(UNUSED struct vk_device *device, struct vk_pipeline *base)
{
    struct cpu_graphics_pipeline *pipeline = (struct cpu_graphics_pipeline *)base;
    for (struct raster_variant *variant = pipeline->variants, *next; variant; variant = next) {
        next = variant->next;
        for (unsigned kind = 0; kind < RASTER_ROUTINE_COUNT; kind++)
            cpu_lazy_code_finish(&variant->routines[kind]);
        free(variant);
    }
    raster_stages_finish(pipeline);
    arena_finish(&pipeline->arena);
}
