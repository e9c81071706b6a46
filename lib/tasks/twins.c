/* A held-out image whose twin is trained on would seem more familiar than any new one can. */
#include "tasks/twins.h"

#include "core/error.h"
#include "core/memory.h"
#include "data/convert.h"
#include "train/digest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    SIDE = 8,
    FEATURES = (SIDE - 1) * (SIDE - 1),
    LARGEST_GROUP = 12,
    /* The whole search costs no more than so many passes over the images. */
    MOST_PASSES = 2000,
};

/* The correlation of fingerprints above which two images are twins. */
constexpr float ALIKE = 0.7F;
/* This share of an image's mean keeps the logarithm of black finite. */
constexpr float GLOW = 0.05F;

struct fingerprint {
    float features[FEATURES];
    bool is_held;
};

/* A place in the queue for being held out. */
struct lot {
    uint32_t digest, sample;
};

static int compare_lots(const void *a, const void *b)
{
    const struct lot *first = a, *second = b;
    if (first->digest != second->digest)
        return first->digest < second->digest ? -1 : 1;
    return (first->sample > second->sample) - (first->sample < second->sample);
}

/* How a thumbnail's logarithm twists, which neither exposure nor light from one side changes. */
static convae_status take_fingerprint(const convae_context *context, struct sample image,
                                      float *features)
{
    struct sample small;
    TRY(image_fit(context, image, (convae_shape){1, SIDE, SIDE}, CONVAE_TYPE_FLOAT32, &small));
    const float *values = small.values;
    float logs[SIDE * SIDE], mean = FLT_MIN;
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        mean += fabsf(values[i]) / (SIDE * SIDE);
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        logs[i] = logf(fabsf(values[i]) / mean + GLOW);
    memory_free(context, (void *)small.values);
    for (size_t i = 0; i < FEATURES; i++) {
        const float *at = logs + i / (SIDE - 1) * SIDE + i % (SIDE - 1);
        features[i] = at[0] - at[1] - at[SIDE] + at[SIDE + 1];
    }
    return CONVAE_OK;
}

static float likeness(const struct fingerprint *a, const struct fingerprint *b)
{
    float sum = 0;
    for (size_t i = 0; i < FEATURES; i++)
        sum += a->features[i] * b->features[i];
    return sum;
}

/* Leaves what sets each image apart from the rest, at a length of one. */
static void standardise(struct fingerprint *prints, size_t count)
{
    for (size_t i = 0; i < FEATURES; i++) {
        double sum = 0;
        for (size_t sample = 0; sample < count; sample++)
            sum += prints[sample].features[i];
        for (size_t sample = 0; sample < count; sample++)
            prints[sample].features[i] -= (float)(sum / (double)count);
    }
    for (struct fingerprint *print = prints; print < prints + count; print++) {
        const float length = sqrtf(likeness(print, print)) + 1e-9F;
        for (size_t i = 0; i < FEATURES; i++)
            print->features[i] /= length;
    }
}

/* All images, or as many as can be afforded around the sample, where its twins most likely are. */
static struct range where_to_search(size_t count, size_t wanted, size_t sample)
{
    const size_t length = size_min(count, MOST_PASSES * count / wanted);
    const size_t first = size_min(sample - size_min(sample, length / 2), count - length);
    return (struct range){first, first + length};
}

/* More than `most` alike are a kind of part, which training must see too. Gives the number held. */
static size_t hold_with_twins(struct fingerprint *prints, struct range searched, size_t sample,
                              size_t most)
{
    prints[sample].is_held = true;
    size_t twins[LARGEST_GROUP], found = 0;
    for (size_t other = searched.first; other < searched.end && found < most; other++) {
        if (!prints[other].is_held && likeness(&prints[other], &prints[sample]) > ALIKE)
            twins[found++] = other;
    }
    if (found == most)
        return 1;
    for (size_t i = 0; i < found; i++)
        prints[twins[i]].is_held = true;
    return 1 + found;
}

static convae_status select_side(const convae_dataset *data, const struct fingerprint *prints,
                                 bool is_held, convae_dataset **selected)
{
    uint32_t *samples = memory_new_raw(data->context, data->count, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    size_t count = 0;
    for (uint32_t sample = 0; sample < data->count; sample++) {
        if (prints[sample].is_held == is_held)
            samples[count++] = sample;
    }
    const convae_status status =
        count > 0 ? dataset_select(data, samples, count, selected) : CONVAE_OK;
    memory_free(data->context, samples);
    return status;
}

static convae_status part(const convae_dataset *data, size_t wanted, struct fingerprint *prints,
                          struct lot *order, struct split *split)
{
    for (uint32_t sample = 0; sample < data->count; sample++) {
        struct sample image;
        TRY(dataset_image(data, sample, &image));
        TRY(take_fingerprint(data->context, image, prints[sample].features));
        order[sample] = (struct lot){digest_bytes(0, image.values, sample_bytes(image)), sample};
    }
    standardise(prints, data->count);
    qsort(order, data->count, sizeof *order, compare_lots);
    const size_t most = size_min(size_min(wanted, data->count - wanted) / 2, LARGEST_GROUP);
    for (size_t i = 0, held = 0; held < wanted; i++) {
        const size_t sample = order[i].sample;
        if (!prints[sample].is_held)
            held +=
                hold_with_twins(prints, where_to_search(data->count, wanted, sample), sample, most);
    }
    TRY(select_side(data, prints, false, &split->training));
    return select_side(data, prints, true, &split->held_out);
}

convae_status split_with_twins(const convae_dataset *data, size_t held_out, struct split *split)
{
    struct fingerprint *prints = memory_new(data->context, data->count, sizeof *prints);
    struct lot *order = memory_new_raw(data->context, data->count, sizeof *order);
    const convae_status status =
        prints && order ? part(data, size_min(held_out, data->count - 1), prints, order, split)
                        : CONVAE_ERROR_MEMORY;
    memory_free(data->context, prints);
    memory_free(data->context, order);
    return status;
}
