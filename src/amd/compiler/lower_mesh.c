/* Makes a mesh shader the NGG stage. A lane can export one vertex and one primitive, so the workgroup has as many
 * lanes as the most of invocations, vertices and primitives:
 *
 *     the first lane tells the other waves which workgroup this is
 *     if the lane is an invocation:  run the shader; the first wave then announces the counts
 *     barrier
 *     if the lane has a primitive:   export it
 *     if the lane has a vertex:      export it
 *
 * An output that each invocation has only at its own index stays in a register. Any other word is a row in LDS,
 * or in memory once that is full.
 */
#include "amd/compiler/lower.h"
#include "compiler/passes/link.h"

enum {
    VGPR_WORKGROUP = 5,
    DWORD = sizeof(uint32_t),
    SLOTS = IR_SLOT_PATCH,
    CORNER_BITS = AMD_FIELD_LOW(PRIMITIVE, INDEX1)
};

/* The words of LDS that the waves talk through. */
enum header { HEADER_WORKGROUP, HEADER_RUNNING_WAVES, HEADER_VERTICES, HEADER_PRIMITIVES, HEADER_WORDS };

struct mesh_stage {
    struct amd_mesh_context context;
    const struct ir_shader_info *info;
    struct amd_binary *binary;
    unsigned invocations, waves, shader_waves; /* the last are those with invocations */
    bool counts_waves;
    uint64_t per_primitive, in_rows; /* slots */
    uint64_t continued;              /* those of an array that goes on in the next */
    uint8_t used_words[SLOTS];
    uint32_t lds_size, header, rows[SLOTS][IR_SLOT_WORDS]; /* in bytes */
    ir_ref variables[SLOTS][IR_SLOT_WORDS], counts[2];
    ir_ref wave, thread, overflow;
};

static void survey_outputs(struct mesh_stage *stage, const struct ir_shader *shader)
{
    stage->per_primitive = amd_per_primitive_slots(&shader->info);
    array_for_each (instr, &shader->main.code) {
        if ((instr->op != IR_OP_STORE_OUTPUT && instr->op != IR_OP_LOAD_OUTPUT) || !instr->src[IR_IO_VERTEX] ||
            instr->io.slot >= SLOTS)
            continue;
        const struct ir_instr *item = &shader->main.code.items[instr->src[IR_IO_VERTEX]];
        const bool is_own =
            item->op == IR_OP_LOAD_SYSTEM_VALUE && item->attr[0] == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX;
        const unsigned end = MIN(instr->io.slot + ir_io_slot_count(shader, instr), SLOTS);
        for (unsigned slot = instr->io.slot; slot < end; slot++) {
            stage->used_words[slot] |= instr->src[IR_IO_OFFSET] ? bit_mask(IR_SLOT_WORDS) : BIT(instr->io.component);
            stage->continued |= slot + 1 < end ? BIT64(slot) : 0;
            stage->in_rows |= !is_own || instr->src[IR_IO_OFFSET] ? BIT64(slot) : 0;
        }
    }
}

static unsigned items_of(const struct mesh_stage *stage, unsigned slot)
{
    return stage->per_primitive & BIT64(slot) ? stage->info->mesh.max_primitives : stage->info->mesh.max_vertices;
}

/* Rows are counted from the start of LDS. Those from the first array on that does not fit are in the overflow ring. */
static uint32_t place_rows(struct mesh_stage *stage)
{
    stage->header = align_up(stage->info->shared_size, HEADER_WORDS * DWORD);
    uint32_t end = stage->lds_size = stage->header + HEADER_WORDS * DWORD;
    for_each_bit (slot, stage->in_rows) {
        for_each_bit (word, stage->used_words[slot]) {
            stage->rows[slot][word] = end;
            end += items_of(stage, slot) * DWORD;
        }
        if (end <= AMD_MAX_NGG_LDS_SIZE && !(stage->continued & BIT64(slot)))
            stage->lds_size = end;
    }
    return end - stage->lds_size;
}

bool amd_mesh_overflows(const struct ir_shader *shader)
{
    struct mesh_stage stage = {.info = &shader->info};
    survey_outputs(&stage, shader);
    return place_rows(&stage) != 0;
}

