/* Unrolling a stack into one deep auto-encoder. */
#include "train/unroll.h"

#include "core/memory.h"
#include "train/rescale.h"
#include "train/stack.h"

#include <string.h>

static int linear_at_or_below(const convae_network *network, int layer)
{
    while (network->layers[layer].kind->role != ROLE_LINEAR)
        layer--;
    return layer;
}

static void scale_values(float *values, size_t count, float factor, float offset)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * factor + offset;
}

/* A tied deconv's weights already lie as its own would, but a tied dense layer's are transposed. */
static convae_status export_weights(const convae_network *network, const struct layer *decoder,
                                    float *weights)
{
    const struct array *array = decoder->arrays[ARRAY_WEIGHT];
    if (!decoder->options.source || array->rank != 2) {
        array_export(array, network->values, weights);
        return CONVAE_OK;
    }
    float *tied = memory_new_raw(network->context, array_values(array), sizeof *tied);
    if (!tied)
        return CONVAE_ERROR_MEMORY;
    array_export(array, network->values, tied);
    const size_t units = array->dimensions[0];
    const size_t inputs = array->dimensions[1];
    for (size_t input = 0; input < inputs; input++) {
        for (size_t unit = 0; unit < units; unit++)
            *weights++ = tied[unit * inputs + input];
    }
    memory_free(network->context, tied);
    return CONVAE_OK;
}

/* How much larger the stage's code is than in training, where binomial noise thinned the input. */
static float code_growth(const struct stage *stage, const convae_stack_options *options)
{
    const bool thins =
        options->noise != CONVAE_NOISE_NONE && options->noise != CONVAE_NOISE_GAUSSIAN;
    return stage->rescaled / (thins ? 1 - options->noise_amount : 1);
}

size_t unroll_decoder_floats(const convae_network *network, const struct stage *stage)
{
    const struct layer *encoder = &network->layers[stage->first];
    return array_values(encoder->arrays[ARRAY_WEIGHT]) +
           (encoder->flat ? shape_values(encoder->input) : encoder->input.channels);
}

convae_status unroll_keep_decoder(const struct autoencoder *autoencoder,
                                  const convae_stack_options *options, const struct stage *stage)
{
    const convae_network *network = autoencoder->network;
    const struct layer *decoder =
        &network->layers[linear_at_or_below(network, (int)network->layer_count - 1)];
    const size_t weights = array_values(decoder->arrays[ARRAY_WEIGHT]);
    const struct array *bias = decoder->arrays[ARRAY_BIAS];
    TRY(export_weights(network, decoder, stage->decoder));
    scale_values(stage->decoder, weights, 1 / code_growth(stage, options), 0);
    array_export(bias, network->values, stage->decoder + weights);
    return CONVAE_OK;
}

void unroll_resume(const struct autoencoder *autoencoder, const convae_stack_options *options)
{
    const struct stage *stage = autoencoder->stage;
    convae_network *network = autoencoder->network;
    int encoder = autoencoder->input_layer + 1;
    while (network->layers[encoder].kind->role != ROLE_LINEAR)
        encoder++;
    rescale_layer(network, encoder, 1 / stage->rescaled);

    const struct layer *decoder =
        &network->layers[linear_at_or_below(network, (int)network->layer_count - 1)];
    const struct array *weight = decoder->arrays[ARRAY_WEIGHT];
    network_import_array(network, decoder->arrays[ARRAY_BIAS],
                         stage->decoder + array_values(weight), network->values);
    if (!options->untied)
        return;
    network_import_array(network, weight, stage->decoder, network->values);
    scale_values(network->values + weight->offset, weight->floats, code_growth(stage, options), 0);
}

/* The last layer of the stage below stage `index`, or LAYER_INPUT. */
static int layer_below(const convae_stack *stack, size_t index)
{
    return index > 0 ? stack->stages[index - 1].last : LAYER_INPUT;
}

static convae_status check_nothing_between(const convae_stack *stack)
{
    for (size_t i = 0; i < stack->stage_count; i++) {
        for (int layer = layer_below(stack, i) + 1; layer < stack->stages[i].first; layer++) {
            const struct layer_kind *kind = stack->network->layers[layer].kind;
            if (kind->role != ROLE_NOISE && strcmp(kind->word, "reshape") != 0)
                return FAIL(CONVAE_ERROR_ARGUMENT,
                            "the stack cannot be unrolled: layer %s (%s) is in none of its stages, "
                            "so nothing decodes it",
                            name_of_layer(stack->network, layer), kind->word);
        }
    }
    return CONVAE_OK;
}

