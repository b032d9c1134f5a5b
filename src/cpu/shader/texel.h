/* Single texels at integer coordinates, and what all accesses to a texture share. */
#pragma once

#include "cpu/shader/texture.h"

/* An access whose format the shader names has only the builder, that format and the texture. */
struct cpu_access {
    struct ir_builder *b;
    const struct cpu_view_key *view;
    const struct format_info *format;
    union cpu_operation operation;
    union cpu_sampler_key sampler_key;
    ir_ref texture, sampler, frame, hint;
    const ir_ref *operands; /* by enum cpu_frame_vector */
    bool is_checked;        /* the descriptors are known to be valid, so their loads may leave branches and loops */
};

static inline ir_ref cpu_access_load(const struct cpu_access *access, unsigned bit_size, ir_ref base, uint32_t offset)
{
    return (access->is_checked ? cpu_load_anywhere : cpu_load_constant)(access->b, bit_size, base, offset);
}

#define cpu_access_field(access, base, type, field) \
    cpu_access_load(access, 8 * sizeof(((type *)0)->field), base, offsetof(type, field))
#define cpu_texture_field(access, field) cpu_access_field(access, (access)->texture, struct cpu_texture, field)
#define cpu_sampler_field(access, field) cpu_access_field(access, (access)->sampler, struct cpu_sampler_state, field)
#define cpu_level_field(access, level, field) cpu_access_field(access, level, struct cpu_texture_level, field)

/* The address of a level's description. A level of IR_NONE is the first. */
ir_ref cpu_texture_level(struct ir_builder *b, ir_ref texture, ir_ref level);

/* Which of the texture's three sizes each coordinate of an image with this dimension counts in. */
struct cpu_axes {
    uint8_t count, axes[3];
};

struct cpu_axes cpu_dim_axes(enum ir_dim dim);

struct cpu_texel {
    ir_ref offset, inside;
};

/* `sample` and `level`, which is a number, may be IR_NONE. */
struct cpu_texel cpu_locate_texel(const struct cpu_access *access, enum ir_dim dim, const ir_ref *coord, ir_ref sample,
                                  ir_ref level);
/* Outside the image, a texel reads as if its bytes were zero, and is not written. */
void cpu_read_texel(const struct cpu_access *access, struct cpu_texel texel, unsigned flags, ir_ref values[4]);
void cpu_write_texel(const struct cpu_access *access, struct cpu_texel texel, const ir_ref values[4]);

/* For a view with live blocks, in a routine: comes before reading the texels at `offset`. */
void cpu_decode_live_blocks(const struct cpu_access *access, ir_ref offset);

/* One component of what the view shows of `values`. */
ir_ref cpu_swizzle(const struct cpu_access *access, const ir_ref values[4], unsigned component);

void cpu_emit_fetch(const struct cpu_access *access, ir_ref results[4]);
void cpu_emit_store(const struct cpu_access *access);
