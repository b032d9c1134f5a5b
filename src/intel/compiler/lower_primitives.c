/* Tessellation and geometry shaders, which find their inputs in the URB by handles.
 *
 *     x = load_input v (slot 33)     ->     x = intel_load_urb_input (the handle of vertex v) (base: the slot's rank)
 *
 * A hull thread is one invocation for eight patches. A patch's entry has two slots of levels, the patch's own slots and
 * then the control points; its first slots are pushed to the domain threads. A geometry thread's entry has two slots
 * for the number of vertices, a bit for each vertex that ends a strip or two for its stream, and the vertices.
 */
#include "compiler/ir/io.h"
#include "intel/compiler/lower.h"
#include "intel/compiler/urb_writer.h"

enum { OUTPUT_GRF = 1, PRIMITIVE_ID_GRF, COORDINATE_GRF = 1 };
enum { PATCH_DWORD, PRIMITIVE_ID_DWORD, INSTANCE_SHIFT = 27 };
enum { LEVEL_SLOTS = 2, COUNT_SLOTS = 2, CUTS_PER_ROW = 256, MAX_PUSHED_ROWS = 16, MAX_ENTRY_SLOTS = 2048 };

#define LEVELS (BIT64(IR_SLOT_TESS_LEVEL_OUTER) | BIT64(IR_SLOT_TESS_LEVEL_INNER))

struct lowering {
    struct ir_builder *b;
    const struct ir_shader_info *info;
    struct intel_interface *interface;
    struct intel_urb_writer writer;
    struct ir_slot_set patch; /* the slots of each control point, and of the patch */
    unsigned input_vertices;
    bool picks_view;      /* it is the last stage, and there are views */
    uint32_t count, cuts; /* variables */
    ir_ref next_vertex;   /* good while the writer holds something back */
};

static ir_ref payload_register(struct ir_builder *b, unsigned number)
{
    return ir_load_lane_argument(b, 1, 32, INTEL_LANE_REGISTERS + number);
}

static ir_ref header_dword(struct ir_builder *b, unsigned dword)
{
    return ir_load_argument(b, 1, 32, dword);
}

static ir_ref own_view(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_VIEW_INDEX);
}

static void add_patch_slots(struct ir_slot_set *slots, const struct ir_shader *shader)
{
    struct ir_shader_info info = ir_current_info(shader);
    bool is_hull = info.stage == IR_STAGE_TESS_CONTROL;
    slots->words[0] |= (is_hull ? intel_used_outputs(&info) : info.inputs_read) & ~LEVELS;
    slots->words[1] |= is_hull ? info.patch_outputs_written | info.patch_outputs_read | info.indexed_outputs.words[1]
                               : info.patch_inputs_read;
}

void intel_plan_patches(struct intel_compile_options *options, const struct ir_shader *hull,
                        const struct ir_shader *domain)
{
    add_patch_slots(&options->patch_slots, hull);
    add_patch_slots(&options->patch_slots, domain);
}

static unsigned first_handle_grf(const struct lowering *lowering)
{
    return PRIMITIVE_ID_GRF + lowering->interface->reads_primitive_id;
}

/* The instances of a geometry shader share one primitive, whose handles are then the dwords of one register. */
static ir_ref input_handle(const struct lowering *lowering, ir_ref vertex)
{
    struct ir_builder *b = lowering->b;
    bool shared = lowering->info->stage == IR_STAGE_GEOMETRY && lowering->info->geometry.invocations > 1;
    ir_ref handle = IR_NONE;
    for (unsigned i = 0; i < lowering->input_vertices; i++) {
        ir_ref own = shared ? header_dword(b, INTEL_ARGUMENT_REGISTERS + first_handle_grf(lowering) * 8 + i)
                            : payload_register(b, first_handle_grf(lowering) + i);
        handle = handle ? ir_bcsel(b, ir_ieq_imm(b, vertex, i), own, handle) : own;
    }
    return handle;
}

static ir_ref load_vertex_input(struct lowering *lowering, const struct ir_instr *instr)
{
    struct intel_urb_slot vertex = {input_handle(lowering, instr->src[IR_IO_VERTEX]), .is_input = true};
    unsigned rank = bit_count(lowering->interface->input_slots & bit_mask(instr->io.slot));
    return intel_urb_access(&lowering->writer, vertex, 4 * rank + instr->io.component, instr);
}

