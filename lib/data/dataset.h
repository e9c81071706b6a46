/* What the rest of the library asks of a data set. */
#ifndef CONVAE_DATA_DATASET_H
#define CONVAE_DATA_DATASET_H

#include <convae/dataset.h>

/* Makes a data set of the listed samples, or of the first if `samples` is NULL. It shares them. */
convae_status dataset_select(const convae_dataset *dataset, const uint32_t *samples, size_t count,
                             convae_dataset **selected);

/* The same for the samples that pass a test. Stores NULL if none does. */
convae_status dataset_filter(const convae_dataset *dataset,
                             bool (*passes)(const convae_dataset *dataset, size_t sample),
                             convae_dataset **selected);

/* Makes a data set whose samples are the targets of one that has some. */
convae_status dataset_of_targets(const convae_dataset *dataset, convae_dataset **targets);

/* -1 for a sample without a label. */
int32_t dataset_label(const convae_dataset *dataset, size_t sample);

/* True if the sample has a text, and that is more than its folder's name. */
bool dataset_has_written_text(const convae_dataset *dataset, size_t sample);

/* Passes `status` on, and if it is a failure, puts the sample's file or number before its message.
 */
convae_status dataset_locate(const convae_dataset *dataset, size_t sample, convae_status status);

/* If the network's classes have names, numbers the named labels as it does. Refuses other names. */
convae_status dataset_take_classes(convae_dataset *dataset, const convae_network *network);

/* Names a network's classes, unless they have names. Those that are left over get empty ones. */
convae_status dataset_give_classes(const convae_dataset *dataset, convae_network *network);

/* Refuses named labels if nothing says which of the network's classes each stands for. */
convae_status dataset_check_classes_known(const convae_dataset *dataset,
                                          const convae_network *network);

struct channel_statistics {
    float mean, deviation, lowest, highest;
};

/* Measures each channel of the samples, as fitted to `shape`. */
convae_status dataset_measure(const convae_dataset *dataset, convae_shape shape,
                              struct channel_statistics *channels);

#endif
