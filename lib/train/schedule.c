/* How the learning rate moves through a run. */
#include "train/schedule.h"

/* The share of a cycle that the rate rises for. */
#define RISE 0.15

double schedule_factor(convae_schedule schedule, uint64_t step, uint64_t steps)
{
    if (schedule == CONVAE_SCHEDULE_CONSTANT)
        return 1;
    const uint64_t rising =
        schedule == CONVAE_SCHEDULE_ONE_CYCLE ? (uint64_t)(RISE * (double)steps) : 0;
    if (step < rising)
        return (double)(step + 1) / (double)(rising + 1);
    return (double)(steps - step) / (double)(steps - rising);
}
