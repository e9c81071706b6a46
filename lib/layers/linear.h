/* Running the kinds that are a convolution: conv, deconv and dense. */
#ifndef CONVAE_LAYERS_LINEAR_H
#define CONVAE_LAYERS_LINEAR_H

#include "layers/call.h"

void linear_forward(const struct layer_call *call);
void linear_backward(const struct layer_call *call);

#endif
