/* A restorer's network: a U-Net of residual blocks, whose output is added to its input. */
#include "tasks/restorer.h"

#include "tensor/tensor.h"

#include <stdio.h>
#include <string.h>

enum {
    NAME_BYTES = 64
};

/* The last layer of each branch that is added to another has such a name. */
#define CLOSING "close"

/* Residual blocks in a row, from the layer `input` to `output`. Both names end in the level. */
static void describe_blocks(struct text *text, uint32_t maps, size_t count, const char *input,
                            const char *output, size_t level)
{
    char from[NAME_BYTES], to[NAME_BYTES];
    (void)snprintf(from, sizeof from, "%s%zu", input, level);
    for (size_t block = 1; block <= count; block++) {
        if (block < count)
            (void)snprintf(to, sizeof to, "%s%zu_%zu", output, level, block);
        else
            (void)snprintf(to, sizeof to, "%s%zu", output, level);
        text_append(text,
                    "conv %u 3 pad=1; relu; conv %u 3 pad=1 name=" CLOSING "_%s; "
                    "add with=%s name=%s\n",
                    maps, maps, to, from, to);
        memcpy(from, to, sizeof from);
    }
}

static size_t blocks_at(const struct unet *unet, size_t level)
{
    return level == 1 ? unet->half_size_blocks : 1;
}

/* The full size gets the least work: there, few maps cost as much as many do further down. */
void restorer_describe(const struct unet *unet, uint32_t channels, uint32_t maps, struct text *text)
{
    if (unet->has_full_size_layers)
        text_append(text, "conv %u 3 pad=1; relu; ", maps);
    text_append(text, "conv %u 3 pad=1 name=skip0\n", maps);
    for (size_t level = 1; level <= unet->depth; level++) {
        const uint32_t width = (uint32_t)(level + 1) * maps;
        text_append(text, "conv %u 2 stride=2 name=down%zu\n", width, level);
        describe_blocks(text, width, blocks_at(unet, level), "down", "skip", level);
    }
    for (size_t level = unet->depth; level > 0; level--) {
        const uint32_t width = (uint32_t)(level + 1) * maps;
        describe_blocks(text, width, blocks_at(unet, level), level == unet->depth ? "skip" : "up",
                        "out", level);
        text_append(text, "deconv %u 2 stride=2; add with=skip%zu name=up%zu\n", width - maps,
                    level - 1, level - 1);
    }
    if (unet->has_full_size_layers)
        text_append(text, "conv %u 3 pad=1; leaky; ", maps);
    text_append(text, "conv %u 3 pad=1 name=" CLOSING "; add with=input\n", channels);
}

convae_shape restorer_patch(convae_shape usual, uint32_t side, size_t depth)
{
    side = (uint32_t)round_up(size_min(side, size_min(usual.rows, usual.columns)), 1U << depth);
    return (convae_shape){usual.channels, side, side};
}

void restorer_start(convae_network *network, float middle, float scale)
{
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (strncmp(network->layers[array->layer].options.name, CLOSING, strlen(CLOSING)) == 0)
            memset(network->values + array->offset, 0, array->floats * sizeof(float));
    }
    for (size_t channel = 0; channel < network->input.channels; channel++) {
        network->scales[channel] = scale;
        network->offsets[channel] = -middle * scale;
    }
    network->preprocessing_is_set = true;
    network->revision++;
}

convae_status restorer_check(const convae_network *network, const char *job)
{
    TRY(design_check_job(network, job));
    const convae_shape input = network->input;
    if ((input.channels != 1 && input.channels != 3) ||
        !shape_equal(input, network->layers[network->layer_count - 1].output))
        return FAIL(CONVAE_ERROR_FORMAT, "the %s's network does not give an image like its input",
                    job);
    return CONVAE_OK;
}

convae_status restorer_check_tensor(const convae_tensor *tensor, convae_shape shape)
{
    if (tensor->samples != 1 || !shape_equal(tensor->shape, shape))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the tensor is %zux" SHAPE_FORMAT ", but must be 1x" SHAPE_FORMAT,
                    tensor->samples, SHAPE_FIELDS(tensor->shape), SHAPE_FIELDS(shape));
    return CONVAE_OK;
}
