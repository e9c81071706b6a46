/* A restorer's network: a U-Net of residual blocks, whose output is added to its input. */
#include "tasks/restorer.h"

#include "tensor/tensor.h"

#include <string.h>

/* The last layer of each branch that is added to another has such a name. */
#define CLOSING "close"

static void describe_block(struct text *text, uint32_t maps, const char *input, size_t level,
                           const char *output)
{
    text_append(text,
                "conv %u 3 pad=1; relu; conv %u 3 pad=1 name=" CLOSING "_%s%zu; "
                "add with=%s%zu name=%s%zu\n",
                maps, maps, output, level, input, level, output, level);
}

/* The full size gets the least work: there, few maps cost as much as many do further down. */
void restorer_describe(const struct family *family, uint32_t maps, struct text *text)
{
    text_append(text, "conv %u 3 pad=1; relu; conv %u 3 pad=1 name=skip0\n", maps, maps);
    for (size_t level = 1; level <= family->depth; level++) {
        const uint32_t width = (uint32_t)(level + 1) * maps;
        text_append(text, "conv %u 2 stride=2 name=down%zu\n", width, level);
        describe_block(text, width, "down", level, "skip");
    }
    for (size_t level = family->depth; level > 0; level--) {
        const uint32_t width = (uint32_t)(level + 1) * maps;
        describe_block(text, width, level == family->depth ? "skip" : "up", level, "out");
        text_append(text, "deconv %u 2 stride=2; add with=skip%zu name=up%zu\n", width - maps,
                    level - 1, level - 1);
    }
    text_append(text, "conv %u 3 pad=1; leaky; conv %u 3 pad=1 name=" CLOSING "; add with=input\n",
                maps, family->input.channels);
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
