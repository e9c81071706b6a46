/* What the names of a file and of its folders say about the data in it. */
#ifndef CONVAE_DATA_NAMING_H
#define CONVAE_DATA_NAMING_H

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

#endif
