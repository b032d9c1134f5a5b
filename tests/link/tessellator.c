/* The tessellator's counts, and the rules that Vulkan gives for any levels. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "util/tessellator.h"

#include <cmocka.h>
#include <math.h>

static struct tess_patch patch;

static void generate(struct tess_mode mode, const float levels[6])
{
    struct tess_levels rounded;
    assert_true(tess_round_levels(&rounded, &mode, levels, levels + 4));
    tess_generate(&patch, &mode, &rounded);
}

static void test_counts(UNUSED void **state)
{
    static const struct {
        struct tess_mode mode;
        float levels[6];
        unsigned points, primitives;
    } cases[] = {
        {{TESS_TRIANGLES, TESS_EQUAL}, {1, 1, 1, 0, 1}, 3, 1},
        {{TESS_TRIANGLES, TESS_EQUAL}, {2, 1, 1, 0, 1}, 5, 4},
        {{TESS_TRIANGLES, TESS_EQUAL}, {3, 3, 3, 0, 2.1f}, 12, 13},
        {{TESS_TRIANGLES, TESS_FRACTIONAL_EVEN}, {1, 1, 1, 0, 1}, 7, 6},
        {{TESS_TRIANGLES, TESS_FRACTIONAL_ODD}, {1.5f, 1, 1, 0, 1}, 8, 9},
        {{TESS_QUADS, TESS_EQUAL}, {1, 1, 1, 1, NAN, -3}, 4, 2},
        {{TESS_QUADS, TESS_EQUAL}, {2, 5, 2, 5, 5, 2}, 18, 20},
        {{TESS_QUADS, TESS_EQUAL}, {99, 99, 99, 99, 99, INFINITY}, TESS_MAX_POINTS, TESS_MAX_INDICES / 3},
        {{TESS_QUADS, TESS_FRACTIONAL_ODD}, {99, 99, 99, 99, 99, 99}, 64 * 64, 2 * 63 * 63},
        {{TESS_QUADS, TESS_EQUAL, .points = true}, {3, 3, 3, 3, 3, 3}, 16, 16},
        {{TESS_ISOLINES, TESS_FRACTIONAL_EVEN}, {2.5f, 2.5f}, 15, 12},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        generate(cases[i].mode, cases[i].levels);
        assert_int_equal(patch.point_count, cases[i].points);
        assert_int_equal(patch.index_count, cases[i].primitives * tess_corners(&cases[i].mode));
    }
}

static void test_discard(UNUSED void **state)
{
    struct tess_levels levels;
    const float inner[] = {2, 2};
    assert_false(tess_round_levels(&levels, &(struct tess_mode){TESS_QUADS}, (float[]){1, 1, 1, 0}, inner));
    assert_false(tess_round_levels(&levels, &(struct tess_mode){TESS_TRIANGLES}, (float[]){1, NAN, 1, 1}, inner));
    assert_true(tess_round_levels(&levels, &(struct tess_mode){TESS_TRIANGLES}, (float[]){1, 1, 1, 0}, inner));
    assert_true(tess_round_levels(&levels, &(struct tess_mode){TESS_ISOLINES}, (float[]){1, 1, -1, 0}, inner));
}

static void test_inner_level_of_one_has_no_inner_points(UNUSED void **state)
{
    generate((struct tess_mode){TESS_TRIANGLES, TESS_FRACTIONAL_ODD}, (float[]){13, 9, 10.5f, 0, 1, 0});
    for (unsigned i = 0; i < patch.point_count; i++)
        assert_true(patch.u[i] == 0 || patch.v[i] == 0 || patch.u[i] + patch.v[i] == 1);
}

static double triangle_area(const uint16_t *corners)
{
    double twice = 0;
    for (unsigned i = 0; i < 3; i++) {
        unsigned from = corners[i], to = corners[(i + 1) % 3];
        twice += (double)patch.u[from] * patch.v[to] - (double)patch.u[to] * patch.v[from];
    }
    return twice / 2;
}

/* The sum over the edge v = 0 of a function that is odd about the middle. */
static double asymmetry(void)
{
    double sum = 0;
    for (unsigned i = 0; i < patch.point_count; i++)
        sum += patch.v[i] == 0 ? patch.u[i] - 0.5 : 0;
    return sum;
}

static void test_triangles_cover_the_domain(UNUSED void **state)
{
    unsigned seed = 1;
    for (unsigned round = 0; round < 600; round++) {
        struct tess_mode mode = {round % 2, round / 2 % 3, round / 6 % 2};
        float levels[6];
        for (unsigned i = 0; i < 6; i++)
            levels[i] = 0.5f + (float)(rand_r(&seed) % (round % 7 ? 64 : 560)) / 8;
        generate(mode, levels);

        double total = 0;
        for (unsigned i = 0; i < patch.index_count; i += 3) {
            double area = triangle_area(&patch.indices[i]) * (mode.clockwise ? 1 : -1);
            assert_true(area >= -1e-9);
            total += area;
        }
        assert_true(total == (mode.domain == TESS_QUADS ? 1 : 0.5));
        assert_true(asymmetry() == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_counts),
        cmocka_unit_test(test_discard),
        cmocka_unit_test(test_inner_level_of_one_has_no_inner_points),
        cmocka_unit_test(test_triangles_cover_the_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
