/* Folding against values worked out by hand, and each lowering against folding, at every size and near every edge. */
#include <math.h>

#include "compiler/ir/fold.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/opt.h"
#include "library/expression.h"
#include "library/random.h"
#include "library/testing.h"

static void folding_gives_known_values(UNUSED void **state)
{
    static const struct {
        enum ir_op op;
        unsigned source_size, result_size;
        uint64_t sources[4], result;
    } cases[] = {
        {IR_OP_IDIV, 32, 32, {0xfffffff9, 2}, 0xfffffffd},
        {IR_OP_IREM, 32, 32, {0xfffffff9, 2}, 0xffffffff},
        {IR_OP_IMOD, 32, 32, {0xfffffff9, 2}, 1},
        {IR_OP_IMOD, 8, 8, {7, 0xfe}, 0xff},
        {IR_OP_IDIV, 64, 64, {BIT64(63), UINT64_MAX}, BIT64(63)},
        {IR_OP_UMUL_HIGH, 64, 64, {UINT64_MAX, UINT64_MAX}, UINT64_MAX - 1},
        {IR_OP_IMUL_HIGH, 16, 16, {0x8000, 3}, 0xfffe},
        {IR_OP_ISHR, 8, 8, {0x80, 9}, 0xc0},
        {IR_OP_BITFIELD_REVERSE, 16, 16, {0x0013}, 0xc800},
        {IR_OP_IFIND_MSB, 32, 32, {0xffffff00}, 7},
        {IR_OP_FIND_LSB, 64, 32, {0}, 0xffffffff},
        {IR_OP_IBFE, 32, 32, {0x00000f00, 8, 4}, 0xffffffff},
        {IR_OP_UBFE, 32, 32, {0x87654321, 0, 32}, 0x87654321},
        {IR_OP_BITFIELD_INSERT, 32, 32, {0xffffffff, 0x12, 4, 4}, 0xffffff2f},
        {IR_OP_F2F, 32, 16, {0x477ff000}, 0x7c00}, /* 65520 is halfway to 65536 */
        {IR_OP_F2F_RTZ, 32, 16, {0x4f000000}, 0x7bff},
        {IR_OP_F2F, 32, 16, {0x33000000}, 0},              /* half of the smallest, to even */
        {IR_OP_F2F, 64, 16, {0x3ff0020000000001}, 0x3c01}, /* just above halfway, which a float would lose */
        {IR_OP_F2F, 16, 32, {0x8001}, 0xb3800000},
        {IR_OP_U2F, 64, 32, {0x8000008000000001}, 0x5f000001},
        {IR_OP_F2I, 32, 32, {0xc0200000}, 0xfffffffe},
        {IR_OP_FROUND_EVEN, 32, 32, {0x40200000}, 0x40000000},
        {IR_OP_FFMA, 32, 32, {0x3f800001, 0x3f800001, 0xbf800002}, 0x28800000},
        {IR_OP_FSAT, 32, 32, {0x7fc00000}, 0},
        {IR_OP_FNEU, 32, 1, {0x7fc00000, 0x7fc00000}, 1},
        {IR_OP_IMUL_ROUND_2X16, 32, 32, {0x4000c000, 0x00030003}, 0x0002ffff},
        {IR_OP_DOT_PAIRS_4X8, 32, 32, {0xffff0201, 0x7f7fff03}, 0x7fff0001},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        uint64_t result;
        struct ir_instr instr = {.op = cases[i].op, .bit_size = cases[i].result_size};
        assert_true(ir_evaluate(&instr, cases[i].source_size, cases[i].sources, &result));
        if (result != cases[i].result)
            fail_msg("%s gives %#lx instead of %#lx", ir_op_infos[instr.op].name, result, cases[i].result);
    }
}

static bool is_division(enum ir_op op)
{
    return op >= IR_OP_IDIV && op <= IR_OP_UMOD;
}

static uint64_t random_operand(struct random *random, const struct ir_instr *instr, unsigned index, unsigned bit_size)
{
    if (instr->op == IR_OP_LDEXP && index == 1)
        return (uint32_t)(random_below(random, 200) - 100);
    if (ir_source_of(instr, index)->type.kind != IR_OPERAND_FLOAT)
        return random_integer(random, bit_size);

    /* In the range of the integer, if that is what comes out. */
    unsigned range = instr->op == IR_OP_F2U ? instr->bit_size : instr->op == IR_OP_F2I ? instr->bit_size - 1 : 20;
    double limit = ldexp(0.99, MIN(range, bit_size == 16 ? 15 : 64));
    double value = ldexp((double)random_bits(random), -64 - (int)random_pick(random, 0, 0, 1, 7, 30)) * limit;
    return ir_float_bits(instr->op != IR_OP_F2U && random_one_in(random, 2) ? -value : value, bit_size);
}

static void random_operands(struct random *random, const struct ir_instr *instr, const unsigned *sizes,
                            uint64_t *values)
{
    for (unsigned i = 0; i < instr->num_srcs; i++)
        values[i] = random_operand(random, instr, i, sizes[i]);
    if (is_division(instr->op)) {
        values[1] += !values[1];
        if (random_one_in(random, 2)) /* where the quotient steps */
            values[0] = (values[0] - values[0] % values[1] - random_below(random, 2)) & bit_mask(sizes[0]);
    } else if (instr->op == IR_OP_UBFE || instr->op == IR_OP_IBFE || instr->op == IR_OP_BITFIELD_INSERT) {
        values[instr->num_srcs - 2] %= 32;
        values[instr->num_srcs - 1] %= 33 - values[instr->num_srcs - 2];
    }
}

