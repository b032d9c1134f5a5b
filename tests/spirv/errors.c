/* Bad SPIR-V is refused with the instruction and the cause, and input past a limit is refused too. */
#include <stdlib.h>

#include "assemble.h"
#include "values.glsl.h"

#define BEGIN "%main = OpFunction %void None %action %entry = OpLabel\n"
#define END "OpReturn OpFunctionEnd\n"
#define COMPUTE(declarations, body) MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES declarations BEGIN body END
#define VERTEX(decorations, declarations, body)                                                               \
    MODULE_HEAD "OpEntryPoint Vertex %main \"main\" %out\n" decorations MODULE_TYPES                          \
                "%to_out = OpTypePointer Output %float %out = OpVariable %to_out Output\n" declarations BEGIN \
                "%x = OpUndef %float " body END

static void expect_message(struct gpu_shader module, const char *message)
{
    struct arena arena = {0};
    if (load(&arena, module))
        fail_msg("accepted, instead of: %s", message);
    assert_string_equal(arena.message, message);
    arena_finish(&arena);
}

/* For where the place is not the point. */
static void expect_cause(struct gpu_shader module, const char *cause)
{
    struct arena arena = {0};
    if (load(&arena, module))
        fail_msg("accepted, instead of: %s", cause);
    const char *after_place = strstr(arena.message, ", Op");
    assert_string_equal(after_place ? after_place + 2 : arena.message, cause);
    assert_true(arena.reserved < 512 << 20);
    arena_finish(&arena);
}

