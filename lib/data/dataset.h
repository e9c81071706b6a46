/* What the rest of the library asks of a data set. */
#ifndef CONVAE_DATA_DATASET_H
#define CONVAE_DATA_DATASET_H

#include <convae/dataset.h>

/* Makes a data set of the listed samples, which it shares with `dataset`. */
convae_status dataset_select(const convae_dataset *dataset, const uint32_t *samples, size_t count,
                             convae_dataset **selected);

/* -1 for a sample without a label. */
int32_t dataset_label(const convae_dataset *dataset, size_t sample);

/* NULL, or one name for each of `*count` classes. */
const char *const *dataset_class_names(const convae_dataset *dataset, size_t *count);

struct channel_statistics {
    float mean, deviation, lowest, highest;
};

/* Measures each channel of the samples, as fitted to `shape`, on a few thousand of them. */
convae_status dataset_measure(const convae_dataset *dataset, convae_shape shape,
                              struct channel_statistics *channels);

#endif
