/* The streamer's predicate, which serves conditional rendering and draws whose count is in memory. */
#include "intel/vulkan/streamer.h"

static void set_predicate(struct intel_command_buffer *cmd, enum intel_general from)
{
    INTEL_EMIT(cmd, copy_register, .from = intel_general_register(from), .to = INTEL_REGISTER_PREDICATE_RESULT);
}

void intel_restore_condition(struct intel_command_buffer *cmd)
{
    set_predicate(cmd, INTEL_GPR_CONDITION);
}

void intel_clear_condition(struct intel_command_buffer *cmd)
{
    intel_set_general(cmd, INTEL_GPR_CONDITION, UINT64_MAX);
    intel_restore_condition(cmd);
}

void backend_cmd_set_condition(struct vk_command_buffer *cmd, uint64_t address, bool inverted)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    self->has_condition = address;
    if (!address) {
        intel_clear_condition(self);
        return;
    }
    intel_set_general(self, INTEL_GPR_A, 0);
    intel_load_general(self, INTEL_GPR_B, address, sizeof(uint32_t));
    intel_compare_below(self, inverted, INTEL_GPR_CONDITION, INTEL_GPR_A, INTEL_GPR_B);
    intel_restore_condition(self);
}

bool intel_predicate_draw(struct intel_command_buffer *cmd, const struct vk_indirect_draw *draw, uint32_t index)
{
    if (!draw->count_address)
        return cmd->has_condition;
    if (!index)
        intel_load_general(cmd, INTEL_GPR_B, draw->count_address, sizeof(uint32_t));
    intel_set_general(cmd, INTEL_GPR_A, index);
    intel_compare_below(cmd, false, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_B);
    if (cmd->has_condition)
        intel_calculate(cmd, INTEL_STEP_AND, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_CONDITION);
    set_predicate(cmd, INTEL_GPR_A);
    return true;
}
