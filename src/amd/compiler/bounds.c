/* Upper bounds of 32-bit values. They show where a sum cannot wrap, and where a 24-bit multiplication will do. */
#include "amd/compiler/select.h"

static uint32_t unless_wrapped(uint64_t bound)
{
    return MIN(bound, UINT32_MAX);
}

static uint32_t all_bits_up_to(uint32_t bound)
{
    return bound ? bit_mask(log2_floor(bound) + 1) : 0;
}

uint32_t amd_bound_of(const struct amd_selector *s, const struct ir_instr *instr)
{
    if (instr->bit_size != 32 || instr->components != 1)
        return UINT32_MAX;
    const bool is_binary = ir_has_trait(instr, IR_TRAIT_ALU) && instr->num_srcs >= 2;
    const uint64_t x = is_binary ? s->bounds[instr->src[0]] : 0, y = is_binary ? s->bounds[instr->src[1]] : 0;
    const bool by_constant = is_binary && amd_ir(s, instr->src[1])->op == IR_OP_LOAD_CONST;
    switch (instr->op) {
    case IR_OP_LOAD_CONST: return instr->value;
    case IR_OP_LOAD_LANE_ARGUMENT:
        return s->base.shader->info.stage == IR_STAGE_COMPUTE || s->base.shader->info.stage == IR_STAGE_TASK
                   ? s->base.shader->info.workgroup_size[instr->attr[0]] - 1u
                   : UINT32_MAX;
    case IR_OP_LOAD_SYSTEM_VALUE: return AMD_WAVE_SIZE - 1;
    case IR_OP_B2I: return 1;
    case IR_OP_BIT_COUNT: return 32;
    case IR_OP_U2U: return bit_mask(MIN(amd_ir(s, instr->src[0])->bit_size, 32));
    case IR_OP_IADD: return unless_wrapped(x + y);
    case IR_OP_IMUL: return unless_wrapped(x * y);
    case IR_OP_ISHL: return y < 32 ? unless_wrapped(x << y) : UINT32_MAX;
    case IR_OP_USHR: return by_constant ? x >> y % 32 : x;
    case IR_OP_UMUL_HIGH: return x * y >> 32;
    case IR_OP_IAND:
    case IR_OP_UMIN: return MIN(x, y);
    case IR_OP_IOR:
    case IR_OP_IXOR: return all_bits_up_to(x | y);
    case IR_OP_UMAX: return MAX(x, y);
    case IR_OP_IMIN: return MAX(x, y) <= INT32_MAX ? MIN(x, y) : UINT32_MAX;
    case IR_OP_IMAX: return MIN(x, y) <= INT32_MAX ? MIN(MAX(x, y), INT32_MAX) : UINT32_MAX;
    case IR_OP_BCSEL: return MAX(y, s->bounds[instr->src[2]]);
    default: return UINT32_MAX;
    }
}
