/* The image files of a folder, and finding one by the name that a person gave it. */
#ifndef CONVAE_DATA_IMAGE_LIST_H
#define CONVAE_DATA_IMAGE_LIST_H

#include "data/naming.h"

#include <convae/dataset.h>

/* Start from {.context = context}, and end with image_list_free whatever happens. */
struct image_list {
    const convae_context *context;
    const char **paths; /* Sorted by their bytes, until they are paired as targets. */
    size_t count, capacity;
    size_t folder_bytes;         /* Each path begins with the folder, and its name follows. */
    enum named_split split;      /* What the folders' names say of all these images. */
    size_t split_depth;          /* Of the split's folder in their names, from 1; or 0. */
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

/* Whether some path ends in the name, with all its folders. */
bool image_list_has_whole(const struct image_list *list, const char *name);

/* The length of an image's extension at the end of `name`, with its dot; otherwise 0. */
size_t image_extension_bytes(const char *name);

/* By its extension, so that a damaged image is not passed over, or else by its signature. */
bool path_is_image(const char *path);

#endif
