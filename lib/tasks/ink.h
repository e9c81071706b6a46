/* Telling a grey image's ink from its paper, and finding where it lies. */
#ifndef CONVAE_TASKS_INK_H
#define CONVAE_TASKS_INK_H

#include "core/sizes.h"

struct plane {
    float *values;
    size_t rows, columns;
};

struct box {
    struct range rows, columns;
};

/* Makes the paper 0 and the ink 1, and returns the level above which a pixel counts as ink. */
float ink_lift(struct plane image);

/* Erases speckle and a frame, and finds the rest. Scratch has room for a copy of the image. */
struct box ink_find(struct plane image, float threshold, float *scratch);

/* The mean of a 2x2 block, in which a lone speck counts for little. */
static inline float smoothed(struct plane image, size_t row, size_t column)
{
    const float *at = image.values + row * image.columns + column;
    const size_t right = column + 1 < image.columns;
    const size_t down = row + 1 < image.rows ? image.columns : 0;
    return (at[0] + at[right] + at[down] + at[down + right]) / 4;
}

#endif
