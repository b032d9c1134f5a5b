/* Each family of instructions gives exact values on a device. The GLSL checks itself, and reports the line that fails.
 */
#include <math.h>

#include "assemble.h"
#include "values.glsl.h"

enum { INVOCATIONS = 32, COUNTING_WORDS = 128 };

struct report {
    uint32_t finished, failed_line, zeros[INVOCATIONS];
};

static void run_checks(struct gpu_dispatch dispatch)
{
    struct gpu_buffer buffer = gpu_create_buffer(sizeof(struct report), NULL);
    struct gpu_descriptor descriptors[3] = {GPU_STORAGE(0, buffer)};
    for (uint32_t i = 0; i < dispatch.descriptor_count; i++)
        descriptors[i + 1] = dispatch.descriptors[i];
    dispatch.descriptors = descriptors;
    dispatch.descriptor_count++;
    gpu_run(&dispatch);
    const struct report *report = buffer.map;
    if (report->failed_line)
        fail_msg("the check on line %u of the shader fails", report->failed_line);
    assert_int_equal(report->finished, INVOCATIONS);
}

#define SELF_CHECKING(name)                              \
    static void name(UNUSED void **state)                \
    {                                                    \
        run_checks((struct gpu_dispatch){&name##_comp}); \
    }

SELF_CHECKING(integers)
SELF_CHECKING(floats)
SELF_CHECKING(matrices)
SELF_CHECKING(sizes)
SELF_CHECKING(shared_memory)
SELF_CHECKING(subgroups)

static void doubles(UNUSED void **state)
{
    gpu_require(gpu.features.shaderFloat64);
    run_checks((struct gpu_dispatch){&doubles_comp});
}

static void wide_atomics(UNUSED void **state)
{
    gpu_require(gpu.features12.shaderSharedInt64Atomics);
    run_checks((struct gpu_dispatch){&wide_atomics_comp});
}

/* Only the CPU device promises which word an index outside shared memory reaches. */
static void shared_bounds(UNUSED void **state)
{
    if (gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        skip();
    run_checks((struct gpu_dispatch){&shared_bounds_comp});
}

static void variables(UNUSED void **state)
{
    run_checks((struct gpu_dispatch){&variables_comp, .constants = GPU_LIST(uint32_t, 7, VK_TRUE)});
}

static void layouts(UNUSED void **state)
{
    float counting[COUNTING_WORDS];
    for (unsigned i = 0; i < COUNTING_WORDS; i++)
        counting[i] = (float)i;
    struct gpu_buffer padded = gpu_create_buffer(sizeof counting, counting);
    struct gpu_buffer tight = gpu_create_buffer(sizeof counting, counting);
    run_checks((struct gpu_dispatch){
        &layouts_comp,
        .descriptors = GPU_LIST(struct gpu_descriptor, {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, padded.handle},
                                GPU_STORAGE(2, tight)),
        .push = counting,
        .push_size = 6 * sizeof(float),
    });
}

static void addresses(UNUSED void **state)
{
    enum { NODES = 8, NODE_WORDS = 4 };
    struct gpu_buffer buffer =
        gpu_create_buffer_for(VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, COUNTING_WORDS * sizeof(uint32_t), NULL);
    VkBufferDeviceAddressInfo info = {VK_TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer.handle};
    uint64_t first = vkGetBufferDeviceAddress(gpu.device, &info);
    uint32_t *words = buffer.map;
    for (unsigned i = 0; i < COUNTING_WORDS; i++)
        words[i] = i;
    for (unsigned i = 0; i < NODES; i++) {
        uint64_t next = i + 1 < NODES ? first + sizeof(uint32_t) * NODE_WORDS * (i + 1) : 0;
        memcpy(&words[NODE_WORDS * i], &next, sizeof next);
    }
    run_checks((struct gpu_dispatch){&addresses_comp, .push = &first, .push_size = sizeof first});
}

/* Each bound is tighter than what Vulkan asks, and is relative unless `absolute` allows more. */
static void transcendental_functions(UNUSED void **state)
{
    enum { SAMPLES = 1024 };
    static const struct {
        double (*exact)(double);
        float low, high;
        double relative, absolute;
    } functions[] = {
        {tan, -1.2f, 1.2f, 1e-3, 1e-3},
        {asin, -1, 1, 1e-5},
        {acos, -1, 1, 1e-5},
        {atan, -50, 50, 1e-5},
        {NULL, -9, 9, 1e-5},
        {sinh, -89, 89, 2e-5},
        {cosh, -89, 89, 2e-5},
        {tanh, -200, 200, 1e-5},
        {asinh, -1e6f, 1e6f, 1e-5},
        {acosh, 1.1f, 1e6f, 1e-5},
        {atanh, -0.99f, 0.99f, 1e-5},
        {exp, -80, 80, 1e-5},
        {log, 1e-3f, 1e6f, 1e-6, 0x1p-21},
    };
    for (uint32_t f = 0; f < ARRAY_SIZE(functions); f++) {
        float inputs[SAMPLES][2];
        for (unsigned i = 0; i < SAMPLES; i++) {
            float x = gpu_random_between(functions[f].low, functions[f].high);
            inputs[i][0] = fmaxf(ldexpf(x, -(int)(i % 24)), functions[f].low);
            inputs[i][1] = gpu_random_between(-9, 9);
        }
        struct gpu_buffer buffer = gpu_create_buffer(sizeof inputs, inputs);
        gpu_run(&(struct gpu_dispatch){
            &functions_comp, {SAMPLES / INVOCATIONS}, GPU_LIST(struct gpu_descriptor, GPU_STORAGE(1, buffer)), &f, 1});
        for (unsigned i = 0; i < SAMPLES; i++) {
            double x = inputs[i][0], result = ((const float *)buffer.map)[2 * i];
            double exact = functions[f].exact ? functions[f].exact(x) : atan2(x, inputs[i][1]);
            if (!(fabs(result - exact) <= fmax(functions[f].relative * fabs(exact), functions[f].absolute)))
                fail_msg("function %u of %.9g is %.9g, not %.9g", f, x, result, exact);
        }
    }
}

/* For what GLSL cannot say. `body` starts inside a block, with %zero read from the buffer, and stores from word 1 on.
 */
static void run_assembly(const char *capabilities, const char *decorations, const char *declarations, const char *body,
                         const uint32_t *expected, unsigned count)
{
    FILE *text = assemble_begin();
    fprintf(text, "OpCapability Shader %s%s%s%s%s", capabilities, MODULE_MODEL MODULE_ENTRY(1), decorations,
            MODULE_TYPES, declarations);
    for (unsigned i = 0; i <= count; i++)
        fprintf(text, "%%index%u = OpConstant %%uint %u\n", i, i);
    fputs("%main = OpFunction %void None %action %entry = OpLabel\n", text);
    for (unsigned i = 0; i <= count; i++)
        fprintf(text, "%%word%u = OpAccessChain %%to_word %%buffer %%u0 %%index%u\n", i, i);
    fprintf(text, "%%zero = OpLoad %%uint %%word0\n%s OpReturn OpFunctionEnd", body);
    struct gpu_shader shader = assemble_end(text);

    struct gpu_buffer buffer = gpu_create_buffer((count + 1) * sizeof(uint32_t), NULL);
    gpu_run(&(struct gpu_dispatch){&shader, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
    for (unsigned i = 0; i < count; i++) {
        uint32_t result = ((const uint32_t *)buffer.map)[i + 1];
        if (result != expected[i])
            fail_msg("word %u is 0x%x, not 0x%x", i + 1, result, expected[i]);
    }
}

static void comparisons_with_nan(UNUSED void **state)
{
    static const char *const relations[] = {"Equal",       "NotEqual",      "LessThan",
                                            "GreaterThan", "LessThanEqual", "GreaterThanEqual"};
    /* One bit each for comparing NaN, 0, 1 and 2 with 1. */
    static const uint32_t ordered[] = {0x4, 0xa, 0x2, 0x8, 0x6, 0xc};
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(relations); i++) {
        char body[512];
        snprintf(body, sizeof body,
                 "%%zeros = OpCompositeConstruct %%uvec4 %%zero %%zero %%zero %%zero\n"
                 "%%bits = OpIAdd %%uvec4 %%zeros %%cases %%x = OpBitcast %%vec4 %%bits\n"
                 "%%truths = OpF%s%s %%bvec4 %%x %%ones %%set = OpSelect %%vec4 %%truths %%weights %%none\n"
                 "%%sum = OpDot %%float %%set %%ones %%mask = OpConvertFToU %%uint %%sum OpStore %%word1 %%mask\n",
                 i % 2 ? "Unord" : "Ord", relations[i / 2]);
        run_assembly("", "",
                     "%uvec4 = OpTypeVector %uint 4 %vec4 = OpTypeVector %float 4 %bvec4 = OpTypeVector %bool 4\n"
                     "%nan = OpConstant %uint 0x7fc00000 %one = OpConstant %uint 0x3f800000\n"
                     "%two = OpConstant %uint 0x40000000 %cases = OpConstantComposite %uvec4 %nan %u0 %one %two\n"
                     "%f1 = OpConstant %float 1 %f2 = OpConstant %float 2 %f4 = OpConstant %float 4\n"
                     "%f8 = OpConstant %float 8 %none = OpConstantNull %vec4\n"
                     "%ones = OpConstantComposite %vec4 %f1 %f1 %f1 %f1\n"
                     "%weights = OpConstantComposite %vec4 %f1 %f2 %f4 %f8\n",
                     body, GPU_LIST(uint32_t, ordered[i / 2] | i % 2));
    }
}

static void remainders_and_bounds(UNUSED void **state)
{
    run_assembly(
        "", "",
        "%m7 = OpConstant %int -7 %i3 = OpConstant %int 3 %f3 = OpConstant %float 3\n"
        "%nan_bits = OpConstant %uint 0x7fc00000 %fine = OpConstant %uint 0x3f800001\n",
        "%x = OpIAdd %int %zero %m7 %a = OpSRem %uint %x %i3 OpStore %word1 %a\n"
        "%b = OpSMod %uint %x %i3 OpStore %word2 %b\n"
        "%f = OpConvertSToF %float %x %c = OpFRem %float %f %f3 %d = OpConvertFToS %uint %c OpStore %word3 %d\n"
        "%e = OpIAdd %uint %zero %nan_bits %nan = OpBitcast %float %e\n"
        "%g = OpExtInst %float %glsl NMin %nan %f3 %h = OpExtInst %float %glsl NMax %g %nan\n"
        "%i = OpConvertFToU %uint %h OpStore %word4 %i\n"
        "%j = OpIAdd %uint %zero %fine %k = OpBitcast %float %j %l = OpQuantizeToF16 %float %k\n"
        "%m = OpBitcast %uint %l OpStore %word5 %m\n",
        GPU_LIST(uint32_t, (uint32_t)-1, 2, (uint32_t)-1, 3, 0x3f800000));
}

static void integer_dot_products(UNUSED void **state)
{
    run_assembly("OpCapability DotProduct OpCapability DotProductInput4x8BitPacked OpCapability DotProductInputAll\n"
                 "OpExtension \"SPV_KHR_integer_dot_product\"\n",
                 "",
                 "%x0 = OpConstant %uint 0xff02fe01 %y = OpConstant %uint 0x03ff0405 %uvec2 = OpTypeVector %uint 2\n"
                 "%lowest = OpConstant %uint 0x80000003 %highest = OpConstant %uint 0xfffffff0\n"
                 "%pair = OpConstantComposite %uvec2 %u2 %u3\n",
                 "%x = OpIAdd %uint %zero %x0\n"
                 "%a = OpSDot %uint %x %y PackedVectorFormat4x8Bit OpStore %word1 %a\n"
                 "%b = OpUDot %uint %x %y PackedVectorFormat4x8Bit OpStore %word2 %b\n"
                 "%c = OpSUDot %uint %x %y PackedVectorFormat4x8Bit OpStore %word3 %c\n"
                 "%d = OpSDotAccSat %uint %x %y %lowest PackedVectorFormat4x8Bit OpStore %word4 %d\n"
                 "%e = OpUDotAccSat %uint %x %y %highest PackedVectorFormat4x8Bit OpStore %word5 %e\n"
                 "%v = OpCompositeConstruct %uvec2 %b %u1 %f = OpSDotAccSat %uint %v %pair %u1 OpStore %word6 %f\n",
                 GPU_LIST(uint32_t, (uint32_t)-8, 2296, 504, 0x80000000, 0xffffffff, 4596));
}

static void variable_pointers(UNUSED void **state)
{
    gpu_require(gpu.features11.variablePointers);
    run_assembly("OpCapability VariablePointers\n", "OpDecorate %to_word ArrayStride 4\n",
                 "%triple = OpTypeArray %uint %u3 %to_triple = OpTypePointer Workgroup %triple\n"
                 "%to_shared = OpTypePointer Workgroup %uint %shared = OpVariable %to_triple Workgroup\n"
                 "%to_pointer = OpTypePointer Private %to_word %saved = OpVariable %to_pointer Private\n",
                 "%yes = OpIEqual %bool %zero %u0 %chosen = OpSelect %to_word %yes %word1 %word2 OpStore %chosen %u3\n"
                 "OpStore %saved %chosen %again = OpLoad %to_word %saved\n"
                 "%next = OpPtrAccessChain %to_word %again %u2 OpStore %next %u1\n"
                 "%first = OpAccessChain %to_shared %shared %u0 %last = OpAccessChain %to_shared %shared %u2\n"
                 "OpStore %first %u1 OpStore %last %u2\n"
                 "OpSelectionMerge %merge None OpBranchConditional %yes %arm %merge %arm = OpLabel OpBranch %merge\n"
                 "%merge = OpLabel %either = OpPhi %to_shared %last %arm %first %entry OpCopyMemory %word4 %either\n",
                 GPU_LIST(uint32_t, 3, 0, 1, 2));
}

static void composites_and_specialisation(UNUSED void **state)
{
    run_assembly("", "OpDecorate %five SpecId 9\n",
                 "%uvec3 = OpTypeVector %uint 3 %list = OpTypeArray %uvec3 %u2 %record = OpTypeStruct %uint %list\n"
                 "%nothing = OpConstantNull %record %five = OpSpecConstant %uint 5\n"
                 "%ten = OpSpecConstantOp %uint IMul %five %u2 %v = OpSpecConstantComposite %uvec3 %u1 %five %ten\n"
                 "%w = OpSpecConstantOp %uvec3 VectorShuffle %v %v 2 4 0\n",
                 "%filled = OpCompositeInsert %record %w %nothing 1 1\n"
                 "%changed = OpCompositeInsert %record %u3 %filled 1 1 2\n"
                 "%got = OpCompositeExtract %uvec3 %changed 1 1 %a = OpVectorExtractDynamic %uint %got %zero\n"
                 "%put = OpVectorInsertDynamic %uvec3 %got %u2 %zero %b = OpCompositeExtract %uint %put 0\n"
                 "%c = OpCompositeExtract %uint %put 1 %d = OpCompositeExtract %uint %put 2\n"
                 "%e = OpCompositeExtract %uint %filled 1 1 2 %f = OpCompositeExtract %uint %changed 1 0 1\n"
                 "%g = OpIAdd %uint %e %f\n"
                 "OpStore %word1 %a OpStore %word2 %b OpStore %word3 %c OpStore %word4 %d OpStore %word5 %g\n",
                 GPU_LIST(uint32_t, 10, 2, 5, 3, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(integers),
        GPU_TEST(floats),
        GPU_TEST(matrices),
        GPU_TEST(sizes),
        GPU_TEST(doubles),
        GPU_TEST(variables),
        GPU_TEST(layouts),
        GPU_TEST(addresses),
        GPU_TEST(shared_memory),
        GPU_TEST(wide_atomics),
        GPU_TEST(subgroups),
        GPU_TEST(transcendental_functions),
        GPU_TEST(comparisons_with_nan),
        GPU_TEST(remainders_and_bounds),
        GPU_TEST(integer_dot_products),
        GPU_TEST(variable_pointers),
        GPU_TEST(composites_and_specialisation),
    };
    const struct CMUnitTest robust_tests[] = {GPU_TEST(shared_bounds)};
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    return failures + cmocka_run_group_tests(robust_tests, gpu_open_robust, gpu_close);
}
