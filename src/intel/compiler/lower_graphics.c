/* Turns the inputs of vertex and fragment shaders into a thread's arguments, and records what the fixed stages must
 * supply.
 *
 *     x = load_interpolated_input (slot 33)   ->   x = ffma a, i, (ffma b, j, c)
 *
 * Here i and j are a lane's barycentrics, and a, b and c are what the set-up stage makes of the three vertices.
 * `demote` only clears a variable. The lane runs on as a helper, and the last messages leave it out.
 */
#include "compiler/ir/io.h"
#include "intel/compiler/lower.h"

enum { AT_CENTER, AT_CENTROID, AT_SAMPLE, PLACES }; /* the modes of barycentrics; those without perspective follow */
enum { SETUP_DWORDS = 4, SETUP_AT_FIRST_VERTEX = 3 };
enum { FIRST_VERTEX, FIRST_INSTANCE, VERTEX_ID, INSTANCE_ID }; /* the components of the last vertex element */
enum { FACING_DWORD = 1, BACK_FACING = BIT(15), LAYER_SHIFT = 16, LAYER_BITS = 11, MASK_DWORD = 7 };
enum { SAMPLES_DWORD = 0, VIEWPORT_SHIFT = 27, VIEWPORT_BITS = 4 };

struct lowering {
    struct ir_builder *b;
    struct intel_interface *interface;
    const struct intel_compile_options *options;
    uint32_t covered;       /* the variable */
    ir_ref alpha, mask;     /* as the shader writes them */
    ir_ref slopes[2][2][2]; /* of the barycentrics at the centre: with or without perspective, which of them, along
                               which axis */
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

static ir_ref own_lane(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

static ir_ref pixel_header(struct ir_builder *b, unsigned dword)
{
    return ir_load_argument(b, 1, 32, INTEL_ARGUMENT_PIXEL_HEADER + dword);
}

static ir_ref header_field(struct ir_builder *b, unsigned shift, unsigned bits)
{
    return ir_iand_imm(b, ir_ushr_imm(b, pixel_header(b, FACING_DWORD), shift), bit_mask(bits));
}

/* The header has four bits for each quad. */
static ir_ref own_sample(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    if (!lowering->interface->per_sample)
        return ir_imm32(b, 0);
    ir_ref samples = pixel_header(b, SAMPLES_DWORD);
    return ir_iand_imm(b, ir_ushr(b, samples, ir_iand_imm(b, own_lane(b), ~3u)), 15);
}

/* From the pixel's corner. */
static ir_ref sample_place(struct lowering *lowering, ir_ref sample, unsigned axis)
{
    struct ir_builder *b = lowering->b;
    if (lowering->options->samples <= 1)
        return ir_immf(b, 0.5f);
    const uint32_t *fours = intel_sample_places[log2_floor(lowering->options->samples)], shift = axis ? 0 : 4;
    ir_ref places = ir_imm32(b, fours[0] >> shift);
    for (unsigned first = 4; first < lowering->options->samples; first += 4)
        places = ir_bcsel(b, ir_ult(b, sample, ir_imm32(b, first)), places, ir_imm32(b, fours[first / 4] >> shift));
    return ir_fmul_imm(b, ir_u2f(b, 32, ir_iand_imm(b, ir_ushr(b, places, ir_ishl_imm(b, sample, 3)), 15)), 1.0 / 16);
}

static ir_ref barycentric(struct lowering *lowering, const struct ir_instr *load, unsigned which)
{
    struct ir_builder *b = lowering->b;
    bool linear = load->io.interpolation == IR_INTERPOLATION_NOPERSPECTIVE;
    bool moves = load->io.sampling == IR_SAMPLING_AT_OFFSET || load->io.sampling == IR_SAMPLING_AT_SAMPLE;
    unsigned place = moves                                       ? AT_CENTER
                     : lowering->interface->per_sample           ? AT_SAMPLE
                     : load->io.sampling == IR_SAMPLING_CENTROID ? AT_CENTROID
                                                                 : AT_CENTER;
    ir_ref weight = lane_argument(b, INTEL_LANE_BARYCENTRICS + 2 * (linear * PLACES + place) + which);
    for (unsigned axis = 0; moves && axis < 2; axis++) {
        ir_ref offset = load->io.sampling == IR_SAMPLING_AT_OFFSET
                            ? ir_extract(b, load->src[0], axis)
                            : ir_fadd_imm(b, sample_place(lowering, load->src[0], axis), -0.5);
        weight = ir_ffma(b, lowering->slopes[linear][which][axis], offset, weight);
    }
    return weight;
}

static ir_ref interpolate(struct lowering *lowering, const struct ir_instr *load, unsigned varying, unsigned component)
{
    struct ir_builder *b = lowering->b;
    ir_ref sum = setup_value(b, varying, component, SETUP_AT_FIRST_VERTEX);
    for (unsigned i = 2; i-- > 0;) {
        ir_ref weight = barycentric(lowering, load, i);
        sum = ir_ffma(b, weight, setup_value(b, varying, component, i), sum);
    }
    return sum;
}

static ir_ref lower_input(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    unsigned slot = instr->io.slot, distances = lowering->interface->distance_varyings;
    if (instr->bit_size != 32)
        return IR_KEEP;
    if (b->shader->info.stage == IR_STAGE_VERTEX)
        return vertex_component(lowering,
                                bit_count(lowering->interface->attributes & bit_mask(slot - IR_ATTRIBUTE_GENERIC)),
                                instr->io.component);
    if (slot == IR_SLOT_LAYER || slot == IR_SLOT_VIEWPORT)
        return slot == IR_SLOT_LAYER ? header_field(b, LAYER_SHIFT, LAYER_BITS)
                                     : header_field(b, VIEWPORT_SHIFT, VIEWPORT_BITS);
    if (slot < IR_SLOT_GENERIC && slot - IR_SLOT_CLIP_DISTANCE >= INTEL_SPECIAL_VARYINGS)
        return IR_KEEP;
    unsigned varying = slot < IR_SLOT_GENERIC ? bit_count(distances & bit_mask(slot - IR_SLOT_CLIP_DISTANCE))
                                              : bit_count(distances) + slot - IR_SLOT_GENERIC;
    if (instr->op == IR_OP_LOAD_INPUT || slot == IR_SLOT_PRIMITIVE_ID)
        return setup_value(b, varying, instr->io.component, SETUP_AT_FIRST_VERTEX);
    return interpolate(lowering, instr, varying, instr->io.component);
}

/* Whether the hardware is to supply depth and w follows from what is left after optimising. */
static ir_ref fragment_coordinates(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    ir_ref parts[4];
    for (unsigned axis = 0; axis < 2; axis++) {
        ir_ref pixel = ir_u2f(b, 32, lane_argument(b, INTEL_LANE_PIXEL_X + axis));
        parts[axis] = ir_fadd(b, pixel,
                              lowering->interface->per_sample ? sample_place(lowering, own_sample(lowering), axis)
                                                              : ir_immf(b, 0.5f));
    }
    parts[2] = lane_argument(b, INTEL_LANE_DEPTH);
    parts[3] = ir_frcp(b, lane_argument(b, INTEL_LANE_W));
    return ir_vec(b, 4, parts);
}

static ir_ref pair_of_coordinates(struct lowering *lowering, enum ir_system_value value)
{
    const struct ir_instr load = {.io.sampling = IR_SAMPLING_CENTER};
    ir_ref parts[2];
    for (unsigned axis = 0; axis < 2; axis++)
        parts[axis] = value == IR_SYSTEM_VALUE_POINT_COORD
                          ? interpolate(lowering, &load, lowering->interface->varyings - 1, axis)
                          : sample_place(lowering, own_sample(lowering), axis);
    return ir_vec(lowering->b, 2, parts);
}

static ir_ref covered_samples(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    ir_ref coverage = lane_argument(b, INTEL_LANE_COVERAGE);
    return lowering->interface->per_sample ? ir_iand(b, coverage, ir_ishl(b, ir_imm32(b, 1), own_sample(lowering)))
                                           : coverage;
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

    switch (value) {
    case IR_SYSTEM_VALUE_VERTEX_INDEX:
        return ir_iadd(b, draw_value(lowering, VERTEX_ID), draw_value(lowering, FIRST_VERTEX));
    case IR_SYSTEM_VALUE_INSTANCE_INDEX:
        return ir_iadd(b, draw_value(lowering, INSTANCE_ID), draw_value(lowering, FIRST_INSTANCE));
    case IR_SYSTEM_VALUE_FIRST_VERTEX: return draw_value(lowering, FIRST_VERTEX);
    case IR_SYSTEM_VALUE_BASE_INSTANCE: return draw_value(lowering, FIRST_INSTANCE);
    case IR_SYSTEM_VALUE_VIEW_INDEX:
        return lowering->options->multiview && b->shader->info.stage == IR_STAGE_FRAGMENT
                   ? header_field(b, LAYER_SHIFT, LAYER_BITS)
                   : IR_KEEP;
    case IR_SYSTEM_VALUE_SAMPLE_ID: return own_sample(lowering);
    case IR_SYSTEM_VALUE_SAMPLE_MASK_IN: return covered_samples(lowering);
    case IR_SYSTEM_VALUE_FRAG_COORD: return fragment_coordinates(lowering);
    case IR_SYSTEM_VALUE_FRONT_FACE:
        return ir_ieq_imm(b, ir_iand_imm(b, pixel_header(b, FACING_DWORD), BACK_FACING), 0);
    case IR_SYSTEM_VALUE_LAYER: return header_field(b, LAYER_SHIFT, LAYER_BITS);
    case IR_SYSTEM_VALUE_HELPER_INVOCATION: return ir_inot(b, was_covered(b));
    case IR_SYSTEM_VALUE_SAMPLE_POSITION:
    case IR_SYSTEM_VALUE_POINT_COORD: return pair_of_coordinates(lowering, value);
    default: return IR_KEEP;
    }
}

static ir_ref difference(struct ir_builder *b, ir_ref x, unsigned later, unsigned earlier)
{
    ir_ref first = ir_quad_swizzle(b, x, later);
    return ir_fsub(b, first, ir_quad_swizzle(b, x, earlier));
}

static ir_ref fine_derivative(struct ir_builder *b, ir_ref x, unsigned axis)
{
    return axis ? difference(b, x, INTEL_QUAD(2, 3, 2, 3), INTEL_QUAD(0, 1, 0, 1))
                : difference(b, x, INTEL_QUAD(1, 1, 3, 3), INTEL_QUAD(0, 0, 2, 2));
}

/* At the start, where whole quads run. */
static void find_slopes(struct lowering *lowering)
{
    for (unsigned linear = 0; linear < 2; linear++)
        for (unsigned which = 0; which < 2; which++)
            for (unsigned axis = 0; axis < 2; axis++)
                lowering->slopes[linear][which][axis] = fine_derivative(
                    lowering->b, lane_argument(lowering->b, INTEL_LANE_BARYCENTRICS + 2 * linear * PLACES + which),
                    axis);
}

static ir_ref write_unless_helper(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    if (!lowering->interface->kills && !lowering->interface->runs_helpers)
        return IR_KEEP;
    unsigned count = instr->components != 0;
    ir_push_if(b, is_covered(lowering));
    ir_ref result = ir_emit(b, instr);
    ir_push_else(b, count, &result);
    result = count ? ir_undef(b, 1, instr->bit_size) : IR_REMOVE;
    ir_pop_if(b, count, &result);
    return result;
}

static ir_ref note_result(struct lowering *lowering, const struct ir_instr *instr)
{
    if (lowering->b->shader->info.stage != IR_STAGE_FRAGMENT)
        return IR_KEEP;
    if (instr->io.slot == IR_RESULT_COLOR && instr->io.component == 3)
        lowering->alpha = instr->src[IR_IO_VALUE];
    if (instr->io.slot != IR_RESULT_SAMPLE_MASK)
        return IR_KEEP;
    lowering->mask = instr->src[IR_IO_VALUE];
    return IR_REMOVE;
}

/* The hardware does not turn alpha into coverage for a shader that gives it a mask. */
static ir_ref final_mask(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    if (!lowering->options->alpha_to_coverage || !lowering->alpha)
        return lowering->mask;
    ir_ref count = ir_fadd_imm(b, ir_fmul_imm(b, ir_fsat(b, lowering->alpha), lowering->options->samples), 0.5);
    ir_ref samples = ir_f2u(b, 32, count);
    return ir_iand(b, lowering->mask, ir_inot(b, ir_ishl(b, ir_imm32(b, UINT32_MAX), samples)));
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
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE: return fine_derivative(b, instr->src[0], instr->op == IR_OP_DDY_FINE);
    case IR_OP_STORE_OUTPUT: return note_result(lowering, instr);
    case IR_OP_STORE_SSBO:
    case IR_OP_STORE_GLOBAL:
    case IR_OP_IMAGE_STORE:
    case IR_OP_SSBO_ATOMIC:
    case IR_OP_GLOBAL_ATOMIC:
    case IR_OP_IMAGE_ATOMIC: return write_unless_helper(lowering, instr);
    case IR_OP_IS_HELPER: return ir_inot(b, is_covered(lowering));
    case IR_OP_DEMOTE:
        ir_store_deref(b, ir_deref_var(b, lowering->covered),
                       ir_iand(b, is_covered(lowering), ir_inot(b, instr->src[0])), 1);
        return IR_REMOVE;
    default: return IR_KEEP;
    }
}

static bool moves_inputs(const struct ir_shader *shader)
{
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op == IR_OP_LOAD_INTERPOLATED_INPUT &&
            (instr->io.sampling == IR_SAMPLING_AT_OFFSET || instr->io.sampling == IR_SAMPLING_AT_SAMPLE))
            return true;
    }
    return false;
}

