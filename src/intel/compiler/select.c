/* Instruction selection: values, moves between the files, and control flow.
 *
 * Divergent control flow uses the hardware's structured branches, which keep the mask. Uniform control flow jumps.
 */
#include "intel/compiler/lower.h"
#include "intel/compiler/selector.h"

static struct intel_selector *selector_of(struct mir_selector *base)
{
    return CONTAINER_OF(base, struct intel_selector, base);
}

static struct mir_operand new_temp(struct intel_selector *s, struct mir_class class)
{
    return intel_typed(mir_new_temp(s->base.program, class), INTEL_UD);
}

struct mir_operand intel_new_vector(struct intel_selector *s, unsigned components)
{
    return new_temp(s, (struct mir_class){INTEL_VECTOR_FILE, components, 1});
}

struct mir_operand intel_new_scalar(struct intel_selector *s)
{
    return new_temp(s, (struct mir_class){INTEL_SCALAR_FILE, 1, 1});
}

struct mir_operand intel_new_run(struct intel_selector *s, unsigned dwords)
{
    return new_temp(s, (struct mir_class){INTEL_SCALAR_FILE, align_up(dwords, INTEL_GRF_DWORDS), INTEL_GRF_DWORDS});
}

struct mir_operand intel_new_like(struct intel_selector *s, ir_ref ref)
{
    return ir_is_divergent(intel_ir(s, ref)) ? intel_new_vector(s, 1) : intel_new_scalar(s);
}

struct mir_operand *intel_define_parts(struct intel_selector *s, ir_ref ref, unsigned dwords)
{
    struct intel_value *value = &s->values[ref];
    return value->parts =
               dwords == 1 ? &value->single : arena_alloc(s->base.program->arena, dwords * sizeof *value->parts);
}

void intel_define(struct intel_selector *s, ir_ref ref, struct mir_operand operand)
{
    operand.modifiers = INTEL_UD | (operand.modifiers & INTEL_PER_LANE);
    operand.flags = 0;
    *intel_define_parts(s, ref, 1) = mir_part(operand, 0, 1);
}

struct mir_instr *intel_append(struct intel_selector *s, unsigned op, struct mir_operand dst, unsigned count,
                               const struct mir_operand *sources)
{
    struct mir_instr *instr = mir_append(s->base.program, op, dst.kind != MIR_UNDEFINED, count);
    if (instr->num_defs)
        instr->defs[0] = dst;
    for (unsigned i = 0; i < count; i++)
        instr->uses[i] = sources[i];
    if (dst.kind == MIR_TEMP && dst.file == INTEL_SCALAR_FILE && !(dst.modifiers & INTEL_PER_LANE))
        instr->attr[INTEL_ATTR_CONTROLS] = INTEL_ONCE;
    return instr;
}

struct mir_operand intel_unary(struct intel_selector *s, enum intel_opcode opcode, struct mir_operand dst,
                               struct mir_operand x)
{
    intel_append(s, INTEL_MIR(opcode), dst, 1, &x);
    return dst;
}

struct mir_operand intel_binary(struct intel_selector *s, enum intel_opcode opcode, struct mir_operand dst,
                                struct mir_operand x, struct mir_operand y)
{
    intel_append(s, INTEL_MIR(opcode), dst, 2, (struct mir_operand[]){x, y});
    return dst;
}

struct mir_operand intel_in_vector(struct intel_selector *s, struct mir_operand operand)
{
    return intel_is_vector(operand) ? operand : intel_unary(s, INTEL_OP_MOV, intel_new_vector(s, 1), operand);
}

/* Several images are often sampled at one place. */
static bool was_collected(const struct intel_selector *s, const struct mir_operand *parts, unsigned count)
{
    bool same = s->collected.whole.size == count;
    for (unsigned i = 0; i < count && same; i++)
        same = intel_is_same(parts[i], s->collected.parts[i]) && parts[i].modifiers == s->collected.parts[i].modifiers;
    return same;
}

