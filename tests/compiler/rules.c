/* Builds what each algebraic rule searches for, with random sizes and constants, and checks that simplifying it keeps
 * its value: bit for bit when it is exact, and nearly so otherwise. */
#include <math.h>

#include "compiler/ir/fold.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/opt.h"
#include "library/expression.h"
#include "library/random.h"
#include "library/testing.h"
#include "library/text.h"

static const char *const searches[] = {
#include "rule_searches.inc"
};

enum { TRIALS = 100, MAX_ATTEMPTS = 40 * TRIALS };

struct instance {
    struct ir_builder b;
    struct random *random;
    const char *text; /* what is left of the search */
    bool inexact;
    ir_ref variables['z' - 'a' + 1];
    unsigned float_sizes[EXPRESSION_INPUTS]; /* 0 for an integer */
    enum ir_operand_kind result_kind;
};

static uint64_t random_float(struct random *random, unsigned bit_size, bool tame)
{
    static const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-40, 6e4};
    static const double constants[] = {1, 2, 3, 0.5, 5, 4, -1, 0.75, -2};
    if (!tame && random_one_in(random, 3))
        return ir_float_bits(specials[random_below(random, ARRAY_SIZE(specials))], bit_size);
    if (random_one_in(random, 2))
        return ir_float_bits(constants[random_below(random, ARRAY_SIZE(constants))], bit_size);
    return ir_float_bits(((int)random_below(random, 600) - 199.5) / 128, bit_size);
}

static unsigned random_size(struct instance *instance, struct ir_operand operand)
{
    if (operand.size < IR_SIZE_N)
        return operand.size;
    return operand.kind == IR_OPERAND_FLOAT ? random_pick(instance->random, 32, 32, 16, 64)
                                            : random_pick(instance->random, 32, 32, 32, 1, 8, 16, 64);
}

static ir_ref build_variable(struct instance *instance, char name, unsigned bit_size, bool is_float)
{
    struct ir_builder *b = &instance->b;
    struct random *random = instance->random;
    if (name >= 'k')
        return ir_imm(b, bit_size,
                      is_float ? random_float(random, bit_size, instance->inexact) : random_integer(random, bit_size));
    instance->float_sizes[name - 'a'] = is_float ? bit_size : 0;
    ir_ref value = expression_input(b, name - 'a', bit_size);
    if (is_float)
        return random_one_in(random, 8) ? ir_fexp2(b, value) : value;
    /* Some rules need bits that are known to be zero. */
    return random_one_in(random, 3) ? ir_iand_imm(b, value, random_integer(random, bit_size)) : value;
}

static ir_ref build_term(struct instance *instance, unsigned bit_size, bool is_float);

/* Of the operations on integers, only the logical ones take booleans. */
static bool takes_booleans(enum ir_op op)
{
    return op == IR_OP_IAND || op == IR_OP_IOR || op == IR_OP_IXOR || op == IR_OP_INOT || op == IR_OP_IEQ ||
           op == IR_OP_INE || op == IR_OP_BCSEL;
}

static ir_ref build_call(struct instance *instance, enum ir_op op, unsigned bit_size, bool is_float)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    if (*instance->text == '[' && strtoul(instance->text + 1, NULL, 10) != bit_size)
        return IR_NONE;
    instance->text = strchr(instance->text, '(') + (info->num_srcs ? 1 : 2);
    unsigned n =
        info->result.size == IR_SIZE_N || !info->num_srcs ? bit_size : random_size(instance, info->srcs[0].type);
    bool has_boolean = (n == 1 && info->num_srcs && info->srcs[0].type.size == IR_SIZE_N) ||
                       (bit_size == 1 && info->result.size == IR_SIZE_M);
    if ((info->result.size < IR_SIZE_N && info->result.size != bit_size) || (has_boolean && !takes_booleans(op)))
        return IR_NONE;

    ir_ref sources[4];
    for (unsigned i = 0; i < info->num_srcs; i++, instance->text++) {
        struct ir_operand type = info->srcs[i].type;
        bool takes_float = type.kind == IR_OPERAND_FLOAT || (type.kind == IR_OPERAND_ANY && is_float);
        sources[i] = build_term(instance, type.size == IR_SIZE_N ? n : type.size, takes_float);
        if (!sources[i])
            return IR_NONE;
    }
    return ir_emit(&instance->b, &(struct ir_instr){.op = op,
                                                    .bit_size = bit_size,
                                                    .components = 1,
                                                    .flags = instance->inexact ? 0 : IR_EXACT,
                                                    .num_srcs = info->num_srcs,
                                                    .src = sources});
}

