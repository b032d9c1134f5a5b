/* Task and mesh shaders, whose payload and outputs are one entry of the URB for each workgroup.
 *
 *     store_output v, x (slot 33)     ->     intel_store_urb entry, v * pitch, x (base: the first vertex + 3)
 *
 * A task's entry has the number of mesh workgroups and its three factors, and from byte 32 the payload. A mesh's has
 * the number of primitives and their indices, then a row of slots for each primitive, and then one for each vertex.
 */
#include "compiler/ir/io.h"
#include "intel/compiler/lower.h"
#include "intel/compiler/urb_writer.h"

/* The dwords of register 0. */
enum { GROUP_INDEX = 1, DRAW_INDEX = 3, GROUPS_YZ = 4, OUTPUT_AND_GROUPS_X = 6, TASK_ENTRY = 7 };
enum { ROW_SLOTS = 2, SLOT_BYTES = 16, PAYLOAD_START = 32, HEADER_CULL = 3, MAX_ENTRY_SLOTS = 4096 };

#define HEADER_OUTPUTS (BIT64(IR_SLOT_LAYER) | BIT64(IR_SLOT_VIEWPORT) | BIT64(IR_SLOT_CULL_PRIMITIVE))

static ir_ref half_of(struct ir_builder *b, unsigned dword, bool high)
{
    ir_ref whole = ir_load_argument(b, 1, 32, dword);
    return high ? ir_ushr_imm(b, whole, 16) : ir_iand_imm(b, whole, UINT16_MAX);
}

/* The hardware counts workgroups in one dimension. */
static ir_ref lower_system_value(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct intel_shader_inputs *inputs = data;
    ir_ref index = ir_load_argument(b, 1, 32, GROUP_INDEX), zero = ir_imm32(b, 0);
    ir_ref counts[] = {half_of(b, OUTPUT_AND_GROUPS_X, true), half_of(b, GROUPS_YZ, false),
                       half_of(b, GROUPS_YZ, true)};
    ir_ref id[] = {index, zero, zero};
    switch (instr->attr[0]) {
    case IR_SYSTEM_VALUE_DRAW_INDEX: inputs->reads_draw_index = true; return ir_load_argument(b, 1, 32, DRAW_INDEX);
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS: return ir_vec(b, 3, counts);
    case IR_SYSTEM_VALUE_WORKGROUP_ID:
        for (unsigned axis = 0; axis < 2 && !b->shader->info.mesh.nv; axis++) {
            id[axis + 1] = ir_udiv(b, id[axis], counts[axis]);
            id[axis] = ir_isub(b, id[axis], ir_imul(b, id[axis + 1], counts[axis]));
        }
        return ir_vec(b, 3, id);
    default: return IR_KEEP;
    }
}

bool intel_lower_mesh_values(struct ir_shader *shader, struct intel_shader_inputs *inputs)
{
    return ir_lower(shader, IR_OPS(IR_OP_LOAD_SYSTEM_VALUE), lower_system_value, inputs);
}

static uint64_t primitive_slots(const struct ir_shader *shader)
{
    const uint64_t generic = ~bit_mask(IR_SLOT_GENERIC);
    struct ir_shader_info info = ir_current_info(shader);
    if (info.stage == IR_STAGE_FRAGMENT)
        return info.inputs_read & info.per_primitive_inputs & generic;
    return intel_used_outputs(&info) & ((info.per_primitive_outputs & generic) | BIT64(IR_SLOT_PRIMITIVE_ID));
}

void intel_plan_meshes(struct intel_compile_options *options, const struct ir_shader *mesh,
                       const struct ir_shader *fragment)
{
    options->primitive_slots = primitive_slots(mesh) | (fragment ? primitive_slots(fragment) : 0);
}

static ir_ref lower_primitive_input(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    uint64_t slots = *(const uint64_t *)data;
    if (!(slots & BIT64(instr->io.slot)) || instr->bit_size != 32)
        return IR_KEEP;
    return ir_load_argument(
        b, 1, 32, INTEL_ARGUMENT_PRIMITIVE + 4 * bit_count(slots & bit_mask(instr->io.slot)) + instr->io.component);
}

bool intel_lower_primitive_inputs(struct ir_shader *shader, uint64_t slots)
{
    return ir_lower(shader, IR_OPS(IR_OP_LOAD_INPUT, IR_OP_LOAD_INTERPOLATED_INPUT), lower_primitive_input, &slots);
}

struct lowering {
    struct ir_builder *b;
    const struct ir_shader_info *info;
    struct intel_interface *interface;
    struct intel_urb_writer writer;
    uint64_t primitive_slots;
    uint32_t first_primitive, first_vertex; /* slots */
    ir_ref entry;
};