static void refuses_damaged_words(UNUSED void **state)
{
    enum { MAGIC = 0x07230203, VERSION = 0x10300, CAPABILITY = 17, EXTENSION = 10, VOID = 19 };
    static const struct {
        uint32_t words[9], count;
        const char *message;
    } cases[] = {
        {{MAGIC}, 4, "SPIR-V: the module is shorter than its header"},
        {{0x03022307}, 5, "SPIR-V: the magic number is 0x03022307, not 0x07230203"},
        {{MAGIC, 0x10700}, 5, "SPIR-V: version 1.7 is not supported"},
        {{MAGIC, VERSION, 0, 1 << 22}, 5, "SPIR-V: the bound 4194304 is above the limit of 4194303"},
        {{MAGIC, VERSION, 0, 1}, 5, "SPIR-V: the stage has no entry point"},
        {{MAGIC, VERSION, 0, 1, 0, CAPABILITY}, 6, "SPIR-V word 5, OpCapability: it has 0 words, but needs 2"},
        {{MAGIC, VERSION, 0, 1, 0, 2 << 16 | CAPABILITY},
         6,
         "SPIR-V word 5, OpCapability: it runs past the end of the module"},
        {{MAGIC, VERSION, 0, 1, 0, 1 << 16 | 60000}, 6, "SPIR-V word 5, opcode 60000: the opcode is unknown"},
        {{MAGIC, VERSION, 0, 1, 0, 2 << 16 | EXTENSION, 0x41414141},
         7,
         "SPIR-V word 5, OpExtension: a string has no end"},
        {{MAGIC, VERSION, 0, 4, 0, 2 << 16 | VOID, 4},
         7,
         "SPIR-V word 5, OpTypeVoid: id 4 is outside the module's bound of 4"},
        {{MAGIC, VERSION, 0, 1, 0, 2 << 16 | CAPABILITY, 99999, 2 << 16 | EXTENSION, 0x1b41},
         9,
         "SPIR-V word 5, OpCapability: capability 99999 is not supported; the module uses A?"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        expect_message((struct gpu_shader){0, cases[i].words, cases[i].count * sizeof(uint32_t)}, cases[i].message);
}

static void refuses_bad_modules(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"OpCapability RayQueryKHR " COMPUTE("", ""), "OpCapability: capability RayQueryKHR is not supported"},
        {MODULE_HEAD "OpEntryPoint Kernel %main \"main\"", "OpEntryPoint: execution model Kernel is not supported"},
        {"%set = OpExtInstImport \"OpenCL.std\"", "OpExtInstImport: the instruction set OpenCL.std is not supported"},
        {COMPUTE("OpExecutionMode %main Xfb ", ""), "OpExecutionMode: execution mode Xfb is not supported"},
        {MODULE_HEAD MODULE_ENTRY(0) MODULE_TYPES BEGIN END, "SPIR-V: a workgroup must have 1 to 1024 invocations"},
        {MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES BEGIN, "OpLabel: the module ends inside a function"},

        {COMPUTE("%t = OpTypeInt 24 0 ", ""), "OpTypeInt: a width of 24 bits is not supported"},
        {COMPUTE("%t = OpTypeVector %uint 8 ", ""), "OpTypeVector: a length of 8 is not supported"},
        {COMPUTE("%t = OpTypeArray %uint %u0 ", ""), "OpTypeArray: an array cannot be empty"},
        {COMPUTE("%100 = OpTypeStruct %100 ", ""), "OpTypeStruct: %100 is not a type"},
        {COMPUTE("OpMemberDecorate %t 1 Offset 0 %t = OpTypeStruct %uint ", ""),
         "OpTypeStruct: member 1 is named or decorated, but there are 1"},
        {COMPUTE("%t = OpTypePointer Function %words ", "%v = OpVariable %t Function "),
         "OpVariable: the type cannot be held in a value or a variable"},

        {COMPUTE("", "%100 = OpUndef %uint %100 = OpUndef %uint "), "OpUndef: %100 is defined twice"},
        {COMPUTE("", "%100 = OpIAdd %uint %100 %u1 "), "OpIAdd: %100 is not a value that is defined here"},
        {COMPUTE("%100 = OpUndef %float ", "%x = OpIAdd %uint %u1 %100 "), "OpIAdd: %100 must be 1 integer of 32 bits"},
        {COMPUTE("", "%x = OpIEqual %uint %u1 %u1 "), "OpIEqual: the result must be 1 boolean"},
        {COMPUTE("%100 = OpUndef %bool ", "%x = OpExtInst %float %glsl Sin %100 "),
         "SPIR-V word 132, Sin: %100 must be floats"},
        {COMPUTE("%t = OpTypeVector %uint 2 %v = OpUndef %t ", "%x = OpCompositeExtract %uint %v 2 "),
         "OpCompositeExtract: index 2 is outside a composite of 2"},
        {COMPUTE("", "%p = OpAccessChain %to_word %buffer %u1 "), "OpAccessChain: index 1 is outside a structure of 1"},
        {COMPUTE("", "%p = OpAccessChain %to_word %buffer %u0 %u0 %u0 "), "OpAccessChain: there are too many indices"},
        {COMPUTE("%100 = OpUndef %bool ", "%v = OpVariable %to_local Function OpStore %v %100 "),
         "OpStore: %100 has the wrong type"},
        {COMPUTE("", "OpStore %index_variable %u1 "), "OpStore: the memory cannot be written"},
        {COMPUTE("%v = OpVariable %to_block StorageBuffer ", "%n = OpArrayLength %uint %v 0 "),
         "OpVariable: the variable needs a descriptor set and a binding"},
        {COMPUTE("", "OpEmitVertex "), "OpEmitVertex: it is not allowed in this stage"},
        {COMPUTE("", "%x = OpSizeOf %uint %buffer "), "OpSizeOf: the instruction is not supported here"},

        {VERTEX("", "", "OpStore %out %x "), "OpStore: an input or output has no location"},
        {VERTEX("OpDecorate %out Location 32 ", "", "OpStore %out %x "),
         "OpStore: an input or output at location 32 ends past the limit of 32"},
        {VERTEX("OpDecorate %out BuiltIn Position ", "", "OpStore %out %x "),
         "OpStore: the built-in Position has the wrong type"},
        {VERTEX("OpDecorate %out BuiltIn FragDepth ", "", "OpStore %out %x "),
         "OpStore: the output built-in FragDepth is not supported"},

        {COMPUTE("", "OpBranch %100 %next = OpLabel "), "OpBranch: block %100 is never defined"},
        {COMPUTE("", "OpBranch %100 %100 = OpLabel %next = OpLabel "), "OpLabel: block %100 has no terminator"},
        {COMPUTE("", "OpBranch %100 %100 = OpLabel OpBranch %100 %next = OpLabel "),
         "OpBranch: the control flow is not structured at block %100"},
        {COMPUTE("", "%x = OpFunctionCall %void %100 " END "%100 = OpFunction %void None %action %l = OpLabel "
                     "%y = OpFunctionCall %void %100 "),
         "OpFunctionCall: function %100 is recursive"},
        {COMPUTE("", "%x = OpFunctionCall %void %f %u1 " END "%f = OpFunction %void None %action %l = OpLabel "),
         "OpFunctionCall: the function takes 0 arguments, not 1"},
        {COMPUTE("", "OpReturnValue %u1 %next = OpLabel "), "OpReturnValue: it does not fit the function's type"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        expect_cause(assemble(cases[i][0]), cases[i][1]);
}

static struct gpu_shader nested_ifs(unsigned depth)
{
    FILE *text = assemble_begin();
    fputs(MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES BEGIN
          "%i = OpLoad %uint %index_variable %c = OpIEqual %bool %i %u0 %p = OpAccessChain %to_word %buffer %u0 %u0\n",
          text);
    for (unsigned i = 0; i < depth; i++)
        fprintf(text, "OpSelectionMerge %%m%u None OpBranchConditional %%c %%a%u %%m%u %%a%u = OpLabel\n", i, i, i, i);
    while (depth--)
        fprintf(text, "OpStore %%p %%i OpBranch %%m%u %%m%u = OpLabel\n", depth, depth);
    fputs(END, text);
    return assemble_end(text);
}

static void limits_nesting(UNUSED void **state)
{
    struct arena arena = {0};
    assert_non_null(load(&arena, nested_ifs(1023))); /* SPIR-V's own limit */
    arena_finish(&arena);
    expect_cause(nested_ifs(2000), "OpBranchConditional: control flow and calls nest too deeply");
}

static void ignores_feedback_in_fragment_shaders(UNUSED void **state)
{
    struct arena arena = {0};
    const struct ir_shader *shader =
        load(&arena, assemble(MODULE_HEAD "OpEntryPoint Fragment %main \"main\" OpExecutionMode %main OriginUpperLeft "
                                          "OpExecutionMode %main Xfb " MODULE_TYPES BEGIN END));
    assert_non_null(shader);
    assert_false(shader->info.feedback.enabled);
    arena_finish(&arena);
}

static void limits_inlining(UNUSED void **state)
{
    enum { LEVELS = 40 };
    FILE *text = assemble_begin();
    fputs(COMPUTE("", "%x = OpFunctionCall %void %f0 "), text);
    for (unsigned i = 0; i <= LEVELS; i++) {
        fprintf(text, "%%f%u = OpFunction %%void None %%action %%l%u = OpLabel\n", i, i);
        if (i < LEVELS)
            fprintf(text, "%%a%u = OpFunctionCall %%void %%f%u %%b%u = OpFunctionCall %%void %%f%u\n", i, i + 1, i,
                    i + 1);
        fputs(END, text);
    }
    struct arena arena = {0};
    assert_null(load(&arena, assemble_end(text)));
    assert_non_null(
        strstr(arena.message, ": the shader is too large once its calls are inlined and its aggregates split"));
    arena_finish(&arena);
}

/* The reader sees one instruction for each copy. */
static void limits_lowering(UNUSED void **state)
{
    FILE *text = assemble_begin();
    fputs(MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES
          "%n = OpConstant %uint 100000 %array = OpTypeArray %uint %n %t = OpTypePointer Private %array\n"
          "%to_private = OpTypePointer Private %uint\n"
          "%a = OpVariable %t Private %b = OpVariable %t Private " BEGIN "%i = OpLoad %uint %index_variable\n"
          "%in_a = OpAccessChain %to_private %a %i %in_b = OpAccessChain %to_private %b %i\n",
          text);
    for (unsigned i = 0; i < 20; i++)
        fputs("OpStore %in_a %i OpCopyMemory %b %a OpStore %in_b %u1 OpCopyMemory %a %b\n", text);
    fputs("%x = OpLoad %uint %in_a %p = OpAccessChain %to_word %buffer %u0 %u0 OpStore %p %x " END, text);
    expect_cause(assemble_end(text), "the shader has more than 1048576 instructions once it is lowered");
}

static void limits_memory(UNUSED void **state)
{
    struct arena arena = {.reserved = (size_t)ARENA_MAX_MEBIBYTES << 20};
    assert_null(load(&arena, integers_comp));
    assert_string_equal(arena.message, "compiling needs more than the limit of 768 MiB");
}

static void limits_types(UNUSED void **state)
{
    expect_cause(assemble(COMPUTE("%n = OpConstant %uint 1024 %row = OpTypeArray %uint %n %all = OpTypeArray %row %n "
                                  "%t = OpTypePointer Private %all %v = OpVariable %t Private ",
                                  "")),
                 "OpVariable: the type has more than 262144 parts");
    FILE *text = assemble_begin();
    fputs(MODULE_HEAD MODULE_ENTRY(1) MODULE_TYPES "%t0 = OpTypeStruct %uint\n", text);
    for (unsigned i = 0; i < 255; i++)
        fprintf(text, "%%t%u = OpTypeStruct %%t%u\n", i + 1, i);
    expect_cause(assemble_end(text), "OpTypeStruct: types nest more than 255 deep");
}

/* Whatever is accepted is also valid IR, or load() fails the test. */
static void survives_random_damage(UNUSED void **state)
{
    enum { ROUNDS = 120 };
    const struct gpu_shader *seeds[] = {&integers_comp,  &floats_comp,   &matrices_comp,  &sizes_comp,
                                        &variables_comp, &layouts_comp,  &addresses_comp, &shared_memory_comp,
                                        &subgroups_comp, &functions_comp};
    unsigned seed = 1, refused = 0;
    for (unsigned round = 0; round < ROUNDS * ARRAY_SIZE(seeds); round++) {
        struct gpu_shader module = *seeds[round % ARRAY_SIZE(seeds)];
        uint32_t *words = test_malloc(module.size), count = module.size / sizeof *words;
        module.words = memcpy(words, module.words, module.size);
        uint32_t *word = &words[rand_r(&seed) % count];
        *word = rand_r(&seed) % 2 ? rand_r(&seed) % words[3] : *word ^ BIT(rand_r(&seed) % 32);
        struct arena arena = {0};
        refused += !load(&arena, module);
        arena_finish(&arena);
        test_free(words);
    }
    assert_in_range(refused, ROUNDS, (ARRAY_SIZE(seeds) - 1) * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_damaged_words),  cmocka_unit_test(refuses_bad_modules),
        cmocka_unit_test(limits_nesting),         cmocka_unit_test(ignores_feedback_in_fragment_shaders),
        cmocka_unit_test(limits_inlining),        cmocka_unit_test(limits_types),
        cmocka_unit_test(limits_lowering),        cmocka_unit_test(limits_memory),
        cmocka_unit_test(survives_random_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
