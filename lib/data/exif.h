/* Which way up a photograph is. */
#ifndef CONVAE_DATA_EXIF_H
#define CONVAE_DATA_EXIF_H

#include <convae/base.h>

/* `bytes` begin with "Exif". Gives a number up to 8, of which 0 and 1 turn nothing. */
convae_status read_exif_orientation(const uint8_t *bytes, size_t length, unsigned *orientation);

#endif
