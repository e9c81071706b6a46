/* Data sets of image files. */
#ifndef CONVAE_DATA_IMAGES_H
#define CONVAE_DATA_IMAGES_H

#include "data/image_list.h"
#include "data/share.h"

struct image_request {
    const char *sheet;  /* A CSV file of labels, or NULL. */
    bool finds_classes; /* In the names of folders. */
    size_t least_side;  /* As in convae_dataset_options. */
    struct share share;
};

/* Decodes the listed images. `path` is the file or folder that they were listed from. */
convae_status images_read(convae_context *context, const char *path, struct image_list *list,
                          struct image_request request, convae_dataset **dataset);

#endif
