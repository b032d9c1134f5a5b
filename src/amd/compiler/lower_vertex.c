/* Makes a vertex or evaluation shader the NGG stage. It gets primitives and the vertices that they use, a lane each:
 *
 *     if this is the first wave:     announce how many of both there are
 *     if the lane has a primitive:   export it as it came
 *     if the lane has a vertex:      fetch attributes, run the shader, export its outputs
 */
#include "amd/compiler/lower.h"

enum { VGPR_PRIMITIVE = 0, VGPR_PRIMITIVE_ID = 2, INSTANCE_AFTER_VERTEX = 3, DISTANCES = 8, VIEWPORT_SHIFT = 16 };

struct vertex_stage {
    const struct amd_compile_options *options;
    const struct amd_binary *binary;
    ir_ref (*outputs)[IR_SLOT_WORDS];
};

static ir_ref draw_value(struct ir_builder *b, const struct vertex_stage *stage, enum amd_draw_value value)
{
    return amd_argument(b, stage->binary->user_data.draw + value);
}

static ir_ref vertex_index(struct ir_builder *b, const struct vertex_stage *stage)
{
    return ir_iadd(b, amd_lane_argument(b, amd_first_vertex_vgpr(stage->binary->stage)),
                   draw_value(b, stage, AMD_DRAW_FIRST_VERTEX));
}

static ir_ref instance_index(struct ir_builder *b, const struct vertex_stage *stage, uint32_t divisor)
{
    const unsigned vgpr = amd_first_vertex_vgpr(stage->binary->stage) + INSTANCE_AFTER_VERTEX;
    ir_ref instance = divisor ? ir_udiv(b, amd_lane_argument(b, vgpr), ir_imm32(b, divisor)) : ir_imm32(b, 0);
    return ir_iadd(b, instance, draw_value(b, stage, AMD_DRAW_FIRST_INSTANCE));
}

/* Division is slow, and rarely wanted. */
static ir_ref dynamic_index(struct ir_builder *b, const struct vertex_stage *stage, ir_ref divisor)
{
    ir_ref instance = amd_lane_argument(b, amd_first_vertex_vgpr(stage->binary->stage) + INSTANCE_AFTER_VERTEX);
    ir_push_if(b, ir_ult(b, ir_imm32(b, 1), divisor));
    ir_ref quotient = ir_udiv(b, instance, divisor);
    ir_push_else(b, 1, &quotient);
    ir_pop_if(b, 1, &instance);
    return ir_bcsel(b, ir_ieq_imm(b, divisor, AMD_PER_VERTEX), vertex_index(b, stage),
                    ir_iadd(b, instance, draw_value(b, stage, AMD_DRAW_FIRST_INSTANCE)));
}

static ir_ref attribute_table(struct ir_builder *b, const struct vertex_stage *stage)
{
    return amd_address_in(b, stage->options, stage->binary->user_data.vertex_buffers);
}

static ir_ref attribute_index(struct ir_builder *b, const struct vertex_stage *stage, unsigned location)
{
    const struct vk_vertex_input_state *input = &stage->options->state->vertex_input;
    const uint32_t attributes = stage->binary->vertex.attributes, binding = input->attributes[location].binding;
    if (!(stage->options->dynamic_groups & VK_DIRTY_VERTEX_INPUT))
        return input->instanced_mask & BIT(binding) ? instance_index(b, stage, input->divisors[binding])
                                                    : vertex_index(b, stage);
    const uint32_t offset = bit_count(attributes) * AMD_BUFFER_DESCRIPTOR_SIZE +
                            bit_count(attributes & bit_mask(location)) * sizeof(uint32_t);
    return dynamic_index(b, stage,
                         ir_load_global(b, 1, 32, attribute_table(b, stage), ir_imm32(b, offset), sizeof(uint32_t),
                                        IR_ACCESS_CONSTANT | IR_ACCESS_SPECULATE));
}

static ir_ref load_attribute(struct ir_builder *b, const struct ir_instr *instr, const struct vertex_stage *stage)
{
    const unsigned location = instr->io.slot - IR_ATTRIBUTE_GENERIC;
    const uint32_t attributes = stage->binary->vertex.attributes;
    if (!(attributes & BIT(location)))
        return ir_imm(b, instr->bit_size, 0);
    ir_ref index = attribute_index(b, stage, location);
    return ir_extract(
        b, ir_amd_load_vertex(b, attribute_table(b, stage), index, bit_count(attributes & bit_mask(location))),
        instr->io.component);
}

static ir_ref lower_input(struct ir_builder *b, const struct ir_instr *instr, const struct vertex_stage *stage)
{
    if (instr->op == IR_OP_LOAD_INPUT)
        return load_attribute(b, instr, stage);
    switch (amd_system_value_of(instr)) {
    case IR_SYSTEM_VALUE_VERTEX_INDEX: return vertex_index(b, stage);
    case IR_SYSTEM_VALUE_INSTANCE_INDEX: return instance_index(b, stage, 1);
    case IR_SYSTEM_VALUE_FIRST_VERTEX: return draw_value(b, stage, AMD_DRAW_FIRST_VERTEX);
    case IR_SYSTEM_VALUE_BASE_INSTANCE: return draw_value(b, stage, AMD_DRAW_FIRST_INSTANCE);
    case IR_SYSTEM_VALUE_DRAW_INDEX: return draw_value(b, stage, AMD_DRAW_INDEX);
    default: return IR_KEEP;
    }
}

