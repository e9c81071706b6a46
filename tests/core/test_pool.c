/* The worker threads. */
#include "core/context.h"
#include "support/harness.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    TASKS = 100,
};

struct tally {
    atomic_int runs[TASKS];
    atomic_int busy[THREADS];
    atomic_bool clashed;
};

static void count_run(void *state, size_t task, size_t worker)
{
    struct tally *tally = state;
    if (atomic_fetch_add(&tally->busy[worker], 1) != 0)
        tally->clashed = true;
    atomic_fetch_add(&tally->runs[task], 1);
    atomic_fetch_sub(&tally->busy[worker], 1);
}

static bool runs_each_task_once(struct pool *pool, size_t tasks)
{
    struct tally tally = {};
    pool_run(pool, tasks, count_run, &tally);
    for (size_t task = 0; task < TASKS; task++) {
        if (tally.runs[task] != (task < tasks))
            return false;
    }
    return !tally.clashed;
}

/* Returns only once every thread is inside a task at the same time. */
static void meet(void *state, [[maybe_unused]] size_t task, [[maybe_unused]] size_t worker)
{
    atomic_fetch_add((atomic_int *)state, 1);
    while (atomic_load((atomic_int *)state) < THREADS)
        usleep(100);
}

static bool all_threads_work(struct pool *pool)
{
    atomic_int arrived = 0;
    pool_run(pool, THREADS, meet, &arrived);
    return arrived == THREADS;
}

static convae_context *new_context(void)
{
    convae_context *context;
    const convae_context_options options = {.size = sizeof options, .threads = THREADS};
    ASSERT_OK(convae_context_new(&options, &context));
    return context;
}

START_TEST(every_task_runs_once)
{
    convae_context *context = new_context();
    ck_assert(pool_acquire(context->pool));
    ck_assert(!pool_acquire(context->pool));
    for (size_t round = 0; round < 2000; round++)
        ck_assert(runs_each_task_once(context->pool, round % (TASKS + 1)));
    pool_release(context->pool);
    convae_context_free(context);
}
END_TEST

START_TEST(sleeping_workers_wake)
{
    convae_context *context = new_context();
    ck_assert(all_threads_work(context->pool));
    usleep(20000);
    ck_assert(all_threads_work(context->pool));
    convae_context_free(context);
}
END_TEST

START_TEST(a_forked_child_gets_workers_of_its_own)
{
    convae_context *context = new_context();
    ck_assert(pool_acquire(context->pool) && all_threads_work(context->pool));
    const pid_t child = fork();
    if (child == 0)
        _exit(pool_acquire(context->pool) && all_threads_work(context->pool) ? 0 : 1);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    convae_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_task_runs_once);
    tcase_add_test(tests, sleeping_workers_wake);
    tcase_add_test(tests, a_forked_child_gets_workers_of_its_own);
}
