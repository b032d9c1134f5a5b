/* Keeps accesses inside the memory that neither a descriptor nor the hardware guards: the push constants and the task
 * payload, and with robust access also the outputs of a mesh or tessellation control shader.
 *
 *     x = load_push_constant offset      =>      x = load_push_constant umin(offset, size - 4)
 */
#include "compiler/ir/rule_helpers.h"
#include "compiler/passes/link.h"

enum { MOST_PUSH_CONSTANTS = 256 /* bytes, on any device */, MOST_SOURCES = 3 };

/* The largest value that each source may have. */
struct limits {
    uint32_t mask, last[MOST_SOURCES];
};

static struct limits limit_offset(const struct ir_instr *code, const struct ir_instr *instr, uint32_t size)
{
    const struct ir_instr *value = instr->components ? instr : &code[instr->src[1]];
    uint32_t bytes = value->components * value->bit_size / 8;
    return (struct limits){BIT(0), {(size - MIN(bytes, size)) & ~(instr->memory.align - 1)}};
}

static struct limits limit_output(const struct ir_shader_info *info, const struct ir_instr *instr)
{
    unsigned slot = instr->io.slot;
    bool is_index = slot == IR_SLOT_PRIMITIVE_INDICES;
    bool per_primitive = is_index || (slot < IR_SLOT_PATCH && info->per_primitive_outputs & BIT64(slot));
    uint32_t vertices = info->stage == IR_STAGE_MESH ? info->mesh.max_vertices : info->tess.output_vertices;
    struct limits limits = {BIT(IR_IO_VERTEX) | (is_index && instr->op == IR_OP_STORE_OUTPUT ? BIT(IR_IO_VALUE) : 0)};
    limits.last[IR_IO_VERTEX] = MAX(per_primitive ? info->mesh.max_primitives : vertices, 1) - 1;
    limits.last[IR_IO_VALUE] = MAX(vertices, 1) - 1;
    return limits;
}

static struct limits find_limits(const struct ir_shader *shader, const struct ir_instr *code,
                                 const struct ir_instr *instr)
{
    const struct ir_shader_info *info = &shader->info;
    switch (instr->op) {
    case IR_OP_LOAD_PUSH_CONSTANT:
        return limit_offset(code, instr,
                            info->push_constant_size ? MIN(info->push_constant_size, MOST_PUSH_CONSTANTS)
                                                     : MOST_PUSH_CONSTANTS);
    case IR_OP_LOAD_TASK_PAYLOAD:
    case IR_OP_STORE_TASK_PAYLOAD:
    case IR_OP_TASK_PAYLOAD_ATOMIC: return limit_offset(code, instr, info->task_payload_size);
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT:
        return shader->robust_buffers && instr->src[IR_IO_VERTEX] ? limit_output(info, instr) : (struct limits){0};
    case IR_OP_SET_MESH_OUTPUTS:
        return (struct limits){shader->robust_buffers ? BIT(0) | BIT(1) : 0,
                               {info->mesh.max_vertices, info->mesh.max_primitives}};
    default: return (struct limits){0};
    }
}

static struct limits limits_that_matter(const struct ir_shader *shader, const struct ir_instr *code,
                                        const struct ir_instr *instr)
{
    struct limits limits = find_limits(shader, code, instr);
    for_each_bit (source, limits.mask) {
        if (ir_possible_bits(code, &code[instr->src[source]]) <= limits.last[source])
            limits.mask &= ~BIT(source);
    }
    return limits;
}

static ir_ref clamp(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    struct limits limits = limits_that_matter(b->shader, b->function.code.items, instr);
    if (!limits.mask)
        return IR_KEEP;
    ir_ref sources[MOST_SOURCES];
    struct ir_instr clamped = *instr;
    clamped.src = memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);
    for_each_bit (source, limits.mask)
        sources[source] = ir_umin(b, sources[source], ir_imm_like(b, sources[source], limits.last[source]));
    ir_ref value = ir_emit(b, &clamped);
    return instr->components ? value : IR_REMOVE;
}

bool ir_clamp_indices(struct ir_shader *shader)
{
    const enum ir_op *ops =
        IR_OPS(IR_OP_LOAD_PUSH_CONSTANT, IR_OP_LOAD_TASK_PAYLOAD, IR_OP_STORE_TASK_PAYLOAD, IR_OP_TASK_PAYLOAD_ATOMIC,
               IR_OP_LOAD_OUTPUT, IR_OP_STORE_OUTPUT, IR_OP_SET_MESH_OUTPUTS);
    if (!ir_function_uses_any(&shader->main, ops))
        return false;
    const struct ir_instr *code = shader->main.code.items;
    ir_for_each (ref, &shader->main) {
        if (limits_that_matter(shader, code, &code[ref]).mask)
            return ir_lower(shader, ops, clamp, NULL);
    }
    return false;
}
