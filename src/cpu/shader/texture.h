/* What generated code reads of views and samplers, and how a shader calls the routine that samples them. */
#pragma once

#include "compiler/ir/builder.h"
#include "cpu/compiler/compiler.h"
#include "vulkan/image.h"

/* All that a routine assumes about a view. */
struct cpu_view_key {
    VkFormat format;    /* uncompressed, with one aspect; undefined for a null descriptor */
    uint8_t type;       /* VkImageViewType */
    uint8_t swizzle[4]; /* VkComponentSwizzle, never the identity */
    bool has_levels;    /* more than one */
    bool live_blocks;   /* shaders may write the compressed blocks, so each read decodes its block again */
    uint8_t padding;
};

/* All that a routine assumes about a sampler. */
union cpu_sampler_key {
    uint32_t bits;
    struct {
        uint32_t mag_linear : 1, min_linear : 1, mip_linear : 1;
        uint32_t base_level_only : 1, anisotropic : 1, unnormalized : 1, non_seamless : 1;
        uint32_t address_u : 3, address_v : 3, address_w : 3; /* VkSamplerAddressMode */
        uint32_t compare_op : 3, reduction : 2;
        uint32_t keeps_zero : 1; /* neither its bias nor its limits raise a level of detail of 0 */
    };
};

enum cpu_operation_kind { CPU_OPERATION_SAMPLE, CPU_OPERATION_FETCH, CPU_OPERATION_STORE };

/* What the shader asks for. */
union cpu_operation {
    uint32_t bits;
    struct {
        uint32_t kind : 2;
        uint32_t mode : 4; /* enum ir_tex_mode */
        uint32_t dim : 4;  /* enum ir_dim */
        uint32_t has_lod : 1, has_compare : 1, has_offset : 1, has_min_lod : 1;
        uint32_t wide : 1; /* CPU_MAX_WIDTH lanes */
    };
};

enum { CPU_MAX_LOD_BIAS = 16, CPU_MAX_ANISOTROPY = 16 };

/* Positions in a level and levels of detail are fixed-point numbers. */
enum { CPU_SUBTEXEL_BITS = 8, CPU_SUBTEXEL_STEPS = 1 << CPU_SUBTEXEL_BITS };

/* No level of detail beyond this, in either direction, behaves differently. */
enum { CPU_MAX_LOD = 4 * CPU_MAX_LOD_BIAS };

struct cpu_texture_level {
    uint32_t offset, pitch[2]; /* in bytes; the pitches are of rows and of slices */
    uint32_t size[3];          /* the third is the depth, or the layers */
    uint32_t last[3];          /* one less */
    float scale[3];            /* the size, in fixed-point steps */
};

/* A view as a shader sees it. Levels beyond the view's are all zeros. */
struct cpu_texture {
    const uint8_t *texels;
    struct cpu_routine_table *table;
    const struct vk_image_view *view;
    uint32_t level_count, samples, sample_pitch;
    struct cpu_texture_level levels[VK_MAX_LEVELS + 1];
};

struct cpu_sampler_state {
    union cpu_sampler_key key;
    int32_t lod_bias, min_lod, max_lod;
    float max_anisotropy;
    uint32_t border[4];
};

/* The descriptor of an image, a texel buffer, a sampler or both. That of a buffer is a `struct vk_range`. */
struct cpu_image_descriptor {
    const struct cpu_texture *texture;
    const struct cpu_sampler_state *sampler;
};

/* A routine is called as (texture, sampler, frame, key, hint), where the key is the sampler's above the operation, and
 * is found at cpu_key_slot() of the texture's table. One that was made for another key passes the call on to a C
 * function that finds or compiles the right one, and which also stands in every slot at first.
 *
 * The frame is an array of vectors. All lanes of a routine are active, so it must be safe whatever they hold.
 * `hint` points to a word, of any value at first, where it keeps the level that this place in the shader last used. */
enum cpu_routine_argument {
    CPU_ROUTINE_TEXTURE,
    CPU_ROUTINE_SAMPLER,
    CPU_ROUTINE_FRAME,
    CPU_ROUTINE_KEY,
    CPU_ROUTINE_HINT,
    CPU_ROUTINE_ARGUMENTS
};

enum cpu_frame_vector {
    CPU_FRAME_VALUE = 0, /* the result, or what is stored */
    CPU_FRAME_COORD = CPU_FRAME_VALUE + 4,
    CPU_FRAME_LOD = CPU_FRAME_COORD + 4,
    CPU_FRAME_COMPARE,
    CPU_FRAME_SAMPLE,
    CPU_FRAME_ACTIVE, /* for a store */
    CPU_FRAME_MIN_LOD,
    CPU_FRAME_OFFSET,
    CPU_FRAME_DDX = CPU_FRAME_OFFSET + 3,
    CPU_FRAME_DDY = CPU_FRAME_DDX + 3,
    CPU_FRAME_OPERANDS = CPU_FRAME_DDY + 3,
    CPU_FRAME_HINTS = CPU_FRAME_OPERANDS,
    CPU_FRAME_VECTORS = CPU_FRAME_HINTS + 4,
};

enum { CPU_VECTOR_SIZE = CPU_MAX_WIDTH * sizeof(uint32_t), CPU_SLOT_BITS = 7 };

#define CPU_SLOT_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline uint32_t cpu_key_slot(uint64_t key)
{
    return key * CPU_SLOT_MULTIPLIER >> (64 - CPU_SLOT_BITS);
}

/* Reads a field of something that does not change while the shader runs. */
#define cpu_load_field(b, base, type, field) \
    cpu_load_constant(b, 8 * sizeof(((type *)0)->field), base, offsetof(type, field))

static inline ir_ref cpu_load_constant(struct ir_builder *b, unsigned bit_size, ir_ref base, uint32_t offset)
{
    return ir_load_global(b, 1, bit_size, base, ir_imm32(b, offset), bit_size / 8, IR_ACCESS_CONSTANT);
}

/* For what is always there, so that the load may leave a branch or a loop. */
static inline ir_ref cpu_load_anywhere(struct ir_builder *b, unsigned bit_size, ir_ref base, uint32_t offset)
{
    return ir_load_global(b, 1, bit_size, base, ir_imm32(b, offset), bit_size / 8,
                          IR_ACCESS_CONSTANT | IR_ACCESS_SPECULATE);
}

static inline ir_ref cpu_frame_load(struct ir_builder *b, ir_ref frame, unsigned vector)
{
    return ir_load_lanes(b, 32, frame, ir_imm32(b, vector * CPU_VECTOR_SIZE), CPU_VECTOR_SIZE, 0, 0, 0);
}

static inline void cpu_frame_store(struct ir_builder *b, ir_ref frame, unsigned vector, ir_ref value)
{
    ir_store_lanes(b, frame, ir_imm32(b, vector * CPU_VECTOR_SIZE), value, IR_NONE, CPU_VECTOR_SIZE, 0, 0, 0);
}
