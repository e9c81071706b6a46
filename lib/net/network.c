/* The network handle: copying and freeing it, and what it keeps beside its weights. */
#include "net/network.h"

#include "core/memory.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "net/plan_cache.h"

#include <math.h>
#include <string.h>

void convae_network_free(convae_network *network)
{
    if (!network)
        return;
    convae_context *context = network->context;
    plan_cache_free(network->plans);
    for (size_t i = 0; i < network->layer_count; i++)
        layer_release(context, &network->layers[i]);
    for (size_t i = 0; i < network->array_count; i++)
        memory_free(context, network->arrays[i].name);
    memory_free(context, network->description);
    memory_free(context, network->job);
    memory_free(context, network->job_settings);
    memory_free(context, network->layers);
    memory_free(context, network->arrays);
    memory_free(context, (void *)network->arrays_by_name);
    memory_free(context, network->values);
    memory_free(context, network->scales);
    memory_free(context, network->offsets);
    memory_free(context, (void *)network->class_names);
    memory_free(context, network);
    convae_context_free(context);
}

convae_status network_set_job(convae_network *network, const char *job, const char *settings)
{
    const convae_context *context = network->context;
    char *name = memory_copy(context, job, strlen(job));
    char *text = name ? memory_copy(context, settings, strlen(settings)) : nullptr;
    if (!text) {
        memory_free(context, name);
        return CONVAE_ERROR_MEMORY;
    }
    memory_free(context, network->job);
    memory_free(context, network->job_settings);
    network->job = name;
    network->job_settings = text;
    return CONVAE_OK;
}

convae_status network_copy_input_rules(const convae_network *network, convae_network *copy)
{
    memcpy(copy->scales, network->scales, network->input.channels * sizeof(float));
    memcpy(copy->offsets, network->offsets, network->input.channels * sizeof(float));
    copy->preprocessing_is_set = network->preprocessing_is_set;
    return network->job ? network_set_job(copy, network->job, network->job_settings) : CONVAE_OK;
}

static convae_status copy_contents(const convae_network *network, convae_network *copy)
{
    TRY(network_allocate(copy));
    memcpy(copy->values, network->values, network->value_count * sizeof(float));
    TRY(network_copy_input_rules(network, copy));
    for (size_t i = 0; i < network->layer_count; i++)
        copy->layers[i].frozen = network->layers[i].frozen;
    if (!network->class_names)
        return CONVAE_OK;
    return convae_network_set_class_names(copy, (const char *const *)network->class_names,
                                          network_classes(network));
}

convae_status convae_network_copy(const convae_network *network, convae_network **copy)
{
    REQUIRE(network);
    REQUIRE(copy);
    convae_network *made = nullptr;
    TRY(network_outline(network->context, network->description, &made));
    const convae_status status = copy_contents(network, made);
    if (status != CONVAE_OK) {
        convae_network_free(made);
        return status;
    }
    *copy = made;
    return CONVAE_OK;
}

size_t network_trained_floats(const convae_network *network)
{
    size_t floats = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        if (network_trains(network, &network->arrays[i]))
            floats += network->arrays[i].floats;
    }
    return floats;
}

convae_status convae_network_freeze(convae_network *network, const char *layer, int frozen)
{
    REQUIRE(network);
    REQUIRE(layer);
    int index = LAYER_NONE;
    TRY(network_find_layer(network, layer, &index));
    if (index == LAYER_INPUT)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the input has nothing to freeze");
    if (network->layers[index].frozen != (frozen != 0))
        network->freeze_revision++;
    network->layers[index].frozen = frozen != 0;
    return CONVAE_OK;
}

static convae_status check_channels(const convae_network *network, size_t channels)
{
    if (channels != network->input.channels)
        return FAIL(CONVAE_ERROR_ARGUMENT, "preprocessing for %zu channels, but the input has %u",
                    channels, network->input.channels);
    return CONVAE_OK;
}

convae_status convae_network_get_preprocessing(const convae_network *network, float *scales,
                                               float *offsets, size_t channels)
{
    REQUIRE(network);
    REQUIRE(scales);
    REQUIRE(offsets);
    TRY(check_channels(network, channels));
    memcpy(scales, network->scales, channels * sizeof(float));
    memcpy(offsets, network->offsets, channels * sizeof(float));
    return CONVAE_OK;
}

convae_status convae_network_set_preprocessing(convae_network *network, const float *scales,
                                               const float *offsets, size_t channels)
{
    REQUIRE(network);
    REQUIRE(scales);
    REQUIRE(offsets);
    TRY(check_channels(network, channels));
    /* Pictures undo the preprocessing, which a scale of zero would not allow. */
    for (size_t channel = 0; channel < channels; channel++) {
        if (!isnormal(scales[channel]) || !isfinite(offsets[channel]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "channel %zu needs a finite offset, and a finite scale other than zero",
                        channel);
    }
    memmove(network->scales, scales, channels * sizeof(float));
    memmove(network->offsets, offsets, channels * sizeof(float));
    network->preprocessing_is_set = true;
    return CONVAE_OK;
}

convae_status convae_network_set_class_names(convae_network *network, const char *const *names,
                                             size_t count)
{
    REQUIRE(network);
    REQUIRE(names);
    if (count != network_classes(network) || count == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%zu class names, but the network has %zu classes",
                    count, network_classes(network));
    for (size_t i = 0; i < count; i++) {
        if (!names[i] || !utf8_is_valid(names[i]))
            return FAIL(CONVAE_ERROR_ARGUMENT, "the name of class %zu is %s", i,
                        names[i] ? "not UTF-8" : "NULL");
    }
    char **copies = (char **)strings_copy(network->context, names, count);
    if (!copies)
        return CONVAE_ERROR_MEMORY;

    memory_free(network->context, (void *)network->class_names);
    network->class_names = copies;
    return CONVAE_OK;
}

const char *convae_network_class_name(const convae_network *network, size_t index)
{
    if (!network || !network->class_names || index >= network_classes(network))
        return nullptr;
    return *network->class_names[index] ? network->class_names[index] : nullptr;
}
