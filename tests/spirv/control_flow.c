/* Random control flow gives on a device what a walk through its blocks gives. Arguments: [COUNT [FIRST_SEED]] */
#include <stdlib.h>

#include "assemble.h"
#include "random_flow.h"

static unsigned program_count = 60, first_seed = 1;

static void runs_random_programs(void **state)
{
    static struct flow_program program;
    for (unsigned seed = first_seed; seed < first_seed + program_count; seed++) {
        flow_generate(&program, seed);
        FILE *text = assemble_begin();
        flow_print(&program, text);
        struct gpu_shader shader = assemble_end(text);

        uint32_t inputs[FLOW_INVOCATIONS];
        for (unsigned i = 0; i < FLOW_INVOCATIONS; i++)
            inputs[i] = gpu_random();
        struct gpu_buffer buffer = gpu_create_buffer(sizeof inputs, inputs);
        gpu_run(
            &(struct gpu_dispatch){&shader, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer))});
        const uint32_t *results = buffer.map;
        for (unsigned i = 0; i < FLOW_INVOCATIONS; i++) {
            if (results[i] != flow_run(&program, inputs[i]))
                fail_msg("seed %u, invocation %u: 0x%08x, not 0x%08x", seed, i, results[i],
                         flow_run(&program, inputs[i]));
        }
        gpu_end_test(state);
    }
}

int main(int argc, char **argv)
{
    program_count = argc > 1 ? strtoul(argv[1], NULL, 10) : program_count;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {GPU_TEST(runs_random_programs)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
