/* A window that slides over an image: the geometry of convolution and pooling. */
#ifndef CONVAE_KERNELS_WINDOW_H
#define CONVAE_KERNELS_WINDOW_H

#include "tensor/shape.h"

/* The window along the rows or along the columns. */
struct axis {
    size_t size, stride, pad, dilation;
};

/* Each pixel of `maps` is computed from the window's view of `image`. Both are channels-last. */
struct window {
    convae_shape image, maps;
    struct axis down, across;
};

/* From the first input that the window touches to the last. */
static inline size_t axis_span(struct axis axis)
{
    return (axis.size - 1) * axis.dilation + 1;
}

/* The window's positions along `length` inputs; 0 if it does not fit. */
static inline size_t axis_positions(struct axis axis, size_t length)
{
    const size_t padded = length + 2 * axis.pad;
    return padded < axis_span(axis) ? 0 : (padded - axis_span(axis)) / axis.stride + 1;
}

/* The inputs at the far end that a window which fits never reaches, because sizes round down. */
static inline size_t axis_unreached(struct axis axis, size_t length)
{
    return (length + 2 * axis.pad - axis_span(axis)) % axis.stride;
}

/* The inputs under an undilated window at `position`, without those that are padding. */
static inline struct range axis_reach(struct axis axis, size_t position, size_t length)
{
    const size_t start = position * axis.stride;
    return (struct range){size_max(start, axis.pad) - axis.pad,
                          size_min(start + axis.size - axis.pad, length)};
}

static inline size_t window_area(const struct window *window)
{
    return window->down.size * window->across.size;
}

/* True if the windows lie edge to edge, from the first input on. */
static inline bool window_is_tiling(const struct window *window)
{
    return window->down.size == window->down.stride && window->down.pad == 0 &&
           window->across.size == window->across.stride && window->across.pad == 0;
}

#endif
