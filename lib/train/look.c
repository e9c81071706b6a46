/* Telling kinds of picture apart by their statistics. */
#include "train/look.h"

#include "tensor/tensor.h"
#include "train/objective.h"
#include "train/whole.h"

enum {
    SAMPLES_SEEN = 200,
    SMALLEST_SIDE = 12, /* Below it, a shift by one pixel changes too much. */
};

/* Sums over channels of samples. Each plane adds a share from 0 to 1 to the last two. */
struct tally {
    double planes;
    double correlation; /* Of neighbouring pixels. */
    double extreme;     /* Pixels in the darkest or the lightest fifth of the plane's range. */
};

static void tally_plane(struct tally *tally, const float *plane, convae_shape shape)
{
    const size_t pixels = shape_pixels(shape);
    float lowest = plane[0];
    float highest = plane[0];
    double mean = 0;
    for (size_t i = 0; i < pixels; i++) {
        lowest = plane[i] < lowest ? plane[i] : lowest;
        highest = plane[i] > highest ? plane[i] : highest;
        mean += plane[i];
    }
    if (!(lowest < highest))
        return;
    mean /= (double)pixels;

    const double range = (double)highest - lowest;
    double variance = 0;
    double covariance = 0;
    size_t extreme = 0;
    for (size_t i = 0; i < pixels; i++) {
        const double right = plane[(i + 1) % pixels];
        const double below = plane[(i + shape.columns) % pixels];
        variance += (plane[i] - mean) * (plane[i] - mean);
        covariance += (plane[i] - mean) * ((right + below) / 2 - mean);
        extreme += plane[i] < lowest + range / 5 || plane[i] > highest - range / 5;
    }
    tally->planes++;
    tally->correlation += covariance / variance;
    tally->extreme += (double)extreme / (double)pixels;
}

static convae_status tally_data(struct tally *tally, const struct ranks *ranks,
                                const convae_dataset *data, convae_tensor *sample)
{
    const size_t total = dataset_info(data).samples;
    const size_t seen = size_min(total, SAMPLES_SEEN);
    const convae_shape shape = sample->shape;
    for (size_t i = 0; i < seen; i++) {
        const size_t index = range_part(total, seen, i).first;
        if (!whole_holds(ranks, data, index))
            continue;
        TRY(convae_dataset_read(data, index, sample, nullptr));
        for (size_t channel = 0; channel < shape.channels; channel++)
            tally_plane(tally, sample->values + channel * shape_pixels(shape), shape);
    }
    return CONVAE_OK;
}

convae_status look_of_data(struct ranks *ranks, const convae_network *network,
                           const convae_dataset *data, enum look *look)
{
    *look = LOOK_FEATURES;
    if (size_min(network->input.rows, network->input.columns) < SMALLEST_SIDE)
        return CONVAE_OK;
    convae_tensor *sample;
    TRY(convae_tensor_new(network->context, 1, &network->input, &sample));
    struct tally tally = {};
    const convae_status status = tally_data(&tally, ranks, data, sample);
    convae_tensor_free(sample);
    TRY(status);

    double margins[] = {tally.correlation - 0.3 * tally.planes,
                        tally.extreme - 0.85 * tally.planes};
    TRY(ranks_sum(ranks, margins, COUNT_OF(margins)));
    if (margins[0] > 0)
        *look = margins[1] > 0 ? LOOK_STROKES : LOOK_SHADED;
    return CONVAE_OK;
}
