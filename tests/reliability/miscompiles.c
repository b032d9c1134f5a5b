/* The kinds of shader that drivers are known to get wrong, each against values worked out on the host. */
#include <spirv/unified1/spirv.h>

#include "assemble.h"
#include "drawing.h"
#include "miscompiles.glsl.h"

enum { INVOCATIONS = 32, WORDS = DRAWING_PIXELS };

static uint32_t given[WORDS];

static struct gpu_buffer random_words(void)
{
    for (unsigned i = 0; i < WORDS; i++)
        given[i] = gpu_random();
    return gpu_create_buffer(sizeof given, given);
}

static const void *run_on(const struct gpu_shader *shader, struct gpu_buffer buffer)
{
    gpu_run(&(struct gpu_dispatch){shader, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
    return buffer.map;
}

static void loops_that_run_once(UNUSED void **state)
{
    const uint32_t *results = run_on(&once_comp, random_words());
    for (uint32_t i = 0; i < INVOCATIONS; i++) {
        uint32_t y = given[i] * 3, x = i + 1 + y;
        x = x & 1 ? x ^ 0x100 : x + 2;
        assert_int_equal(results[i], (y & 2 ? x : x * 5) - y);
    }
}

static void unrolled_loop_with_many_early_exits(UNUSED void **state)
{
    const uint32_t *results = run_on(&search_comp, random_words());
    for (uint32_t i = 0; i < INVOCATIONS; i++) {
        uint32_t found = 0;
        while (found < 100 && given[INVOCATIONS + found] % INVOCATIONS != i)
            found++;
        assert_int_equal(results[i], found);
    }
}

static void loop_of_a_million_turns(UNUSED void **state)
{
    const uint32_t *results = run_on(&million_comp, random_words());
    for (uint32_t i = 0; i < 2; i++) {
        for (uint32_t turn = 0; turn < 1000000; turn++)
            given[i] = (given[i] ^ turn) + 7;
        assert_int_equal(results[i], given[i]);
    }
}

/* The indices become constants only once the loop is unrolled and the table is gone. */
static void array_indexed_through_a_constant_table(UNUSED void **state)
{
    static const uint32_t order[] = {7, 2, 11, 0, 9, 4, 1, 10, 5, 8, 3, 6};
    const uint32_t *results = run_on(&permuted_comp, random_words());
    for (uint32_t lane = 0; lane < INVOCATIONS; lane++) {
        uint32_t words[ARRAY_SIZE(order)];
        for (uint32_t i = 0; i < ARRAY_SIZE(words); i++)
            words[i] = given[lane] + i;
        for (uint32_t step = 0; step < given[lane] % 4 * ARRAY_SIZE(words); step++) {
            const uint32_t i = step % ARRAY_SIZE(words);
            words[order[i]] = words[order[i]] * 3 + words[i];
        }
        assert_int_equal(results[lane], words[6]);
    }
}

/* Vulkan leaves them undefined. The other drivers for the CPU give zero, and shaders have come to rely on it. */
static void variables_start_as_zero_on_the_cpu(UNUSED void **state)
{
    gpu_require(gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
    const uint32_t *results = run_on(&unset_comp, random_words());
    for (uint32_t i = 0; i < INVOCATIONS; i++)
        assert_int_equal(results[i], given[i] * (1 + i % 4) ^ given[i] * 5 * (i % 2));
}

#define LOAD_MY_WORD                                           \
    "%main = OpFunction %void None %action %entry = OpLabel\n" \
    "%i = OpLoad %uint %index_variable %p = OpAccessChain %to_word %buffer %u0 %i %x = OpLoad %uint %p\n"

static void branch_whose_two_targets_are_the_same(UNUSED void **state)
{
    struct gpu_shader shader = assemble(
        MODULE_HEAD MODULE_ENTRY(32) MODULE_TYPES LOAD_MY_WORD
        "%bit = OpBitwiseAnd %uint %x %u1 %odd = OpIEqual %bool %bit %u1\n"
        "OpSelectionMerge %merge None OpBranchConditional %odd %arm %arm\n"
        "%arm = OpLabel %tripled = OpIMul %uint %x %u3 OpBranch %merge\n"
        "%merge = OpLabel OpSelectionMerge %next None OpBranchConditional %odd %next %next\n"
        "%next = OpLabel %start = OpPhi %uint %tripled %merge OpBranch %head\n"
        "%head = OpLabel %sum = OpPhi %uint %start %next %more %latch %turn = OpPhi %uint %u0 %next %after %latch\n"
        "OpLoopMerge %end %latch None OpBranchConditional %odd %body %body\n"
        "%body = OpLabel %more = OpIAdd %uint %sum %i OpBranchConditional %odd %latch %latch\n"
        "%latch = OpLabel %after = OpIAdd %uint %turn %u1 %again = OpULessThan %bool %after %u3\n"
        "OpBranchConditional %again %head %end\n"
        "%end = OpLabel OpStore %p %more OpReturn OpFunctionEnd");
    const uint32_t *results = run_on(&shader, random_words());
    for (uint32_t i = 0; i < INVOCATIONS; i++)
        assert_int_equal(results[i], given[i] * 3 + 3 * i);
}

static struct gpu_descriptor four_texels(uint32_t binding, const float *texels)
{
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R32_SFLOAT,
                                                                  .extent = {4},
                                                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, texels);
    return (struct gpu_descriptor){
        binding, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        .view = gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D}),
        .sampler = gpu_create_sampler((VkSamplerCreateInfo){0})};
}

