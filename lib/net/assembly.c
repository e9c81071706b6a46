/* Naming and connecting layers, laying out their arrays and printing their description. */
#include "net/assembly.h"

#include "core/context.h"
#include "core/memory.h"
#include "layers/geometry.h"
#include "layers/syntax.h"
#include "net/plan_cache.h"

#include <stdlib.h>
#include <string.h>

static const struct layer_kind input_kind = {.word = "input"};

/* The network's input, as the layer that its first one follows. */
static struct layer input_layer(const convae_network *network)
{
    return (struct layer){
        .kind = &input_kind,
        .options.name = input_kind.word,
        .output = network->input,
        .flat = network->input_rank == 1,
    };
}

convae_status assembly_begin(convae_context *context, convae_shape input, size_t layers,
                             convae_network **network)
{
    struct layer first = {.options.shape = input};
    TRY(layer_set_written_output(&first, input));
    if (layers == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a network needs at least one layer after its input");
    if (layers > LAYER_COUNT_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu layers are past the limit of %zu", layers,
                    LAYER_COUNT_LIMIT);

    convae_network *made = memory_new(context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->context = context_retain(context);
    made->input = first.output;
    made->input_rank = layer_rank(&first);
    made->layers = memory_new(context, layers, sizeof *made->layers);
    made->arrays = memory_new(context, layers * ARRAY_SLOTS, sizeof *made->arrays);
    if (!made->layers || !made->arrays) {
        convae_network_free(made);
        return CONVAE_ERROR_MEMORY;
    }
    *network = made;
    return CONVAE_OK;
}

static convae_status replace_name(const convae_context *context, const char **name,
                                  const char *with)
{
    const char *copy = memory_copy(context, with, strlen(with));
    if (!copy)
        return CONVAE_ERROR_MEMORY;
    memory_free(context, (void *)*name);
    *name = copy;
    return CONVAE_OK;
}

static convae_status settle_name(const convae_network *network, struct layer *layer, int position)
{
    if (!layer->options.name)
        TRY(replace_name(network->context, &layer->options.name, default_name(position).text));
    const char *name = layer->options.name;
    if (strcmp(name, input_kind.word) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the name input belongs to the network's input");
    for (int other = 0; other < position; other++) {
        if (strcmp(name, network->layers[other].options.name) == 0)
            return FAIL(CONVAE_ERROR_ARGUMENT, "layer %d already has the name %s", other, name);
    }
    return CONVAE_OK;
}

static convae_status connect(const convae_network *network, struct layer *layer, int position)
{
    const struct layer input = input_layer(network);
    const struct layer *before = position > 0 ? layer - 1 : &input;
    if (!layer->options.source)
        return layer_connect(layer, before, nullptr);

    layer->source = network_layer_named(network, layer->options.source, (size_t)position);
    if (layer->source == LAYER_NONE)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s=%s names no earlier layer", layer->kind->source_key,
                    layer->options.source);
    const struct layer *source =
        layer->source == LAYER_INPUT ? &input : &network->layers[layer->source];
    /* The name may have been written in another letter case. */
    TRY(replace_name(network->context, &layer->options.source, source->options.name));
    return layer_connect(layer, before, source);
}

static convae_status place_arrays(convae_network *network, struct layer *layer, int position)
{
    static const char *const suffixes[] = {"weight", "bias", "running_mean", "running_var"};
    struct array declared[ARRAY_SLOTS] = {{0}};
    if (layer->kind->declare)
        layer->kind->declare(layer, declared);
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++) {
        if (declared[slot].rank == 0)
            continue;
        struct array *array = &network->arrays[network->array_count++];
        *array = declared[slot];
        array->layer = position;
        array->offset = network->value_count;
        array->floats = array_span(array);
        network->value_count = size_add(network->value_count, array->floats);
        if (network->value_count > WEIGHT_FLOATS_LIMIT)
            return FAIL(CONVAE_ERROR_LIMIT,
                        "%zu more weights take the network past the limit of %zu",
                        array_values(array), WEIGHT_FLOATS_LIMIT);

        struct text name = {.context = network->context};
        text_append(&name, "%s.%s", layer->options.name, suffixes[slot]);
        array->name = text_finish(&name);
        if (!array->name)
            return CONVAE_ERROR_MEMORY;
        layer->arrays[slot] = array;
    }
    return CONVAE_OK;
}

static convae_status install(convae_network *network, struct layer *layer, int position)
{
    TRY(settle_name(network, layer, position));
    TRY(connect(network, layer, position));
    TRY(place_arrays(network, layer, position));
    if (layer->kind->count_connections)
        layer->connections = layer->kind->count_connections(layer);
    struct text text = {.context = network->context};
    layer_print(layer, position, &text);
    layer->text = text_finish(&text);
    return layer->text ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status assembly_append(convae_network *network, const struct layer *layer)
{
    const int position = (int)network->layer_count++;
    const char *name = layer->options.name;
    network->layers[position] = *layer;
    const convae_status status = install(network, &network->layers[position], position);
    if (status != CONVAE_OK)
        error_locate("layer %d (%s%s%s)", position, layer->kind->word, name ? " " : "",
                     name ? name : "");
    return status;
}

convae_status assembly_add(convae_network *network, const struct layer_kind *kind,
                           convae_layer_options options)
{
    struct layer layer;
    TRY(options_complete(&kind, options_given(kind, &options), &options));
    TRY(layer_init(network->context, kind, &options, &layer));
    return assembly_append(network, &layer);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct array *const *)a)->name, (*(const struct array *const *)b)->name);
}

