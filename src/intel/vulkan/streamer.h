/* Moves and arithmetic in the command streamer's own registers. */
#pragma once

#include "intel/vulkan/commands.h"

/* The general registers have 64 bits. Only the last one keeps its value from one Vulkan command to the next. */
enum intel_general { INTEL_GPR_A, INTEL_GPR_B, INTEL_GPR_C, INTEL_GPR_CONDITION = 15 };

static inline uint32_t intel_general_register(enum intel_general number)
{
    return INTEL_REGISTER_GENERAL + 8 * number;
}

/* `bytes` is 4 or 8; the register's other half becomes zero. */
void intel_load_general(struct intel_command_buffer *cmd, enum intel_general to, uint64_t address, unsigned bytes);
void intel_set_general(struct intel_command_buffer *cmd, enum intel_general to, uint64_t value);
void intel_store_wide_register(struct intel_command_buffer *cmd, uint32_t offset, uint64_t address);

/* `operation` is one of the steps that compute. */
void intel_calculate(struct intel_command_buffer *cmd, unsigned operation, enum intel_general to,
                     enum intel_general first, enum intel_general second);
/* All ones if `first` is below `second`, or with `inverted` if it is not, and else zero. */
void intel_compare_below(struct intel_command_buffer *cmd, bool inverted, enum intel_general to,
                         enum intel_general first, enum intel_general second);
/* Divides A, which must be below 2^31, into B. C is lost. */
void intel_divide(struct intel_command_buffer *cmd, uint32_t divisor);
