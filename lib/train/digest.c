/* Digests, by CRC-32: they guard against mistakes, not against forgery. */
#include "train/digest.h"

#include "core/memory.h"
#include "data/handle.h"

#include <string.h>
#include <zlib.h>

uint32_t digest_bytes(uint32_t digest, const void *bytes, size_t length)
{
    return (uint32_t)crc32_z(digest, bytes, length);
}

uint32_t digest_texts(uint32_t digest, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = digest_bytes(digest, texts[i], strlen(texts[i]) + 1);
    return digest;
}

uint32_t digest_options(const convae_train_options *options)
{
    const uint64_t counts[] = {options->optimizer, options->loss,  options->schedule,
                               options->augment,   options->batch, options->seed,
                               options->epochs,    options->steps, options->ranks};
    const double amounts[] = {
        options->minutes,    options->learning_rate,   options->momentum, options->weight_decay,
        options->validation, options->label_smoothing, options->shift,    options->rotation,
        options->scale,      options->squeeze,         options->shear};
    return digest_bytes(digest_bytes(0, counts, sizeof counts), amounts, sizeof amounts);
}

uint32_t digest_layers(const convae_network *network)
{
    uint32_t digest = digest_bytes(0, network->description, strlen(network->description));
    for (size_t i = 0; i < network->layer_count; i++)
        digest = digest_bytes(digest, &(uint8_t){network->layers[i].frozen}, 1);
    return digest;
}

static uint32_t digest_preprocessing(const convae_network *network)
{
    if (!network->preprocessing_is_set)
        return 0;
    const size_t bytes = network->input.channels * sizeof(float);
    return digest_bytes(digest_bytes(0, network->scales, bytes), network->offsets, bytes);
}

uint32_t digest_inputs_and_classes(const convae_network *network)
{
    return digest_texts(digest_preprocessing(network), (const char *const *)network->class_names,
                        network->class_names ? network_classes(network) : 0);
}

convae_status digest_weights(const convae_network *network, uint32_t *digest)
{
    *digest = digest_preprocessing(network);
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        float *values = memory_new_raw(network->context, array_values(array), sizeof *values);
        if (!values)
            return CONVAE_ERROR_MEMORY;
        array_export(array, network->values, values);
        *digest = digest_bytes(*digest, values, array_values(array) * sizeof *values);
        memory_free(network->context, values);
    }
    return CONVAE_OK;
}

static uint32_t digest_sample(uint32_t digest, struct sample sample)
{
    const uint32_t form[] = {SHAPE_FIELDS(sample.shape), sample.type};
    return digest_bytes(digest_bytes(digest, form, sizeof form), sample.values,
                        sample_bytes(sample));
}

uint32_t digest_data(const convae_dataset *data)
{
    uint32_t digest = digest_texts(0, data->class_names, data->class_name_count);
    digest = digest_bytes(digest, data->labels, data->count * sizeof *data->labels);
    for (size_t sample = 0; sample < data->count; sample++) {
        const char *text = convae_dataset_text(data, sample);
        digest = digest_texts(digest, &text, text ? 1 : 0);
        digest = digest_sample(digest, list_sample(&data->inputs, sample));
        if (data->targets.store_count > 0)
            digest = digest_sample(digest, list_sample(&data->targets, sample));
    }
    return digest;
}
