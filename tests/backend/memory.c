/* Copies between buffers with every shape of x86 access. The buffers lie between pages that cannot be touched, and
 * lanes that are switched off point into those pages. */
#include <sys/mman.h>

#include "routine.h"

enum { PAGE = 4096 };

enum pattern { LINEAR, CLAMPED, WRAPPED, SHARED, SCATTERED, POINTERS, PATTERN_COUNT };
enum masking { UNMASKED, BRANCH, EXPLICIT, MASKING_COUNT };

struct side {
    enum pattern pattern;
    unsigned stride;
    int start; /* in bytes */
};

struct copy {
    unsigned width, components, bit_size;
    enum masking masking;
    struct side from, to;
    uint32_t lanes, first;
};

static unsigned element_of(const struct side *side, unsigned first, unsigned lane)
{
    switch (side->pattern) {
    case CLAMPED: return MIN(first + lane, 20);
    case WRAPPED: return (first + lane) & 31;
    case SHARED: return (first + lane) >> 4;
    case LINEAR: return first + lane;
    default: return (first + lane) ^ 5;
    }
}

static ir_ref emit_offset(struct ir_builder *b, const struct side *side, ir_ref index, ir_ref *base)
{
    switch (side->pattern) {
    case CLAMPED: index = ir_umin(b, index, ir_imm32(b, 20)); break;
    case WRAPPED: index = ir_iand_imm(b, index, 31); break;
    case SHARED: index = ir_ushr_imm(b, index, 4); break;
    case LINEAR: break;
    default: index = ir_ixor(b, index, ir_imm32(b, 5)); break;
    }
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, index, side->stride), side->start);
    if (side->pattern != POINTERS)
        return offset;
    *base = ir_iadd(b, *base, ir_i2i(b, 64, offset));
    return ir_imm32(b, 0);
}

static void compile(struct routine *routine, const struct copy *copy)
{
    struct ir_builder *b = routine_begin(routine, copy->width);
    ir_ref from = argument(b, 0), to = argument(b, 1), settings = argument(b, 2);
    ir_ref index = ir_iadd(b, ir_unpack_64_high(b, settings), lane_index(b));
    ir_ref enabled = ir_inverse_ballot(b, ir_unpack_64_low(b, settings));
    ir_push_if(b, copy->masking == BRANCH ? enabled : ir_imm_bool(b, true));
    ir_ref from_offset = emit_offset(b, &copy->from, index, &from), to_offset = emit_offset(b, &copy->to, index, &to);
    if (copy->masking == EXPLICIT)
        ir_store_masked(b, to, to_offset, enabled,
                        ir_load_masked(b, copy->components, copy->bit_size, from, from_offset, enabled, 1, 0), 1, 0);
    else
        ir_store_global(b, to, to_offset, ir_load_global(b, copy->components, copy->bit_size, from, from_offset, 1, 0),
                        1, 0);
    ir_pop_if(b, 0, NULL);
    routine_compile(routine);
}

/* Puts the lowest or the highest element that an enabled lane touches right against a guard page. */
static struct side random_side(const struct copy *copy, bool is_store)
{
    static const enum pattern distinct[] = {LINEAR, LINEAR, WRAPPED, SCATTERED, POINTERS};
    unsigned size = copy->components * copy->bit_size / 8, low = UINT32_MAX, high = 0;
    struct side side = {is_store ? distinct[below(5)] : below(PATTERN_COUNT), size + below(2) * 4 * below(4)};
    if (!is_store && !below(4))
        side.stride = MIN(size, 4);
    for_each_bit (lane, copy->lanes) {
        low = MIN(low, element_of(&side, copy->first, lane) * side.stride);
        high = MAX(high, element_of(&side, copy->first, lane) * side.stride + size);
    }
    side.start = below(2) ? -(int)low : PAGE - (int)high;
    return side;
}

static uint8_t *map_guarded_page(void)
{
    uint8_t *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
    return pages + PAGE;
}

static void check_copy(const struct copy *copy, const uint8_t *from, uint8_t *to, unsigned seed)
{
    uint8_t expected[PAGE] = {0};
    for_each_bit (lane, copy->lanes)
        memcpy(expected + (int)(element_of(&copy->to, copy->first, lane) * copy->to.stride + copy->to.start),
               from + (int)(element_of(&copy->from, copy->first, lane) * copy->from.stride + copy->from.start),
               copy->components * copy->bit_size / 8);

    struct routine routine;
    compile(&routine, copy);
    routine_run(&routine, from, memset(to, 0, PAGE), (uint64_t)copy->first << 32 | copy->lanes);
    if (memcmp(to, expected, PAGE) != 0)
        fail_msg("seed %u, width %u", seed, copy->width);
    routine_free(&routine);
}

static void copies_touch_exactly_their_bytes(UNUSED void **state)
{
    uint8_t *from = map_guarded_page(), *to = map_guarded_page();
    for (unsigned i = 0; i < PAGE; i++)
        from[i] = 1 + below(255);
    for_each_width (width) {
        for (unsigned seed = 1; seed <= 3000; seed++) {
            srandom(seed);
            struct copy copy = {width, below(2) ? 1 : 1 + below(4), below(2) ? 32 : 8 << below(4),
                                below(MASKING_COUNT)};
            copy.lanes = bit_mask(width) & (copy.masking == UNMASKED || !below(4) ? UINT32_MAX
                                            : below(8)                            ? random()
                                                                                  : 0);
            copy.first = below(2) ? 0 : below(32);
            copy.from = random_side(&copy, false);
            copy.to = random_side(&copy, true);
            check_copy(&copy, from, to, seed);
        }
    }
}

/* The entry and exit take about half of these instructions. */
static void consecutive_elements_are_one_access(UNUSED void **state)
{
    for_each_width (width) {
        struct routine routine;
        compile(&routine, &(struct copy){width, 1, 32, UNMASKED, {LINEAR, 4}, {LINEAR, 4}});
        assert_in_range(routine.binary.instructions, 1, 20);
        routine_free(&routine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_touch_exactly_their_bytes),
        cmocka_unit_test(consecutive_elements_are_one_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
