#include "compiler/ir/validate.h"

#include <stdarg.h>
#include <stdio.h>

#include "compiler/ir/scratch.h"

/* An open `if` or `loop`. */
struct construct {
    ir_ref start, loop;     /* `loop` is the innermost one, which may be this */
    uint32_t first_visible; /* in `visible` */
    bool in_else, has_break;
    uint32_t loop_depth; /* the place of `loop` among the open constructs */
};

struct validator {
    const struct ir_shader *shader;
    const struct ir_function *function;
    const struct ir_instr *code;
    struct ir_fault *fault;

    bool *is_visible;
    ir_ref *visible;
    uint32_t visible_count;
    struct construct *open; /* the first stands for the function */
    uint32_t depth;
};

static PRINTF_LIKE(2, 3) bool fail(struct validator *v, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(v->fault->cause, sizeof v->fault->cause, format, arguments);
    va_end(arguments);
    return false;
}

/* What N, M and the common shape stand for in one instruction; zero until an operand has said. */
struct bindings {
    uint8_t n, m, shape;
};

static bool check_operand(struct validator *v, const char *name, struct ir_operand type, const struct ir_instr *value,
                          struct bindings *bindings)
{
    uint8_t size = type.size, shape = type.shape;
    if (size == IR_SIZE_N || size == IR_SIZE_M) {
        uint8_t *bound = size == IR_SIZE_N ? &bindings->n : &bindings->m;
        size = *bound = *bound ? *bound : value->bit_size;
    }
    if (shape == IR_SHAPE_SAME)
        shape = bindings->shape = bindings->shape ? bindings->shape : value->components;

    if (size != IR_SIZE_ANY && value->bit_size != size)
        return fail(v, "%s has %u bits instead of %u", name, value->bit_size, size);
    if (shape != IR_SHAPE_ANY && value->components != shape)
        return fail(v, "%s has %u components instead of %u", name, value->components, shape);
    if (type.kind == IR_OPERAND_FLOAT && value->bit_size < 16)
        return fail(v, "%s is a float of %u bits", name, value->bit_size);
    if (type.kind == IR_OPERAND_DEREF && !ir_is_deref(value))
        return fail(v, "%s is not a deref", name);
    return true;
}

static bool check_result(struct validator *v, const struct ir_instr *instr, struct bindings *bindings)
{
    struct ir_operand type = ir_op_infos[instr->op].result;
    if (type.kind == IR_OPERAND_NONE)
        return !instr->components || fail(v, "this operation has no result");
    if (instr->components < 1 || instr->components > IR_MAX_COMPONENTS)
        return fail(v, "the result has %u components", instr->components);
    if (instr->bit_size != 1 && (!is_power_of_two(instr->bit_size) || instr->bit_size < 8 || instr->bit_size > 64))
        return fail(v, "the result has %u bits", instr->bit_size);
    if (v->shader->scalar && instr->components > 1 &&
        (type.shape == IR_SHAPE_SAME || instr->op == IR_OP_PHI || instr->op == IR_OP_LOAD_CONST))
        return fail(v, "the result is a vector, but the shader is scalar");
    return check_operand(v, "the result", type, instr, bindings);
}

static bool check_signature(struct validator *v, ir_ref ref)
{
    const struct ir_instr *instr = &v->code[ref];
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    if (info->variadic ? instr->num_srcs + 1 < info->num_srcs : instr->num_srcs != info->num_srcs)
        return fail(v, "there are %u sources instead of %u", instr->num_srcs, info->num_srcs - info->variadic);

    struct bindings bindings = {0};
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        const struct ir_source_info *source = ir_source_of(instr, i);
        ir_ref value = instr->src[i];
        if (!value && source->type.optional)
            continue;
        if (!value)
            return fail(v, "%s is missing", source->name);
        if (value >= ref || !v->is_visible[value])
            return fail(v, "%s is ssa_%u, which is not a value that is visible here", source->name, value);
        if (!check_operand(v, source->name, source->type, &v->code[value], &bindings))
            return false;
    }
    for (unsigned i = 0; i < info->num_attributes; i++) {
        const struct ir_enum_info *values = info->attributes[i].values;
        if (values && instr->attr[i] >= (values->flags ? BIT64(values->count) : values->count))
            return fail(v, "%s cannot be %u", info->attributes[i].name, instr->attr[i]);
    }
    return check_result(v, instr, &bindings);
}

