/* The simulated card has all its slices, so the tables for other cards are checked here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "intel/hw/slices.h"

enum { SIDE = INTEL_SLICE_TABLE_SIDE, TABLE_DWORDS = INTEL_SLICE_TABLE_DWORDS / INTEL_SLICE_TABLES };

static void a_pipe_serves_two_subslices(UNUSED void **state)
{
    assert_int_equal(intel_pixel_pipes(UINT32_MAX), UINT16_MAX);
    assert_int_equal(intel_pixel_pipes(0x80000f01), 0x8031);
}

static unsigned entry(const uint32_t *table, unsigned tile)
{
    return table[tile / 8] >> tile % 8 * 4 & 15;
}

static void present_pipes_share_the_tiles_evenly(UNUSED void **state)
{
    static const uint32_t cards[] = {0x1, 0x300, 0xf, 0xfc0f, 0x3fff, 0x7ffe, 0x5a5b, UINT16_MAX};
    for (size_t card = 0; card < ARRAY_SIZE(cards); card++) {
        uint32_t tables[INTEL_SLICE_TABLE_DWORDS];
        unsigned tiles[SIDE] = {0}, fair = SIDE * SIDE / bit_count(cards[card]);
        intel_fill_slice_tables(tables, cards[card]);
        assert_memory_equal(tables, tables + TABLE_DWORDS, sizeof tables - TABLE_DWORDS * sizeof *tables);
        for (unsigned tile = 0; tile < SIDE * SIDE; tile++) {
            tiles[entry(tables, tile)]++;
            if (tile % SIDE && bit_count(cards[card]) > 1)
                assert_int_not_equal(entry(tables, tile), entry(tables, tile - 1));
        }
        for (unsigned pipe = 0; pipe < SIDE; pipe++) {
            unsigned share = cards[card] & BIT(pipe) ? fair : 0;
            assert_in_range(tiles[pipe], share - share / 8, share + share / 8);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipe_serves_two_subslices),
        cmocka_unit_test(present_pipes_share_the_tiles_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
