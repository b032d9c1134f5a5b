/* Plans a shader's user SGPRs. Push constants take those that are left, and if none are, descriptor sets give way. */
#include "amd/compiler/lower.h"

enum { DWORD = sizeof(uint32_t) };

struct needs {
    uint32_t sets, push_constant_size;
    uint64_t constant_mask;
    bool uploads, grid, view, sample_places;
};

uint64_t amd_constant_dwords(const struct ir_instr *load, const struct ir_instr *offset)
{
    const unsigned count = load->components * load->bit_size / 32;
    if (offset->op != IR_OP_LOAD_CONST || offset->value % DWORD || load->bit_size < 32 ||
        offset->value + count * DWORD > VK_MAX_PUSH_CONSTANTS)
        return 0;
    return bit_mask(count) << offset->value / DWORD;
}

uint32_t amd_uploaded_set_offset(const struct vk_pipeline_layout *layout, const struct amd_user_data *plan,
                                 unsigned set)
{
    return layout->dynamic_count * AMD_BUFFER_DESCRIPTOR_SIZE + plan->upload_size + set * DWORD;
}

static void add_needs(struct needs *needs, const struct ir_shader *shader, const struct vk_pipeline_layout *layout)
{
    const struct ir_instr *code = shader->main.code.items;
    needs->push_constant_size = MAX(needs->push_constant_size, shader->info.push_constant_size);
    array_for_each (instr, &shader->main.code) {
        if (instr->op == IR_OP_DESCRIPTOR) {
            bool is_dynamic = vk_descriptor_is_dynamic(amd_find_binding(shader, layout, instr)->type);
            needs->uploads |= is_dynamic;
            needs->sets |= is_dynamic ? 0 : BIT(instr->descriptor.set);
        } else if (instr->op == IR_OP_LOAD_PUSH_CONSTANT) {
            needs->uploads |= !amd_constant_dwords(instr, &code[instr->src[0]]);
            needs->constant_mask |= amd_constant_dwords(instr, &code[instr->src[0]]);
        }
        needs->grid |= amd_system_value_of(instr) == IR_SYSTEM_VALUE_NUM_WORKGROUPS;
        needs->sample_places |=
            instr->op == IR_OP_LOAD_INTERPOLATED_INPUT && instr->io.sampling == IR_SAMPLING_AT_SAMPLE;
        needs->view |= amd_system_value_of(instr) == IR_SYSTEM_VALUE_VIEW_INDEX;
    }
}

static uint8_t take_sgprs(struct amd_user_data *plan, unsigned count)
{
    plan->count += count;
    return count ? plan->count - count : 0;
}

static void plan_draw_values(const struct ir_shader *shader, uint32_t attributes, struct amd_user_data *plan)
{
    plan->vertex_buffers = take_sgprs(plan, attributes != 0);
    plan->draw_count = AMD_DRAW_INDEX + bitset_test(shader->info.system_values_read, IR_SYSTEM_VALUE_DRAW_INDEX);
    plan->draw = take_sgprs(plan, plan->draw_count);
}

/* The first of the task and mesh stages is the one that knows the draw. */
static void plan_mesh_values(const struct ir_shader_info *info, bool has_task_shader, struct amd_user_data *plan)
{
    const bool is_first = info->stage == IR_STAGE_TASK || !has_task_shader;
    const bool has_first_task =
        is_first && info->mesh.nv && bitset_test(info->system_values_read, IR_SYSTEM_VALUE_WORKGROUP_ID);
    plan->mesh.entry = take_sgprs(plan, has_task_shader);
    plan->mesh.nv_draws = take_sgprs(plan, has_first_task);
    plan->mesh.draw_index = take_sgprs(
        plan, has_first_task || (is_first && bitset_test(info->system_values_read, IR_SYSTEM_VALUE_DRAW_INDEX)));
}

