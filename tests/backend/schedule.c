/* The scheduler, on a machine where an instruction's attributes give its name and timing. */
#include "compiler/backend/schedule.h"
#include "common.h"

enum { NAME, LATENCY, ORDER };

/* `source` and `name` are letters. */
struct step {
    char name, source;
    unsigned latency;
    enum mir_order order;
};

static struct mir_timing timing(const struct mir_instr *instr)
{
    return (struct mir_timing){instr->attr[LATENCY], instr->attr[ORDER]};
}

static void check(const struct step *steps, unsigned max_pressure, const char *expected)
{
    struct arena arena = {0};
    struct mir_program program = {&arena, {{'r', 8, MIR_LINEAR}}, 1};
    struct mir_operand values['z' + 1] = {0};
    for (const struct step *step = steps; step->name; step++) {
        struct mir_instr *instr = mir_append(&program, MIR_FIRST_TARGET_OP, 1, 1);
        instr->defs[0] = values[(int)step->name] = mir_new_temp(&program, (struct mir_class){0, 1, 1});
        instr->uses[0] = values[(int)step->source];
        memcpy(instr->attr, (const uint32_t[]){step->name, step->latency, step->order}, 3 * sizeof(uint32_t));
    }
    mir_schedule(&program, &(struct mir_schedule_options){timing, {max_pressure}});
    char order[16] = {0};
    for (uint32_t i = 0; i < program.code.count; i++)
        order[i] = (char)program.code.items[i].attr[NAME];
    assert_string_equal(order, expected);
    arena_finish(&arena);
}

static void chains_interleave_while_registers_last(UNUSED void **state)
{
    const struct step steps[] = {{'a', 0, 10}, {'b', 'a'}, {'c', 0, 10}, {'d', 'c'}, {0}};
    check(steps, 2, "acbd");
    check(steps, 1, "abcd");
}

static void loads_stay_below_stores_and_fences(UNUSED void **state)
{
    struct step steps[] = {{'a'}, {'b', 0, 0, MIR_READS_MEMORY}, {'c', 0, 10, MIR_READS_MEMORY}, {'d', 'c'}, {0}};
    check(steps, 8, "cabd");
    steps[1].order = MIR_WRITES_MEMORY;
    check(steps, 8, "bcad");
    steps[1].order = MIR_FENCE;
    check(steps, 8, "abcd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_interleave_while_registers_last),
        cmocka_unit_test(loads_stay_below_stores_and_fences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
