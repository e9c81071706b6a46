/* What the suites of image formats share. */
#ifndef CONVAE_TESTS_IMAGE_CHECKS_H
#define CONVAE_TESTS_IMAGE_CHECKS_H

#include "support/data_files.h"

/* A number from 0 to `top` that depends on nothing else. */
uint32_t noise_at(size_t pixel, size_t channel, uint32_t top);

/* The values of an image file, which must have this shape. For free(). */
float *image_of(const char *path, convae_shape shape);

/* Every start of the file is refused by name, in silence. */
void assert_cuts_are_refused(const char *path);

/* Overwrites some bytes of a file. */
void patch_file(const char *path, size_t at, const void *bytes, size_t count);

/* Between these, nothing may go to the standard error. */
void begin_silence(void);
void end_silence(void);

#endif
