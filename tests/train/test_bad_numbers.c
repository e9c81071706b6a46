/* Numbers that overflow, runs that diverge, and data that leaves little to learn. */
#include "core/floats.h"
#include "net/network.h"
#include "support/workshop.h"

#include <math.h>

#define TRUNK "input 1x14x14; conv 6 5 name=c; "
#define CLASSIFIER TRUNK "relu; maxpool 2; dense 16; relu; dense 3; softmax"
#define NORMALISED                                                                                 \
    TRUNK "batchnorm; relu; maxpool 2; dense 8; batchnorm name=b; relu; dense 3; softmax"
static const convae_shape input = {1, 14, 14};
static const convae_shape scalar = {1, 1, 1};

static convae_tensor *make_filled(size_t samples, convae_shape shape, float value)
{
    convae_tensor *tensor = make_tensor(samples, shape);
    for (size_t i = 0; i < tensor_length(tensor); i++)
        convae_tensor_values(tensor)[i] = value;
    return tensor;
}

static convae_status fit(convae_network *network, const convae_dataset *data,
                         const convae_train_options *options)
{
    return convae_trainer_fit(make_trainer(network, options), data);
}

/* The output is 1e10 and the loss 5e19, but the weight's gradient is 1e10 times the input. */
START_TEST(a_finite_loss_with_overflowing_gradients_changes_nothing)
{
    const float size = _i % 2 ? 1e30F : 1e12F; /* The second overflows only when it is squared. */
    const convae_train_options *options =
        OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD + (uint32_t)_i / 2);
    convae_network *network = make_network("input 1x1x1; dense 1 name=d");
    ASSERT_OK(convae_network_set_array(network, "d.weight", &(float){1e10F / size}, 1));
    const convae_network *before = make_copy(network);
    convae_trainer *trainer = make_trainer(network, options);
    const convae_tensor *inputs = make_filled(1, scalar, size), *zero = make_filled(1, scalar, 0);
    ASSERT_FAILS(convae_trainer_step(trainer, inputs, nullptr, zero, nullptr),
                 CONVAE_ERROR_DIVERGED, "the gradients of step 1 overflow");
    ASSERT_OK(convae_trainer_forward(trainer, inputs, make_tensor(1, scalar)));
    ASSERT_OK(convae_trainer_backward(trainer, make_filled(1, scalar, 1e10F)));
    ASSERT_FAILS(convae_trainer_update(trainer), CONVAE_ERROR_DIVERGED, "overflow");
    ck_assert(same_weights(network, before));

    /* The optimiser has not seen them either. */
    convae_network *untouched = make_copy(before);
    const convae_tensor *one = make_filled(1, scalar, 1);
    ASSERT_OK(convae_trainer_step(trainer, one, nullptr, one, nullptr));
    ASSERT_OK(convae_trainer_step(make_trainer(untouched, options), one, nullptr, one, nullptr));
    ck_assert(same_weights(network, untouched) && !same_weights(network, before));
}
END_TEST

START_TEST(an_overflow_is_found_in_any_weight_on_any_thread)
{
    workshop_set_threads(1 + (uint32_t)_i);
    enum {
        WEIGHTS = 301 * 199
    };
    convae_trainer *trainer =
        make_trainer(make_network("input 1x1x301; dense 199 name=d"), nullptr);
    float *gradient = convae_tensor_values(make_filled(WEIGHTS, scalar, 1));
    struct random random = {1};
    for (size_t trial = 0; trial < 20; trial++) {
        const size_t at = trial < 2 ? trial * (WEIGHTS - 1) : random_below(&random, WEIGHTS);
        gradient[at] = -1e20F;
        ASSERT_OK(convae_trainer_set_gradient(trainer, "d.weight", gradient, WEIGHTS));
        ASSERT_FAILS(convae_trainer_update(trainer), CONVAE_ERROR_DIVERGED, "overflow");
        gradient[at] = 1e18F;
    }
    ASSERT_OK(convae_trainer_set_gradient(trainer, "d.weight", gradient, WEIGHTS));
    ASSERT_OK(convae_trainer_update(trainer));
}
END_TEST

START_TEST(a_variance_that_overflows_changes_nothing)
{
    convae_network *network = make_network("input 1x1x1; batchnorm; dense 3; softmax");
    const convae_network *before = make_copy(network);
    convae_tensor *inputs = make_filled(2, scalar, 1e25F);
    convae_tensor_values(inputs)[1] = -1e25F;
    convae_trainer *trainer = make_trainer(network, nullptr);
    ASSERT_FAILS(convae_trainer_step(trainer, inputs, make_labels(2, 3), nullptr, nullptr),
                 CONVAE_ERROR_DIVERGED, "lower the learning rate");
    convae_tensor *outputs = make_tensor(2, (convae_shape){3, 1, 1});
    ASSERT_FAILS(convae_trainer_forward(trainer, inputs, outputs), CONVAE_ERROR_DIVERGED,
                 "batchnorm's statistics");
    ASSERT_FAILS(convae_trainer_backward(trainer, outputs), CONVAE_ERROR_STATE, "must follow");
    ck_assert(same_weights(network, before));
}
END_TEST

