/* Where a thread finds its arguments, and the last messages of vertex and fragment shaders, which carry their outputs.
 */
#include "intel/compiler/lower.h"
#include "intel/compiler/selector.h"

enum { HANDLES_GRF = 1, FIRST_FREE_GRF = 2, QUAD_ORIGINS_DWORD = 2, URB_WRITE_SLOTS = 2, MAX_TARGET_PARTS = 11 };

static void note_lane_arguments(const struct ir_shader *shader, struct intel_interface *interface)
{
    interface->barycentrics = 0;
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op != IR_OP_LOAD_LANE_ARGUMENT)
            continue;
        interface->reads_depth |= instr->attr[0] == INTEL_LANE_DEPTH;
        interface->reads_w |= instr->attr[0] == INTEL_LANE_W;
        interface->reads_coverage |= instr->attr[0] == INTEL_LANE_COVERAGE;
        if (instr->attr[0] < INTEL_LANE_DEPTH)
            interface->barycentrics |= BIT(instr->attr[0] / 2);
    }
}

void intel_lay_out_payload(const struct ir_shader *shader, struct intel_shader *result, struct intel_program *program)
{
    struct intel_interface *interface = &result->interface;
    struct intel_payload *payload = &program->payload;
    unsigned next = shader->info.stage == IR_STAGE_COMPUTE ? 1 : FIRST_FREE_GRF,
             vector = program->width / INTEL_GRF_DWORDS;
    if (shader->info.stage > IR_STAGE_VERTEX && shader->info.stage < IR_STAGE_FRAGMENT)
        next = interface->first_register;
    if (shader->info.stage == IR_STAGE_FRAGMENT) {
        note_lane_arguments(shader, interface);
        for_each_bit (mode, interface->barycentrics) {
            payload->barycentrics[mode] = next;
            next += 2 * vector;
        }
        payload->depth = next;
        payload->w = next += interface->reads_depth * vector;
        payload->coverage = next += interface->reads_w * vector;
        next += interface->reads_coverage * vector;
    }
    payload->pushed = interface->first_register = next;
    payload->primitive = next += intel_pushed_registers(&result->inputs);
    payload->inputs = next += interface->primitive_rows;
    next += shader->info.stage == IR_STAGE_FRAGMENT ? 2 * interface->varyings : 4 * intel_vertex_elements(interface);
    payload->end = next + interface->pushed_rows;
}

static struct mir_operand payload_dwords(unsigned first, unsigned count)
{
    return intel_typed(mir_register(INTEL_PAYLOAD_FILE, first, count), INTEL_UD);
}

struct mir_operand intel_argument(const struct intel_selector *s, unsigned index)
{
    const struct intel_payload *payload = &s->program->payload;
    if (index >= INTEL_ARGUMENT_REGISTERS)
        return payload_dwords(index - INTEL_ARGUMENT_REGISTERS, 1);
    if (index >= INTEL_ARGUMENT_PRIMITIVE)
        return payload_dwords(payload->primitive * INTEL_GRF_DWORDS + index - INTEL_ARGUMENT_PRIMITIVE, 1);
    if (index >= INTEL_ARGUMENT_SETUP)
        return payload_dwords(payload->inputs * INTEL_GRF_DWORDS + index - INTEL_ARGUMENT_SETUP, 1);
    if (index >= INTEL_ARGUMENT_ROOT)
        return payload_dwords(payload->pushed * INTEL_GRF_DWORDS + index - INTEL_ARGUMENT_ROOT, 1);
    return payload_dwords(index, 1);
}

struct mir_operand intel_spread(struct intel_selector *s, struct mir_operand source, unsigned first, unsigned lanes,
                                unsigned step)
{
    struct mir_operand result = intel_new_vector(s, 1);
    struct mir_instr *spread = intel_append(s, INTEL_MIR_SPREAD, result, 1, &source);
    memcpy(spread->attr, (uint32_t[]){first, lanes, step}, 3 * sizeof *spread->attr);
    return result;
}