ir_ref amd_lower_vertex_input(struct ir_builder *b, const struct ir_instr *instr, enum ir_stage stage,
                              const struct amd_compile_options *options, const struct amd_binary *binary)
{
    return stage == IR_STAGE_TESS_EVAL ? amd_lower_evaluation_input(b, instr, options, binary)
                                       : lower_input(b, instr, &(struct vertex_stage){options, binary});
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct vertex_stage *stage = data;
    if (instr->op != IR_OP_STORE_OUTPUT)
        return amd_lower_vertex_input(b, instr, b->shader->info.stage, stage->options, stage->binary);
    stage->outputs[instr->io.slot][instr->io.component] = instr->src[IR_IO_VALUE];
    return IR_REMOVE;
}

void amd_run_vertex_shader(struct ir_rewrite *rewrite, const struct amd_compile_options *options,
                           const struct amd_binary *binary, ir_ref (*outputs)[IR_SLOT_WORDS])
{
    amd_rewrite_body(rewrite, lower_instruction, &(struct vertex_stage){options, binary, outputs});
    if (rewrite->b.shader->info.stage == IR_STAGE_TESS_EVAL)
        outputs[IR_SLOT_PRIMITIVE_ID][0] = amd_evaluated_patch_id(&rewrite->b, binary->stage);
}

/* Point size, layer and viewport share a vector. Returns its bits of PA_CL_VS_OUT_CNTL. */
static uint32_t gather_misc(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], ir_ref misc[IR_SLOT_WORDS])
{
    ir_ref size = outputs[IR_SLOT_POINT_SIZE][0], viewport = outputs[IR_SLOT_VIEWPORT][0];
    ir_ref layer = outputs[IR_SLOT_LAYER][0];
    misc[0] = size;
    misc[2] = viewport ? ir_ior(b, layer ?: ir_imm32(b, 0), ir_ishl_imm(b, viewport, VIEWPORT_SHIFT)) : layer;
    return AMD_SET(PA_CL_VS_OUT_CNTL, USE_VTX_POINT_SIZE, size != IR_NONE) |
           AMD_SET(PA_CL_VS_OUT_CNTL, USE_VTX_RENDER_TARGET_INDX, layer != IR_NONE) |
           AMD_SET(PA_CL_VS_OUT_CNTL, USE_VTX_VIEWPORT_INDX, viewport != IR_NONE) |
           AMD_SET(PA_CL_VS_OUT_CNTL, VS_OUT_MISC_VEC_ENA, size || misc[2]);
}

/* Clip and cull distances share two vectors. A vertex is culled by its clip distances too. */
static uint32_t gather_distances(ir_ref (*outputs)[IR_SLOT_WORDS], ir_ref (*vectors)[IR_SLOT_WORDS])
{
    unsigned count = 0, clip_count = 0;
    for (unsigned i = 0; i < 2 * DISTANCES && count < DISTANCES; i++) {
        ir_ref distance = outputs[IR_SLOT_CLIP_DISTANCE + i / IR_SLOT_WORDS][i % IR_SLOT_WORDS];
        vectors[count / IR_SLOT_WORDS][count % IR_SLOT_WORDS] = distance;
        count += distance != IR_NONE;
        clip_count = i < DISTANCES ? count : clip_count;
    }
    return AMD_SET(PA_CL_VS_OUT_CNTL, CLIP_DIST_ENA, bit_mask(clip_count)) |
           AMD_SET(PA_CL_VS_OUT_CNTL, CULL_DIST_ENA, bit_mask(count)) |
           AMD_SET(PA_CL_VS_OUT_CNTL, VS_OUT_CCDIST0_VEC_ENA, count > 0) |
           AMD_SET(PA_CL_VS_OUT_CNTL, VS_OUT_CCDIST1_VEC_ENA, count > IR_SLOT_WORDS);
}

static bool is_written(const ir_ref vector[IR_SLOT_WORDS])
{
    return vector[0] || vector[1] || vector[2] || vector[3];
}

void amd_export_vertex(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], uint64_t parameters,
                       struct amd_binary *binary)
{
    struct amd_vertex_outputs *info = &binary->vertex;
    if (binary->user_data.view)
        outputs[IR_SLOT_LAYER][0] = amd_argument(b, binary->user_data.view);

    ir_ref positions[4][IR_SLOT_WORDS] = {{0}};
    for (unsigned i = 0; i < IR_SLOT_WORDS; i++)
        positions[0][i] = outputs[IR_SLOT_POSITION][i] ?: ir_immf(b, i == 3);
    info->control = gather_misc(b, outputs, positions[1]) | gather_distances(outputs, &positions[2]);
    for (unsigned i = 0; i < ARRAY_SIZE(positions); i++)
        info->positions += is_written(positions[i]);
    info->control |= AMD_SET(PA_CL_VS_OUT_CNTL, VS_OUT_MISC_SIDE_BUS_ENA, info->positions > 1);

