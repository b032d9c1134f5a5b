/* Instruction selection for x86-64: the hooks that the shared walk calls. */
#include "cpu/compiler/select.h"

static struct cpu_selector *selector_of(struct mir_selector *base)
{
    return CONTAINER_OF(base, struct cpu_selector, base);
}

static struct mir_operand select_lane_value(struct cpu_selector *s, const struct ir_instr *instr)
{
    if (!ir_is_divergent(cpu_ir(s, instr->src[0])))
        return cpu_scalar(s, instr->src[0]);
    struct mir_operand x = cpu_vector(s, instr->src[0]);
    if (!cpu_is_const(s, instr->src[1])) {
        struct mir_operand lane = cpu_scalar(s, instr->src[1]);
        x = cpu_vector_op(s, X86_VPERMD, cpu_append(s, X86_VMOVD, CPU_VECTOR, 16, cpu_nothing, lane, 0)->defs[0], x, 0);
    } else if (cpu_ir(s, instr->src[1])->value) {
        x = cpu_vector_op(s, X86_VPERMD, cpu_vector(s, instr->src[1]), x, 0);
    }
    return cpu_general_op(s, X86_VMOVD_OUT, 16, cpu_nothing, x, 0);
}

static struct mir_operand select_constant_address(struct cpu_selector *s)
{
    struct mir_instr *instr = mir_append(&s->program->mir, CPU_CONSTANT_DATA, 1, 0);
    return instr->defs[0] = cpu_new_temp(s, CPU_GENERAL);
}

/* Returns false for what computes a value in the ordinary way. */
static bool select_special(struct cpu_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    switch (instr->op) {
    case IR_OP_LOAD_CONST:
    case IR_OP_VEC: /* a scatter takes the components themselves */
    case IR_OP_UNDEF: break;
    case IR_OP_EXTRACT:
        if (cpu_ir(s, instr->src[0])->op != IR_OP_GATHER && cpu_ir(s, instr->src[0])->op != IR_OP_GATHER_ROWS)
            cpu_refuse(s, cpu_ir(s, instr->src[0]));
        s->values[ref].vector = s->values[instr->src[0]].vector + instr->attr[0];
        break;
    case IR_OP_LOAD_ARGUMENT: cpu_define(s, ref, s->arguments[instr->attr[0]]); break;
    case IR_OP_CONSTANT_ADDRESS: cpu_define(s, ref, select_constant_address(s)); break;
    case IR_OP_TRAILING_ZEROS:
        cpu_define(s, ref, cpu_general_op(s, X86_TZCNT, 4, cpu_nothing, cpu_scalar(s, instr->src[0]), 0));
        break;
    case IR_OP_LANE_BITS: cpu_define(s, ref, cpu_lane_bits(s, instr->src[0])); break;
    case IR_OP_LANE_VALUE: cpu_define(s, ref, select_lane_value(s, instr)); break;
    default: return cpu_select_memory(s, ref);
    }
    return true;
}

static void select_instruction(struct mir_selector *base, ir_ref ref)
{
    struct cpu_selector *s = selector_of(base);
    const struct ir_instr *instr = cpu_ir(s, ref);
    s->current = ref;
    if (!ir_has_trait(instr, IR_TRAIT_ALU) && select_special(s, ref))
        return;
    if (!s->values[ref].in_vector)
        cpu_define(s, ref, cpu_select_scalar(s, instr));
    else if (instr->bit_size == 64 || (instr->num_srcs && cpu_ir(s, instr->src[0])->bit_size == 64))
        cpu_select_wide(s, ref);
    else if (instr->bit_size == 1)
        cpu_define_mask(s, ref, cpu_select_mask(s, instr));
    else
        cpu_define(s, ref, cpu_select_vector(s, instr));
}

static struct mir_class phi_class(struct mir_selector *base, ir_ref phi)
{
    struct cpu_selector *s = selector_of(base);
    enum cpu_file vector_file = cpu_ir(s, phi)->bit_size == 1 ? cpu_mask_file(s) : CPU_VECTOR;
    return (struct mir_class){s->values[phi].in_vector ? vector_file : CPU_GENERAL, 1, 1};
}

static void define_phi(struct mir_selector *base, ir_ref phi, struct mir_operand temp)
{
    cpu_define(selector_of(base), phi, temp);
}

