/* Kernels for the layers that score classes: softmax and rbf. */
#ifndef CONVAE_KERNELS_SCORES_H
#define CONVAE_KERNELS_SCORES_H

#include <stddef.h>

/* One row of `length` floats for each class. */
struct codes {
    const float *values;
    size_t classes, length;
};

struct scores_kernels {
    /* Over each of `rows` rows of `length` floats. y may be x, and dx may be dy. */
    void (*softmax)(const float *x, size_t rows, size_t length, float *y);
    void (*softmax_backward)(const float *y, const float *dy, size_t rows, size_t length,
                             float *dx);

    /* The squared distance from one sample to each code. */
    void (*distances)(const struct codes *codes, const float *x, float *y);
    void (*distances_backward)(const struct codes *codes, const float *x, const float *dy,
                               float *dx);
};

#endif