struct mir_operand intel_collect(struct intel_selector *s, const struct mir_operand *parts, unsigned count)
{
    bool in_place = true;
    for (unsigned i = 0; i < count; i++)
        in_place &=
            intel_is_vector(parts[i]) && parts[i].temp == parts[0].temp && parts[i].offset == parts[0].offset + i;
    if (in_place)
        return mir_part(parts[0], 0, count);
    if (count > 1 && was_collected(s, parts, count))
        return s->collected.whole;
    struct mir_operand members[INTEL_MAX_COLLECTED], whole;
    for (unsigned i = 0; i < count; i++) {
        bool needs_no_register = count > 1 && (parts[i].kind == MIR_CONSTANT || parts[i].kind == MIR_UNDEFINED);
        members[i] = needs_no_register ? mir_part(parts[i], 0, 1) : intel_in_vector(s, parts[i]);
    }
    if (count == 1)
        return members[0];
    whole = intel_new_vector(s, count);
    intel_append(s, MIR_COLLECT, whole, count, members);
    memcpy(s->collected.parts, parts, count * sizeof *parts);
    return s->collected.whole = whole;
}

struct intel_sum intel_split_sum(const struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    if (instr->op == IR_OP_LOAD_CONST)
        return (struct intel_sum){IR_NONE, instr->value};
    if (instr->op == IR_OP_IADD && intel_ir(s, instr->src[1])->op == IR_OP_LOAD_CONST)
        return (struct intel_sum){instr->src[0], intel_ir(s, instr->src[1])->value};
    return (struct intel_sum){ref, 0};
}

struct mir_operand intel_descriptor_half(struct intel_selector *s, ir_ref descriptor, unsigned half, uint32_t *constant)
{
    const struct ir_instr *pair = intel_ir(s, descriptor);
    struct intel_sum sum = pair->op == IR_OP_PACK_64 ? intel_split_sum(s, pair->src[half]) : (struct intel_sum){0};
    *constant = sum.base ? sum.constant : 0;
    return intel_in_scalar(s, sum.base ? intel_part(s, sum.base, 0) : intel_part(s, descriptor, half));
}

static unsigned dword_count(const struct ir_instr *instr)
{
    return instr->components * DIV_ROUND_UP(instr->bit_size, 32);
}

static void select_constant(struct intel_selector *s, ir_ref ref, const struct ir_instr *instr)
{
    struct mir_operand *parts = intel_define_parts(s, ref, dword_count(instr));
    for (unsigned i = 0; i < instr->components; i++) {
        uint64_t value = instr->op == IR_OP_UNDEF ? 0 : ir_const_component(instr, i);
        *parts++ = intel_immediate(instr->bit_size == 1 ? -value : value, INTEL_UD);
        if (instr->bit_size == 64)
            *parts++ = intel_immediate(value >> 32, INTEL_UD);
    }
    if (s->values[ref].feeds_ternary && !s->without_scalars)
        s->values[ref].loaded = intel_unary(s, INTEL_OP_MOV, intel_new_scalar(s), intel_part(s, ref, 0));
}

static void select_join(struct intel_selector *s, ir_ref ref, const struct ir_instr *instr)
{
    struct mir_operand *parts = intel_define_parts(s, ref, dword_count(instr));
    for (unsigned i = 0; i < instr->num_srcs; i++)
        for (unsigned dword = 0; dword < dword_count(intel_ir(s, instr->src[i])); dword++)
            *parts++ = intel_part(s, instr->src[i], dword);
}

static bool select_system_value(struct intel_selector *s, ir_ref ref, enum ir_system_value value)
{
    struct mir_operand first = intel_immediate(0, INTEL_UD), lanes = intel_new_vector(s, 1);
    if (value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX &&
        ir_workgroup_invocations(&s->base.shader->info) > s->program->width)
        first = intel_binary(s, INTEL_OP_SHL, intel_new_scalar(s),
                             intel_typed(intel_argument(s, INTEL_ARGUMENT_THREAD), INTEL_UB),
                             intel_immediate(log2_floor(s->program->width), INTEL_UD));
    intel_append(s, INTEL_MIR_LANE_NUMBER, lanes, 1, &first);
    intel_define(s, ref, lanes);
    s->program->uses_lane_numbers = true;
    return value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX || value == IR_SYSTEM_VALUE_SUBGROUP_INVOCATION;
}

