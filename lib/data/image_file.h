/* One image file. */
#ifndef CONVAE_DATA_IMAGE_FILE_H
#define CONVAE_DATA_IMAGE_FILE_H

#include "data/shrink.h"

/* Whether a file begins as an image does that we can read. */
bool image_has_signature(const char *path);

/*
 * Decodes a file, turns it upright, lays its transparency over white and shrinks it. The sample is
 * grey or RGB, and its values are for memory_free.
 */
convae_status image_read(const convae_context *context, const char *path,
                         struct shrinking shrinking, struct sample *sample);

#endif
