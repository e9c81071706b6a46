/* The background of an image, judged by the pixels of its border. */
#ifndef CONVAE_DATA_BACKGROUND_H
#define CONVAE_DATA_BACKGROUND_H

#include "data/store.h"

/*
 * Both take the first channel of a sample of bytes or floats, answer in its own units, and need
 * scratch for as many floats as it has pixels.
 */

/* True if over half of the border has the value of one corner, as drawings do and photos do not. */
bool background_is_plain(struct sample plane, float *scratch, float *background);

/* The median of the border. */
float background_of(struct sample plane, float *scratch);

/* The value that would be at `rank` if they were sorted. It overwrites them. */
float select_rank(float *values, size_t count, size_t rank);

#endif