static bool select_value(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    switch (instr->op) {
    case IR_OP_NOP: break;
    case IR_OP_UNDEF:
    case IR_OP_LOAD_CONST: select_constant(s, ref, instr); break;
    case IR_OP_VEC:
    case IR_OP_PACK_64: select_join(s, ref, instr); break;
    case IR_OP_EXTRACT:
        s->values[ref].parts = s->values[instr->src[0]].parts + instr->attr[0] * dword_count(instr);
        break;
    case IR_OP_UNPACK_64_LOW: intel_define(s, ref, intel_part(s, instr->src[0], 0)); break;
    case IR_OP_UNPACK_64_HIGH: intel_define(s, ref, intel_part(s, instr->src[0], 1)); break;
    case IR_OP_LOAD_ARGUMENT: intel_define(s, ref, intel_argument(s, instr->attr[0])); break;
    case IR_OP_LOAD_SYSTEM_VALUE: return select_system_value(s, ref, instr->attr[0]);
    default: return false;
    }
    return true;
}

static void select_instruction(struct mir_selector *base, ir_ref ref)
{
    struct intel_selector *s = selector_of(base);
    if (s->last + 1 != ref) {
        s->flag = IR_NONE;
        s->collected.whole.size = 0;
    }
    s->last = ref;
    const struct ir_instr *instr = intel_ir(s, ref);
    if (!select_value(s, ref) && !intel_select_alu(s, ref) && !intel_select_memory(s, ref) &&
        !intel_select_urb(s, ref) && !intel_select_subgroup(s, ref) && !intel_select_image(s, ref) &&
        !intel_select_io(s, ref))
        arena_fail(base->program->arena, "the Intel device cannot run '%s' with these operands",
                   ir_op_infos[instr->op].name);
}

static struct mir_class phi_class(struct mir_selector *base, ir_ref phi)
{
    return (struct mir_class){ir_is_divergent(mir_ir(base, phi)) ? INTEL_VECTOR_FILE : INTEL_SCALAR_FILE, 1, 1};
}

static void define_phi(struct mir_selector *base, ir_ref phi, struct mir_operand temp)
{
    intel_define(selector_of(base), phi, temp);
}

static struct mir_operand phi_source(struct mir_selector *base, ir_ref phi, ir_ref value)
{
    struct intel_selector *s = selector_of(base);
    struct mir_operand source = intel_part(s, value, 0);
    if (source.kind == MIR_CONSTANT || (source.kind == MIR_TEMP && source.file == phi_class(base, phi).file))
        return source;
    return intel_unary(s, INTEL_OP_MOV, intel_new_like(s, phi), source);
}

static void append_branch(struct mir_selector *base, enum intel_opcode opcode, unsigned controls, uint32_t label)
{
    struct mir_instr *instr = mir_append(base->program, INTEL_MIR(opcode), 0, 0);
    instr->attr[INTEL_ATTR_LABEL] = label;
    instr->attr[INTEL_ATTR_CONTROLS] = controls;
}

/* A label may lie between the last instruction and the branch, so the flag is set afresh. */
static unsigned set_branch_flag(struct mir_selector *base, ir_ref condition, bool for_each_lane)
{
    struct intel_selector *s = selector_of(base);
    s->flag = IR_NONE;
    return intel_set_flag(s, condition, for_each_lane);
}

static void branch(struct mir_selector *base, ir_ref condition, bool when, uint32_t label)
{
    unsigned controls = set_branch_flag(base, condition, false) ^ (when ? 0 : INTEL_INVERTED);
    mir_add_edge(base, label);
    append_branch(base, INTEL_OP_JMPI, controls | INTEL_ONCE, label);
}

static void jump(struct mir_selector *base, uint32_t label)
{
    append_branch(base, INTEL_OP_JMPI, INTEL_ONCE, label);
}

