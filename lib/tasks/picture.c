/* Painting rectangles and tiles of values into a picture. */
#include "tasks/picture.h"

#include "core/error.h"
#include "core/memory.h"
#include "tensor/shape.h"

#include <math.h>
#include <string.h>

convae_status picture_init(struct picture *picture, const convae_context *context, size_t channels,
                           size_t rows, size_t columns)
{
    if (size_mul(rows, columns) > PICTURE_PIXEL_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "a picture of %zux%zu is past the limit of %d pixels", rows,
                    columns, PICTURE_PIXEL_LIMIT);
    picture->is_deep = false;
    picture->shape = (convae_shape){(uint32_t)channels, (uint32_t)rows, (uint32_t)columns};
    picture->pixels = memory_new_raw(context, shape_values(picture->shape), 1);
    if (!picture->pixels)
        return CONVAE_ERROR_MEMORY;
    memset(picture->pixels, UINT8_MAX, shape_values(picture->shape));
    return CONVAE_OK;
}

convae_status picture_finish(const convae_context *context, struct picture *picture,
                             struct destination to)
{
    const convae_status status = picture_save(context, picture, to);
    memory_free(context, picture->pixels);
    picture->pixels = nullptr;
    return status;
}

void picture_fill(const struct picture *picture, struct place corner, size_t rows, size_t columns,
                  struct colour colour)
{
    const convae_shape shape = picture->shape;
    const size_t bottom = size_min(size_add(corner.row, rows), shape.rows);
    const size_t right = size_min(size_add(corner.column, columns), shape.columns);
    for (size_t y = corner.row; y < bottom; y++) {
        for (size_t x = corner.column; x < right; x++) {
            uint8_t *pixel = picture->pixels + (y * shape.columns + x) * shape.channels;
            if (shape.channels == 3)
                memcpy(pixel, (uint8_t[]){colour.red, colour.green, colour.blue}, 3);
            else
                *pixel = colour.green;
        }
    }
}

struct tile tile_about_zero(const float *values, convae_shape shape, const float *among,
                            size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(among[i]));
    return (struct tile){values, shape, -largest, largest};
}

static uint8_t shade(const struct tile *tile, size_t channel, size_t pixel)
{
    const double value =
        tile->values[channel % tile->shape.channels * shape_pixels(tile->shape) + pixel];
    const double share = (value - tile->black) / ((double)tile->white - tile->black);
    return (uint8_t)lround(UINT8_MAX * (isnan(share) ? 0.5 : fmin(fmax(share, 0), 1)));
}

void picture_put_tile(const struct picture *picture, struct place corner, size_t zoom,
                      const struct tile *tile)
{
    for (size_t y = 0, pixel = 0; y < tile->shape.rows; y++) {
        for (size_t x = 0; x < tile->shape.columns; x++, pixel++) {
            const struct colour colour = {shade(tile, 0, pixel), shade(tile, 1, pixel),
                                          shade(tile, 2, pixel)};
            picture_fill(picture, (struct place){corner.row + y * zoom, corner.column + x * zoom},
                         zoom, zoom, colour);
        }
    }
}
