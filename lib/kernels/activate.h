/* The activation functions on one vector, for every kernel that applies one as it stores. */
#ifndef CONVAE_KERNELS_ACTIVATE_H
#define CONVAE_KERNELS_ACTIVATE_H

#include "kernels/activation.h"
#include "kernels/vector.h"

/*
 * height * tanh(slope * x), as x P(x^2) / Q(x^2). The coefficients are a minimax fit on [0, 8.5],
 * beyond which tanh is 1 to float precision.
 */
INLINE vec scaled_tanh(vec x, float slope, float height)
{
    const float limit = 8.5F / slope;
    x = minimum(splat(limit), maximum(splat(-limit), x));
    const float s = slope * slope;
    const float h = slope * height;
    const vec square = x * x;
    vec above = square * (1.433297916e-08F * s * s * s * s * h) + 2.129935418e-05F * s * s * s * h;
    above = above * square + 3.537076793e-03F * s * s * h;
    above = above * square + 1.341585800e-01F * s * h;
    above = above * square + h;
    vec below = square * (8.171870512e-07F * s * s * s * s) + 3.353769457e-04F * s * s * s;
    below = below * square + 2.603448446e-02F * s * s;
    below = below * square + 4.674918425e-01F * s;
    below = below * square + 1.0F;
    return x * above / below;
}

INLINE vec activate(struct activation activation, vec x)
{
    switch (activation.function) {
    case ACTIVATION_RELU:
        return maximum((vec){}, x);
    case ACTIVATION_LEAKY:
        return choose(x > 0, x, x * activation.slope);
    case ACTIVATION_TANH:
        return scaled_tanh(x, 1, 1);
    case ACTIVATION_STANH:
        return scaled_tanh(x, STANH_SLOPE, STANH_HEIGHT);
    case ACTIVATION_SIGMOID:
        return 1.0F / (1.0F + exponential(-x));
    default:
        return x;
    }
}

/* The gradient below the activation, from its output and the gradient above. */
INLINE vec activate_backward(struct activation activation, vec y, vec dy)
{
    switch (activation.function) {
    case ACTIVATION_RELU:
        return choose(y > 0, dy, (vec){});
    case ACTIVATION_LEAKY:
        return choose(y > 0, dy, dy * activation.slope);
    case ACTIVATION_TANH:
        return dy * (1.0F - y * y);
    case ACTIVATION_STANH:
        return dy * (STANH_SLOPE * STANH_HEIGHT - y * y * (STANH_SLOPE / STANH_HEIGHT));
    case ACTIVATION_SIGMOID:
        return dy * y * (1.0F - y);
    default:
        return dy;
    }
}

/* Calls an inline `kernel` with a constant function, so that its loops hold no switch. */
#define FOR_ACTIVATION(given, kernel, ...)                                                         \
    do {                                                                                           \
        switch ((given).function) {                                                                \
            ACTIVATION_CASE(ACTIVATION_NONE, given, kernel, __VA_ARGS__)                           \
            ACTIVATION_CASE(ACTIVATION_RELU, given, kernel, __VA_ARGS__)                           \
            ACTIVATION_CASE(ACTIVATION_LEAKY, given, kernel, __VA_ARGS__)                          \
            ACTIVATION_CASE(ACTIVATION_TANH, given, kernel, __VA_ARGS__)                           \
            ACTIVATION_CASE(ACTIVATION_STANH, given, kernel, __VA_ARGS__)                          \
            ACTIVATION_CASE(ACTIVATION_SIGMOID, given, kernel, __VA_ARGS__)                        \
        }                                                                                          \
    } while (0)

#define ACTIVATION_CASE(function, given, kernel, ...)                                              \
    case function:                                                                                 \
        kernel((struct activation){function, (given).slope}, __VA_ARGS__);                         \
        break;

#endif
