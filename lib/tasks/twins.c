/* A held-out image whose twin is trained on would seem more familiar than any new one can. */
#include "tasks/twins.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "data/convert.h"

#include <math.h>

enum {
    SIDE = 8,
    FEATURES = (SIDE - 1) * (SIDE - 1),
    LARGEST_GROUP = 12,
    /* The whole search costs no more than so many passes over the images. */
    MOST_PASSES = 2000,
};

/* The correlation of fingerprints above which two images are twins. */
constexpr float ALIKE = 0.7F;
/* Keeps the logarithm of black finite. */
constexpr float GLOW = 0.02F;

struct fingerprint {
    float features[FEATURES];
    bool is_held;
};

/* How a thumbnail's logarithm twists, which neither exposure nor light from one side changes. */
static convae_status take_fingerprint(const convae_dataset *data, size_t sample, float *features)
{
    struct sample image, small;
    TRY(dataset_image(data, sample, &image));
    TRY(image_fit(data->context, image, (convae_shape){1, SIDE, SIDE}, CONVAE_TYPE_FLOAT32,
                  &small));
    float logs[SIDE * SIDE];
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        logs[i] = logf(fabsf(((const float *)small.values)[i]) + GLOW);
    memory_free(data->context, (void *)small.values);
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
                                 bool is_held, uint32_t *samples, convae_dataset **selected)
{
    size_t count = 0;
    for (uint32_t sample = 0; sample < data->count; sample++) {
        if (prints[sample].is_held == is_held)
            samples[count++] = sample;
    }
    return count > 0 ? dataset_select(data, samples, count, selected) : CONVAE_OK;
}

static convae_status part(const convae_dataset *data, size_t wanted, uint64_t seed,
                          struct fingerprint *prints, uint32_t *order, struct split *split)
{
    for (uint32_t sample = 0; sample < data->count; sample++) {
        TRY(take_fingerprint(data, sample, prints[sample].features));
        order[sample] = sample;
    }
    standardise(prints, data->count);
    random_shuffle(&(struct random){seed}, order, data->count);
    const size_t most = size_min(size_min(wanted, data->count - wanted) / 2, LARGEST_GROUP);
    for (size_t i = 0, held = 0; held < wanted; i++) {
        const struct range searched = where_to_search(data->count, wanted, order[i]);
        if (!prints[order[i]].is_held)
            held += hold_with_twins(prints, searched, order[i], most);
    }
    TRY(select_side(data, prints, false, order, &split->training));
    return select_side(data, prints, true, order, &split->held_out);
}

convae_status split_with_twins(const convae_dataset *data, size_t held_out, uint64_t seed,
                               struct split *split)
{
    struct fingerprint *prints = memory_new(data->context, data->count, sizeof *prints);
    uint32_t *order = memory_new_raw(data->context, data->count, sizeof *order);
    const convae_status status = prints && order ? part(data, size_min(held_out, data->count - 1),
                                                        seed, prints, order, split)
                                                 : CONVAE_ERROR_MEMORY;
    memory_free(data->context, prints);
    memory_free(data->context, order);
    return status;
}
