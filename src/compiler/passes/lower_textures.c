/* Gives texture operations what they leave to their stage. Only a fragment shader has derivatives, so elsewhere an
 * implicit level is 0; and an input attachment is read where the fragment is.
 *
 *     tex (mode=implicit)                 ->    tex lod=0 (mode=lod)
 *     image_load (x, y) (dim=subpass)     ->    image_load (frag_coord.x + x, frag_coord.y + y, layer) (dim=subpass)
 */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/variables.h"

enum { TEX_LOD = 3, TEX_SOURCES = 9 };

static ir_ref lower_tex(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (instr->image.mode != IR_TEX_MODE_IMPLICIT && instr->image.mode != IR_TEX_MODE_BIAS)
        return IR_KEEP;
    ir_ref sources[TEX_SOURCES];
    memcpy(sources, instr->src, sizeof sources);
    if (!sources[TEX_LOD])
        sources[TEX_LOD] = ir_immf(b, 0);
    struct ir_instr explicit = *instr;
    explicit.src = sources;
    explicit.image.mode = IR_TEX_MODE_LOD;
    return ir_emit(b, &explicit);
}

static ir_ref lower_subpass_load(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    ir_ref offset = instr->src[1];
    if ((instr->image.dim != IR_DIM_SUBPASS && instr->image.dim != IR_DIM_SUBPASS_MS) ||
        ir_get(b, offset)->components != 2)
        return IR_KEEP;
    ir_ref position = ir_load_system_value(b, 4, 32, IR_SYSTEM_VALUE_FRAG_COORD), coord[3];
    for (unsigned i = 0; i < 2; i++) {
        ir_ref pixel = ir_f2i(b, 32, ir_extract(b, position, i));
        coord[i] = ir_iadd(b, pixel, ir_extract(b, offset, i));
    }
    /* A shader cannot pick a layer under multiview, and without it the view is 0. */
    ir_ref layer = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LAYER);
    coord[2] = ir_umax(b, layer, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_VIEW_INDEX));

    struct ir_instr absolute = *instr;
    absolute.src = (ir_ref[]){instr->src[0], ir_vec(b, 3, coord), instr->src[2]};
    return ir_emit(b, &absolute);
}

bool ir_lower_textures(struct ir_shader *shader)
{
    if (shader->info.stage == IR_STAGE_FRAGMENT)
        return ir_lower(shader, IR_OPS(IR_OP_IMAGE_LOAD), lower_subpass_load, NULL);
    return ir_lower(shader, IR_OPS(IR_OP_TEX), lower_tex, NULL);
}
