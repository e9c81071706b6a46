/* Measuring a network on a data set. */
#ifndef CONVAE_TRAIN_EVALUATE_H
#define CONVAE_TRAIN_EVALUATE_H

#include "train/loss.h"
#include "train/ranks.h"

/* Every sample must have the objective's truth. */
convae_status evaluate(const struct objective *objective, const convae_dataset *data,
                       convae_evaluation *evaluation);

/* The same on a selection from the whole set, of which each rank measures its own samples. */
convae_status evaluate_together(struct ranks *ranks, const struct objective *objective,
                                const convae_dataset *data, convae_evaluation *evaluation);

/* As evaluate, and keeps each sample's verdict. */
convae_status evaluate_each(const struct objective *objective, const convae_dataset *data,
                            struct verdict *verdicts, convae_evaluation *evaluation);

#endif