static bool is_left_over(const struct ir_instr *code, const struct ir_instr *instr)
{
    if (!ir_has_trait(instr, IR_TRAIT_ALU) || instr->op >= IR_OP_PACK_64)
        return false;
    unsigned from = code[instr->src[instr->op == IR_OP_BCSEL]].bit_size, to = instr->bit_size;
    bool resizes =
        instr->op == IR_OP_U2U || instr->op == IR_OP_I2I || instr->op == IR_OP_F2F || instr->op == IR_OP_F2F_RTZ;
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    return is_division(instr->op) || instr->op == IR_OP_UMUL_HIGH || instr->op == IR_OP_U2F ||
           ((from == 8 || from == 16 || to == 8 || to == 16) && !(resizes && (from == 32 || to == 32))) ||
           (from == 64 && info->srcs[0].type.kind != IR_OPERAND_FLOAT) ||
           (to == 64 && info->result.kind != IR_OPERAND_FLOAT);
}

static void lower_everything(struct ir_shader *shader)
{
    ir_lower_to_scalar(shader);
    ir_lower_bit_size(shader);
    ir_lower_alu(shader);
    ir_lower_int64(shader, false);
    ir_opt_dead_code(shader);
    ir_validate(shader);
    ir_for_each (ref, &shader->main) {
        if (is_left_over(shader->main.code.items, &shader->main.code.items[ref]))
            fail_msg("%s is left after lowering", ir_op_infos[shader->main.code.items[ref].op].name);
    }
}

/* With `constant`, the last source is one, which brings in the rules. */
static void check_lowering(struct random *random, struct ir_instr instr, unsigned n, bool constant)
{
    unsigned sizes[EXPRESSION_INPUTS] = {0}, last = instr.num_srcs - 1;
    for (unsigned i = 0; i < instr.num_srcs; i++)
        sizes[i] = ir_source_of(&instr, i)->type.size == IR_SIZE_N ? n : ir_source_of(&instr, i)->type.size;
    struct expression_values values = {0};
    for (unsigned lane = 0; lane < EXPRESSION_LANES; lane++) {
        random_operands(random, &instr, sizes, values.inputs[lane]);
        values.inputs[lane][last] = values.inputs[constant ? 0 : lane][last];
    }

    struct arena arena = {0};
    struct ir_builder b;
    ir_ref sources[EXPRESSION_INPUTS];
    expression_begin(&b, &arena, &bare_target);
    for (unsigned i = 0; i < instr.num_srcs; i++)
        sources[i] =
            constant && i == last ? ir_imm(&b, sizes[i], values.inputs[0][i]) : expression_input(&b, i, sizes[i]);
    instr.src = sources;
    expression_end(&b, ir_emit(&b, &instr));
    lower_everything(b.shader);
    expression_run(b.shader, &values);
    arena_finish(&arena);

    for (unsigned lane = 0; lane < EXPRESSION_LANES; lane++) {
        uint64_t expected, *inputs = values.inputs[lane];
        ir_evaluate(&instr, sizes[0], inputs, &expected);
        if (values.results[lane] != expected)
            fail_msg("%u-bit %s of %#lx, %#lx (%u bits) gives %#lx instead of %#lx", instr.bit_size,
                     ir_op_infos[instr.op].name, inputs[0], inputs[1], n, values.results[lane], expected);
    }
}

static bool allows(struct ir_operand operand, unsigned bit_size)
{
    if (operand.size < IR_SIZE_N)
        return bit_size == operand.size || (operand.size == 1 && bit_size == 32);
    return bit_size >= (operand.kind == IR_OPERAND_FLOAT ? 16 : 8);
}

/* Those that are left out are lowered, or widened, to something that rounds more than once. */
static bool is_lowered_exactly(const struct ir_instr *instr, unsigned n)
{
    bool approximates =
        instr->op == IR_OP_FDIV || instr->op == IR_OP_FPOW || (instr->op >= IR_OP_FRCP && instr->op <= IR_OP_FCOS);
    return !approximates && !(instr->op == IR_OP_FFMA && n == 16) &&
           !(instr->op == IR_OP_F2F && n == 64 && instr->bit_size == 16);
}

static void check_operation(enum ir_op op, unsigned n, unsigned m)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    unsigned result_size = info->result.size == IR_SIZE_N ? n : info->result.size == IR_SIZE_M ? m : info->result.size;
    struct ir_instr instr = {
        .op = op, .bit_size = result_size, .components = 1, .flags = IR_EXACT, .num_srcs = info->num_srcs};
    if (!allows(info->srcs[op == IR_OP_BCSEL].type, n) || !is_lowered_exactly(&instr, n) ||
        !(info->result.size == IR_SIZE_M ? allows(info->result, m) : m == 32))
        return;
    struct random random = {op << 16 | n << 8 | m};
    for (unsigned trial = 0; trial < (is_division(op) ? 200 : 12); trial++)
        check_lowering(&random, instr, n, instr.num_srcs == 2 && trial % 2);
}

static void lowerings_keep_values(UNUSED void **state)
{
    for (enum ir_op op = IR_OP_BCSEL; op <= IR_OP_UNPACK_64_HIGH; op++) {
        for (unsigned sizes = 0; sizes < 16; sizes++)
            check_operation(op, 8 << sizes / 4, 8 << sizes % 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(folding_gives_known_values),
                                       cmocka_unit_test(lowerings_keep_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
