/* Holding samples out of training, evenly over the classes. */
#include "train/split.h"

#include "core/memory.h"
#include "data/dataset.h"
#include "train/objective.h"

static size_t class_of(const convae_dataset *data, size_t classes, size_t sample)
{
    return classes > 0 ? (size_t)dataset_label(data, sample) : 0;
}

/* Lists the samples class by class, and leaves where each class ends in the zeroed `ends`. */
static void sort_by_class(const convae_dataset *data, size_t classes, uint32_t *ends,
                          uint32_t *sorted)
{
    const size_t total = dataset_info(data).samples;
    for (size_t sample = 0; sample < total; sample++)
        ends[class_of(data, classes, sample) + 1]++;
    for (size_t label = 1; label < classes; label++)
        ends[label] += ends[label - 1];
    for (size_t sample = 0; sample < total; sample++)
        sorted[ends[class_of(data, classes, sample)]++] = (uint32_t)sample;
}

/* Moves samples at even steps through the shuffled classes to `held`, and closes up the rest. */
static size_t draw(struct split_request request, const uint32_t *ends, uint32_t *sorted,
                   size_t total, uint32_t *held)
{
    struct random random = {request.seed};
    size_t count = 0;
    size_t at = 0;
    for (const uint32_t *end = ends; at < total; end++) {
        const size_t first = at;
        random_shuffle(&random, sorted + first, *end - first);
        for (; at < *end; at++) {
            if (at > first && count < (at + 1) * request.held_out / total)
                held[count++] = sorted[at];
            else
                sorted[at - count] = sorted[at];
        }
    }
    return count;
}

convae_status split_data(const convae_context *context, const convae_dataset *data,
                         struct split_request request, struct split *split)
{
    const size_t total = dataset_info(data).samples;
    uint32_t *sorted =
        memory_new(context, total + request.held_out + request.classes + 2, sizeof *sorted);
    if (!sorted)
        return CONVAE_ERROR_MEMORY;
    uint32_t *held = sorted + total;
    uint32_t *ends = held + request.held_out;
    sort_by_class(data, request.classes, ends, sorted);
    const size_t count = draw(request, ends, sorted, total, held);

    convae_status status = dataset_select(data, sorted, total - count, &split->training);
    if (status == CONVAE_OK && count > 0)
        status = dataset_select(data, held, count, &split->held_out);
    memory_free(context, sorted);
    return status;
}

void split_release(struct split *split)
{
    convae_dataset_free(split->training);
    convae_dataset_free(split->held_out);
    *split = (struct split){};
}

size_t split_held(const struct split *split)
{
    return split->held_out ? dataset_info(split->held_out).samples : 0;
}

double split_validation_overhead(const struct split *split)
{
    /* Predicting a sample takes about a third as long as training on it. */
    return 1 + (double)split_held(split) / 3 / (double)dataset_info(split->training).samples;
}

convae_status select_evenly(const convae_context *context, const convae_dataset *data, size_t most,
                            convae_dataset **selected)
{
    const size_t total = dataset_info(data).samples;
    const size_t count = size_min(total, most);
    uint32_t *samples = memory_new_raw(context, count, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        samples[i] = (uint32_t)range_part(total, count, i).first;
    const convae_status status = dataset_select(data, samples, count, selected);
    memory_free(context, samples);
    return status;
}
