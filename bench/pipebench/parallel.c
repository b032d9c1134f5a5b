/* The `parallel` mode: the wall time to create all pipelines on one thread, and on one for each core. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "pipebench.h"

static atomic_size_t next_recipe;

static void *create_pipelines(void *data)
{
    const struct context *contexts = data;
    for (size_t i; (i = next_recipe++) < recipe_count;) {
        VkPipeline pipeline = VK_NULL_HANDLE;
        if (contexts[i].layout)
            create_pipeline(&recipes[i], &contexts[i], 0, &pipeline, &(double){0});
        vkDestroyPipeline(gpu.device, pipeline, NULL);
    }
    return NULL;
}

static double best_ms(struct context *contexts, int thread_count, int runs)
{
    pthread_t *threads = must(calloc(thread_count, sizeof *threads));
    double best = INFINITY;
    for (int run = 0; run < runs; run++) {
        alarm(TIMEOUT_SECONDS);
        next_recipe = 0;
        double start = now_ms();
        for (int i = 0; i < thread_count; i++) {
            if (pthread_create(&threads[i], NULL, create_pipelines, contexts))
                errx(EXIT_FAILURE, "cannot start a thread");
        }
        for (int i = 0; i < thread_count; i++)
            pthread_join(threads[i], NULL);
        best = fmin(best, now_ms() - start);
    }
    free(threads);
    return best;
}

int parallel_mode(int runs)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        err(EXIT_FAILURE, "sched_getaffinity");
    open_device();
    struct context *contexts = must(calloc(recipe_count, sizeof *contexts));
    for (size_t i = 0; i < recipe_count; i++) {
        if (!skip_reason(&recipes[i]))
            contexts[i] = create_context(&recipes[i]);
    }
    puts("threads\tms");
    printf("one\t%.1f\n", best_ms(contexts, 1, runs));
    printf("all\t%.1f\n", best_ms(contexts, CPU_COUNT(&cores), runs));
    for (size_t i = 0; i < recipe_count; i++)
        destroy_context(&contexts[i]);
    free(contexts);
    return 0;
}
