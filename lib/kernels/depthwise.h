/* Depthwise convolution, where each map reads one channel. Vectors run along the channels. */
#ifndef CONVAE_KERNELS_DEPTHWISE_H
#define CONVAE_KERNELS_DEPTHWISE_H

#include "kernels/walk.h"

struct depthwise {
    struct walk pixels; /* Through the image and the maps. */
    struct walk window; /* Through the image and the weights, tap by tap. */
    size_t channels;
};

struct depthwise_kernels {
    /* `bias` may be NULL. */
    void (*gather)(const struct depthwise *shape, const float *image, const float *weights,
                   const float *bias, float *maps);

    /* Adds to the image. */
    void (*scatter)(const struct depthwise *shape, const float *maps, const float *weights,
                    float *image);

    /* Adds to the gradient. */
    void (*correlate)(const struct depthwise *shape, const float *image, const float *maps,
                      float *gradient);
};

#endif
