/* Pooling and its transposes. */
#include "ops/pooling.h"

#include "kernels/layout.h"
#include "kernels/pooling.h"

#include <math.h>
#include <string.h>

struct pooling;

/* A row of windows, and where it starts in the image and in the maps. */
struct placed_row {
    struct pool_row row;
    size_t in_image, in_maps;
};

struct pooling {
    const struct kernels *kernels;
    const struct window *window;
    void (*run_row)(const struct pooling *pooling, const struct placed_row *placed);
    const float *image, *maps, *scales, *bias;
    const int32_t *winners;
    float *maps_out, *image_out, *totals;
    int32_t *winners_out;
    struct activation activation;
    bool adds; /* The windows overlap or leave gaps, so image_out is zeroed and added to. */
};

static void for_each_row(const struct pooling *pooling, struct range rows)
{
    const struct window *window = pooling->window;
    const size_t channels = window->image.channels;
    const size_t row_stride = window->image.columns * channels;
    struct placed_row placed = {{
                                    .columns = window->image.columns,
                                    .across = window->across,
                                    .windows = window->maps.columns,
                                    .channels = channels,
                                    .image_step = channels,
                                    .row_stride = row_stride,
                                    .maps_step = channels,
                                    .row_pixels = (int32_t)window->image.columns,
                                },
                                0,
                                0};
    size_t sample = rows.first / window->maps.rows;
    size_t position = rows.first % window->maps.rows;
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct range reach = axis_reach(window->down, position, window->image.rows);
        placed.row.rows = range_length(reach);
        placed.row.first_pixel = (int32_t)(reach.first * window->image.columns);
        placed.in_image = (sample * window->image.rows + reach.first) * row_stride;
        placed.in_maps = row * window->maps.columns * channels;
        pooling->run_row(pooling, &placed);
        if (++position == window->maps.rows) {
            position = 0;
            sample++;
        }
    }
}

static void run_rows(const void *state, struct range rows, [[maybe_unused]] float *scratch)
{
    const struct pooling *pooling = state;
    for_each_row(pooling, rows);
    if (pooling->maps_out) {
        const size_t length =
            (size_t)pooling->window->maps.columns * pooling->window->maps.channels;
        float *maps = pooling->maps_out + rows.first * length;
        pooling->kernels->activation->forward(pooling->activation, maps,
                                              range_length(rows) * length, maps);
    }
}

static void run_samples(const void *state, struct range samples, [[maybe_unused]] float *scratch)
{
    const struct pooling *pooling = state;
    const size_t values = shape_values(pooling->window->image);
    const size_t rows = pooling->window->maps.rows;
    for (size_t sample = samples.first; sample < samples.end; sample++) {
        memset(pooling->image_out + sample * values, 0, values * sizeof(float));
        for_each_row(pooling, (struct range){sample * rows, (sample + 1) * rows});
    }
}

static bool covers_image_once(const struct window *window)
{
    return window_is_tiling(window) &&
           shape_pixels(window->maps) * window_area(window) == shape_pixels(window->image);
}

static void run(const struct team *team, const struct window *window, size_t samples,
                struct pooling pooling)
{
    const size_t vectors = divide_up(window->maps.channels, team->kernels->lanes);
    const double cycles = 2.0 * (double)(samples * shape_pixels(window->maps) * vectors) *
                          (double)window_area(window);
    pooling.kernels = team->kernels;
    pooling.window = window;
    pooling.adds = pooling.image_out && !covers_image_once(window);
    if (pooling.adds)
        team_run(team, samples, cycles, run_samples, &pooling);
    else
        team_run(team, samples * window->maps.rows, cycles, run_rows, &pooling);
}

/* Where an activation is flat below zero, all negative values tie, and the first of them wins. */
float maxpool_floor(struct activation activation)
{
    const bool flat = activation.function == ACTIVATION_RELU ||
                      (activation.function == ACTIVATION_LEAKY && activation.slope == 0);
    return flat ? 0 : -INFINITY;
}

static void find_maxima(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->find_maxima(
        &placed->row, pooling->image + placed->in_image, maxpool_floor(pooling->activation),
        pooling->maps_out + placed->in_maps,
        pooling->winners_out ? pooling->winners_out + placed->in_maps : nullptr);
}

void maxpool_forward(const struct team *team, const struct window *window, size_t samples,
                     const float *image, struct activation activation, float *maps,
                     int32_t *winners)
{
    run(team, window, samples,
        (struct pooling){.run_row = find_maxima,
                         .image = image,
                         .activation = activation,
                         .maps_out = maps,
                         .winners_out = winners});
}

static void spread(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->spread(&placed->row, pooling->maps + placed->in_maps,
                                      pooling->winners + placed->in_maps, pooling->adds,
                                      pooling->image_out + placed->in_image);
}

void spread_to_winners(const struct team *team, const struct window *window, size_t samples,
                       const float *maps, const int32_t *winners, float *image)
{
    run(team, window, samples,
        (struct pooling){.run_row = spread, .maps = maps, .winners = winners, .image_out = image});
}

static void collect(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->collect(&placed->row, pooling->image + placed->in_image,
                                       pooling->winners + placed->in_maps,
                                       pooling->maps_out + placed->in_maps);
}

void collect_from_winners(const struct team *team, const struct window *window, size_t samples,
                          const float *image, const int32_t *winners, float *maps)
{
    run(team, window, samples,
        (struct pooling){.run_row = collect, .image = image, .winners = winners, .maps_out = maps});
}

static void sum(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->sum(&placed->row, pooling->image + placed->in_image, pooling->scales,
                                   1.0F / (float)window_area(pooling->window), pooling->bias,
                                   pooling->maps_out + placed->in_maps);
}

void sumpool_forward(const struct team *team, const struct window *window, size_t samples,
                     const float *image, const float *scales, const float *bias,
                     struct activation activation, float *maps)
{
    run(team, window, samples,
        (struct pooling){.run_row = sum,
                         .image = image,
                         .scales = scales,
                         .bias = bias,
                         .activation = activation,
                         .maps_out = maps});
}

static void share(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->share(&placed->row, pooling->maps + placed->in_maps, pooling->scales,
                                     1.0F / (float)window_area(pooling->window), pooling->adds,
                                     pooling->image_out + placed->in_image);
}

static void weigh(const struct pooling *pooling, const struct placed_row *placed)
{
    pooling->kernels->pooling->weigh(&placed->row, pooling->image + placed->in_image,
                                     pooling->maps + placed->in_maps, pooling->totals);
}

void sumpool_backward(const struct team *team, const struct window *window, size_t samples,
                      const float *image, const float *scales, const float *d_maps, float *d_image,
                      float *d_scales, float *d_bias)
{
    if (d_scales) {
        const struct pooling pooling = {team->kernels,  window,         weigh,
                                        .image = image, .maps = d_maps, .totals = d_scales};
        for_each_row(&pooling, (struct range){0, samples * window->maps.rows});
    }
    if (d_bias)
        team->kernels->layout->sum_rows(d_maps, samples * shape_pixels(window->maps),
                                        window->maps.channels, d_bias);
    if (d_image)
        run(team, window, samples,
            (struct pooling){
                .run_row = share, .maps = d_maps, .scales = scales, .image_out = d_image});
}
