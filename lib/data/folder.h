/* Finding the files of a data set in a folder, as people unpack and arrange them. */
#ifndef CONVAE_DATA_FOLDER_H
#define CONVAE_DATA_FOLDER_H

#include "data/naming.h"

#include <convae/dataset.h>

struct found_file {
    struct found_file *next;
    struct naming naming;
    char path[];
};

/* Start from {.context = context}, and end with folder_free whatever happens. */
struct folder {
    const convae_context *context;
    struct found_file *files;
};

/* Lists the data files in `path` or, if it has none, in the nearest subfolders that have. */
convae_status folder_list(struct folder *folder, const char *path);

/* Lists the data files that lie with the file at `path`. */
convae_status folder_list_beside(struct folder *folder, const char *path);

void folder_free(const struct folder *folder);

/* Finds the samples of a split: the first batch, if there are several. `path` is for messages. */
convae_status folder_find_samples(const struct folder *folder, const char *path, convae_split split,
                                  const struct found_file **samples);

/* The labels, or the next batch, that belong to a file of samples. NULL if there is none. */
const struct found_file *folder_find_labels(const struct folder *folder, struct naming samples);
const struct found_file *folder_next_batch(const struct folder *folder, struct naming samples);

/* What the last name of a path says. */
struct naming path_naming(const char *path);

bool path_is_folder(const char *path);

/* The path of `name` in the folder of the file at `path`. For memory_free. */
char *path_beside(const convae_context *context, const char *path, const char *name);

#endif
