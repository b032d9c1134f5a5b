/* The graphics pipeline of the CPU device, as the rest of the device sees it. docs/cpu.md describes how it works. */
#pragma once

#include "cpu/raster/pipeline.h"
#include "cpu/runtime/command.h"
#include "vulkan/device.h"

/* The snapshots that the next draw can share with the last one. */
struct raster_recording {
    const struct raster_state *state;
    const struct raster_streams *streams;
    const struct cpu_bindings *fragment_bindings;
};

struct cpu_command_buffer {
    struct cpu_stream stream;
    struct raster_recording raster; /* zero at the start, and after a secondary command buffer */
};

VkResult cpu_graphics_pipeline_init(struct vk_device *device, struct vk_pipeline *base,
                                    const struct vk_pipeline_build *build);
void cpu_graphics_pipeline_finish(struct vk_device *device, struct vk_pipeline *base);

/* Returns NULL without memory. The executor needs its jobs only from the first rendering on. */
struct cpu_raster *cpu_raster_create(struct cpu_executor *executor);
/* Accepts NULL. */
void cpu_raster_destroy(struct cpu_raster *raster);

/* Finishes the draws so far and brings the executor's counters up to date. This is enough for a query. */
void cpu_raster_finish_draws(struct cpu_executor *executor);
/* Also makes the attachments' memory current, for a barrier. Outside a rendering, both return at once. */
void cpu_raster_flush(struct cpu_executor *executor);

/* Sets the features, limits and extensions of the fixed-function stages. */
void cpu_raster_describe(struct vk_physical_device *physical);