/* Cross-entropy's gradients are bounded, so none of these runs need reach infinity. */
START_TEST(a_run_that_ruins_its_weights_has_diverged)
{
    const convae_dataset *data = make_labelled_bars(120, input);
    convae_network *network = make_network(CLASSIFIER);
    if (_i % 2)
        ASSERT_OK(fit(network, data, OPTIONS(.epochs = 10)));
    const convae_train_options *wild[] = {
        OPTIONS(.epochs = 5, .learning_rate = 100),
        OPTIONS(.epochs = 5, .learning_rate = 1000, .optimizer = CONVAE_OPTIMIZER_SGD),
        OPTIONS(.steps = 1, .learning_rate = 1000),
        OPTIONS(.steps = 1, .learning_rate = 1000, .optimizer = CONVAE_OPTIMIZER_MUON),
    };
    ASSERT_FAILS(fit(network, data, wild[_i / 2]), CONVAE_ERROR_DIVERGED,
                 "lower the learning rate");
}
END_TEST

START_TEST(one_step_of_sgd_may_be_of_any_length)
{
    ASSERT_OK(fit(make_network(CLASSIFIER), make_labelled_bars(120, input),
                  OPTIONS(.steps = 1, .learning_rate = 1000, .optimizer = CONVAE_OPTIMIZER_SGD)));
}
END_TEST

START_TEST(a_job_that_diverges_gives_no_network)
{
    const convae_dataset *data = make_labelled_bars(30, (convae_shape){1, 16, 16});
    const convae_train_options *wild =
        OPTIONS(.steps = 30, .batch = 8, .learning_rate = _i ? 1e30 : 1e3,
                .weight_decay = CONVAE_NONE);
    convae_network *made = nullptr;
    ASSERT_FAILS(convae_denoiser_train(
                     data,
                     &(convae_denoiser_options){sizeof(convae_denoiser_options), 4, .noise = 10},
                     wild, &made),
                 CONVAE_ERROR_DIVERGED, "lower the learning rate");
    ck_assert_ptr_null(made);
}
END_TEST

START_TEST(a_far_target_is_no_divergence)
{
    convae_tensor *targets = make_filled(300, scalar, 0);
    convae_tensor_values(targets)[151] = 1000;
    convae_dataset *data = nullptr;
    ASSERT_OK(convae_dataset_with_targets(
        make_dataset(make_tensor(300, (convae_shape){4, 1, 1}), nullptr),
        make_dataset(targets, nullptr), &data));
    ASSERT_OK(fit(make_network("input 4x1x1; dense 1"), data,
                  OPTIONS(.epochs = 2, .batch = 1, .seed = (uint64_t)_i)));
    convae_dataset_free(data);
}
END_TEST

/* The step makes each layer's outputs far larger than its running statistics have seen. */
START_TEST(statistics_that_lag_are_no_divergence)
{
    convae_network *network = make_network(
        TRUNK "batchnorm; conv 6 3; batchnorm; conv 6 3; batchnorm; globalavg; dense 3; softmax");
    const convae_dataset *data = make_labelled_bars(32, input);
    ASSERT_OK(fit(network, data, OPTIONS(.steps = 1, .learning_rate = 10)));
    ck_assert_double_gt(evaluation_of(network, data).loss, 1000);
}
END_TEST

START_TEST(data_that_is_not_finite_is_refused_by_sample)
{
    convae_tensor *samples = make_tensor(5, input);
    convae_tensor_values(samples)[3 * shape_values(input) + 7] = _i ? NAN : -INFINITY;
    convae_dataset *data = nullptr;
    ASSERT_FAILS(convae_dataset_wrap(workshop.context, 5, &input, CONVAE_TYPE_FLOAT32,
                                     convae_tensor_values(samples), nullptr, &data),
                 CONVAE_ERROR_ARGUMENT, "sample 3");
}
END_TEST

static void assert_usable(const convae_network *network)
{
    ck_assert(floats_are_finite(network->values, network->value_count));
    ck_assert(isnormal(network->scales[0]) && isfinite(network->offsets[0]));
}

