/* What a device gives the API layer. Each library links that layer with one device, so these are plain functions.
 *
 * Objects. A device's struct starts with the shared one, and `backend_sizes` says how large it is. The API layer
 * allocates it zeroed, fills the shared part and calls `backend_X_init`. `backend_X_finish` follows only an init that
 * succeeded.
 *
 * Commands. The API layer keeps all state in `struct vk_command_buffer` and only sets dirty bits. The device sees the
 * actions, reads the state and clears the bits that it has handled. A command that fails calls
 * vk_command_buffer_fail(). Buffers arrive as addresses, and every "whole size" or "remaining" is already a number.
 */
#pragma once

#include "vulkan/command_buffer.h"
#include "vulkan/descriptor.h"
#include "vulkan/device.h"
#include "vulkan/image.h"
#include "vulkan/memory.h"
#include "vulkan/pipeline.h"
#include "vulkan/query.h"

/* Reached only through an extension, or through a graphics queue. A device without it leaves these undefined. */
#define BACKEND_OPTIONAL __attribute__((weak, visibility("hidden")))
#define BACKEND_GRAPHICS BACKEND_OPTIONAL

/* Zero stands for the size of the shared struct. */
struct backend_sizes {
    uint32_t physical_device, device, queue, memory, buffer_view, image, image_view, sampler, pipeline;
    uint32_t command_pool, command_buffer;
};

extern const struct backend_sizes backend_sizes;

/* Devices */

/* Calls vk_physical_device_add() for each device found, and describes it. Finding none is a success. */
VkResult backend_enumerate_devices(struct vk_instance *instance);
void backend_physical_device_finish(struct vk_physical_device *physical);

/* Asked only about formats that format_describe() knows. */
struct vk_format_features backend_format_features(const struct vk_physical_device *physical, VkFormat format);

VkResult backend_device_init(struct vk_device *device);
void backend_device_finish(struct vk_device *device);

/* Queues
 *
 * A queue counts its submissions from 1: this is its only means of synchronisation, be it a counter that threads
 * advance or a DRM timeline sync object. Fences, semaphores and waiting before a signal are built on it.
 */

VkResult backend_queue_init(struct vk_queue *queue);
void backend_queue_finish(struct vk_queue *queue);

/* Starts the work and returns without waiting for it. It must see all that the queue's earlier submissions and the host
 * wrote. Calls for one device never overlap, but they come from any thread. */
VkResult backend_queue_submit(struct vk_queue *queue, const struct vk_submission *submission);

/* Waits until submission `serial`, which has been made, and all before it are complete and visible to the host.
 * `deadline` is in nanoseconds of CLOCK_MONOTONIC: 0 polls, and it never exceeds INT64_MAX. Returns VK_SUCCESS,
 * VK_TIMEOUT, VK_ERROR_OUT_OF_HOST_MEMORY or VK_ERROR_DEVICE_LOST. Many threads may call this at once. */
VkResult backend_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline);
/* The device is about to be lost: submissions should end soon, and wait for nothing. A kernel has a time limit instead.
 */
BACKEND_OPTIONAL void backend_queue_abandon(struct vk_queue *queue);

/* Memory and resources */

/* Sets `address`, and `map` for a host-visible type. The API layer allocates small blocks this way too. */
VkResult backend_memory_init(struct vk_device *device, struct vk_memory *memory);
void backend_memory_finish(struct vk_device *device, struct vk_memory *memory);

/* Only with VK_EXT_external_memory_dma_buf: a new descriptor for memory that is not private. */
BACKEND_OPTIONAL VkResult backend_memory_export(struct vk_device *device, const struct vk_memory *memory, int *dma_buf);

/* Only with VK_EXT_memory_budget: the bytes that could still be allocated. */
BACKEND_OPTIONAL uint64_t backend_heap_available(const struct vk_physical_device *physical, uint32_t heap);

/* Only with VK_EXT_calibrated_timestamps, where timestamps are not nanoseconds of CLOCK_MONOTONIC. */
BACKEND_OPTIONAL VkResult backend_read_clock(struct vk_device *device, uint64_t *ticks);

/* Lays the image out and sets `size` and `alignment`. It allocates nothing: the image may be a temporary. */
void backend_image_init(const struct vk_physical_device *physical, struct vk_image *image);
VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource);

/* These own nothing, so there is nothing to finish. The image or buffer is already bound. */
VkResult backend_image_view_init(struct vk_device *device, struct vk_image_view *view);
VkResult backend_buffer_view_init(struct vk_device *device, struct vk_buffer_view *view);

VkResult backend_sampler_init(struct vk_device *device, struct vk_sampler *sampler);
void backend_sampler_finish(struct vk_device *device, struct vk_sampler *sampler);

/* Descriptors
 *
 * Their sizes are in `struct vk_physical_device`, and they are copied as bytes. Dynamic buffers and inline blocks never
 * come here. A null descriptor has a NULL view or an empty range.
 */

/* The address of a null buffer that the program binds without nullDescriptor, where 0 would do harm. */
BACKEND_OPTIONAL uint64_t backend_null_buffer_address(struct vk_device *device);
void backend_write_buffer_descriptor(struct vk_device *device, void *descriptor, VkDescriptorType type,
                                     struct vk_range range);
void backend_write_texel_descriptor(struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_buffer_view *view);
/* Of `view` and `sampler`, one that the type does not have is NULL. */
void backend_write_image_descriptor(struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_image_view *view, const struct vk_sampler *sampler);

