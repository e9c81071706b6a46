/*
 * Each feature here changes its sign in a mirror. So its mean is near zero over any class whose
 * mirror images are as likely as its own.
 */
#include "tasks/mirror.h"

#include "core/error.h"
#include "core/memory.h"
#include "data/handle.h"
#include "tensor/tensor.h"

#include <math.h>

enum {
    GRID = 4,
    /* For each cell in the left half of a grid, against its twin: brightness, and slant. */
    PLACED_FEATURES = GRID * GRID,
    /* Wherever a shape lies: its slant, and three measures of which way its edges face. */
    FREE_FEATURES = 4,
    FEATURES = PLACED_FEATURES + FREE_FEATURES,
    LEAST_SAMPLES = 4,
    MOST_SAMPLES = 200, /* Of each class. */
};

struct tally {
    size_t samples;
    double sums[FEATURES], squares[FEATURES];
};

static void add_plane(const float *plane, convae_shape shape, double features[FEATURES])
{
    const size_t columns = shape.columns;
    double *free_features = features + PLACED_FEATURES;
    for (size_t row = 1; row + 1 < shape.rows; row++) {
        for (size_t column = 1; column + 1 < columns; column++) {
            const float *at = plane + row * columns + column;
            const double across = at[1] - at[-1], down = at[columns] - *(at - columns);
            const size_t from_edge = size_min(column, columns - 1 - column);
            const double side = (2 * column + 1 < columns) - (2 * column + 1 > columns);
            double *cell =
                features + row * GRID / shape.rows * GRID + from_edge * GRID / columns * 2;
            cell[0] += side * *at;
            cell[1] += across * down;
            free_features[0] += across * down;
            free_features[1] += across * across * across;
            free_features[2] += across * down * down;
            free_features[3] += across * fabs(across) / (fabs(down) + fabs(across) + 1e-3);
        }
    }
}

static void add_sample(const convae_tensor *sample, struct tally *tally)
{
    double features[FEATURES] = {};
    for (size_t channel = 0; channel < sample->shape.channels; channel++)
        add_plane(sample->values + channel * shape_pixels(sample->shape), sample->shape, features);
    for (size_t i = 0; i < FEATURES; i++) {
        tally->sums[i] += features[i];
        tally->squares[i] += features[i] * features[i];
    }
    tally->samples++;
}

/* The share of a feature's mean square that its mean accounts for, less what chance would give. */
static double lean(const struct tally *tally, size_t feature)
{
    const double sum = tally->sums[feature], squares = tally->squares[feature];
    return squares > 1e-12 ? (sum * sum - squares) / (squares * (double)(tally->samples - 1)) : 0;
}

/* Few samples lean far by chance, so the bounds widen with them. */
static bool is_lopsided(const struct tally *tally)
{
    const double chance = 1 / (double)tally->samples;
    double placed = 0, strongest = 0;
    for (size_t i = 0; i < PLACED_FEATURES; i++)
        placed += lean(tally, i) / PLACED_FEATURES;
    for (size_t i = PLACED_FEATURES; i < FEATURES; i++)
        strongest = fmax(strongest, lean(tally, i));
    return placed > 0.05 + 1.5 * chance || strongest > fmin(0.1 + 6 * chance, 0.9);
}

static convae_status tally_classes(const convae_dataset *data, convae_tensor *sample,
                                   struct tally *tallies)
{
    for (size_t i = 0; i < data->count; i++) {
        if (data->labels[i] < 0 || tallies[data->labels[i]].samples == MOST_SAMPLES)
            continue;
        TRY(convae_dataset_read(data, i, sample, nullptr));
        add_sample(sample, &tallies[data->labels[i]]);
    }
    return CONVAE_OK;
}

convae_status mirroring_is_safe(const convae_dataset *data, convae_shape shape, bool *is_safe)
{
    const size_t classes = dataset_classes(data);
    convae_tensor *sample;
    TRY(convae_tensor_new(data->context, 1, &shape, &sample));
    struct tally *tallies = memory_new(data->context, classes, sizeof *tallies);
    const convae_status status =
        tallies ? tally_classes(data, sample, tallies) : CONVAE_ERROR_MEMORY;
    size_t judged = 0, unjudged = 0, lopsided = 0;
    for (size_t i = 0; status == CONVAE_OK && i < classes; i++) {
        const bool has_enough = tallies[i].samples >= LEAST_SAMPLES;
        judged += has_enough;
        unjudged += !has_enough && tallies[i].samples > 0;
        lopsided += has_enough && is_lopsided(&tallies[i]);
    }
    *is_safe = lopsided == 0 && judged > unjudged;
    memory_free(data->context, tallies);
    convae_tensor_free(sample);
    return status;
}
