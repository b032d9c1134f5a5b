#include "expression.h"

#include "interpreter.h"

void expression_begin(struct ir_builder *b, struct arena *arena, const struct target *target)
{
    struct ir_shader *shader = ir_shader_create(arena, target, IR_STAGE_COMPUTE, NULL);
    memcpy(shader->info.workgroup_size, (uint16_t[]){EXPRESSION_LANES, 1, 1}, sizeof shader->info.workgroup_size);
    ir_builder_init(b, shader, &shader->main);
    b->verbatim = true;
}

static ir_ref lane_offset(struct ir_builder *b, unsigned stride, size_t first)
{
    ir_ref lane = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    return ir_iadd_imm(b, ir_imul_imm(b, lane, stride), first);
}

static ir_ref buffer(struct ir_builder *b)
{
    return ir_descriptor(b, ir_imm32(b, 0), 0, 0, 0);
}

ir_ref expression_input(struct ir_builder *b, unsigned index, unsigned bit_size)
{
    ir_ref offset = lane_offset(b, EXPRESSION_INPUTS * sizeof(uint64_t), index * sizeof(uint64_t));
    ir_ref value = ir_load_ssbo(b, 1, bit_size == 1 ? 32 : bit_size, buffer(b), offset, 8, IR_ACCESS_CONSTANT);
    return bit_size == 1 ? ir_ine_imm(b, ir_iand_imm(b, value, 1), 0) : value;
}

void expression_end(struct ir_builder *b, ir_ref result)
{
    b->flags = 0;
    if (ir_get(b, result)->bit_size == 1)
        result = ir_b2i(b, 32, result);
    ir_ref offset = lane_offset(b, sizeof(uint64_t), offsetof(struct expression_values, results));
    ir_store_ssbo(b, buffer(b), offset, result, 8, 0);
    ir_builder_finish(b);
}

void expression_run(const struct ir_shader *shader, struct expression_values *values)
{
    memset(values->results, 0, sizeof values->results);
    interpret(shader,
              &(struct interpreter_job){.buffers = {{values, sizeof *values}}, .workgroups = 1, .subgroup_size = 8});
}

enum ir_op expression_find_op(const char *name, size_t length)
{
    for (enum ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (!strncmp(ir_op_infos[op].name, name, length) && !ir_op_infos[op].name[length])
            return op;
    }
    return IR_OP_NOP;
}
