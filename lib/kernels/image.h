/* Kernels that turn one plane of a stored image into floats. None reads or writes past its end. */
#ifndef CONVAE_KERNELS_IMAGE_H
#define CONVAE_KERNELS_IMAGE_H

#include <stddef.h>
#include <stdint.h>

/* A coordinate in the source, as a function of a pixel's place in the result. */
struct linear_map {
    float origin, per_row, per_column;
};

/* Bilinear sampling. Whole coordinates are the centres of pixels. */
struct warp {
    size_t from_rows, from_columns;
    size_t to_rows, to_columns;
    struct linear_map row, column;
    bool repeats_edge; /* Outside the source lies its nearest pixel, or else `background`. */
    float background;  /* In the source's own units. */
};

/* The floats of scratch that warping a source of this size needs. */
static inline size_t warp_scratch(size_t rows, size_t columns)
{
    return (rows + 3) * (columns + 2) + 64;
}

/* Integers are scaled to 0-1. */
struct image_kernels {
    void (*from_bytes)(const uint8_t *from, size_t count, float *to);
    void (*from_words)(const uint16_t *from, size_t count, float *to);

    /* to[i] += from[i] * weight. */
    void (*add_scaled)(const float *from, size_t count, float weight, float *to);

    void (*warp_bytes)(const uint8_t *from, const struct warp *warp, float *scratch, float *to);
    void (*warp_floats)(const float *from, const struct warp *warp, float *scratch, float *to);
};

#endif
