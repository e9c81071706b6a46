/* Kernels for the losses that compare whole images, value by value. */
#ifndef CONVAE_KERNELS_LOSS_H
#define CONVAE_KERNELS_LOSS_H

#include <stddef.h>

/* Gives the sum of the values' losses. `gradients`, unless NULL, gets `scale` times each slope. */
typedef double loss_kernel(const float *outputs, const float *targets, size_t count, float scale,
                           float *gradients);

struct loss_kernels {
    loss_kernel *squared;  /* Half the squared difference. */
    loss_kernel *absolute; /* The difference's magnitude. */
    loss_kernel *logistic; /* Binary cross-entropy, from a sigmoid's inputs. */
};

#endif
