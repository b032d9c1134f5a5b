/* Decides which values are computed in vector registers, and which uniform ones are needed in the other kind too. */
#include "cpu/compiler/select.h"

static bool is_float_work(const struct ir_instr *instr)
{
    return ir_has_trait(instr, IR_TRAIT_ALU) && ir_op_infos[instr->op].result.kind == IR_OPERAND_FLOAT;
}

static bool needs_general_register(const struct cpu_selector *s, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_BIT_COUNT:
    case IR_OP_FIND_LSB:
    case IR_OP_UFIND_MSB: return true;
    default: return instr->bit_size == 64 || (instr->num_srcs && cpu_ir(s, instr->src[0])->bit_size == 64);
    }
}

static bool belongs_in_vector(const struct cpu_selector *s, const struct ir_instr *instr)
{
    if (ir_is_divergent(instr))
        return true;
    if (!ir_has_trait(instr, IR_TRAIT_ALU))
        return instr->op == IR_OP_PERMUTE_LANES || instr->op == IR_OP_QUAD_SWIZZLE;
    if (!cpu_has_scalar_form(instr))
        return true;
    if (needs_general_register(s, instr))
        return false;
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (s->values[instr->src[i]].in_vector)
            return true;
    }
    return false;
}

/* The marker whose phis take this instruction's sources, or IR_NONE. */
static ir_ref phi_marker(const struct cpu_selector *s, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOOP:
    case IR_OP_END_LOOP: return instr->flow.start;
    case IR_OP_ELSE:
    case IR_OP_END_IF:
    case IR_OP_BREAK: return cpu_ir(s, instr->flow.start)->flow.end;
    default: return IR_NONE;
    }
}

static void place_phis(struct cpu_selector *s, const struct ir_instr *instr)
{
    ir_ref marker = phi_marker(s, instr);
    const struct ir_instr *back = instr->op == IR_OP_LOOP ? cpu_ir(s, instr->flow.end) : NULL;
    for (unsigned i = 0; marker && instr->op != IR_OP_END_LOOP && i < instr->num_srcs; i++) {
        bool in_vector = s->values[instr->src[i]].in_vector ||
                         (back && i < back->num_srcs && is_float_work(cpu_ir(s, back->src[i])));
        s->values[marker + 1 + i].in_vector |= in_vector && cpu_ir(s, marker + 1 + i)->bit_size != 64;
    }
}

static bool reads_vector(const struct cpu_selector *s, ir_ref ref, unsigned source)
{
    const struct ir_instr *instr = cpu_ir(s, ref);
    ir_ref marker = phi_marker(s, instr);
    if (marker)
        return s->values[marker + 1 + source].in_vector;
    switch (instr->op) {
    case IR_OP_LOAD_LANES:
    case IR_OP_LOAD_QUADS:
    case IR_OP_INVERSE_BALLOT: return false;
    case IR_OP_LOAD_RUN:
    case IR_OP_STORE_LANES: return source >= 2;
    case IR_OP_VEC: return true;
    case IR_OP_SCATTER: return source >= 1;
    case IR_OP_XOR_QUADS:
    case IR_OP_GATHER_ROWS:
    case IR_OP_GATHER: return source == 1;
    default: return s->values[ref].in_vector;
    }
}

void cpu_place_values(struct cpu_selector *s)
{
    const struct ir_function *function = &s->base.shader->main;
    s->values = arena_new(s->program->mir.arena, struct cpu_value, function->code.count);
    uint32_t block = 1;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = cpu_ir(s, ref);
        s->values[ref].block = block;
        s->values[ref].in_vector |= belongs_in_vector(s, instr);
        if (ir_has_trait(instr, IR_TRAIT_FLOW) && instr->op != IR_OP_PHI) {
            place_phis(s, instr);
            block++;
        }
    }
    ir_for_each (ref, function) {
        const struct ir_instr *instr = cpu_ir(s, ref);
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            struct cpu_value *value = &s->values[instr->src[i]];
            value->uses += value->uses < 2;
            if (!value->in_vector)
                *(reads_vector(s, ref, i) ? &value->wants_vector : &value->wants_scalar) = true;
        }
    }
}
