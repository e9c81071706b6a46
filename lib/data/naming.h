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

#define TRAIN_WORDS "train training"
#define TEST_WORDS "test testing t10k"

/* Folders that only hold others, and say nothing of a class. */
#define WRAPPING_WORDS "labelled labeled images image imgs img data dataset pictures photos"

enum folder_role {
    FOLDER_PLAIN,
    FOLDER_TRAIN,
    FOLDER_TEST,
    FOLDER_VALIDATION,
    FOLDER_ROLES,
};

/* What the words in the name of a folder of images say. */
struct folder_words {
    enum folder_role role;
    bool unlabelled;
    uint64_t family; /* A hash of the other words, but for wrapping ones. 0 for a bare name. */
};

struct folder_words naming_read_folder(const char *name);

struct folder_name {
    char text[NAME_MAX + 1];
};

/* Moves `*path` past its first folder, which any of `slashes` ends. At the file: false, and "". */
bool naming_take_folder(const char **path, const char *slashes, struct folder_name *name);

/* Whether any folder of a path is named as one of unlabelled images. */
bool naming_is_unlabelled(const char *path);

#endif
