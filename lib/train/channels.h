/* Measuring the channels of a data set whose samples may lie on several ranks. */
#ifndef CONVAE_TRAIN_CHANNELS_H
#define CONVAE_TRAIN_CHANNELS_H

#include "data/dataset.h"
#include "train/ranks.h"

/* As dataset_measure, on a selection from the whole set. The count of ranks only rounds it. */
convae_status channels_measure(struct ranks *ranks, const convae_dataset *data, convae_shape shape,
                               struct channel_statistics *channels);

#endif
