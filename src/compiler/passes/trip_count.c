#include "compiler/passes/trip_count.h"

#include "compiler/ir/fold.h"

enum { MAX_STEPS = 24, MAX_STEP_SOURCES = 4 };

/* One instruction that the condition depends on. Step 0 stands for every value that is not known. */
struct step {
    const struct ir_instr *instr;
    uint8_t sources[MAX_STEP_SOURCES]; /* of a phi: its first value and its next */
    bool known;
    uint64_t value;
};

/* Sources come before their users, except for the next value of a phi. */
struct slice {
    const struct ir_instr *code;
    ir_ref loop;
    unsigned count, visits;
    struct step steps[MAX_STEPS];
};

static bool is_counter(const struct slice *slice, const struct ir_instr *instr)
{
    return instr->op == IR_OP_PHI && instr->phi.marker == slice->loop &&
           slice->code[slice->code[slice->loop].src[instr->phi.index]].op == IR_OP_LOAD_CONST;
}

/* `visits` bounds the recursion. */
static unsigned add_step(struct slice *slice, ir_ref ref)
{
    const struct ir_instr *instr = &slice->code[ref];
    for (unsigned i = 1; i < slice->count; i++) {
        if (slice->steps[i].instr == instr)
            return i;
    }
    if (instr->components != 1 || slice->visits++ >= 2 * MAX_STEPS)
        return 0;

    struct step step = {.instr = instr, .known = true};
    if (instr->op == IR_OP_LOAD_CONST) {
        step.value = instr->value;
    } else if (is_counter(slice, instr)) {
        step.value = slice->code[slice->code[slice->loop].src[instr->phi.index]].value;
    } else if (ref > slice->loop && ir_has_trait(instr, IR_TRAIT_ALU) && instr->num_srcs <= MAX_STEP_SOURCES) {
        bool needs_all =
            instr->bit_size != 1 || (instr->op != IR_OP_IAND && instr->op != IR_OP_IOR && instr->op != IR_OP_INOT);
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            step.sources[i] = add_step(slice, instr->src[i]);
            if (!step.sources[i] && needs_all)
                return 0;
        }
    } else {
        return 0;
    }
    if (slice->count == MAX_STEPS)
        return 0;
    slice->steps[slice->count] = step;
    return slice->count++;
}

static void evaluate(struct slice *slice, struct step *step)
{
    const struct ir_instr *instr = step->instr;
    bool short_circuits = instr->bit_size == 1 && (instr->op == IR_OP_IAND || instr->op == IR_OP_IOR);
    uint64_t values[MAX_STEP_SOURCES];
    step->known = true;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        const struct step *source = &slice->steps[step->sources[i]];
        if (short_circuits && source->known && source->value == (instr->op == IR_OP_IOR)) {
            step->known = true;
            step->value = source->value;
            return;
        }
        step->known &= source->known;
        values[i] = source->value;
    }
    step->known = step->known && ir_evaluate(instr, slice->code[instr->src[0]].bit_size, values, &step->value);
}

/* Returns whether any counter is still known. */
static bool advance(struct slice *slice)
{
    struct step next[MAX_STEPS];
    for (unsigned i = 1; i < slice->count; i++)
        next[i] = slice->steps[slice->steps[i].sources[0]];
    bool any = false;
    for (unsigned i = 1; i < slice->count; i++) {
        if (slice->steps[i].instr->op == IR_OP_PHI) {
            any |= slice->steps[i].known = next[i].known;
            slice->steps[i].value = next[i].value;
        }
    }
    return any;
}

struct ir_trip_count ir_find_trip_count(const struct ir_function *function, ir_ref loop, ir_ref condition,
                                        unsigned limit, unsigned *allowance)
{
    struct slice slice = {.code = function->code.items, .loop = loop, .count = 1};
    const struct step *result = &slice.steps[add_step(&slice, condition)];
    const struct ir_instr *end = &slice.code[slice.code[loop].flow.end];
    struct ir_trip_count count = {.exact = true};
    for (unsigned i = 1; i < slice.count; i++) {
        const struct ir_instr *instr = slice.steps[i].instr;
        if (instr->op == IR_OP_PHI && end->num_srcs)
            slice.steps[i].sources[0] = add_step(&slice, end->src[instr->phi.index]);
        count.folded += ir_has_trait(instr, IR_TRAIT_ALU);
    }

    for (count.turns = 1; result != slice.steps && count.turns <= limit && *allowance; count.turns++) {
        --*allowance;
        for (unsigned i = 1; i < slice.count; i++) {
            if (ir_has_trait(slice.steps[i].instr, IR_TRAIT_ALU))
                evaluate(&slice, &slice.steps[i]);
        }
        if (result->known && result->value)
            return count;
        count.exact &= result->known;
        if (!advance(&slice))
            break;
    }
    return (struct ir_trip_count){0};
}
