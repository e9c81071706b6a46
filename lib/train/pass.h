/* A pass is the step that every way of training shares: from a batch to gradients, and an update.
 */
#ifndef CONVAE_TRAIN_PASS_H
#define CONVAE_TRAIN_PASS_H

#include "train/trainer.h"

struct pass {
    struct plan_hooks hooks; /* For trainer->plans[0]. They divide the gradients by `samples`. */
    double (*loss_sum)(const void *state); /* Over this rank's samples, once the plan has run. */
    const void *state;
    size_t own_samples, samples; /* On this rank, which may have none, and on all. */
    const uint32_t *places; /* NULL, or those of the plan's samples in the batch of all ranks. */
    bool updates; /* Whether to go on from the gradients, and move the weights at `rate`. */
    double rate;
};

/*
 * Replaces the gradients, and gives the mean loss unless `loss` is NULL. A failure, such as numbers
 * that are not finite, leaves the network as it was.
 */
convae_status pass_run(convae_trainer *trainer, const struct pass *pass, double *loss);

struct batch {
    void (*load)(void *state, const struct slice *slice, float *inputs);
    void *load_state;
    struct judge judge; /* The trainer supplies its objective and verdicts. */
    const uint32_t *places;
    bool updates;
    double rate;
};

/* A pass under the trainer's own loss. */
convae_status pass_run_batch(convae_trainer *trainer, struct batch *batch, double *loss);

#endif
