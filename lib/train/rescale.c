/* Scaling a layer to unit variance. Reconstruction leaves it at whatever suited the decoder. */
#include "train/rescale.h"

#include "core/memory.h"
#include "data/feed.h"
#include "net/predict.h"
#include "train/objective.h"

#include <math.h>

struct moments {
    double mean, mean_square;
};

struct survey {
    size_t values; /* In a sample. */
    struct moments *samples;
};

static void survey_outputs(void *state, const struct slice *slice, const float *outputs,
                           [[maybe_unused]] const float *targets, [[maybe_unused]] float *gradients)
{
    const struct survey *survey = state;
    for (size_t sample = 0; sample < slice->count; sample++) {
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < survey->values; i++) {
            const double value = *outputs++;
            sum += value;
            squares += value * value;
        }
        survey->samples[slice->first + sample] =
            (struct moments){sum / (double)survey->values, squares / (double)survey->values};
    }
}

static convae_status measure_variance(const convae_network *network, int layer,
                                      const convae_dataset *data, double *variance)
{
    struct feed feed;
    TRY(feed_init(&feed, data, network));
    const struct plan_request request = {PLAN_PREDICT, dataset_info(data).samples, layer,
                                         LAYER_NONE, feed_scratch(&feed)};
    struct survey survey = {shape_values(network_shape(network, layer)),
                            memory_new(network->context, request.samples, sizeof(struct moments))};
    if (!survey.samples)
        return CONVAE_ERROR_MEMORY;
    const struct plan_hooks hooks = {feed_load, &feed, survey_outputs, &survey};
    const convae_status status = network_run(network, &request, &hooks);
    struct moments all = {};
    for (size_t sample = 0; sample < request.samples; sample++) {
        all.mean += survey.samples[sample].mean / (double)request.samples;
        all.mean_square += survey.samples[sample].mean_square / (double)request.samples;
    }
    memory_free(network->context, survey.samples);
    *variance = all.mean_square - all.mean * all.mean;
    return status;
}

static bool wants_rescaling(const convae_network *network, const struct stage *stage)
{
    for (int i = stage->first + 1; i < (int)network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const bool normalises = i <= stage->last && layer->kind->role == ROLE_BATCHNORM;
        const bool decodes = layer->kind->role == ROLE_LINEAR && layer->source == stage->first;
        if (normalises || decodes)
            return false;
    }
    return true;
}

void rescale_layer(convae_network *network, int layer, float factor)
{
    for (size_t kind = ARRAY_WEIGHT; kind <= ARRAY_BIAS; kind++) {
        const struct array *array = network->layers[layer].arrays[kind];
        for (size_t i = 0; array && i < array->floats; i++)
            network->values[array->offset + i] *= factor;
    }
    network->revision++;
}

convae_status rescale_find_factor(const convae_network *network, const struct stage *stage,
                                  const convae_dataset *data, float *factor)
{
    if (!wants_rescaling(network, stage))
        return CONVAE_OK;
    double variance;
    TRY(measure_variance(network, stage->first, data, &variance));
    /* Constant data has no scale to go by. */
    if (variance > 1e-8 && isfinite(variance))
        *factor = (float)(1 / sqrt(variance));
    return CONVAE_OK;
}
