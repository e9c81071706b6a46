/* scale: each channel times a fixed weight, plus a fixed bias. */
#include "layers/kinds.h"

static void declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    struct array fixed = array_per_channel(layer->input.channels);
    fixed.trainable = false;
    arrays[ARRAY_WEIGHT] = arrays[ARRAY_BIAS] = fixed;
}

static uint64_t count_connections(const struct layer *layer)
{
    return 2 * (uint64_t)shape_values(layer->output);
}

static void initialise(const struct layer *layer, [[maybe_unused]] struct spread spread,
                       [[maybe_unused]] struct random *random, float *flat)
{
    array_fill(layer->arrays[ARRAY_WEIGHT], 1, flat);
}

static void scale_pixels(const struct layer_call *call, const float *from, const float *biases,
                         float *to)
{
    const size_t channels = call->layer->input.channels;
    const float *weights = call->arrays[ARRAY_WEIGHT];
    for (size_t at = 0; at < call_inputs(call); at += channels) {
        for (size_t c = 0; c < channels; c++)
            to[at + c] = from[at + c] * weights[c] + (biases ? biases[c] : 0);
    }
}

static void forward(const struct layer_call *call)
{
    scale_pixels(call, call->x, call->arrays[ARRAY_BIAS], call->y);
}

static void backward(const struct layer_call *call)
{
    if (call->dx)
        scale_pixels(call, call->dy, nullptr, call->dx);
}

const struct layer_kind scale_kind = {
    .word = "scale",
    .traits = WORKS_IN_PLACE,
    .declare = declare,
    .count_connections = count_connections,
    .initialise = initialise,
    .forward = forward,
    .backward = backward,
    .curve = layer_backward_twice,
};
