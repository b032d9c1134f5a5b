/* Turns the inputs of vertex and fragment shaders into a thread's arguments, and records what the fixed stages must
 * supply.
 *
 *     x = load_interpolated_input (slot 33)   ->   x = ffma a, i, (ffma b, j, c)
 *
 * Here i and j are a lane's barycentrics, and a, b and c are what the set-up stage makes of the three vertices.
 * `demote` only clears a variable. The lane runs on as a helper, and the last messages leave it out.
 */
#include "intel/compiler/lower.h"

enum { LINEAR_MODES = 3, SETUP_DWORDS = 4, SETUP_AT_FIRST_VERTEX = 3 };
enum { FIRST_VERTEX, FIRST_INSTANCE, VERTEX_ID, INSTANCE_ID }; /* the components of the last vertex element */
enum { FACING_DWORD = 1, BACK_FACING = BIT(15), LAYER_SHIFT = 16, LAYER_BITS = 11, MASK_DWORD = 7 };

struct lowering {
    struct ir_builder *b;
    struct intel_interface *interface;
    uint32_t covered; /* the variable */
};

static ir_ref lane_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_lane_argument(b, 1, 32, index);
}

static ir_ref vertex_component(struct lowering *lowering, unsigned elements_before, unsigned component)
{
    return lane_argument(lowering->b, INTEL_LANE_ATTRIBUTES + 4 * elements_before + component);
}

static ir_ref draw_value(struct lowering *lowering, unsigned component)
{
    lowering->interface->reads_draw_values = true;
    return vertex_component(lowering, bit_count(lowering->interface->attributes), component);
}

static ir_ref setup_value(struct ir_builder *b, unsigned varying, unsigned component, unsigned which)
{
    return ir_load_argument(b, 1, 32, INTEL_ARGUMENT_SETUP + (4 * varying + component) * SETUP_DWORDS + which);
}

static ir_ref interpolate(struct lowering *lowering, unsigned varying, unsigned component, unsigned mode)
{
    struct ir_builder *b = lowering->b;
    ir_ref sum = setup_value(b, varying, component, SETUP_AT_FIRST_VERTEX);

    for (unsigned i = 2; i-- > 0;)
        sum = ir_ffma(b, lane_argument(b, INTEL_LANE_BARYCENTRICS + 2 * mode + i),
                      setup_value(b, varying, component, i), sum);
    return sum;
}

static ir_ref lower_input(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    if (b->shader->info.stage == IR_STAGE_VERTEX) {
        unsigned before = bit_count(lowering->interface->attributes & bit_mask(instr->io.slot - IR_ATTRIBUTE_GENERIC));
        return instr->bit_size == 32 ? vertex_component(lowering, before, instr->io.component) : IR_KEEP;
    }
    unsigned varying = instr->io.slot - IR_SLOT_GENERIC;
    if (instr->io.slot < IR_SLOT_GENERIC || instr->bit_size != 32)
        return IR_KEEP;
    if (instr->op == IR_OP_LOAD_INPUT)
        return setup_value(b, varying, instr->io.component, SETUP_AT_FIRST_VERTEX);
    if (instr->io.sampling > IR_SAMPLING_CENTROID)
        return IR_KEEP;
    unsigned mode = (instr->io.interpolation == IR_INTERPOLATION_NOPERSPECTIVE ? LINEAR_MODES : 0) + instr->io.sampling;
    return interpolate(lowering, varying, instr->io.component, mode);
}

