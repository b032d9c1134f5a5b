/* The legacy stages, for transform feedback and for geometry shaders that emit too much for NGG.
 *
 * The vertex stage runs a vertex or evaluation shader by itself. After a geometry shader it only copies each vertex out
 * of the ring, to which that shader has written:
 *
 *     store_output slot, x              for each word of the stream:  store_global ring + place(word, vertex), x
 *     emit_vertex stream          =>    amd_message emit, stream
 *
 * A subgroup of the geometry stage is kept to the lower half of one wave, so its code is that for 32 lanes. */
#include "amd/compiler/lower.h"

enum { DWORD = sizeof(uint32_t), VGPR_RING_PLACE = 0, VGPR_PRIMITIVE_ID = 2, VERTEX_STEP = AMD_RING_LANES * DWORD };

struct emitter {
    struct amd_ring_layout layout;
    uint64_t inputs; /* slots */
    ir_ref ring, wave_id;
    ir_ref outputs[IR_SLOT_PATCH][IR_SLOT_WORDS], emitted[AMD_STREAMS]; /* derefs */
};

struct amd_ring_layout amd_lay_out_ring(const struct ir_shader *geometry)
{
    const struct ir_feedback *feedback = &geometry->info.feedback;
    struct amd_ring_layout layout = {{MAX(geometry->info.geometry.output_vertices, 1)}};
    array_for_each (instr, &geometry->main.code)
        if (instr->op == IR_OP_STORE_OUTPUT)
            layout.words[instr->io.slot][instr->io.component].is_written = true;

    unsigned total = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(feedback->words); i++) {
        struct amd_ring_word *word = &layout.words[i / IR_SLOT_WORDS][i % IR_SLOT_WORDS];
        word->stream = feedback->words[i].buffers ? feedback->streams[lowest_bit(feedback->words[i].buffers)] : 0;
        word->number = layout.size.words[word->stream];
        layout.size.words[word->stream] += word->is_written;
        total += word->is_written * layout.size.vertices;
    }
    if (total > AMD_MAX_EMITTED_WORDS || layout.size.vertices > AMD_MAX_CUT_VERTICES)
        arena_fail(geometry->arena, "a geometry shader emits at most %d components in %d vertices",
                   AMD_MAX_EMITTED_WORDS, AMD_MAX_CUT_VERTICES);
    return layout;
}

/* All vertices' first words come before their second ones. */
static uint32_t word_offset(const struct amd_ring_layout *layout, unsigned number)
{
    return number * layout->size.vertices * VERTEX_STEP;
}

/* The streams follow each other in the wave's part of the ring, and in each of them the groups of lanes. */
static ir_ref first_vertex_offset(struct ir_builder *b, const struct amd_ring_layout *layout, unsigned stream)
{
    uint32_t start = 0;
    for (unsigned i = 0; i < stream; i++)
        start += word_offset(layout, layout->size.words[i]) * (AMD_LEGACY_WAVE_SIZE / AMD_RING_LANES);
    ir_ref group = ir_ushr_imm(b, amd_lane_index(b), log2_floor(AMD_RING_LANES));
    ir_ref lane = ir_iadd(b, ir_imul_imm(b, group, word_offset(layout, layout->size.words[stream])),
                          ir_imul_imm(b, ir_iand_imm(b, amd_lane_index(b), AMD_RING_LANES - 1), DWORD));
    return ir_iadd_imm(b, lane, start);
}

