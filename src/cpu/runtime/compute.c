/* Compiles compute pipelines, and spreads a dispatch's workgroups over the threads. */
#include "cpu/runtime/compute.h"

#include "compiler/ir/pass.h"
#include "cpu/compiler/interleave.h"
#include "cpu/runtime/command.h"
#include "cpu/runtime/program.h"
#include "scoria/backend.h"
#include "util/clock.h"
#include "util/debug.h"

enum {
    PIECES_PER_THREAD = 64,       /* so that the last one to finish keeps the others waiting only briefly */
    LEAST_INSTRUCTIONS = 8 << 10, /* in a piece: about what handing it to another core costs */
    LEAST_PIECES_PER_THREAD = 4,
    MAX_JOINED = 32,
};

/* What compiling the faster code takes, in nanoseconds, by the instructions of the first. */
enum { LEAST_COMPILE_TIME = 300000, COMPILE_TIME_PER_INSTRUCTION = 2000, MOST_COMPILE_TIME = 100000000 };

struct dispatch_command {
    struct cpu_command command;
    struct cpu_compute_pipeline *pipeline;
    const struct cpu_bindings *bindings;
    struct vk_dispatch dispatch;
    struct dispatch_command *joined; /* the next that runs with it */
    struct dispatch_command *last;   /* of those; only the first has this and their count */
    uint32_t count;
};

struct running_dispatch {
    const struct dispatch_command *command;
    uint32_t grid[3], pieces;
    uint64_t groups, groups_per_piece;
};

struct compute_source {
    struct ir_shader *shader;
    const struct cpu_resources *resources;
    bool is_faster;
};

static struct ir_shader *build_routine(UNUSED struct arena *arena, void *data)
{
    const struct compute_source *source = data;
    const struct cpu_inliner inliner = cpu_texture_inliner(source->resources);
    struct ir_shader *routine = cpu_wrap_workgroups(source->shader, source->is_faster ? &inliner : NULL);
    IR_PASS(routine, cpu_lower_resources, source->resources);
    return routine;
}

/* A cache would lose the assumptions of code from an example. */
static bool obtain_routine(const struct vk_pipeline *pipeline, struct compute_source *source, struct cpu_code *code,
                           struct cpu_binary *statistics)
{
    const struct cpu_routine_source routine = {&source->is_faster, sizeof source->is_faster, build_routine, source};
    return cpu_obtain_routine(source->shader->arena, source->resources->example ? NULL : pipeline, &routine, code,
                              statistics);
}

struct cpu_binary cpu_compile_compute(struct ir_shader *shader, const struct cpu_resources *resources)
{
    return cpu_generate(build_routine(shader->arena, &(struct compute_source){shader, resources, true}));
}

void cpu_add_statistics(struct vk_pipeline *pipeline, VkShaderStageFlags stages, const struct cpu_binary *binary)
{
    struct vk_executable *executable = vk_pipeline_add_executable(pipeline, stages, CPU_SUBGROUP_SIZE);
    if (!executable)
        return;
    vk_executable_add_statistic(executable, "Instructions", "Machine instructions", binary->instructions);
    vk_executable_add_statistic(executable, "Code size", "Bytes of machine code", binary->code_size);
    vk_executable_add_statistic(executable, "Spills", "Stores of registers to the stack", binary->spills);
    vk_executable_add_statistic(executable, "Stack size", "Bytes of stack", binary->stack_size);
}

static void keep_shader(struct arena *arena, void *data)
{
    struct cpu_compute_pipeline *pipeline = data;
    pipeline->shader = ir_shader_clone(arena, pipeline->shader);
}