static void two_loops_that_sample_two_textures(UNUSED void **state)
{
    struct gpu_buffer counts = random_words();
    drawing_begin(
        (struct drawing){{&points_vert, &two_textures_frag},
                         GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, counts), four_texels(1, (float[]){1, 2, 4, 8}),
                                  four_texels(2, (float[]){16, 32, 64, 128}))});
    vkCmdDraw(gpu_commands(), DRAWING_PIXELS, 1, 0, 0);
    const uint32_t *pixels = drawing_end();
    for (uint32_t i = 0; i < DRAWING_PIXELS; i++)
        assert_int_equal(pixels[i], bit_mask(given[i] % 5) | bit_mask(given[0] % 4 + 1) << 4);
}

static void conditional_changes_to_single_bytes(UNUSED void **state)
{
    const uint8_t *results = run_on(&bytes_comp, random_words()), *bytes = (const uint8_t *)given;
    for (unsigned i = 0; i < INVOCATIONS; i++) {
        assert_int_equal(results[i], (uint8_t)(bytes[i] & 1 ? bytes[i] * 3 + i : bytes[i]));
        assert_int_equal(results[63 - i], bytes[32 + i] > 100 ? bytes[32 + i] ^ 0x5a : bytes[32 + i]);
        for (unsigned byte = 0, at = 64 + 4 * i; byte < 4; byte++, at++)
            assert_int_equal(results[at], (uint8_t)(bytes[at] + (i >> byte & 1) * 200));
    }
}

/* Vulkan 1.3 allows only 32 bits here, but compilers emit it all the same. */
static void bit_reversal_of_16_bits(UNUSED void **state)
{
    struct gpu_shader shader = assemble("OpCapability Int16 " MODULE_HEAD MODULE_ENTRY(32) MODULE_TYPES
                                        "%short = OpTypeInt 16 0 %shorts = OpTypeVector %short 2\n" LOAD_MY_WORD
                                        "%halves = OpBitcast %shorts %x %reversed = OpBitReverse %shorts %halves\n"
                                        "%y = OpBitcast %uint %reversed OpStore %p %y OpReturn OpFunctionEnd");
    const uint32_t *results = run_on(&shader, random_words());
    for (unsigned i = 0; i < INVOCATIONS; i++) {
        for (unsigned bit = 0; bit < 32; bit++)
            assert_int_equal(results[i] >> bit & 1, given[i] >> (bit ^ 15) & 1);
    }
}

/* (1 + 2^-6)^2 rounds to 1 + 2^-5 in 16 bits. Fusing, or keeping the product in 32 bits, leaves 2^-12. */
static void precise_16_bit_multiply_and_add_do_not_fuse(UNUSED void **state)
{
    enum { FACTOR = 0x3c10, MINUS_PRODUCT = 0xbc20, MAGNITUDE = 0x7fff };
    uint16_t halves[INVOCATIONS * 4];
    for (unsigned i = 0; i < ARRAY_SIZE(halves); i++)
        halves[i] = i % 4 < 2 ? FACTOR : MINUS_PRODUCT;
    const uint16_t *results = run_on(&unfused_comp, gpu_create_buffer(sizeof halves, halves));
    for (unsigned i = 0; i < ARRAY_SIZE(halves); i++)
        assert_int_equal(results[i] & MAGNITUDE, 0);
}

/* The second shader has other uses for the products, which changes what is worth fusing. */
static void invariant_positions_agree_across_pipelines(UNUSED void **state)
{
    float terms[DRAWING_PIXELS * 4];
    for (unsigned i = 0; i < ARRAY_SIZE(terms); i++)
        terms[i] = gpu_random_between(0.1f, 1);
    struct gpu_buffer buffer = gpu_create_buffer(sizeof terms, terms);
    const uint32_t *depths[2];
    for (unsigned i = 0; i < 2; i++) {
        drawing_begin((struct drawing){{i ? &sharing_vert : &alone_vert, &depth_frag},
                                       GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
        vkCmdDraw(gpu_commands(), DRAWING_PIXELS, 1, 0, 0);
        depths[i] = drawing_end();
    }
    for (unsigned i = 0; i < DRAWING_PIXELS; i++) {
        assert_int_not_equal(depths[0][i], 0);
        assert_int_equal(depths[0][i], depths[1][i]);
    }
}

static void copy_logical_between_layouts(UNUSED void **state)
{
    const uint32_t instruction = 4 << SpvWordCountShift | SpvOpCopyLogical;
    assert_non_null(memmem(copy_logical_comp.words, copy_logical_comp.size, &instruction, sizeof instruction));
    uint32_t padded[24];
    for (uint32_t i = 0; i < ARRAY_SIZE(padded); i++)
        padded[i] = float_to_bits((float)i + 1);
    const uint32_t expected[] = {padded[0],  0,          padded[4],  padded[5],  padded[8],      padded[9],
                                 padded[12], padded[16], padded[13], padded[17], padded[20] + 1, 0};
    struct gpu_buffer from = gpu_create_buffer(sizeof padded, padded), to = gpu_create_buffer(sizeof expected, NULL);
    gpu_run(&(struct gpu_dispatch){
        &copy_logical_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, from), GPU_STORAGE(1, to))});
    assert_memory_equal(to.map, expected, sizeof expected);
}

