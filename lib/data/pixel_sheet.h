/* Data sets in CSV files, with one sample to a row. */
#ifndef CONVAE_DATA_PIXEL_SHEET_H
#define CONVAE_DATA_PIXEL_SHEET_H

#include "data/share.h"

#include <convae/dataset.h>
#include <limits.h>

struct sheet_path {
    char path[PATH_MAX];
};

/* True if `path` is named as such a file is, or is a folder with just one for the split. */
bool pixel_sheet_find(const char *path, convae_split split, struct sheet_path *found);

convae_status pixel_sheet_read(convae_context *context, const char *path, struct share share,
                               convae_dataset **dataset);

#endif