VkResult cpu_compute_pipeline_init(struct vk_pipeline *pipeline, const struct vk_pipeline_build *build)
{
    struct cpu_compute_pipeline *self = (struct cpu_compute_pipeline *)pipeline;
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE];
    const uint16_t *size = shader->info.workgroup_size;
    self->invocations = size[0] * size[1] * size[2];
    self->groups_per_step = BIT(log2_ceil(DIV_ROUND_UP(CPU_MAX_INTERLEAVED * CPU_MAX_WIDTH, size[0])));
    bool loops = ir_function_uses(&shader->main, IR_OP_LOOP);

    self->inlines = cpu_gains_from_example(shader);
    self->shader = shader;
    if (arena_run(&self->arena, keep_shader, self) != ARENA_OK)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    self->resources = (struct cpu_resources){.layout = &pipeline->layout, .robust_buffers = build->robust_buffers};
    struct compute_source source = {shader, &self->resources, debug_enabled(DEBUG_INTERLEAVE)};
    struct cpu_binary binary;
    if (!obtain_routine(pipeline, &source, &self->code, &binary))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    self->patience =
        MIN(LEAST_COMPILE_TIME + (uint64_t)binary.instructions * COMPILE_TIME_PER_INSTRUCTION, MOST_COMPILE_TIME);
    uint64_t group_instructions = (uint64_t)binary.instructions * DIV_ROUND_UP(self->invocations, CPU_MAX_WIDTH);
    self->least_groups = loops || self->inlines ? 1 : DIV_ROUND_UP(LEAST_INSTRUCTIONS, group_instructions + 1);
    cpu_add_statistics(pipeline, VK_SHADER_STAGE_COMPUTE_BIT, &binary);
    return VK_SUCCESS;
}

void cpu_compute_pipeline_finish(struct vk_pipeline *pipeline)
{
    struct cpu_compute_pipeline *self = (struct cpu_compute_pipeline *)pipeline;
    cpu_code_unload(&self->code);
    cpu_lazy_code_finish(&self->faster);
    arena_finish(&self->arena);
}

struct recompilation {
    const struct cpu_compute_pipeline *pipeline;
    struct cpu_resources resources;
    struct cpu_code *code;
};

static void obtain_faster_routine(struct arena *arena, void *data)
{
    const struct recompilation *again = data;
    struct compute_source source = {ir_shader_clone(arena, again->pipeline->shader), &again->resources, true};
    if (again->resources.example || cpu_vectors_to_interleave(arena, source.shader, (struct cpu_inliner){0}) > 1)
        obtain_routine(&again->pipeline->base, &source, again->code, &(struct cpu_binary){0});
}

static bool compile_faster(struct cpu_code *code, const struct cpu_example *example, void *data)
{
    const struct cpu_compute_pipeline *pipeline = data;
    struct recompilation again = {pipeline, pipeline->resources, code};
    again.resources.example = example;
    struct arena arena = {0};
    arena_run(&arena, obtain_faster_routine, &again);
    arena_finish(&arena);
    return code->run;
}

/* A piece is a run of one dispatch's workgroups, in the order x, y, z. */
static void run_groups(const struct running_dispatch *running, uint32_t piece, cpu_routine *run)
{
    const uint32_t *base = running->command->dispatch.base, *grid = running->grid;
    uint64_t group = piece * running->groups_per_piece, end = MIN(group + running->groups_per_piece, running->groups);
    while (group < end) {
        uint64_t x = group % grid[0], row = group / grid[0];
        struct cpu_workgroups groups = {
            .id = {base[0] + x, base[1] + row % grid[1], base[2] + row / grid[1]},
            .count = MIN(end - group, grid[0] - x),
            .grid = {grid[0], grid[1], grid[2]},
        };
        run((uintptr_t)running->command->bindings, (uintptr_t)&groups, 0, 0, 0, 0);
        group += groups.count;
    }
}

static void run_piece(void *data, uint32_t index, UNUSED unsigned thread)
{
    const struct running_dispatch *running = data;
    for (; index >= running->pieces; running++)
        index -= running->pieces;
    struct cpu_compute_pipeline *pipeline = running->command->pipeline;
    const struct cpu_bindings *bindings = running->command->bindings;
    struct cpu_lazy_code *lazy = &pipeline->faster;
    cpu_routine *faster = cpu_find_routine(&lazy, bindings);
    if (faster || cpu_demand_is_met(lazy, pipeline->patience)) {
        run_groups(running, index, faster ? faster : pipeline->code.run);
        return;
    }
    const uint64_t start = clock_now();
    run_groups(running, index, pipeline->code.run);
    const uint64_t taken = clock_now() - start;
    cpu_demand_routine(lazy, &(struct cpu_demand){MIN(taken, UINT32_MAX), pipeline->patience,
                                                  pipeline->inlines ? bindings : NULL, compile_faster, pipeline});
}

