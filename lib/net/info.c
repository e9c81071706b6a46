/* Questions about a network's layers and arrays. */
#include "core/sized.h"
#include "core/utf8.h"
#include "layers/kinds.h"
#include "net/network.h"

#include <stdlib.h>
#include <string.h>

convae_shape network_shape(const convae_network *network, int layer)
{
    return layer == LAYER_INPUT ? network->input : network->layers[layer].output;
}

static bool permutes(const struct layer *layer, convae_shape order)
{
    return layer->kind == &permute_kind && shape_equal(layer->options.shape, order);
}

struct image_form network_input_form(const convae_network *network)
{
    const struct layer *first = network->layers;
    const bool is_channels_last = permutes(first, (convae_shape){3, 1, 2});
    return (struct image_form){is_channels_last ? first->output : first->input, is_channels_last};
}

struct image_form network_output_form(const convae_network *network)
{
    const struct layer *last = &network->layers[network->layer_count - 1];
    const bool is_channels_last = permutes(last, (convae_shape){2, 3, 1});
    return (struct image_form){is_channels_last ? last->input : last->output, is_channels_last};
}

size_t network_classes(const convae_network *network)
{
    const struct layer *last = &network->layers[network->layer_count - 1];
    const bool scores = last->kind->role == ROLE_SOFTMAX || last->kind->role == ROLE_RBF;
    return scores && shape_pixels(last->output) == 1 ? last->output.channels : 0;
}

int network_layer_named(const convae_network *network, const char *name, size_t count)
{
    const size_t bytes = strlen(name) + 1;
    int alike = LAYER_NONE;
    size_t alike_count = 0;
    for (int layer = LAYER_INPUT; layer < (int)count; layer++) {
        const char *own = layer == LAYER_INPUT ? "input" : network->layers[layer].options.name;
        if (!utf8_starts_alike(own, name, bytes))
            continue;
        if (strcmp(own, name) == 0)
            return layer;
        alike = layer;
        alike_count++;
    }
    return alike_count == 1 ? alike : LAYER_NONE;
}

convae_status network_find_layer(const convae_network *network, const char *name, int *layer)
{
    const size_t count = network->layer_count;
    *layer = name ? network_layer_named(network, name, count) : (int)count - 1;
    if (name && *layer == LAYER_NONE)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the network has no layer named '%s'",
                    utf8_quote(name, strlen(name)).text);
    return CONVAE_OK;
}

struct name_start {
    const char *text;
    size_t bytes;
};

static int by_start(const void *key, const void *item)
{
    const struct name_start *start = key;
    return strncmp(start->text, (*(const struct array *const *)item)->name, start->bytes);
}

const struct array *network_array_starting(const convae_network *network, const char *name,
                                           size_t bytes)
{
    const struct array *const *found = (const struct array *const *)bsearch(
        &(struct name_start){name, bytes}, (const void *)network->arrays_by_name,
        network->array_count, sizeof *found, by_start);
    return found ? *found : nullptr;
}

convae_status network_find_array(const convae_network *network, const char *name, size_t count,
                                 const struct array **array)
{
    *array = network_array_starting(network, name, strlen(name) + 1);
    if (!*array)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the network has no array named '%s'",
                    utf8_quote_all(name).text);
    if (count != array_values(*array))
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s has %zu values, not %zu", name, array_values(*array),
                    count);
    return CONVAE_OK;
}

static uint64_t count_parameters(const convae_network *network, size_t index)
{
    uint64_t parameters = 0;
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++) {
        const struct array *array = network->layers[index].arrays[slot];
        if (array && array->trainable && array->layer == (int)index)
            parameters += array_connected(array);
    }
    return parameters;
}

convae_status convae_network_get_info(const convae_network *network, convae_network_info *info)
{
    REQUIRE(network);
    REQUIRE(info);
    convae_network_info own = {
        .layers = (uint32_t)network->layer_count,
        .arrays = (uint32_t)network->array_count,
        .classes = (uint32_t)network_classes(network),
        .input = network->input,
        .output = network->layers[network->layer_count - 1].output,
        .description = network->description,
        .job = network->job,
        .channels_last = network_input_form(network).is_channels_last,
        .input_rank = network->input_rank,
        .output_rank = layer_rank(&network->layers[network->layer_count - 1]),
    };
    for (size_t i = 0; i < network->layer_count; i++) {
        own.parameters += count_parameters(network, i);
        own.connections = size_add(own.connections, network->layers[i].connections);
    }
    return sized_write(info, &own, sizeof own);
}

convae_status convae_network_get_layer_info(const convae_network *network, size_t index,
                                            convae_layer_info *info)
{
    REQUIRE(network);
    REQUIRE(info);
    if (index >= network->layer_count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no layer %zu among the network's %zu", index,
                    network->layer_count);
    const struct layer *layer = &network->layers[index];
    const convae_layer_info own = {
        .frozen = layer->frozen,
        .name = layer->options.name,
        .kind = layer->kind->word,
        .text = layer->text,
        .output = layer->output,
        .rank = layer_rank(layer),
        .parameters = count_parameters(network, index),
        .connections = layer->connections,
    };
    return sized_write(info, &own, sizeof own);
}

convae_status convae_network_get_output_shape(const convae_network *network, const char *layer,
                                              convae_shape *shape, uint32_t *rank)
{
    REQUIRE(network);
    REQUIRE(shape);
    int index;
    TRY(network_find_layer(network, layer, &index));
    *shape = network_shape(network, index);
    if (rank)
        *rank = index == LAYER_INPUT ? network->input_rank : layer_rank(&network->layers[index]);
    return CONVAE_OK;
}

convae_status convae_network_get_array_info(const convae_network *network, size_t index,
                                            convae_array_info *info)
{
    REQUIRE(network);
    REQUIRE(info);
    if (index >= network->array_count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no array %zu among the network's %zu", index,
                    network->array_count);
    const struct array *array = &network->arrays[index];
    convae_array_info own = {
        .layer = (uint32_t)array->layer,
        .name = array->name,
        .values = array_values(array),
        .rank = array->rank,
        .trainable = array->trainable,
    };
    memcpy(own.dimensions, array->dimensions, sizeof own.dimensions);
    return sized_write(info, &own, sizeof own);
}