/* Where the tessellator looks for each level. Those that a domain lacks get dwords that it ignores. */
static unsigned level_dword(enum ir_primitive domain, unsigned slot, unsigned component)
{
    static const uint8_t quads[] = {7, 6, 5, 4, 3, 2}, triangles[] = {7, 6, 5, 2, 4, 3},
                         isolines[] = {6, 7, 5, 4, 3, 2};
    const uint8_t *dwords = domain == IR_PRIMITIVE_QUADS       ? quads
                            : domain == IR_PRIMITIVE_TRIANGLES ? triangles
                                                               : isolines;
    return dwords[slot == IR_SLOT_TESS_LEVEL_OUTER ? component : 4 + component % 2];
}

static ir_ref access_patch(struct lowering *lowering, const struct ir_instr *instr)
{
    struct ir_builder *b = lowering->b;
    const uint64_t *slots = lowering->patch.words;
    bool is_input = lowering->info->stage == IR_STAGE_TESS_EVAL;
    struct intel_urb_slot place = {is_input ? header_dword(b, PATCH_DWORD) : payload_register(b, OUTPUT_GRF),
                                   .is_input = is_input};
    unsigned slot = instr->io.slot, dword = 4 * LEVEL_SLOTS + instr->io.component;
    if (slot >= IR_SLOT_PATCH) {
        dword += 4 * bit_count(slots[1] & bit_mask(slot - IR_SLOT_PATCH));
    } else if (LEVELS & BIT64(slot)) {
        dword = level_dword(lowering->info->tess.domain, slot, instr->io.component);
    } else {
        ir_ref point = instr->src[IR_IO_VERTEX];
        dword += 4 * (bit_count(slots[1]) + bit_count(slots[0] & bit_mask(slot)));
        if (ir_is_const(b, point))
            dword += 4 * bit_count(slots[0]) * MIN(ir_get(b, point)->value, lowering->info->tess.output_vertices - 1u);
        else
            place.offset = ir_imul_imm(b, point, bit_count(slots[0]));
    }
    if (!is_input || place.offset || dword / 8 >= MAX_PUSHED_ROWS)
        return intel_urb_access(&lowering->writer, place, dword, instr);
    lowering->interface->pushed_rows = MAX(lowering->interface->pushed_rows, dword / 8 + 1);
    return ir_load_argument(b, 1, 32, INTEL_ARGUMENT_SETUP + dword);
}

static ir_ref lower_system_value(struct lowering *lowering, enum ir_system_value value)
{
    struct ir_builder *b = lowering->b;
    enum ir_stage stage = lowering->info->stage;
    ir_ref coordinates[3];
    switch (value) {
    case IR_SYSTEM_VALUE_PRIMITIVE_ID:
        return stage == IR_STAGE_TESS_EVAL ? header_dword(b, PRIMITIVE_ID_DWORD)
                                           : payload_register(b, PRIMITIVE_ID_GRF);
    case IR_SYSTEM_VALUE_INVOCATION_ID:
        return stage == IR_STAGE_GEOMETRY ? ir_ushr_imm(b, payload_register(b, OUTPUT_GRF), INSTANCE_SHIFT)
                                          : ir_iand_imm(b, header_dword(b, INTEL_ARGUMENT_THREAD), UINT8_MAX);
    case IR_SYSTEM_VALUE_PATCH_VERTICES:
        return ir_imm32(b,
                        stage == IR_STAGE_TESS_EVAL ? lowering->info->tess.output_vertices : lowering->input_vertices);
    case IR_SYSTEM_VALUE_TESS_COORD:
        for (unsigned i = 0; i < 3; i++)
            coordinates[i] = i < 2 || lowering->info->tess.domain == IR_PRIMITIVE_TRIANGLES
                                 ? payload_register(b, COORDINATE_GRF + i)
                                 : ir_imm32(b, 0);
        return ir_vec(b, 3, coordinates);
    default: return IR_KEEP;
    }
}

static ir_ref lower_tessellation(UNUSED struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct lowering *lowering = data;
    bool is_hull = lowering->info->stage == IR_STAGE_TESS_CONTROL;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT: return is_hull ? load_vertex_input(lowering, instr) : access_patch(lowering, instr);
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT: return is_hull ? access_patch(lowering, instr) : IR_KEEP;
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(lowering, instr->attr[0]);
    default: return IR_KEEP;
    }
}

static ir_ref get(struct ir_builder *b, uint32_t variable)
{
    return ir_load_deref(b, 1, 32, ir_deref_var(b, variable));
}

static void set(struct ir_builder *b, uint32_t variable, ir_ref value)
{
    ir_store_deref(b, ir_deref_var(b, variable), value, 1);
}

