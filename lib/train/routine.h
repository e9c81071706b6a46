/* A routine repeats a step of any kind: it counts epochs, reports, validates and saves. */
#ifndef CONVAE_TRAIN_ROUTINE_H
#define CONVAE_TRAIN_ROUTINE_H

#include "core/clock.h"
#include "train/checkpoint.h"
#include "train/trainer.h"

/* What one step has done. */
struct effort {
    size_t samples;
    double loss_sum; /* Over those samples. */
    double rate;
};

struct routine {
    convae_trainer *trainer;
    void *state;
    /* Takes the step that follows `progress`. It may revise the number of `steps` there. */
    convae_status (*step)(void *state, convae_progress *progress, struct effort *effort);
    /* NULL without held-out samples. */
    convae_status (*validate)(void *state, convae_evaluation *evaluation);
    /* Measures the loss of some training samples, always the same. If NULL, a step's stands in. */
    convae_status (*probe)(void *state, double *loss);
    /* Keeps what `state` carries from step to step. */
    void (*keep)(struct ledger *ledger, void *state);
    struct checkpoint *checkpoint; /* Both may be NULL. */

    size_t batch; /* As the network's samples. */
    uint64_t epoch_steps, steps;
    uint32_t stage, stages;
    double start; /* When the caller's call began, by clock_seconds. */
};

/* Trains from the start or the checkpoint, to the last weights that validate within noise of the
 * best. */
convae_status routine_run(const struct routine *routine);

/* If the run resumes, replaces `steps` with the number that it had, which minutes may have set. */
convae_status routine_recall_steps(const struct checkpoint *checkpoint, uint64_t *steps);

/* Takes steps for `seconds`, and gives their mean time. Its reports have no steps, but can cancel.
 */
convae_status routine_time(const struct routine *routine, double seconds, double *step_seconds);

#endif
