/* Reading a patch. */
#include "tasks/patch.h"

#include "data/fit.h"

static size_t reflected(size_t place, size_t length)
{
    if (place < length)
        return place;
    place %= 2 * length;
    return place < length ? place : 2 * length - 1 - place;
}

static void read_pixel(struct sample image, size_t pixel, size_t channels, float *to)
{
    const size_t plane = shape_pixels(image.shape);
    if (image.shape.channels > channels) {
        *to = 0;
        for (size_t channel = 0; channel < COUNT_OF(LUMA); channel++)
            *to += LUMA[channel] * sample_value(image, channel * plane + pixel);
        return;
    }
    for (size_t channel = 0; channel < channels; channel++)
        to[channel] = sample_value(image, (image.shape.channels > 1 ? channel * plane : 0) + pixel);
}

void patch_read(struct sample image, const struct patch *patch, float *to)
{
    const convae_shape shape = patch->shape;
    const size_t per_row = patch->transposes ? 1 : shape.columns;
    const size_t per_column = patch->transposes ? shape.columns : 1;
    for (size_t y = 0; y < shape.rows; y++) {
        const size_t row = patch->top + (patch->flips_rows ? shape.rows - 1 - y : y);
        const size_t first = reflected(row, image.shape.rows) * image.shape.columns;
        for (size_t x = 0; x < shape.columns; x++) {
            const size_t column = patch->left + (patch->flips_columns ? shape.columns - 1 - x : x);
            read_pixel(image, first + reflected(column, image.shape.columns), shape.channels,
                       to + (y * per_row + x * per_column) * shape.channels);
        }
    }
}