static void lay_out_mesh(struct lowering *lowering, const struct ir_shader *shader,
                         const struct intel_compile_options *options)
{
    const struct ir_shader_info *info = &shader->info;
    struct intel_interface *interface = lowering->interface;
    struct intel_mesh_layout *layout = &interface->mesh;
    intel_describe_vertices(info, options, interface);
    interface->corners = ir_primitive_vertices(info->mesh.output_primitive);
    lowering->primitive_slots = options->primitive_slots | primitive_slots(shader);
    layout->max_primitives = MAX(info->mesh.max_primitives, 1);
    layout->primitive_header_rows = options->multiview || intel_used_outputs(info) & HEADER_OUTPUTS;
    layout->primitive_rows =
        layout->primitive_header_rows + DIV_ROUND_UP(bit_count(lowering->primitive_slots), ROW_SLOTS);
    lowering->first_primitive = align_up(DIV_ROUND_UP(1 + layout->max_primitives * interface->corners, 4), ROW_SLOTS);
    lowering->first_vertex = lowering->first_primitive + layout->max_primitives * layout->primitive_rows * ROW_SLOTS;
    interface->entry_slots = lowering->first_vertex + info->mesh.max_vertices * interface->vertex_slots;
}

static ir_ref access_output(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    const struct intel_mesh_layout *layout = &lowering->interface->mesh;
    ir_ref item = instr->src[IR_IO_VERTEX];
    unsigned slot = instr->io.slot;
    if (slot == IR_SLOT_PRIMITIVE_INDICES) {
        ir_ref dword = ir_iadd_imm(b, ir_imul_imm(b, item, lowering->interface->corners), 1 + instr->io.component);
        if (instr->op == IR_OP_LOAD_OUTPUT)
            return intel_urb_read_dword(b, lowering->entry, dword, false);
        intel_urb_write_dword(&lowering->writer, lowering->entry, dword, instr->src[IR_IO_VALUE]);
        return IR_REMOVE;
    }
    if (!((lowering->primitive_slots | HEADER_OUTPUTS) & BIT64(slot))) {
        struct intel_urb_slot vertex = {lowering->entry, ir_imul_imm(b, item, lowering->interface->vertex_slots),
                                        lowering->first_vertex};
        return intel_urb_access_vertex(&lowering->writer, lowering->interface, vertex, instr);
    }
    struct intel_urb_slot primitive = {
        lowering->entry, ir_imul_imm(b, item, ROW_SLOTS * (uint64_t)layout->primitive_rows), lowering->first_primitive};
    unsigned own_slot =
        layout->primitive_header_rows * ROW_SLOTS + bit_count(lowering->primitive_slots & bit_mask(slot));
    unsigned dword = slot == IR_SLOT_LAYER            ? INTEL_HEADER_LAYER
                     : slot == IR_SLOT_VIEWPORT       ? INTEL_HEADER_VIEWPORT
                     : slot == IR_SLOT_CULL_PRIMITIVE ? HEADER_CULL
                                                      : 4 * own_slot + instr->io.component;
    return intel_urb_access(&lowering->writer, primitive, dword, instr);
}

static ir_ref payload_dword(struct ir_builder *b, ir_ref offset, unsigned skipped_bytes)
{
    return ir_ushr_imm(b, ir_iadd_imm(b, offset, PAYLOAD_START + skipped_bytes), 2);
}

static ir_ref load_payload(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    bool is_input = lowering->info->stage == IR_STAGE_MESH;
    ir_ref entry = is_input ? half_of(b, TASK_ENTRY, false) : lowering->entry;
    ir_ref offset = instr->src[0], parts[IR_MAX_COMPONENTS];
    struct intel_urb_slot slot = {entry, ir_ushr_imm(b, offset, 4), PAYLOAD_START / SLOT_BYTES, is_input};
    for (unsigned i = 0, skipped = 0; i < instr->components; i++, skipped += instr->bit_size / 8) {
        parts[i] = instr->memory.align >= SLOT_BYTES && skipped < SLOT_BYTES
                       ? intel_urb_read(b, slot, skipped / 4)
                       : intel_urb_read_dword(b, entry, payload_dword(b, offset, skipped), is_input);
        if (instr->bit_size == 64)
            parts[i] = ir_pack_64(b, parts[i],
                                  intel_urb_read_dword(b, entry, payload_dword(b, offset, skipped + 4), is_input));
        else if (instr->bit_size < 32) /* a shift counts modulo 32 */
            parts[i] =
                ir_u2u(b, instr->bit_size, ir_ushr(b, parts[i], ir_ishl_imm(b, ir_iadd_imm(b, offset, skipped), 3)));
    }
    return ir_vec(b, instr->components, parts);
}

/* Narrower stores have gone to shared memory. */
static void store_payload(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    ir_ref offset = instr->src[0], value = instr->src[1];
    unsigned halves = ir_get(b, value)->bit_size / 32, count = ir_get(b, value)->components * halves;
    for (unsigned i = 0; i < count; i++) {
        ir_ref part = ir_extract(b, value, i / halves);
        if (halves > 1)
            part = i % 2 ? ir_unpack_64_high(b, part) : ir_unpack_64_low(b, part);
        if (instr->memory.align >= SLOT_BYTES)
            intel_urb_write(
                &lowering->writer,
                (struct intel_urb_slot){lowering->entry, ir_ushr_imm(b, offset, 4), PAYLOAD_START / SLOT_BYTES + i / 4},
                i % 4, part);
        else
            intel_urb_write_dword(&lowering->writer, lowering->entry, payload_dword(b, offset, 4 * i), part);
    }
}

