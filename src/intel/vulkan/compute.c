/* Dispatches. */
#include "intel/vulkan/commands.h"

enum { THREADS_PER_UNIT = 8, INLINE_DATA_DWORD = INTEL_DWORDS_compute_walker - 1 - INTEL_INLINE_DWORDS };

/* Fused, two execution units share an instruction stream, and each would run the other's uniform branches too. */
static void prepare_front_end(struct intel_command_buffer *cmd, uint32_t scratch_surface)
{
    if (cmd->has_front_end && cmd->scratch_surface >= scratch_surface)
        return;
    intel_settle(cmd, INTEL_OWES_FLUSH); /* running threads still use the old scratch surface */
    INTEL_EMIT(cmd, compute_front_end, .scratch_surface = scratch_surface, .no_fusion = true,
               .max_threads = intel_card_of(cmd->base.base.device)->execution_units * THREADS_PER_UNIT);
    cmd->has_front_end = true;
    cmd->scratch_surface = scratch_surface;
}

static void load_group_counts(struct intel_command_buffer *cmd, uint64_t counts, uint64_t root)
{
    for (uint32_t offset = 0; offset < sizeof(VkDispatchIndirectCommand); offset += 4) {
        INTEL_EMIT(cmd, load_register, .offset = INTEL_REGISTER_DISPATCH_X + offset, .address = counts + offset);
        if (root)
            INTEL_EMIT(cmd, copy_dword, .to = root + offsetof(struct intel_root, groups) + offset,
                       .from = counts + offset);
    }
    if (root) {
        cmd->debts |= INTEL_OWES_L3_FLUSH; /* the root's line may be in a cache from an earlier run */
        intel_settle(cmd, INTEL_OWES_L3_FLUSH);
    }
}

void backend_cmd_dispatch(struct vk_command_buffer *cmd, const struct vk_dispatch *dispatch)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_pipeline *pipeline = CONTAINER_OF(cmd->compute.pipeline, struct intel_pipeline, base);
    intel_select_pipeline(self, INTEL_MODE_COMPUTE);
    prepare_front_end(self, pipeline->first.scratch_surface);
    uint32_t arguments[1 + INTEL_INLINE_DWORDS] = {0};
    uint64_t root = intel_write_arguments(self, &pipeline->first, dispatch, arguments);
    if (dispatch->indirect)
        load_group_counts(self, dispatch->indirect, pipeline->first.shader.inputs.reads_group_count ? root : 0);

    struct intel_compute_walker walker = pipeline->walker;
    walker.predicated = self->has_condition && !pipeline->first.shader.is_internal;
    walker.indirect = dispatch->indirect;
    walker.groups_x = dispatch->groups[0];
    walker.groups_y = dispatch->groups[1];
    walker.groups_z = dispatch->groups[2];
    uint32_t *dwords = intel_reserve(self, INTEL_DWORDS_compute_walker);
    intel_pack_compute_walker(dwords, &walker);
    memcpy(dwords + INLINE_DATA_DWORD, arguments, sizeof arguments);
    self->debts = INTEL_OWES_ALL;
}
