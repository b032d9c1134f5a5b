/* No index takes a shader or a draw out of its binding. Bindings lie between canaries, which must be neither seen nor
 * changed, and the farthest indices would fault. The validation layer is off, since it refuses such draws. */
#include "bounds.glsl.h"
#include "drawing.h"

enum { CANARY_BYTE = 0xca, FENCE = 4096, INSIDE = 256, WILD_COUNT = 32 };

static const uint32_t wild[WILD_COUNT] = {
    0,          15,         16,         17,         31,         32,         62,         63,
    64,         65,         255,        256,        1000,       0xffff,     0x10000,    0x1000000,
    0x7ffffff,  0xfffffff,  0x10000010, 0x1fffffff, 0x20000000, 0x3ffffffe, 0x3fffffff, 0x40000040,
    0x7ffffffe, 0x7fffffff, 0x80000000, 0xc0000100, 0xffffff00, 0xfffffff0, 0xfffffffe, 0xffffffff,
};

struct report {
    uint32_t runs, canaries, sum;
};

static struct gpu_buffer report;
static struct gpu_descriptor descriptors[8];

static void begin_report(void)
{
    report = gpu_create_buffer(sizeof(struct report), NULL);
    descriptors[0] = (struct gpu_descriptor)GPU_STORAGE(0, report);
    descriptors[1] = (struct gpu_descriptor)GPU_STORAGE(1, gpu_create_buffer(sizeof wild, wild));
}

static void check_report(uint32_t least_runs)
{
    const struct report *counts = report.map;
    assert_int_equal(counts->canaries, 0);
    assert_in_range(counts->runs, least_runs, UINT32_MAX);
}

/* Runs with the first `count` of `descriptors`, of which the first two are made here. */
static void run(const struct gpu_shader *shader, uint32_t count)
{
    static const uint8_t zeros[GPU_PUSH_SIZE];
    begin_report();
    gpu_run(&(struct gpu_dispatch){shader, {1}, descriptors, count, .push = zeros, sizeof zeros});
    check_report(WILD_COUNT);
}

/* A buffer of INSIDE zeros, with canaries on both sides in the same memory. */
static struct gpu_buffer create_fenced_buffer(void)
{
    VkBufferCreateInfo info = {VK_TYPE(BUFFER_CREATE_INFO), .size = INSIDE,
                               .usage = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1};
    struct gpu_buffer whole = gpu_create_buffer(FENCE + INSIDE + FENCE, NULL), fenced = {.memory = whole.memory};
    assert_vk(vkCreateBuffer(gpu.device, &info, NULL, &fenced.handle));
    gpu_own(VK_OBJECT_TYPE_BUFFER, fenced.handle);
    assert_vk(vkBindBufferMemory(gpu.device, fenced.handle, whole.memory, FENCE));
    memset(whole.map, CANARY_BYTE, FENCE + INSIDE + FENCE);
    fenced.map = memset((char *)whole.map + FENCE, 0, INSIDE);
    return fenced;
}

static void check_fences(struct gpu_buffer fenced)
{
    const uint8_t *inside = fenced.map;
    assert_int_not_equal(inside[0], 0);
    for (int i = 0; i < FENCE; i++) {
        assert_int_equal(inside[-1 - i], CANARY_BYTE);
        assert_int_equal(inside[INSIDE + i], CANARY_BYTE);
    }
}

static void storage_and_uniform_buffers(UNUSED void **state)
{
    struct gpu_buffer written = create_fenced_buffer();
    descriptors[2] = (struct gpu_descriptor){2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, written.handle};
    descriptors[3] = (struct gpu_descriptor){3, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, create_fenced_buffer().handle};
    run(&buffers_comp, 4);
    check_fences(written);
}

static void texel_buffers(UNUSED void **state)
{
    struct gpu_buffer written = create_fenced_buffer();
    VkBufferView view = gpu_create_buffer_view(written.handle, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE);
    descriptors[2] = (struct gpu_descriptor){2, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, .texels = view};
    descriptors[3] = (struct gpu_descriptor){3, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .texels = view};
    run(&texels_comp, 4);
    check_fences(written);
}