/* Every task group whose number is a multiple of `period` draws that number, plus one, into the next pixel. */
static void draw_numbered_tasks(uint32_t rows, uint32_t period)
{
    gpu_require(gpu_has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME));
    struct gpu_buffer buffer = gpu_create_buffer(sizeof period, &period);
    drawing_begin((struct drawing){{&scalar_task, &scalar_mesh, &value_frag},
                                   GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), DRAWING_PIXELS, rows, 1);
    const uint32_t *pixels = drawing_end();
    uint32_t expected[DRAWING_PIXELS] = {0};
    for (uint32_t group = 0; group < rows * DRAWING_PIXELS; group += period)
        expected[group / period % DRAWING_PIXELS] = group + 1;
    assert_memory_equal(pixels, expected, sizeof expected);
}

static void task_payload_that_is_a_plain_scalar(UNUSED void **state)
{
    draw_numbered_tasks(1, 1);
}

/* The CPU device has room for 16,384 of these payloads, and the GPUs for fewer. */
static void more_task_groups_than_the_ring_holds(UNUSED void **state)
{
    draw_numbered_tasks(70, 61);
}

static void mesh_outputs_written_while_the_payload_is_read(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME));
    struct gpu_buffer buffer = random_words();
    drawing_begin((struct drawing){{&full_task, &full_mesh, &value_frag},
                                   GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 1, 1, 1);
    const uint32_t *pixels = drawing_end();
    for (uint32_t i = 0; i < DRAWING_PIXELS; i++) {
        uint32_t sum = 0;
        for (uint32_t step = 0; step < 4; step++)
            sum += given[(given[WORDS - 1 - i] + step) % WORDS];
        assert_int_equal(pixels[i], sum);
    }
}

enum { SIDE = 12 };

static void square(uint32_t matrix[SIDE * SIDE], uint32_t start)
{
    uint32_t product[SIDE * SIDE];
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        product[i] = start;
        for (uint32_t k = 0; k < SIDE; k++)
            product[i] += matrix[i / SIDE * SIDE + k] * matrix[k * SIDE + i % SIDE] ^ k;
    }
    memcpy(matrix, product, sizeof product);
}

static void large_unrolled_kernel(UNUSED void **state)
{
    const uint32_t *results = run_on(&unrolled_comp, random_words());
    for (uint32_t invocation = 0; invocation < INVOCATIONS; invocation++) {
        uint32_t matrix[SIDE * SIDE], hash = 0;
        for (unsigned i = 0; i < SIDE * SIDE; i++)
            matrix[i] = given[INVOCATIONS + i] + invocation;
        for (uint32_t round = 0; round < 3; round++)
            square(matrix, round);
        for (unsigned i = 0; i < SIDE * SIDE; i++)
            hash = hash * 31 + matrix[i];
        assert_int_equal(results[invocation], hash);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(loops_that_run_once),
        GPU_TEST(loop_of_a_million_turns),
        GPU_TEST(unrolled_loop_with_many_early_exits),
        GPU_TEST(array_indexed_through_a_constant_table),
        GPU_TEST(variables_start_as_zero_on_the_cpu),
        GPU_TEST(branch_whose_two_targets_are_the_same),
        GPU_TEST(two_loops_that_sample_two_textures),
        GPU_TEST(conditional_changes_to_single_bytes),
        GPU_TEST(precise_16_bit_multiply_and_add_do_not_fuse),
        GPU_TEST(invariant_positions_agree_across_pipelines),
        GPU_TEST(copy_logical_between_layouts),
        GPU_TEST(task_payload_that_is_a_plain_scalar),
        GPU_TEST(more_task_groups_than_the_ring_holds),
        GPU_TEST(mesh_outputs_written_while_the_payload_is_read),
        GPU_TEST(large_unrolled_kernel),
    };
    const struct CMUnitTest unchecked_tests[] = {GPU_TEST(bit_reversal_of_16_bits)};
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    return failures + cmocka_run_group_tests(unchecked_tests, gpu_open_without_layer, gpu_close);
}
