/* Kernels on `count` floats seen as rows of `width`, each column with figures of its own. */
#ifndef CONVAE_KERNELS_COLUMNS_H
#define CONVAE_KERNELS_COLUMNS_H

#include "kernels/activation.h"

/* The last row may be short. Arrays of columns must have room for a whole number of vectors. */

struct column_sums {
    size_t width;
    double *firsts, *seconds;
};

/* line(x) = (x - centre) * slope + intercept. Centring first keeps a large mean harmless. */
struct column_lines {
    size_t width;
    const float *centres, *slopes, *intercepts;
};

struct columns_kernels {
    /* Adds x to the firsts and x * x to the seconds, with the precision that a variance needs. */
    void (*sum_moments)(const struct column_sums *sums, const float *x, size_t count);

    /* Adds dy to the firsts and dy * (x - centre) to the seconds. */
    void (*sum_products)(const struct column_sums *sums, const float *centres, const float *x,
                         const float *dy, size_t count);

    /* scales[i] = weights[i] / sqrt(variances[i] + epsilon). */
    void (*find_scales)(const float *weights, const float *variances, float epsilon, size_t count,
                        float *scales);

    /* y = f(line(x)). y may be x. */
    void (*apply)(const struct column_lines *lines, const float *x, size_t count,
                  struct activation activation, float *y);

    /* dx = dy * scale + line(x), or without the line if it has no slopes. dx may be dy. */
    void (*scale_and_add)(const struct column_lines *lines, const float *x, const float *scales,
                          const float *dy, size_t count, float *dx);
};

#endif
