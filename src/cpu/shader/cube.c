/* Selects cube faces, and crosses their edges. */
#include "cpu/shader/cube.h"

static ir_ref by_axis(struct ir_builder *b, const struct cpu_cube_face *face, ir_ref x, ir_ref y, ir_ref z)
{
    return ir_bcsel(b, face->is_z, z, ir_bcsel(b, face->is_y, y, x));
}

struct cpu_cube_face cpu_cube_select(struct ir_builder *b, const ir_ref direction[3])
{
    ir_ref x = ir_fabs(b, direction[0]), y = ir_fabs(b, direction[1]), z = ir_fabs(b, direction[2]);
    struct cpu_cube_face face = {.is_z = ir_fge(b, z, ir_fmax(b, x, y))};
    face.is_y = ir_iand(b, ir_inot(b, face.is_z), ir_fge(b, y, x));
    ir_ref major = by_axis(b, &face, direction[0], direction[1], direction[2]);
    face.sign = ir_ior(b, ir_iand_imm(b, major, BIT(31)), ir_immf(b, 1));
    face.index =
        ir_iadd(b, by_axis(b, &face, ir_imm32(b, 0), ir_imm32(b, 2), ir_imm32(b, 4)), ir_ushr_imm(b, major, 31));
    return face;
}

void cpu_cube_project(struct ir_builder *b, const struct cpu_cube_face *face, ir_ref vector[3])
{
    ir_ref x = vector[0], y = vector[1], z = vector[2];
    ir_ref signed_x = ir_fmul(b, x, face->sign), signed_z = ir_fmul(b, z, face->sign);
    vector[0] = by_axis(b, face, ir_fneg(b, signed_z), x, signed_x);
    vector[1] = ir_bcsel(b, face->is_y, signed_z, ir_fneg(b, y));
    vector[2] = by_axis(b, face, signed_x, ir_fmul(b, y, face->sign), signed_z);
}

/* In half texels from the cube's centre, a texel beyond the edge lies further out than its face does. So the direction
 * to it selects the next face. */
ir_ref cpu_cube_fold(struct ir_builder *b, const struct cpu_cube_face *face, ir_ref size, ir_ref texel[2])
{
    ir_ref last = ir_iadd_imm(b, size, -1);
    ir_ref across = ir_i2f(b, 32, ir_isub(b, ir_ishl_imm(b, texel[0], 1), last));
    ir_ref down = ir_i2f(b, 32, ir_isub(b, ir_ishl_imm(b, texel[1], 1), last));
    ir_ref out = ir_fmul(b, ir_i2f(b, 32, size), face->sign), signed_across = ir_fmul(b, across, face->sign);
    ir_ref direction[3] = {
        by_axis(b, face, out, across, signed_across),
        ir_bcsel(b, face->is_y, out, ir_fneg(b, down)),
        by_axis(b, face, ir_fneg(b, signed_across), ir_fmul(b, down, face->sign), out),
    };

    struct cpu_cube_face next = cpu_cube_select(b, direction);
    cpu_cube_project(b, &next, direction);
    for (unsigned i = 0; i < 2; i++) {
        ir_ref index = ir_ishr_imm(b, ir_iadd(b, ir_f2i(b, 32, direction[i]), last), 1);
        texel[i] = ir_imin(b, ir_imax(b, index, ir_imm32(b, 0)), last);
    }
    return next.index;
}