static uint32_t needed_rings(const struct ir_shader *shader, const struct amd_compile_options *options)
{
    const enum ir_stage stage = shader->info.stage, first = (options->merged ?: shader)->info.stage;
    const bool is_mesh = stage == IR_STAGE_MESH, is_geometry = stage == IR_STAGE_GEOMETRY;
    return (stage == IR_STAGE_TESS_CONTROL || first == IR_STAGE_TESS_EVAL) << AMD_RING_TESSELLATION |
           (options->copied || (is_geometry && options->is_legacy)) << AMD_RING_EMITTED |
           (is_geometry && !options->is_legacy && options->counts_primitives) << AMD_RING_COUNTER |
           (stage == IR_STAGE_TASK || (is_mesh && options->has_task_shader && shader->info.task_payload_size))
               << AMD_RING_TASKS |
           (is_mesh && amd_mesh_overflows(shader)) << AMD_RING_OVERFLOW;
}

static void plan_bindings(struct needs needs, unsigned room, struct amd_user_data *plan)
{
    plan->upload_size = align_up(MIN(needs.push_constant_size, VK_MAX_PUSH_CONSTANTS), DWORD);
    plan->upload =
        take_sgprs(plan, needs.uploads || plan->count + bit_count(needs.sets) + bit_count(needs.constant_mask) > room);
    for_each_bit (set, needs.sets) {
        plan->sets[set] = take_sgprs(plan, plan->count < room);
        plan->uploaded_sets |= !plan->sets[set] << set;
    }
    plan->constant_mask = needs.constant_mask;
    while (plan->count + bit_count(plan->constant_mask) > room)
        plan->constant_mask &= ~BIT64(log2_floor(plan->constant_mask));
    plan->constants = take_sgprs(plan, bit_count(plan->constant_mask));
}

void amd_plan_user_data(const struct ir_shader *shader, const struct amd_compile_options *options,
                        struct amd_binary *binary)
{
    const struct ir_shader *first = options->merged ?: shader;
    const bool is_task_or_mesh = shader->info.stage == IR_STAGE_TASK || shader->info.stage == IR_STAGE_MESH;
    const bool exports_vertices = binary->stage == AMD_STAGE_NGG || binary->stage == AMD_STAGE_LEGACY_VERTEX;
    struct needs needs = {.push_constant_size = options->layout->push_constant_size, .grid = is_task_or_mesh};
    add_needs(&needs, shader, options->layout);
    if (options->merged)
        add_needs(&needs, options->merged, options->layout);

    /* The view is the layer that is drawn to, which is also how a pixel shader knows it. */
    const bool has_views =
        shader->info.stage != IR_STAGE_COMPUTE && binary->stage != AMD_STAGE_PIXEL && options->formats->view_mask;
    struct amd_user_data *plan = &binary->user_data;
    plan->count = AMD_SCRATCH_SGPR + 1;
    plan->grid = take_sgprs(plan, needs.grid ? 3 : 0);
    plan->view = take_sgprs(plan, has_views && (needs.view || exports_vertices));
    plan->feedback = take_sgprs(plan, binary->stage == AMD_STAGE_LEGACY_VERTEX && shader->info.feedback.enabled);
    const bool orders_strips = binary->stage == AMD_STAGE_NGG && shader->info.stage == IR_STAGE_GEOMETRY &&
                               ir_primitive_vertices(shader->info.geometry.output_primitive) == 3;
    plan->state = take_sgprs(plan, (needs.sample_places && !options->state->multisample.samples) ||
                                       (orders_strips && options->dynamic_groups & VK_DIRTY_RASTER));
    if (first->info.stage == IR_STAGE_VERTEX && !options->copied)
        plan_draw_values(first, binary->vertex.attributes, plan);
    if (is_task_or_mesh)
        plan_mesh_values(&shader->info, options->has_task_shader, plan);

    const uint32_t rings = needed_rings(shader, options);
    plan_bindings(needs, AMD_MAX_USER_SGPRS - bit_count(rings), plan);
    plan->changing = plan->count;
    for_each_bit (ring, rings)
        plan->rings[ring] = take_sgprs(plan, 1);
}

ir_ref amd_set_address(struct ir_builder *b, const struct amd_compile_options *options,
                       const struct amd_user_data *plan, unsigned set)
{
    if (plan->sets[set])
        return amd_argument(b, plan->sets[set]);
    return ir_load_global(b, 1, 32, amd_address_in(b, options, plan->upload),
                          ir_imm32(b, amd_uploaded_set_offset(options->layout, plan, set)), DWORD,
                          IR_ACCESS_CONSTANT | IR_ACCESS_SPECULATE);
}