static struct mir_operand lane_argument(struct intel_selector *s, unsigned index)
{
    const struct intel_payload *payload = &s->program->payload;
    unsigned width = s->program->width;
    if (index == INTEL_LANE_PIXEL_X || index == INTEL_LANE_PIXEL_Y) {
        struct mir_operand origins = intel_argument(s, INTEL_ARGUMENT_PIXEL_HEADER + QUAD_ORIGINS_DWORD);
        struct mir_operand result = intel_new_vector(s, 1);
        intel_append(s, INTEL_MIR_PIXEL, result, 1, &origins)->attr[INTEL_ATTR_COMPONENT] = index - INTEL_LANE_PIXEL_X;
        return result;
    }
    if (index < INTEL_LANE_DEPTH && width > INTEL_GRF_DWORDS) {
        struct mir_operand pair = payload_dwords(payload->barycentrics[index / 2] * INTEL_GRF_DWORDS, 2 * width);
        struct mir_operand result = intel_new_vector(s, 1);
        intel_append(s, INTEL_MIR_UNPACK_EIGHTS, result, 1, &pair)->attr[INTEL_ATTR_COMPONENT] = index % 2;
        return result;
    }
    unsigned grf = index < INTEL_LANE_DEPTH        ? payload->barycentrics[index / 2] + index % 2
                   : index == INTEL_LANE_DEPTH     ? payload->depth
                   : index == INTEL_LANE_W         ? payload->w
                   : index == INTEL_LANE_COVERAGE  ? payload->coverage
                   : index >= INTEL_LANE_REGISTERS ? index - INTEL_LANE_REGISTERS
                                                   : payload->inputs + index - INTEL_LANE_ATTRIBUTES;
    return intel_modified(payload_dwords(grf * INTEL_GRF_DWORDS, 1), INTEL_PER_LANE);
}

bool intel_select_io(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    if (instr->op == IR_OP_LOAD_LANE_ARGUMENT) {
        *intel_define_parts(s, ref, 1) = lane_argument(s, instr->attr[0]);
        return true;
    }
    if (instr->op != IR_OP_STORE_OUTPUT)
        return false;
    if (intel_ir(s, instr->src[2])->bit_size != 32)
        arena_fail(s->base.program->arena, "the Intel device has only outputs of 32 bits");
    s->outputs[instr->io.slot][instr->io.component] = intel_part(s, instr->src[2], 0);
    return true;
}

static struct mir_instr *send_outputs(struct intel_selector *s, enum intel_unit unit, uint32_t desc, bool is_last,
                                      struct mir_operand first, struct mir_operand second)
{
    struct mir_instr *sent =
        intel_append(s, is_last ? INTEL_MIR_END : INTEL_MIR(INTEL_OP_SEND), (struct mir_operand){0}, 3,
                     (struct mir_operand[]){first, second, {.kind = MIR_UNDEFINED}});
    sent->attr[INTEL_ATTR_DESCRIPTOR] = desc;
    sent->attr[INTEL_ATTR_FUNCTION] = unit;
    return sent;
}

static unsigned written_length(const struct mir_operand *parts, unsigned count)
{
    while (count && parts[count - 1].kind == MIR_UNDEFINED)
        count--;
    return count;
}

/* Returns the end of what it has placed. */
static struct mir_operand *place_outputs(struct mir_operand *to, const struct intel_selector *s, unsigned slot,
                                         unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (s->outputs[slot + i / 4][i % 4].kind != MIR_UNDEFINED)
            to[i] = s->outputs[slot + i / 4][i % 4];
    return to + count;
}

/* Each message writes up to two slots. A header that nothing reads is left out. */
static void write_vertex(struct intel_selector *s, const struct intel_interface *interface, unsigned handles)
{
    struct mir_operand entry[IR_SLOT_PATCH * 4] = {{.kind = MIR_UNDEFINED}};
    bool has_header = interface->writes_layer || interface->writes_viewport || interface->writes_point_size;
    unsigned first = has_header || interface->feeds_shader ? 0 : 4, places[2];
    for (unsigned i = 0; i < (interface->feeds_shader ? 1 : 8); i++)
        entry[i] = intel_immediate(0, INTEL_UD);
    for (unsigned slot = 0; slot < IR_SLOT_PATCH; slot++)
        for (unsigned component = 0; component < 4; component++)
            if (s->outputs[slot][component].kind != MIR_UNDEFINED)
                for (unsigned i = intel_vertex_places(interface, slot, component, places); i-- > 0;)
                    entry[places[i]] = s->outputs[slot][component];

    for (unsigned end = written_length(entry, ARRAY_SIZE(entry)); first < end; first += 4 * URB_WRITE_SLOTS) {
        unsigned count = written_length(&entry[first], MIN(end - first, 4 * URB_WRITE_SLOTS));
        struct intel_urb_message desc = {.operation = INTEL_URB_WRITE, .offset = first / 4, .has_header = true};
        if (count)
            send_outputs(s, INTEL_UNIT_URB, intel_urb_message_bits(&desc), first + count == end,
                         payload_dwords(handles * INTEL_GRF_DWORDS, INTEL_GRF_DWORDS),
                         intel_collect(s, &entry[first], count));
    }
}