static uint64_t count_groups(const uint32_t grid[3])
{
    return (uint64_t)grid[0] * grid[1] * grid[2];
}

/* Vectors may run through a row of narrow workgroups. A piece gets enough to fill them, if each thread still has some.
 */
static uint64_t fill_vectors(const struct running_dispatch *running, unsigned threads)
{
    uint64_t step = running->command->pipeline->groups_per_step;
    while (step > 1 && running->groups < step * threads * LEAST_PIECES_PER_THREAD)
        step /= 2;
    return align_up(running->groups_per_piece, step);
}

static void start_dispatch(struct cpu_executor *executor, const struct dispatch_command *command,
                           struct running_dispatch *running)
{
    const struct vk_dispatch *dispatch = &command->dispatch;
    running->command = command;
    memcpy(running->grid, dispatch->indirect ? (const void *)dispatch->indirect : dispatch->groups,
           sizeof running->grid);
    running->groups = count_groups(running->grid);
    executor->counters[CPU_COUNT_COMPUTE_INVOCATIONS] += running->groups * command->pipeline->invocations;

    uint64_t most_pieces = (uint64_t)cpu_jobs_thread_count(executor->jobs) * PIECES_PER_THREAD;
    running->groups_per_piece = MAX(DIV_ROUND_UP(running->groups, most_pieces), command->pipeline->least_groups);
    running->groups_per_piece = fill_vectors(running, cpu_jobs_thread_count(executor->jobs));
    running->pieces = DIV_ROUND_UP(running->groups, running->groups_per_piece);
}

static void execute_dispatches(struct cpu_executor *executor, const struct cpu_command *first)
{
    if (executor->skips)
        return;
    struct running_dispatch running[MAX_JOINED];
    uint32_t count = 0, pieces = 0;
    for (const struct dispatch_command *command = (const struct dispatch_command *)first; command;
         command = command->joined) {
        start_dispatch(executor, command, &running[count]);
        pieces += running[count++].pieces;
    }
    cpu_jobs_run(executor->jobs, pieces, run_piece, running);
}

/* Dispatches with no barrier between them share one parallel loop, so that those with few workgroups still fill the
 * cores. One that is not worth another thread runs by itself. */
static struct dispatch_command *add_dispatch(struct cpu_stream *stream, bool worthwhile)
{
    struct dispatch_command *first = (struct dispatch_command *)stream->last;
    if (!worthwhile || !first || stream->joinable != stream->last || first->count == MAX_JOINED) {
        first = cpu_cmd_add(&stream->base, "dispatches", execute_dispatches, sizeof *first);
        stream->joinable = first && worthwhile ? &first->command : NULL;
        if (first)
            *first = (struct dispatch_command){first->command, .last = first, .count = 1};
        return first;
    }
    struct dispatch_command *command = cpu_cmd_alloc(&stream->base, sizeof *command);
    if (command) {
        command->joined = NULL;
        first->last->joined = command;
        first->last = command;
        first->count++;
    }
    return command;
}

void backend_cmd_dispatch(struct vk_command_buffer *cmd, const struct vk_dispatch *dispatch)
{
    struct cpu_compute_pipeline *pipeline = (struct cpu_compute_pipeline *)cmd->compute.pipeline;
    const struct cpu_bindings *bindings = cpu_cmd_bindings(cmd, VK_PIPELINE_BIND_POINT_COMPUTE);
    bool worthwhile = dispatch->indirect || count_groups(dispatch->groups) >= pipeline->least_groups;
    struct dispatch_command *command = add_dispatch((struct cpu_stream *)cmd, worthwhile);
    if (!command)
        return;
    command->pipeline = pipeline;
    command->bindings = bindings;
    command->dispatch = *dispatch;
    cmd->compute.dirty = 0;
}
