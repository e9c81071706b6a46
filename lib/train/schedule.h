/* How the learning rate moves through a run. */
#ifndef CONVAE_TRAIN_SCHEDULE_H
#define CONVAE_TRAIN_SCHEDULE_H

#include <convae/trainer.h>

/* The share of the full rate that applies to `step`, which counts from 0 up to `steps`. */
double schedule_factor(convae_schedule schedule, uint64_t step, uint64_t steps);

#endif
