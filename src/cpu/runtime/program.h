/* Routines that belong to a pipeline, by way of the shader caches. */
#pragma once

#include "cpu/compiler/compiler.h"
#include "vulkan/pipeline.h"

struct cpu_routine_source {
    /* Bytes that tell this routine from the pipeline's others. It may depend only on them and on what the pipeline's
     * program does. */
    const void *variant;
    size_t variant_size;
    /* Returns the routine, ready for cpu_generate(). It is not called if a cache has the code. */
    struct ir_shader *(*build)(struct arena *arena, void *data);
    void *data;
};

/* Finds or compiles a routine and loads it, inside arena_run(). `statistics` gets no bytes. With a NULL `pipeline`,
 * no cache is used. Returns false without memory, or if the application forbade compiling. */
bool cpu_obtain_routine(struct arena *arena, const struct vk_pipeline *pipeline,
                        const struct cpu_routine_source *source, struct cpu_code *code, struct cpu_binary *statistics);
