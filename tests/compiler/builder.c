/* What the builder and the rewriter promise to the code that uses them. */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/opt.h"
#include "library/testing.h"
#include "library/text.h"

struct fixture {
    struct arena arena;
    struct ir_builder builder;
    ir_ref x, condition;
};

static struct ir_builder *begin(struct fixture *f)
{
    *f = (struct fixture){0};
    struct ir_shader *shader = ir_shader_create(&f->arena, &full_target, IR_STAGE_COMPUTE, NULL);
    ir_builder_init(&f->builder, shader, &shader->main);
    f->x = ir_load_argument(&f->builder, 1, 32, 0);
    f->condition = ir_load_argument(&f->builder, 1, 1, 1);
    return &f->builder;
}

/* `expected` is what follows the two arguments, x and c. */
static void expect(struct fixture *f, const char *expected)
{
    ir_builder_finish(&f->builder);
    ir_validate(f->builder.shader);
    const char *text =
        arena_printf(&f->arena, "main\n32 x = load_argument\n1 c = load_argument (index=1)\n%s\nend", expected);
    assert_string_equal(code_text(f->builder.shader, false),
                        code_text(parse_text(&f->arena, &full_target, text), false));
    arena_finish(&f->arena);
}

static void values_are_shared_only_where_visible(UNUSED void **state)
{
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_ref outer = ir_load_shared(b, 1, 32, f.x, 4, IR_ACCESS_CONSTANT);
    ir_push_if(b, f.condition);
    assert_int_equal(ir_load_shared(b, 1, 32, f.x, 4, IR_ACCESS_CONSTANT), outer);
    ir_fneg(b, f.x);
    ir_pop_if(b, 0, NULL);
    ir_fneg(b, f.x);
    ir_ballot(b, f.condition);
    ir_ballot(b, f.condition);
    expect(&f, "32 v = load_shared x (align=4, access=constant)\n if c\n 32 a = fneg x\n else\n end_if\n"
               "32 b = fneg x\n 32 p = ballot c\n 32 q = ballot c");
}

static void the_else_arm_follows_a_jump(UNUSED void **state)
{
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_push_if(b, f.condition);
    ir_halt(b);
    ir_ref value = ir_fsqrt(b, f.x);
    assert_true(b->unreachable);
    ir_push_else(b, 1, &value);
    value = ir_fneg(b, f.x);
    ir_pop_if(b, 1, &value);
    ir_store_shared(b, f.x, value, 4, 0);
    expect(&f, "if c\n halt\n else\n end_if\n 32 n = fneg x\n store_shared x, n (align=4)");
}

static void a_constant_condition_leaves_one_arm(UNUSED void **state)
{
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_push_if(b, ir_imm_bool(b, true));
    ir_ref value = ir_fneg(b, f.x);
    ir_push_else(b, 1, &value);
    ir_push_loop(b, 1, &value);
    ir_break_if(b, f.condition, 1, &value);
    ir_pop_loop(b, 1, &value, &value);
    assert_int_equal(ir_get(b, value)->bit_size, 32);
    ir_pop_if(b, 1, &value);
    ir_store_shared(b, f.x, value, 4, 0);
    expect(&f, "1 yes = load_const (true)\n 32 n = fneg x\n store_shared x, n (align=4)");
}

static void ways_that_agree_need_no_phi(UNUSED void **state)
{
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_ref results[2];
    ir_push_loop(b, 0, NULL);
    ir_break_if(b, f.condition, 2, (ir_ref[]){f.x, f.x});
    ir_break(b, 2, (ir_ref[]){f.x, ir_fneg(b, f.x)});
    ir_pop_loop(b, 0, NULL, results);
    assert_int_equal(results[0], f.x);
    expect(&f, "loop\n if c\n break x\n else\n end_if\n 32 n = fneg x\n break n\n end_loop\n 32 r = phi");
}

static ir_ref give_argument(UNUSED struct ir_builder *b, const struct ir_instr *instr, void *value)
{
    return instr->op == IR_OP_LOAD_INPUT ? *(ir_ref *)value : IR_KEEP;
}

static void an_embedded_shader_folds_with_its_host(UNUSED void **state)
{
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_ref negated = ir_fneg(b, f.x);
    ir_embed(b, parse_text(&f.arena, &full_target, "main\n32 i = load_input\n32 n = fneg i\nstore_output value=n\nend"),
             give_argument, &negated);
    expect(&f, "32 n = fneg x\n store_output value=x");
}

/* Far deeper than the SPIR-V reader allows, and about what the builder lets a stack of 8 MiB hold. */
static void deep_nesting_is_optimised(UNUSED void **state)
{
    enum { DEPTH = 8000 };
    struct fixture f;
    struct ir_builder *b = begin(&f);
    ir_ref value = f.x;
    for (unsigned i = 0; i < DEPTH; i++) {
        ir_push_loop(b, 0, NULL);
        value = ir_load_shared(b, 1, 32, ir_iadd(b, value, ir_fsqrt(b, f.x)), 4, 0);
        ir_push_if(b, ir_ult(b, value, f.x));
    }
    ir_store_shared(b, f.x, value, 4, 0);
    for (unsigned i = 0; i < DEPTH; i++) {
        ir_pop_if(b, 0, NULL);
        ir_break(b, 0, NULL);
        ir_pop_loop(b, 0, NULL, NULL);
    }
    ir_builder_finish(b);
    assert_true(ir_optimize(b->shader));
    assert_null(ir_find_fault(b->shader));
    arena_finish(&f.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_shared_only_where_visible),   cmocka_unit_test(the_else_arm_follows_a_jump),
        cmocka_unit_test(a_constant_condition_leaves_one_arm),    cmocka_unit_test(ways_that_agree_need_no_phi),
        cmocka_unit_test(an_embedded_shader_folds_with_its_host), cmocka_unit_test(deep_nesting_is_optimised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