static void emit_vertex(struct ir_builder *b, const struct emitter *emitter, unsigned stream)
{
    const struct amd_ring_layout *layout = &emitter->layout;
    ir_ref vertex = ir_load_deref(b, 1, 32, emitter->emitted[stream]);
    ir_push_if(b, ir_ult(b, vertex, ir_imm32(b, layout->size.vertices)));
    ir_ref offset = ir_iadd(b, first_vertex_offset(b, layout, stream), ir_imul_imm(b, vertex, VERTEX_STEP));
    for (unsigned slot = 0; slot < IR_SLOT_PATCH; slot++) {
        for (unsigned i = 0; i < IR_SLOT_WORDS; i++) {
            const struct amd_ring_word word = layout->words[slot][i];
            if (word.is_written && word.stream == stream)
                ir_store_global(b, emitter->ring, ir_iadd_imm(b, offset, word_offset(layout, word.number)),
                                ir_load_deref(b, 1, 32, emitter->outputs[slot][i]), DWORD, IR_ACCESS_COHERENT);
        }
    }
    ir_amd_message(b, emitter->wave_id, AMD_MESSAGE_GS | AMD_SET(MESSAGE, EMIT, 1) | AMD_SET(MESSAGE, STREAM, stream));
    ir_pop_if(b, 0, NULL);
    ir_store_deref(b, emitter->emitted[stream], ir_iadd_imm(b, vertex, 1), 1);
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct emitter *emitter = data;
    switch (instr->op) {
    case IR_OP_STORE_OUTPUT:
        ir_store_deref(b, emitter->outputs[instr->io.slot][instr->io.component], ir_u2u(b, 32, instr->src[IR_IO_VALUE]),
                       1);
        return IR_REMOVE;
    case IR_OP_EMIT_VERTEX: emit_vertex(b, emitter, instr->attr[0] % AMD_STREAMS); return IR_REMOVE;
    case IR_OP_END_PRIMITIVE:
        ir_amd_message(b, emitter->wave_id,
                       AMD_MESSAGE_GS | AMD_SET(MESSAGE, CUT, 1) | AMD_SET(MESSAGE, STREAM, instr->attr[0]));
        return IR_REMOVE;
    default: return amd_lower_geometry_input(b, instr, emitter->inputs);
    }
}

static void start_emitter(struct ir_builder *b, struct emitter *emitter, const struct amd_compile_options *options,
                          const struct amd_binary *binary)
{
    ir_ref low = ir_iadd(b, amd_argument(b, binary->user_data.rings[AMD_RING_EMITTED]),
                         amd_argument(b, AMD_ARGUMENT_GROUP_INFO));
    emitter->ring = ir_pack_64(b, low, ir_imm32(b, options->address_high));
    emitter->wave_id = AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_WAVE_INFO), MERGED_WAVE_INFO, GS_WAVE_ID);
    for (unsigned slot = 0; slot < IR_SLOT_PATCH; slot++)
        for (unsigned i = 0; i < IR_SLOT_WORDS; i++)
            if (emitter->layout.words[slot][i].is_written)
                emitter->outputs[slot][i] = amd_add_variable(b, "output");
    for (unsigned stream = 0; stream < AMD_STREAMS; stream++) {
        emitter->emitted[stream] = amd_add_variable(b, "emitted");
        ir_store_deref(b, emitter->emitted[stream], ir_imm32(b, 0), 1);
    }
}

/* The hardware looks at the limit on vertices only after it has taken all of a primitive's. */
static struct amd_subgroup_shape shape_subgroup(struct ir_shader *shader, bool after_tessellation)
{
    const struct ir_shader_info *info = &shader->info;
    const unsigned invocations = MAX(info->geometry.invocations, 1);
    if (invocations > AMD_WAVE_SIZE)
        arena_fail(shader->arena, "a geometry shader has at most %d invocations", AMD_WAVE_SIZE);
    shader->info.shared_size = AMD_WAVE_SIZE * bit_count(info->inputs_read) * AMD_SLOT_SIZE;
    return (struct amd_subgroup_shape){
        .stages = amd_feeding_stages(after_tessellation) | AMD_SET(VGT_SHADER_STAGES_EN, GS_EN, 1),
        .vertices_in = AMD_WAVE_SIZE + 1 - ir_primitive_vertices(info->geometry.input_primitive),
        .primitives_in = AMD_WAVE_SIZE / invocations,
        .threads_each = MAX(info->geometry.output_vertices, 1),
        .output = info->geometry.output_primitive,
        .invocations = invocations,
    };
}

bool amd_lower_legacy_geometry(struct ir_shader *shader, const struct amd_compile_options *options,
                               struct amd_binary *binary)
{
    struct emitter emitter = {amd_lay_out_ring(shader), shader->info.inputs_read};
    binary->emitted = emitter.layout.size;
    binary->subgroup = shape_subgroup(shader, options->merged->info.stage == IR_STAGE_TESS_EVAL);

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    start_emitter(b, &emitter, options, binary);
    amd_run_merged_shader(b, options, binary, emitter.inputs, NULL);
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    amd_rewrite_body(&rewrite, lower_instruction, &emitter);
    ir_pop_if(b, 0, NULL);
    ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_DEVICE, IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    ir_amd_message(b, emitter.wave_id, AMD_MESSAGE_GS_DONE);
    ir_rewrite_finish(&rewrite);
    return true;
}