    /* Rasterising may begin with the last position, and pixel shaders must see what this one stored. */
    if (b->shader->info.writes_memory)
        ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_DEVICE, IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    for (unsigned i = 0, next = 0; i < ARRAY_SIZE(positions); i++) {
        const ir_ref *vector = positions[i];
        if (is_written(vector)) {
            ir_amd_export(b, vector[0], vector[1], vector[2], vector[3], AMD_EXPORT_POS0 + next, false,
                          next + 1 == info->positions);
            next++;
        }
    }
    for_each_bit (slot, parameters) {
        const ir_ref *vector = outputs[slot];
        ir_amd_export(b, is_written(vector) ? vector[0] : ir_imm32(b, 0), vector[1], vector[2], vector[3],
                      AMD_EXPORT_PARAM0 + info->parameters++, false, false);
    }
}

uint32_t amd_feeding_stages(bool tessellates)
{
    if (!tessellates)
        return AMD_SET(VGT_SHADER_STAGES_EN, ES_EN, AMD_ES_FROM_VERTICES);
    return AMD_SET(VGT_SHADER_STAGES_EN, ES_EN, AMD_ES_FROM_TESSELLATOR) | AMD_SET(VGT_SHADER_STAGES_EN, LS_EN, 1) |
           AMD_SET(VGT_SHADER_STAGES_EN, HS_EN, 1) | AMD_SET(VGT_SHADER_STAGES_EN, DYNAMIC_HS, 1) |
           AMD_SET(VGT_SHADER_STAGES_EN, HS_W32_EN, 1);
}

void amd_allocate_whole_subgroup(struct ir_builder *b)
{
    ir_ref group = amd_argument(b, AMD_ARGUMENT_GROUP_INFO), wave = amd_argument(b, AMD_ARGUMENT_WAVE_INFO);
    ir_push_if(b, ir_ieq_imm(b, AMD_IR_FIELD(b, wave, MERGED_WAVE_INFO, WAVE_INDEX), 0));
    ir_amd_message(
        b,
        ir_ior(b, AMD_IR_FIELD(b, group, GS_TG_INFO, VERTICES),
               ir_ishl_imm(b, AMD_IR_FIELD(b, group, GS_TG_INFO, PRIMITIVES), AMD_FIELD_LOW(GS_ALLOC_REQ, PRIMITIVES))),
        AMD_MESSAGE_GS_ALLOC_REQ);
    ir_pop_if(b, 0, NULL);
}

enum ir_primitive amd_output_primitive(const struct ir_shader_info *info)
{
    if (info->stage != IR_STAGE_TESS_EVAL)
        return IR_PRIMITIVE_NONE;
    return info->tess.point_mode                        ? IR_PRIMITIVE_POINTS
           : info->tess.domain == IR_PRIMITIVE_ISOLINES ? IR_PRIMITIVE_LINES
                                                        : IR_PRIMITIVE_TRIANGLES;
}

/* Vertices are shared, so a primitive's id is a parameter of its own. Those come after the vertices' parameters. */
static void export_primitive_id(struct ir_builder *b, const struct amd_compile_options *options,
                                struct amd_binary *binary)
{
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    ir_amd_export(b, amd_lane_argument(b, VGPR_PRIMITIVE_ID), IR_NONE, IR_NONE, IR_NONE,
                  AMD_EXPORT_PARAM0 + bit_count(options->parameters) - 1, false, false);
    ir_pop_if(b, 0, NULL);
    binary->vertex.primitive_parameters = 1;
}

bool amd_lower_vertex(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    const bool tessellates = shader->info.stage == IR_STAGE_TESS_EVAL;
    ir_ref outputs[IR_SLOT_PATCH][IR_SLOT_WORDS] = {{0}};

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    binary->subgroup = (struct amd_subgroup_shape){amd_feeding_stages(tessellates) |
                                                       AMD_SET(VGT_SHADER_STAGES_EN, PRIMGEN_PASSTHRU_EN, 1),
                                                   AMD_SUBGROUP_SIZE,
                                                   AMD_SUBGROUP_SIZE,
                                                   AMD_SUBGROUP_SIZE,
                                                   .primitives_each = 1,
                                                   .output = amd_output_primitive(&shader->info),
                                                   .numbers_primitives = options->per_primitive};
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    amd_allocate_whole_subgroup(b);
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    ir_amd_export(b, amd_lane_argument(b, VGPR_PRIMITIVE), IR_NONE, IR_NONE, IR_NONE, AMD_EXPORT_PRIM, false, true);
    ir_pop_if(b, 0, NULL);
    ir_push_if(b, AMD_IS_LANE_OF(b, FIRST_LANES));
    amd_run_vertex_shader(&rewrite, options, binary, outputs);
    amd_export_vertex(b, outputs, options->parameters & ~options->per_primitive, binary);
    ir_pop_if(b, 0, NULL);
    if (options->per_primitive)
        export_primitive_id(b, options, binary);
    ir_rewrite_finish(&rewrite);
    return true;
}
