/* The x86 maths functions, against the C library and Vulkan's limits. */
#include <math.h>

#include "routine.h"

/* On |error|: so many units in the last place, plus a fixed amount. */
struct bound {
    double ulps, ulps_per_unit, absolute;
};

static void compile(struct routine *routine, enum ir_op op, unsigned width)
{
    struct ir_builder *b = routine_begin(routine, width);
    ir_ref x = ir_load_lanes(b, 32, argument(b, 0), ir_imm32(b, 0), 4, 0, 0, 0);
    ir_store_lanes(b, argument(b, 1), ir_imm32(b, 0), ir_alu(b, op, x, IR_NONE, IR_NONE), IR_NONE, 4, 0, 0, 0);
    routine_compile(routine);
}

static void sweep(enum ir_op op, double (*reference)(double), double low, double high, struct bound bound)
{
    for_each_width (width) {
        struct routine routine;
        compile(&routine, op, width);
        srandom(1);
        for (unsigned round = 0; round < 20000; round++) {
            float in[CPU_MAX_WIDTH], out[CPU_MAX_WIDTH];
            for (unsigned lane = 0; lane < width; lane++) {
                double share = (double)random() / RAND_MAX;
                in[lane] = (float)(low > 0 ? low * pow(high / low, share) : low + (high - low) * share);
            }
            routine_run(&routine, in, out, 0);
            for (unsigned lane = 0; lane < width; lane++) {
                double x = in[lane], exact = reference(x), ulp = ldexp(1, ilogb(exact) - 23);
                if (!(fabs(out[lane] - exact) <= (bound.ulps + bound.ulps_per_unit * fabs(x)) * ulp + bound.absolute))
                    fail_msg("%s(%a) is %a, not %a", ir_op_infos[op].name, x, out[lane], exact);
            }
        }
        routine_free(&routine);
    }
}

static double inverse_root(double x)
{
    return 1 / sqrt(x);
}

static void functions_are_within_their_limits(UNUSED void **state)
{
    sweep(IR_OP_FEXP2, exp2, -2, 2, (struct bound){3, 2});
    sweep(IR_OP_FEXP2, exp2, -125, 127.9, (struct bound){3, 2});
    sweep(IR_OP_FLOG2, log2, 0.5, 2, (struct bound){.absolute = 0x1p-21});
    sweep(IR_OP_FLOG2, log2, 2, 1e38, (struct bound){3});
    sweep(IR_OP_FLOG2, log2, 1e-37, 0.5, (struct bound){3});
    sweep(IR_OP_FRSQ, inverse_root, 1e-37, 1e38, (struct bound){2});
    /* Vulkan asks only for 2^-11, up to pi. Noise functions depend on much more. */
    sweep(IR_OP_FSIN, sin, -10000, 10000, (struct bound){.absolute = 0x1p-21});
    sweep(IR_OP_FCOS, cos, -10000, 10000, (struct bound){.absolute = 0x1p-21});
}

static void edge_values_are_exact(UNUSED void **state)
{
    static const struct {
        enum ir_op op;
        float x, y;
    } cases[] = {
        {IR_OP_FEXP2, 0, 1},          {IR_OP_FEXP2, -3, 0.125f}, {IR_OP_FEXP2, -INFINITY, 0},
        {IR_OP_FEXP2, 200, INFINITY}, {IR_OP_FLOG2, 1, 0},       {IR_OP_FLOG2, 1024, 10},
        {IR_OP_FLOG2, 0, -INFINITY},  {IR_OP_FLOG2, -1, NAN},    {IR_OP_FLOG2, INFINITY, INFINITY},
        {IR_OP_FRSQ, 0, INFINITY},    {IR_OP_FRSQ, INFINITY, 0}, {IR_OP_FRSQ, 4, 0.5f},
        {IR_OP_FSIN, 0, 0},           {IR_OP_FCOS, 0, 1},        {IR_OP_FSAT, NAN, 0},
    };
    for_each_width (width) {
        for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
            struct routine routine;
            float in[CPU_MAX_WIDTH] = {cases[i].x}, out[CPU_MAX_WIDTH];
            compile(&routine, cases[i].op, width);
            routine_run(&routine, in, out, 0);
            if (isnan(cases[i].y) ? !isnan(out[0]) : out[0] != cases[i].y)
                fail_msg("%s(%g) is %g", ir_op_infos[cases[i].op].name, in[0], out[0]);
            routine_free(&routine);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_within_their_limits),
        cmocka_unit_test(edge_values_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
