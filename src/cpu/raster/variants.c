/* Compiles and finds the variants of a pipeline's routines. */
#include <stdlib.h>

#include "cpu/raster/pipeline.h"
#include "cpu/runtime/program.h"
#include "util/debug.h"

/* The work after which a routine has about paid for compiling it, if it is small. */
static const uint32_t thresholds[RASTER_ROUTINE_COUNT] = {
    [RASTER_ROUTINE_INSTANCES] = 2048, /* instances; the others are pixels */
    [RASTER_ROUTINE_QUADS] = 1 << 20,   [RASTER_ROUTINE_WINDOWS] = 1 << 19,
    [RASTER_ROUTINE_PREPASS] = 1 << 15, [RASTER_ROUTINE_PREPASS_WINDOWS] = 1 << 19,
};

enum { SMALL_SHADER = 64, MAX_THRESHOLD_FACTOR = 1024 };

/* A shader with a loop is slow for its size, and on whole windows it may run interleaved. */
enum { LOOPING_PIXELS = 1 << 17 };

struct compilation {
    struct cpu_code *code;
    enum ir_stage stage;
    unsigned width;
    void (*build)(struct ir_shader *routine, void *data);
    void *data;

    const struct vk_pipeline *pipeline; /* NULL for code that no cache may keep */
    struct {
        struct raster_key key;
        enum raster_routine kind;
    } variant;
    struct cpu_binary *statistics; /* or NULL */
};

static struct ir_shader *create_routine(struct arena *arena, void *data)
{
    const struct compilation *compilation = data;
    struct ir_shader *routine = ir_shader_create(arena, &cpu_target, compilation->stage, "raster");
    routine->info.subgroup_size = compilation->width;
    routine->info.internal = true;
    routine->scalar = true;
    compilation->build(routine, compilation->data);
    return routine;
}

static void obtain_routine(struct arena *arena, void *data)
{
    struct compilation *compilation = data;
    const struct cpu_routine_source source = {&compilation->variant, sizeof compilation->variant, create_routine, data};
    struct cpu_binary statistics;
    if (cpu_obtain_routine(arena, compilation->pipeline, &source, compilation->code, &statistics) &&
        compilation->statistics)
        *compilation->statistics = statistics;
}

static bool run_compilation(struct compilation *compilation)
{
    struct arena arena = {0};
    if (arena_run(&arena, obtain_routine, compilation) == ARENA_FAILED)
        debug_message("%s", arena.message);
    arena_finish(&arena);
    return compilation->code->run;
}

bool raster_compile(struct cpu_code *code, enum ir_stage stage, unsigned width,
                    void (*build)(struct ir_shader *routine, void *data), void *data)
{
    return run_compilation(&(struct compilation){code, stage, width, build, data});
}

struct request {
    struct raster_variant *variant;
    enum raster_routine kind;
    const struct cpu_example *example;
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

static bool compile_routine(struct cpu_code *code, const struct cpu_example *example, void *data)
{
    struct request *request = data;
    struct raster_variant *variant = request->variant;
    request->example = example;
    struct compilation compilation = {
        code,
        variant->key.stage,
        variant->pipeline->width,
        build_routine,
        request,
        .pipeline = example ? NULL : &variant->pipeline->base, /* a cache would lose the assumptions */
        .variant.kind = request->kind,
        .statistics = request->kind == RASTER_ROUTINE_GENERAL ? &variant->statistics : NULL,
    };
    memcpy(&compilation.variant.key, &variant->key, sizeof variant->key);
    return run_compilation(&compilation);
}

/* Whole windows save the same for each pixel whatever the shader, which takes longer to compile the larger it is. */
static uint32_t threshold_of(const struct raster_variant *variant, enum raster_routine routine)
{
    const struct ir_shader *shader = variant->pipeline->fragment_shader;
    if (debug_enabled(DEBUG_INTERLEAVE) && (routine == RASTER_ROUTINE_WINDOWS || routine == RASTER_ROUTINE_QUADS))
        return 1;
    if (routine != RASTER_ROUTINE_WINDOWS || !shader)
        return thresholds[routine];
    if (ir_function_uses(&shader->main, IR_OP_LOOP))
        return LOOPING_PIXELS;
    return thresholds[routine] * MIN(1 + shader->main.code.count / SMALL_SHADER, MAX_THRESHOLD_FACTOR);
}

cpu_routine *raster_demand_routine(struct raster_variant *variant, enum raster_routine routine, uint32_t work,
                                   const struct cpu_bindings *bindings)
{
    struct cpu_lazy_code *lazy = &variant->routines[routine];
    cpu_routine *run = cpu_find_routine(&lazy, bindings);
    if (LIKELY(run))
        return run;
    return cpu_demand_routine(lazy, &(struct cpu_demand){work, threshold_of(variant, routine),
                                                         variant->pipeline->inlines ? bindings : NULL, compile_routine,
                                                         &(struct request){variant, routine}});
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
    if (!compile_routine(&variant->routines[RASTER_ROUTINE_GENERAL].code, NULL,
                         &(struct request){variant, RASTER_ROUTINE_GENERAL})) {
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