static ir_ref own_lane(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

/* Whether the hardware is to supply depth and w follows from what is left after optimising. */
static ir_ref fragment_coordinates(struct ir_builder *b)
{
    ir_ref origin = lane_argument(b, INTEL_LANE_QUAD_ORIGIN), parts[4];
    for (unsigned axis = 0; axis < 2; axis++) {
        ir_ref corner = ir_iand_imm(b, ir_ushr_imm(b, origin, 16 * axis), UINT16_MAX);
        ir_ref pixel = ir_iadd(b, corner, ir_iand_imm(b, ir_ushr_imm(b, own_lane(b), axis), 1));
        parts[axis] = ir_fadd_imm(b, ir_u2f(b, 32, pixel), 0.5);
    }
    parts[2] = lane_argument(b, INTEL_LANE_DEPTH);
    parts[3] = ir_frcp(b, lane_argument(b, INTEL_LANE_W));
    return ir_vec(b, 4, parts);
}

static ir_ref pixel_header(struct ir_builder *b, unsigned dword)
{
    return ir_load_argument(b, 1, 32, INTEL_ARGUMENT_PIXEL_HEADER + dword);
}

static ir_ref was_covered(struct ir_builder *b)
{
    return ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, pixel_header(b, MASK_DWORD), own_lane(b)), 1), 0);
}

static ir_ref is_covered(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    return lowering->interface->kills ? ir_load_deref(b, 1, 1, ir_deref_var(b, lowering->covered)) : was_covered(b);
}

static ir_ref lower_system_value(struct lowering *lowering, enum ir_system_value value)
{
    struct ir_builder *b = lowering->b;
    unsigned last = lowering->interface->varyings - 1;
    switch (value) {
    case IR_SYSTEM_VALUE_VERTEX_INDEX:
        return ir_iadd(b, draw_value(lowering, VERTEX_ID), draw_value(lowering, FIRST_VERTEX));
    case IR_SYSTEM_VALUE_INSTANCE_INDEX:
        return ir_iadd(b, draw_value(lowering, INSTANCE_ID), draw_value(lowering, FIRST_INSTANCE));
    case IR_SYSTEM_VALUE_VIEW_INDEX: return ir_imm32(b, 0);
    case IR_SYSTEM_VALUE_FRAG_COORD: return fragment_coordinates(b);
    case IR_SYSTEM_VALUE_FRONT_FACE:
        return ir_ieq_imm(b, ir_iand_imm(b, pixel_header(b, FACING_DWORD), BACK_FACING), 0);
    case IR_SYSTEM_VALUE_LAYER:
        return ir_iand_imm(b, ir_ushr_imm(b, pixel_header(b, FACING_DWORD), LAYER_SHIFT), bit_mask(LAYER_BITS));
    case IR_SYSTEM_VALUE_HELPER_INVOCATION: return ir_inot(b, was_covered(b));
    case IR_SYSTEM_VALUE_POINT_COORD:
        return ir_vec(b, 2, (ir_ref[]){interpolate(lowering, last, 0, 0), interpolate(lowering, last, 1, 0)});
    default: return IR_KEEP;
    }
}

static ir_ref difference(struct ir_builder *b, ir_ref x, unsigned later, unsigned earlier)
{
    ir_ref first = ir_quad_swizzle(b, x, later);
    return ir_fsub(b, first, ir_quad_swizzle(b, x, earlier));
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct lowering *lowering = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_INTERPOLATED_INPUT: return lower_input(lowering, instr);
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(lowering, instr->attr[0]);
    case IR_OP_DDX_COARSE: return difference(b, instr->src[0], INTEL_QUAD(1, 1, 1, 1), INTEL_QUAD(0, 0, 0, 0));
    case IR_OP_DDY_COARSE: return difference(b, instr->src[0], INTEL_QUAD(2, 2, 2, 2), INTEL_QUAD(0, 0, 0, 0));
    case IR_OP_DDX_FINE: return difference(b, instr->src[0], INTEL_QUAD(1, 1, 3, 3), INTEL_QUAD(0, 0, 2, 2));
    case IR_OP_DDY_FINE: return difference(b, instr->src[0], INTEL_QUAD(2, 3, 2, 3), INTEL_QUAD(0, 1, 0, 1));
    case IR_OP_IS_HELPER: return ir_inot(b, is_covered(lowering));
    case IR_OP_DEMOTE:
        ir_store_deref(b, ir_deref_var(b, lowering->covered),
                       ir_iand(b, is_covered(lowering), ir_inot(b, instr->src[0])), 1);
        return IR_REMOVE;
    default: return IR_KEEP;
    }
}