static unsigned vertices_per_dword(const struct lowering *lowering)
{
    return lowering->interface->has_streams ? 16 : 32;
}

static bool has_long_cuts(const struct lowering *lowering)
{
    return lowering->interface->cut_rows && lowering->info->geometry.output_vertices > vertices_per_dword(lowering);
}

static void store_cuts(struct lowering *lowering, ir_ref vertex)
{
    struct ir_builder *b = lowering->b;
    ir_ref dword =
        ir_iadd_imm(b, ir_ushr_imm(b, vertex, log2_floor(vertices_per_dword(lowering))), UINT64_C(4) * COUNT_SLOTS);
    ir_ref cuts = get(b, lowering->cuts);
    intel_urb_write_dword(&lowering->writer, payload_register(b, OUTPUT_GRF), dword, cuts);
    intel_urb_flush(&lowering->writer);
}

static unsigned first_vertex_slot(const struct intel_interface *interface)
{
    return COUNT_SLOTS + 2 * interface->cut_rows;
}

/* With more vertices than one dword of cuts or streams serves, the one at hand is stored each time that it changes. */
static void emit_vertex(struct lowering *lowering, unsigned stream)
{
    struct ir_builder *b = lowering->b;
    const struct intel_interface *interface = lowering->interface;
    unsigned most = lowering->info->geometry.output_vertices;
    ir_ref count = get(b, lowering->count);
    if (lowering->picks_view)
        ir_intel_store_urb(b, payload_register(b, OUTPUT_GRF), ir_imul_imm(b, count, interface->vertex_slots), IR_NONE,
                           IR_NONE, own_view(b), IR_NONE, IR_NONE, first_vertex_slot(interface));
    if (has_long_cuts(lowering)) {
        ir_push_if(b, ir_ieq_imm(b, ir_iand_imm(b, count, vertices_per_dword(lowering) - 1), 0));
        set(b, lowering->cuts, ir_imm32(b, 0));
        store_cuts(lowering, count);
        ir_pop_if(b, 0, NULL);
    }
    if (interface->has_streams && stream) {
        ir_ref bits = ir_ishl(b, ir_imm32(b, stream), ir_ishl_imm(b, count, 1));
        set(b, lowering->cuts, ir_ior(b, get(b, lowering->cuts), bits));
        if (has_long_cuts(lowering))
            store_cuts(lowering, count);
    }
    set(b, lowering->count, ir_umin(b, ir_iadd_imm(b, count, 1), ir_imm32(b, most)));
}

/* A cut before the first vertex sets bit 31, which is cleared again or belongs to the last vertex. */
static void end_primitive(struct lowering *lowering)
{
    struct ir_builder *b = lowering->b;
    ir_ref last = ir_iadd_imm(b, get(b, lowering->count), UINT32_MAX), bit = ir_ishl(b, ir_imm32(b, 1), last);
    set(b, lowering->cuts, ir_ior(b, get(b, lowering->cuts), bit));
    if (has_long_cuts(lowering))
        store_cuts(lowering, ir_imax(b, last, ir_imm32(b, 0)));
}

static ir_ref lower_geometry(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct lowering *lowering = data;
    const struct intel_interface *interface = lowering->interface;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT: return load_vertex_input(lowering, instr);
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT: {
        if (!lowering->writer.slot.handle || !lowering->next_vertex)
            lowering->next_vertex = ir_imul_imm(b, get(b, lowering->count), interface->vertex_slots);
        struct intel_urb_slot vertex = {payload_register(b, OUTPUT_GRF), lowering->next_vertex,
                                        first_vertex_slot(interface)};
        return intel_urb_access_vertex(&lowering->writer, interface, vertex, instr);
    }
    case IR_OP_EMIT_VERTEX: emit_vertex(lowering, instr->attr[0]); return IR_REMOVE;
    case IR_OP_END_PRIMITIVE:
        if (!interface->has_streams)
            end_primitive(lowering);
        return IR_REMOVE;
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(lowering, instr->attr[0]);
    default: return IR_KEEP;
    }
}

static uint32_t add_counter(struct ir_shader *shader, const char *name)
{
    const struct ir_type *type = ir_vector_type(shader->arena, IR_BASE_TYPE_UINT, 32, 1);
    return ir_shader_add_variable(shader, &(struct ir_variable){name, type, IR_MODE_LOCAL});
}

