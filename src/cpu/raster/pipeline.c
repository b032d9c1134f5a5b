/* Creates graphics pipelines, and compiles and finds the variants of their routines. */
#include <stdlib.h>

#include "cpu/raster/raster.h"
#include "cpu/raster/stages/stages.h"
#include "util/debug.h"

enum {
    VERTEX_KEY_GROUPS = VK_DIRTY_VERTEX_INPUT,
    FRAGMENT_KEY_GROUPS = VK_DIRTY_MULTISAMPLE | VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_BLEND,
};

/* The work after which a routine has about paid for compiling it, if it is small. */
static const uint32_t thresholds[RASTER_ROUTINE_COUNT] = {
    [RASTER_ROUTINE_INSTANCES] = 2048,  [RASTER_ROUTINE_INLINED] = 1 << 21,         [RASTER_ROUTINE_WINDOWS] = 1 << 19,
    [RASTER_ROUTINE_PREPASS] = 1 << 15, [RASTER_ROUTINE_PREPASS_WINDOWS] = 1 << 19,
};

enum { SMALL_SHADER = 64, MAX_THRESHOLD_FACTOR = 1024 };

struct compilation {
    enum ir_stage stage;
    unsigned width;
    void (*build)(struct ir_shader *routine, void *data);
    void *data;
    struct cpu_binary binary;
};

static void run_compilation(struct arena *arena, void *data)
{
    struct compilation *compilation = data;
    struct ir_shader *routine = ir_shader_create(arena, &cpu_target, compilation->stage, "raster");
    routine->info.subgroup_size = compilation->width;
    routine->info.internal = true;
    routine->scalar = true;
    compilation->build(routine, compilation->data);
    compilation->binary = cpu_generate(routine);
}

bool raster_compile(struct cpu_code *code, enum ir_stage stage, unsigned width,
                    void (*build)(struct ir_shader *routine, void *data), void *data)
{
    struct compilation compilation = {stage, width, build, data};
    struct arena arena = {0};
    enum arena_status status = arena_run(&arena, run_compilation, &compilation);
    if (status == ARENA_FAILED)
        debug_message("%s", arena.message);
    bool loaded = status == ARENA_OK && cpu_code_load(code, &compilation.binary);
    arena_finish(&arena);
    return loaded;
}

struct request {
    const struct raster_variant *variant;
    enum raster_routine kind;
    const struct cpu_bindings *example;
};

static void build_routine(struct ir_shader *routine, void *data)
{
    const struct request *request = data;
    const struct cpu_graphics_pipeline *pipeline = request->variant->pipeline;
    bool is_vertex = routine->info.stage == IR_STAGE_VERTEX;
    const struct ir_shader *shader = is_vertex ? pipeline->vertex_shader : pipeline->fragment_shader;
    if (shader) {
        routine->info.name = shader->info.name;
        routine->info.internal = shader->info.internal;
        memcpy(routine->info.source_sha1, shader->info.source_sha1, sizeof routine->info.source_sha1);
    }
    if (is_vertex)
        raster_build_vertex_routine(routine, request->variant, request->kind);
    else
        raster_build_fragment_routine(routine, request->variant, request->kind, request->example);
}

static bool compile_routine(struct raster_variant *variant, enum raster_routine kind,
                            const struct cpu_bindings *example)
{
    struct raster_code *code = &variant->routines[kind];
    if (!raster_compile(&code->code, variant->key.stage, variant->pipeline->width, build_routine,
                        &(struct request){variant, kind, example}))
        return false;
    atomic_store_explicit(&code->run, code->code.run, memory_order_release);
    return true;
}

/* Whole windows save the same for each pixel whatever the shader, which takes longer to compile the larger it is. */
static uint32_t threshold_of(const struct raster_variant *variant, enum raster_routine routine)
{
    const struct ir_shader *shader = variant->pipeline->fragment_shader;
    if (routine != RASTER_ROUTINE_WINDOWS || !shader)
        return thresholds[routine];
    return thresholds[routine] * MIN(1 + shader->main.code.count / SMALL_SHADER, MAX_THRESHOLD_FACTOR);
}

/* The thread that crosses the threshold compiles, while the others go on the general way. So does a failure. */
cpu_routine *raster_demand_routine(struct raster_variant *variant, enum raster_routine routine, uint32_t work,
                                   const struct cpu_bindings *bindings)
{
    struct raster_code *code = &variant->routines[routine];
    cpu_routine *run = atomic_load_explicit(&code->run, memory_order_acquire);
    if (LIKELY(run))
        return run;
    uint32_t threshold = threshold_of(variant, routine);
    if (atomic_load_explicit(&code->demand, memory_order_relaxed) >= threshold)
        return NULL;
    uint32_t before = atomic_fetch_add_explicit(&code->demand, work, memory_order_relaxed);
    if (before < threshold && before + work >= threshold && compile_routine(variant, routine, bindings))
        return code->code.run;
    return NULL;
}

static struct raster_variant *find_variant(struct cpu_graphics_pipeline *pipeline, const struct raster_key *key)
{
    struct raster_variant *variant = atomic_load_explicit(&pipeline->variants, memory_order_acquire);
    while (variant && memcmp((const uint8_t *)&variant->key, (const uint8_t *)key, sizeof *key) != 0)
        variant = variant->next;
    return variant;
}

static struct raster_variant *add_variant(struct cpu_graphics_pipeline *pipeline, const struct raster_key *key)
{
    struct raster_variant *variant = calloc(1, sizeof *variant);
    if (!variant)
        return NULL;
    variant->next = pipeline->variants;
    variant->pipeline = pipeline;
    memcpy(&variant->key, key, sizeof *key);
    if (!compile_routine(variant, RASTER_ROUTINE_GENERAL, NULL)) {
        free(variant);
        return NULL;
    }
    atomic_store_explicit(&pipeline->variants, variant, memory_order_release);
    return variant;
}

struct raster_variant *raster_get_variant(struct cpu_graphics_pipeline *pipeline, const struct raster_key *key)
{
    struct raster_variant *variant = find_variant(pipeline, key);
    if (variant)
        return variant;
    pthread_mutex_lock(&pipeline->lock);
    variant = find_variant(pipeline, key);
    if (!variant)
        variant = add_variant(pipeline, key);
    pthread_mutex_unlock(&pipeline->lock);
    return variant;
}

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
    return VK_SUCCESS;
}

void cpu_graphics_pipeline_finish(UNUSED struct vk_device *device, struct vk_pipeline *base)
{
    struct cpu_graphics_pipeline *pipeline = (struct cpu_graphics_pipeline *)base;
    for (struct raster_variant *variant = pipeline->variants, *next; variant; variant = next) {
        next = variant->next;
        for (unsigned kind = 0; kind < RASTER_ROUTINE_COUNT; kind++)
            cpu_code_unload(&variant->routines[kind].code);
        free(variant);
    }
    raster_stages_finish(pipeline);
    arena_finish(&pipeline->arena);
}