/* Returns IR_NONE if the sizes drawn do not fit together. */
static ir_ref build_term(struct instance *instance, unsigned bit_size, bool is_float)
{
    const char *word = instance->text;
    size_t length = strcspn(word, "[(,)");
    instance->text += length;
    if (is_float && bit_size < 16)
        return IR_NONE;
    if (*word < 'a') {
        if (memchr(word, '.', length))
            return bit_size < 16 ? IR_NONE : ir_imm_float(&instance->b, bit_size, strtod(word, NULL));
        return ir_imm(&instance->b, bit_size, strtoll(word, NULL, 10));
    }
    if (length > 1)
        return build_call(instance, expression_find_op(word, length), bit_size, is_float);
    ir_ref *variable = &instance->variables[*word - 'a'];
    *variable = *variable ? *variable : build_variable(instance, *word, bit_size, is_float);
    return ir_get(&instance->b, *variable)->bit_size == bit_size ? *variable : IR_NONE;
}

/* Where a result is undefined, the rules may give any. */
static bool is_defined(const struct ir_function *function)
{
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op == IR_OP_UNDEF)
            return false;
        if (instr->op == IR_OP_UBFE || instr->op == IR_OP_IBFE || instr->op == IR_OP_BITFIELD_INSERT) {
            const struct ir_instr *offset = &function->code.items[instr->src[instr->num_srcs - 2]];
            const struct ir_instr *count = &function->code.items[instr->src[instr->num_srcs - 1]];
            if (offset->op == IR_OP_LOAD_CONST && (offset->value > 31 || offset->value + count->value > 32))
                return false;
        }
    }
    return true;
}

static bool agree(const struct instance *instance, unsigned bit_size, uint64_t expected, uint64_t actual)
{
    if (expected == actual || instance->result_kind != IR_OPERAND_FLOAT)
        return expected == actual;
    double wanted = ir_float_value(expected, bit_size), got = ir_float_value(actual, bit_size);
    if (!instance->inexact)
        return isnan(wanted) && isnan(got);
    return !isfinite(wanted) || fabs(got - wanted) <= (bit_size == 16 ? 1e-2 : 1e-5) * fmax(fabs(wanted), 1);
}

/* Returns whether the expression could be built, and was checked. */
static bool check_instance(struct arena *arena, const char *search, struct random *random)
{
    struct instance instance = {.random = random, .inexact = *search == '~'};
    instance.text = search + instance.inexact;
    struct ir_operand result = ir_op_infos[expression_find_op(instance.text, strcspn(instance.text, "[("))].result;
    unsigned bit_size = random_size(&instance, result);
    instance.result_kind = result.kind;
    expression_begin(&instance.b, arena, random_one_in(random, 4) ? &bare_target : &full_target);
    ir_ref root = build_term(&instance, bit_size, result.kind == IR_OPERAND_FLOAT);
    if (!root)
        return false;
    expression_end(&instance.b, root);
    struct ir_shader *shader = instance.b.shader, *original = ir_shader_clone(arena, shader);
    if (ir_find_fault(shader))
        return false;

    struct expression_values before, after;
    for (unsigned i = 0; i < EXPRESSION_LANES * EXPRESSION_INPUTS; i++) {
        unsigned size = instance.float_sizes[i % EXPRESSION_INPUTS];
        before.inputs[i / EXPRESSION_INPUTS][i % EXPRESSION_INPUTS] =
            size ? random_float(random, size, instance.inexact)
                 : random_integer(random, random_pick(random, 8, 32, 64));
    }
    after = before;
    expression_run(shader, &before);
    ir_opt_algebra(shader);
    ir_validate(shader);
    ir_opt_dead_code(shader);
    expression_run(shader, &after);
    for (unsigned lane = 0; lane < EXPRESSION_LANES && is_defined(&original->main); lane++) {
        if (!agree(&instance, bit_size, before.results[lane], after.results[lane]))
            fail_msg("%s gives %#lx instead of %#lx for %#lx, %#lx:\n%s%s", search, after.results[lane],
                     before.results[lane], before.inputs[lane][0], before.inputs[lane][1], code_text(original, false),
                     code_text(shader, false));
    }
    return true;
}

static void rules_keep_values(UNUSED void **state)
{
    for (unsigned i = 0; i < ARRAY_SIZE(searches); i++) {
        struct random random = {i};
        unsigned checked = 0;
        for (unsigned attempt = 0; attempt < MAX_ATTEMPTS && checked < TRIALS; attempt++) {
            struct arena arena = {0};
            checked += check_instance(&arena, searches[i], &random);
            arena_finish(&arena);
        }
        if (checked < TRIALS)
            fail_msg("%s could be built only %u times", searches[i], checked);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_keep_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
