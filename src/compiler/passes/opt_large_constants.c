/* Moves tables of more than 32 bytes into the shader's constant data. A table is a local variable whose every store
 * gives a fixed place a constant, and always the same one. A load then sees that constant or something undefined, so it
 * does not matter where the stores are.
 *
 *     store table[0], 1.0
 *     ...                      ->    constant_data 0000803f ...
 *     x = load table[i]              x = load_constant umin(i, 15) * 4
 */
#include <xxhash.h>

#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

enum { LARGEST_IN_CODE = 32, TABLE_ALIGNMENT = 16 };

struct table {
    bool is_indexed, is_ruled_out;
    struct ir_layout layout;
    uint8_t *bytes;
    uint64_t *written; /* a bit for the first byte of each component */
};

static void record(struct table *table, const struct ir_function *function, const struct ir_instr *store)
{
    const struct ir_instr *value = &function->code.items[store->src[1]];
    if (value->op == IR_OP_UNDEF)
        return;
    uint32_t start = ir_constant_offset(function, &table->layout, store->src[0]);
    unsigned size = ir_stored_bit_size(value->bit_size) / 8;
    for_each_bit (i, store->attr[0]) {
        const struct ir_instr *part = value->op == IR_OP_VEC ? &function->code.items[value->src[i]] : value;
        if (part->op == IR_OP_UNDEF)
            continue;
        uint64_t bits = part->op == IR_OP_LOAD_CONST ? ir_const_component(part, i) : 0;
        uint32_t offset = start + i * size;
        table->is_ruled_out |= part->op != IR_OP_LOAD_CONST ||
                               (bitset_test(table->written, offset) && memcmp(table->bytes + offset, &bits, size) != 0);
        memcpy(table->bytes + offset, &bits, size);
        bitset_set(table->written, offset);
    }
}

static void find_indexing(const struct ir_function *function, struct table *tables)
{
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if ((instr->op != IR_OP_LOAD_DEREF && instr->op != IR_OP_STORE_DEREF) ||
            !ir_deref_is_indirect(function, instr->src[0]))
            continue;
        struct table *table = &tables[ir_deref_root(function, instr->src[0])];
        table->is_indexed = true;
        table->is_ruled_out |= instr->op == IR_OP_STORE_DEREF;
    }
}

static void fill_tables(struct ir_shader *shader, struct table *tables)
{
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        struct table *table = &tables[i];
        if (table->is_indexed && !table->is_ruled_out && ir_is_local(shader, i))
            table->layout = ir_lay_out(shader->arena, shader->variables.items[i].type);
        table->is_ruled_out = table->layout.size <= LARGEST_IN_CODE;
        if (!table->is_ruled_out) {
            table->bytes = ir_scratch_new(shader, uint8_t, table->layout.size);
            table->written = ir_scratch_new(shader, uint64_t, BITSET_WORDS(table->layout.size));
        }
    }
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op != IR_OP_STORE_DEREF)
            continue;
        struct table *table = &tables[ir_deref_root(&shader->main, instr->src[0])];
        if (!table->is_ruled_out)
            record(table, &shader->main, instr);
    }
}

/* Compilers copy a table to a new variable at each place that indexes it, so equal ones share their data. */
static const struct table *find_twin(const struct table **seen, uint32_t mask, const struct table *table)
{
    uint32_t slot = XXH3_64bits(table->bytes, table->layout.size) & mask;
    for (; seen[slot]; slot = (slot + 1) & mask) {
        if (seen[slot]->layout.size == table->layout.size &&
            memcmp(seen[slot]->bytes, table->bytes, table->layout.size) == 0)
            return seen[slot];
    }
    return seen[slot] = table;
}

static bool place_tables(struct ir_shader *shader, struct table *tables)
{
    uint32_t count = shader->variables.count, slots = BIT(log2_ceil(count) + 1), size = shader->info.constant_size;
    const struct table **seen = ir_scratch_new(shader, const struct table *, slots);
    for (struct table *table = tables; table < tables + count; table++) {
        if (table->is_ruled_out)
            continue;
        const struct table *twin = find_twin(seen, slots - 1, table);
        table->layout.offset = twin == table ? align_up(size, TABLE_ALIGNMENT) : twin->layout.offset;
        size = MAX(size, table->layout.offset + table->layout.size);
    }
    if (size == shader->info.constant_size)
        return false;

    size = align_up(size, sizeof(uint32_t));
    uint8_t *data = arena_zalloc(shader->arena, size);
    if (shader->info.constant_size)
        memcpy(data, shader->constant_data, shader->info.constant_size);
    for (const struct table *table = tables; table < tables + count; table++) {
        if (!table->is_ruled_out)
            memcpy(data + table->layout.offset, table->bytes, table->layout.size);
    }
    shader->constant_data = data;
    shader->info.constant_size = size;
    return true;
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct table *table = (struct table *)data + ir_deref_root(&b->function, instr->src[0]);
    if (table->is_ruled_out)
        return IR_KEEP;
    if (instr->op == IR_OP_STORE_DEREF)
        return IR_REMOVE;

    unsigned bit_size = ir_stored_bit_size(instr->bit_size);
    ir_ref offset = ir_emit_offset(b, &table->layout, instr->src[0]), value;
    if (ir_is_const(b, offset)) {
        uint64_t components[IR_MAX_COMPONENTS] = {0};
        const uint8_t *bytes = b->shader->constant_data + ir_get(b, offset)->value;
        for (unsigned i = 0; i < instr->components; i++)
            memcpy(&components[i], bytes + i * bit_size / 8, bit_size / 8);
        value = ir_imm_vector(b, instr->components, bit_size, components);
    } else {
        value = ir_load_constant(b, instr->components, bit_size, offset, bit_size / 8, IR_ACCESS_CONSTANT);
    }
    return instr->bit_size == 1 ? ir_ine_imm(b, value, 0) : value;
}

bool ir_opt_large_constants(struct ir_shader *shader)
{
    if (!ir_has_locals(shader) || ir_function_uses(&shader->main, IR_OP_COPY_DEREF))
        return false;
    ir_scratch_reset(shader);
    struct table *tables = ir_scratch_new(shader, struct table, shader->variables.count);
    find_indexing(&shader->main, tables);
    fill_tables(shader, tables);
    if (!place_tables(shader, tables))
        return false;
    ir_lower(shader, IR_OPS(IR_OP_LOAD_DEREF, IR_OP_STORE_DEREF), lower, tables);
    return true;
}
