/* Running what a parser has accepted. */
#include "fuzz/fuzz.h"

#include "core/floats.h"
#include "tensor/shape.h"

#include <stdio.h>

enum {
    /* Larger ones find nothing more, and take long. */
    MOST_VALUES = 1 << 16,
    MOST_PARAMETERS = 1 << 18,
    MOST_PRODUCTS = 1 << 23,
    MOST_CLASSES = 1 << 8,
    BATCH = 2,
};

static void train_briefly(convae_network *network, const convae_dataset *data)
{
    const convae_train_options options = {sizeof options, .batch = BATCH, .steps = 1};
    convae_trainer *trainer = nullptr;
    if (convae_trainer_new(network, &options, &trainer) == CONVAE_OK)
        (void)convae_trainer_fit(trainer, data);
    convae_trainer_free(trainer);
}

/* Either may be refused, as for labels that do not suit or numbers that overflow. */
static void predict_and_train(convae_context *context, convae_network *network,
                              const convae_dataset *data, size_t samples)
{
    convae_network_info info = {.size = sizeof info};
    convae_tensor *outputs = nullptr;
    if (convae_network_get_info(network, &info) == CONVAE_OK &&
        convae_tensor_new(context, samples, &info.output, &outputs) == CONVAE_OK)
        (void)convae_network_predict_dataset(network, data, nullptr, outputs);
    convae_tensor_free(outputs);
    train_briefly(network, data);
}

bool fuzz_is_quick(const convae_network *network)
{
    convae_network_info *info = &(convae_network_info){.size = sizeof *info};
    fuzz_require(convae_network_get_info(network, info) == CONVAE_OK, "a network describes itself");
    size_t values = shape_values(info->input), products = 0;
    for (size_t i = 0; i < info->layers; i++) {
        convae_layer_info layer = {.size = sizeof layer};
        fuzz_require(convae_network_get_layer_info(network, i, &layer) == CONVAE_OK,
                     "a network describes its layers");
        values += shape_values(layer.output);
        products = size_add(products, layer.connections);
    }
    return values <= MOST_VALUES && info->parameters <= MOST_PARAMETERS &&
           products <= MOST_PRODUCTS;
}

void fuzz_network(convae_context *context, convae_network *network)
{
    static uint8_t bytes[BATCH * MOST_VALUES];
    convae_network_info info = {.size = sizeof info};
    if (!fuzz_is_quick(network) || convae_network_get_info(network, &info) != CONVAE_OK)
        return;
    for (size_t i = 0; i < BATCH * shape_values(info.input); i++)
        bytes[i] = (uint8_t)(37 * i);
    const int32_t labels[BATCH] = {0, (int32_t)info.classes - 1};
    convae_dataset *data = nullptr;
    if (convae_dataset_wrap(context, BATCH, &info.input, CONVAE_TYPE_UINT8, bytes,
                            info.classes ? labels : nullptr, &data) == CONVAE_OK)
        predict_and_train(context, network, data, BATCH);
    convae_dataset_free(data);
}

static void check_samples(convae_context *context, const convae_dataset *data,
                          const convae_dataset_info *info)
{
    convae_tensor *sample;
    fuzz_require(convae_tensor_new(context, 1, &info->shape, &sample) == CONVAE_OK,
                 "there is memory for a sample");
    for (size_t i = 0; i < info->samples; i++) {
        int32_t label;
        fuzz_require(convae_dataset_read(data, i, sample, &label) == CONVAE_OK,
                     "samples can be read at their own shape");
        fuzz_require(floats_are_finite(convae_tensor_values(sample), shape_values(info->shape)),
                     "samples are finite");
        fuzz_require(label >= -1 && label < (int32_t)info->classes, "labels are classes");
    }
    convae_tensor_free(sample);
}

static void use_data(convae_context *context, const convae_dataset *data,
                     const convae_dataset_info *info)
{
    char description[128];
    snprintf(description, sizeof description,
             "input " SHAPE_FORMAT "; globalavg; dense %u; softmax", SHAPE_FIELDS(info->shape),
             (unsigned)size_clamp(info->classes, 2, MOST_CLASSES));
    convae_network *network = nullptr;
    check_samples(context, data, info);
    if (convae_network_parse(context, description, 0, &network) == CONVAE_OK)
        predict_and_train(context, network, data, info->samples);
    convae_network_free(network);
}

static convae_status open_and_use(convae_context *context, const char *path,
                                  const convae_dataset_options *options, convae_dataset_info *info)
{
    convae_dataset *data;
    const convae_status status = convae_dataset_open(context, path, options, &data);
    if (status != CONVAE_OK)
        return status;
    fuzz_require(convae_dataset_get_info(data, info) == CONVAE_OK, "data describes itself");
    if (size_mul(info->samples, shape_values(info->shape)) <= MOST_VALUES)
        use_data(context, data, info);
    convae_dataset_free(data);
    return CONVAE_OK;
}

convae_status fuzz_data(convae_context *context, const char *path, const char *labels)
{
    convae_dataset_options options = {sizeof options, .labels = labels};
    convae_dataset_info whole = {.size = sizeof whole}, part = whole;
    const convae_status status = open_and_use(context, path, &options, &whole);
    if (status != CONVAE_OK || whole.samples < 2)
        return status;
    options.share = 1;
    options.shares = 2;
    fuzz_require(open_and_use(context, path, &options, &part) == CONVAE_OK &&
                     part.samples == whole.samples / 2 && part.classes == whole.classes,
                 "a share has its part of the samples, and all the classes");
    return CONVAE_OK;
}