/* The view has the middle layer, and the others hold canaries. */
static void images(UNUSED void **state)
{
    enum { SIDE = 8, LAYER = SIDE * SIDE * 4 };
    struct gpu_image image =
        gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                             .format = VK_FORMAT_R32_UINT,
                                             .extent = {SIDE, SIDE},
                                             .arrayLayers = 3,
                                             .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT});
    uint8_t layers[3][LAYER];
    memset(layers, CANARY_BYTE, sizeof layers);
    memset(layers[1], 0, LAYER);
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, layers);
    VkImageView view =
        gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                                        .subresourceRange = {.baseArrayLayer = 1, .layerCount = 1}});
    descriptors[2] = (struct gpu_descriptor){2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view};
    descriptors[3] = (struct gpu_descriptor){3, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .view = view,
                                             .sampler = gpu_create_sampler((VkSamplerCreateInfo){0})};
    run(&image_comp, 4);
    const uint8_t(*after)[LAYER] = gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    assert_int_equal(after[1][0], 1);
    assert_memory_equal(after[0], layers[0], LAYER);
    assert_memory_equal(after[2], layers[2], LAYER);
}

/* Arrays of two descriptors that name buffers of ones, with a descriptor of canaries after the first. Whatever the
 * index, each of the shader's reads must give a one. */
static void check_descriptor_arrays(VkDescriptorType first_type, uint32_t spare)
{
    enum { READS = 2 * (WILD_COUNT + 1) * WILD_COUNT };
    struct gpu_buffer one = gpu_create_buffer(sizeof(uint32_t), &(uint32_t){1});
    struct gpu_buffer canary = gpu_create_buffer(sizeof(uint32_t), &(uint32_t){CANARY_BYTE * 0x01010101u});
    VkBufferView view = gpu_create_buffer_view(one.handle, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE);
    descriptors[2] = descriptors[3] = (struct gpu_descriptor){2, first_type, one.handle, .texels = view};
    descriptors[4] = (struct gpu_descriptor)GPU_STORAGE(3, canary);
    descriptors[5] = descriptors[6] = (struct gpu_descriptor)GPU_STORAGE(4, one);
    descriptors[6].spare = spare;
    run(first_type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? &buffer_arrays_comp : &texel_arrays_comp, 7);
    assert_int_equal(((const struct report *)report.map)->sum, READS);
}

static void descriptor_arrays(UNUSED void **state)
{
    check_descriptor_arrays(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0);
    check_descriptor_arrays(VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, 0);
}

/* The set has far fewer elements than its layout allows. */
static void descriptor_arrays_of_variable_length(UNUSED void **state)
{
    check_descriptor_arrays(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 100000);
}

/* The offset leaves the last element of the buffer half outside. */
static void begin_fetching(VkDeviceSize offset)
{
    const VkVertexInputBindingDescription bindings[] = {{0, 16, VK_VERTEX_INPUT_RATE_VERTEX},
                                                        {1, 16, VK_VERTEX_INPUT_RATE_INSTANCE}};
    const VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32B32A32_UINT, 0},
                                                            {1, 1, VK_FORMAT_R32G32B32A32_UINT, 4}};
    VkPipelineVertexInputStateCreateInfo vertices = {
        VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), NULL, 0, 2, bindings, 2, attributes};
    VkBuffer buffer = create_fenced_buffer().handle;
    begin_report();
    drawing_begin((struct drawing){{&fetch_vert}, descriptors, 2, &vertices});
    vkCmdBindVertexBuffers(gpu_commands(), 0, 2, (VkBuffer[]){buffer, buffer}, (VkDeviceSize[]){offset, offset});
}