static void begin_if(struct mir_selector *base, ir_ref start, uint32_t skip)
{
    unsigned controls = set_branch_flag(base, mir_ir(base, start)->src[0], true);
    mir_add_edge(base, skip);
    append_branch(base, INTEL_OP_IF, controls, 0);
}

static void begin_else(struct mir_selector *base, UNUSED ir_ref start, uint32_t skip)
{
    mir_add_edge(base, skip);
    append_branch(base, INTEL_OP_ELSE, 0, 0);
}

static void end_if(struct mir_selector *base, UNUSED ir_ref start)
{
    append_branch(base, INTEL_OP_ENDIF, 0, 0);
}

/* A loop has no instruction at its start or after its end. */
static void pass_loop_edge(UNUSED struct mir_selector *base, UNUSED ir_ref start)
{
}

static void leave_loop(struct mir_selector *base, UNUSED ir_ref start, UNUSED bool all, UNUSED uint32_t exit)
{
    append_branch(base, INTEL_OP_BREAK, 0, 0);
}

static void repeat_loop(struct mir_selector *base, UNUSED ir_ref start, uint32_t header)
{
    append_branch(base, INTEL_OP_WHILE, 0, header);
}

static const struct mir_divergent_hooks divergent_hooks = {begin_if,   begin_else,  end_if,        pass_loop_edge,
                                                           leave_loop, repeat_loop, pass_loop_edge};
static const struct mir_select_hooks hooks = {select_instruction, phi_class, define_phi, phi_source, branch, jump,
                                              &divergent_hooks};

static const char *op_name(unsigned op)
{
    static const char *const names[] = {"lane_number",   "multiply_high", "interleave", "deinterleave", "pack_eights",
                                        "unpack_eights", "pack_narrow",   "spread",     "pixel",        "pick_lane",
                                        "reduce",        "scan",          "barrier",    "end"};
    return op >= INTEL_MIR_LANE_NUMBER ? names[op - INTEL_MIR_LANE_NUMBER]
                                       : intel_opcodes[op - MIR_FIRST_TARGET_OP].name;
}

static void study_uses(struct intel_selector *s, struct ir_function *function)
{
    ir_for_each (ref, function) {
        struct ir_instr *instr = &function->code.items[ref];
        if (s->without_scalars && instr->op != IR_OP_LOAD_CONST)
            instr->flags |= IR_DIVERGENT;
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            struct intel_value *source = &s->values[instr->src[i]];
            source->uses += source->uses < UINT16_MAX;
            source->feeds_ternary |= instr->op == IR_OP_FFMA;
        }
        if ((instr->op == IR_OP_LOAD_SSBO || instr->op == IR_OP_LOAD_SHARED ||
             (instr->op == IR_OP_LOAD_UBO && instr->bit_size < 32)) &&
            !ir_is_divergent(instr))
            s->values[instr->src[instr->num_srcs - 1]].addresses_block = true;
    }
}

void intel_select(struct ir_shader *shader, struct intel_selection selection, struct intel_program *program)
{
    *program = (struct intel_program){
        .mir = {.arena = shader->arena,
                .files = {{'v', INTEL_GRF_COUNT, MIR_LOGICAL}, {'s', MIR_MAX_REGISTERS, MIR_LINEAR}, {'r'}, {'a'}},
                .num_files = INTEL_SCALAR_FILE + 1,
                .op_name = op_name},
        .width = selection.width,
    };
    struct intel_selector s = {
        .base = {.hooks = &hooks, .program = &program->mir, .shader = shader},
        .program = program,
        .values = arena_new(shader->arena, struct intel_value, shader->main.code.count),
        .without_scalars = selection.without_scalars,
    };
    intel_lay_out_payload(shader, selection.result, program);
    study_uses(&s, &shader->main);
    if (!selection.without_blocks && !selection.without_scalars)
        intel_plan_blocks(&s);
    mir_select(&s.base);
    intel_select_end(&s, selection);
    mir_remove_dead_code(&program->mir);
}
