/* Holding samples out of training, to validate on. */
#ifndef CONVAE_TRAIN_SPLIT_H
#define CONVAE_TRAIN_SPLIT_H

#include <convae/dataset.h>

struct split {
    convae_dataset *training;
    convae_dataset *held_out; /* NULL if there are none. */
};

struct split_request {
    size_t held_out;
    size_t classes; /* All labels are below it, and each class gives its share. 0 ignores labels. */
    uint64_t seed;
};

/* Every class keeps a sample to train on, even if fewer are then held out than asked. */
convae_status split_data(const convae_context *context, const convae_dataset *data,
                         struct split_request request, struct split *split);

/* Also after a failure, if the split began as zeros. */
void split_release(struct split *split);

size_t split_held(const struct split *split);

/* How much longer an epoch takes with its validation than without. */
double split_validation_overhead(const struct split *split);

/* Makes a data set of `most` samples spread through `data`, or of all if it has fewer. */
convae_status select_evenly(const convae_context *context, const convae_dataset *data, size_t most,
                            convae_dataset **selected);

#endif
