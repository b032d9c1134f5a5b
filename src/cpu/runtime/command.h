/* Recorded commands, and what runs them.
 *
 * A command is a struct that starts with `struct cpu_command`. The queue's thread, which leads the jobs, calls them in
 * order. A command is complete when it returns, except that the rasteriser may hold draws until cpu_raster_flush().
 * A command buffer may run many times, so running a command never changes it.
 */
#pragma once

#include "cpu/runtime/jobs.h"
#include "vulkan/command_buffer.h"
#include "vulkan/device.h"

/* In the order of VkQueryPipelineStatisticFlagBits. */
enum cpu_counter {
    CPU_COUNT_VERTICES,
    CPU_COUNT_PRIMITIVES,
    CPU_COUNT_VERTEX_INVOCATIONS,
    CPU_COUNT_GEOMETRY_INVOCATIONS,
    CPU_COUNT_GEOMETRY_PRIMITIVES,
    CPU_COUNT_CLIPPING_INVOCATIONS,
    CPU_COUNT_CLIPPING_PRIMITIVES,
    CPU_COUNT_FRAGMENT_INVOCATIONS,
    CPU_COUNT_PATCHES,
    CPU_COUNT_TESS_EVAL_INVOCATIONS,
    CPU_COUNT_COMPUTE_INVOCATIONS,
    CPU_COUNT_TASK_INVOCATIONS,
    CPU_COUNT_MESH_INVOCATIONS,
    CPU_COUNT_SAMPLES_PASSED,
    CPU_COUNT_MESH_PRIMITIVES,
    CPU_COUNT_STREAMS, /* for each of four streams, the primitives that were captured, and that were emitted */
    CPU_COUNT_GENERATED = CPU_COUNT_STREAMS + 8, /* the primitives in each stream, with or without feedback */
    CPU_COUNTER_COUNT = CPU_COUNT_GENERATED + 4,
};

struct cpu_executor {
    struct vk_device *device;
    struct cpu_jobs *jobs;
    struct cpu_raster *raster;
    /* They only rise, and a query is the difference between two flushes. They need to count only while one is open. */
    uint64_t counters[CPU_COUNTER_COUNT];
    uint32_t open_queries;
    bool skips; /* by conditional rendering */
};

struct cpu_command;
typedef void cpu_command_function(struct cpu_executor *executor, const struct cpu_command *command);

struct cpu_command {
    cpu_command_function *execute;
    const struct cpu_command *next;
    const char *name;
};

/* Runs a list of commands, which may be empty. */
void cpu_execute(struct cpu_executor *executor, const struct cpu_command *first);

/* For SCORIA_DEBUG=commands. */
void cpu_dump_commands(const struct cpu_command *first);

/* What a shader gets as argument 0. Both structs are cut off after the part that the pipeline's layout uses. */
struct cpu_sets {
    uint64_t sets[VK_MAX_SETS];
    struct vk_range dynamic_buffers[];
};

struct cpu_bindings {
    const struct cpu_sets *sets;
    uint8_t push_constants[];
};

struct cpu_command_pool {
    struct vk_command_pool base;
    struct cpu_block *spare_blocks;
};

/* The start of the device's command buffer. All zeros is an empty stream. */
struct cpu_stream {
    struct vk_command_buffer base;
    char *next, *end; /* the free part of the newest block */
    struct cpu_block *blocks;
    struct cpu_command *first, *last;
    const struct cpu_command *joinable;     /* a dispatch that no barrier has followed */
    const struct cpu_bindings *bindings[2]; /* the last snapshots, by bind point */
};

void *cpu_stream_alloc_in_new_block(struct cpu_stream *stream, size_t size);

/* Memory that is aligned to 8 bytes, not cleared, and lasts until the reset. NULL after failing the command buffer. */
static inline void *cpu_cmd_alloc(struct vk_command_buffer *cmd, size_t size)
{
    struct cpu_stream *stream = (struct cpu_stream *)cmd;
    size = align_up(size, sizeof(uint64_t));
    if (UNLIKELY(size >= (size_t)(stream->end - stream->next)))
        return cpu_stream_alloc_in_new_block(stream, size);
    void *memory = stream->next;
    stream->next += size;
    return memory;
}

/* Appends a command of `size` bytes, for the caller to fill in after the header. May return NULL likewise. */
static inline void *cpu_cmd_add(struct vk_command_buffer *cmd, const char *name, cpu_command_function *execute,
                                size_t size)
{
    struct cpu_stream *stream = (struct cpu_stream *)cmd;
    struct cpu_command *command = cpu_cmd_alloc(cmd, size);
    if (UNLIKELY(!command))
        return NULL;
    *command = (struct cpu_command){.execute = execute, .name = name};
    if (stream->last)
        stream->last->next = command;
    else
        stream->first = command;
    stream->last = command;
    return command;
}

/* A snapshot of what is bound, or the last one if nothing changed. Call it before clearing VK_DIRTY_PIPELINE; it clears
 * the bits for sets and push constants. May return NULL likewise. */
const struct cpu_bindings *cpu_cmd_bindings(struct vk_command_buffer *cmd, VkPipelineBindPoint point);

/* For a command that cannot go on, as when memory runs out: reports `reason`, and loses the device. The
 * application learns of that only once the submission has stopped, since it may then free what the commands use. */
void cpu_device_lose(struct vk_device *device, const char *reason);
bool cpu_device_has_failed(const struct vk_device *device);
