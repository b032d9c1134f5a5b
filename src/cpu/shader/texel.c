/* Finds, reads and writes single texels. */
#include "cpu/shader/texel.h"

#include "cpu/runtime/image.h"
#include "cpu/shader/format.h"

ir_ref cpu_texture_level(struct ir_builder *b, ir_ref texture, ir_ref level)
{
    ir_ref first = ir_iadd_imm(b, texture, offsetof(struct cpu_texture, levels));
    return level ? ir_iadd(b, first, ir_u2u(b, 64, ir_imul_imm(b, level, sizeof(struct cpu_texture_level)))) : first;
}

struct cpu_axes cpu_dim_axes(enum ir_dim dim)
{
    switch (dim) {
    case IR_DIM_1D:
    case IR_DIM_BUFFER: return (struct cpu_axes){1, {0}};
    case IR_DIM_1D_ARRAY: return (struct cpu_axes){2, {0, 2}};
    case IR_DIM_2D:
    case IR_DIM_MS: return (struct cpu_axes){2, {0, 1}};
    default: return (struct cpu_axes){3, {0, 1, 2}};
    }
}

static void add_coordinate(struct ir_builder *b, struct cpu_texel *texel, ir_ref index, ir_ref count, ir_ref pitch)
{
    texel->offset = ir_iadd(b, texel->offset, ir_imul(b, index, pitch));
    texel->inside = ir_iand(b, texel->inside, ir_ult(b, index, count));
}

struct cpu_texel cpu_locate_texel(const struct cpu_access *access, enum ir_dim dim, const ir_ref *coord, ir_ref sample,
                                  ir_ref level)
{
    struct ir_builder *b = access->b;
    ir_ref layout = cpu_texture_level(b, access->texture, level);
    struct cpu_texel texel = {cpu_level_field(access, layout, offset), ir_imm_bool(b, true)};
    struct cpu_axes axes = cpu_dim_axes(dim);
    for (unsigned i = axes.count; i-- > 0;) {
        unsigned axis = axes.axes[i];
        ir_ref pitch =
            axis ? cpu_level_field(access, layout, pitch[axis - 1]) : ir_imm32(b, access->format->block_size);
        add_coordinate(b, &texel, coord[i], cpu_level_field(access, layout, size[axis]), pitch);
    }
    if (sample) {
        add_coordinate(b, &texel, sample, cpu_texture_field(access, samples), cpu_texture_field(access, sample_pitch));
    }
    return texel;
}

void cpu_read_texel(const struct cpu_access *access, struct cpu_texel texel, unsigned flags, ir_ref values[4])
{
    ir_ref words[CPU_MAX_TEXEL_WORDS];
    cpu_format_load_masked(access->b, access->format, cpu_texture_field(access, texels), texel.offset, texel.inside,
                           flags | IR_ACCESS_FROM_START, words);
    cpu_format_decode(access->b, access->format, words, values);
}

void cpu_write_texel(const struct cpu_access *access, struct cpu_texel texel, const ir_ref values[4])
{
    ir_ref words[CPU_MAX_TEXEL_WORDS];
    cpu_format_encode(access->b, access->format, values, words);
    cpu_format_store(access->b, access->format, cpu_texture_field(access, texels), texel.offset, texel.inside, words);
}

static void decode_blocks(const struct cpu_texture *texture, const uint32_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cpu_view_decode_block(texture->view, texture->texels + offsets[i]);
}

void cpu_decode_live_blocks(const struct cpu_access *access, ir_ref offset)
{
    struct ir_builder *b = access->b;
    static_assert(CPU_FRAME_VALUE == 0, "the offsets start the frame");
    cpu_frame_store(b, access->frame, CPU_FRAME_VALUE, offset);
    ir_ref arguments[] = {access->texture, access->frame, ir_imm(b, 64, b->shader->info.subgroup_size)};
    ir_call_routine(b, ir_imm(b, 64, (uintptr_t)decode_blocks), ARRAY_SIZE(arguments), arguments);
}

ir_ref cpu_swizzle(const struct cpu_access *access, const ir_ref values[4], unsigned component)
{
    VkComponentSwizzle swizzle = access->view->swizzle[component];
    if (swizzle == VK_COMPONENT_SWIZZLE_ZERO)
        return ir_imm32(access->b, 0);
    if (swizzle == VK_COMPONENT_SWIZZLE_ONE)
        return cpu_format_one(access->b, access->format);
    return values[swizzle - VK_COMPONENT_SWIZZLE_R];
}

static struct cpu_texel locate_operands(const struct cpu_access *access)
{
    struct ir_builder *b = access->b;
    enum ir_dim dim = access->operation.dim;
    bool multisampled = dim == IR_DIM_MS || dim == IR_DIM_MS_ARRAY || dim == IR_DIM_SUBPASS_MS;
    const ir_ref *coord = &access->operands[CPU_FRAME_COORD];
    ir_ref sample = multisampled ? access->operands[CPU_FRAME_SAMPLE] : IR_NONE;
    if (!access->operation.has_lod)
        return cpu_locate_texel(access, dim, coord, sample, IR_NONE);

    /* The lanes take turns by level, and mostly have the same one. */
    ir_ref own = ir_umin(b, access->operands[CPU_FRAME_LOD], ir_imm32(b, VK_MAX_LEVELS));
    ir_ref found[] = {ir_imm32(b, 0), ir_imm_bool(b, false), own}, results[2];
    ir_push_loop(b, ARRAY_SIZE(found), found);
    ir_ref level = ir_reduce(b, found[2], IR_REDUCTION_UMIN, 0), turn = ir_ieq(b, own, level);
    struct cpu_texel texel = cpu_locate_texel(access, dim, coord, sample, level);
    found[0] = ir_bcsel(b, turn, texel.offset, found[0]);
    found[1] = ir_bcsel(b, turn, texel.inside, found[1]);
    found[2] = ir_bcsel(b, turn, ir_imm32(b, UINT32_MAX), found[2]);
    ir_break_if(b, ir_vote_all(b, ir_uge(b, level, own)), ARRAY_SIZE(results), found);
    ir_pop_loop(b, ARRAY_SIZE(found), found, results);
    return (struct cpu_texel){results[0], results[1]};
}

void cpu_emit_fetch(const struct cpu_access *access, ir_ref results[4])
{
    struct cpu_texel texel = locate_operands(access);
    if (access->view->live_blocks)
        cpu_decode_live_blocks(access, ir_bcsel(access->b, texel.inside, texel.offset, ir_imm32(access->b, 0)));
    ir_ref values[4];
    cpu_read_texel(access, texel, access->operation.dim == IR_DIM_BUFFER ? 0 : cpu_nearby_access(access->format),
                   values);
    for (unsigned i = 0; i < 4; i++)
        results[i] = cpu_swizzle(access, values, i);
}

void cpu_emit_store(const struct cpu_access *access)
{
    struct ir_builder *b = access->b;
    struct cpu_texel texel = locate_operands(access);
    texel.inside = ir_iand(b, texel.inside, ir_ine_imm(b, access->operands[CPU_FRAME_ACTIVE], 0));
    cpu_write_texel(access, texel, &access->operands[CPU_FRAME_VALUE]);
}
