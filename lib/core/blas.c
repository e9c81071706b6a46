/* Our only door to OpenBLAS, which keeps each product on the thread that asks for it. */
#include "core/blas.h"

#include "core/blas_buffers.h"
#include "core/error.h"
#include "core/sizes.h"

#include <cblas.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>

/* Present when OpenBLAS is its OpenMP build, where the calling thread's limit decides. */
[[gnu::weak]] extern int omp_get_max_threads(void);
[[gnu::weak]] extern void omp_set_num_threads(int threads);

/* OpenBLAS's settings are process-wide, so what guards them has to be as well. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    pthread_cond_t left;
    int build;
    struct blas_buffers buffers;
    size_t callers;
    int host_threads; /* 0 unless we have lowered the count. */
    char description[256];
} shared = {
    .once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER, .left = PTHREAD_COND_INITIALIZER};

/* A visit within another of the same thread must not wait for that one to end. */
static thread_local size_t own_visits;

static const struct {
    const char *core;
    size_t lanes;
} wide_cores[] = {
    {"SkylakeX", 16}, {"Cooperlake", 16}, {"SapphireRapids", 16}, {"Haswell", 8}, {"Zen", 8},
};

static void lock(void)
{
    pthread_mutex_lock(&shared.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&shared.lock);
}

/* In a forked child, their visits never end, and the buffers that they held stay held. */
static void forget_other_threads(void)
{
    struct blas_buffers *buffers = &shared.buffers;
    buffers->mapped -= size_min(buffers->taken, buffers->mapped);
    buffers->allowed = buffers->mapped;
    buffers->taken = shared.callers = 0;
    pthread_cond_init(&shared.left, nullptr);
    unlock();
}

static void set_up(void)
{
    shared.build = openblas_get_parallel();
    /* OpenBLAS rebuilds this string in one static buffer on every call. */
    (void)snprintf(shared.description, sizeof shared.description, "%s", openblas_get_config());
    shared.buffers = blas_buffers_start(shared.description);
    pthread_atfork(lock, unlock, forget_other_threads);
}

struct blas_traits blas_traits(void)
{
    pthread_once(&shared.once, set_up);
    struct blas_traits traits = {shared.description, openblas_get_corename(), 4, false};
    for (size_t i = 0; i < COUNT_OF(wide_cores); i++) {
        if (strcasecmp(traits.core, wide_cores[i].core) == 0)
            traits.lanes = wide_cores[i].lanes;
    }
    traits.has_small_kernels = traits.lanes == 16;
    return traits;
}

convae_status blas_check_room(void)
{
    pthread_once(&shared.once, set_up);
    lock();
    const bool has_room = shared.buffers.mapped > 0 || blas_buffers_free(&shared.buffers, 1) > 0;
    unlock();
    if (!has_room)
        return FAIL(CONVAE_ERROR_MEMORY,
                    "out of memory: OpenBLAS needs %d MiB more of address space; see ulimit -v",
                    BLAS_BUFFER_MIB);
    return CONVAE_OK;
}

/* The serial build has one thread inside at a time, and so needs no more than the first buffer. */
static void take_buffers(struct blas_visit *visit)
{
    if (shared.build == OPENBLAS_SEQUENTIAL)
        return;
    while (!(visit->buffers = blas_buffers_free(&shared.buffers, visit->threads)) &&
           shared.buffers.taken > 0 && own_visits == 0)
        pthread_cond_wait(&shared.left, &shared.lock);
    shared.buffers.taken += visit->buffers;
    visit->threads = size_max(visit->buffers, 1);
}

static bool follows_openmp(void)
{
    return shared.build == OPENBLAS_OPENMP && omp_set_num_threads;
}

struct blas_visit blas_enter(size_t threads)
{
    struct blas_visit visit = {.threads = threads};
    lock();
    take_buffers(&visit);
    if (shared.callers++ == 0 && !follows_openmp() && openblas_get_num_threads() > 1) {
        shared.host_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    unlock();
    own_visits++;
    if (follows_openmp()) {
        visit.host_openmp_limit = omp_get_max_threads();
        omp_set_num_threads(1);
    }
    return visit;
}

void blas_leave(const struct blas_visit *visit)
{
    if (follows_openmp())
        omp_set_num_threads(visit->host_openmp_limit);
    own_visits--;
    lock();
    shared.buffers.taken -= visit->buffers;
    if (--shared.callers == 0 && shared.host_threads > 0) {
        /* Unless the host has chosen another count meanwhile. */
        if (openblas_get_num_threads() == 1)
            openblas_set_num_threads(shared.host_threads);
        shared.host_threads = 0;
    }
    pthread_cond_broadcast(&shared.left);
    unlock();
}

void blas_adopt_thread(void)
{
    if (omp_set_num_threads)
        omp_set_num_threads(1);
}

void blas_multiply(const struct product *product)
{
    /* The serial build hands out its buffers without a lock. */
    const bool one_at_a_time = shared.build == OPENBLAS_SEQUENTIAL;
    if (one_at_a_time)
        lock();
    cblas_sgemm(CblasRowMajor, product->a.transposed ? CblasTrans : CblasNoTrans,
                product->b.transposed ? CblasTrans : CblasNoTrans, (blasint)product->rows,
                (blasint)product->columns, (blasint)product->depth, 1, product->a.values,
                (blasint)product->a.stride, product->b.values, (blasint)product->b.stride,
                product->accumulate ? 1 : 0, product->c, (blasint)product->c_stride);
    if (one_at_a_time)
        unlock();
}
