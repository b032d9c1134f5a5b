/* Sixteen threads compile, record and submit on one device at once. The thread sanitizer's build watches them. */
#include "workload.h"

enum { THREADS = 16, ROUNDS = 3 };

static struct workload_device device;
static struct workload_pipelines common = {.number = 1000};
static pthread_barrier_t start;

struct worker {
    uint32_t index;
    VkResult result;
};

/* All threads make the first use of the common pipelines, and pairs of them race for an entry of the cache. */
static void *work(void *data)
{
    struct worker *worker = data;
    struct workload own = {&device};
    worker->result = workload_create(&own);
    pthread_barrier_wait(&start);
    for (uint32_t round = 0; round < ROUNDS && worker->result == VK_SUCCESS; round++) {
        worker->result = workload_run_frame(&own, &common);
        if (worker->result == VK_SUCCESS)
            worker->result = workload_run_once(&device, 1 + round * THREADS + worker->index / 2);
    }
    workload_destroy(&own);
    return NULL;
}

static void each_thread_gets_its_own_pixels(UNUSED void **state)
{
    struct workload first = {&device};
    assert_vk(workload_open(&device));
    assert_vk(workload_create(&first));
    assert_vk(workload_create_pipelines(&first, &common));

    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){i};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start);
    workload_destroy_pipelines(&first, &common);
    workload_destroy(&first);
    workload_close(&device);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_vk(workers[i].result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_thread_gets_its_own_pixels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