static void place_outputs(struct ir_builder *b, struct mesh_stage *stage)
{
    if (place_rows(stage) > AMD_OVERFLOW_ENTRY_SIZE || stage->lds_size > AMD_MAX_NGG_LDS_SIZE)
        arena_fail(b->shader->arena, "the mesh shader has too much shared memory or too many outputs");
    b->shader->info.shared_size = stage->lds_size;
    for_each_bit (slot, ~stage->in_rows)
        for_each_bit (word, stage->used_words[slot])
            stage->variables[slot][word] = amd_add_variable(b, "output");
    if (!stage->context.plan->rings[AMD_RING_OVERFLOW])
        return;
    ir_ref entry = ir_iand_imm(b, AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_GROUP_INFO), GS_TG_INFO, ORDERED_ID),
                               AMD_OVERFLOW_ENTRIES - 1);
    ir_ref low = ir_iadd(b, amd_argument(b, stage->context.plan->rings[AMD_RING_OVERFLOW]),
                         ir_imul_imm(b, entry, AMD_OVERFLOW_ENTRY_SIZE));
    stage->overflow = ir_pack_64(b, low, ir_imm32(b, stage->context.options->address_high));
}

static bool is_in_lds(const struct mesh_stage *stage, unsigned slot, unsigned word)
{
    return stage->rows[slot][word] < stage->lds_size;
}

/* What a barrier must order for outputs. */
static uint32_t output_semantics(const struct mesh_stage *stage)
{
    return IR_SEMANTICS_SHARED | (stage->overflow ? IR_SEMANTICS_BUFFER : 0);
}

static void output_barrier(struct ir_builder *b, const struct mesh_stage *stage)
{
    ir_barrier(b, IR_SCOPE_WORKGROUP, stage->overflow ? IR_SCOPE_DEVICE : IR_SCOPE_WORKGROUP,
               IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE | output_semantics(stage));
}

static ir_ref row_offset(struct ir_builder *b, const struct mesh_stage *stage, unsigned slot, unsigned word,
                         ir_ref item)
{
    return ir_iadd_imm(b, ir_imul_imm(b, item, DWORD),
                       stage->rows[slot][word] - (is_in_lds(stage, slot, word) ? 0 : stage->lds_size));
}

/* IR_NONE if the shader never touches the word. */
static ir_ref load_word(struct ir_builder *b, const struct mesh_stage *stage, unsigned slot, unsigned word, ir_ref item)
{
    if (!(stage->used_words[slot] & BIT(word)))
        return IR_NONE;
    if (stage->variables[slot][word])
        return ir_load_deref(b, 1, 32, stage->variables[slot][word]);
    if (!is_in_lds(stage, slot, word))
        return ir_load_global(b, 1, 32, stage->overflow, row_offset(b, stage, slot, word, item), DWORD,
                              IR_ACCESS_COHERENT);
    return ir_load_shared(b, 1, 32, row_offset(b, stage, slot, word, item), DWORD, 0);
}

static void store_word(struct ir_builder *b, const struct mesh_stage *stage, unsigned slot, unsigned word, ir_ref item,
                       ir_ref value)
{
    if (stage->variables[slot][word])
        ir_store_deref(b, stage->variables[slot][word], value, 1);
    else if (!is_in_lds(stage, slot, word))
        ir_store_global(b, stage->overflow, row_offset(b, stage, slot, word, item), value, DWORD, IR_ACCESS_COHERENT);
    else
        ir_store_shared(b, row_offset(b, stage, slot, word, item), value, DWORD, 0);
}

/* The slots of an array have all their rows, one after the other. */
static ir_ref lower_output(struct ir_builder *b, const struct ir_instr *instr, const struct mesh_stage *stage)
{
    const unsigned slot = instr->io.slot, word = instr->io.component;
    ir_ref item = instr->src[IR_IO_VERTEX];
    if (!item || slot >= SLOTS)
        return instr->components ? ir_undef(b, 1, instr->bit_size) : IR_REMOVE;
    if (instr->src[IR_IO_OFFSET])
        item =
            ir_iadd(b, item, ir_imul_imm(b, instr->src[IR_IO_OFFSET], (uint64_t)IR_SLOT_WORDS * items_of(stage, slot)));
    if (instr->op == IR_OP_LOAD_OUTPUT) {
        ir_ref value = load_word(b, stage, slot, word, item);
        return instr->bit_size == 1 ? ir_ine_imm(b, value, 0) : ir_u2u(b, instr->bit_size, value);
    }
    ir_ref value = instr->src[IR_IO_VALUE];
    store_word(b, stage, slot, word, item,
               ir_get(b, value)->bit_size == 1 ? ir_b2i(b, 32, value) : ir_u2u(b, 32, value));
    return IR_REMOVE;
}

