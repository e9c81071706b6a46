/* Distortions beyond a feed's. They work on preprocessed values, whose mean is 0 and spread 1. */
#include "tasks/guise.h"

#include <math.h>

enum {
    KNOTS = 5 /* Along each side of the elastic grid. */
};

struct guise guise_for(enum look look, bool mirrors, float strength)
{
    const bool strokes = look == LOOK_STROKES;
    struct guise guise = {.movement = {.shift = 0.06F + 0.05F * strength, .mirrors = mirrors}};
    if (look == LOOK_FEATURES)
        return (struct guise){.movement.mirrors = mirrors, .blank = 0.4F * strength};
    guise.movement.rotation = (strokes ? 0.35F : 0.15F) * strength * strength;
    guise.movement.scale = 0.2F * strength;
    guise.movement.squeeze = 0.1F * strength;
    guise.movement.shear = 0.25F * strength * strength;
    guise.bend = strokes ? 0.08F * strength : 0;
    guise.light = strokes ? 0 : 0.6F * strength;
    guise.blank = (strokes ? 0.35F : 0.55F) * strength;
    return guise;
}

size_t guise_scratch(const struct feed *feed)
{
    return round_up(shape_values(feed->network->input), LINE_FLOATS) + feed_scratch(feed);
}

/* A place between two whole numbers below `count`. */
struct between {
    size_t first;
    float share;
};

static struct between between(float place, size_t count)
{
    const float last = (float)(count - 1);
    const float inside = place > 0 ? (place < last ? place : last) : 0;
    const size_t first = size_min((size_t)inside, count - 2);
    return (struct between){first, inside - (float)first};
}

static float interpolate(const float *values, size_t step, size_t stride, struct between row,
                         struct between column)
{
    const float *top = values + row.first * stride + column.first * step, *bottom = top + stride;
    const float above = top[0] + column.share * (top[step] - top[0]);
    const float below = bottom[0] + column.share * (bottom[step] - bottom[0]);
    return above + row.share * (below - above);
}

static void bend(struct random *random, float share, convae_shape shape, const float *from,
                 float *to)
{
    float down[KNOTS * KNOTS], across[KNOTS * KNOTS];
    for (size_t i = 0; i < COUNT_OF(down); i++) {
        down[i] = random_between(random, -share, share) * (float)shape.rows;
        across[i] = random_between(random, -share, share) * (float)shape.columns;
    }
    const size_t channels = shape.channels;
    const float per_row = (KNOTS - 1.0F) / (float)(shape.rows - 1);
    const float per_column = (KNOTS - 1.0F) / (float)(shape.columns - 1);
    for (size_t y = 0; y < shape.rows; y++) {
        const struct between knot_row = between((float)y * per_row, KNOTS);
        for (size_t x = 0; x < shape.columns; x++) {
            const struct between knot = between((float)x * per_column, KNOTS);
            const struct between row =
                between((float)y + interpolate(down, 1, KNOTS, knot_row, knot), shape.rows);
            const struct between column =
                between((float)x + interpolate(across, 1, KNOTS, knot_row, knot), shape.columns);
            for (size_t channel = 0; channel < channels; channel++)
                *to++ =
                    interpolate(from + channel, channels, channels * shape.columns, row, column);
        }
    }
}

/* Hues stay, as they are often what tells classes apart. */
static void relight(struct random *random, float most, convae_shape shape, float *values)
{
    const float brightness = random_between(random, -most, most);
    const float contrast = expf(random_between(random, -most, most));
    const float saturation = contrast * (1 + random_between(random, -most, most));
    const size_t channels = shape.channels;
    for (const float *end = values + shape_values(shape); values < end; values += channels) {
        float grey = 0;
        for (size_t channel = 0; channel < channels; channel++)
            grey += values[channel] / (float)channels;
        for (size_t channel = 0; channel < channels; channel++)
            values[channel] = brightness + contrast * grey + saturation * (values[channel] - grey);
    }
}

static struct range draw_stretch(struct random *random, float share, size_t length)
{
    const size_t size = (size_t)(share * (float)length);
    const size_t end = random_below(random, length) + (size + 1) / 2;
    return (struct range){end - size_min(size, end), size_min(end, length)};
}

static void blank_square(struct random *random, float most, convae_shape shape, float *values)
{
    const float share = random_between(random, most / 2, most);
    const struct range rows = draw_stretch(random, share, shape.rows);
    const struct range columns = draw_stretch(random, share, shape.columns);
    for (size_t row = rows.first; row < rows.end; row++) {
        float *line = values + row * shape.columns * shape.channels;
        for (size_t i = columns.first * shape.channels; i < columns.end * shape.channels; i++)
            line[i] = 0;
    }
}

void guise_load(const struct guise *guise, const struct feed *feed, const struct slice *slice,
                size_t place, float *input)
{
    const convae_shape shape = feed->network->input;
    struct feed moving = *feed;
    struct random random = {random_derive(~feed->seed, place)};
    const bool is_plain = random_between(&random, 0, 1) < guise->plain;
    const bool bends = !is_plain && guise->bend > 0 && random_below(&random, 2);
    moving.distortion = guise->movement;
    if (is_plain)
        moving.distortion =
            (struct distortion){guise->movement.shift, .mirrors = guise->movement.mirrors};
    float *unbent = slice->scratch;
    const struct slice one = {place, 1, slice->kernels,
                              unbent + round_up(shape_values(shape), LINE_FLOATS)};
    feed_load(&moving, &one, bends ? unbent : input);
    if (bends)
        bend(&random, guise->bend, shape, unbent, input);
    if (guise->light > 0)
        relight(&random, guise->light, shape, input);
    if (guise->blank > 0)
        blank_square(&random, guise->blank, shape, input);
}
