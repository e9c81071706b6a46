/* Second derivatives against finite differences where the diagonal rule is exact, and sdlm. */
#include "support/workshop.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLES = 3,
    MOST_VALUES = 64,
};

/*
 * The rule drops the products between different paths from a weight to one output. So it is exact
 * where there is one such path, and its value is the sum over outputs of the squared slope times
 * the loss's second derivative.
 */
static const struct exact_case {
    const char *description, *array;
    size_t values;
    convae_loss loss;
} cases[] = {
    {"input 4; dense 5 name=w; stanh; dense 3; tanh", "w.weight", 20, CONVAE_LOSS_MSE},
    {"input 4; dense 5 name=w; sigmoid; dense 3", "w.bias", 5, CONVAE_LOSS_MSE},
    {"input 2x6x5; conv 3 3x2 pad=1 stride=2 name=w; leaky 0.3", "w.weight", 36, CONVAE_LOSS_MSE},
    {"input 2x4x6; conv 3 2 name=w; stanh; maxpool 2; conv 4 1; tanh", "w.weight", 24,
     CONVAE_LOSS_MSE},
    {"input 1x7x7; conv 3 2 name=w; maxpool 2 name=p; unpool of=p; deconv 2 2 stride=2", "w.weight",
     12, CONVAE_LOSS_MSE},
    {"input 2; dense 8 name=w; reshape 2x2x2; avgpool 2; tanh; upsample 2", "w.weight", 16,
     CONVAE_LOSS_MSE},
    {"input 2; dense 8 name=w; reshape 2x2x2; subsample 2; stanh", "w.weight", 16, CONVAE_LOSS_MSE},
    {"input 3x3x4; subsample 1 name=w; tanh", "w.weight", 3, CONVAE_LOSS_MSE},
    {"input 3; dense 3 name=w; add with=input; concat with=w; tanh", "w.weight", 9,
     CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; batchnorm name=frozen; tanh", "w.weight", 12, CONVAE_LOSS_MSE},
    {"input 2x3x3; batchnorm name=w; conv 2 1", "w.weight", 2, CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; softmax", "w.weight", 12, CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; logsoftmax", "w.weight", 12, CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; sigmoid; log", "w.weight", 12, CONVAE_LOSS_MSE},
    {"input 2; dense 8 name=w; reshape 2x2x2; resize 3x5; permute 3x1x2", "w.weight", 16,
     CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; rbf 3", "w.weight", 12, CONVAE_LOSS_MSE},
    {"input 3; dense 4 name=w; tanh; dense 5 name=top; sigmoid", "w.weight", 12, CONVAE_LOSS_BCE},
    {"input 3; dense 4 name=w; leaky 0.5 name=top; softmax", "w.weight", 12,
     CONVAE_LOSS_CROSS_ENTROPY},
    {"input 3; dense 4 name=w; stanh; dense 6; stanh name=top; rbf 5", "w.weight", 12,
     CONVAE_LOSS_MLE},
};

/* What the loss reads: in training, which batchnorm minds, unless that lies below the last layer.
 */
static const convae_tensor *read_outputs(const struct exact_case *exact, convae_network *network,
                                         convae_trainer *trainer, const convae_tensor *inputs)
{
    convae_tensor *outputs =
        make_prediction(network, inputs, exact->loss == CONVAE_LOSS_MSE ? nullptr : "top");
    if (exact->loss == CONVAE_LOSS_MSE)
        ASSERT_OK(convae_trainer_forward(trainer, inputs, outputs));
    return outputs;
}

static double loss_curvature(convae_loss loss, const float *outputs, size_t count, size_t i)
{
    double others = loss == CONVAE_LOSS_BCE ? 1 : -exp((double)outputs[i]);
    for (size_t j = 0; loss == CONVAE_LOSS_CROSS_ENTROPY && j < count; j++)
        others += exp((double)outputs[j]);
    const double p = 1 / (1 + others / exp((double)outputs[i]));
    if (loss == CONVAE_LOSS_CROSS_ENTROPY)
        return p * (1 - p);
    return loss == CONVAE_LOSS_MLE ? 2
                                   : (loss == CONVAE_LOSS_BCE ? p * (1 - p) : 1) / (double)count;
}

static float by_differences(const struct exact_case *exact, convae_network *network,
                            convae_trainer *trainer, const convae_tensor *inputs, size_t index)
{
    static const float steps[] = {-1e-3F, 1e-3F, 0};
    float *weights = kept_array(network, exact->array, exact->values);
    const float weight = weights[index];
    const convae_tensor *outputs[COUNT_OF(steps)];
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        weights[index] = weight + steps[i];
        ASSERT_OK(convae_network_set_array(network, exact->array, weights, exact->values));
        outputs[i] = read_outputs(exact, network, trainer, inputs);
    }
    const size_t count = tensor_length(outputs[0]) / SAMPLES;
    double sum = 0;
    for (size_t first = 0; first < SAMPLES * count; first += count) {
        const float *below = convae_tensor_values(outputs[0]) + first;
        const float *above = convae_tensor_values(outputs[1]) + first;
        for (size_t i = 0; i < count; i++) {
            const double slope = (above[i] - below[i]) / (steps[1] - steps[0]);
            sum += slope * slope *
                   loss_curvature(exact->loss, convae_tensor_values(outputs[2]) + first, count, i);
        }
    }
    return (float)(sum / SAMPLES);
}

START_TEST(second_derivatives_are_exact_along_single_paths)
{
    const struct exact_case *exact = &cases[_i];
    convae_network *network = make_network(exact->description);
    if (strstr(exact->description, "frozen")) {
        ASSERT_OK(
            convae_network_set_array(network, "frozen.running_var", (float[]){1, 2, 3, 0.5F}, 4));
        ASSERT_OK(convae_network_set_array(network, "frozen.weight", (float[]){-1, 0.4F, 2, 1}, 4));
        ASSERT_OK(convae_network_freeze(network, "frozen", 1));
    }
    convae_network_info info = {.size = sizeof info};
    ASSERT_OK(convae_network_get_info(network, &info));
    const convae_tensor *inputs = make_tensor(SAMPLES, info.input);
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SDLM, .loss = exact->loss));
    float got[MOST_VALUES];
    float wanted[MOST_VALUES];
    const convae_network *before = make_copy(network);
    ASSERT_OK(convae_trainer_estimate_curvature(trainer, inputs));
    ck_assert(same_weights(network, before));
    ASSERT_OK(convae_trainer_get_curvature(trainer, exact->array, got, exact->values));
    for (size_t i = 0; i < exact->values; i++)
        wanted[i] = by_differences(exact, network, trainer, inputs, i);
    assert_close(got, wanted, exact->values, 3e-3, exact->description);
}
END_TEST