static ir_ref lower_barrier(struct ir_builder *b, const struct ir_instr *instr, const struct mesh_stage *stage)
{
    const enum ir_scope widest = stage->shader_waves > 1 ? IR_SCOPE_WORKGROUP : IR_SCOPE_SUBGROUP;
    const uint32_t semantics = instr->barrier.semantics;
    ir_barrier(b, MIN(instr->barrier.execution, widest), instr->barrier.memory,
               semantics | (semantics & IR_SEMANTICS_OUTPUT ? output_semantics(stage) : 0));
    return IR_REMOVE;
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct mesh_stage *stage = data;
    switch (instr->op) {
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT: return lower_output(b, instr, stage);
    case IR_OP_BARRIER: return lower_barrier(b, instr, stage);
    case IR_OP_SET_MESH_OUTPUTS:
        for (unsigned i = 0; i < 2; i++)
            ir_store_deref(b, stage->counts[i], instr->src[i], 1);
        return IR_REMOVE;
    case IR_OP_LOAD_SYSTEM_VALUE:
        if (instr->attr[0] == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX)
            return stage->thread;
        if (instr->attr[0] == IR_SYSTEM_VALUE_SUBGROUP_ID)
            return stage->wave;
        break;
    default: break;
    }
    return amd_lower_mesh_common(b, instr, &stage->context);
}

static ir_ref load_header(struct ir_builder *b, const struct mesh_stage *stage, enum header word)
{
    return ir_read_first_invocation(b, ir_load_shared(b, 1, 32, ir_imm32(b, stage->header + word * DWORD), DWORD, 0));
}

static void store_header(struct ir_builder *b, const struct mesh_stage *stage, enum header word, ir_ref value)
{
    ir_store_shared(b, ir_imm32(b, stage->header + word * DWORD), value, DWORD, 0);
}

/* Only the first lane of the first wave is given the workgroup's index, as its vertex. Returns that. */
static ir_ref start_workgroup(struct ir_builder *b, const struct mesh_stage *stage)
{
    const bool shares_index =
        stage->shader_waves > 1 && bitset_test(stage->info->system_values_read, IR_SYSTEM_VALUE_WORKGROUP_ID);
    ir_ref index = ir_read_first_invocation(b, amd_lane_argument(b, VGPR_WORKGROUP));
    for (unsigned i = 0; i < 2; i++)
        ir_store_deref(b, stage->counts[i], ir_imm32(b, 0), 1);
    if (stage->used_words[IR_SLOT_CULL_PRIMITIVE]) {
        ir_ref last = ir_imm32(b, MAX(stage->info->mesh.max_primitives, 1) - 1);
        store_word(b, stage, IR_SLOT_CULL_PRIMITIVE, 0, ir_umin(b, stage->thread, last), ir_imm32(b, 0));
    }
    if (shares_index || stage->counts_waves) {
        ir_push_if(b, ir_ieq_imm(b, stage->wave, 0));
        store_header(b, stage, HEADER_WORKGROUP, index);
        store_header(b, stage, HEADER_RUNNING_WAVES, ir_imm32(b, stage->shader_waves));
        ir_pop_if(b, 0, NULL);
    }
    if (shares_index || stage->counts_waves || stage->in_rows & BIT64(IR_SLOT_CULL_PRIMITIVE))
        output_barrier(b, stage);
    return shares_index ? load_header(b, stage, HEADER_WORKGROUP) : index;
}

static void find_workgroup(struct ir_builder *b, struct mesh_stage *stage, ir_ref index)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        ir_ref size = amd_argument(b, stage->binary->user_data.grid + axis);
        ir_ref rest = stage->info->mesh.nv ? ir_imm32(b, 0) : ir_udiv(b, index, size);
        stage->context.workgroup[axis] = ir_isub(b, index, ir_imul(b, rest, size));
        index = rest;
    }
    stage->context.workgroup[2] = index;
}

/* The first invocation's counts are the ones that matter. Without vertices there are no primitives, and the reverse. */
static void read_counts(struct ir_builder *b, const struct mesh_stage *stage, ir_ref counts[2])
{
    const unsigned limits[2] = {stage->info->mesh.max_vertices, stage->info->mesh.max_primitives};
    for (unsigned i = 0; i < 2; i++)
        counts[i] =
            ir_umin(b, ir_read_first_invocation(b, ir_load_deref(b, 1, 32, stage->counts[i])), ir_imm32(b, limits[i]));
    ir_ref is_empty = ir_ieq_imm(b, ir_umin(b, counts[0], counts[1]), 0);
    for (unsigned i = 0; i < 2; i++)
        counts[i] = ir_bcsel(b, is_empty, ir_imm32(b, 0), counts[i]);
}

