/* Choosing a random network's preprocessing from the data that it first meets. */
#include "train/preprocessing.h"

#include "core/memory.h"
#include "train/channels.h"
#include "train/objective.h"

#include <float.h>
#include <math.h>

struct mapping {
    float scale, offset;
};

/* Takes `from` to `to`, and a distance of `length` to `new_length`. Constants are not scaled. */
static struct mapping map_length(float from, float to, float length, float new_length)
{
    const float exact = length > 1e-6F * fabsf(from) + 1e-30F ? new_length / length : 1;
    /* A denormal scale would count as zero, and erase the largest data. */
    const float scale = copysignf(fmaxf(fabsf(exact), FLT_MIN), exact);
    return (struct mapping){scale, to - from * scale};
}

/* Data inside 0 to 1 is taken to span that range, so that new samples fit too. */
static struct mapping map_range(struct channel_statistics data, float low, float high)
{
    if (data.lowest >= 0 && data.highest <= 1 && data.highest - data.lowest > 0.5F)
        return map_length(0, low, 1, high - low);
    return map_length(data.lowest, low, data.highest - data.lowest, high - low);
}

/* As LeCun et al.: paper becomes -0.1 and ink 1.175. Most of an image is paper. */
static struct mapping map_ink(struct channel_statistics data)
{
    const bool is_dark = data.highest - data.mean < (data.highest - data.lowest) / 3;
    return is_dark ? map_range(data, 1.175F, -0.1F) : map_range(data, -0.1F, 1.175F);
}

/* The mean becomes zero, and the value that is farthest from it plus or minus `reach`. */
static struct mapping map_reach(struct channel_statistics data, float reach)
{
    return map_length(data.mean, 0, fmaxf(data.highest - data.mean, data.mean - data.lowest),
                      reach);
}

/* The function that bounds an auto-encoder's outputs, and so the inputs that it can match. */
static enum activation_function output_bound(const convae_network *network)
{
    size_t top = network->layer_count - 1;
    while (top > 0 && network->layers[top].kind->role == ROLE_OTHER)
        top--;
    const struct layer *layer = &network->layers[top];
    return network_reconstructs(network) && layer->kind->role == ROLE_ACTIVATION
               ? layer->activation.function
               : ACTIVATION_NONE;
}

static struct mapping choose_mapping(const convae_network *network, struct channel_statistics data)
{
    if (network->layers[network->layer_count - 1].kind->role == ROLE_RBF)
        return map_ink(data);
    switch (output_bound(network)) {
    case ACTIVATION_NONE:
        return map_length(data.mean, 0, data.deviation, 1);
    case ACTIVATION_TANH:
        return map_reach(data, 0.9F);
    case ACTIVATION_STANH:
        return map_reach(data, 1);
    default:
        return map_range(data, 0, 1);
    }
}

convae_status preprocessing_propose(struct ranks *ranks, convae_network *network,
                                    const convae_dataset *data)
{
    /* A channels-last network's first axis is its rows, which must not be treated apart. */
    if (network->preprocessing_is_set || network_input_form(network).is_channels_last)
        return CONVAE_OK;
    const size_t channels = network->input.channels;
    struct channel_statistics *measured = memory_new(network->context, channels, sizeof *measured);
    if (!measured)
        return CONVAE_ERROR_MEMORY;
    const convae_status status = channels_measure(ranks, data, network->input, measured);
    for (size_t channel = 0; status == CONVAE_OK && channel < channels; channel++) {
        const struct mapping mapping = choose_mapping(network, measured[channel]);
        network->scales[channel] = mapping.scale;
        network->offsets[channel] = mapping.offset;
    }
    memory_free(network->context, measured);
    return status;
}

void preprocessing_settle(convae_network *network)
{
    for (size_t channel = 0; !network->preprocessing_is_set && channel < network->input.channels;
         channel++) {
        network->scales[channel] = 1;
        network->offsets[channel] = 0;
    }
}
