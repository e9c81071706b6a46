/* Making each row and column of an image from one or two of another's. All is channels-last. */
#ifndef CONVAE_OPS_RESAMPLING_H
#define CONVAE_OPS_RESAMPLING_H

#include "ops/team.h"
#include "tensor/shape.h"

/* Where one row or column comes from. */
struct tap {
    uint32_t first;
    float share;  /* Of the one after `first`, which is not read if this is zero. */
    bool outside; /* It comes from nowhere, and takes the fill. */
};

struct resampling {
    convae_shape from, to;
    const struct tap *rows, *columns;
    float fill;
};

void resample_forward(const struct team *team, const struct resampling *resampling, size_t samples,
                      const float *x, float *y);

/* If `squared`, every share is squared, as second derivatives need. */
void resample_backward(const struct team *team, const struct resampling *resampling, size_t samples,
                       bool squared, const float *dy, float *dx);

#endif