static void copy_stream(struct ir_builder *b, unsigned stream, const struct amd_compile_options *options,
                        struct amd_binary *binary)
{
    const struct amd_ring_layout *layout = options->copied;
    ir_ref ring = amd_address_in(b, options, binary->user_data.rings[AMD_RING_EMITTED]);
    ir_ref offset = ir_imul_imm(b, amd_lane_argument(b, VGPR_RING_PLACE), DWORD);
    ir_ref outputs[IR_SLOT_PATCH][IR_SLOT_WORDS] = {{0}};
    for (unsigned slot = 0; slot < IR_SLOT_PATCH; slot++) {
        for (unsigned i = 0; i < IR_SLOT_WORDS; i++) {
            const struct amd_ring_word word = layout->words[slot][i];
            if (word.is_written && word.stream == stream)
                outputs[slot][i] =
                    ir_load_global(b, 1, 32, ring, ir_iadd_imm(b, offset, word_offset(layout, word.number)), DWORD,
                                   IR_ACCESS_COHERENT);
        }
    }
    amd_capture_vertex(b, outputs, stream, options, binary);
    if (stream == 0)
        amd_export_vertex(b, outputs, options->parameters, binary);
}

/* A wave has vertices of one stream. Without transform feedback, that is the first. */
static void copy_vertices(struct ir_builder *b, const struct amd_compile_options *options, struct amd_binary *binary)
{
    ir_ref own = binary->user_data.feedback
                     ? AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_STREAMOUT_INFO), STREAMOUT_INFO, STREAM)
                     : ir_imm32(b, 0);
    for (unsigned stream = 0; stream < AMD_STREAMS; stream++) {
        if (stream && !options->copied->size.words[stream])
            continue;
        ir_push_if(b, ir_ieq_imm(b, own, stream));
        copy_stream(b, stream, options, binary);
        ir_pop_if(b, 0, NULL);
    }
    binary->subgroup.stages = AMD_SET(VGT_SHADER_STAGES_EN, VS_EN, AMD_VS_FROM_RING);
}

static void shade_vertices(struct ir_rewrite *rewrite, const struct amd_compile_options *options,
                           struct amd_binary *binary)
{
    struct ir_builder *b = &rewrite->b;
    ir_ref outputs[IR_SLOT_PATCH][IR_SLOT_WORDS] = {{0}};
    binary->subgroup.output = amd_output_primitive(&b->shader->info);
    if (b->shader->info.stage == IR_STAGE_TESS_EVAL) {
        binary->arguments |= BIT(AMD_ARGUMENT_OFFCHIP_OFFSET);
        binary->subgroup.stages = (amd_feeding_stages(true) & ~AMD_SET(VGT_SHADER_STAGES_EN, ES_EN, -1)) |
                                  AMD_SET(VGT_SHADER_STAGES_EN, VS_EN, AMD_VS_FROM_TESSELLATOR);
    } else if (options->parameters & BIT64(IR_SLOT_PRIMITIVE_ID)) {
        outputs[IR_SLOT_PRIMITIVE_ID][0] = amd_lane_argument(b, VGPR_PRIMITIVE_ID);
    }
    amd_run_vertex_shader(rewrite, options, binary, outputs);
    amd_capture_vertex(b, outputs, 0, options, binary);
    amd_export_vertex(b, outputs, options->parameters, binary);
}

bool amd_lower_legacy_vertex(struct ir_shader *shader, const struct amd_compile_options *options,
                             struct amd_binary *binary)
{
    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    if (binary->user_data.feedback)
        amd_plan_capture(&shader->info.feedback, binary);
    if (options->copied)
        copy_vertices(&rewrite.b, options, binary);
    else
        shade_vertices(&rewrite, options, binary);
    ir_rewrite_finish(&rewrite);
    return true;
}
