/* Telling the folders of splits from classes that are named like them, such as train/. */
#ifndef CONVAE_DATA_SPLIT_FOLDERS_H
#define CONVAE_DATA_SPLIT_FOLDERS_H

#include "data/image_list.h"

/* Leaves one split of `folder`'s sorted images. The list's `split` starts as its name's own. */
convae_status split_folders_keep(struct image_list *list, const char *folder, convae_split split);

/* The split that a path speaks of, when the folders beside it are not known. */
enum named_split split_of_path(const char *path);

#endif
