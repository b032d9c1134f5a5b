/* Where each stage finds its arguments, and the first instructions that it runs. */
#include "amd/compiler/select.h"
#include "amd/hw/registers.h"

/* A merged stage's SGPRs before its user data. */
enum { NGG_GROUP_INFO = 2, HULL_OFFCHIP_OFFSET = 2, NGG_OFFCHIP_OFFSET = 4, HULL_FACTOR_OFFSET = 4 };
enum { MERGED_WAVE_INFO = 3, MERGED_SCRATCH_OFFSET = 5, MERGED_USER_DATA = 8 };

/* The hardware fills whole groups of VGPRs, and a pixel shader must take some barycentrics. */
static uint32_t complete_lane_arguments(enum amd_stage stage, uint32_t used)
{
    if (stage != AMD_STAGE_PIXEL)
        return bit_mask(log2_floor(used | BIT(amd_first_vertex_vgpr(stage))) + 1);
    const uint32_t firsts = 0x55555555, barycentrics = bit_mask(amd_pixel_argument(AMD_PS_LINE_STIPPLE, 0));
    const bool divides = used & BIT(amd_pixel_argument(AMD_PS_W, 0));
    if (!(used & (divides ? bit_mask(amd_pixel_argument(AMD_PS_PULL_MODEL, 0)) : barycentrics)))
        used |= BIT(amd_pixel_argument(AMD_PS_PERSPECTIVE_CENTER, 0));
    const uint32_t pairs = (used | used >> 1) & firsts & barycentrics;
    return used | pairs | pairs << 1;
}

static unsigned sgpr_of(const struct amd_binary *binary, enum amd_stage stage, unsigned argument)
{
    if (!amd_is_merged_stage(stage))
        return bit_count(binary->arguments & bit_mask(argument));
    switch (argument) {
    case AMD_ARGUMENT_GROUP_INFO: return NGG_GROUP_INFO;
    case AMD_ARGUMENT_WAVE_INFO: return MERGED_WAVE_INFO;
    case AMD_ARGUMENT_OFFCHIP_OFFSET: return stage == AMD_STAGE_HULL ? HULL_OFFCHIP_OFFSET : NGG_OFFCHIP_OFFSET;
    case AMD_ARGUMENT_FACTOR_OFFSET: return HULL_FACTOR_OFFSET;
    default: return MERGED_USER_DATA + argument;
    }
}

static void start_pixel_shader(struct amd_selector *s, bool needs_covered_lanes)
{
    if (s->binary->pixel.inputs || s->binary->pixel.per_primitive || s->binary->pixel.has_point_coordinates)
        amd_emit(s, AMD_S_MOV_B32, amd_special(AMD_M0), &s->arguments[AMD_ARGUMENT_PRIMITIVES], 1, NULL);
    if (needs_covered_lanes)
        s->arguments[AMD_ARGUMENT_COVERED_LANES] =
            amd_scalar(s, AMD_S_MOV_B32, amd_special(s->binary->pixel.whole_quads ? AMD_VCC : AMD_EXEC));
    array_last(&s->base.program->code).flags |= MIR_EFFECT;
}

struct mir_operand amd_pointer_to(struct amd_selector *s, struct mir_operand low)
{
    return amd_gather(s, AMD_FILE_SCALAR, AMD_USES(low, mir_constant(s->options->address_high)));
}

static void define_pointers(struct amd_selector *s)
{
    const struct amd_user_data *plan = &s->binary->user_data;
    if (plan->upload)
        s->upload = amd_pointer_to(s, s->arguments[plan->upload]);
    for (unsigned set = 0; set < VK_MAX_SETS; set++)
        if (plan->sets[set])
            s->sets[set] = amd_pointer_to(s, s->arguments[plan->sets[set]]);
    for_each_bit (set, plan->uploaded_sets) {
        const struct mir_operand low = amd_temp(s, AMD_FILE_SCALAR, 1);
        amd_emit(s, AMD_S_LOAD_DWORD, low, AMD_USES(s->upload, amd_special(AMD_NULL)),
                 &(struct amd_attributes){.immediate = amd_uploaded_set_offset(s->options->layout, plan, set)});
        s->sets[set] = amd_pointer_to(s, low);
    }
}

void amd_define_arguments(struct amd_selector *s)
{
    struct amd_binary *binary = s->binary;
    const enum amd_stage stage = binary->stage;
    binary->lane_arguments = complete_lane_arguments(stage, binary->lane_arguments);
    binary->arguments |=
        bit_mask(binary->user_data.count) | (stage == AMD_STAGE_PIXEL ? BIT(AMD_ARGUMENT_PRIMITIVES) : 0);
    const bool needs_covered_lanes = binary->arguments & BIT(AMD_ARGUMENT_COVERED_LANES);
    binary->arguments &= ~BIT(AMD_ARGUMENT_COVERED_LANES);
    binary->scratch_address_sgpr = sgpr_of(binary, stage, AMD_SCRATCH_SGPR);
    binary->scratch_offset_sgpr = amd_is_merged_stage(stage) ? MERGED_SCRATCH_OFFSET : bit_count(binary->arguments);

    struct mir_instr *start = mir_append(s->base.program, MIR_FIRST_TARGET_OP + AMD_PSEUDO_START,
                                         bit_count(binary->arguments) + bit_count(binary->lane_arguments), 0);
    struct mir_operand *def = start->defs;
    start->flags = MIR_EFFECT;
    start->attr[0] = needs_covered_lanes;

    for_each_bit (index, binary->arguments) {
        s->arguments[index] = amd_temp(s, AMD_FILE_SCALAR, 1);
        *def++ = mir_fixed(s->arguments[index], sgpr_of(binary, stage, index));
    }
    for_each_bit (index, binary->lane_arguments) {
        s->lane_arguments[index] = amd_temp(s, AMD_FILE_VECTOR, 1);
        *def++ = mir_fixed(s->lane_arguments[index], bit_count(binary->lane_arguments & bit_mask(index)));
    }
    if (stage == AMD_STAGE_PIXEL)
        start_pixel_shader(s, needs_covered_lanes);
    define_pointers(s);
}