/* With nothing to go by, the best loss is the entropy of the labels. */
START_TEST(constant_images_teach_the_shares_of_the_classes)
{
    const float values[] = {0, 0.5F, 1e30F};
    const convae_dataset *data =
        make_dataset(make_filled(32, input, values[_i / 2]), make_labels(32, 2));
    convae_network *network = make_network(_i % 2 ? NORMALISED : CLASSIFIER);
    ASSERT_OK(convae_stack_fit(make_stack(network, nullptr), data, OPTIONS(.steps = 3)));
    ASSERT_OK(fit(network, data, OPTIONS(.steps = 150, .batch = 32, .learning_rate = 0.05)));
    assert_usable(network);
    ck_assert_double_eq_tol(evaluation_of(network, data).loss, log(2), 0.1);
}
END_TEST

START_TEST(the_scale_of_the_data_does_not_matter)
{
    const float scales[] = {1e-25F, 1e25F, 3e38F};
    convae_tensor *samples = make_bars(150, input);
    for (size_t i = 0; i < tensor_length(samples); i++)
        convae_tensor_values(samples)[i] *= scales[_i];
    const convae_dataset *data = make_dataset(samples, make_labels(150, BAR_CLASSES));
    convae_network *network = make_network(CLASSIFIER);
    ASSERT_OK(fit(network, data, OPTIONS(.epochs = 20, .augment = CONVAE_AUGMENT_NONE)));
    assert_usable(network);
    ck_assert_double_lt(evaluation_of(network, data).error_percent, 3);
}
END_TEST

START_TEST(an_empty_class_is_never_the_answer)
{
    const convae_tensor *samples = make_bars(150, input);
    int32_t *labels = make_labels(150, BAR_CLASSES);
    for (size_t i = 0; i < 150; i++)
        labels[i] *= 2;
    const convae_dataset *data = make_dataset(samples, labels);
    const convae_train_options *options = OPTIONS(.epochs = 20, .batch = 16, .validation = 0.1);
    convae_network *network = nullptr;
    if (_i == 0) {
        network = make_network(TRUNK "relu; maxpool 2; dense 6; softmax");
        ASSERT_OK(fit(network, data, options));
    } else {
        const convae_classifier_options design = {sizeof design, 4, .stack = CONVAE_CHOICE_NO};
        ASSERT_OK(convae_classifier_train(data, &design, options, &network));
    }
    ck_assert_double_lt(evaluation_of(network, data).error_percent, 5);
    convae_network_free(_i == 0 ? nullptr : network);
}
END_TEST

START_TEST(batchnorm_never_learns_from_one_value)
{
    convae_network *network = make_network(NORMALISED);
    const convae_network *before = make_copy(network);
    ASSERT_FAILS(fit(network, make_labelled_bars(17, input), OPTIONS(.batch = 1)),
                 CONVAE_ERROR_ARGUMENT, "use a larger batch, or freeze the layer");
    ASSERT_FAILS(fit(network, make_labelled_bars(1, input), OPTIONS()), CONVAE_ERROR_ARGUMENT,
                 "a batch of one");
    ck_assert(same_weights(network, before));
    ASSERT_OK(fit(network, make_labelled_bars(17, input), OPTIONS(.batch = 8, .epochs = 2)));
    /* The maps of one image are many values. */
    ASSERT_OK(convae_network_freeze(network, "b", 1));
    ASSERT_OK(fit(network, make_labelled_bars(17, input), OPTIONS(.batch = 1, .epochs = 2)));
    assert_usable(network);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, a_finite_loss_with_overflowing_gradients_changes_nothing, 0, 6);
    tcase_add_loop_test(tests, an_overflow_is_found_in_any_weight_on_any_thread, 0, 3);
    tcase_add_test(tests, a_variance_that_overflows_changes_nothing);
    tcase_add_loop_test(tests, a_run_that_ruins_its_weights_has_diverged, 0, 8);
    tcase_add_test(tests, one_step_of_sgd_may_be_of_any_length);
    tcase_add_loop_test(tests, a_job_that_diverges_gives_no_network, 0, 2);
    tcase_add_loop_test(tests, a_far_target_is_no_divergence, 0, 3);
    tcase_add_test(tests, statistics_that_lag_are_no_divergence);
    tcase_add_loop_test(tests, data_that_is_not_finite_is_refused_by_sample, 0, 2);
    tcase_add_loop_test(tests, constant_images_teach_the_shares_of_the_classes, 0, 6);
    tcase_add_loop_test(tests, the_scale_of_the_data_does_not_matter, 0, 3);
    tcase_add_loop_test(tests, an_empty_class_is_never_the_answer, 0, 2);
    tcase_add_test(tests, batchnorm_never_learns_from_one_value);
}