/* Pipelines
 *
 * Compiling makes a program: flat bytes without addresses, which the caches keep for other processes. A pipeline is
 * always made from those bytes, whether they are fresh or not. Both steps run inside arena_run().
 */

/* The program may depend only on `build`, on the device's features and extensions, and on backend_code_variant(). */
void backend_compile(const struct vk_device *device, const struct vk_pipeline_build *build,
                     struct blob_writer *program);
/* All else that the code of these stages depends on, such as the instruction set or an address in it. */
uint64_t backend_code_variant(const struct vk_device *device, VkShaderStageFlags stages);

/* Loads the code and packs the state. The bytes last only for the call. Unlike other objects, a pipeline is finished
 * even if this failed or never ran. */
VkResult backend_pipeline_init(struct vk_device *device, struct vk_pipeline *pipeline, struct blob_reader *program);
void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline);

/* Queries. A query is a slot in the pool's memory, and one that is all zeros is reset. */

uint32_t backend_query_size(const struct vk_physical_device *physical, const struct vk_query_pool *pool);
/* Gives `pool->value_count` values, as far as they have been counted, and returns whether they are final. */
bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values);

/* Command buffers. All zeros is an empty pool and an empty command buffer. */

/* Frees what the pool keeps for reuse: on a trim, and after its last command buffer is gone. */
void backend_command_pool_trim(struct vk_command_pool *pool);
/* Drops the commands and hands their memory to the pool. It also precedes freeing the command buffer. */
void backend_command_buffer_reset(struct vk_command_buffer *cmd);
void backend_command_buffer_begin(struct vk_command_buffer *cmd);
void backend_command_buffer_end(struct vk_command_buffer *cmd);

/* Memory that the host writes now and the device reads, until the reset, aligned as a descriptor set is. Returns NULL
 * after failing the command buffer. */
void *backend_cmd_alloc(struct vk_command_buffer *cmd, uint32_t size, enum vk_memory_use use, uint64_t *address);

/* All state is dirty afterwards. */
void backend_cmd_execute(struct vk_command_buffer *cmd, struct vk_command_buffer *secondary);
/* Also comes inside rendering, for a subpass that depends on itself. */
void backend_cmd_barrier(struct vk_command_buffer *cmd, const struct vk_barrier *barrier);
/* Writes an event's 32-bit word once `stages` of the earlier commands are done. */
void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             VkPipelineStageFlags2 stages);
/* Holds later commands until the word is 1. A barrier follows. */
void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address);

void backend_cmd_dispatch(struct vk_command_buffer *cmd, const struct vk_dispatch *dispatch);

void backend_cmd_copy_memory(struct vk_command_buffer *cmd, uint64_t to, uint64_t from, uint64_t size);
void backend_cmd_fill_memory(struct vk_command_buffer *cmd, struct vk_range range, uint32_t value);
void backend_cmd_copy_memory_to_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                                      const struct vk_texel_memory *from);
void backend_cmd_copy_image_to_memory(struct vk_command_buffer *cmd, const struct vk_texel_memory *to,
                                      const struct vk_image_region *from);
/* Both regions hold the same number of blocks and of slices. */
void backend_cmd_copy_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from);
/* The region is all of some layers of one level. */
void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value);

void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count);
void backend_cmd_begin_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query, bool precise);
void backend_cmd_end_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query);
void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 VkPipelineStageFlags2 stages);
void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address);

/* These two load, store and resolve what `cmd->rendering` says. */
BACKEND_GRAPHICS void backend_cmd_begin_rendering(struct vk_command_buffer *cmd);
BACKEND_GRAPHICS void backend_cmd_end_rendering(struct vk_command_buffer *cmd);
/* With multiview, this clears every view and the layers in `rect` mean nothing. */
BACKEND_GRAPHICS void backend_cmd_clear_attachment(struct vk_command_buffer *cmd, const VkClearAttachment *attachment,
                                                   const VkClearRect *rect);
/* Averages the samples; integer formats take sample 0. */
BACKEND_GRAPHICS void backend_cmd_resolve_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                                                const struct vk_image_region *from);

/* A direct draw or dispatch is never empty. */
BACKEND_GRAPHICS void backend_cmd_draw(struct vk_command_buffer *cmd, const struct vk_draw *draw);
/* `first` is the NV extension's first task, else 0. */
BACKEND_GRAPHICS void backend_cmd_draw_mesh(struct vk_command_buffer *cmd, const uint32_t groups[3], uint32_t first);
BACKEND_GRAPHICS void backend_cmd_draw_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *draw);

/* Only with VK_EXT_transform_feedback. Capturing goes to `cmd->feedback_buffers`. Stream 0 has the usual queries. */
BACKEND_GRAPHICS void backend_cmd_begin_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters);
BACKEND_GRAPHICS void backend_cmd_end_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters);
BACKEND_GRAPHICS void backend_cmd_draw_feedback(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source);
BACKEND_GRAPHICS void backend_cmd_begin_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool,
                                                     uint32_t query, uint32_t stream);
BACKEND_GRAPHICS void backend_cmd_end_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool,
                                                   uint32_t query, uint32_t stream);

/* Only with VK_EXT_conditional_rendering. The application's draws, dispatches and attachment clears are skipped if the
 * 32-bit word at `address` is zero, or with `inverted` if it is not. Address 0 ends the condition. */
BACKEND_GRAPHICS void backend_cmd_set_condition(struct vk_command_buffer *cmd, uint64_t address, bool inverted);
