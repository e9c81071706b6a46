/* Samples crossing between the caller's C, H, W order and the channels-last order inside. */
#ifndef CONVAE_NET_BOUNDARY_H
#define CONVAE_NET_BOUNDARY_H

#include "net/plan.h"

/* Each converts `samples` samples. `to` must not overlap `from`. */
void to_channels_last(const struct kernels *kernels, convae_shape shape, size_t samples,
                      const float *from, float *to);
void to_channels_first(const struct kernels *kernels, convae_shape shape, size_t samples,
                       const float *from, float *to);

/* Applies the network's preprocessing to channels-last inputs, in place. */
void preprocess(const struct kernels *kernels, const convae_network *network, size_t samples,
                float *inputs);

/* The state of tensor_load, a `load` hook for a tensor of the network's input shape. */
struct tensor_loader {
    const convae_network *network;
    const float *values;
};

void tensor_load(void *state, const struct slice *slice, float *inputs);

/* The state of tensor_store, a `judge` hook that copies the outputs into a tensor. */
struct tensor_storer {
    convae_shape shape;
    float *values;
};

void tensor_store(void *state, const struct slice *slice, const float *outputs,
                  const float *targets, float *gradients);

#endif