static void announce_counts(struct ir_builder *b, const struct mesh_stage *stage, ir_ref counts[2])
{
    read_counts(b, stage, counts);
    ir_push_if(b, ir_ieq_imm(b, stage->wave, 0));
    ir_amd_message(b, ir_ior(b, counts[0], ir_ishl_imm(b, counts[1], AMD_FIELD_LOW(GS_ALLOC_REQ, PRIMITIVES))),
                   AMD_MESSAGE_GS_ALLOC_REQ);
    for (unsigned i = 0; i < 2 && stage->waves > 1; i++)
        store_header(b, stage, HEADER_VERTICES + i, counts[i]);
    ir_pop_if(b, 0, NULL);
}

/* A barrier waits for all waves, so those without invocations keep coming to barriers until the others are done. */
static void wait_for_shader_waves(struct ir_builder *b, const struct mesh_stage *stage, ir_ref has_invocations)
{
    ir_push_if(b, has_invocations);
    ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_WORKGROUP, IR_SEMANTICS_RELEASE | IR_SEMANTICS_SHARED);
    ir_push_if(b, ir_ieq_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION), 0));
    ir_shared_atomic(b, ir_imm32(b, stage->header + HEADER_RUNNING_WAVES * DWORD), ir_imm32(b, UINT32_MAX), IR_NONE,
                     DWORD, 0, IR_ATOMIC_ADD);
    ir_pop_if(b, 0, NULL);
    ir_pop_if(b, 0, NULL);
    ir_push_loop(b, 0, NULL);
    output_barrier(b, stage);
    ir_break_if(b, ir_ieq_imm(b, load_header(b, stage, HEADER_RUNNING_WAVES), 0), 0, NULL);
    ir_pop_loop(b, 0, NULL, NULL);
}

/* The indices of a culled primitive may be anything, but must not spill into each other. */
static void export_primitive(struct ir_builder *b, const struct mesh_stage *stage, ir_ref vertex_count)
{
    ir_ref culled = load_word(b, stage, IR_SLOT_CULL_PRIMITIVE, 0, stage->thread), payload = IR_NONE;
    ir_ref packed = culled ? ir_ishl_imm(b, culled, AMD_FIELD_LOW(PRIMITIVE, CULLED)) : ir_imm32(b, 0);
    for (unsigned corner = 0; corner < ir_primitive_vertices(stage->info->mesh.output_primitive); corner++) {
        ir_ref index = load_word(b, stage, IR_SLOT_PRIMITIVE_INDICES, corner, stage->thread) ?: ir_imm32(b, 0);
        index = ir_umin(b, index, ir_iadd_imm(b, vertex_count, UINT32_MAX));
        packed = ir_ior(b, packed, ir_ishl_imm(b, index, corner * CORNER_BITS));
    }
    ir_ref layer = stage->context.plan->view ? IR_NONE : load_word(b, stage, IR_SLOT_LAYER, 0, stage->thread);
    ir_ref viewport = load_word(b, stage, IR_SLOT_VIEWPORT, 0, stage->thread);
    if (layer || viewport)
        payload = ir_ior(b, ir_ishl_imm(b, layer ?: ir_imm32(b, 0), AMD_FIELD_LOW(PRIMITIVE_PAYLOAD, LAYER)),
                         ir_ishl_imm(b, viewport ?: ir_imm32(b, 0), AMD_FIELD_LOW(PRIMITIVE_PAYLOAD, VIEWPORT)));
    ir_amd_export(b, packed, payload, IR_NONE, IR_NONE, AMD_EXPORT_PRIM, false, true);

    struct amd_vertex_outputs *outputs = &stage->binary->vertex;
    const uint64_t parameters = stage->context.options->parameters;
    outputs->has_primitive_payload = payload != IR_NONE;
    for_each_bit (slot, parameters & stage->per_primitive) {
        ir_ref words[IR_SLOT_WORDS];
        for (unsigned word = 0; word < IR_SLOT_WORDS; word++)
            words[word] = load_word(b, stage, slot, word, stage->thread);
        const unsigned parameter = bit_count(parameters & ~stage->per_primitive) + outputs->primitive_parameters++;
        ir_amd_export(b, words[0] ?: ir_imm32(b, 0), words[1], words[2], words[3], AMD_EXPORT_PARAM0 + parameter, false,
                      false);
    }
}

