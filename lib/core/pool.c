/*
 * Worker threads that share out numbered tasks.
 *
 * Each worker starts on its own stretch of the tasks, so that the same data meets the same cache
 * step after step, and then helps with the others'. The caller never waits for a worker that has
 * not joined in, so a sleeping or descheduled one costs nothing.
 */
#include "core/pool.h"

#include "core/blas.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/memory.h"
#include "core/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* The gate's low bits count the workers inside a job, and its high bits number the jobs. */
constexpr uint64_t GATE_INSIDE = 0xffff;
constexpr uint64_t GATE_CLOSED = (uint64_t)1 << 16;
constexpr uint64_t GATE_JOB = (uint64_t)1 << 17;

enum {
    SPIN_MICROSECONDS = 300, /* Bridges the gap between two steps, and little more. */
    SPINS_PER_YIELD = 256,
    WORKER_STACK_BYTES = 1 << 20,
};

struct worker {
    alignas(LINE_BYTES) atomic_size_t next_task;
    size_t end_task;
    struct pool *pool;
    pthread_t thread;
};

struct pool {
    alignas(LINE_BYTES) _Atomic uint64_t gate;
    pool_task *task;
    void *state;
    size_t stretches;
    size_t allowed; /* The threads that may work, which come first. */
    atomic_bool quitting;

    alignas(LINE_BYTES) atomic_uint taken_in; /* The generation of its holder, or 0. */
    unsigned generation;                      /* That of its workers. */
    atomic_size_t sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    const convae_context *context;
    size_t threads;
    size_t running, asked_for; /* The caller included. */
    struct worker *workers;
};

/* Rises in a forked child, where a hold from before is void. */
static atomic_uint generation = 1;
static pthread_once_t watching_forks = PTHREAD_ONCE_INIT;

static void count_fork(void)
{
    atomic_fetch_add(&generation, 1);
}

static void watch_forks(void)
{
    pthread_atfork(nullptr, nullptr, count_fork);
}

static void work(struct pool *pool, size_t index)
{
    if (index >= pool->allowed)
        return;
    for (size_t offset = 0; offset < pool->stretches; offset++) {
        struct worker *owner = &pool->workers[(index + offset) % pool->stretches];
        while (atomic_load_explicit(&owner->next_task, memory_order_relaxed) < owner->end_task) {
            const size_t task =
                atomic_fetch_add_explicit(&owner->next_task, 1, memory_order_relaxed);
            if (task < owner->end_task)
                pool->task(pool->state, task, index);
        }
    }
}

static bool has_news(struct pool *pool, uint64_t last_job)
{
    return atomic_load(&pool->gate) / GATE_JOB != last_job;
}

static void wait_for_job(struct pool *pool, uint64_t last_job)
{
    const double deadline = clock_seconds() + 1e-6 * SPIN_MICROSECONDS;
    do {
        for (int spin = 0; spin < SPINS_PER_YIELD; spin++) {
            if (has_news(pool, last_job))
                return;
            cpu_relax();
        }
        sched_yield();
    } while (clock_seconds() < deadline);

    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    while (!has_news(pool, last_job))
        pthread_cond_wait(&pool->wake, &pool->lock);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    cpu_enter_float_mode();
    blas_adopt_thread();
    uint64_t last_job = 0;
    while (!atomic_load(&pool->quitting)) {
        wait_for_job(pool, last_job);
        uint64_t gate = atomic_load(&pool->gate);
        while (!(gate & GATE_CLOSED) && !atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1))
            continue;
        last_job = gate / GATE_JOB;
        if (!(gate & GATE_CLOSED)) {
            work(pool, (size_t)(worker - pool->workers));
            atomic_fetch_sub(&pool->gate, 1);
        }
    }
    return nullptr;
}

/* Makes do with as many threads as the system gives. They take none of the host's signals. */
static void start_workers(struct pool *pool)
{
    sigset_t all;
    sigset_t host_mask;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host_mask);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    for (pool->asked_for = pool->allowed; pool->running < pool->allowed; pool->running++) {
        struct worker *worker = &pool->workers[pool->running];
        worker->pool = pool;
        if (pthread_create(&worker->thread, &attributes, run_worker, worker) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &host_mask, nullptr);
}

/* The state before the first job, and in a forked child, to which no worker has followed. */
static void reset(struct pool *pool)
{
    pool->generation = atomic_load(&generation);
    pool->running = pool->asked_for = 1;
    atomic_store(&pool->gate, GATE_CLOSED);
    atomic_store(&pool->sleepers, 0);
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->wake, nullptr);
}

static void notice_fork(struct pool *pool)
{
    if (pool->generation != atomic_load(&generation))
        reset(pool);
}

static void announce_job(struct pool *pool, uint64_t flags)
{
    atomic_store(&pool->gate, (atomic_load(&pool->gate) / GATE_JOB + 1) * GATE_JOB | flags);
    if (atomic_load(&pool->sleepers) > 0) {
        pthread_mutex_lock(&pool->lock);
        pthread_cond_broadcast(&pool->wake);
        pthread_mutex_unlock(&pool->lock);
    }
}

struct pool *pool_new(const convae_context *context, size_t threads)
{
    struct pool *pool = memory_new(context, 1, sizeof *pool);
    struct worker *workers = pool ? memory_new(context, threads, sizeof *workers) : nullptr;
    if (!workers) {
        memory_free(context, pool);
        return nullptr;
    }
    pthread_once(&watching_forks, watch_forks);
    pool->context = context;
    pool->threads = pool->allowed = threads;
    pool->workers = workers;
    reset(pool);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    notice_fork(pool);
    atomic_store(&pool->quitting, true);
    announce_job(pool, GATE_CLOSED);
    for (size_t index = 1; index < pool->running; index++)
        pthread_join(pool->workers[index].thread, nullptr);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    memory_free(pool->context, pool->workers);
    memory_free(pool->context, pool);
}

bool pool_acquire(struct pool *pool)
{
    const unsigned now = atomic_load(&generation);
    if (pool->threads == 1 || atomic_exchange(&pool->taken_in, now) == now)
        return false;
    notice_fork(pool);
    return true;
}

void pool_release(struct pool *pool)
{
    atomic_store_explicit(&pool->taken_in, 0, memory_order_release);
}

void pool_narrow(struct pool *pool, size_t threads)
{
    pool->allowed = threads;
}

void pool_run(struct pool *pool, size_t tasks, pool_task *task, void *state)
{
    if (!pool || tasks < 2) {
        for (size_t index = 0; index < tasks; index++)
            task(state, index, 0);
        return;
    }
    if (pool->asked_for < pool->allowed)
        start_workers(pool);
    pool->task = task;
    pool->state = state;
    pool->stretches = size_min(size_min(pool->running, pool->allowed), tasks);
    for (size_t index = 0; index < pool->stretches; index++) {
        const struct range stretch = range_part(tasks, pool->stretches, index);
        atomic_store_explicit(&pool->workers[index].next_task, stretch.first, memory_order_relaxed);
        pool->workers[index].end_task = stretch.end;
    }
    announce_job(pool, 0);
    work(pool, 0);

    uint64_t gate = atomic_fetch_or(&pool->gate, GATE_CLOSED);
    for (unsigned spin = 1; gate & GATE_INSIDE; spin++) {
        if (spin % SPINS_PER_YIELD == 0)
            sched_yield();
        cpu_relax();
        gate = atomic_load(&pool->gate);
    }
}