static bool check_deref_access(struct validator *v, const struct ir_instr *instr, const struct ir_instr *value)
{
    const struct ir_type *type = v->code[instr->src[0]].deref.type;
    if (type &&
        (type->kind != IR_TYPE_VECTOR || type->length != value->components || type->bit_size != value->bit_size))
        return fail(v, "the value does not have the deref's type");
    return true;
}

static bool check_constant(struct validator *v, const struct ir_instr *instr)
{
    for (unsigned c = 0; c < instr->components; c++) {
        if (ir_const_component(instr, c) > bit_mask(instr->bit_size))
            return fail(v, "the constant does not fit in %u bits", instr->bit_size);
    }
    return true;
}

/* What a signature cannot say. */
static bool check_operation(struct validator *v, const struct ir_instr *instr)
{
    const struct ir_shader *shader = v->shader;
    if (ir_is_deref(instr) && !ir_deref_type(shader, v->function, instr))
        return fail(v, "there is no such variable, element or member");
    if (ir_op_infos[instr->op].offset_source >= 0 && !is_power_of_two(instr->memory.align))
        return fail(v, "the alignment %u is not a power of two", instr->memory.align);

    switch (instr->op) {
    case IR_OP_LOAD_CONST: return check_constant(v, instr);
    case IR_OP_VEC: return instr->num_srcs == instr->components || fail(v, "each component needs one source");
    case IR_OP_EXTRACT: return instr->attr[0] < v->code[instr->src[0]].components || fail(v, "no such component");
    case IR_OP_DEREF_VAR:
        return shader->variables.items[instr->deref.index].mode != IR_MODE_REMOVED ||
               fail(v, "the variable is removed");
    case IR_OP_LOAD_DEREF: return check_deref_access(v, instr, instr);
    case IR_OP_STORE_DEREF: return check_deref_access(v, instr, &v->code[instr->src[1]]);
    default: return true;
    }
}

/* The sources of a marker or a break must match the phis after `target`. After a jump, nothing is passed. */
static bool check_passed(struct validator *v, ir_ref ref, ir_ref target)
{
    const struct ir_instr *instr = &v->code[ref];
    unsigned count = ir_is_jump(instr - 1) ? 0 : ir_count_phis(v->function, target);
    if (instr->num_srcs != count)
        return fail(v, "it passes %u values instead of %u", instr->num_srcs, count);
    for (unsigned i = 0; i < count; i++) {
        const struct ir_instr *value = &v->code[instr->src[i]], *phi = &v->code[target + 1 + i];
        if (value->bit_size != phi->bit_size || value->components != phi->components)
            return fail(v, "ssa_%u does not have the size of its phi, ssa_%u", instr->src[i], target + 1 + i);
    }
    return true;
}

static void hide_arm(struct validator *v)
{
    while (v->visible_count > v->open[v->depth].first_visible)
        v->is_visible[v->visible[--v->visible_count]] = false;
}

static bool open_construct(struct validator *v, ir_ref ref)
{
    const struct ir_instr *instr = &v->code[ref];
    if (instr->flow.start != ref || instr->flow.end <= ref || instr->flow.end >= v->function->code.count)
        return fail(v, "it has no end");
    const struct construct *outer = &v->open[v->depth++];
    bool is_loop = instr->op == IR_OP_LOOP;
    v->open[v->depth] = (struct construct){.start = ref,
                                           .loop = is_loop ? ref : outer->loop,
                                           .loop_depth = is_loop ? v->depth : outer->loop_depth,
                                           .first_visible = v->visible_count};
    return !is_loop || check_passed(v, ref, ref);
}

