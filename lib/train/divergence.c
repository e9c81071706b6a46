/* The signs of divergence: numbers that overflow, and a loss that explodes. */
#include "train/divergence.h"

#include "core/floats.h"
#include "kernels/update.h"
#include "ops/team.h"

#include <math.h>
#include <stdatomic.h>

#define ADVICE "lower the learning rate, and check the data for huge values"

/* Times the first loss, or times one if that was lower. No run that is going well comes near. */
constexpr double EXPLOSION = 100;

convae_status check_finite(const char *what, const float *values, size_t count)
{
    if (!floats_are_finite(values, count))
        return FAIL(CONVAE_ERROR_DIVERGED, "training diverged, as %s are not finite: " ADVICE,
                    what);
    return CONVAE_OK;
}

struct scan {
    const convae_trainer *trainer;
    size_t parts;
    atomic_bool overflows;
};

/* A thread takes the part of each array that it is about to update, which warms its cache. */
static void scan_part(void *state, size_t part, [[maybe_unused]] size_t worker)
{
    struct scan *scan = state;
    const convae_network *network = scan->trainer->network;
    const struct update_kernels *kernels = kernels_for(network->context)->update;
    float sum = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct range floats = optimizer_part(network, i, scan->parts, part);
        sum += kernels->squares(scan->trainer->gradients + floats.first, range_length(floats));
    }
    if (!isfinite(sum))
        atomic_store(&scan->overflows, true);
}

convae_status divergence_check_gradients(const convae_trainer *trainer,
                                         const struct computation *computation)
{
    struct scan scan = {trainer, optimizer_parts(&trainer->optimizer, computation), false};
    pool_run(computation->pool, scan.parts, scan_part, &scan);
    if (atomic_load(&scan.overflows))
        return FAIL(CONVAE_ERROR_DIVERGED,
                    "training diverged, as the gradients of step %llu overflow: " ADVICE,
                    (unsigned long long)trainer->batches);
    return CONVAE_OK;
}

convae_status divergence_check_statistics(const convae_trainer *trainer)
{
    const convae_network *network = trainer->network;
    for (size_t i = 0; trainer->statistics && i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (array_is_statistic(network, array))
            TRY(check_finite("batchnorm's statistics", network->values + array->offset,
                             array->floats));
    }
    return CONVAE_OK;
}

convae_status divergence_check_step(const convae_trainer *trainer,
                                    const struct computation *computation)
{
    if (!isfinite(trainer->loss))
        return FAIL(
            CONVAE_ERROR_DIVERGED, "training diverged, as the loss of step %llu is %s: " ADVICE,
            (unsigned long long)trainer->batches, isnan(trainer->loss) ? "NaN" : "infinite");
    TRY(divergence_check_statistics(trainer));
    return divergence_check_gradients(trainer, computation);
}

convae_status divergence_check_run(const struct losses *losses)
{
    const bool exploded =
        !isfinite(losses->last) || losses->highest > EXPLOSION * fmax(losses->first, 1);
    const double recovered = (losses->may_have_outliers ? 2 : 0.9) * losses->first;
    if (!exploded || losses->last <= recovered)
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_DIVERGED,
                "training diverged, as the loss rose from %.3g to %.3g and ended at %.3g: " ADVICE,
                losses->first, losses->highest, losses->last);
}