static void export_vertex(struct ir_builder *b, const struct mesh_stage *stage)
{
    ir_ref outputs[SLOTS][IR_SLOT_WORDS] = {{0}};
    for_each_bit (slot, ~stage->per_primitive)
        for_each_bit (word, stage->used_words[slot])
            outputs[slot][word] = load_word(b, stage, slot, word, stage->thread);

    amd_export_vertex(b, outputs, stage->context.options->parameters & ~stage->per_primitive, stage->binary);
}

static void export_outputs(struct ir_builder *b, const struct mesh_stage *stage, ir_ref counts[2])
{
    for (unsigned i = 0; i < 2 && stage->waves > 1; i++)
        counts[i] = load_header(b, stage, HEADER_VERTICES + i);
    ir_push_if(b, ir_ult(b, stage->thread, counts[1]));
    export_primitive(b, stage, counts[0]);
    ir_pop_if(b, 0, NULL);
    ir_push_if(b, ir_ult(b, stage->thread, counts[0]));
    export_vertex(b, stage);
    ir_pop_if(b, 0, NULL);
}

static void run_invocations(struct ir_rewrite *rewrite, struct mesh_stage *stage, ir_ref counts[2])
{
    struct ir_builder *b = &rewrite->b;
    ir_ref has_invocations = stage->shader_waves == stage->waves
                                 ? ir_imm_bool(b, true)
                                 : ir_ult(b, stage->wave, ir_imm32(b, stage->shader_waves));
    ir_push_if(b, has_invocations);
    ir_push_if(b, stage->invocations % AMD_WAVE_SIZE ? ir_ult(b, stage->thread, ir_imm32(b, stage->invocations))
                                                     : ir_imm_bool(b, true));
    amd_rewrite_body(rewrite, lower_instruction, stage);
    ir_pop_if(b, 0, NULL);
    ir_pop_if(b, 0, NULL);

    /* Any wave's vertices may reach the pixel shader, which must see what all of them stored. */
    if (stage->info->writes_memory || stage->overflow)
        ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_DEVICE, IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    announce_counts(b, stage, counts);
    if (stage->counts_waves)
        wait_for_shader_waves(b, stage, has_invocations);
    else
        output_barrier(b, stage);
}

bool amd_lower_mesh(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    struct ir_shader_info *info = &shader->info;
    struct mesh_stage stage = {{options, &binary->user_data}, info, binary, ir_workgroup_invocations(info)};
    const unsigned threads = MAX(stage.invocations, MAX(info->mesh.max_vertices, info->mesh.max_primitives));
    if (threads > AMD_MAX_MESH_THREADS)
        arena_fail(shader->arena, "a mesh workgroup has at most %d invocations, vertices and primitives",
                   AMD_MAX_MESH_THREADS);
    stage.waves = DIV_ROUND_UP(threads, AMD_WAVE_SIZE);
    stage.shader_waves = DIV_ROUND_UP(stage.invocations, AMD_WAVE_SIZE);
    stage.counts_waves = info->uses_barrier && stage.shader_waves > 1 && stage.shader_waves < stage.waves;
    survey_outputs(&stage, shader);
    binary->subgroup = (struct amd_subgroup_shape){
        AMD_SET(VGT_SHADER_STAGES_EN, GS_EN, 1) | AMD_SET(VGT_SHADER_STAGES_EN, GS_FAST_LAUNCH, 1) |
            AMD_SET(VGT_SHADER_STAGES_EN, NGG_WAVE_ID_EN, binary->user_data.rings[AMD_RING_OVERFLOW] != 0),
        1,
        1,
        MAX(info->mesh.max_vertices, 1),
        MAX(info->mesh.max_primitives, 1),
        threads,
        info->mesh.output_primitive};

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    place_outputs(b, &stage);
    stage.counts[0] = amd_add_variable(b, "vertices");
    stage.counts[1] = amd_add_variable(b, "primitives");
    stage.wave = stage.waves > 1
                     ? AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_WAVE_INFO), MERGED_WAVE_INFO, WAVE_INDEX)
                     : ir_imm32(b, 0);
    stage.thread = ir_iadd(b, ir_imul_imm(b, stage.wave, AMD_WAVE_SIZE),
                           ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION));
    stage.context.entry = amd_argument_or_zero(b, binary->user_data.mesh.entry);
    find_workgroup(b, &stage, start_workgroup(b, &stage));

    ir_ref counts[2];
    run_invocations(&rewrite, &stage, counts);
    export_outputs(b, &stage, counts);
    ir_rewrite_finish(&rewrite);
    info->workgroup_size[0] = threads;
    info->workgroup_size[1] = info->workgroup_size[2] = 1;
    return true;
}