START_TEST(each_weight_steps_by_the_rate_over_its_damped_curvature)
{
    convae_network *network = make_network("input 4; dense 3 name=w; stanh; rbf 3");
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SDLM, .loss = CONVAE_LOSS_MLE));
    const convae_tensor *sample = make_tensor(1, (convae_shape){4, 1, 1});
    const int32_t label = 1;
    ASSERT_FAILS(convae_trainer_step(trainer, sample, &label, nullptr, nullptr), CONVAE_ERROR_STATE,
                 "estimate_curvature");
    ASSERT_OK(convae_trainer_estimate_curvature(trainer, make_tensor(9, (convae_shape){4, 1, 1})));
    float *wanted = kept_array(network, "w.weight", 12);
    float gradients[12];
    float curvatures[12];
    ASSERT_OK(convae_trainer_step(trainer, sample, &label, nullptr, nullptr));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "w.weight", gradients, 12));
    ASSERT_OK(convae_trainer_get_curvature(trainer, "w.weight", curvatures, 12));
    for (size_t i = 0; i < 12; i++)
        wanted[i] -= 5e-4F / (0.02F + curvatures[i]) * gradients[i];
    assert_close(kept_array(network, "w.weight", 12), wanted, 12, 1e-6, "weights");
}
END_TEST

START_TEST(subsampling_coefficients_step_a_fiftieth_as_far)
{
    convae_network *network = make_network("input 1x2x2; subsample 2 name=s");
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SDLM, .learning_rate = 0.1));
    const convae_tensor *sample = make_tensor(1, (convae_shape){1, 2, 2});
    float gradient, curvature;
    ASSERT_OK(convae_trainer_estimate_curvature(trainer, sample));
    ASSERT_OK(convae_trainer_step(trainer, sample, nullptr, make_tensor(1, (convae_shape){1, 1, 1}),
                                  nullptr));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "s.weight", &gradient, 1));
    ASSERT_OK(convae_trainer_get_curvature(trainer, "s.weight", &curvature, 1));
    ck_assert_float_eq_tol((0.25F - *kept_array(network, "s.weight", 1)) / gradient,
                           0.1F / 50 / (0.02F + curvature), 1e-5);
}
END_TEST

START_TEST(a_step_promises_at_most_four_fifths_of_the_loss)
{
    convae_network *network = make_network("input 4; dense 3 bias=no name=w");
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SDLM, .learning_rate = 1e3));
    const convae_tensor *sample = make_tensor(1, (convae_shape){4, 1, 1});
    const convae_tensor *target = make_tensor(1, (convae_shape){3, 1, 1});
    double before, after;
    ASSERT_OK(convae_trainer_estimate_curvature(trainer, sample));
    ASSERT_OK(convae_trainer_step(trainer, sample, nullptr, target, &before));
    ASSERT_OK(convae_trainer_compute_gradients(trainer, sample, nullptr, target, &after));
    /* The loss is a parabola, whose tangent falls by 0.8 over 0.4 of the way to its bottom. */
    ck_assert_double_eq_tol(after / before, 0.6 * 0.6, 1e-4);
}
END_TEST

static int record_rate(void *user, const convae_progress *progress)
{
    ((double *)user)[progress->epoch - 1] = progress->learning_rate;
    return 0;
}

START_TEST(a_fit_follows_the_papers_schedule_and_learns)
{
    const convae_shape shape = {1, 12, 12};
    convae_network *network =
        make_network("input 1x12x12; conv 6 3; stanh; subsample 2; stanh; dense 20; stanh; rbf 3");
    double rates[20] = {};
    ASSERT_OK(
        convae_trainer_fit(make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_SDLM,
                                                         .augment = CONVAE_AUGMENT_NONE,
                                                         .progress = record_rate, .user = rates)),
                           make_labelled_bars(1000, shape)));
    for (size_t pass = 1; pass <= 20; pass++)
        ck_assert_double_eq_tol(rates[pass - 1],
                                pass <= 2    ? 5e-4
                                : pass <= 5  ? 2e-4
                                : pass <= 8  ? 1e-4
                                : pass <= 12 ? 5e-5
                                             : 1e-5,
                                1e-12);
    ck_assert_double_lt(evaluation_of(network, make_labelled_bars(200, shape)).error_percent, 5);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, second_derivatives_are_exact_along_single_paths, 0, COUNT_OF(cases));
    tcase_add_test(tests, each_weight_steps_by_the_rate_over_its_damped_curvature);
    tcase_add_test(tests, subsampling_coefficients_step_a_fiftieth_as_far);
    tcase_add_test(tests, a_step_promises_at_most_four_fifths_of_the_loss);
    tcase_add_test(tests, a_fit_follows_the_papers_schedule_and_learns);
}