static void describe(const struct ir_shader *shader, const struct intel_compile_options *options,
                     struct intel_interface *interface)
{
    const struct ir_shader_info *info = &shader->info;
    interface->writes_memory = info->writes_memory;
    if (info->stage == IR_STAGE_VERTEX) {
        interface->attributes = info->inputs_read >> IR_ATTRIBUTE_GENERIC;
        intel_describe_vertices(info, options, interface);
        return;
    }
    interface->reads_point_coordinates = info->system_values_read[0] & BIT64(IR_SYSTEM_VALUE_POINT_COORD);
    interface->distance_varyings = info->inputs_read >> IR_SLOT_CLIP_DISTANCE & bit_mask(INTEL_SPECIAL_VARYINGS);
    interface->varyings = bit_count(interface->distance_varyings) +
                          log2_ceil((info->inputs_read >> IR_SLOT_GENERIC) + 1) + interface->reads_point_coordinates;
    interface->flat_varyings = info->flat_inputs >> IR_SLOT_GENERIC << bit_count(interface->distance_varyings);
    if (interface->distance_varyings & BIT(INTEL_PRIMITIVE_ID_VARYING))
        interface->flat_varyings |= BIT(intel_primitive_id_varying(interface));
    interface->primitive_rows = DIV_ROUND_UP(bit_count(options->primitive_slots), 2);
    interface->per_sample = options->samples > 1 && (options->per_sample || info->uses_sample_shading);
    interface->writes_stencil = info->outputs_written & BIT64(IR_RESULT_STENCIL) && !info->fragment.early_tests;
    interface->writes_mask = info->outputs_written & BIT64(IR_RESULT_SAMPLE_MASK);
    interface->kills = info->uses_demote;
    interface->writes_depth = info->outputs_written & BIT64(IR_RESULT_DEPTH) && !info->fragment.early_tests;
    interface->runs_helpers = info->uses_derivatives || info->uses_subgroups || moves_inputs(shader);
    interface->tests_early = info->fragment.early_tests;
}

