/* Rewrites the lookups that the hardware does not do as Vulkan defines them.
 *
 *  - It truncates a layer, so the layer is rounded first.
 *  - It takes a cube's gradients on the face, so they become a level of detail here.
 *  - A cube array's size counts faces.
 */
#include "amd/compiler/select.h"
#include "compiler/ir/rewrite.h"

enum { CUBE_FACES = 6 };

static ir_ref round_layer(struct ir_builder *b, ir_ref coordinates)
{
    const unsigned count = ir_get(b, coordinates)->components;
    ir_ref parts[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_extract(b, coordinates, i);
    parts[count - 1] = ir_fmax(b, ir_fround_even(b, parts[count - 1]), ir_immf(b, 0));
    return ir_vec(b, count, parts);
}

/* Turns a vector so that the direction's major axis comes last. */
static void turn(struct ir_builder *b, ir_ref direction, ir_ref vector, ir_ref turned[3])
{
    ir_ref size[3], part[3];
    for (unsigned i = 0; i < 3; i++) {
        size[i] = ir_fabs(b, ir_extract(b, direction, i));
        part[i] = ir_extract(b, vector, i);
    }
    ir_ref z_is_major = ir_fge(b, size[2], ir_fmax(b, size[0], size[1])), y_is_major = ir_fge(b, size[1], size[0]);
    for (unsigned i = 0; i < 3; i++)
        turned[i] = ir_bcsel(b, z_is_major, part[i], ir_bcsel(b, y_is_major, part[(i + 2) % 3], part[(i + 1) % 3]));
}

static ir_ref cube_lod(struct ir_builder *b, const struct ir_instr *tex)
{
    ir_ref direction[3], longest = ir_immf(b, 0);
    turn(b, tex->src[AMD_TEX_COORD], tex->src[AMD_TEX_COORD], direction);
    ir_ref inverse = ir_frcp(b, direction[2]);
    for (unsigned source = AMD_TEX_DDX; source <= AMD_TEX_DDY; source++) {
        ir_ref change[3], squared = ir_immf(b, 0);
        turn(b, tex->src[AMD_TEX_COORD], tex->src[source], change);
        for (unsigned i = 0; i < 2; i++) {
            ir_ref on_face =
                ir_fmul(b, inverse, ir_fsub(b, change[i], ir_fmul(b, ir_fmul(b, direction[i], inverse), change[2])));
            squared = ir_ffma(b, on_face, on_face, squared);
        }
        longest = ir_fmax(b, longest, squared);
    }
    /* A face spans two units. */
    ir_ref size =
        ir_image_size(b, 2, tex->src[AMD_TEX_IMAGE], ir_imm32(b, 0), IR_DIM_CUBE, tex->image.type, tex->image.access);
    ir_ref half_size = ir_fmul_imm(b, ir_u2f(b, 32, ir_extract(b, size, 0)), 0.5);
    ir_ref lod = ir_fmul_imm(b, ir_flog2(b, ir_fmul(b, longest, ir_fmul(b, half_size, half_size))), 0.5);
    return tex->src[AMD_TEX_MIN_LOD] ? ir_fmax(b, lod, tex->src[AMD_TEX_MIN_LOD]) : lod;
}

static ir_ref lower_tex(struct ir_builder *b, const struct ir_instr *instr)
{
    const enum ir_dim dim = instr->image.dim;
    const bool has_layer = (dim == IR_DIM_1D_ARRAY || dim == IR_DIM_2D_ARRAY || dim == IR_DIM_CUBE_ARRAY) &&
                           instr->image.mode != IR_TEX_MODE_QUERY_LOD;
    const bool has_cube_gradients =
        (dim == IR_DIM_CUBE || dim == IR_DIM_CUBE_ARRAY) && instr->image.mode == IR_TEX_MODE_GRADIENT;
    if (!has_layer && !has_cube_gradients)
        return IR_KEEP;
    ir_ref sources[AMD_TEX_SOURCES];
    struct ir_instr lowered = *instr;
    lowered.src = memcpy(sources, instr->src, sizeof sources);
    if (has_cube_gradients) {
        sources[AMD_TEX_LOD] = cube_lod(b, &lowered);
        sources[AMD_TEX_DDX] = sources[AMD_TEX_DDY] = sources[AMD_TEX_MIN_LOD] = IR_NONE;
        lowered.image.mode = IR_TEX_MODE_LOD;
    }
    if (has_layer)
        sources[AMD_TEX_COORD] = round_layer(b, sources[AMD_TEX_COORD]);
    return ir_emit(b, &lowered);
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (instr->op == IR_OP_TEX)
        return lower_tex(b, instr);
    if (instr->image.dim != IR_DIM_CUBE_ARRAY || instr->components < 3)
        return IR_KEEP;
    ir_ref size = ir_emit(b, instr), cubes = ir_udiv(b, ir_extract(b, size, 2), ir_imm32(b, CUBE_FACES));
    return ir_vec(b, 3, (ir_ref[]){ir_extract(b, size, 0), ir_extract(b, size, 1), cubes});
}

bool amd_lower_images(struct ir_shader *shader)
{
    return ir_lower(shader, IR_OPS(IR_OP_TEX, IR_OP_IMAGE_SIZE), lower_instruction, NULL);
}
