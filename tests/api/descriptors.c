/* Every way of writing a descriptor set, and descriptor pools. */
#include "descriptors.glsl.h"

enum { SLOT = 256, SLOT_COUNT = 16 };
static const VkDescriptorType UNIFORM = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
static const VkDescriptorType INLINE = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
static const VkShaderStageFlags STAGE = VK_SHADER_STAGE_COMPUTE_BIT;
static const VkPipelineBindPoint COMPUTE = VK_PIPELINE_BIND_POINT_COMPUTE;

/* Set 0 holds the results, and set 1 is the one under test. */
static struct {
    struct gpu_buffer numbers; /* slot i starts with i */
    struct gpu_buffer results;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    uint32_t dispatches;
} fixture;

static VkDescriptorSetLayout create_set_layout(VkDescriptorSetLayoutCreateFlags flags,
                                               const VkDescriptorSetLayoutBinding *bindings, uint32_t count)
{
    VkDescriptorSetLayoutCreateInfo info = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, flags, count, bindings};
    VkDescriptorSetLayout layout;
    assert_vk(vkCreateDescriptorSetLayout(gpu.device, &info, NULL, &layout));
    gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout);
    return layout;
}

static VkDescriptorPool create_pool(VkDescriptorType type, uint32_t count, uint32_t sets)
{
    VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {VK_TYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO),
                                                           NULL, sets};
    VkDescriptorPoolCreateInfo info = {
        VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, sets, 1,
        &(VkDescriptorPoolSize){type, count}};
    VkDescriptorPool pool;
    assert_vk(vkCreateDescriptorPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_POOL, pool);
    return pool;
}

static VkDescriptorSet allocate_set(VkDescriptorPool pool, VkDescriptorSetLayout layout)
{
    VkDescriptorSetAllocateInfo info = {VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, pool, 1, &layout};
    VkDescriptorSet set;
    assert_vk(vkAllocateDescriptorSets(gpu.device, &info, &set));
    return set;
}

static VkWriteDescriptorSet buffer_write(VkDescriptorSet set, uint32_t binding, VkDescriptorType type,
                                         const VkDescriptorBufferInfo *buffers, uint32_t count)
{
    return (VkWriteDescriptorSet){VK_TYPE(WRITE_DESCRIPTOR_SET), NULL, set, binding, 0, count, type,
                                  .pBufferInfo = buffers};
}

static void begin(const struct gpu_shader *shader, VkDescriptorSetLayout set_layout)
{
    fixture.numbers = gpu_create_buffer(SLOT * SLOT_COUNT, NULL);
    for (uint32_t i = 0; i < SLOT_COUNT; i++)
        ((uint32_t *)fixture.numbers.map)[i * SLOT / sizeof i] = i;
    fixture.results = gpu_create_buffer(SLOT, NULL);
    fixture.set_layout = set_layout;
    fixture.dispatches = 0;

    /* A dynamic buffer in set 0 moves those of set 1 along. */
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    VkDescriptorSetLayout sets[] = {create_set_layout(0, &(VkDescriptorSetLayoutBinding){0, type, 1, STAGE}, 1),
                                    set_layout};
    VkPipelineLayoutCreateInfo info = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 2, sets, 1,
                                       &(VkPushConstantRange){STAGE, 0, 4}};
    assert_vk(vkCreatePipelineLayout(gpu.device, &info, NULL, &fixture.layout));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_LAYOUT, fixture.layout);

    VkDescriptorSet set = allocate_set(create_pool(type, 1, 1), sets[0]);
    VkWriteDescriptorSet write =
        buffer_write(set, 0, type, &(VkDescriptorBufferInfo){fixture.results.handle, 0, SLOT}, 1);
    vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    vkCmdBindPipeline(gpu_commands(), COMPUTE, gpu_create_compute_pipeline(fixture.layout, gpu_stage(shader, NULL, 0)));
    vkCmdBindDescriptorSets(gpu_commands(), COMPUTE, fixture.layout, 0, 1, &set, 1, &(uint32_t){0});
}

static void begin_gather(VkDescriptorType type, VkDescriptorSetLayoutCreateFlags flags)
{
    begin(&gather_comp,
          create_set_layout(flags, GPU_LIST(VkDescriptorSetLayoutBinding, {4, type, 1, STAGE}, {1, type, 2, STAGE})));
}

static VkDescriptorBufferInfo number(uint32_t value)
{
    return (VkDescriptorBufferInfo){fixture.numbers.handle, value * SLOT, 16};
}

