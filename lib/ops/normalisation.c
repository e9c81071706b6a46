/* Batch normalisation on rows of several pixels, so that any channel count fills vectors. */
#include "ops/normalisation.h"

#include "kernels/columns.h"
#include "ops/elementwise.h"

#include <string.h>

enum {
    SHORTEST_ROW = 64,
    LONGEST_JOINED_ROW = 512,
    SCRATCH_ROWS = 5,    /* Four tables; or one, and two rows of doubles. */
    PARTIAL_SUMS = 2048, /* The doubles that a survey keeps on the stack. */
};

/* The floats in a row: whole pixels and, unless that gets long, whole cache lines. */
static size_t row_width(size_t channels)
{
    size_t width = channels;
    while ((width < SHORTEST_ROW || width % LINE_FLOATS) && 2 * width <= LONGEST_JOINED_ROW)
        width *= 2;
    return width;
}

static size_t row_stride(size_t channels)
{
    return round_up(row_width(channels), LINE_FLOATS);
}

size_t normalisation_scratch_floats(size_t channels)
{
    return size_mul(SCRATCH_ROWS, row_stride(channels));
}

struct pass {
    const struct normalisation *normalisation;
    const struct kernels *kernels;
    const float *x, *dy;
    struct activation activation;
    float *result;
    size_t parts;
    double *sums; /* Two rows of channels for each part. */
};

/* Fills a row of scratch with a value per channel, over and over. */
static const float *tile(const float *values, size_t channels, float *scratch, size_t row)
{
    float *table = scratch + row * row_stride(channels);
    const size_t width = row_width(channels);
    if (values != table)
        memcpy(table, values, channels * sizeof(float));
    for (size_t filled = channels; filled < width; filled *= 2)
        memcpy(table + filled, table, filled * sizeof(float));
    return table;
}

static size_t row_count(const struct normalisation *normalisation)
{
    const size_t channels = normalisation->channels;
    return divide_up(normalisation->pixels * channels, row_width(channels));
}

static struct range values_of_rows(const struct normalisation *normalisation, struct range rows)
{
    const size_t width = row_width(normalisation->channels);
    const size_t count = normalisation->pixels * normalisation->channels;
    return (struct range){rows.first * width, size_min(rows.end * width, count)};
}

static double cycles(const struct normalisation *normalisation)
{
    return (double)(normalisation->pixels * normalisation->channels) * STREAM_CYCLES;
}

static void sum_part(const struct pass *pass, size_t part, float *scratch)
{
    const struct normalisation *normalisation = pass->normalisation;
    const size_t channels = normalisation->channels;
    const size_t width = row_width(channels);
    const size_t stride = row_stride(channels);
    const struct range values =
        values_of_rows(normalisation, range_part(row_count(normalisation), pass->parts, part));
    double *firsts = memset(scratch + stride, 0, 2 * stride * sizeof(double));
    const struct column_sums columns = {width, firsts, firsts + stride};

    const float *x = pass->x + values.first;
    if (pass->dy)
        pass->kernels->columns->sum_products(&columns,
                                             tile(normalisation->means, channels, scratch, 0), x,
                                             pass->dy + values.first, range_length(values));
    else
        pass->kernels->columns->sum_moments(&columns, x, range_length(values));

    double *sums = pass->sums + part * 2 * channels;
    for (size_t pixel = 0; pixel < width; pixel += channels) {
        for (size_t c = 0; c < channels; c++) {
            sums[c] += columns.firsts[pixel + c];
            sums[channels + c] += columns.seconds[pixel + c];
        }
    }
}

static void sum_parts(const void *pass, struct range parts, float *scratch)
{
    for (size_t part = parts.first; part < parts.end; part++)
        sum_part(pass, part, scratch);
}

/* The shape alone decides the parts, which add up in order, so threads never change the bits. */
static void survey(const struct team *team, const struct normalisation *normalisation,
                   const float *x, const float *dy, double *sums)
{
    double partial[PARTIAL_SUMS];
    const size_t per_part = 2 * normalisation->channels;
    const size_t tasks = team_task_count(row_count(normalisation), cycles(normalisation));
    const size_t parts = size_max(size_min(tasks, PARTIAL_SUMS / per_part), 1);
    const struct pass pass = {
        .normalisation = normalisation,
        .kernels = team->kernels,
        .x = x,
        .dy = dy,
        .parts = parts,
        .sums = parts == 1 ? sums : memset(partial, 0, parts * per_part * sizeof(double)),
    };
    team_run(team, parts, cycles(normalisation), sum_parts, &pass);
    for (size_t part = 0; parts > 1 && part < parts; part++) {
        for (size_t i = 0; i < per_part; i++)
            sums[i] += partial[part * per_part + i];
    }
}

void normalisation_sum_moments(const struct team *team, const struct normalisation *normalisation,
                               const float *x, double *sums)
{
    survey(team, normalisation, x, nullptr, sums);
}

void normalisation_sum_gradients(const struct team *team, const struct normalisation *normalisation,
                                 const float *x, const float *dy, double *sums)
{
    survey(team, normalisation, x, dy, sums);
}

static const float *tile_scales(const struct pass *pass, float *scratch)
{
    const struct normalisation *normalisation = pass->normalisation;
    pass->kernels->columns->find_scales(normalisation->weights, normalisation->variances,
                                        normalisation->epsilon, normalisation->channels, scratch);
    return tile(scratch, normalisation->channels, scratch, 0);
}

static void forward_rows(const void *state, struct range rows, float *scratch)
{
    const struct pass *pass = state;
    const struct normalisation *normalisation = pass->normalisation;
    const size_t channels = normalisation->channels;
    const struct column_lines lines = {
        .width = row_width(channels),
        .slopes = tile_scales(pass, scratch),
        .centres = tile(normalisation->means, channels, scratch, 1),
        .intercepts = tile(normalisation->biases, channels, scratch, 2),
    };
    const struct range values = values_of_rows(normalisation, rows);
    pass->kernels->columns->apply(&lines, pass->x + values.first, range_length(values),
                                  pass->activation, pass->result + values.first);
}

void normalisation_forward(const struct team *team, const struct normalisation *normalisation,
                           const float *x, struct activation activation, float *y)
{
    const struct pass pass = {.normalisation = normalisation,
                              .kernels = team->kernels,
                              .x = x,
                              .activation = activation,
                              .result = y};
    team_run(team, row_count(normalisation), cycles(normalisation), forward_rows, &pass);
}

static void backward_rows(const void *state, struct range rows, float *scratch)
{
    const struct pass *pass = state;
    const struct normalisation *normalisation = pass->normalisation;
    const size_t channels = normalisation->channels;
    struct column_lines lines = {.width = row_width(channels)};
    if (normalisation->slopes) {
        lines.centres = tile(normalisation->means, channels, scratch, 1);
        lines.slopes = tile(normalisation->slopes, channels, scratch, 2);
        lines.intercepts = tile(normalisation->intercepts, channels, scratch, 3);
    }
    const struct range values = values_of_rows(normalisation, rows);
    pass->kernels->columns->scale_and_add(&lines, pass->x + values.first,
                                          tile_scales(pass, scratch), pass->dy + values.first,
                                          range_length(values), pass->result + values.first);
}

void normalisation_backward(const struct team *team, const struct normalisation *normalisation,
                            const float *x, const float *dy, float *dx)
{
    const struct pass pass = {
        .normalisation = normalisation, .kernels = team->kernels, .x = x, .dy = dy, .result = dx};
    team_run(team, row_count(normalisation), cycles(normalisation), backward_rows, &pass);
}
