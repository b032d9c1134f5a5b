/* Moves and arithmetic in the command streamer's own registers. */
#include "intel/vulkan/streamer.h"

void intel_load_general(struct intel_command_buffer *cmd, enum intel_general to, uint64_t address, unsigned bytes)
{
    INTEL_EMIT(cmd, load_register, .offset = intel_general_register(to), .address = address);
    if (bytes > 4)
        INTEL_EMIT(cmd, load_register, .offset = intel_general_register(to) + 4, .address = address + 4);
    else
        intel_set_register(cmd, intel_general_register(to) + 4, 0);
}

void intel_set_general(struct intel_command_buffer *cmd, enum intel_general to, uint64_t value)
{
    intel_set_register(cmd, intel_general_register(to), value);
    intel_set_register(cmd, intel_general_register(to) + 4, value >> 32);
}

void intel_store_wide_register(struct intel_command_buffer *cmd, uint32_t offset, uint64_t address)
{
    for (unsigned half = 0; half < 8; half += 4)
        INTEL_EMIT(cmd, store_register, .offset = offset + half, .address = address + half);
}

static void emit_steps(struct intel_command_buffer *cmd, unsigned operation, enum intel_general first,
                       enum intel_general second, struct intel_math_step store)
{
    const struct intel_math_step steps[] = {
        {.operation = INTEL_STEP_LOAD, .first = INTEL_STEP_OPERAND_SOURCE_A, .second = first},
        {.operation = INTEL_STEP_LOAD, .first = INTEL_STEP_OPERAND_SOURCE_B, .second = second},
        {.operation = operation},
        store,
    };
    uint32_t *dwords = intel_reserve_list(cmd, INTEL_LAYOUT_math, ARRAY_SIZE(steps));
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        dwords[i] = intel_math_step_bits(&steps[i]);
}

void intel_calculate(struct intel_command_buffer *cmd, unsigned operation, enum intel_general to,
                     enum intel_general first, enum intel_general second)
{
    emit_steps(
        cmd, operation, first, second,
        (struct intel_math_step){.operation = INTEL_STEP_STORE, .first = to, .second = INTEL_STEP_OPERAND_RESULT});
}

void intel_compare_below(struct intel_command_buffer *cmd, bool inverted, enum intel_general to,
                         enum intel_general first, enum intel_general second)
{
    emit_steps(cmd, INTEL_STEP_SUBTRACT, first, second,
               (struct intel_math_step){.operation = inverted ? INTEL_STEP_STORE_INVERTED : INTEL_STEP_STORE,
                                        .first = to,
                                        .second = INTEL_STEP_OPERAND_CARRY});
}

/* This multiplies by a reciprocal, through doubling and adding. The streamer shifts only by powers of two. */
void intel_divide(struct intel_command_buffer *cmd, uint32_t divisor)
{
    const unsigned shift = 31 + log2_ceil(divisor);
    const uint64_t reciprocal = DIV_ROUND_UP(BIT64(shift), divisor);
    intel_set_general(cmd, INTEL_GPR_B, 0);
    for (unsigned bit = log2_floor(reciprocal) + 1; bit-- > 0;) {
        intel_calculate(cmd, INTEL_STEP_ADD, INTEL_GPR_B, INTEL_GPR_B, INTEL_GPR_B);
        if (reciprocal & BIT64(bit))
            intel_calculate(cmd, INTEL_STEP_ADD, INTEL_GPR_B, INTEL_GPR_B, INTEL_GPR_A);
    }
    for_each_bit (bit, shift) {
        intel_set_general(cmd, INTEL_GPR_C, BIT(bit));
        intel_calculate(cmd, INTEL_STEP_SHIFT_RIGHT, INTEL_GPR_B, INTEL_GPR_B, INTEL_GPR_C);
    }
}
