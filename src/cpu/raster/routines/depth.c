/* The depth bounds, stencil and depth tests. */
#include <float.h>

#include "cpu/raster/routines/fragment.h"

/* For values below 2^31. */
static ir_ref compare_integers(struct ir_builder *b, VkCompareOp op, ir_ref x, ir_ref y)
{
    switch (op) {
    case VK_COMPARE_OP_LESS: return ir_ilt(b, x, y);
    case VK_COMPARE_OP_EQUAL: return ir_ieq(b, x, y);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return ir_ige(b, y, x);
    case VK_COMPARE_OP_GREATER: return ir_ilt(b, y, x);
    case VK_COMPARE_OP_NOT_EQUAL: return ir_ine(b, x, y);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return ir_ige(b, x, y);
    default: return ir_imm_bool(b, op == VK_COMPARE_OP_ALWAYS);
    }
}

struct depth_test {
    ir_ref old, value; /* words */
    ir_ref in_bounds, passes;
};

static ir_ref is_in_bounds(const struct fragment_routine *routine, const struct format_info *format, ir_ref word)
{
    struct ir_builder *b = routine->b;
    ir_ref values[4];
    cpu_format_decode(b, format, &word, values);
    return ir_iand(b, ir_fge(b, values[0], TILE_FIELD(routine, constants.depth_bounds[0])),
                   ir_fge(b, TILE_FIELD(routine, constants.depth_bounds[1]), values[0]));
}

/* A depth that the fragment itself will pass against, and that next to nothing behind it will. */
static ir_ref just_behind(const struct fragment_routine *routine, ir_ref depth, bool is_float)
{
    struct ir_builder *b = routine->b;
    int direction = routine->key->depth_compare & VK_COMPARE_OP_LESS ? 1 : -1;
    if (!is_float)
        return ir_iadd(b, depth, ir_imm32(b, direction));
    return ir_ffma(b, depth, ir_immf(b, 1 + (float)direction * 2 * FLT_EPSILON),
                   ir_immf(b, (float)direction * FLT_MIN));
}

static struct depth_test test_depth(const struct fragment_routine *routine, unsigned sample)
{
    struct ir_builder *b = routine->b;
    const struct format_info *format = format_describe(routine->key->depth_format);
    struct depth_test test = {.in_bounds = ir_imm_bool(b, true), .passes = ir_imm_bool(b, true)};
    if (!format)
        return test;

    test.old = fragment_read(routine, RASTER_DEPTH, 0, sample);
    if (routine->key->depth_bounds_test)
        test.in_bounds = is_in_bounds(routine, format, test.old);

    ir_ref depth = routine->depth ? routine->depth : fragment_depth(routine, sample);
    depth = ir_fmin(b, ir_fmax(b, depth, TILE_FIELD(routine, depth_range[0])), TILE_FIELD(routine, depth_range[1]));
    if (format->channels[0].type == FORMAT_SFLOAT) {
        test.value = routine->prepass ? just_behind(routine, depth, true) : depth;
        test.passes = cpu_compare_floats(b, routine->key->depth_compare, test.value, test.old);
    } else {
        uint32_t most = bit_mask(format->channels[0].bits);
        test.value = ir_f2i_round(b, ir_fmul_imm(b, depth, most));
        test.value = routine->prepass ? just_behind(routine, test.value, false) : test.value;
        test.passes = compare_integers(b, routine->key->depth_compare, test.value, ir_iand_imm(b, test.old, most));
    }
    return test;
}

static ir_ref apply_stencil_op(struct ir_builder *b, VkStencilOp op, ir_ref old, ir_ref reference)
{
    switch (op) {
    case VK_STENCIL_OP_ZERO: return ir_imm32(b, 0);
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return ir_imin(b, ir_iadd_imm(b, old, 1), ir_imm32(b, UINT8_MAX));
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return ir_imax(b, ir_iadd_imm(b, old, UINT32_MAX), ir_imm32(b, 0));
    case VK_STENCIL_OP_INVERT: return ir_inot(b, old);
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return ir_iadd_imm(b, old, 1);
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return ir_iadd_imm(b, old, UINT32_MAX);
    default: return old;
    }
}

static ir_ref by_face(const struct fragment_routine *routine, ir_ref front, ir_ref back)
{
    struct ir_builder *b = routine->b;
    if (front == back)
        return front;
    return ir_bcsel(b, fragment_is_front(routine), front, back);
}

#define STENCIL_VALUE(routine, name) \
    by_face(routine, TILE_FIELD(routine, constants.name[0]), TILE_FIELD(routine, constants.name[1]))

/* Returns whether the test passes. `covered` is IR_NONE if nothing is to be written. */
static ir_ref test_stencil(const struct fragment_routine *routine, unsigned sample, ir_ref depth_passes, ir_ref covered)
{
    struct ir_builder *b = routine->b;
    ir_ref old = fragment_read(routine, RASTER_STENCIL, 0, sample);
    ir_ref reference =
        routine->stencil ? ir_iand_imm(b, routine->stencil, UINT8_MAX) : STENCIL_VALUE(routine, stencil_reference);
    ir_ref mask = STENCIL_VALUE(routine, stencil_compare_mask);

    ir_ref passes[2], values[2];
    bool writes = false;
    for (unsigned face = 0; face < 2; face++) {
        const struct vk_stencil_ops *ops = &routine->key->stencil[face];
        passes[face] = compare_integers(b, ops->compare, ir_iand(b, reference, mask), ir_iand(b, old, mask));
        ir_ref passed = ir_bcsel(b, depth_passes, apply_stencil_op(b, ops->pass, old, reference),
                                 apply_stencil_op(b, ops->depth_fail, old, reference));
        values[face] = ir_bcsel(b, passes[face], passed, apply_stencil_op(b, ops->fail, old, reference));
        writes |= ops->pass || ops->depth_fail || ops->fail;
    }
    if (covered && writes) {
        ir_ref value = by_face(routine, values[0], values[1]);
        value = fragment_merge_bits(b, old, value, STENCIL_VALUE(routine, stencil_write_mask));
        fragment_write(routine, RASTER_STENCIL, 0, sample, old, value, covered);
    }
    return by_face(routine, passes[0], passes[1]);
}

void fragment_test_depth_and_stencil(const struct fragment_routine *routine, struct coverage *coverage, bool write)
{
    struct ir_builder *b = routine->b;
    for (unsigned sample = 0; sample < routine->sample_count; sample++) {
        struct depth_test depth = test_depth(routine, sample);
        ir_ref covered = ir_iand(b, coverage->samples[sample], depth.in_bounds);
        if (routine->key->stencil_test)
            covered = ir_iand(b, covered, test_stencil(routine, sample, depth.passes, write ? covered : IR_NONE));
        covered = ir_iand(b, covered, depth.passes);
        if (write && routine->key->depth_write)
            fragment_write(routine, RASTER_DEPTH, 0, sample, depth.old, depth.value, covered);
        coverage->samples[sample] = covered;
    }
}
