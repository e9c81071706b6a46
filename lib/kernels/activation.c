/* Kernels for the activation functions. */
#include "kernels/activate.h"

INLINE void forward_with(struct activation activation, const float *x, const float *other,
                         size_t count, float *y)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(y + at, activate(activation, other ? load(x + at) + load(other + at) : load(x + at)));
    const size_t left = count - at;
    if (left > 0) {
        const vec value = load_first(x + at, left);
        store_first(y + at,
                    activate(activation, other ? value + load_first(other + at, left) : value),
                    left);
    }
}

INLINE void backward_with(struct activation activation, const float *y, const float *dy,
                          size_t count, float *dx)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(dx + at, activate_backward(activation, load(y + at), load(dy + at)));
    const size_t left = count - at;
    if (left > 0)
        store_first(
            dx + at,
            activate_backward(activation, load_first(y + at, left), load_first(dy + at, left)),
            left);
}

static void forward(struct activation activation, const float *x, size_t count, float *y)
{
    if (activation.function != ACTIVATION_NONE || x != y)
        FOR_ACTIVATION(activation, forward_with, x, nullptr, count, y);
}

static void add(struct activation activation, const float *x, const float *other, size_t count,
                float *y)
{
    FOR_ACTIVATION(activation, forward_with, x, other, count, y);
}

static void backward(struct activation activation, const float *y, const float *dy, size_t count,
                     float *dx)
{
    FOR_ACTIVATION(activation, backward_with, y, dy, count, dx);
}

KERNEL_TABLE(activation) = {.forward = forward, .add = add, .backward = backward};
