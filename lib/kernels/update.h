/* Kernels that move weights along their gradients, each in one pass. */
#ifndef CONVAE_KERNELS_UPDATE_H
#define CONVAE_KERNELS_UPDATE_H

#include <stddef.h>

/* Flat arrays of one layout. */
struct update_arrays {
    float *weights;
    const float *gradients;
    float *means;        /* SGD's velocity or Adam's first moment. NULL for SGD without momentum. */
    float *squares;      /* Adam's second moment. */
    const float *scales; /* For SGD, a factor of each weight's rate, or NULL. */
};

struct update_rule {
    float rate, decay, momentum;
    /* Adam only: how much of `squares` a step keeps, and the factors that unbias both moments. */
    float memory, unbias_mean, unbias_square;
};

/* Updates the floats from `first` up to `end`, which are both whole cache lines. */
typedef void update_kernel(struct update_arrays arrays, struct update_rule rule, size_t first,
                           size_t end);

struct update_kernels {
    update_kernel *sgd, *adamw;
    /* The sum of the squared gradients times their scales: the slope of the loss along a step. */
    float (*slope)(const float *gradients, const float *scales, size_t count);
    /* The same without scales. */
    float (*squares)(const float *gradients, size_t count);
};

#endif
