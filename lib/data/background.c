/* Finding an image's background. */
#include "data/background.h"

#include "core/random.h"

static inline float pixel_at(struct sample plane, size_t index)
{
    return plane.type == CONVAE_TYPE_UINT8 ? (float)((const uint8_t *)plane.values)[index]
                                           : ((const float *)plane.values)[index];
}

/* Copies each pixel of the border once, starting with the top row and then the bottom one. */
static size_t collect_border(struct sample plane, float *restrict border)
{
    const size_t rows = plane.shape.rows;
    const size_t columns = plane.shape.columns;
    size_t count = 0;
    for (size_t column = 0; column < columns; column++)
        border[count++] = pixel_at(plane, column);
    for (size_t column = 0; rows > 1 && column < columns; column++)
        border[count++] = pixel_at(plane, (rows - 1) * columns + column);
    for (size_t row = 1; row + 1 < rows; row++) {
        border[count++] = pixel_at(plane, row * columns);
        if (columns > 1)
            border[count++] = pixel_at(plane, (row + 1) * columns - 1);
    }
    return count;
}

static bool find_plain(struct sample plane, const float *border, size_t count, float *background)
{
    const size_t columns = plane.shape.columns;
    const size_t pixels = shape_pixels(plane.shape);
    const size_t corners[] = {0, columns - 1, pixels - columns, pixels - 1};
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        const float corner = pixel_at(plane, corners[i]);
        uint32_t same = 0;
        for (size_t at = 0; at < count; at++)
            same += border[at] == corner;
        if (same > count / 2) {
            *background = corner;
            return true;
        }
    }
    return false;
}

bool background_is_plain(struct sample plane, float *scratch, float *background)
{
    return find_plain(plane, scratch, collect_border(plane, scratch), background);
}

/* Quickselect, with a changing pivot so that no pattern in an image makes it slow. */
float select_rank(float *values, size_t count, size_t rank)
{
    struct random random = {};
    for (;;) {
        const float pivot = values[random_below(&random, count)];
        size_t below = 0;
        size_t above = 0;
        for (size_t i = 0; i < count; i++) {
            below += values[i] < pivot;
            above += values[i] > pivot;
        }
        if (rank >= below && rank < count - above)
            return pivot;
        const bool go_below = rank < below;
        rank -= go_below ? 0 : count - above;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const float value = values[i];
            values[kept] = value;
            kept += go_below ? value < pivot : value > pivot;
        }
        count = kept;
    }
}

float background_of(struct sample plane, float *scratch)
{
    const size_t count = collect_border(plane, scratch);
    float background;
    return find_plain(plane, scratch, count, &background) ? background
                                                          : select_rank(scratch, count, count / 2);
}
