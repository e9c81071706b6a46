/* Each loss against its formula on the network's outputs, and against finite differences. */
#include "support/workshop.h"
#include "tensor/shape.h"

#include <math.h>

enum {
    SAMPLES = 5,
    WEIGHTS = 3 * 2 * 3 * 3,
};

enum given {
    INPUTS,
    LABELS,
    TARGETS,
};

#define TRUNK "input 2x4x5; conv 3 3 pad=1 name=c; tanh; "
static const convae_shape input = {2, 4, 5};

static const struct loss_case {
    const char *description;
    convae_loss loss;
    enum given given;
} cases[] = {
    {TRUNK "dense 4; softmax", CONVAE_LOSS_CROSS_ENTROPY, LABELS},
    {TRUNK "dense 4; softmax", CONVAE_LOSS_CROSS_ENTROPY, TARGETS},
    {TRUNK "softmax", CONVAE_LOSS_CROSS_ENTROPY, TARGETS},
    {TRUNK "dense 4; softmax", CONVAE_LOSS_MSE, LABELS},
    {TRUNK "dense 3; tanh; rbf 4", CONVAE_LOSS_MAP, LABELS},
    {TRUNK "dense 3; tanh; rbf 4", CONVAE_LOSS_MLE, LABELS},
    {TRUNK "deconv tied=c", CONVAE_LOSS_MSE, INPUTS},
    {TRUNK "deconv tied=c", CONVAE_LOSS_L1, INPUTS},
    {TRUNK "deconv tied=c; sigmoid", CONVAE_LOSS_BCE, INPUTS},
    {TRUNK "dense 40", CONVAE_LOSS_MSE, INPUTS},
    {TRUNK "conv 5 2", CONVAE_LOSS_MSE, TARGETS},
    {TRUNK "dense 1; sigmoid", CONVAE_LOSS_BCE, LABELS},
};

static double plain_loss(convae_loss loss, const float *y, const float *t, convae_shape shape)
{
    const size_t count = shape_values(shape);
    double sum = 0;
    double rivals = exp(-0.1);
    for (size_t i = 0; i < count; i++) {
        const double output = y[i];
        rivals += exp(-output);
        if (loss == CONVAE_LOSS_CROSS_ENTROPY)
            sum -= t[i] * log(output) / (double)shape_pixels(shape);
        else if (loss == CONVAE_LOSS_MSE)
            sum += (output - t[i]) * (output - t[i]) / 2 / (double)count;
        else if (loss == CONVAE_LOSS_L1)
            sum += fabs(output - t[i]) / (double)count;
        else if (loss == CONVAE_LOSS_BCE)
            sum -= (t[i] * log(output) + (1 - t[i]) * log(1 - output)) / (double)count;
        else
            sum += t[i] * output;
    }
    return loss == CONVAE_LOSS_MAP ? sum + log(rivals) : sum;
}

static double plain_mean(const convae_network *network, convae_loss loss,
                         const convae_tensor *inputs, const convae_tensor *truth)
{
    const convae_tensor *outputs = make_prediction(network, inputs, nullptr);
    const convae_shape shape = *convae_tensor_shape(outputs);
    double sum = 0;
    for (size_t at = 0; at < tensor_length(outputs); at += shape_values(shape))
        sum += plain_loss(loss, convae_tensor_values(outputs) + at,
                          convae_tensor_values(truth) + at, shape);
    return sum / SAMPLES;
}

static convae_tensor *make_truth(convae_shape shape, const int32_t *labels)
{
    convae_tensor *truth = make_tensor(SAMPLES, shape);
    float *values = convae_tensor_values(truth);
    for (size_t i = 0; i < tensor_length(truth); i++) {
        if (!labels)
            values[i] = fabsf(values[i]);
        else if (shape.channels == 1)
            values[i] = (float)labels[i];
        else
            values[i] = (size_t)labels[i / shape.channels] == i % shape.channels;
    }
    return truth;
}

static void check_gradient(convae_network *network, const convae_trainer *trainer, convae_loss loss,
                           const convae_tensor *inputs, const convae_tensor *truth)
{
    float got[WEIGHTS];
    float wanted[WEIGHTS];
    ASSERT_OK(convae_trainer_get_gradient(trainer, "c.weight", got, WEIGHTS));
    float *weights = kept_array(network, "c.weight", WEIGHTS);
    for (size_t i = 0; i < WEIGHTS; i++) {
        const float original = weights[i];
        double losses[2];
        for (int side = 0; side < 2; side++) {
            weights[i] = original + (side ? 1e-3F : -1e-3F);
            ASSERT_OK(convae_network_set_array(network, "c.weight", weights, WEIGHTS));
            losses[side] = plain_mean(network, loss, inputs, truth);
        }
        weights[i] = original;
        wanted[i] = (float)((losses[1] - losses[0]) / 2e-3);
    }
    /* A difference may straddle l1's corner. */
    assert_close(got, wanted, WEIGHTS, loss == CONVAE_LOSS_L1 ? 5e-2 : 5e-3, "c.weight");
}

