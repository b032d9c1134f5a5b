#include "compiler/passes/memory_access.h"

static const struct {
    uint16_t load_op;
    uint8_t space;
} plain_accesses[] = {
    [IR_OP_LOAD_UBO] = {IR_OP_LOAD_UBO, IR_SPACE_CONSTANT},
    [IR_OP_LOAD_PUSH_CONSTANT] = {IR_OP_LOAD_PUSH_CONSTANT, IR_SPACE_CONSTANT},
    [IR_OP_LOAD_CONSTANT] = {IR_OP_LOAD_CONSTANT, IR_SPACE_CONSTANT},
    [IR_OP_LOAD_SSBO] = {IR_OP_LOAD_SSBO, IR_SPACE_BUFFER},
    [IR_OP_STORE_SSBO] = {IR_OP_LOAD_SSBO, IR_SPACE_BUFFER},
    [IR_OP_LOAD_GLOBAL] = {IR_OP_LOAD_GLOBAL, IR_SPACE_BUFFER},
    [IR_OP_STORE_GLOBAL] = {IR_OP_LOAD_GLOBAL, IR_SPACE_BUFFER},
    [IR_OP_LOAD_SHARED] = {IR_OP_LOAD_SHARED, IR_SPACE_SHARED},
    [IR_OP_STORE_SHARED] = {IR_OP_LOAD_SHARED, IR_SPACE_SHARED},
    [IR_OP_LOAD_TASK_PAYLOAD] = {IR_OP_LOAD_TASK_PAYLOAD, IR_SPACE_PAYLOAD},
    [IR_OP_STORE_TASK_PAYLOAD] = {IR_OP_LOAD_TASK_PAYLOAD, IR_SPACE_PAYLOAD},
    [IR_OP_LOAD_SCRATCH] = {IR_OP_LOAD_SCRATCH, IR_SPACE_SCRATCH},
    [IR_OP_STORE_SCRATCH] = {IR_OP_LOAD_SCRATCH, IR_SPACE_SCRATCH},
};

static enum ir_space space_of_other(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD_DEREF:
    case IR_OP_STORE_DEREF:
    case IR_OP_COPY_DEREF:
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT:
    case IR_OP_IS_HELPER: return IR_SPACE_NONE;
    default: return ir_is_pure(instr) ? IR_SPACE_NONE : IR_SPACE_ANY;
    }
}

struct ir_memory_access ir_describe_access(const struct ir_instr *code, ir_ref ref)
{
    const struct ir_instr *instr = &code[ref];
    struct ir_memory_access access = {.ref = ref, .writes = ir_has_trait(instr, IR_TRAIT_EFFECT)};
    if (instr->op >= ARRAY_SIZE(plain_accesses) || !plain_accesses[instr->op].load_op ||
        (instr->memory.access & (IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE))) {
        access.space = space_of_other(instr);
        return access;
    }

    int index = ir_op_infos[instr->op].offset_source;
    access.load_op = plain_accesses[instr->op].load_op;
    access.space = ir_is_pure(instr) ? IR_SPACE_CONSTANT : plain_accesses[instr->op].space;
    access.resource = index ? instr->src[0] : IR_NONE;
    access.value = access.writes ? instr->src[index + 1] : ref;
    access.size = code[access.value].components * DIV_ROUND_UP(code[access.value].bit_size, 8);

    const struct ir_instr *offset = &code[instr->src[index]];
    if (offset->op == IR_OP_LOAD_CONST) {
        access.offset = offset->value;
    } else if (offset->op == IR_OP_IADD && code[offset->src[1]].op == IR_OP_LOAD_CONST) {
        access.base = offset->src[0];
        access.offset = code[offset->src[1]].value;
    } else {
        access.base = instr->src[index];
    }
    return access;
}

uint8_t ir_low_zeros(const struct ir_instr *code, const uint8_t *zeros, ir_ref ref)
{
    enum { MOST = 31 };
    const struct ir_instr *instr = &code[ref];
    const ir_ref *src = instr->src;
    if (instr->bit_size != 32 || instr->components != 1)
        return 0;
    switch (instr->op) {
    case IR_OP_LOAD_CONST: return lowest_bit(instr->value | BIT(MOST));
    case IR_OP_IADD:
    case IR_OP_ISUB:
    case IR_OP_IOR:
    case IR_OP_UMIN: return MIN(zeros[src[0]], zeros[src[1]]);
    case IR_OP_IAND: return MAX(zeros[src[0]], zeros[src[1]]);
    case IR_OP_IMUL: return MIN(zeros[src[0]] + zeros[src[1]], MOST);
    case IR_OP_ISHL:
        return MIN(zeros[src[0]] + (code[src[1]].op == IR_OP_LOAD_CONST ? code[src[1]].value % 32 : 0), MOST);
    default: return 0;
    }
}
