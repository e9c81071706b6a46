/* Data sets of image files. */
#ifndef CONVAE_DATA_IMAGES_H
#define CONVAE_DATA_IMAGES_H

#include "data/image_list.h"
#include "data/shrink.h"

struct image_request {
    const char *sheet;  /* A CSV file of labels, or NULL. */
    bool finds_classes; /* In the names of folders. */
    struct shrinking shrinking;
    struct share share;
};

/* Decodes the listed images. `path` is the file or folder that they were listed from. */
convae_status images_read(convae_context *context, const char *path, struct image_list *list,
                          struct image_request request, convae_dataset **dataset);

/*
 * Makes a data set of images at a network's input shape, with the same labels, and the pixels that
 * opening their files for that network would give. Free it before `data`.
 */
convae_status images_fit(const convae_dataset *data, const convae_network *network,
                         convae_dataset **fitted);

#endif
