/* The driver is a guest in the application's process, and leaves that as it found it. */
#include <fenv.h>
#include <glob.h>
#include <immintrin.h>
#include <link.h>
#include <signal.h>
#include <unistd.h>

#include "workload.h"

static void run_program(void (*while_open)(void))
{
    struct workload_device device = {0};
    assert_vk(workload_open(&device));
    assert_vk(workload_run_once(&device, 1));
    if (while_open)
        while_open();
    workload_close(&device);
}

static struct sigaction handlers[NSIG];
static sigset_t blocked;

static void check_signals(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action))
            continue;
        assert_ptr_equal(action.sa_handler, handlers[number].sa_handler);
        assert_int_equal(action.sa_flags, handlers[number].sa_flags);
        assert_int_equal(sigismember(&mask, number), sigismember(&blocked, number));
    }
}

static void signal_handlers_and_mask_stay(UNUSED void **state)
{
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &handlers[number]);
    run_program(check_signals);
    check_signals();
}

/* A thread of the driver's that took the signal would end the process. */
static void wait_for_own_signal(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR1);
    assert_int_equal(sigwaitinfo(&wanted, NULL), SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
}

static void signals_go_to_the_applications_threads(UNUSED void **state)
{
    run_program(wait_for_own_signal);
}

/* Any function may raise the flags, but the modes and the traps are the caller's. */
static void floating_point_modes_and_traps_stay(UNUSED void **state)
{
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    _mm_setcsr(_mm_getcsr() | _MM_DENORMALS_ZERO_ON);
    feenableexcept(traps);
    unsigned modes = _mm_getcsr() & ~_MM_EXCEPT_MASK;
    run_program(NULL);
    unsigned modes_after = _mm_getcsr() & ~_MM_EXCEPT_MASK;
    int rounding_after = fegetround(), traps_after = fegetexcept();
    fesetenv(FE_DFL_ENV);
    assert_int_equal(modes_after, modes);
    assert_int_equal(rounding_after, FE_UPWARD);
    assert_int_equal(traps_after, traps);
}

static int is_driver(struct dl_phdr_info *library, UNUSED size_t size, UNUSED void *data)
{
    return strstr(library->dlpi_name, "libvulkan_scoria") != NULL;
}

static void require_driver(void)
{
    assert_true(dl_iterate_phdr(is_driver, NULL));
}

static size_t count_entries(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* The kernel lists a thread for a moment after it has been joined. */
static size_t count_lasting_threads(size_t expected)
{
    enum { ATTEMPTS = 1000, PAUSE = 10000 };
    size_t count;
    for (unsigned i = 0; (count = count_entries("/proc/self/task/*")) > expected && i < ATTEMPTS; i++)
        usleep(PAUSE);
    return count;
}

static void unloads_and_loads_again(UNUSED void **state)
{
    enum { ROUNDS = 4 };
    size_t files = count_entries("/proc/self/fd/*"), threads = count_entries("/proc/self/task/*");
    for (unsigned round = 0; round < ROUNDS; round++) {
        run_program(require_driver);
        assert_false(dl_iterate_phdr(is_driver, NULL));
        assert_int_equal(count_entries("/proc/self/fd/*"), files);
        assert_in_range(count_lasting_threads(threads), 1, threads);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signal_handlers_and_mask_stay),
        cmocka_unit_test(signals_go_to_the_applications_threads),
        cmocka_unit_test(floating_point_modes_and_traps_stay),
        cmocka_unit_test(unloads_and_loads_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
