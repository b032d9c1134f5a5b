/* Copies, fills and query results as compute shaders on raw addresses, for a device that has no engine for them.
 * Each is one dispatch, after which the application's pipeline and push constants are back, and dirty. */
#pragma once

#include "compiler/ir/builder.h"
#include "scoria/backend.h"

enum { DRM_TRANSFER_PIPELINES = 128 };

/* A device has one, zeroed but for the hook. */
struct drm_transfers {
    /* The offset of byte `x` of row `y` of a tiled image. Runs of 16 bytes must stay together. NULL without tiling. */
    ir_ref (*tiled_offset)(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref row_pitch);
    _Atomic(struct vk_pipeline *) pipelines[DRM_TRANSFER_PIPELINES];
};

/* Where a box of bytes begins. Slice `z` is `z * slice_pitch` bytes and `z * slice_rows` rows after the first. */
struct drm_place {
    uint64_t address, slice_pitch;
    uint32_t row_pitch, slice_rows;
    uint32_t x, y; /* bytes, and rows */
    bool tiled;
};

struct drm_box {
    uint32_t bytes, rows, slices;
};

void drm_transfers_finish(struct vk_device *device, struct drm_transfers *transfers);

/* Dispatches a shader of the driver's own, whose pipeline is made when `slot` is first found empty. */
struct vk_internal_shaders;
void drm_run_internal_shader(struct vk_command_buffer *cmd, _Atomic(struct vk_pipeline *) *slot,
                             const struct vk_internal_shaders *shaders, const void *constants, size_t size,
                             const struct vk_dispatch *dispatch);

void drm_copy_box(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct drm_place *to,
                  const struct drm_place *from, struct drm_box box);
/* `size` is a power of two up to 16, and the box is aligned to it. */
void drm_fill_box(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct drm_place *to,
                  struct drm_box box, const void *pattern, unsigned size);

/* For slots that begin with their 64-bit values, and have a dword at `available_offset` that is 1 once these are final.
 * It waits for nothing. */
void drm_copy_queries(struct vk_command_buffer *cmd, struct drm_transfers *transfers, const struct vk_query_copy *copy,
                      uint32_t available_offset, uint64_t address);

static inline struct drm_place drm_buffer_place(const struct vk_texel_memory *memory)
{
    return (struct drm_place){memory->address, memory->slice_pitch, memory->row_pitch};
}
