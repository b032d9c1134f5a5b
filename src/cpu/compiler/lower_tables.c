/* Looks up a small table with shuffles, in place of a gather. The table is all that the offset can reach, in memory
 * that is safe to read whole.
 *
 *     x = gather shared, (i & 31) * 4      =>      low = permute_lanes (load_lanes shared, 0), i
 *                                                  high = permute_lanes (load_lanes shared, 64), i
 *                                                  x = bcsel (i & 16), high, low
 */
#include "compiler/ir/rule_helpers.h"
#include "cpu/compiler/lower.h"

/* The vectors of memory that are read in the time of one gather. */
enum { MAX_WIDE_VECTORS = 16, MAX_NARROW_VECTORS = 4 };

struct table {
    ir_ref base, index;
    uint32_t start, vectors;
};

static ir_ref load_vector(struct ir_builder *b, const struct table *table, uint32_t vector)
{
    return ir_load_lanes(b, 32, table->base, ir_imm32(b, table->start + 4 * cpu_width(b) * vector), 1, 0, 0, 0);
}

/* Among `count` vectors, a power of two, of which the first is in the table. */
static ir_ref look_up(struct ir_builder *b, const struct table *table, uint32_t first, uint32_t count)
{
    const uint32_t half = count / 2;
    if (count == 1)
        return ir_permute_lanes(b, load_vector(b, table, first), table->index);
    if (first + half >= table->vectors)
        return look_up(b, table, first, half);
    if (count == 2 && cpu_width(b) == CPU_MAX_WIDTH) {
        ir_ref low = load_vector(b, table, first);
        return ir_permute_pair(b, low, load_vector(b, table, first + 1), table->index);
    }
    ir_ref is_low = ir_ieq_imm(b, ir_iand_imm(b, table->index, half * cpu_width(b)), 0);
    ir_ref low = look_up(b, table, first, half);
    return ir_bcsel(b, is_low, low, look_up(b, table, first + half, half));
}

bool cpu_look_up_table(struct ir_builder *b, ir_ref base, ir_ref offset, unsigned word_size, ir_ref *words,
                       unsigned count)
{
    const enum ir_op space = ir_get(b, base)->op;
    if ((space != IR_OP_SHARED_ADDRESS && space != IR_OP_CONSTANT_ADDRESS) || (word_size < 32 && count > 1))
        return false;
    struct table table = {base};
    const struct ir_instr *sum = ir_get(b, offset);
    if (sum->op == IR_OP_IADD && ir_is_const(b, sum->src[1]) && possible_bits(b, ir_get(b, sum->src[0])) <= INT32_MAX) {
        table.start = ir_get(b, sum->src[1])->value;
        offset = sum->src[0];
    }

    const uint64_t reach = possible_bits(b, ir_get(b, offset));
    const uint32_t size = space == IR_OP_SHARED_ADDRESS ? b->shader->info.shared_size : b->shader->info.constant_size;
    if (table.start >= size || reach % (word_size / 8))
        return false;
    table.vectors = MIN(reach, size - table.start - 1) / (4 * cpu_width(b)) + 1;
    const unsigned most = cpu_width(b) == CPU_MAX_WIDTH ? MAX_WIDE_VECTORS : MAX_NARROW_VECTORS;
    if (table.vectors * count > most * DIV_ROUND_UP(count, 2))
        return false;

    table.index = ir_ushr_imm(b, offset, 2);
    for (unsigned i = 0; i < count; i++, table.start += 4)
        words[i] = look_up(b, &table, 0, BIT(log2_ceil(table.vectors)));
    if (word_size < 32)
        words[0] = ir_u2u(b, word_size, ir_ushr(b, words[0], ir_ishl_imm(b, ir_iand_imm(b, offset, 3), 3)));
    return true;
}
