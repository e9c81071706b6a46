/* Kernels for the activation functions. */
#ifndef CONVAE_KERNELS_ACTIVATION_H
#define CONVAE_KERNELS_ACTIVATION_H

#include <stddef.h>

enum activation_function {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_LEAKY,
    ACTIVATION_TANH,
    ACTIVATION_STANH,
    ACTIVATION_SIGMOID,
};

constexpr float STANH_HEIGHT = 1.7159F;
constexpr float STANH_SLOPE = 2.0F / 3;

struct activation {
    enum activation_function function;
    float slope; /* Of leaky. Never negative, so the output's sign is the input's. */
};

struct activation_kernels {
    /* y = f(x). The two may be the same array. */
    void (*forward)(struct activation activation, const float *x, size_t count, float *y);

    /* y = f(x + other). y may be x. */
    void (*add)(struct activation activation, const float *x, const float *other, size_t count,
                float *y);

    /* dx = dy * f', with f' found from the output y. dx may be dy. */
    void (*backward)(struct activation activation, const float *y, const float *dy, size_t count,
                     float *dx);
};

#endif
