/* The passes of batch normalisation over channels-last pixels. */
#ifndef CONVAE_OPS_NORMALISATION_H
#define CONVAE_OPS_NORMALISATION_H

#include "kernels/activation.h"
#include "ops/team.h"

/* The arrays have one value per channel. */
struct normalisation {
    size_t pixels, channels;
    float epsilon;
    const float *means, *variances, *weights, *biases;
    const float *slopes, *intercepts; /* For backward. NULL if x did not give the statistics. */
};

/* What each worker needs for any of the passes. */
size_t normalisation_scratch_floats(size_t channels);

/* Adds each channel's sum of x to `sums`, and its sum of x * x to the row of channels after it. */
void normalisation_sum_moments(const struct team *team, const struct normalisation *normalisation,
                               const float *x, double *sums);

/* The same for dy and dy * (x - mean). */
void normalisation_sum_gradients(const struct team *team, const struct normalisation *normalisation,
                                 const float *x, const float *dy, double *sums);

/* y = f((x - mean) * scale + bias), where scale is weight / sqrt(variance + epsilon). */
void normalisation_forward(const struct team *team, const struct normalisation *normalisation,
                           const float *x, struct activation activation, float *y);

/* dx = dy * scale + (x - mean) * slope + intercept. dx may be dy. */
void normalisation_backward(const struct team *team, const struct normalisation *normalisation,
                            const float *x, const float *dy, float *dx);

#endif
