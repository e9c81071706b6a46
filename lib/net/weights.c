/* Drawing a network's first weights, and copying its arrays in and out. */
#include "net/network.h"

#include <math.h>

/*
 * A rectifier discards half of the variance, which the weights before it make up (He et al. 2015).
 * The other activations are nearly linear around zero.
 */
static float gain_after(const convae_network *network, size_t index)
{
    for (size_t i = index + 1; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const struct activation activation = layer->activation;
        if (activation.function == ACTIVATION_RELU || activation.function == ACTIVATION_LEAKY)
            return 2 / (1 + activation.slope * activation.slope);
        if (layer->kind->role == ROLE_ACTIVATION || layer->kind->role == ROLE_LINEAR)
            break;
    }
    return 1;
}

/* LeCun et al.'s tiny weights suit their scaled tanh and their loss, but would starve other
 * networks. */
static bool is_like_lenet5(const convae_network *network)
{
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind->role == ROLE_ACTIVATION && layer->activation.function != ACTIVATION_STANH)
            return false;
    }
    return network->layers[network->layer_count - 1].kind->role == ROLE_RBF;
}

void network_initialise(convae_network *network, uint64_t seed)
{
    const bool as_lecun = is_like_lenet5(network);
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        struct random random = {random_derive(seed, i)};
        if (layer->kind->initialise)
            layer->kind->initialise(layer, (struct spread){gain_after(network, i), as_lecun},
                                    &random, network->values);
    }
}

void network_import_array(const convae_network *network, const struct array *array,
                          const float *values, float *flat)
{
    array_import(array, values, flat);
    const float *mask = network->layers[array->layer].mask;
    for (size_t i = 0; array->left_out > 0 && i < array->floats; i++) {
        if (mask[i] == 0)
            flat[array->offset + i] = 0;
    }
}

convae_status convae_network_get_array(const convae_network *network, const char *name,
                                       float *values, size_t count)
{
    REQUIRE(network);
    REQUIRE(name);
    REQUIRE(values);
    const struct array *array = nullptr;
    TRY(network_find_array(network, name, count, &array));
    array_export(array, network->values, values);
    return CONVAE_OK;
}

convae_status convae_network_set_array(convae_network *network, const char *name,
                                       const float *values, size_t count)
{
    REQUIRE(network);
    REQUIRE(name);
    REQUIRE(values);
    const struct array *array = nullptr;
    TRY(network_find_array(network, name, count, &array));
    const bool is_variance = array == network->layers[array->layer].arrays[ARRAY_RUNNING_VARIANCE];
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]) || (is_variance && values[i] < 0))
            return FAIL(CONVAE_ERROR_ARGUMENT, "value %zu of %s is %s", i, name,
                        isfinite(values[i]) ? "a negative variance" : "not finite");
    }
    network_import_array(network, array, values, network->values);
    network->revision++;
    network->preprocessing_is_set = true;
    return CONVAE_OK;
}