static void vertex_fetch(UNUSED void **state)
{
    const VkDeviceSize offsets[] = {0, 8, INSIDE - 4};
    VkBuffer indices = gpu_create_buffer(sizeof wild, wild).handle;
    for (unsigned round = 0; round < ARRAY_SIZE(offsets); round++) {
        begin_fetching(offsets[round]);
        vkCmdBindIndexBuffer(gpu_commands(), indices, 0, VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(gpu_commands(), WILD_COUNT, 1, 0, 0, 0);
        for (unsigned i = 0; i < WILD_COUNT; i++) {
            vkCmdDraw(gpu_commands(), 20, 2, wild[i], wild[i]);
            vkCmdDrawIndexed(gpu_commands(), 4, 1, 0, (int32_t)wild[i], 0);
        }
        drawing_end();
        check_report(WILD_COUNT);
    }
}

static void index_fetch(UNUSED void **state)
{
    VkDrawIndexedIndirectCommand commands[WILD_COUNT];
    for (unsigned i = 0; i < WILD_COUNT; i++)
        commands[i] = (VkDrawIndexedIndirectCommand){80, 1, wild[i]};
    VkBuffer indirect = gpu_create_buffer(sizeof commands, commands).handle;
    for (VkIndexType type = VK_INDEX_TYPE_UINT16; type <= VK_INDEX_TYPE_UINT32; type++) {
        begin_fetching(0);
        vkCmdBindIndexBuffer(gpu_commands(), create_fenced_buffer().handle, INSIDE / 2, type);
        for (unsigned i = 0; i < WILD_COUNT; i++)
            vkCmdDrawIndexed(gpu_commands(), commands[i].indexCount, 1, wild[i], 0, 0);
        vkCmdDrawIndexedIndirect(gpu_commands(), indirect, 0, WILD_COUNT, sizeof *commands);
        drawing_end();
        check_report(1);
    }
}

static void new_memory_shows_no_earlier_data(UNUSED void **state)
{
    VkPhysicalDeviceMemoryProperties heaps;
    vkGetPhysicalDeviceMemoryProperties(gpu.physical, &heaps);
    for (uint32_t type = 0; type < heaps.memoryTypeCount; type++) {
        bool is_visible = heaps.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
        for (size_t round = 0; is_visible && round < 12; round++) {
            VkMemoryAllocateInfo info = {VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, (size_t)64 << round / 2 * 3, type};
            VkDeviceMemory memory;
            void *map;
            assert_vk(vkAllocateMemory(gpu.device, &info, NULL, &memory));
            assert_vk(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &map));
            assert_null(memchr(map, CANARY_BYTE, info.allocationSize));
            memset(map, CANARY_BYTE, info.allocationSize);
            vkFreeMemory(gpu.device, memory, NULL);
        }
    }
}

static void local_arrays(UNUSED void **state)
{
    run(&locals_comp, 2);
}

/* A GPU's own checks and page tables keep these from the application. On the CPU device only the code can. */
static void require_containment(void)
{
    gpu_require(gpu.features.robustBufferAccess || gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
}

static void push_constants(UNUSED void **state)
{
    require_containment();
    run(&push_comp, 2);
    assert_int_equal(((const struct report *)report.map)->sum, 0);
}

static void shared_memory(UNUSED void **state)
{
    require_containment();
    run(&shared_memory_comp, 2);
}

static void task_payload_and_mesh_outputs(UNUSED void **state)
{
    require_containment();
    gpu_require(gpu_has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME));
    begin_report();
    drawing_begin((struct drawing){{&payload_task, &payload_mesh, &value_frag}, descriptors, 2});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 2, 1, 1);
    drawing_end();
    check_report(4 * WILD_COUNT);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest bindings[] = {
        GPU_TEST(storage_and_uniform_buffers),
        GPU_TEST(texel_buffers),
        GPU_TEST(images),
        GPU_TEST(descriptor_arrays),
        GPU_TEST(descriptor_arrays_of_variable_length),
        GPU_TEST(vertex_fetch),
        GPU_TEST(index_fetch),
        GPU_TEST(new_memory_shows_no_earlier_data),
    };
    const struct CMUnitTest variables[] = {
        GPU_TEST(local_arrays),
        GPU_TEST(push_constants),
        GPU_TEST(shared_memory),
        GPU_TEST(task_payload_and_mesh_outputs),
    };
    int failures = cmocka_run_group_tests(bindings, gpu_open_robust_without_layer, gpu_close);
    failures += cmocka_run_group_tests(variables, gpu_open_robust_without_layer, gpu_close);
    return failures + cmocka_run_group_tests(variables, gpu_open_without_layer, gpu_close);
}
