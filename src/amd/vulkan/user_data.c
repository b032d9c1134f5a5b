/* Where the values of user SGPRs come from. */
#include "amd/vulkan/user_data.h"

enum { DWORD = sizeof(uint32_t) };

#define PLACE(field) offsetof(struct amd_command_buffer, field)

_Static_assert(sizeof(struct amd_command_buffer) <= UINT16_MAX, "a source has 16 bits");

static void add_source(struct amd_shader *shader, unsigned sgpr, size_t place, uint32_t dirt)
{
    if (sgpr) {
        shader->sources[sgpr] = place;
        shader->user_dirt |= dirt;
    }
}

void amd_list_user_data(struct amd_shader *shader, unsigned index, VkPipelineBindPoint point)
{
    const struct amd_user_data *plan = &shader->user_data;
    const bool is_compute = point == VK_PIPELINE_BIND_POINT_COMPUTE;
    for (unsigned sgpr = AMD_SCRATCH_SGPR + 1; sgpr < plan->changing; sgpr++)
        add_source(shader, sgpr, PLACE(user_words.zero), VK_DIRTY_PIPELINE);

    const size_t sets = is_compute ? PLACE(base.base.compute.sets) : PLACE(base.base.graphics.sets);
    for (unsigned set = 0; set < VK_MAX_SETS; set++)
        add_source(shader, plan->sets[set], sets + set * sizeof(uint64_t), VK_DIRTY_SETS);
    unsigned constant = plan->constants;
    for_each_bit (dword, plan->constant_mask)
        add_source(shader, constant++, PLACE(base.base.push_constants) + dword * DWORD, VK_DIRTY_PUSH_CONSTANTS);
    for (size_t axis = 0; is_compute && plan->grid && axis < 3; axis++)
        add_source(shader, plan->grid + axis, PLACE(user_words.grid) + axis * DWORD, 0);
    if (plan->draw) {
        add_source(shader, plan->draw + AMD_DRAW_FIRST_VERTEX, PLACE(user_words.first_vertex), 0);
        add_source(shader, plan->draw + AMD_DRAW_FIRST_INSTANCE, PLACE(user_words.first_instance), 0);
    }
    add_source(shader, plan->vertex_buffers, PLACE(user_words.vertex_table), AMD_VERTEX_DIRT);
    add_source(shader, plan->feedback, PLACE(user_words.feedback_table), VK_DIRTY_SETS);
    add_source(shader, plan->state, PLACE(user_words.state), VK_DIRTY_RASTER | VK_DIRTY_MULTISAMPLE);

    if (plan->upload)
        shader->upload_dirt = VK_DIRTY_PIPELINE | VK_DIRTY_DYNAMIC_BUFFERS |
                              (plan->upload_size ? VK_DIRTY_PUSH_CONSTANTS : 0) |
                              (plan->uploaded_sets ? VK_DIRTY_SETS : 0);
    const size_t slot = is_compute ? AMD_MAX_SHADERS : index;
    add_source(shader, plan->upload, PLACE(user_words.uploads) + slot * DWORD, shader->upload_dirt);
}

void amd_upload_user_data(struct amd_command_buffer *cmd, const struct amd_shader *shader,
                          const struct vk_bindings *bindings)
{
    const struct amd_user_data *plan = &shader->user_data;
    const uint32_t size = plan->upload_size, sets = plan->uploaded_sets ? VK_MAX_SETS : 0;
    const uint32_t count = bindings->pipeline->layout.dynamic_count, offset = count * AMD_BUFFER_DESCRIPTOR_SIZE;
    uint64_t address;
    char *upload = amd_cmd_upload(cmd, offset + size + sets * DWORD, &address);
    if (!upload)
        return;
    memcpy((char *)cmd + shader->sources[plan->upload], &address, DWORD);
    for (size_t i = 0; i < count; i++)
        amd_write_buffer_descriptor((uint32_t *)(upload + i * AMD_BUFFER_DESCRIPTOR_SIZE),
                                    bindings->dynamic_buffers[i]);
    vk_copy_push_constants(upload + offset, cmd->base.base.push_constants, size);
    for (size_t set = 0; set < sets; set++)
        memcpy(upload + offset + size + set * DWORD, &bindings->sets[set], DWORD);
}
