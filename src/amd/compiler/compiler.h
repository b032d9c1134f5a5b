/* Compiles shaders to RDNA 2 code, for waves of 32 lanes. */
#pragma once

#include "scoria/target.h"
#include "vulkan/descriptor.h"

enum { AMD_WAVE_SIZE = 32, AMD_MAX_USER_SGPRS = 16, AMD_MAX_INVOCATIONS = 1024 };

/* Bytes for a lane: the most that the WAVESIZE field can give each wave. */
enum { AMD_MAX_SCRATCH_SIZE = 8191 * 1024 / AMD_WAVE_SIZE };

/* Bytes. A combined image and sampler is one after the other. */
enum { AMD_BUFFER_DESCRIPTOR_SIZE = 16, AMD_IMAGE_DESCRIPTOR_SIZE = 32, AMD_SAMPLER_DESCRIPTOR_SIZE = 16 };

static inline uint32_t amd_descriptor_size(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return AMD_SAMPLER_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return AMD_IMAGE_DESCRIPTOR_SIZE + AMD_SAMPLER_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return AMD_IMAGE_DESCRIPTOR_SIZE;
    default: return AMD_BUFFER_DESCRIPTOR_SIZE;
    }
}

/* The first user SGPR always holds the scratch ring's address, shifted right by this. A submission sets it once. */
enum { AMD_SCRATCH_SGPR = 0, AMD_SCRATCH_ADDRESS_SHIFT = 16 };

/* What a shader finds in its user SGPRs. An SGPR number of 0 means that it does not need the value. */
struct amd_user_data {
    uint8_t count;
    uint8_t sets[VK_MAX_SETS]; /* the low half of each address */
    uint8_t upload;            /* likewise: all push constants, then the dynamic buffers' descriptors */
    uint8_t grid;              /* three SGPRs */
    uint8_t constants;         /* the dwords of push constants that `constant_mask` picks, in order */
    uint64_t constant_mask;
};

static inline uint32_t amd_dynamic_buffers_offset(const struct vk_pipeline_layout *layout)
{
    return align_up(layout->push_constant_size, AMD_BUFFER_DESCRIPTOR_SIZE);
}

struct amd_compile_options {
    const struct vk_pipeline_layout *layout;
    uint32_t address_high; /* of all descriptor memory */
};

struct amd_binary {
    const uint32_t *words;
    uint32_t size; /* in bytes: the code, its padding and its constant data */
    uint32_t code_size, instructions;
    uint32_t vgprs, sgprs, spills;
    uint32_t lds_size, scratch_size; /* bytes for a workgroup, and for a lane */

    struct amd_user_data user_data;
    uint8_t workgroup_id_mask; /* the axes that follow the user SGPRs */
    bool uses_group_info;      /* and then this */
    uint32_t rsrc1, rsrc2;     /* all this as the COMPUTE_PGM registers have it */
    uint8_t local_id_count;    /* VGPRs */
};

extern const struct target amd_target;

/* Takes a linked shader. The result lives in its arena. */
struct amd_binary amd_compile(struct ir_shader *shader, const struct amd_compile_options *options);
