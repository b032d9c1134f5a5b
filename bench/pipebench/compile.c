/* The `compile` mode: time and statistics for each pipeline. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pipebench.h"

enum column { EXECUTABLES, INSTRUCTIONS, CODE_BYTES, REGISTERS, SPILLS, COLUMNS };

struct outcome {
    char status[64];
    double us;
    int64_t columns[COLUMNS]; /* -1 where the driver reports nothing */
};

/* Lives in memory shared between the supervisor and its worker process. */
struct progress {
    size_t next;
    bool device_open;
    struct outcome outcomes[];
};

static void add_statistic(struct outcome *outcome, const VkPipelineExecutableStatisticKHR *statistic)
{
    static const struct {
        const char *name;
        enum column column;
    } known[] = {
        {"Instructions", INSTRUCTIONS},
        {"Instruction Count", INSTRUCTIONS},
        {"Code size", CODE_BYTES},
        {"VGPRs", REGISTERS},
        {"Registers", REGISTERS},
        {"Spilled SGPRs", SPILLS},
        {"Spilled VGPRs", SPILLS},
        {"Spill Count", SPILLS},
        {"Spills", SPILLS},
    };
    if (statistic->format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR &&
        statistic->format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (strcasecmp(statistic->name, known[i].name) != 0)
            continue;
        int64_t *cell = &outcome->columns[known[i].column], value = statistic->value.i64;
        if (known[i].column != REGISTERS && *cell >= 0)
            *cell += value;
        else if (value > *cell)
            *cell = value;
    }
}

static bool lists_executables;

static void print_executable(const char *name, const VkPipelineExecutablePropertiesKHR *executable,
                             const VkPipelineExecutableStatisticKHR *statistics, uint32_t count)
{
    struct outcome own = {0};
    for (uint32_t i = 0; i < count; i++)
        add_statistic(&own, &statistics[i]);
    printf("#\t%s\t%u\t%u\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n", name, executable->stages, executable->subgroupSize,
           own.columns[INSTRUCTIONS], own.columns[SPILLS], own.columns[REGISTERS]);
}

