/* Pooling and its transposes against plain loops, on random windows. */
#include "kernels/pooling.h"
#include "ops/pooling.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 2,
    MOST_CHANNELS = 37,
    MOST_SIDE = 12,
    FLOATS = SAMPLES * MOST_CHANNELS * (MOST_SIDE + 1) * (MOST_SIDE + 1) + LINE_FLOATS,
};

struct results {
    float maxima[FLOATS], spread[FLOATS], collected[FLOATS], sums[FLOATS], shared[FLOATS];
    float d_scales[MOST_CHANNELS + LINE_FLOATS], d_bias[MOST_CHANNELS + LINE_FLOATS];
    int32_t winners[FLOATS];
};

static struct results got, wanted;
static struct window window;
static float *image, *maps, *scales, *bias;

static struct axis draw_axis(struct random *random)
{
    const size_t size = random_size(random, 1, 4);
    if (random_below(random, 2))
        return (struct axis){2, 2, 0, 1};
    return (struct axis){size, random_size(random, 1, 4), random_size(random, 0, size / 2), 1};
}

static void pool_plainly(size_t at)
{
    const size_t channels = window.maps.channels;
    const size_t channel = at % channels;
    const size_t pixel = at / channels % shape_pixels(window.maps);
    const size_t first = at / shape_values(window.maps) * shape_values(window.image) + channel;
    wanted.maxima[at] = -INFINITY;
    wanted.sums[at] = bias[channel];
    wanted.d_bias[channel] += maps[at];
    for (size_t place = 0; place < window.down.size * window.across.size; place++) {
        const size_t row = pixel / window.maps.columns * window.down.stride +
                           place / window.across.size - window.down.pad;
        const size_t column = pixel % window.maps.columns * window.across.stride +
                              place % window.across.size - window.across.pad;
        if (row >= window.image.rows || column >= window.image.columns)
            continue;
        const size_t under = first + (row * window.image.columns + column) * channels;
        if (image[under] > wanted.maxima[at]) {
            wanted.maxima[at] = image[under];
            wanted.winners[at] = (int32_t)(row * window.image.columns + column);
        }
        wanted.sums[at] += image[under] * scales[channel];
        wanted.shared[under] += maps[at] * scales[channel];
        wanted.d_scales[channel] += maps[at] * image[under];
    }
    wanted.spread[first + (size_t)wanted.winners[at] * channels] += maps[at];
}

static void compare(const struct team *team)
{
    const struct activation none = {ACTIVATION_NONE, 0};
    const size_t pooled = SAMPLES * shape_values(window.maps);
    memset(&got, 0, sizeof got);
    memset(&wanted, 0, sizeof wanted);
    for (size_t at = 0; at < pooled; at++)
        pool_plainly(at);
    maxpool_forward(team, &window, SAMPLES, image, none, got.maxima, got.winners);
    spread_to_winners(team, &window, SAMPLES, maps, got.winners, got.spread);
    collect_from_winners(team, &window, SAMPLES, image, got.winners, got.collected);
    sumpool_forward(team, &window, SAMPLES, image, scales, bias, none, got.sums);
    sumpool_backward(team, &window, SAMPLES, image, scales, maps, got.shared, got.d_scales,
                     got.d_bias);

    ck_assert_int_eq(memcmp(got.winners, wanted.winners, sizeof got.winners), 0);
    assert_close(got.maxima, wanted.maxima, FLOATS, 0, "maxima");
    assert_close(got.collected, wanted.maxima, FLOATS, 0, "collected");
    assert_close(got.spread, wanted.spread, FLOATS, 1e-6, "spread");
    assert_close(got.sums, wanted.sums, FLOATS, 1e-5, "sums");
    assert_close(got.shared, wanted.shared, FLOATS, 1e-5, "shared");
    assert_close(got.d_scales, wanted.d_scales, COUNT_OF(got.d_scales), 1e-4, "d_scales");
    assert_close(got.d_bias, wanted.d_bias, COUNT_OF(got.d_bias), 1e-4, "d_bias");
}

START_TEST(pooling_matches_plain_loops)
{
    struct random random = {5};
    image = random_floats(&random, FLOATS);
    maps = random_floats(&random, FLOATS);
    scales = random_floats(&random, MOST_CHANNELS);
    bias = random_floats(&random, MOST_CHANNELS);
    /* Few distinct values make ties, which the first must win. */
    for (size_t i = 0; i < FLOATS; i++)
        image[i] = roundf(4 * image[i]);
    for (int round = 0; round < 80; round++) {
        window.down = draw_axis(&random);
        window.across = draw_axis(&random);
        window.image.channels = window.maps.channels =
            (uint32_t)random_size(&random, 1, MOST_CHANNELS);
        window.image.rows = (uint32_t)random_size(&random, 4, MOST_SIDE);
        window.image.columns = (uint32_t)random_size(&random, 4, MOST_SIDE);
        window.maps.rows = (uint32_t)axis_positions(window.down, window.image.rows);
        window.maps.columns = (uint32_t)axis_positions(window.across, window.image.columns);
        compare(&(struct team){.kernels = build_kernels(_i)});
    }
    free(image);
    free(maps);
    free(scales);
    free(bias);
}
END_TEST

START_TEST(planes_treat_nan_alike_with_and_without_winners)
{
    const struct planes planes = {
        .count = 1, .row_stride = 8, .rows = 1, .windows = 4, .floor = -INFINITY};
    const float rows[4 * LINE_FLOATS] = {NAN, 1, 1, NAN, 1, 6, 1, 2, 0, 4, 0, 5, NAN, 3, 7, NAN};
    float maxima[LINE_FLOATS];
    float winners[LINE_FLOATS];
    for (int named = 0; named < 2; named++) {
        build_kernels(_i)->pooling->pool_planes(&planes, rows, maxima, named ? winners : nullptr);
        ck_assert(isnan(maxima[0]));
        assert_close(maxima + 1, (float[]){5, 6, 7}, 3, 0, "maxima");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pooling_matches_plain_loops, 0, build_count());
    tcase_add_loop_test(tests, planes_treat_nan_alike_with_and_without_winners, 0, build_count());
}
