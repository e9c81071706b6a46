/* The image files of a folder, and finding one by the name that a person gave it. */
#ifndef CONVAE_DATA_IMAGE_LIST_H
#define CONVAE_DATA_IMAGE_LIST_H

#include "data/naming.h"

#include <convae/dataset.h>

/* Start from {.context = context}, and end with image_list_free whatever happens. */
struct image_list {
    const convae_context *context;
    const char **paths; /* Sorted by their bytes. */
    size_t count, capacity;
    size_t folder_bytes;         /* Each path begins with the folder, and its name follows. */
    enum named_split split;      /* What the folders' names say of all these images. */
    const char *const **by_stem; /* Places in `paths`, after image_list_index. */
};

/* Lists one file, or a folder with its subfolders. Of a train and a test split, it takes one. */
convae_status image_list_fill(struct image_list *list, const char *path, convae_split split);
void image_list_free(const struct image_list *list);

static inline const char *image_list_name(const struct image_list *list, size_t index)
{
    return list->paths[index] + list->folder_bytes;
}

/* Prepares for image_list_find. */
convae_status image_list_index(struct image_list *list);

/* Places in the list. Each is its count if there is no such image. */
struct image_match {
    size_t best;
    size_t rival; /* Another that fits just as well. */
};

/* The name may have more folders or fewer, either slash, another letter case, or no extension. */
struct image_match image_list_find(const struct image_list *list, const char *name);

/* The length of an image's extension at the end of `name`, with its dot; otherwise 0. */
size_t image_extension_bytes(const char *name);

/* By its extension, so that a damaged image is not passed over, or else by its signature. */
bool path_is_image(const char *path);

/* The split that the folders in a name speak of. */
enum named_split split_of_folders(const char *name);

#endif
