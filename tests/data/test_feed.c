/* What a network gets from a feed: order, layout, preprocessing, distortions and targets. */
#include "core/memory.h"
#include "data/feed.h"
#include "kernels/kernels.h"
#include "support/data_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLACES = 400,
    ROWS = 21,
    COLUMNS = 41,
    PIXELS = ROWS * COLUMNS,
};

static convae_network *network;
static convae_dataset *dataset;
static struct feed feed;
static struct slice slice;

/* Feeds float samples, which are also their own targets. */
static void start(const char *description, size_t samples, const float *values)
{
    convae_dataset *inputs = nullptr;
    ASSERT_OK(convae_network_parse(sandbox, description, 1, &network));
    ASSERT_OK(convae_dataset_wrap(sandbox, samples, &network->input, CONVAE_TYPE_FLOAT32, values,
                                  (int32_t[]){5, 6, 7}, &inputs));
    ASSERT_OK(convae_dataset_with_targets(inputs, inputs, &dataset));
    convae_dataset_free(inputs);
    ASSERT_OK(feed_init(&feed, dataset, network));
    slice.kernels = kernels_for(sandbox);
    slice.scratch = memory_new(sandbox, feed_scratch(&feed), sizeof(float));
}

static void stop(void)
{
    memory_free(sandbox, slice.scratch);
    convae_dataset_free(dataset);
    convae_network_free(network);
}

static void load(size_t first, size_t count, float *inputs)
{
    slice.first = first;
    slice.count = count;
    feed_load(&feed, &slice, inputs);
}

START_TEST(samples_come_in_order_channels_last_and_preprocessed)
{
    float *values = random_floats(&(struct random){1}, 90);
    start("input 2x3x5; dense 4", 3, values);
    const float scales[] = {2, -3};
    const float offsets[] = {0.5F, 7};
    ASSERT_OK(convae_network_set_preprocessing(network, scales, offsets, 2));
    feed.order = (uint32_t[]){1, 2, 0};
    float got[60 + LINE_FLOATS];
    float wanted[60];
    load(1, 2, got);
    for (size_t i = 0; i < 60; i++)
        wanted[i] = values[feed.order[1 + i / 30] * 30 + i % 2 * 15 + i % 30 / 2] * scales[i % 2] +
                    offsets[i % 2];
    assert_close(got, wanted, 60, 2e-7, "inputs");
    ck_assert_int_eq(feed_label(&feed, 1), 7);
    ASSERT_FAILS(feed_check_targets(&feed), CONVAE_ERROR_ARGUMENT, "output is 4x1x1");
    stop();
    free(values);
}
END_TEST

START_TEST(a_draw_depends_on_seed_and_place_and_moves_the_target_too)
{
    float *values = random_floats(&(struct random){2}, 3 * 189);
    start("input 3x7x9; relu", 3, values);
    feed.order = (uint32_t[]){2, 2, 2};
    feed.distortion = (struct distortion){0.1F, 0.2F, 0.1F, 0.1F, 0.1F, .mirrors = true};
    float whole[4][189];
    float one[189 + LINE_FLOATS];
    load(0, 3, whole[0]);
    load(2, 1, one);
    assert_close(one, whole[2], 189, 0, "alone");
    feed_load_target(&feed, &slice, 1, one);
    assert_close(one, whole[1], 189, 0, "target");
    ck_assert(whole[0][94] != whole[1][94]);
    feed.seed++;
    load(1, 1, one);
    ck_assert(one[94] != whole[1][94]);
    stop();
    free(values);
}
END_TEST

START_TEST(targets_of_another_shape_are_left_as_they_are)
{
    const float values[] = {1, 2, 3, 4, 5, 6};
    start("input 1x2x3; reshape 2x1x3", 1, values);
    ASSERT_OK(feed_check_targets(&feed));
    ASSERT_OK(convae_network_set_preprocessing(network, &(float){2}, &(float){1}, 1));
    feed.distortion.shift = 0.5F;
    float got[6];
    feed_load_target(&feed, &slice, 0, got);
    assert_close(got, (float[]){1, 4, 2, 5, 3, 6}, 6, 0, "target");
    stop();
}
END_TEST

static const char channels_last[] = "input 4x5x3; permute 3x1x2; relu; permute 2x3x1";

START_TEST(a_channels_last_array_is_mirrored_along_its_columns_or_left_alone)
{
    float *values = random_floats(&(struct random){3}, 60);
    start(channels_last, 1, values);
    float plain[60], mirrored[60], got[60 + LINE_FLOATS];
    for (size_t i = 0; i < 60; i++) {
        const size_t row = i % 4, colour = i / 4 % 3, column = i / 12;
        plain[i] = values[15 * row + 3 * column + colour];
        mirrored[i] = values[15 * row + 3 * (4 - column) + colour];
    }
    load(0, 1, got);
    assert_close(got, plain, 60, 0, "input");
    feed_load_target(&feed, &slice, 0, got);
    assert_close(got, plain, 60, 0, "target");
    feed.distortion.mirrors = true;
    size_t mirrorings = 0;
    for (feed.seed = 0; feed.seed < 8; feed.seed++) {
        load(0, 1, got);
        mirrorings += got[0] != plain[0];
        assert_close(got, got[0] != plain[0] ? mirrored : plain, 60, 1e-6, "input");
    }
    ck_assert(mirrorings > 0 && mirrorings < 8);
    stop();
    free(values);
}
END_TEST

