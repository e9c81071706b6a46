/* Kernels that move floats about. */
#ifndef CONVAE_KERNELS_LAYOUT_H
#define CONVAE_KERNELS_LAYOUT_H

#include <stddef.h>

/* Some rows of `length` floats, set among zeros. */
struct frame {
    size_t rows, length, from_stride, to_stride;
    size_t before, total; /* The floats before the first row, and in all. */
};

struct layout_kernels {
    /* May write a vector past the total. */
    void (*frame)(const struct frame *frame, const float *from, float *to);
    /* to[c * to_stride + r] = from[r * from_stride + c]. Touches nothing else on either side. */
    void (*transpose)(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride);

    /* Copies `rows` runs of `length` floats. Touches nothing else on either side. */
    void (*copy_rows)(const float *from, size_t from_stride, size_t rows, size_t length, float *to,
                      size_t to_stride);

    /* to[i] += from[i]. */
    void (*add)(const float *from, size_t count, float *to);

    /* to[i] = from[i] * scale + offset. The two may be the same array. */
    void (*scale)(const float *from, size_t count, float scale, float offset, float *to);

    /* The same in place, on whole pixels, with a scale and an offset for each channel. */
    void (*scale_channels)(float *values, size_t count, size_t channels, const float *scales,
                           const float *offsets);

    /* sums[c] += from[r * columns + c] over all rows. */
    void (*sum_rows)(const float *from, size_t rows, size_t columns, float *sums);
};

#endif
