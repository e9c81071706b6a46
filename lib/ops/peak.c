/* Measuring how fast the CPU can multiply and add. */
#include "core/clock.h"
#include "core/context.h"
#include "kernels/direct.h"
#include "kernels/kernels.h"

#include <math.h>

enum {
    TRIES = 20,
    TURNS = 1 << 17,
    TASKS_PER_THREAD = 8,
};

struct race {
    const struct direct_kernels *kernels;
    _Atomic uint64_t operations;
};

static void run_lap(void *state, [[maybe_unused]] size_t task, [[maybe_unused]] size_t worker)
{
    struct race *race = state;
    race->operations += (uint64_t)race->kernels->spin(TURNS);
}

convae_status convae_context_measure_peak(const convae_context *context, double *peak)
{
    REQUIRE(context);
    REQUIRE(peak);
    const struct computation computation = computation_begin(context);
    *peak = 0;
    for (int try = 0; try < TRIES; try++) {
        struct race race = {kernels_for(context)->direct, 0};
        const double start = clock_seconds();
        pool_run(computation.pool, (size_t)TASKS_PER_THREAD * context->options.threads, run_lap,
                 &race);
        *peak = fmax(*peak, (double)race.operations / (clock_seconds() - start));
    }
    computation_end(&computation);
    return CONVAE_OK;
}
