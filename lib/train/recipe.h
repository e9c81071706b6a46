/* A recipe is a run with every choice made: the caller's options, and defaults for the rest. */
#ifndef CONVAE_TRAIN_RECIPE_H
#define CONVAE_TRAIN_RECIPE_H

#include "train/look.h"
#include "train/trainer.h"

struct recipe {
    size_t samples;       /* In an epoch. */
    size_t batch;         /* Of all ranks together. */
    uint64_t epoch_steps; /* The last of them takes all the samples that are left. */
    uint64_t steps;
    double rate;
    struct distortion distortion;
};

/* What a run is for, which decides how long it takes by default. */
enum purpose {
    PURPOSE_FIT,
    PURPOSE_PRETRAIN,
};

/* Under `minutes`, the steps are the default's until the caller has timed some. */
struct recipe recipe_choose(const convae_trainer *trainer, enum purpose purpose, size_t samples,
                            enum look look);

/* How many of `samples` to validate on. */
size_t recipe_held_out(const convae_train_options *options, enum purpose purpose, size_t samples);

/* The default rate where no schedule lowers it. `batch` is 0 if it is not known. */
double recipe_steady_rate(const convae_trainer *trainer, size_t batch);

bool recipe_distorts(const struct recipe *recipe);

/* Tells the context's log what was chosen. */
void recipe_log(const convae_trainer *trainer, const struct recipe *recipe);

#endif
