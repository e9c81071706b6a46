/* Data sets of image files. */
#ifndef CONVAE_DATA_IMAGES_H
#define CONVAE_DATA_IMAGES_H

#include "data/image_list.h"

/* Decodes the listed images. `labels` is NULL, or the path of a CSV file. `path` is for messages.
 */
convae_status images_read(convae_context *context, const char *path, struct image_list *list,
                          const char *labels, convae_dataset **dataset);

#endif
