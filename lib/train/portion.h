/* A portion is the part of a batch that one rank holds. Each sample keeps its place in the batch.
 */
#ifndef CONVAE_TRAIN_PORTION_H
#define CONVAE_TRAIN_PORTION_H

#include "train/pass.h"

/* Runs this rank's portion of a batch of `samples` that `feed` draws from the whole set. */
convae_status portion_run(convae_trainer *trainer, struct feed *feed, size_t samples, double rate,
                          double *loss);

#endif