static convae_status sort_arrays(convae_network *network)
{
    const struct array **sorted = (const struct array **)memory_new_raw(
        network->context, network->array_count, sizeof *sorted);
    if (!sorted)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < network->array_count; i++)
        sorted[i] = &network->arrays[i];
    qsort((void *)sorted, network->array_count, sizeof *sorted, by_name);
    network->arrays_by_name = sorted;
    return CONVAE_OK;
}

convae_status assembly_finish(convae_network *network)
{
    TRY(sort_arrays(network));
    struct text text = {.context = network->context};
    text_append(&text, "input ");
    shape_print(shape_as_written(network->input, network->input_rank), &text);
    text_append(&text, "\n");
    for (size_t i = 0; i < network->layer_count; i++)
        text_append(&text, "%s\n", network->layers[i].text);
    network->description = text_finish(&text);
    if (!network->description)
        return CONVAE_ERROR_MEMORY;
    /* A network whose description could not be read back must not exist. */
    return description_check_length(network->description);
}

convae_status description_check_length(const char *description)
{
    if (strnlen(description, DESCRIPTION_BYTES_LIMIT + 1) > DESCRIPTION_BYTES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "the description is past the limit of %zu bytes",
                    DESCRIPTION_BYTES_LIMIT);
    return CONVAE_OK;
}

convae_status network_allocate(convae_network *network)
{
    const convae_context *context = network->context;
    const size_t channels = network->input.channels;
    network->values = memory_new(context, network->value_count, sizeof(float));
    network->scales = memory_new(context, channels, sizeof(float));
    network->offsets = memory_new(context, channels, sizeof(float));
    network->plans = plan_cache_new(context);
    if (!network->values || !network->scales || !network->offsets || !network->plans)
        return CONVAE_ERROR_MEMORY;
    for (size_t channel = 0; channel < channels; channel++)
        network->scales[channel] = 1;
    for (size_t i = 0; i < network->layer_count; i++) {
        struct layer *layer = &network->layers[i];
        if (layer->kind->prepare)
            TRY(layer->kind->prepare(layer, context));
    }
    return CONVAE_OK;
}

convae_status assembly_deliver(convae_network *network, uint64_t seed, convae_network **result)
{
    const convae_status status = network_allocate(network);
    if (status != CONVAE_OK) {
        convae_network_free(network);
        return status;
    }
    network_initialise(network, seed);
    *result = network;
    return CONVAE_OK;
}