/* The activation that bounds the values which a stage reads, or LAYER_NONE. */
static int bounding_activation(const convae_stack *stack, size_t index)
{
    for (int i = layer_below(stack, index); i != LAYER_INPUT; i--) {
        const struct layer *layer = &stack->network->layers[i];
        if (layer->kind->role == ROLE_ACTIVATION)
            return i;
        if (layer->arrays[ARRAY_WEIGHT])
            break;
    }
    return LAYER_NONE;
}

/* A decoder ends in that activation, without which the decoders would add up to a linear one. */
static void describe_decoder(struct text *text, const convae_stack *stack, size_t index)
{
    const convae_network *network = stack->network;
    const struct stage *stage = &stack->stages[index];
    for (int layer = stage->last; layer > stage->first; layer--) {
        if (layer_pools(&network->layers[layer]))
            text_append(text, "unpool of=%s\n", name_of_layer(network, layer));
    }
    describe_untied(text, &network->layers[stage->first]);
    const convae_shape read = network_shape(network, layer_below(stack, index));
    if (!shape_equal(read, network->layers[stage->first].input))
        text_append(text, "reshape " SHAPE_FORMAT "\n", SHAPE_FIELDS(read));

    const int bound = bounding_activation(stack, index);
    if (bound == LAYER_NONE)
        return;
    const struct layer *activation = &network->layers[bound];
    text_append(text, "%s ", activation->kind->word);
    if (activation->activation.function == ACTIVATION_LEAKY)
        text_append_float(text, activation->activation.slope);
    text_append(text, "\n");
}

static char *describe(const convae_stack *stack)
{
    const convae_network *network = stack->network;
    struct text text = {.context = network->context};
    const int input_line = (int)strcspn(network->description, "\n");
    text_append(&text, "%.*s\n", input_line, network->description);
    for (int layer = 0; layer <= layer_below(stack, stack->stage_count); layer++)
        text_append(&text, "%s\n", network->layers[layer].text);
    for (size_t i = stack->stage_count; i-- > 0;)
        describe_decoder(&text, stack, i);
    return text_finish(&text);
}

static void import_decoder(const convae_stack *stack, size_t index, convae_network *network,
                           const struct layer *decoder)
{
    const struct array *weight = decoder->arrays[ARRAY_WEIGHT];
    const struct array *bias = decoder->arrays[ARRAY_BIAS];
    const float *values = stack->stages[index].decoder;
    network_import_array(network, weight, values, network->values);
    network_import_array(network, bias, values + array_values(weight), network->values);

    /* It learned without its activation. The others nearly keep their own outputs as they are, and
     * so does sigmoid(4x - 2). */
    const int bound = bounding_activation(stack, index);
    if (bound != LAYER_NONE && network->layers[bound].activation.function == ACTIVATION_SIGMOID) {
        scale_values(network->values + weight->offset, weight->floats, 4, 0);
        scale_values(network->values + bias->offset, array_values(bias), 4, -2);
    }
}

static void take_weights(const convae_stack *stack, convae_network *network)
{
    for (int layer = 0; layer <= layer_below(stack, stack->stage_count); layer++)
        copy_layer_arrays(stack->network, layer, network, layer);
    if (stack->network->preprocessing_is_set)
        copy_preprocessing(stack->network, network);
    int decoder = (int)network->layer_count;
    for (size_t i = 0; i < stack->trained_stages; i++) {
        decoder = linear_at_or_below(network, decoder - 1);
        import_decoder(stack, i, network, &network->layers[decoder]);
    }
}

convae_status convae_stack_unroll(const convae_stack *stack, convae_network **network)
{
    REQUIRE(stack);
    REQUIRE(network);
    TRY(check_nothing_between(stack));
    convae_context *context = stack->network->context;
    char *description = describe(stack);
    if (!description)
        return CONVAE_ERROR_MEMORY;
    const convae_status status =
        convae_network_parse(context, description, stack->options.seed, network);
    memory_free(context, description);
    TRY(status);
    take_weights(stack, *network);
    return CONVAE_OK;
}
