/* Writing small data files, and looking at the data sets that come of them. */
#ifndef CONVAE_TESTS_DATA_FILES_H
#define CONVAE_TESTS_DATA_FILES_H

#include "support/sandbox.h"

#define DEFAULTS ((convae_dataset_options){})

/* `count` images of 2x3 bytes, or labels, whose values rise by one from `first`. */
void write_idx_images(const char *path, uint8_t count, uint8_t first);
void write_idx_labels(const char *path, uint8_t count, uint8_t first);

/* A version 1 file in C order. `type` and `shape` are as in its header: "<f4" and "2, 3". */
void write_npy(const char *path, const char *type, const char *shape, const void *values,
               size_t bytes);

/* Any version, with `header` as it is. */
void write_npy_as(const char *path, uint8_t version, const char *header, const void *values,
                  size_t bytes);

convae_dataset_info data_info_of(const convae_dataset *dataset);

/* All samples, fitted to `shape`. For free(). */
float *samples_of(const convae_dataset *dataset, convae_shape shape);

/* Opens a path, and frees the data set if there is one. */
convae_status try_open(const char *path, convae_dataset_options options);

#endif
