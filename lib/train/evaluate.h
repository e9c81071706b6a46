/* Measuring a network on a data set. */
#ifndef CONVAE_TRAIN_EVALUATE_H
#define CONVAE_TRAIN_EVALUATE_H

#include "train/objective.h"

/* Every sample must have the objective's truth. */
convae_status evaluate(const struct objective *objective, const convae_dataset *data,
                       convae_evaluation *evaluation);

#endif
