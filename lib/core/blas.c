/* Our only door to OpenBLAS, which keeps each product on the thread that asks for it. */
#include "core/blas.h"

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
    int build;
    size_t callers;
    int host_threads;
    char description[256];
} shared = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static const struct {
    const char *core;
    size_t lanes;
} wide_cores[] = {
    {"SkylakeX", 16}, {"Cooperlake", 16}, {"SapphireRapids", 16}, {"Haswell", 8}, {"Zen", 8},
};

/* Whichever thread held the lock does not exist in a forked child. */
static void reset_lock(void)
{
    pthread_mutex_init(&shared.lock, nullptr);
}

static void set_up(void)
{
    shared.build = openblas_get_parallel();
    /* OpenBLAS rebuilds this string in one static buffer on every call. */
    (void)snprintf(shared.description, sizeof shared.description, "%s", openblas_get_config());
    pthread_atfork(nullptr, nullptr, reset_lock);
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

int blas_enter(void)
{
    if (shared.build == OPENBLAS_OPENMP && omp_set_num_threads) {
        const int host_limit = omp_get_max_threads();
        omp_set_num_threads(1);
        return host_limit;
    }
    pthread_mutex_lock(&shared.lock);
    if (shared.callers++ == 0) {
        shared.host_threads = openblas_get_num_threads();
        if (shared.host_threads > 1)
            openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&shared.lock);
    return 0;
}

void blas_leave(int host_limit)
{
    if (host_limit > 0) {
        omp_set_num_threads(host_limit);
        return;
    }
    pthread_mutex_lock(&shared.lock);
    if (--shared.callers == 0 && shared.host_threads > 1)
        openblas_set_num_threads(shared.host_threads);
    pthread_mutex_unlock(&shared.lock);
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
        pthread_mutex_lock(&shared.lock);
    cblas_sgemm(CblasRowMajor, product->a.transposed ? CblasTrans : CblasNoTrans,
                product->b.transposed ? CblasTrans : CblasNoTrans, (blasint)product->rows,
                (blasint)product->columns, (blasint)product->depth, 1, product->a.values,
                (blasint)product->a.stride, product->b.values, (blasint)product->b.stride,
                product->accumulate ? 1 : 0, product->c, (blasint)product->c_stride);
    if (one_at_a_time)
        pthread_mutex_unlock(&shared.lock);
}
