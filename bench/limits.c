/* Measures what the machine can do with no driver in the way: memory traffic and vector arithmetic, on all cores. */
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { BUFFER_SIZE = 32 << 20, TABLE_WORDS = 1 << 16, TURNS = 1 << 22, CHAINS = 8, LANES = 16, RUNS = 20 };

typedef uint32_t words __attribute__((vector_size(LANES * sizeof(uint32_t))));

struct share {
    pthread_t thread;
    uint8_t *from, *to;
    size_t size;
};

static void *fill(void *data)
{
    const struct share *share = data;
    return memset(share->to, 1, share->size);
}

static void *copy(void *data)
{
    const struct share *share = data;
    return memcpy(share->to, share->from, share->size);
}

/* Enough independent chains to keep every pipe busy. */
__attribute__((target_clones("avx512f", "avx2", "default"))) static void *add_integers(void *data)
{
    const struct share *share = data;
    words chains[CHAINS];
    memcpy(chains, share->from, sizeof chains);
    for (unsigned turn = 0; turn < TURNS; turn++) {
#pragma GCC unroll CHAINS
        for (unsigned i = 0; i < CHAINS; i++)
            chains[i] += chains[i] ^ chains[(i + 1) % CHAINS];
    }
    return memcpy(share->to, chains, sizeof chains);
}

/* From a table that stays in a core's caches, with addresses that do not wait for each other. */
static void *load_scattered(void *data)
{
    const struct share *share = data;
    const volatile uint32_t *table = (const uint32_t *)share->from;
    for (uint32_t turn = 0; turn < TURNS; turn++)
        (void)table[turn * 40503 % TABLE_WORDS];
    return NULL;
}

static double best_ms(void *(*work)(void *), struct share *shares, unsigned count)
{
    double best = INFINITY;
    for (unsigned run = 0; run < RUNS; run++) {
        double start = now_ms();
        for (unsigned i = 0; i < count; i++) {
            if (pthread_create(&shares[i].thread, NULL, work, &shares[i]))
                errx(EXIT_FAILURE, "cannot start a thread");
        }
        for (unsigned i = 0; i < count; i++)
            pthread_join(shares[i].thread, NULL);
        best = fmin(best, now_ms() - start);
    }
    return best;
}

int main(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        err(EXIT_FAILURE, "cannot count the cores");
    unsigned count = CPU_COUNT(&cores);
    size_t size = MAX(BUFFER_SIZE / count, TABLE_WORDS * sizeof(uint32_t));
    uint8_t *memory = memset(must(malloc(2 * size * count)), 1, 2 * size * count);
    struct share *shares = must(calloc(count, sizeof *shares));
    for (size_t i = 0; i < count; i++)
        shares[i] = (struct share){.from = memory + 2 * i * size, .to = memory + (2 * i + 1) * size, .size = size};

    const double millions = count / 1e6;
    printf("fill              %6.1f GB/s\n", millions * (double)size / best_ms(fill, shares, count));
    printf("copy              %6.1f GB/s\n", millions * (double)size / best_ms(copy, shares, count));
    printf("integer lanes     %6.1f G/s\n",
           millions * 2 * TURNS * CHAINS * LANES / best_ms(add_integers, shares, count));
    printf("scattered loads   %6.1f G/s\n", millions * TURNS / best_ms(load_scattered, shares, count));
    free(shares);
    free(memory);
    return EXIT_SUCCESS;
}