START_TEST(a_channels_last_array_that_lacks_colours_is_not_centred)
{
    static const uint8_t grey[20];
    ASSERT_OK(convae_network_parse(sandbox, channels_last, 1, &network));
    ASSERT_OK(convae_dataset_wrap(sandbox, 1, &(convae_shape){4, 5, 1}, CONVAE_TYPE_UINT8, grey,
                                  nullptr, &dataset));
    ASSERT_FAILS(feed_init(&feed, dataset, network), CONVAE_ERROR_ARGUMENT, "input is 4x5x3");
    slice.scratch = nullptr;
    stop();
}
END_TEST

/* Where a blob that lies 5 rows below the centre and 12 columns right of it should be able to go.
 */
static const struct {
    struct distortion distortion;
    double down[2], across[2];
} reaches[] = {
    {{.shift = 0.1F}, {3, 7}, {8, 16}},
    {{.shift = 0.1F, .shear = 1e-9F}, {2.9, 7.1}, {7.9, 16.1}},
    {{.shift = 0.07F, .splits_pixels = true}, {3.53, 6.47}, {9.13, 14.87}},
    {{.scale = 0.2F}, {4, 6}, {9.6, 14.4}},
    {{.squeeze = 0.1F}, {4.5, 5.5}, {10.8, 13.2}},
    {{.shear = 0.4F}, {5, 5}, {10, 14}},
    {{.rotation = 0.2F}, {2.516, 7.284}, {10.767, 12.754}},
};

START_TEST(distortions_reach_their_bounds_and_no_further)
{
    static float blob[PIXELS];
    for (int at = 0; at < PIXELS; at++)
        blob[at] = fmaxf(3 - abs(at / COLUMNS - 15), 0) * fmaxf(3 - abs(at % COLUMNS - 32), 0);
    start("input 1x21x41; relu", 1, blob);
    static const uint32_t same_sample[PLACES];
    feed.order = same_sample;
    feed.distortion = reaches[_i].distortion;
    double down[2] = {INFINITY, -INFINITY};
    double across[2] = {INFINITY, -INFINITY};
    for (size_t place = 0; place < PLACES; place++) {
        float got[PIXELS + LINE_FLOATS];
        load(place, 1, got);
        double mass = 0;
        double y = 0;
        double x = 0;
        for (int at = 0; at < PIXELS; at++) {
            const div_t pixel = div(at, COLUMNS);
            mass += got[at];
            y += (double)got[at] * (pixel.quot - 10);
            x += (double)got[at] * (pixel.rem - 20);
        }
        ck_assert(_i > 0 || (y / mass == round(y / mass) && x / mass == round(x / mass)));
        down[0] = fmin(down[0], y / mass);
        down[1] = fmax(down[1], y / mass);
        across[0] = fmin(across[0], x / mass);
        across[1] = fmax(across[1], x / mass);
    }
    for (size_t end = 0; end < 2; end++) {
        ck_assert_double_eq_tol(down[end], reaches[_i].down[end], 0.12);
        ck_assert_double_eq_tol(across[end], reaches[_i].across[end], 0.12);
    }
    stop();
}
END_TEST

START_TEST(predicting_a_data_set_is_predicting_its_fitted_samples)
{
    const convae_shape output = {4, 1, 1};
    write_idx_images("images", 200, 0);
    ASSERT_OK(convae_dataset_open(sandbox, "images", nullptr, &dataset));
    ASSERT_OK(convae_network_parse(sandbox, "input 3x5x9; dense 4; softmax", 1, &network));
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){2, 3, 4}, (float[3]){-3}, 3));
    float *fitted = samples_of(dataset, network->input);
    float values[2][800];
    convae_tensor *tensors[3] = {};
    ASSERT_OK(convae_tensor_wrap(sandbox, 200, &output, values[0], &tensors[0]));
    ASSERT_OK(convae_tensor_wrap(sandbox, 200, &output, values[1], &tensors[1]));
    ASSERT_OK(convae_tensor_wrap(sandbox, 200, &network->input, fitted, &tensors[2]));
    ASSERT_OK(convae_network_predict_dataset(network, dataset, nullptr, tensors[0]));
    ASSERT_OK(convae_network_predict(network, tensors[2], nullptr, tensors[1]));
    assert_close(values[0], values[1], 800, 1e-6, "outputs");

    int32_t classes[2][200];
    ASSERT_OK(convae_network_classify_dataset(network, dataset, classes[0], nullptr, nullptr));
    ASSERT_OK(convae_network_classify(network, tensors[2], classes[1], nullptr));
    ck_assert_mem_eq(classes[0], classes[1], sizeof classes[0]);
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        convae_tensor_free(tensors[i]);
    free(fitted);
    slice.scratch = nullptr;
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, samples_come_in_order_channels_last_and_preprocessed);
    tcase_add_test(tests, a_draw_depends_on_seed_and_place_and_moves_the_target_too);
    tcase_add_test(tests, targets_of_another_shape_are_left_as_they_are);
    tcase_add_test(tests, a_channels_last_array_is_mirrored_along_its_columns_or_left_alone);
    tcase_add_test(tests, a_channels_last_array_that_lacks_colours_is_not_centred);
    tcase_add_loop_test(tests, distortions_reach_their_bounds_and_no_further, 0, COUNT_OF(reaches));
    tcase_add_test(tests, predicting_a_data_set_is_predicting_its_fitted_samples);
}
