/* Resampling, pixel by pixel, with the channels innermost. */
#include "ops/resampling.h"

#include <string.h>

struct job {
    const struct resampling *resampling;
    bool squared;
    const float *from;
    float *to;
};

/* The up to four pixels that make one. */
struct blend {
    size_t count, offsets[4];
    float shares[4];
};

static inline struct blend blend_of(convae_shape from, struct tap row, struct tap column)
{
    struct blend blend = {};
    if (row.outside || column.outside)
        return blend;
    for (size_t down = 0; down <= (row.share > 0); down++) {
        for (size_t across = 0; across <= (column.share > 0); across++) {
            const size_t pixel = (row.first + down) * from.columns + column.first + across;
            blend.offsets[blend.count] = pixel * from.channels;
            blend.shares[blend.count++] =
                (down ? row.share : 1 - row.share) * (across ? column.share : 1 - column.share);
        }
    }
    return blend;
}

static inline void add_share(const float *restrict from, float share, size_t count,
                             float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] += share * from[i];
}

static void forward_rows(const void *state, struct range rows, [[maybe_unused]] float *scratch)
{
    const struct job *job = state;
    const struct resampling *resampling = job->resampling;
    const convae_shape to = resampling->to;
    float *y = job->to + rows.first * to.columns * to.channels;
    for (size_t row = rows.first; row < rows.end; row++) {
        const float *x = job->from + row / to.rows * shape_values(resampling->from);
        const struct tap down = resampling->rows[row % to.rows];
        for (size_t column = 0; column < to.columns; column++, y += to.channels) {
            const struct blend blend =
                blend_of(resampling->from, down, resampling->columns[column]);
            for (size_t c = 0; c < to.channels; c++)
                y[c] = blend.count ? blend.shares[0] * x[blend.offsets[0] + c] : resampling->fill;
            for (size_t i = 1; i < blend.count; i++)
                add_share(x + blend.offsets[i], blend.shares[i], to.channels, y);
        }
    }
}

static void backward_sample(const struct job *job, const float *dy, float *dx)
{
    const struct resampling *resampling = job->resampling;
    const convae_shape to = resampling->to;
    memset(dx, 0, shape_values(resampling->from) * sizeof *dx);
    for (size_t row = 0; row < to.rows; row++) {
        for (size_t column = 0; column < to.columns; column++, dy += to.channels) {
            const struct blend blend =
                blend_of(resampling->from, resampling->rows[row], resampling->columns[column]);
            for (size_t i = 0; i < blend.count; i++)
                add_share(dy, blend.shares[i] * (job->squared ? blend.shares[i] : 1), to.channels,
                          dx + blend.offsets[i]);
        }
    }
}

static void backward_samples(const void *state, struct range samples,
                             [[maybe_unused]] float *scratch)
{
    const struct job *job = state;
    for (size_t i = samples.first; i < samples.end; i++)
        backward_sample(job, job->from + i * shape_values(job->resampling->to),
                        job->to + i * shape_values(job->resampling->from));
}

static double cycles(const struct resampling *resampling, size_t samples)
{
    return (double)(samples * shape_pixels(resampling->to)) * (10 + resampling->to.channels / 2.0);
}

void resample_forward(const struct team *team, const struct resampling *resampling, size_t samples,
                      const float *x, float *y)
{
    const struct job job = {resampling, false, x, y};
    team_run(team, samples * resampling->to.rows, cycles(resampling, samples), forward_rows, &job);
}

void resample_backward(const struct team *team, const struct resampling *resampling, size_t samples,
                       bool squared, const float *dy, float *dx)
{
    const struct job job = {resampling, squared, dy, dx};
    team_run(team, samples, cycles(resampling, samples), backward_samples, &job);
}
