/* A slid network, against the original on each window. */
#include "net/builtin.h"
#include "support/fixture.h"
#include "support/workshop.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const descriptions[] = {
    "lenet5",
    "input 3x13x11; conv 6 3x2 stride=2x1; batchnorm; relu; maxpool 2x3; dropout 0.5; dense 7; "
    "leaky; dense 4; softmax",
    "input 2x9x9; conv 4 2 dilation=2 groups=2 bias=no; avgpool 3 stride=2; globalavg; dense 3",
    "input 1x6x7; conv 3 3; tanh; rbf 5",
    "input 2x8x6; maxpool 2; reshape 24; batchnorm; sigmoid; reshape 24; softmax",
    "input 1x5x5; conv 4 3 name=a; conv 4 1; add with=a; concat with=a; dense 6 name=b; relu; "
    "dense 3 name=c; dense tied=c; add with=b",
};

/* With arrays and preprocessing that no default could stand in for. */
static convae_network *make_original(const char *name)
{
    convae_network *network =
        make_network(builtin_description(name) ? builtin_description(name) : name);
    struct random random = {7};
    for (size_t i = 0; i < info_of(network).arrays; i++) {
        convae_array_info array = {.size = sizeof array};
        ASSERT_OK(convae_network_get_array_info(network, i, &array));
        float *values = kept_array(network, array.name, array.values);
        for (size_t at = 0; array.rank == 1 && at < array.values; at++)
            values[at] = random_between(&random, 0.1F, 0.6F);
        ASSERT_OK(convae_network_set_array(network, array.name, values, array.values));
    }
    ASSERT_OK(convae_network_set_preprocessing(network, (const float[]){2, 3, 1},
                                               (const float[]){-0.5F, 0, 1},
                                               info_of(network).input.channels));
    return network;
}

/* Copies a part of a tensor's first sample, from a row and a column on, into all of `part`. */
static convae_tensor *cut_out(const convae_tensor *whole, size_t top, size_t left,
                              convae_shape shape)
{
    convae_tensor *part = make_tensor(1, shape);
    const convae_shape from = *convae_tensor_shape(whole);
    ck_assert(top + shape.rows <= from.rows && left + shape.columns <= from.columns);
    for (size_t line = 0; line < (size_t)shape.channels * shape.rows; line++) {
        const size_t row = line / shape.rows * from.rows + top + line % shape.rows;
        memcpy(convae_tensor_values(part) + line * shape.columns,
               convae_tensor_values(whole) + row * from.columns + left,
               shape.columns * sizeof(float));
    }
    return part;
}

START_TEST(each_output_is_that_of_one_window)
{
    const convae_network *original = make_original(descriptions[_i]);
    const convae_network_info info = info_of(original);
    const convae_shape image = {info.input.channels, info.input.rows + 4, info.input.columns + 9};
    convae_network *slid, *reloaded;
    double down, across;
    ASSERT_OK(convae_network_slide(original, image.rows, image.columns, &slid));
    ASSERT_OK(convae_network_get_step(original, &down, &across));
    /* A copy goes by way of the description, as a model file does. */
    ASSERT_OK(convae_network_copy(slid, &reloaded));
    const convae_tensor *inputs = make_tensor(1, image);
    const convae_tensor *outputs = make_prediction(reloaded, inputs, nullptr);
    for (size_t row = 0; row * (size_t)down <= 4; row++) {
        for (size_t column = 0; column * (size_t)across <= 9; column++) {
            const convae_tensor *window =
                cut_out(inputs, row * (size_t)down, column * (size_t)across, info.input);
            assert_close(convae_tensor_values(cut_out(outputs, row, column, info.output)),
                         convae_tensor_values(make_prediction(original, window, nullptr)),
                         info.output.channels, 2e-5, descriptions[_i]);
        }
    }
    convae_network_free(reloaded);
    convae_network_free(slid);
}
END_TEST

/* Adds the gradient of C1's weights under these output gradients. */
static void add_gradient(convae_trainer *trainer, const convae_tensor *inputs,
                         const convae_tensor *slopes, float *sum, size_t count)
{
    float gradient[150];
    ASSERT_OK(
        convae_trainer_forward(trainer, inputs, make_tensor(1, *convae_tensor_shape(slopes))));
    ASSERT_OK(convae_trainer_backward(trainer, slopes));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "c1.weight", gradient, count));
    for (size_t i = 0; i < count; i++)
        sum[i] += gradient[i];
}

START_TEST(gradients_are_the_sum_over_the_windows)
{
    convae_network *original = make_original("lenet5"), *slid;
    convae_trainer *by_window = make_trainer(original, nullptr), *at_once;
    ASSERT_OK(convae_network_slide(original, 32, 48, &slid));
    ASSERT_OK(convae_trainer_new(slid, nullptr, &at_once));
    const convae_tensor *line = make_tensor(1, info_of(slid).input);
    const convae_tensor *slopes = make_tensor(1, (convae_shape){10, 1, 5});
    float got[150] = {}, wanted[150] = {};
    add_gradient(at_once, line, slopes, got, COUNT_OF(got));
    for (size_t i = 0; i < 5; i++)
        add_gradient(by_window, cut_out(line, 0, 4 * i, info_of(original).input),
                     cut_out(slopes, 0, i, info_of(original).output), wanted, COUNT_OF(wanted));
    assert_close(got, wanted, COUNT_OF(got), 1e-4, "the gradient");
    ck_assert_uint_eq(info_of(slid).parameters, 60000);
    convae_trainer_free(at_once);
    convae_network_free(slid);
}
END_TEST

START_TEST(an_auto_encoder_of_convolutions_takes_any_size)
{
    convae_network *slid;
    double down, across;
    ASSERT_OK(convae_network_slide(make_original("cae-mnist"), 31, 75, &slid));
    ASSERT_OK(convae_network_get_step(slid, &down, &across));
    ck_assert_uint_eq(info_of(slid).output.columns, 75);
    ck_assert(down == 1 && across == 1);
    convae_network_free(slid);
}
END_TEST

START_TEST(what_cannot_slide_is_refused)
{
    convae_network *slid;
    const convae_network *network = make_network("input 1x4x4; dense 3 name=d; dense tied=d");
    ASSERT_FAILS(convae_network_slide(network, 4, 9, &slid), CONVAE_ERROR_ARGUMENT, "overlap");
    ASSERT_FAILS(convae_network_slide(network, 3, 9, &slid), CONVAE_ERROR_ARGUMENT, "not fit");
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, each_output_is_that_of_one_window, 0, COUNT_OF(descriptions));
    tcase_add_test(tests, gradients_are_the_sum_over_the_windows);
    tcase_add_test(tests, an_auto_encoder_of_convolutions_takes_any_size);
    tcase_add_test(tests, what_cannot_slide_is_refused);
}