static void write_numbers(VkDescriptorSet set, VkDescriptorType type, uint32_t first)
{
    VkDescriptorBufferInfo buffers[] = {number(first), number(first + 1), number(first + 2)};
    VkWriteDescriptorSet writes[] = {buffer_write(set, 1, type, buffers, 2),
                                     buffer_write(set, 4, type, buffers + 2, 1)};
    vkUpdateDescriptorSets(gpu.device, 2, writes, 0, NULL);
}

static void dispatch(VkDescriptorSet set)
{
    if (set)
        vkCmdBindDescriptorSets(gpu_commands(), COMPUTE, fixture.layout, 1, 1, &set, 0, NULL);
    vkCmdPushConstants(gpu_commands(), fixture.layout, STAGE, 0, 4, &fixture.dispatches);
    vkCmdDispatch(gpu_commands(), 1, 1, 1);
    fixture.dispatches++;
}

static void expect(const uint32_t *results, uint32_t count)
{
    gpu_finish();
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(((uint32_t *)fixture.results.map)[i], results[i]);
}

static void writes_and_copies_run_on_into_the_next_binding(UNUSED void **state)
{
    begin(&gather_comp,
          create_set_layout(0, GPU_LIST(VkDescriptorSetLayoutBinding, {1, UNIFORM, 2, STAGE}, {2, UNIFORM, 1, STAGE},
                                        {3, UNIFORM, 1, STAGE}, {4, UNIFORM, 1, STAGE})));
    VkDescriptorPool pool = create_pool(UNIFORM, 10, 2);
    VkDescriptorSet first = allocate_set(pool, fixture.set_layout), second = allocate_set(pool, fixture.set_layout);
    VkDescriptorBufferInfo buffers[] = {number(1), number(2), number(3), number(4), number(5)};
    VkWriteDescriptorSet write = buffer_write(first, 1, UNIFORM, buffers, 5);
    VkCopyDescriptorSet copies[] = {
        {VK_TYPE(COPY_DESCRIPTOR_SET), NULL, first, 1, 1, second, 1, 0, 4},
        {VK_TYPE(COPY_DESCRIPTOR_SET), NULL, first, 1, 0, second, 4, 0, 1},
    };
    vkUpdateDescriptorSets(gpu.device, 1, &write, 2, copies);
    dispatch(first);
    dispatch(second);
    expect(GPU_LIST(uint32_t, 10205, 20301));
}

static void dynamic_offsets_follow_binding_order(UNUSED void **state)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    begin_gather(type, 0);
    VkDescriptorSet set = allocate_set(create_pool(type, 3, 1), fixture.set_layout);
    write_numbers(set, type, 1);
    for (uint32_t i = 0; i < 2; i++) {
        vkCmdBindDescriptorSets(gpu_commands(), COMPUTE, fixture.layout, 1, 1, &set, 3,
                                (uint32_t[]){i * SLOT, 4 * SLOT, 8 * SLOT});
        dispatch(NULL);
    }
    expect(GPU_LIST(uint32_t, 10611, 20611));
}

struct template_data {
    struct {
        uint32_t unrelated;
        VkDescriptorBufferInfo buffer;
    } pair[2];
    VkDescriptorBufferInfo single;
};

static VkDescriptorUpdateTemplate create_template(VkDescriptorUpdateTemplateType type)
{
    VkDescriptorUpdateTemplateEntry entries[] = {
        {1, 0, 2, UNIFORM, offsetof(struct template_data, pair[0].buffer),
         sizeof(((struct template_data *)0)->pair[0])},
        {4, 0, 1, UNIFORM, offsetof(struct template_data, single)},
    };
    VkDescriptorUpdateTemplateCreateInfo info = {VK_TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO),
                                                 NULL,
                                                 0,
                                                 2,
                                                 entries,
                                                 type,
                                                 fixture.set_layout,
                                                 COMPUTE,
                                                 fixture.layout,
                                                 1};
    VkDescriptorUpdateTemplate update;
    assert_vk(vkCreateDescriptorUpdateTemplate(gpu.device, &info, NULL, &update));
    return update;
}

static void template_reads_strided_data(UNUSED void **state)
{
    begin_gather(UNIFORM, 0);
    VkDescriptorSet set = allocate_set(create_pool(UNIFORM, 3, 1), fixture.set_layout);
    VkDescriptorUpdateTemplate update = create_template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET);
    vkUpdateDescriptorSetWithTemplate(gpu.device, set, update,
                                      &(struct template_data){{{0, number(7)}, {0, number(8)}}, number(9)});
    vkDestroyDescriptorUpdateTemplate(gpu.device, update, NULL);
    dispatch(set);
    expect(GPU_LIST(uint32_t, 70809));
}

