/* Kernels for pooling, one row of windows at a time. Vectors run along the channels. */
#ifndef CONVAE_KERNELS_POOLING_H
#define CONVAE_KERNELS_POOLING_H

#include "kernels/window.h"

/*
 * A row of windows over some rows of an image. Image pointers are to the first pixel of the first
 * of those rows, and the caller has already cut off the rows that fall in the padding.
 */
struct pool_row {
    size_t rows, columns; /* Of the image. */
    struct axis across;
    size_t windows, channels;
    size_t image_step, row_stride;   /* Between the image's pixels, and between its rows. */
    size_t maps_step;                /* Between windows, in the maps and the winners. */
    int32_t first_pixel, row_pixels; /* How winners are numbered: the first, and per row. */
};

/* Maps that are each a plane, under `rows` rows of 2x2 windows. */
struct planes {
    size_t count, stride, row_stride;
    size_t rows, windows, pooled_stride;
    int32_t first_pixel, row_pixels;
    const float *bias; /* One per plane, or NULL. */
    float floor;
};

struct pooling_kernels {
    /* As find_maxima, into planes, in whole vectors. The winners are int32_t. */
    void (*pool_planes)(const struct planes *planes, const float *from, float *maxima,
                        float *winners);
    /* The first maximum wins, and values under `floor` count as it. `winners` may be NULL. */
    void (*find_maxima)(const struct pool_row *row, const float *image, float floor, float *maps,
                        int32_t *winners);

    /* Gives each value to its winner and zero to the rest of its window, or adds these. */
    void (*spread)(const struct pool_row *row, const float *maps, const int32_t *winners, bool add,
                   float *image);

    void (*collect)(const struct pool_row *row, const float *image, const int32_t *winners,
                    float *maps);

    /* The window's sum, times `scales` or else `scale`, plus `bias` unless it is NULL. */
    void (*sum)(const struct pool_row *row, const float *image, const float *scales, float scale,
                const float *bias, float *maps);

    /* Gives each value, times `scales` or else `scale`, to its whole window, or adds it. */
    void (*share)(const struct pool_row *row, const float *maps, const float *scales, float scale,
                  bool add, float *image);

    /* Adds each value, times its window's sum, to its channel's total. */
    void (*weigh)(const struct pool_row *row, const float *image, const float *maps, float *totals);
};

#endif