static struct mir_operand phi_source(struct mir_selector *base, ir_ref phi, ir_ref value)
{
    struct cpu_selector *s = selector_of(base);
    if (!s->values[phi].in_vector)
        return cpu_scalar(s, value);
    return cpu_ir(s, phi)->bit_size == 1 ? cpu_mask(s, value) : cpu_vector(s, value);
}

static void jump_if(struct mir_selector *base, enum x86_condition condition, uint32_t label)
{
    struct mir_instr *jump = mir_append(base->program, CPU_JUMP, 0, 0);
    jump->attr[CPU_IMM] = condition;
    jump->attr[CPU_OFFSET] = label;
}

static void jump(struct mir_selector *base, uint32_t label)
{
    jump_if(base, X86_ALWAYS, label);
}

static void branch(struct mir_selector *base, ir_ref condition, bool when, uint32_t label)
{
    struct cpu_selector *s = selector_of(base);
    struct cpu_comparison comparison = cpu_compare(s, condition);
    cpu_append_comparison(s, CPU_COMPARE, comparison);
    mir_add_edge(base, label);
    jump_if(base, comparison.condition ^ !when, label);
}

enum slowness { FAST, GATHERS, VISITS_LANES, CALLS };

static enum slowness slowness(const struct mir_selector *s, ir_ref first, ir_ref end)
{
    enum { MAX_SCANNED = 256 };
    enum slowness worst = FAST;
    for (ir_ref ref = first; ref < MIN(end, first + MAX_SCANNED); ref++) {
        enum ir_op op = mir_ir(s, ref)->op;
        if (op == IR_OP_CALL_ROUTINE)
            return CALLS;
        worst = MAX(worst, op == IR_OP_GATHER || op == IR_OP_GATHER_ROWS || op == IR_OP_SCATTER ? GATHERS
                           : op == IR_OP_TRAILING_ZEROS                                         ? VISITS_LANES
                                                                                                : FAST);
    }
    return worst;
}

static enum mir_arm rare_arm(struct mir_selector *s, ir_ref start)
{
    ir_ref middle = mir_ir(s, start)->flow.middle, end = mir_ir(s, start)->flow.end;
    enum slowness then = slowness(s, start + 1, middle), other = slowness(s, middle + 1, end);
    /* An arm that only a test for active lanes guards is no slow path. */
    if (then != CALLS && end - middle <= 2)
        return MIR_NEITHER_ARM;
    return then > other ? MIR_THEN_ARM : then < other ? MIR_ELSE_ARM : MIR_NEITHER_ARM;
}

static const char *op_name(unsigned op)
{
    static const char *const names[] = {"start",  "jump",    "compare",       "set",  "select", "fma",
                                        "gather", "scatter", "constant_data", "call", "yield",  "return"};
    return op >= CPU_X86 ? x86_op_infos[op - CPU_X86].mnemonic : names[op - MIR_FIRST_TARGET_OP];
}

void cpu_select(struct cpu_program *program)
{
    static const struct mir_select_hooks hooks = {select_instruction,  phi_class, define_phi, phi_source, branch, jump,
                                                  .rare_arm = rare_arm};
    struct cpu_selector s = {.base = {&hooks, &program->mir, program->shader},
                             .program = program,
                             .vector_size = 4 * program->width,
                             .avx512 = program->width == 16};
    program->mir = (struct mir_program){
        .arena = program->shader->arena,
        .files = {[CPU_GENERAL] = {'r', CPU_FRAME, MIR_LINEAR},
                  [CPU_VECTOR] = {'v', s.avx512 ? 32 : 16, MIR_LINEAR},
                  [CPU_MASK] = {'k', 7, MIR_LINEAR}},
        .num_files = s.avx512 ? CPU_FILE_COUNT : CPU_MASK,
        .op_name = op_name,
    };

    struct mir_instr *start = mir_append(&program->mir, CPU_START, CPU_MAX_ARGUMENTS, 0);
    for (unsigned i = 0; i < CPU_MAX_ARGUMENTS; i++) {
        s.arguments[i] = cpu_new_temp(&s, CPU_GENERAL);
        start->defs[i] = mir_fixed(s.arguments[i], cpu_argument_registers[i]);
    }
    cpu_place_values(&s);
    mir_select(&s.base);
    mir_append(&program->mir, CPU_RETURN, 0, 0);
}
