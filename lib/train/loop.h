/* Training on the batches of a data set, which fitting a network and pre-training a stack share. */
#ifndef CONVAE_TRAIN_LOOP_H
#define CONVAE_TRAIN_LOOP_H

#include "train/recipe.h"
#include "train/routine.h"
#include "train/split.h"

struct run {
    convae_trainer *trainer; /* With the truth of its objective set. */
    const struct split *data;
    struct recipe recipe;
    struct checkpoint *checkpoint;
    uint32_t stage, stages;
    double start; /* When the caller's call began, by clock_seconds. */
};

/* Trains, reports progress, and picks the final weights by the held-out samples. */
convae_status loop_run(const struct run *run);

/* Times the steps of a run of `seconds` on a copy of the network, validation included. */
convae_status loop_time_step(const struct run *run, double seconds, double *step_seconds);

/* Tells the context's log how to repeat a run that was given in minutes. */
void loop_log_steps(const convae_context *context, uint64_t steps);

#endif
