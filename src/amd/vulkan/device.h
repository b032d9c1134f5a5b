/* The AMD device's objects. */
#pragma once

#include "amd/compiler/compiler.h"
#include "amd/hw/layout.h"
#include "amd/kernel/amdgpu.h"
#include "drm/chunks.h"
#include "drm/code_heap.h"
#include "drm/queue.h"
#include "drm/transfer.h"

struct amd_physical_device {
    struct vk_physical_device base;
    struct amd_kernel kernel;
};

struct amd_device {
    struct vk_device base;
    const struct amd_kernel *kernel;
    amdgpu_context_handle context;
    struct drm_code_heap code_heap;
    struct drm_transfers transfers;
};

struct amd_queue {
    struct drm_queue base;
    struct amd_preamble *preamble; /* and, behind it, the outgrown ones that earlier work may still use */
};

struct amd_memory {
    struct vk_memory base;
    struct amd_buffer buffer;
};

/* Images are linear, whatever their tiling. Depth and stencil together are not offered. */
struct amd_image {
    struct vk_image base;
    struct amd_layout layout;
};

struct amd_image_view {
    struct vk_image_view base;
    uint32_t sampled[AMD_IMAGE_DESCRIPTOR_SIZE / sizeof(uint32_t)],
        storage[AMD_IMAGE_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

struct amd_buffer_view {
    struct vk_buffer_view base;
    uint32_t descriptor[AMD_BUFFER_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

struct amd_sampler {
    struct vk_sampler base;
    uint32_t descriptor[AMD_SAMPLER_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

enum { AMD_MAX_PIPELINE_DWORDS = 16 };

struct amd_pipeline {
    struct vk_pipeline base;
    struct drm_code code;
    struct amd_user_data user_data;
    uint32_t scratch_size;                     /* bytes for a lane */
    uint32_t packets[AMD_MAX_PIPELINE_DWORDS]; /* that bind it */
    uint32_t packet_dwords;
};

/* The packets in one chunk, without the padding and the link to the next. */
struct amd_segment {
    const uint32_t *start;
    uint32_t dwords;
    struct amd_segment *next;
};

struct amd_command_buffer {
    struct drm_command_buffer base;
    uint32_t *next, *end; /* the room left in the last segment */
    struct amd_segment *first_segment, *last_segment;
    uint32_t *last_size; /* where that segment's size goes: into `ib`, or into the link to it */
    struct amd_ib ib;
    uint32_t scratch_size;
};

#define AMD_OBJECT(type, pointer) ((struct type *)(pointer))

void amd_write_buffer_descriptor(uint32_t *descriptor, struct vk_range range);
