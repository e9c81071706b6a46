/* What the names of a file and of its folders say about the data in it. */
#ifndef CONVAE_DATA_NAMING_H
#define CONVAE_DATA_NAMING_H

#include <limits.h>
#include <stdint.h>

enum data_format {
    FORMAT_NONE,
    FORMAT_IDX,
    FORMAT_NPY,
    FORMAT_CIFAR,
};

enum named_split {
    NAMED_NO_SPLIT,
    NAMED_TRAIN,
    NAMED_TEST,
};

/* All zero before the first name. */
struct naming {
    enum data_format format;
    enum named_split split;
    bool labels, gzipped;
    uint32_t batch;  /* The number of a CIFAR-10 batch. */
    uint64_t family; /* A hash of all other words, which the files of one data set share. */
};

/* Adds what one more name of a path says, in any letter case and with any punctuation. */
struct naming naming_add(struct naming outer, const char *name);

/* Whether `word` is one of `choices`, which have spaces between them, in any letter case. */
bool naming_is_among(const char *word, const char *choices);

struct folder_name {
    char text[NAME_MAX + 1];
};

/* Moves `*path` past its first folder, which any of `slashes` ends. At the file: false, and "". */
bool naming_take_folder(const char **path, const char *slashes, struct folder_name *name);

#endif
