/* A CSV file of file names and labels, as spreadsheets save it. */
#ifndef CONVAE_DATA_LABEL_SHEET_H
#define CONVAE_DATA_LABEL_SHEET_H

#include "data/image_list.h"

/* Gives each of the images its label, or NULL, in one block for memory_free. */
convae_status label_sheet_read(const char *path, struct image_list *images, const char ***labels);

#endif
