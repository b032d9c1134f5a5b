#include "compiler/passes/derefs.h"

uint32_t ir_deref_root(const struct ir_function *function, ir_ref deref)
{
    const struct ir_instr *instr = &function->code.items[deref];
    while (instr->op != IR_OP_DEREF_VAR)
        instr = &function->code.items[instr->src[0]];
    return instr->deref.index;
}

bool ir_deref_is_indirect(const struct ir_function *function, ir_ref deref)
{
    const struct ir_instr *code = function->code.items;
    for (const struct ir_instr *instr = &code[deref]; instr->op != IR_OP_DEREF_VAR; instr = &code[instr->src[0]]) {
        if (instr->op == IR_OP_DEREF_ARRAY && code[instr->src[1]].op != IR_OP_LOAD_CONST)
            return true;
    }
    return false;
}

ir_ref ir_deref_again(struct ir_builder *b, ir_ref parent, ir_ref step)
{
    const struct ir_instr *instr = ir_get(b, step);
    if (instr->op == IR_OP_DEREF_STRUCT)
        return ir_deref_struct(b, parent, instr->deref.index);
    return ir_deref_array(b, parent, instr->src[1]);
}

ir_ref ir_deref_part(struct ir_builder *b, ir_ref parent, uint32_t index)
{
    if (ir_get(b, parent)->deref.type->kind == IR_TYPE_STRUCT)
        return ir_deref_struct(b, parent, index);
    return ir_deref_array(b, parent, ir_imm32(b, index));
}

void ir_expand_copy(struct ir_builder *b, ir_ref to, ir_ref from, bool keep_arrays)
{
    const struct ir_type *type = ir_get(b, to)->deref.type;
    if (type->kind == IR_TYPE_VECTOR) {
        ir_store_deref(b, to, ir_load_deref(b, type->length, type->bit_size, from), bit_mask(type->length));
    } else if (type->kind == IR_TYPE_ARRAY && keep_arrays) {
        ir_copy_deref(b, to, from);
    } else {
        for (uint32_t i = 0; i < type->length; i++) {
            ir_ref part = ir_deref_part(b, to, i);
            ir_expand_copy(b, part, ir_deref_part(b, from, i), keep_arrays);
        }
    }
}

struct ir_layout ir_lay_out(struct arena *arena, const struct ir_type *type)
{
    enum { MAX_SIZE = 1 << 24 };
    if (type->kind == IR_TYPE_VECTOR) {
        unsigned bytes = ir_stored_bit_size(type->bit_size) / 8;
        return (struct ir_layout){.size = bytes * type->length, .align = bytes};
    }
    bool is_array = type->kind == IR_TYPE_ARRAY;
    uint32_t count = is_array ? 1 : type->length, align = 1;
    struct ir_layout *parts = arena_new(arena, struct ir_layout, count);
    uint64_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = ir_lay_out(arena, is_array ? type->element : type->members[i]);
        size = align_up(size, parts[i].align);
        parts[i].offset = size;
        size += (uint64_t)parts[i].size * (is_array ? type->length : 1);
        align = MAX(align, parts[i].align);
    }
    if (size > MAX_SIZE)
        arena_fail(arena, "a variable has more than %u bytes", MAX_SIZE);
    return (struct ir_layout){.size = align_up(size, align), .align = align, .parts = parts};
}

/* The offset so far: `dynamic` is IR_NONE until an index is indirect. */
struct place {
    const struct ir_layout *layout;
    uint32_t constant;
    ir_ref dynamic;
};

static struct place find_place(struct ir_builder *b, const struct ir_function *function,
                               const struct ir_layout *variable, ir_ref deref)
{
    struct ir_instr instr = function->code.items[deref];
    if (instr.op == IR_OP_DEREF_VAR)
        return (struct place){variable, variable->offset};
    struct place place = find_place(b, function, variable, instr.src[0]);
    if (instr.op == IR_OP_DEREF_STRUCT) {
        place.layout = &place.layout->parts[instr.deref.index];
        place.constant += place.layout->offset;
        return place;
    }

    uint32_t last = function->code.items[instr.src[0]].deref.type->length - 1;
    uint32_t stride = place.layout->size / (last + 1);
    const struct ir_instr *index = &function->code.items[instr.src[1]];
    place.layout = place.layout->parts;
    if (index->op == IR_OP_LOAD_CONST) {
        place.constant += MIN(index->value, last) * stride;
    } else {
        ir_ref bytes = ir_imul_imm(b, ir_umin(b, instr.src[1], ir_imm32(b, last)), stride);
        place.dynamic = place.dynamic ? ir_iadd(b, place.dynamic, bytes) : bytes;
    }
    return place;
}

uint32_t ir_constant_offset(const struct ir_function *function, const struct ir_layout *variable, ir_ref deref)
{
    return find_place(NULL, function, variable, deref).constant;
}

ir_ref ir_emit_offset(struct ir_builder *b, const struct ir_layout *variable, ir_ref deref)
{
    struct place place = find_place(b, &b->function, variable, deref);
    return place.dynamic ? ir_iadd_imm(b, place.dynamic, place.constant) : ir_imm32(b, place.constant);
}

bool ir_has_locals(const struct ir_shader *shader)
{
    array_for_each (variable, &shader->variables) {
        if (variable->mode == IR_MODE_LOCAL)
            return true;
    }
    return false;
}
