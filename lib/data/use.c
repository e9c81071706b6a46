/* Reading a data set's samples out, measuring them, and running a network on them. */
#include "core/memory.h"
#include "data/feed.h"
#include "data/fit.h"
#include "net/predict.h"
#include "tensor/tensor.h"

#include <math.h>
#include <string.h>

/* Prepares to fit samples to `shape`. The caller frees the fitting's scratch. */
static convae_status start_fitting(const convae_dataset *dataset, convae_shape shape,
                                   const char *role, struct fitting *fitting)
{
    TRY(fit_check(&dataset->inputs, (struct image_form){.shape = shape}, role));
    *fitting = (struct fitting){
        .kernels = kernels_for(dataset->context),
        .shape = shape,
        .scratch =
            memory_new_raw(dataset->context, fit_scratch(&dataset->inputs, shape), sizeof(float)),
    };
    return fitting->scratch ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status convae_dataset_read(const convae_dataset *dataset, size_t first, convae_tensor *batch,
                                  int32_t *labels)
{
    REQUIRE(dataset);
    REQUIRE(batch);
    if (size_add(first, batch->samples) > dataset->count)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "cannot read %zu samples from sample %zu on: the data set has %zu",
                    batch->samples, first, dataset->count);
    struct fitting fitting;
    TRY(start_fitting(dataset, batch->shape, "the batch's shape", &fitting));
    for (size_t i = 0; i < batch->samples; i++)
        fit_sample(&fitting, list_sample(&dataset->inputs, first + i),
                   batch->values + i * shape_values(batch->shape));
    if (labels)
        memcpy(labels, dataset->labels + first, batch->samples * sizeof *labels);
    memory_free(dataset->context, fitting.scratch);
    return CONVAE_OK;
}

/* Sums are taken about the first value, so that a large mean does not swamp a small deviation. */
struct moments {
    double origin, sum, squares;
    float lowest, highest;
};

static void add_moments(const float *values, size_t count, struct moments *moments)
{
    struct moments ours = *moments;
    for (size_t i = 0; i < count; i++) {
        const double difference = values[i] - ours.origin;
        ours.sum += difference;
        ours.squares += difference * difference;
        ours.lowest = values[i] < ours.lowest ? values[i] : ours.lowest;
        ours.highest = values[i] > ours.highest ? values[i] : ours.highest;
    }
    *moments = ours;
}

static struct channel_statistics conclude(const struct moments *moments, size_t count)
{
    const double mean = moments->sum / (double)count;
    const double variance = fmax(moments->squares / (double)count - mean * mean, 0);
    return (struct channel_statistics){(float)(moments->origin + mean), (float)sqrt(variance),
                                       moments->lowest, moments->highest};
}

static void measure(const convae_dataset *dataset, const struct fitting *fitting, float *planes,
                    struct moments *moments, struct channel_statistics *channels)
{
    const size_t pixels = shape_pixels(fitting->shape);
    const size_t samples = dataset->count;
    for (size_t i = 0; i < samples; i++) {
        fit_sample(fitting, list_sample(&dataset->inputs, i), planes);
        for (size_t channel = 0; channel < fitting->shape.channels; channel++) {
            const float *plane = planes + channel * pixels;
            if (i == 0)
                moments[channel] = (struct moments){plane[0], 0, 0, plane[0], plane[0]};
            add_moments(plane, pixels, &moments[channel]);
        }
    }
    for (size_t channel = 0; channel < fitting->shape.channels; channel++)
        channels[channel] = conclude(&moments[channel], samples * pixels);
}

convae_status dataset_measure(const convae_dataset *dataset, convae_shape shape,
                              struct channel_statistics *channels)
{
    struct fitting fitting;
    TRY(start_fitting(dataset, shape, "the network's input", &fitting));
    float *planes = memory_new_raw(dataset->context, shape_values(shape), sizeof *planes);
    struct moments *moments = memory_new(dataset->context, shape.channels, sizeof *moments);
    const convae_status status = planes && moments ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    if (status == CONVAE_OK)
        measure(dataset, &fitting, planes, moments, channels);
    memory_free(dataset->context, moments);
    memory_free(dataset->context, planes);
    memory_free(dataset->context, fitting.scratch);
    return status;
}

static struct sample_source source_of(struct feed *feed)
{
    return (struct sample_source){feed->dataset->count, feed_load, feed, feed_scratch(feed)};
}

convae_status convae_network_predict_dataset(const convae_network *network,
                                             const convae_dataset *dataset, const char *layer,
                                             convae_tensor *outputs)
{
    REQUIRE(network);
    REQUIRE(dataset);
    REQUIRE(outputs);
    struct feed feed;
    TRY(feed_init(&feed, dataset, network));
    const struct sample_source source = source_of(&feed);
    return network_predict(network, &source, layer, outputs);
}

convae_status convae_network_classify_dataset(const convae_network *network,
                                              const convae_dataset *dataset, int32_t *classes,
                                              float *confidences, float *gaps)
{
    REQUIRE(network);
    REQUIRE(dataset);
    REQUIRE(classes);
    struct feed feed;
    TRY(feed_init(&feed, dataset, network));
    const struct sample_source source = source_of(&feed);
    return network_classify(network, &source, (struct answers){classes, confidences, gaps});
}
