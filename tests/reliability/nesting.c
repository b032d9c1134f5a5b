/* However small the stack of the thread that compiles, a deeply nested shader gives a pipeline or an error. */
#include <pthread.h>

#include "assemble.h"

enum { SMALLEST_STACK = 256 << 10, LARGEST_STACK = 8 << 20 };

/* In the text, # stands for the level and + for the next. */
struct shape {
    unsigned depth;
    const char *before, *open, *middle, *close;
};

static void print_level(FILE *file, const char *text, unsigned level)
{
    for (; *text; text++) {
        if (*text == '#' || *text == '+')
            fprintf(file, "%u", level + (*text == '+'));
        else
            fputc(*text, file);
    }
    fputc('\n', file);
}

static struct gpu_shader make_shader(const struct shape *shape)
{
    FILE *file = assemble_begin();
    fputs("OpCapability GroupNonUniformBallot " MODULE_HEAD MODULE_ENTRY(8) MODULE_TYPES
          "%main = OpFunction %void None %action %entry = OpLabel\n"
          "%p = OpAccessChain %to_word %buffer %u0 %u0\n",
          file);
    print_level(file, shape->before, 0);
    for (unsigned level = 0; level < shape->depth; level++)
        print_level(file, shape->open, level);
    print_level(file, shape->middle, shape->depth);
    for (unsigned level = shape->depth; level-- > 0;)
        print_level(file, shape->close, level);
    fputs("OpReturn OpFunctionEnd", file);
    return assemble_end(file);
}

struct attempt {
    VkComputePipelineCreateInfo info;
    VkResult result;
};

static void *compile(void *data)
{
    struct attempt *attempt = data;
    VkPipeline pipeline;
    attempt->result = vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &attempt->info, NULL, &pipeline);
    vkDestroyPipeline(gpu.device, pipeline, NULL);
    return NULL;
}

static VkResult compile_on_stack(struct attempt attempt, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, compile, &attempt), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return attempt.result;
}

/* Stacks grow by a quarter until one is large enough, so the first that is accepted has little to spare. */
static void try_stacks(struct shape shape)
{
    struct gpu_shader shader = make_shader(&shape);
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, gpu_create_buffer(4, NULL))));
    struct attempt attempt = {
        {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = gpu_stage(&shader, NULL, 0), .layout = set.layout}};
    size_t size = SMALLEST_STACK;
    VkResult result;
    while ((result = compile_on_stack(attempt, size)) == VK_ERROR_UNKNOWN && size < LARGEST_STACK)
        size += size / 4;
    assert_vk(result);
    assert_true(size > SMALLEST_STACK);
}

/* The conditions are uniform, since the GPUs have their own limits on divergent nesting. */
#define CONDITION                                                                                                   \
    "%x# = OpAtomicLoad %uint %p %u1 %u0 %y# = OpGroupNonUniformBroadcastFirst %uint %u3 %x# %c# = OpIEqual %bool " \
    "%y# %u2 "

static void selections(UNUSED void **state)
{
    try_stacks((struct shape){1200, "",
                              CONDITION "OpSelectionMerge %m# None OpBranchConditional %c# %a# %m# %a# = OpLabel", "",
                              "OpStore %p %u3 OpBranch %m# %m# = OpLabel"});
}

static void loops(UNUSED void **state)
{
    try_stacks((struct shape){600, "",
                              "OpBranch %h# %h# = OpLabel " CONDITION
                              "OpLoopMerge %m# %l# None OpBranchConditional %c# %a# %m# %a# = OpLabel",
                              "", "OpBranch %l# %l# = OpLabel OpStore %p %u3 OpBranch %h# %m# = OpLabel"});
}

static void early_returns(UNUSED void **state)
{
    try_stacks((struct shape){4000, "",
                              CONDITION "OpSelectionMerge %m# None OpBranchConditional %c# %a# %m# "
                                        "%a# = OpLabel OpReturn %m# = OpLabel OpStore %p %u3",
                              "", ""});
}

static void calls(UNUSED void **state)
{
    try_stacks((struct shape){2500, "%r = OpFunctionCall %void %f0 OpReturn OpFunctionEnd",
                              "%f# = OpFunction %void None %action %e# = OpLabel %r# = OpFunctionCall %void %f+ "
                              "OpReturn OpFunctionEnd",
                              "%f# = OpFunction %void None %action %e# = OpLabel", ""});
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(selections), GPU_TEST(loops), GPU_TEST(early_returns), GPU_TEST(calls)};
    return cmocka_run_group_tests(tests, gpu_open_without_layer, gpu_close);
}