static ir_ref local_index(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
}

/* The first invocation's counts are the ones that matter. `factors` is a task's. */
static void store_count(struct lowering *lowering, ir_ref count, ir_ref factors)
{
    struct ir_builder *b = lowering->b;
    ir_ref parts[3] = {IR_NONE};
    for (unsigned i = 0; i < 3 && factors; i++) {
        parts[i] = ir_extract(b, factors, i);
        count = i ? ir_imul(b, count, parts[i]) : parts[i];
    }
    ir_push_if(b, ir_ieq_imm(b, local_index(b), 0));
    ir_intel_store_urb(b, lowering->entry, IR_NONE, IR_NONE, count, parts[0], parts[1], parts[2], 0);
    ir_pop_if(b, 0, NULL);
}

/* A shader that writes one part of a primitive's header, or only some primitives', leaves the rest zero, but for the
 * layer. */
static void clear_primitive_headers(struct lowering *lowering, ir_ref layer)
{
    struct ir_builder *b = lowering->b;
    ir_ref primitive = local_index(b), zero = ir_imm32(b, 0);
    ir_push_loop(b, 1, &primitive);
    ir_break_if(b, ir_uge(b, primitive, ir_imm32(b, lowering->interface->mesh.max_primitives)), 0, NULL);
    ir_ref offset = ir_imul_imm(b, primitive, ROW_SLOTS * (uint64_t)lowering->interface->mesh.primitive_rows);
    ir_intel_store_urb(b, lowering->entry, offset, IR_NONE, zero, layer, zero, zero, lowering->first_primitive);
    primitive = ir_iadd_imm(b, primitive, ir_workgroup_invocations(lowering->info));
    ir_pop_loop(b, 1, &primitive, NULL);
    ir_intel_fence_urb(b);
    ir_barrier(b, IR_SCOPE_WORKGROUP, IR_SCOPE_WORKGROUP, 0);
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct lowering *lowering = data;
    switch (instr->op) {
    case IR_OP_STORE_OUTPUT:
    case IR_OP_LOAD_OUTPUT: return access_output(lowering, instr);
    case IR_OP_LOAD_TASK_PAYLOAD: return load_payload(lowering, instr);
    case IR_OP_STORE_TASK_PAYLOAD: store_payload(lowering, instr); return IR_REMOVE;
    case IR_OP_LAUNCH_MESH_WORKGROUPS: store_count(lowering, IR_NONE, instr->src[0]); return IR_REMOVE;
    case IR_OP_SET_MESH_OUTPUTS:
        store_count(lowering, ir_umin(b, instr->src[1], ir_imm32(b, lowering->info->mesh.max_primitives)), IR_NONE);
        return IR_REMOVE;
    default: return IR_KEEP;
    }
}

static bool always_sets_outputs(const struct ir_function *function)
{
    unsigned depth = 0;
    ir_for_each (ref, function) {
        enum ir_op op = function->code.items[ref].op;
        depth += (op == IR_OP_IF || op == IR_OP_LOOP) - (op == IR_OP_END_IF || op == IR_OP_END_LOOP);
        if (op == IR_OP_SET_MESH_OUTPUTS && !depth)
            return true;
    }
    return false;
}

bool intel_lower_mesh(struct ir_shader *shader, const struct intel_compile_options *options,
                      struct intel_shader *result)
{
    struct intel_interface *interface = &result->interface;
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    struct lowering lowering = {b, &shader->info, interface, {b}};
    bool is_mesh = shader->info.stage == IR_STAGE_MESH;
    ir_gather_info(shader);
    interface->entry_slots = DIV_ROUND_UP(PAYLOAD_START + shader->info.task_payload_size, SLOT_BYTES);
    if (is_mesh)
        lay_out_mesh(&lowering, shader, options);
    if (interface->entry_slots > MAX_ENTRY_SLOTS)
        arena_fail(shader->arena, "a workgroup's outputs take more than %d bytes", MAX_ENTRY_SLOTS * SLOT_BYTES);

    ir_rewrite_begin(&rewrite, shader, &shader->main);
    lowering.entry = half_of(b, OUTPUT_AND_GROUPS_X, false);
    if (is_mesh && !always_sets_outputs(&rewrite.old))
        store_count(&lowering, ir_imm32(b, 0), IR_NONE);
    if (interface->mesh.primitive_header_rows)
        clear_primitive_headers(&lowering, intel_load_view(b, options, &result->inputs));
    intel_urb_lower(&rewrite, &lowering.writer, lower, &lowering);
    ir_intel_fence_urb(b); /* the next stage may start as soon as the threads have ended */
    ir_rewrite_finish(&rewrite);
    return true;
}