/* There is room for one more vertex, which takes what is written after the last. */
static void lower_geometry_shader(struct lowering *lowering, struct ir_rewrite *rewrite, struct ir_shader *shader)
{
    struct ir_builder *b = lowering->b;
    const struct ir_shader_info *info = lowering->info;
    struct intel_interface *interface = lowering->interface;
    unsigned most = info->geometry.output_vertices;
    lowering->input_vertices = ir_primitive_vertices(info->geometry.input_primitive);
    interface->corners = ir_primitive_vertices(info->geometry.output_primitive);
    interface->has_streams = interface->corners == 1 && bit_count(info->active_streams) > 1;
    if (interface->has_streams || (info->uses_end_primitive && interface->corners > 1))
        interface->cut_rows = (most << interface->has_streams) / CUTS_PER_ROW + 1;
    interface->entry_slots = first_vertex_slot(interface) + (most + 1) * interface->vertex_slots;
    lowering->count = add_counter(shader, "vertex_count");
    lowering->cuts = add_counter(shader, "cuts");
    ir_rewrite_begin(rewrite, shader, &shader->main);
    set(b, lowering->count, ir_imm32(b, 0));
    set(b, lowering->cuts, ir_imm32(b, 0));
    intel_urb_lower(rewrite, &lowering->writer, lower_geometry, lowering);
    if (interface->cut_rows && !has_long_cuts(lowering)) {
        ir_ref cuts = get(b, lowering->cuts);
        ir_intel_store_urb(b, payload_register(b, OUTPUT_GRF), IR_NONE, IR_NONE, cuts, IR_NONE, IR_NONE, IR_NONE,
                           COUNT_SLOTS);
    }
    ir_store_output(b, IR_NONE, IR_NONE, get(b, lowering->count), INTEL_RESULT_FIRST_DWORD, 0);
}

static void describe_tessellation(struct lowering *lowering, struct ir_shader *shader)
{
    struct ir_shader_info *info = &shader->info;
    struct intel_interface *interface = lowering->interface;
    add_patch_slots(&lowering->patch, shader);
    interface->corners = info->tess.point_mode ? 1 : info->tess.domain == IR_PRIMITIVE_ISOLINES ? 2 : 3;
    if (info->stage == IR_STAGE_TESS_EVAL)
        return;
    interface->entry_slots = LEVEL_SLOTS + bit_count(lowering->patch.words[1]) +
                             info->tess.output_vertices * bit_count(lowering->patch.words[0]);
    /* As far as barriers go, the threads are a workgroup. */
    memcpy(info->workgroup_size, (uint16_t[]){INTEL_MIN_WIDTH, info->tess.output_vertices, 1},
           sizeof info->workgroup_size);
}

bool intel_lower_primitives(struct ir_shader *shader, const struct intel_compile_options *options,
                            struct intel_interface *interface)
{
    const struct ir_shader_info *info = &shader->info;
    struct ir_rewrite rewrite;
    struct lowering lowering = {&rewrite.b,
                                info,
                                interface,
                                {&rewrite.b},
                                options->patch_slots,
                                options->patch_vertices,
                                options->multiview && !options->feeds_shader};
    interface->reads_primitive_id = info->system_values_read[0] & BIT64(IR_SYSTEM_VALUE_PRIMITIVE_ID);
    interface->input_slots = info->inputs_read | info->indexed_inputs.words[0];
    if (info->stage != IR_STAGE_TESS_CONTROL)
        intel_describe_vertices(info, options, interface);
    interface->entry_slots = interface->vertex_slots;
    if (info->stage == IR_STAGE_GEOMETRY) {
        lower_geometry_shader(&lowering, &rewrite, shader);
    } else {
        describe_tessellation(&lowering, shader);
        ir_rewrite_begin(&rewrite, shader, &shader->main);
        intel_urb_lower(&rewrite, &lowering.writer, lower_tessellation, &lowering);
        if (lowering.picks_view)
            ir_store_output(lowering.b, IR_NONE, IR_NONE, own_view(lowering.b), IR_SLOT_LAYER, 0);
    }
    ir_rewrite_finish(&rewrite);
    if (interface->entry_slots > MAX_ENTRY_SLOTS)
        arena_fail(shader->arena, "a primitive's outputs take more than %d locations", MAX_ENTRY_SLOTS);
    interface->first_register = info->stage == IR_STAGE_TESS_EVAL
                                    ? INTEL_DOMAIN_HANDLES_GRF + 1
                                    : first_handle_grf(&lowering) + lowering.input_vertices;
    return true;
}
