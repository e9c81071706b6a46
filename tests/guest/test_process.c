/* What belongs to the whole process: the library works under the host's choices, and keeps them. */
#include "guest/tour.h"
#include "support/command.h"

#include <cblas.h>
#include <dirent.h>
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Present when OpenBLAS is its OpenMP build. */
[[gnu::weak]] extern int omp_get_max_threads(void);

static uint32_t tour_in_new_context(void)
{
    convae_context *context = tour_context(3);
    const uint32_t sum = tour(context);
    convae_context_free(context);
    return sum;
}

START_TEST(handles_work_on_both_sides_of_a_fork)
{
    convae_context *context = tour_context(3);
    const uint32_t wanted = tour(context);
    const pid_t child = fork();
    const bool agrees = tour(context) == wanted && tour_in_new_context() == wanted;
    convae_context_free(context);
    if (child == 0)
        _exit(!agrees);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(agrees && status == 0);
}
END_TEST

static void assert_decimal_comma(void)
{
    char text[8];
    snprintf(text, sizeof text, "%.1f", 0.5);
    ck_assert_str_eq(text, "0,5");
}

START_TEST(a_decimal_comma_changes_no_file)
{
    const uint32_t wanted = tour_in_new_context();
    shell("localedef -i de_DE -f ISO-8859-1 ./comma");
    setenv("LOCPATH", ".", 1);
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "comma"));
    unsetenv("LOCPATH");
    assert_decimal_comma();
    ck_assert_uint_eq(tour_in_new_context(), wanted);
    assert_decimal_comma();
}
END_TEST

START_TEST(the_blas_thread_count_is_kept)
{
    openblas_set_num_threads(3);
    const int count = openblas_get_num_threads();
    const int openmp_count = omp_get_max_threads ? omp_get_max_threads() : 0;
    ck_assert_int_eq(count, openblas_get_parallel() == OPENBLAS_SEQUENTIAL ? 1 : 3);
    tour_in_new_context();
    ck_assert_int_eq(openblas_get_num_threads(), count);
    ck_assert_int_eq(omp_get_max_threads ? omp_get_max_threads() : 0, openmp_count);
}
END_TEST

START_TEST(the_floating_point_mode_is_kept)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    fesetround(FE_DOWNWARD);
    const int traps = fegetexcept();
    tour_in_new_context();
    ck_assert(fegetround() == FE_DOWNWARD && fegetexcept() == traps);
    /* On x86-64 those ask only the x87, so arithmetic must show the vector unit's mode. */
    volatile float smallest_normal = FLT_MIN, one = 1;
    ck_assert(smallest_normal / 2 * 2 == FLT_MIN);
    ck_assert(one - smallest_normal < one);
}
END_TEST

START_TEST(predictions_do_not_depend_on_the_rounding_mode)
{
    convae_context *context = tour_context(3);
    convae_network *network;
    uint32_t wanted, got;
    ASSERT_OK(convae_network_parse(context, TOUR_NETWORK, 1, &network));
    ASSERT_OK(predict_sum(context, network, &wanted));
    fesetround(FE_UPWARD);
    ASSERT_OK(predict_sum(context, network, &got));
    ck_assert_uint_eq(got, wanted);
    convae_network_free(network);
    convae_context_free(context);
}
END_TEST

static void on_signal([[maybe_unused]] int number)
{
}

struct signal_state {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
};

static void note_signals(struct signal_state *state)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    memset(state, 0, sizeof *state);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {};
        sigaction(number, nullptr, &action);
        state->handlers[number] = action.sa_handler;
        state->blocked[number] = sigismember(&mask, number) == 1;
    }
}

START_TEST(signal_handlers_and_the_mask_are_kept)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    signal(SIGPIPE, on_signal);
    signal(SIGINT, on_signal);
    struct signal_state before, after;
    note_signals(&before);
    tour_in_new_context();
    note_signals(&after);
    ck_assert_mem_eq(&before, &after, sizeof before);
}
END_TEST

START_TEST(a_limit_on_file_size_is_an_error_and_no_signal)
{
    convae_context *context;
    convae_dataset *data;
    const convae_context_options options = {sizeof options, .memory = 1};
    ASSERT_OK(convae_context_new(&options, &context));
    setenv("TMPDIR", ".", 1);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
    const convae_status status =
        convae_dataset_open(context, _i ? "images" : "rows.csv", nullptr, &data);
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_FAILS(status, CONVAE_ERROR_FILE, "File too large");
    convae_context_free(context);
}
END_TEST

/* A copy of one line of a thread's status. */
static void add_status_line(const char *thread, const char *key, FILE *record)
{
    char line[512];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(line, "r");
    ck_assert_ptr_nonnull(status);
    while (fgets(line, sizeof line, status)) {
        if (strstr(line, key))
            fputs(line, record);
    }
    fclose(status);
}

/* The lines with that key, of every thread but this one. For free(). */
static char *status_of_others(const char *key)
{
    char *text;
    size_t length;
    FILE *record = open_memstream(&text, &length);
    DIR *threads = opendir("/proc/self/task");
    ck_assert(record && threads);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const long thread = strtol(entry->d_name, nullptr, 10);
        if (thread > 0 && thread != gettid())
            add_status_line(entry->d_name, key, record);
    }
    closedir(threads);
    fclose(record);
    return text;
}

/* They sleep, and the system has had no reason to switch to any of them for a while. */
static bool others_are_at_rest(void)
{
    char *before = status_of_others("ctxt_switches");
    usleep(100'000);
    char *after = status_of_others("ctxt_switches"), *states = status_of_others("State:");
    const bool rest = *before && strcmp(before, after) == 0 && !strstr(states, "running");
    free(before);
    free(after);
    free(states);
    return rest;
}

START_TEST(idle_workers_come_to_rest)
{
    convae_context *context = tour_context(3);
    tour(context);
    size_t looks = 0;
    while (!others_are_at_rest())
        ck_assert_msg(++looks < 600, "a thread never stops running");
    convae_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    use_tour(tests);
    tcase_add_test(tests, handles_work_on_both_sides_of_a_fork);
    tcase_add_test(tests, a_decimal_comma_changes_no_file);
    tcase_add_test(tests, the_blas_thread_count_is_kept);
    tcase_add_test(tests, the_floating_point_mode_is_kept);
    tcase_add_test(tests, predictions_do_not_depend_on_the_rounding_mode);
    tcase_add_test(tests, signal_handlers_and_the_mask_are_kept);
    tcase_add_loop_test(tests, a_limit_on_file_size_is_an_error_and_no_signal, 0, 2);
    tcase_add_test(tests, idle_workers_come_to_rest);
}
