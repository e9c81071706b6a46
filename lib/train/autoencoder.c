/* Writing the description of a stage's auto-encoder, and moving weights in and out of it. */
#include "train/autoencoder.h"

#include "core/memory.h"

#include <string.h>

/* The source's own noise and dropout are left out: codes are clean, and the stack adds its own. */
static bool is_left_out(const convae_network *network, int layer)
{
    return network->layers[layer].kind->role == ROLE_NOISE;
}

static void append_reference(struct text *text, const convae_network *network, int layer)
{
    while (layer != LAYER_INPUT && is_left_out(network, layer))
        layer--;
    if (layer == LAYER_INPUT)
        text_append(text, "input ");
    else
        text_append(text, "l%d ", layer);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

void describe_by_position(struct text *text, const convae_network *network, int layer)
{
    const char *source_key = network->layers[layer].kind->source_key;
    for (const char *word = network->layers[layer].text; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (source_key && starts_with(word, source_key) && word[strlen(source_key)] == '=') {
            text_append(text, "%s=", source_key);
            append_reference(text, network, network->layers[layer].source);
        } else if (!starts_with(word, "name=")) {
            text_append(text, "%.*s ", (int)length, word);
        }
        word += length;
    }
    text_append(text, "name=l%d\n", layer);
}

static void describe_noise(struct text *text, const convae_stack_options *options)
{
    if (options->noise == CONVAE_NOISE_NONE)
        return;
    text_append(text, "noise %s ",
                options->noise == CONVAE_NOISE_GAUSSIAN ? "gaussian" : "binomial");
    text_append_float(text, options->noise_amount);
    text_append(text, "\n");
}

void describe_untied(struct text *text, const struct layer *layer)
{
    if (layer->flat) {
        text_append(text, "dense %zu\n", shape_values(layer->input));
        if (!layer->flat_input)
            text_append(text, "reshape " SHAPE_FORMAT "\n", SHAPE_FIELDS(layer->input));
        return;
    }
    const struct axis down = layer->convolution.window.down;
    const struct axis across = layer->convolution.window.across;
    text_append(text,
                "deconv %u %zux%zu stride=%zux%zu pad=%zux%zu dilation=%zux%zu groups=%zu "
                "extra=%zux%zu\n",
                layer->input.channels, down.size, across.size, down.stride, across.stride, down.pad,
                across.pad, down.dilation, across.dilation, layer->convolution.groups,
                axis_unreached(down, layer->input.rows),
                axis_unreached(across, layer->input.columns));
}

/* The decoder ends without an activation, so that it can match inputs of any range. */
static void describe_decoder(struct text *text, const struct autoencoder *autoencoder, bool untied)
{
    const struct layer *layers = autoencoder->source->layers;
    const int first = autoencoder->stage->first;
    for (int layer = autoencoder->stage->last; layer > first; layer--) {
        if (layer_pools(&layers[layer]))
            text_append(text, "unpool of=l%d\n", layer);
    }
    if (untied)
        describe_untied(text, &layers[first]);
    else
        text_append(text, "%s tied=l%d\n", layers[first].flat ? "dense" : "deconv", first);
}

static char *describe(const struct autoencoder *autoencoder, const convae_stack_options *options)
{
    const convae_network *source = autoencoder->source;
    struct text text = {.context = source->context};
    text_append(&text, "input " SHAPE_FORMAT "\n",
                SHAPE_FIELDS(source->layers[autoencoder->lowest].input));
    for (int layer = autoencoder->lowest; layer <= autoencoder->stage->last; layer++) {
        if (layer == autoencoder->stage->first)
            describe_noise(&text, options);
        if (!is_left_out(source, layer))
            describe_by_position(&text, source, layer);
    }
    describe_decoder(&text, autoencoder, options->untied);
    return text_finish(&text);
}

void copy_layer_arrays(const convae_network *from, int from_layer, convae_network *to, int to_layer)
{
    for (size_t i = 0; i < COUNT_OF(from->layers->arrays); i++) {
        const struct array *array = from->layers[from_layer].arrays[i];
        if (array)
            memcpy(to->values + to->layers[to_layer].arrays[i]->offset,
                   from->values + array->offset, array->floats * sizeof(float));
    }
    to->revision++;
}

void copy_preprocessing(const convae_network *from, convae_network *to)
{
    memcpy(to->scales, from->scales, from->input.channels * sizeof(float));
    memcpy(to->offsets, from->offsets, from->input.channels * sizeof(float));
    to->preprocessing_is_set = true;
}

/* The two networks have the same layers in the same order, but for noise. */
static int next_kept(const convae_network *network, int layer)
{
    while (layer < (int)network->layer_count && is_left_out(network, layer))
        layer++;
    return layer;
}

static void take_weights(struct autoencoder *autoencoder)
{
    const convae_network *source = autoencoder->source;
    convae_network *network = autoencoder->network;
    int own = LAYER_INPUT;
    for (int layer = next_kept(source, autoencoder->lowest); layer <= autoencoder->stage->last;
         layer = next_kept(source, layer + 1)) {
        if (layer == autoencoder->stage->first)
            autoencoder->input_layer = own;
        own = next_kept(network, own + 1);
        copy_layer_arrays(source, layer, network, own);
        network->layers[own].frozen =
            layer < autoencoder->stage->first || source->layers[layer].frozen;
    }
    network->freeze_revision++;
}

void autoencoder_give_back(const struct autoencoder *autoencoder, convae_network *source)
{
    int own = autoencoder->input_layer;
    for (int layer = autoencoder->stage->first; layer <= autoencoder->stage->last;
         layer = next_kept(source, layer + 1)) {
        own = next_kept(autoencoder->network, own + 1);
        copy_layer_arrays(autoencoder->network, own, source, layer);
    }
    source->preprocessing_is_set = true;
}

convae_status autoencoder_init(struct autoencoder *autoencoder, const convae_network *source,
                               const struct stage *stage, const convae_stack_options *options,
                               bool reads_codes)
{
    *autoencoder = (struct autoencoder){
        .source = source, .stage = stage, .lowest = reads_codes ? stage->first : 0};
    char *description = describe(autoencoder, options);
    if (!description)
        return CONVAE_ERROR_MEMORY;
    const uint64_t seed = random_derive(options->seed, (uint64_t)stage->first);
    const convae_status status =
        convae_network_parse(source->context, description, seed, &autoencoder->network);
    memory_free(source->context, description);
    TRY(status);
    take_weights(autoencoder);
    if (!reads_codes)
        copy_preprocessing(source, autoencoder->network);
    return CONVAE_OK;
}