bool intel_lower_graphics(struct ir_shader *shader, const struct intel_compile_options *options,
                          struct intel_interface *interface)
{
    describe(shader, options, interface);
    bool needs_slopes = interface->runs_helpers && moves_inputs(shader);
    if (bit_count(interface->attributes) > INTEL_MAX_ATTRIBUTES || interface->varyings > INTEL_MAX_VARYINGS)
        arena_fail(shader->arena, "the shader has more than %d attributes or %d locations of input",
                   INTEL_MAX_ATTRIBUTES, INTEL_MAX_VARYINGS);
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    struct lowering lowering = {b, interface, options};
    if (interface->kills)
        lowering.covered = ir_shader_add_variable(
            shader,
            &(struct ir_variable){"covered", ir_vector_type(shader->arena, IR_BASE_TYPE_BOOL, 1, 1), IR_MODE_LOCAL});
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    if (interface->kills)
        ir_store_deref(b, ir_deref_var(b, lowering.covered), was_covered(b), 1);
    if (needs_slopes)
        find_slopes(&lowering);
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
    if (lowering.mask)
        ir_store_output(b, IR_NONE, IR_NONE, final_mask(&lowering), IR_RESULT_SAMPLE_MASK, 0);
    /* One entry holds first a vertex's elements, which are read in pairs, and then its outputs. */
    interface->entry_slots = MAX(interface->vertex_slots, align_up(MAX(intel_vertex_elements(interface), 1), 2));
    if (options->multiview && shader->info.stage == IR_STAGE_VERTEX && !options->feeds_shader)
        ir_store_output(b, IR_NONE, IR_NONE, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_VIEW_INDEX), IR_SLOT_LAYER,
                        0);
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