static void read_statistics(const char *name, VkPipeline pipeline, struct outcome *outcome)
{
    LOAD(vkGetPipelineExecutablePropertiesKHR);
    LOAD(vkGetPipelineExecutableStatisticsKHR);
    VkPipelineExecutablePropertiesKHR properties[16];
    uint32_t executables = ARRAY_SIZE(properties);
    for (uint32_t i = 0; i < executables; i++)
        properties[i] = (VkPipelineExecutablePropertiesKHR){TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    VkPipelineInfoKHR info = {TYPE(PIPELINE_INFO_KHR), .pipeline = pipeline};
    CHECK(vkGetPipelineExecutablePropertiesKHR(gpu.device, &info, &executables, properties));
    outcome->columns[EXECUTABLES] = executables;
    for (uint32_t executable = 0; executable < executables; executable++) {
        VkPipelineExecutableStatisticKHR statistics[64];
        uint32_t count = ARRAY_SIZE(statistics);
        for (uint32_t i = 0; i < count; i++)
            statistics[i] = (VkPipelineExecutableStatisticKHR){TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
        VkPipelineExecutableInfoKHR which = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline,
                                             .executableIndex = executable};
        CHECK(vkGetPipelineExecutableStatisticsKHR(gpu.device, &which, &count, statistics));
        for (uint32_t i = 0; i < count; i++)
            add_statistic(outcome, &statistics[i]);
        if (lists_executables)
            print_executable(name, &properties[executable], statistics, count);
    }
}

static void measure_pipeline(const struct recipe *recipe, int runs, struct outcome *outcome)
{
    const char *reason = skip_reason(recipe);
    if (reason) {
        snprintf(outcome->status, sizeof outcome->status, "skip:%s", reason);
        return;
    }
    struct context context = create_context(recipe);
    VkResult result = VK_SUCCESS;
    VkPipeline pipeline;
    double ns;
    for (int run = 0; run < runs && result == VK_SUCCESS; run++) {
        alarm(TIMEOUT_SECONDS);
        result = create_pipeline(recipe, &context, 0, &pipeline, &ns);
        vkDestroyPipeline(gpu.device, pipeline, NULL);
        if (run == 0 || ns / 1e3 < outcome->us)
            outcome->us = ns / 1e3;
    }
    /* Capturing statistics costs time, so it has a creation of its own. */
    if (result == VK_SUCCESS && gpu.executable.pipelineExecutableInfo) {
        result = create_pipeline(recipe, &context, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR, &pipeline, &ns);
        if (result == VK_SUCCESS)
            read_statistics(recipe->name, pipeline, outcome);
        vkDestroyPipeline(gpu.device, pipeline, NULL);
    }
    destroy_context(&context);
    snprintf(outcome->status, sizeof outcome->status, result == VK_SUCCESS ? "ok" : "fail:%d", result);
}

static void print_outcome(const struct recipe *recipe, const struct outcome *outcome)
{
    bool ok = strcmp(outcome->status, "ok") == 0;
    printf("%s\t%s", recipe->name, outcome->status);
    printf(ok ? "\t%.1f" : "\t-", outcome->us);
    for (int i = 0; i < COLUMNS; i++)
        printf(ok && outcome->columns[i] >= 0 ? "\t%" PRId64 : "\t-", outcome->columns[i]);
    putchar('\n');
}

static _Noreturn void compile_worker(struct progress *progress, int runs)
{
    alarm(TIMEOUT_SECONDS);
    open_device();
    progress->device_open = true;
    for (; progress->next < recipe_count; progress->next++) {
        struct outcome *outcome = &progress->outcomes[progress->next];
        memset(outcome->columns, -1, sizeof outcome->columns);
        measure_pipeline(&recipes[progress->next], runs, outcome);
        print_outcome(&recipes[progress->next], outcome);
    }
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    exit(0);
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Returns the number of pipelines that failed or crashed. */
static size_t summarize(const struct outcome *outcomes)
{
    double *us = must(calloc(recipe_count, sizeof *us)), total = 0;
    size_t built = 0, skipped = 0;
    int64_t instructions = 0;
    for (const struct outcome *outcome = outcomes; outcome < outcomes + recipe_count; outcome++) {
        skipped += strncmp(outcome->status, "skip", 4) == 0;
        if (strcmp(outcome->status, "ok") != 0)
            continue;
        total += us[built++] = outcome->us;
        if (outcome->columns[INSTRUCTIONS] > 0)
            instructions += outcome->columns[INSTRUCTIONS];
    }
    qsort(us, built, sizeof *us, compare_doubles);
    size_t failed = recipe_count - built - skipped;
    fprintf(stderr,
            "built %zu, skipped %zu, failed %zu; total %.1f ms, median %.0f us, p95 %.0f us; "
            "%" PRId64 " instructions\n",
            built, skipped, failed, total / 1e3, us[built / 2], us[built * 95 / 100], instructions);
    free(us);
    return failed;
}

/* Runs the driver in a worker process and starts a new one after the pipeline that killed it. */
int compile_mode(int runs, bool executables)
{
    lists_executables = executables;
    struct progress *progress = mmap(NULL, sizeof *progress + recipe_count * sizeof(struct outcome),
                                     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    puts("name\tstatus\tcpu_us\texecutables\tinstructions\tcode_bytes\tregisters\tspills");
    while (progress->next < recipe_count) {
        progress->device_open = false;
        int status;
        pid_t worker = fork();
        if (worker == 0)
            compile_worker(progress, runs);
        if (worker < 0 || waitpid(worker, &status, 0) < 0)
            err(EXIT_FAILURE, "worker");
        if (!progress->device_open)
            errx(EXIT_FAILURE, "the driver did not open a device");
        if (progress->next == recipe_count)
            break;
        struct outcome *outcome = &progress->outcomes[progress->next];
        snprintf(outcome->status, sizeof outcome->status, "crash:%s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exit");
        print_outcome(&recipes[progress->next++], outcome);
    }
    return summarize(progress->outcomes) != 0;
}