static void describe(const struct ir_shader *shader, struct intel_interface *interface)
{
    const struct ir_shader_info *info = &shader->info;
    if (info->stage == IR_STAGE_VERTEX) {
        interface->attributes = info->inputs_read >> IR_ATTRIBUTE_GENERIC;
        interface->writes_point_size = info->outputs_written & BIT64(IR_SLOT_POINT_SIZE);
        interface->writes_layer = info->outputs_written & BIT64(IR_SLOT_LAYER);
        return;
    }
    interface->reads_point_coordinates = info->system_values_read[0] & BIT64(IR_SYSTEM_VALUE_POINT_COORD);
    interface->varyings = log2_ceil((info->inputs_read >> IR_SLOT_GENERIC) + 1) + interface->reads_point_coordinates;
    interface->flat_varyings = info->flat_inputs >> IR_SLOT_GENERIC;
    interface->kills = info->uses_demote;
    interface->writes_depth = info->outputs_written & BIT64(IR_RESULT_DEPTH) && !info->fragment.early_tests;
    interface->runs_helpers = info->uses_derivatives;
    interface->tests_early = info->fragment.early_tests;
}

bool intel_lower_graphics(struct ir_shader *shader, struct intel_interface *interface)
{
    describe(shader, interface);
    if (bit_count(interface->attributes) > INTEL_MAX_ATTRIBUTES || interface->varyings > INTEL_MAX_VARYINGS)
        arena_fail(shader->arena, "the shader has more than %d attributes or %d locations of input",
                   INTEL_MAX_ATTRIBUTES, INTEL_MAX_VARYINGS);
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    struct lowering lowering = {b, interface};
    if (interface->kills)
        lowering.covered = ir_shader_add_variable(
            shader,
            &(struct ir_variable){"covered", ir_vector_type(shader->arena, IR_BASE_TYPE_BOOL, 1, 1), IR_MODE_LOCAL});
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    if (interface->kills)
        ir_store_deref(b, ir_deref_var(b, lowering.covered), was_covered(b), 1);
    ir_for_each (ref, &rewrite.old) {
        ir_ref lowered = IR_KEEP;
        if (!ir_has_trait(ir_rewrite_old(&rewrite, ref), IR_TRAIT_FLOW | IR_TRAIT_ALU) && !b->unreachable) {
            struct ir_instr instr = ir_rewrite_mapped(&rewrite, ref);
            b->flags = 0;
            lowered = lower(b, &instr, &lowering);
        }
        if (lowered == IR_KEEP)
            ir_rewrite_copy(&rewrite, ref);
        else if (lowered != IR_REMOVE)
            rewrite.map[ref] = lowered;
    }
    if (interface->kills)
        ir_store_output(b, IR_NONE, IR_NONE, ir_b2i(b, 32, is_covered(&lowering)), INTEL_RESULT_COVERED, 0);
    ir_rewrite_finish(&rewrite);
    return true;
}

/* Two threads of the 3D pipeline run in step, each through the other's branches too, where instructions that ignore the
 * mask still happen. So no such instruction may decide a branch, set a phi, or load from an address that a branch
 * guards. */
void intel_mask_all_flow(struct ir_shader *shader)
{
    struct ir_instr *code = shader->main.code.items;
    unsigned depth = 0;
    ir_for_each (ref, &shader->main) {
        struct ir_instr *instr = &code[ref];
        depth += (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP) -
                 (instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP);
        bool is_guarded = depth && ir_has_trait(instr, IR_TRAIT_LOAD) && !(ir_access_of(instr) & IR_ACCESS_SPECULATE);
        if (ir_has_trait(instr, IR_TRAIT_FLOW) || is_guarded)
            instr->flags |= IR_DIVERGENT;
        for (unsigned i = 0; i < instr->num_srcs && !ir_has_trait(instr, IR_TRAIT_UNIFORM); i++)
            instr->flags |= code[instr->src[i]].flags & IR_DIVERGENT;
    }
}
