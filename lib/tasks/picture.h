/* Saving pictures as PNG files. */
#ifndef CONVAE_TASKS_PICTURE_H
#define CONVAE_TASKS_PICTURE_H

#include <convae/context.h>

/* Bytes row by row, with one or three channels to a pixel. */
struct picture {
    convae_shape shape;
    uint8_t *pixels;
};

/* Fails with a message in a build without the `images` feature. */
convae_status picture_save(const convae_context *context, const struct picture *picture,
                           const char *path);

#endif
