/* Cutting patches out of images of any size. */
#ifndef CONVAE_TASKS_PATCH_H
#define CONVAE_TASKS_PATCH_H

#include "data/store.h"

/* Where it reaches past the image, the image is reflected. */
struct patch {
    convae_shape shape;
    size_t top, left;
    bool flips_rows, flips_columns, transposes; /* Only a square is transposed. */
};

/* Writes channels-last floats. Grey becomes colour by repetition, and colour grey by luma. */
void patch_read(struct sample image, const struct patch *patch, float *to);

static inline float sample_value(struct sample image, size_t index)
{
    if (image.type == CONVAE_TYPE_UINT8)
        return (float)((const uint8_t *)image.values)[index] * (1.0F / UINT8_MAX);
    if (image.type == CONVAE_TYPE_UINT16)
        return (float)((const uint16_t *)image.values)[index] * (1.0F / UINT16_MAX);
    return ((const float *)image.values)[index];
}

#endif
