/* Running the kinds that are a convolution: conv, deconv and dense. */
#ifndef CONVAE_LAYERS_LINEAR_H
#define CONVAE_LAYERS_LINEAR_H

#include "layers/call.h"
#include "ops/conv.h"

struct linear_call {
    const struct conv_plan *plan;
    const float *weights; /* In the form that the plan wants. */
    const float *bias;
    bool adds_to_gradient;
};

void linear_forward(const struct layer_call *call);

/* Does the passes of its plan: the gradient of the input, of the weights, or of both. */
void linear_backward(const struct layer_call *call);

/* Adds to the bias's gradient. dy may be that of a max-pooling above, which is the call's layer. */
void linear_backward_bias(const struct layer_call *call);

#endif