static bool close_arm(struct validator *v, ir_ref ref)
{
    const struct ir_instr *instr = &v->code[ref];
    struct construct *construct = &v->open[v->depth];
    const struct ir_instr *start = &v->code[construct->start];
    enum ir_op expected = start->op == IR_OP_LOOP ? IR_OP_END_LOOP : construct->in_else ? IR_OP_END_IF : IR_OP_ELSE;
    if (!v->depth)
        return fail(v, "no `if` or `loop` is open");
    if (instr->op != expected)
        return fail(v, "`%s` must come first", ir_op_infos[expected].name);
    if (instr->flow.start != construct->start || ref != (expected == IR_OP_ELSE ? start->flow.middle : start->flow.end))
        return fail(v, "it is not linked with its start");

    bool never_left = expected == IR_OP_END_LOOP ? !construct->has_break
                                                 : expected == IR_OP_END_IF && ir_is_jump(instr - 1) &&
                                                       ir_is_jump(&v->code[start->flow.middle - 1]);
    if (never_left && ir_count_phis(v->function, ref))
        return fail(v, "nothing passes values to the phis after it");
    hide_arm(v);
    construct->in_else = true;
    v->depth -= expected != IR_OP_ELSE;
    return check_passed(v, ref, expected == IR_OP_END_LOOP ? construct->start : start->flow.end);
}

static bool check_break(struct validator *v, ir_ref ref)
{
    const struct construct *construct = &v->open[v->depth];
    if (!construct->loop || v->code[ref].flow.start != construct->loop)
        return fail(v, "it is not in a loop, or not linked with it");
    v->open[construct->loop_depth].has_break = true;
    return check_passed(v, ref, v->code[construct->loop].flow.end);
}

static bool check_phi(struct validator *v, ir_ref ref)
{
    const struct ir_instr *phi = &v->code[ref], *before = phi - 1;
    bool first = before->op == IR_OP_END_IF || before->op == IR_OP_LOOP || before->op == IR_OP_END_LOOP;
    if (!first && before->op != IR_OP_PHI)
        return fail(v, "it does not follow `end_if`, `loop` or `end_loop`");
    if (phi->phi.marker != (first ? ref - 1 : before->phi.marker) || phi->phi.index != ref - phi->phi.marker - 1)
        return fail(v, "it is not linked with its marker");
    return true;
}

static bool check_flow(struct validator *v, ir_ref ref)
{
    const struct ir_instr *instr = &v->code[ref];
    if (instr->op == IR_OP_ELSE || instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP)
        return close_arm(v, ref);
    if (ir_is_jump(instr - 1))
        return fail(v, "it follows a jump");
    switch (instr->op) {
    case IR_OP_IF:
    case IR_OP_LOOP: return open_construct(v, ref);
    case IR_OP_BREAK: return check_break(v, ref);
    case IR_OP_PHI: return check_phi(v, ref);
    default: return true;
    }
}

bool ir_check_function(const struct ir_shader *shader, const struct ir_function *function, struct ir_fault *fault)
{
    uint32_t count = function->code.count, constructs = ir_count_constructs(function) + 1;
    ir_scratch_reset(shader);
    struct validator v = {
        .shader = shader,
        .function = function,
        .code = function->code.items,
        .fault = fault,
        .is_visible = ir_scratch_new(shader, bool, count),
        .visible = ir_scratch_new(shader, ir_ref, count),
        .open = ir_scratch_new(shader, struct construct, constructs),
    };
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &v.code[ref];
        fault->ref = ref;
        if (!ir_function_uses(function, instr->op))
            return fail(&v, "the function's set of operations lacks it");
        if (!check_signature(&v, ref) || !check_operation(&v, instr) || !check_flow(&v, ref))
            return false;
        if (instr->components) {
            v.is_visible[ref] = true;
            v.visible[v.visible_count++] = ref;
        }
    }
    fault->ref = v.open[v.depth].start;
    return !v.depth || fail(&v, "it has no end");
}

const char *ir_find_fault(const struct ir_shader *shader)
{
    struct ir_fault fault;
    if (ir_check_function(shader, &shader->main, &fault))
        return NULL;
    return arena_printf(shader->arena, "invalid IR at ssa_%u (%s): %s", fault.ref,
                        ir_op_infos[shader->main.code.items[fault.ref].op].name, fault.cause);
}

void ir_validate(const struct ir_shader *shader)
{
    const char *message = ir_find_fault(shader);
    if (message)
        arena_fail(shader->arena, "%s", message);
}
