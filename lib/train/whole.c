/* The whole set lists the share's stores twice, and a stand-in points into the second list. */
#include "train/whole.h"

#include "core/memory.h"
#include "data/handle.h"
#include "train/digest.h"

#include <math.h>

/* The share of a rank's labels that may be out of proportion, beyond what chance explains. */
constexpr double MOST_SKEW = 0.2;

struct census {
    struct ranks *ranks;
    const convae_dataset *share;
    double *lengths; /* Of each rank's share. */
    size_t total;

    /* For each sample of the whole: its label, and its place in the share joined to itself. */
    float *labels;
    uint32_t *places;
};

static void place_own_samples(const struct census *census)
{
    const convae_dataset *share = census->share;
    size_t at = 0;
    for (size_t turn = 0; at < census->total; turn++) {
        for (size_t rank = 0; rank < census->ranks->count; rank++) {
            if ((double)turn >= census->lengths[rank])
                continue;
            const bool is_own = rank == census->ranks->own;
            census->labels[at] = is_own ? (float)share->labels[turn] : 0;
            census->places[at++] = (uint32_t)(is_own ? turn : share->count);
        }
    }
}

static convae_status take_census(struct census *census)
{
    struct ranks *ranks = census->ranks;
    TRY(ranks_gather(ranks, &(double){(double)census->share->count}, 1, &census->lengths));
    for (size_t rank = 0; rank < ranks->count; rank++)
        census->total += (size_t)census->lengths[rank];
    TRY(check_sample_count(census->total));
    census->labels = memory_new_raw(ranks->context, census->total, sizeof *census->labels);
    census->places = memory_new_raw(ranks->context, census->total, sizeof *census->places);
    if (!census->labels || !census->places)
        return CONVAE_ERROR_MEMORY;
    place_own_samples(census);
    return ranks_sum_floats(ranks, census->labels, census->total);
}

static convae_status assemble(const struct census *census, convae_dataset **whole)
{
    convae_dataset *twice;
    TRY(convae_dataset_join(census->share, census->share, &twice));
    const convae_status status = dataset_select(twice, census->places, census->total, whole);
    convae_dataset_free(twice);
    for (size_t i = 0; status == CONVAE_OK && i < census->total; i++)
        (*whole)->labels[i] = (int32_t)census->labels[i];
    return status;
}

convae_status whole_from_shares(struct ranks *ranks, const convae_dataset *share,
                                convae_dataset **whole)
{
    if (ranks->count == 1)
        return dataset_select(share, nullptr, share->count, whole);
    TRY(ranks_check_same(ranks, share->targets.store_count > 0, "whether their data has targets"));
    TRY(ranks_check_same(ranks, digest_texts(0, share->class_names, share->class_name_count),
                         "their data's classes"));
    struct census census = {.ranks = ranks, .share = share};
    convae_status status = take_census(&census);
    if (status == CONVAE_OK)
        status = assemble(&census, whole);
    memory_free(ranks->context, census.lengths);
    memory_free(ranks->context, census.labels);
    memory_free(ranks->context, census.places);
    return status;
}

static bool is_own(const convae_dataset *data, size_t sample)
{
    return data->inputs.addresses[sample].store < data->inputs.store_count / 2;
}

bool whole_holds(const struct ranks *ranks, const convae_dataset *data, size_t sample)
{
    return ranks->count == 1 || is_own(data, sample);
}

convae_status whole_select_own(const struct ranks *ranks, const convae_dataset *data,
                               convae_dataset **own)
{
    return ranks->count == 1 ? dataset_select(data, nullptr, data->count, own)
                             : dataset_filter(data, is_own, own);
}

convae_status whole_check_mix(const struct ranks *ranks, const convae_dataset *data, size_t classes)
{
    double own = 0;
    for (size_t sample = 0; sample < data->count; sample++)
        own += whole_holds(ranks, data, sample);
    if (own == 0 || ranks->count == 1)
        return CONVAE_OK;
    double *excess = memory_new(ranks->context, classes, sizeof *excess);
    if (!excess)
        return CONVAE_ERROR_MEMORY;
    for (size_t sample = 0; sample < data->count; sample++)
        excess[data->labels[sample]] += is_own(data, sample) / own - 1 / (double)data->count;
    double skew = 0;
    for (size_t label = 0; label < classes; label++)
        skew += fmax(excess[label], 0);
    memory_free(ranks->context, excess);
    if (skew > MOST_SKEW + sqrt((double)classes / own))
        return FAIL(
            CONVAE_ERROR_ARGUMENT,
            "batchnorm needs the same mix of classes on each rank, but %.0f%% of rank %zu's "
            "labels are out of proportion: shuffle the samples before they are shared out",
            100 * skew, ranks->own);
    return CONVAE_OK;
}