START_TEST(losses_and_gradients_match)
{
    const struct loss_case *test = &cases[_i];
    convae_network *network = make_network(test->description);
    const convae_tensor *inputs = make_tensor(SAMPLES, input);
    const convae_shape output = *convae_tensor_shape(make_prediction(network, inputs, nullptr));
    const int32_t *labels =
        test->given == LABELS ? make_labels(SAMPLES, size_max(output.channels, 2)) : nullptr;
    const convae_tensor *truth = test->given == INPUTS ? inputs : make_truth(output, labels);
    const convae_tensor *targets = test->given == TARGETS ? truth : nullptr;
    const double wanted = plain_mean(network, test->loss, inputs, truth);

    convae_trainer *trainer = make_trainer(network, OPTIONS(.loss = test->loss));
    double loss = 0;
    ASSERT_OK(convae_trainer_compute_gradients(trainer, inputs, labels, targets, &loss));
    ck_assert_double_eq_tol(loss, wanted, 1e-5 * (1 + wanted));

    const convae_dataset *data = make_dataset(inputs, labels);
    convae_dataset *paired = nullptr;
    if (targets)
        ASSERT_OK(convae_dataset_with_targets(data, make_dataset(targets, nullptr), &paired));
    convae_evaluation evaluation = {.size = sizeof evaluation};
    ASSERT_OK(convae_network_evaluate(network, paired ? paired : data, test->loss, &evaluation));
    ck_assert_double_eq_tol(evaluation.loss, wanted, 1e-5 * (1 + wanted));
    convae_dataset_free(paired);

    check_gradient(network, trainer, test->loss, inputs, truth);
}
END_TEST

START_TEST(a_smoothed_label_trains_as_its_target_does)
{
    convae_network *network = make_network(TRUNK "dense 4; softmax");
    const convae_tensor *inputs = make_tensor(SAMPLES, input);
    const int32_t *labels = make_labels(SAMPLES, 4);
    convae_tensor *truth = make_truth((convae_shape){4, 1, 1}, labels);
    for (size_t i = 0; i < tensor_length(truth); i++)
        convae_tensor_values(truth)[i] = convae_tensor_values(truth)[i] > 0 ? 0.85F : 0.05F;
    convae_trainer *trainer = make_trainer(network, OPTIONS(.label_smoothing = 0.2));
    ASSERT_OK(convae_trainer_compute_gradients(trainer, inputs, labels, nullptr, nullptr));
    check_gradient(network, trainer, CONVAE_LOSS_CROSS_ENTROPY, inputs, truth);
    ASSERT_FAILS(
        convae_trainer_new(make_network(TRUNK "rbf 3"), OPTIONS(.label_smoothing = 0.2), &trainer),
        CONVAE_ERROR_ARGUMENT, "needs the loss cross-entropy");
}
END_TEST

START_TEST(huge_logits_give_a_finite_loss)
{
    convae_network *network = make_network("input 1x1x1; dense 2 name=d; softmax");
    ASSERT_OK(convae_network_set_array(network, "d.weight", (float[]){0, 0}, 2));
    ASSERT_OK(convae_network_set_array(network, "d.bias", (float[]){-500, 500}, 2));
    const convae_dataset *data =
        make_dataset(make_tensor(5, (convae_shape){1, 1, 1}), (int32_t[]){0, 1, -1, 1, 1});
    const convae_evaluation evaluation = evaluation_of(network, data);
    ck_assert_uint_eq(evaluation.samples, 4);
    ck_assert_double_eq_tol(evaluation.loss, 250, 1e-3);
    ck_assert_double_eq(evaluation.error_percent, 25);
}
END_TEST

START_TEST(senseless_objectives_are_refused)
{
    static const struct {
        const char *description;
        convae_loss loss;
        int32_t label; /* -2 for no labels. */
        const char *words;
    } refusals[] = {
        {TRUNK "dense 4", CONVAE_LOSS_CROSS_ENTROPY, 0, "ends in softmax"},
        {TRUNK "dense 4; softmax", CONVAE_LOSS_MLE, 0, "ends in rbf"},
        {TRUNK "dense 4; tanh", CONVAE_LOSS_BCE, 0, "ends in sigmoid"},
        {TRUNK "dense 4; softmax", (convae_loss)99, 0, "no loss number 99"},
        {TRUNK "dense 4; softmax", CONVAE_LOSS_DEFAULT, 4, "label 4"},
        {TRUNK "dense 4; softmax", CONVAE_LOSS_DEFAULT, -1, "label -1"},
        {TRUNK "dense 4; softmax", CONVAE_LOSS_DEFAULT, -2, "needs labels"},
        {TRUNK "dense 4; rbf 3", CONVAE_LOSS_MSE, 0, "use map or mle"},
        {TRUNK "deconv tied=c", CONVAE_LOSS_DEFAULT, 0, "one value per class"},
        {TRUNK "maxpool 2", CONVAE_LOSS_DEFAULT, -2, "cannot reconstruct"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        convae_trainer *trainer = nullptr;
        convae_status status = convae_trainer_new(make_network(refusals[i].description),
                                                  OPTIONS(.loss = refusals[i].loss), &trainer);
        if (status == CONVAE_OK)
            status = convae_trainer_step(trainer, make_tensor(1, input),
                                         refusals[i].label == -2 ? nullptr : &refusals[i].label,
                                         nullptr, nullptr);
        ASSERT_FAILS(status, CONVAE_ERROR_ARGUMENT, refusals[i].words);
        convae_trainer_free(trainer);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, losses_and_gradients_match, 0, COUNT_OF(cases));
    tcase_add_test(tests, a_smoothed_label_trains_as_its_target_does);
    tcase_add_test(tests, huge_logits_give_a_finite_loss);
    tcase_add_test(tests, senseless_objectives_are_refused);
}
