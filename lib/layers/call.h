/* What a plan hands to a layer when it runs it on some samples. */
#ifndef CONVAE_LAYERS_CALL_H
#define CONVAE_LAYERS_CALL_H

#include "kernels/activation.h"
#include "ops/team.h"

struct layer;
struct linear_call;

/*
 * All buffers are channels-last and hold `samples` samples. A vector may be read from any float
 * in them, but nothing may be written past their end. Outputs are overwritten, not added to.
 */
struct layer_call {
    const struct layer *layer;
    const struct team *team;
    size_t samples;
    size_t first_sample, batch; /* Where these samples stand in the whole batch, and its size. */
    bool training;
    uint64_t seed;          /* Differs by step and layer. Backward gets the one that forward had. */
    const uint32_t *places; /* NULL, or where each sample stands in a batch that ranks share. */

    const float *x;      /* In backward, only if the kind says that it reads it. */
    const float *source; /* The output of the layer named by with=, in forward. */
    float *y;            /* In backward, only if the kind says that it reads it. */
    int32_t *winners;    /* Per pooled value, its pixel in the sample; NULL if no one needs it. */
    struct activation activation; /* To apply to y, if the kind says that it can. */

    const float *dy;
    float *dx, *d_source; /* Each is NULL if nothing below needs it. */

    /* The layer's arrays, in its order. Only `conclude` may write them. */
    float *arrays[4];
    /* Gradients of the first two, to add to. NULL for an array that is not being trained. */
    float *gradients[2];

    double *sums; /* Two per channel: see struct layer_survey. */
    float *state; /* LAYER_STATE_FLOATS per channel, kept from `conclude` to the step's end. */

    const struct linear_call *linear; /* How the plan runs a conv, deconv or dense layer. */
};

enum {
    LAYER_STATE_FLOATS = 8
};

#endif
