/* A convolution as a linear map between an image and its maps, and the layout of its weights. */
#ifndef CONVAE_OPS_CONVOLUTION_H
#define CONVAE_OPS_CONVOLUTION_H

#include "kernels/window.h"

/*
 * conv and dense layers go from image to maps; deconv and tied layers go the other way. A dense
 * layer is the case where the image is one pixel, whose channels are all of the input's values.
 *
 * Weights are a matrix with one row per tap, ordered by kernel row, kernel column and channel
 * within the group, and one column per map. The columns that pad each row stay zero.
 */
struct convolution {
    struct window window;
    size_t groups;
};

static inline size_t convolution_taps(const struct convolution *convolution)
{
    const struct window *window = &convolution->window;
    return size_mul(window_area(window), window->image.channels / convolution->groups);
}

/* Rows start on cache lines, unless that would more than double them. */
static inline size_t convolution_weight_stride(const struct convolution *convolution)
{
    const size_t maps = convolution->window.maps.channels;
    return maps < LINE_FLOATS / 2 ? maps : round_up(maps, LINE_FLOATS);
}

#endif
