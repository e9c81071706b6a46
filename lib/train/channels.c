/* Each rank measures its own among the same few thousand samples, and the figures are pooled. */
#include "train/channels.h"

#include "core/memory.h"
#include "core/random.h"
#include "data/handle.h"
#include "train/whole.h"

#include <math.h>

/* At most so many samples are measured, and fewer if they are large. */
enum {
    MEASURED_SAMPLES = 4096,
    MEASURED_VALUES = 1 << 24,
    MEASURED_SAMPLES_AT_LEAST = 64,
};

/* What a rank tells the others of each channel. The weight is its share of the samples. */
enum figure {
    WEIGHT,
    MEAN,
    DEVIATION,
    LOWEST,
    HIGHEST,
    FIGURES,
};

/* Lists one sample from each stretch, since data may be sorted by class or cycle through them. */
static size_t list_own(const struct ranks *ranks, const convae_dataset *data, size_t wanted,
                       uint32_t *samples)
{
    struct random random = {};
    size_t count = 0;
    for (size_t i = 0; i < wanted; i++) {
        const struct range stretch = range_part(data->count, wanted, i);
        const size_t sample = stretch.first + random_below(&random, range_length(stretch));
        if (whole_holds(ranks, data, sample))
            samples[count++] = (uint32_t)sample;
    }
    return count;
}

static convae_status measure_own(const struct ranks *ranks, const convae_dataset *data,
                                 convae_shape shape, struct channel_statistics *channels,
                                 double *weight)
{
    const size_t wanted =
        size_min(data->count, size_clamp(MEASURED_VALUES / shape_values(shape),
                                         MEASURED_SAMPLES_AT_LEAST, MEASURED_SAMPLES));
    uint32_t *samples = memory_new_raw(data->context, wanted, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    const size_t count = list_own(ranks, data, wanted, samples);
    *weight = (double)count / (double)wanted;
    convae_dataset *own = nullptr;
    convae_status status = count > 0 ? dataset_select(data, samples, count, &own) : CONVAE_OK;
    if (own)
        status = dataset_measure(own, shape, channels);
    convae_dataset_free(own);
    memory_free(data->context, samples);
    return status;
}

/* One channel's figures lie `stride` apart, from `first` up to `end`. */
static struct channel_statistics pool(const double *first, const double *end, size_t stride)
{
    double mean = 0, variance = 0, lowest = INFINITY, highest = -INFINITY;
    for (size_t at = 0; at < (size_t)(end - first); at += stride)
        mean += first[at + WEIGHT] * first[at + MEAN];
    for (size_t at = 0; at < (size_t)(end - first); at += stride) {
        const double *rank = first + at;
        if (rank[WEIGHT] == 0)
            continue;
        variance += rank[WEIGHT] * (pow(rank[DEVIATION], 2) + pow(rank[MEAN] - mean, 2));
        lowest = fmin(lowest, rank[LOWEST]);
        highest = fmax(highest, rank[HIGHEST]);
    }
    return (struct channel_statistics){(float)mean, (float)sqrt(variance), (float)lowest,
                                       (float)highest};
}

convae_status channels_measure(struct ranks *ranks, const convae_dataset *data, convae_shape shape,
                               struct channel_statistics *channels)
{
    double weight;
    TRY(measure_own(ranks, data, shape, channels, &weight));
    if (ranks->count == 1)
        return CONVAE_OK;
    const size_t stride = (size_t)FIGURES * shape.channels;
    double *own = memory_new(ranks->context, stride, sizeof *own), *all = nullptr;
    if (!own)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; weight > 0 && i < shape.channels; i++) {
        double *figures = own + FIGURES * i;
        figures[WEIGHT] = weight;
        figures[MEAN] = channels[i].mean;
        figures[DEVIATION] = channels[i].deviation;
        figures[LOWEST] = channels[i].lowest;
        figures[HIGHEST] = channels[i].highest;
    }
    const convae_status status = ranks_gather(ranks, own, stride, &all);
    for (size_t i = 0; status == CONVAE_OK && i < shape.channels; i++)
        channels[i] = pool(all + FIGURES * i, all + ranks->count * stride, stride);
    memory_free(ranks->context, all);
    memory_free(ranks->context, own);
    return status;
}
