/* How the learning rate moves through a run. */
#include "train/schedule.h"

/* The share of a cycle that the rate rises for. */
constexpr double RISE = 0.15;

/* LeCun et al. 1998, whose run has twenty passes. */
static double stepped_factor(uint64_t step, uint64_t steps)
{
    const uint64_t pass = 20 * step / steps;
    return pass < 2 ? 1 : pass < 5 ? 0.4 : pass < 8 ? 0.2 : pass < 12 ? 0.1 : 0.02;
}

double schedule_factor(convae_schedule schedule, uint64_t step, uint64_t steps)
{
    if (schedule == CONVAE_SCHEDULE_CONSTANT)
        return 1;
    if (schedule == CONVAE_SCHEDULE_STEPPED)
        return stepped_factor(step, steps);
    const uint64_t rising =
        schedule == CONVAE_SCHEDULE_ONE_CYCLE ? (uint64_t)(RISE * (double)steps) : 0;
    if (step < rising)
        return (double)(step + 1) / (double)(rising + 1);
    return (double)(steps - step) / (double)(steps - rising);
}
