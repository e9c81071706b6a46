/* Classes from the folders that images lie in. */
#ifndef CONVAE_DATA_CLASS_FOLDERS_H
#define CONVAE_DATA_CLASS_FOLDERS_H

#include "data/image_list.h"

/* Gives each image's class as text, or NULL, in one block for memory_free. NULL if none has any. */
convae_status class_folders_read(const struct image_list *list, const char ***texts);

#endif