static void pushes_add_up_and_leave_earlier_commands_alone(UNUSED void **state)
{
    begin_gather(UNIFORM, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
    VkDescriptorUpdateTemplate update = create_template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR);
    struct template_data data = {{{0, number(1)}, {0, number(2)}}, number(3)};
    GPU_PROC(vkCmdPushDescriptorSetWithTemplateKHR)(gpu_commands(), update, fixture.layout, 1, &data);
    dispatch(NULL);
    VkDescriptorBufferInfo buffer = number(15);
    VkWriteDescriptorSet write = buffer_write(NULL, 4, UNIFORM, &buffer, 1);
    GPU_PROC(vkCmdPushDescriptorSetKHR)(gpu_commands(), COMPUTE, fixture.layout, 1, 1, &write);
    dispatch(NULL);
    expect(GPU_LIST(uint32_t, 10203, 10215));
    vkDestroyDescriptorUpdateTemplate(gpu.device, update, NULL);
}

static void inline_block_is_written_in_parts(UNUSED void **state)
{
    begin(&block_comp,
          create_set_layout(0, GPU_LIST(VkDescriptorSetLayoutBinding, {0, INLINE, 4, STAGE}, {4, INLINE, 16, STAGE})));
    VkDescriptorSet set = allocate_set(create_pool(INLINE, 20, 2), fixture.set_layout);
    for (uint32_t half = 0; half < 2; half++) {
        VkWriteDescriptorSetInlineUniformBlock block = {VK_TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), NULL, 8,
                                                        (uint32_t[]){1 + 2 * half, 2 + 2 * half}};
        VkWriteDescriptorSet write = {VK_TYPE(WRITE_DESCRIPTOR_SET), &block, set, 4, 8 * half, 8, INLINE};
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    }
    dispatch(set);
    expect(GPU_LIST(uint32_t, 1234));
}

static void mutable_binding_holds_descriptors_of_two_types(UNUSED void **state)
{
    VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT offered = {
        VK_TYPE(PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &offered});
    if (!offered.mutableDescriptorType)
        skip();
    const VkDescriptorType mutable = VK_DESCRIPTOR_TYPE_MUTABLE_EXT, texels = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    VkMutableDescriptorTypeCreateInfoEXT types = {
        VK_TYPE(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT), NULL, 1,
        &(VkMutableDescriptorTypeListEXT){2, (VkDescriptorType[]){UNIFORM, texels}}};
    VkDescriptorSetLayoutCreateInfo info = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), &types, 0, 1,
                                            &(VkDescriptorSetLayoutBinding){0, mutable, 2, STAGE}};
    VkDescriptorSetLayout layout;
    assert_vk(vkCreateDescriptorSetLayout(gpu.device, &info, NULL, &layout));
    gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout);
    begin(&mixed_comp, layout);

    VkDescriptorSet set = allocate_set(create_pool(mutable, 2, 1), layout);
    VkDescriptorBufferInfo buffer = number(3);
    VkBufferView view = gpu_create_buffer_view(fixture.numbers.handle, VK_FORMAT_R32_UINT, 7 * SLOT, 4);
    VkWriteDescriptorSet writes[] = {
        buffer_write(set, 0, UNIFORM, &buffer, 1),
        {VK_TYPE(WRITE_DESCRIPTOR_SET), NULL, set, 0, 1, 1, texels, .pTexelBufferView = &view}};
    vkUpdateDescriptorSets(gpu.device, 2, writes, 0, NULL);
    dispatch(set);
    expect(GPU_LIST(uint32_t, 307));
}

static void full_pool_reuses_the_room_of_freed_sets(UNUSED void **state)
{
    enum { SETS = 5 };
    begin_gather(UNIFORM, 0);
    VkDescriptorPool pool = create_pool(UNIFORM, 3 * SETS, SETS);
    VkDescriptorSet sets[SETS] = {0};
    for (uint32_t turn = 0; turn < 100; turn++) {
        uint32_t index = turn < SETS ? turn : gpu_random() % SETS;
        assert_vk(vkFreeDescriptorSets(gpu.device, pool, 1, &sets[index]));
        sets[index] = allocate_set(pool, fixture.set_layout);
        write_numbers(sets[index], UNIFORM, index);
    }
    for (uint32_t i = 0; i < SETS; i++)
        dispatch(sets[i]);
    expect(GPU_LIST(uint32_t, 102, 10203, 20304, 30405, 40506));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(writes_and_copies_run_on_into_the_next_binding),
        GPU_TEST(dynamic_offsets_follow_binding_order),
        GPU_TEST(template_reads_strided_data),
        GPU_TEST(pushes_add_up_and_leave_earlier_commands_alone),
        GPU_TEST(inline_block_is_written_in_parts),
        GPU_TEST(mutable_binding_holds_descriptors_of_two_types),
        GPU_TEST(full_pool_reuses_the_room_of_freed_sets),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
