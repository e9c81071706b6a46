/* Kernels that corrupt values with random numbers, each a hash of a key and the value's number. */
#ifndef CONVAE_KERNELS_NOISE_H
#define CONVAE_KERNELS_NOISE_H

#include <stddef.h>
#include <stdint.h>

struct noise {
    uint64_t key;
    uint32_t first; /* The number of x[0]. */
    float amount;
    float scale; /* For the values that `erase` keeps. */
};

/* y may be x. */
typedef void noise_kernel(const struct noise *noise, const float *x, size_t count, float *y);

struct noise_kernels {
    noise_kernel *erase;        /* Zeroes each value with a probability of `amount`. */
    noise_kernel *add_gaussian; /* With a standard deviation of `amount`. */
};

#endif
