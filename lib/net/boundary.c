/* Samples crossing between the caller's order and ours. */
#include "net/boundary.h"

#include "kernels/layout.h"

#include <string.h>

static void transpose_samples(const struct kernels *kernels, size_t rows, size_t columns,
                              size_t samples, const float *from, float *to)
{
    if (rows == 1 || columns == 1) {
        memcpy(to, from, samples * rows * columns * sizeof *to);
        return;
    }
    for (size_t at = 0; at < samples * rows * columns; at += rows * columns)
        kernels->layout->transpose(from + at, columns, rows, columns, to + at, rows);
}

void to_channels_last(const struct kernels *kernels, convae_shape shape, size_t samples,
                      const float *from, float *to)
{
    transpose_samples(kernels, shape.channels, shape_pixels(shape), samples, from, to);
}

void to_channels_first(const struct kernels *kernels, convae_shape shape, size_t samples,
                       const float *from, float *to)
{
    transpose_samples(kernels, shape_pixels(shape), shape.channels, samples, from, to);
}

static bool treats_channels_alike(const convae_network *network)
{
    for (size_t channel = 1; channel < network->input.channels; channel++) {
        if (network->scales[channel] != network->scales[0] ||
            network->offsets[channel] != network->offsets[0])
            return false;
    }
    return true;
}

void preprocess(const struct kernels *kernels, const convae_network *network, size_t samples,
                float *inputs)
{
    const size_t count = samples * shape_values(network->input);
    if (!treats_channels_alike(network))
        kernels->layout->scale_channels(inputs, count, network->input.channels, network->scales,
                                        network->offsets);
    else if (network->scales[0] != 1 || network->offsets[0] != 0)
        kernels->layout->scale(inputs, count, network->scales[0], network->offsets[0], inputs);
}

void tensor_load(void *state, const struct slice *slice, float *inputs)
{
    const struct tensor_loader *loader = state;
    const convae_shape shape = loader->network->input;
    to_channels_last(slice->kernels, shape, slice->count,
                     loader->values + slice->first * shape_values(shape), inputs);
    preprocess(slice->kernels, loader->network, slice->count, inputs);
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is the hook's. */
void tensor_store(void *state, const struct slice *slice, const float *outputs,
                  [[maybe_unused]] const float *targets, [[maybe_unused]] float *gradients)
{
    const struct tensor_storer *storer = state;
    to_channels_first(slice->kernels, storer->shape, slice->count, outputs,
                      storer->values + slice->first * shape_values(storer->shape));
}
/* NOLINTEND(readability-non-const-parameter) */