/* Only a write to the URB can end a hull or geometry thread. */
static void write_first_dword(struct intel_selector *s)
{
    struct intel_urb_message desc = {.operation = INTEL_URB_WRITE, .has_masks = true, .has_header = true};
    struct mir_operand data[] = {intel_immediate(BIT(INTEL_URB_MASK_SHIFT), INTEL_UD), intel_immediate(0, INTEL_UD)};
    place_outputs(&data[1], s, INTEL_RESULT_FIRST_DWORD, 1);
    send_outputs(s, INTEL_UNIT_URB, intel_urb_message_bits(&desc), true,
                 payload_dwords(HANDLES_GRF * INTEL_GRF_DWORDS, INTEL_GRF_DWORDS),
                 intel_collect(s, data, ARRAY_SIZE(data)));
}

/* In a thread of eight lanes: a register that begins with the lanes' values, in a narrow type and without gaps. */
static struct mir_operand narrow_vector(struct intel_selector *s, struct mir_operand value, enum intel_type type)
{
    struct mir_operand vector = intel_new_vector(s, 1);
    intel_append(s, INTEL_MIR_PACK_NARROW, mir_flagged(vector, MIR_EARLY), 1, &value)->attr[0] = type;
    return vector;
}

/* A message has, in this order: the first attachment's alpha or a mask, one or two colours, depth and stencil. */
static void write_target(struct intel_selector *s, const struct intel_interface *interface,
                         const struct intel_compile_options *options, unsigned target)
{
    bool has_first_alpha = options->alpha_to_coverage && target && !interface->writes_mask,
         is_narrow = s->program->width == INTEL_MIN_WIDTH;
    struct mir_operand parts[MAX_TARGET_PARTS] = {{.kind = MIR_UNDEFINED}}, *next = parts;
    if (has_first_alpha)
        *next++ = s->outputs[IR_RESULT_COLOR][3];
    if (interface->writes_mask)
        *next++ = narrow_vector(s, s->outputs[IR_RESULT_SAMPLE_MASK][0], INTEL_UW);
    next = place_outputs(next, s, IR_RESULT_COLOR + target, interface->two_sources ? 8 : 4);
    next = place_outputs(next, s, IR_RESULT_DEPTH, interface->writes_depth);
    if (interface->writes_stencil)
        *next++ = narrow_vector(s, s->outputs[IR_RESULT_STENCIL][0], INTEL_UB);
    struct intel_target_message desc = {.surface = target,
                                        .shape = interface->two_sources ? INTEL_TARGET_TWO_SOURCES_LOW
                                                 : is_narrow            ? INTEL_TARGET_SIMD8
                                                                        : INTEL_TARGET_SIMD16,
                                        .last = interface->colors >> target <= 1,
                                        .operation = INTEL_TARGET_WRITE};
    struct mir_instr *sent = send_outputs(s, INTEL_UNIT_RENDER_CACHE, intel_target_message_bits(&desc), desc.last,
                                          intel_collect(s, parts, next - parts), (struct mir_operand){0});
    sent->attr[INTEL_ATTR_EXTENDED] = intel_extended_target_message_bits(&(struct intel_extended_target_message){
        .target = target, .first_alpha = has_first_alpha, .null_target = !interface->colors});
    sent->attr[INTEL_ATTR_CONTROLS] = interface->kills ? INTEL_PREDICATED : 0;
}

/* A shader that writes no colour still ends with a message, for its depth and its mask. */
static void write_fragment(struct intel_selector *s, struct intel_interface *interface,
                           const struct intel_compile_options *options)
{
    interface->colors = 0;
    for_each_bit (target, options->attachments & (interface->two_sources ? 1 : UINT32_MAX))
        interface->colors |= written_length(s->outputs[IR_RESULT_COLOR + target], 4) ? BIT(target) : 0;
    if (interface->kills)
        intel_append(s, INTEL_MIR(INTEL_OP_MOV), intel_null(INTEL_UD), 1, s->outputs[INTEL_RESULT_COVERED])
            ->attr[INTEL_ATTR_CONDITION] = INTEL_COND_NE;
    for_each_bit (target, interface->colors ? interface->colors : 1)
        write_target(s, interface, options, target);
}

void intel_select_end(struct intel_selector *s, struct intel_selection selection)
{
    if (s->base.shader->info.stage == IR_STAGE_VERTEX)
        write_vertex(s, &selection.result->interface, HANDLES_GRF);
    else if (s->base.shader->info.stage == IR_STAGE_TESS_EVAL)
        write_vertex(s, &selection.result->interface, INTEL_DOMAIN_HANDLES_GRF);
    else if (s->base.shader->info.stage < IR_STAGE_FRAGMENT)
        write_first_dword(s);
    else if (s->base.shader->info.stage == IR_STAGE_FRAGMENT)
        write_fragment(s, &selection.result->interface, selection.options);
    else
        mir_append(s->base.program, INTEL_MIR_END, 0, 0);
}
