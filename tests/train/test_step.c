/* The calls of a hand-written loop: optimisers, freezing, own losses and failures. */
#include "support/workshop.h"

#include <math.h>
#include <string.h>

#define CLASSIFIER "input 1x6x6; conv 4 3 name=c; batchnorm name=b; tanh; dense 3 name=d; softmax"
static const convae_shape input = {1, 6, 6};

enum {
    SAMPLES = 6,
    FILTER_WEIGHTS = 4 * 3 * 3,
};

static void step(convae_trainer *trainer, const convae_tensor *inputs)
{
    const int32_t *labels = make_labels(convae_tensor_samples(inputs), 3);
    ASSERT_OK(convae_trainer_step(trainer, inputs, labels, nullptr, nullptr));
}

/* The options as given, then what they mean. */
static const struct rule {
    convae_optimizer optimizer;
    double given_momentum, given_decay;
    double momentum, decay;
} rules[] = {
    {CONVAE_OPTIMIZER_SGD, 0, 0, 0, 0},           {CONVAE_OPTIMIZER_SGD, 0.9, 0, 0.9, 0},
    {CONVAE_OPTIMIZER_SGD, 0.5, 0.3, 0.5, 0.3},   {CONVAE_OPTIMIZER_ADAMW, 0, CONVAE_NONE, 0.9, 0},
    {CONVAE_OPTIMIZER_ADAMW, 0.7, 0.3, 0.7, 0.3},
};

struct plain_weight {
    double value, mean, square;
};

static void plain_update(struct plain_weight *weight, const struct rule *rule, double gradient,
                         double decay, int count)
{
    const double rate = 0.05;
    if (rule->optimizer == CONVAE_OPTIMIZER_SGD) {
        weight->mean = rule->momentum * weight->mean + gradient + decay * weight->value;
        weight->value -= rate * weight->mean;
        return;
    }
    weight->mean += (1 - rule->momentum) * (gradient - weight->mean);
    weight->square += 0.001 * (gradient * gradient - weight->square);
    weight->value *= 1 - rate * decay;
    weight->value -= rate * weight->mean / (1 - pow(rule->momentum, count)) /
                     (sqrt(weight->square / (1 - pow(0.999, count))) + 1e-8);
}

/* The layers are large enough that an update is cut into several tasks, across arrays. */
static void follow_array(const struct rule *rule, const char *name, size_t count, double decay)
{
    static struct plain_weight plain[500 * 300];
    static float values[500 * 300];
    convae_network *network = make_network("input 500x1x1; dense 300 name=a; dense 70 name=b");
    convae_trainer *trainer = make_trainer(
        network, OPTIONS(.optimizer = rule->optimizer, .learning_rate = 0.05,
                         .momentum = rule->given_momentum, .weight_decay = rule->given_decay));
    const float *start = kept_array(network, name, count);
    for (size_t i = 0; i < count; i++)
        plain[i] = (struct plain_weight){.value = start[i]};

    struct random random = {3};
    for (int updates = 1; updates <= 4; updates++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = random_between(&random, -1, 1);
            plain_update(&plain[i], rule, values[i], decay, updates);
        }
        ASSERT_OK(convae_trainer_set_gradient(trainer, name, values, count));
        ASSERT_OK(convae_trainer_update(trainer));
    }
    for (size_t i = 0; i < count; i++)
        values[i] = (float)plain[i].value;
    assert_close(kept_array(network, name, count), values, count, 2e-5, name);
}

START_TEST(optimisers_follow_their_formulas)
{
    follow_array(&rules[_i], "a.weight", 500 * 300, rules[_i].decay);
    follow_array(&rules[_i], "a.bias", 300, 0);
    follow_array(&rules[_i], "b.weight", 300 * 70, rules[_i].decay);
}
END_TEST

START_TEST(a_step_is_gradients_then_update)
{
    convae_network *whole = make_network(CLASSIFIER);
    convae_network *apart = make_copy(whole);
    convae_trainer *stepping = make_trainer(whole, nullptr);
    convae_trainer *updating = make_trainer(apart, nullptr);
    for (size_t samples = 2; samples < 6; samples++) {
        const convae_tensor *inputs = make_tensor(samples, input);
        step(stepping, inputs);
        ASSERT_OK(convae_trainer_compute_gradients(updating, inputs, make_labels(samples, 3),
                                                   nullptr, nullptr));
        ck_assert(!same_weights(whole, apart));
        ASSERT_OK(convae_trainer_update(updating));
        ck_assert(same_weights(whole, apart));
    }
}
END_TEST

START_TEST(an_own_loss_gives_the_same_gradients)
{
    const convae_shape output = {2, 3, 3};
    convae_trainer *trainer = make_trainer(
        make_network("input 1x6x6; conv 4 3 name=c; batchnorm; relu; conv 2 2; tanh"), nullptr);
    const convae_tensor *inputs = make_tensor(SAMPLES, input);
    const convae_tensor *targets = make_tensor(SAMPLES, output);
    convae_tensor *slopes = make_tensor(SAMPLES, output);
    ASSERT_FAILS(convae_trainer_update(trainer), CONVAE_ERROR_STATE, "no gradients");
    ASSERT_FAILS(convae_trainer_backward(trainer, slopes), CONVAE_ERROR_STATE, "must follow");

    ASSERT_OK(convae_trainer_forward(trainer, inputs, slopes));
    float *slope = convae_tensor_values(slopes);
    for (size_t i = 0; i < tensor_length(slopes); i++)
        slope[i] = (slope[i] - convae_tensor_values(targets)[i]) / (float)tensor_length(slopes);
    ASSERT_OK(convae_trainer_backward(trainer, slopes));
    ASSERT_FAILS(convae_trainer_backward(trainer, slopes), CONVAE_ERROR_STATE, "once");

    float own[FILTER_WEIGHTS];
    float built_in[FILTER_WEIGHTS];
    ASSERT_OK(convae_trainer_get_gradient(trainer, "c.weight", own, FILTER_WEIGHTS));
    ASSERT_OK(convae_trainer_compute_gradients(trainer, inputs, nullptr, targets, nullptr));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "c.weight", built_in, FILTER_WEIGHTS));
    assert_close(own, built_in, FILTER_WEIGHTS, 1e-5, "c.weight");

    ASSERT_OK(convae_trainer_forward(trainer, inputs, slopes));
    ASSERT_OK(convae_trainer_update(trainer));
    ASSERT_FAILS(convae_trainer_backward(trainer, slopes), CONVAE_ERROR_STATE, "unchanged");
}
END_TEST

/* Whether a step changes the named array. */
static int moves(convae_network *network, convae_trainer *trainer, const char *name, size_t count)
{
    const void *before = kept_array(network, name, count);
    step(trainer, make_tensor(SAMPLES, input));
    return memcmp(before, kept_array(network, name, count), count * sizeof(float)) != 0;
}

START_TEST(frozen_layers_stay_until_thawed)
{
    convae_network *network = make_network(CLASSIFIER);
    convae_trainer *trainer = make_trainer(network, nullptr);
    for (int round = 0; round < 3; round++) {
        const int frozen = round == 1;
        ASSERT_OK(convae_network_freeze(network, "c", frozen));
        ASSERT_OK(convae_network_freeze(network, "b", frozen));
        ck_assert_int_eq(moves(network, trainer, "c.weight", FILTER_WEIGHTS), !frozen);
        ck_assert_int_eq(moves(network, trainer, "b.running_var", 4), !frozen);
        ck_assert(moves(network, trainer, "d.bias", 3));
    }
}
END_TEST

START_TEST(a_diverged_step_changes_nothing)
{
    convae_network *network = make_network(CLASSIFIER);
    convae_trainer *trainer = make_trainer(network, nullptr);
    const convae_tensor *inputs = make_tensor(SAMPLES, input);
    step(trainer, inputs);
    const convae_network *before = make_copy(network);
    convae_tensor *targets = make_tensor(SAMPLES, (convae_shape){3, 1, 1});
    convae_tensor_values(targets)[4] = NAN;
    ASSERT_FAILS(convae_trainer_step(trainer, inputs, nullptr, targets, nullptr),
                 CONVAE_ERROR_ARGUMENT, "the target of sample 1");
    convae_tensor_values(targets)[4] = 3e38F;
    ASSERT_FAILS(convae_trainer_step(trainer, inputs, nullptr, targets, nullptr),
                 CONVAE_ERROR_DIVERGED, "lower the learning rate");
    convae_tensor_values(inputs)[40] = _i ? NAN : INFINITY;
    ASSERT_FAILS(convae_trainer_step(trainer, inputs, make_labels(SAMPLES, 3), nullptr, nullptr),
                 CONVAE_ERROR_ARGUMENT, "sample 1");
    ASSERT_FAILS(convae_trainer_forward(trainer, inputs, targets), CONVAE_ERROR_ARGUMENT,
                 "sample 1");
    ASSERT_FAILS(convae_trainer_update(trainer), CONVAE_ERROR_STATE, "no gradients");
    ck_assert(same_weights(network, before));
    ck_assert(moves(network, trainer, "c.weight", FILTER_WEIGHTS));
}
END_TEST

/* Adam's first step moves every weight by the rate. */
START_TEST(adam_starts_afresh_on_a_thawed_layer)
{
    convae_network *network = make_network(CLASSIFIER);
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.learning_rate = 1e-3, .weight_decay = CONVAE_NONE));
    const convae_tensor *inputs = make_tensor(SAMPLES, input);
    ASSERT_OK(convae_network_freeze(network, "c", 1));
    for (size_t i = 0; i < 20; i++)
        step(trainer, inputs);
    ASSERT_OK(convae_network_freeze(network, "c", 0));
    const float *before = kept_array(network, "c.weight", FILTER_WEIGHTS);
    step(trainer, inputs);
    const float *after = kept_array(network, "c.weight", FILTER_WEIGHTS);
    for (size_t i = 0; i < FILTER_WEIGHTS; i++)
        ck_assert_float_eq_tol(fabsf(after[i] - before[i]), 1e-3F, 1e-5);
}
END_TEST

START_TEST(steps_allocate_nothing)
{
    convae_trainer *trainer = make_trainer(make_network(CLASSIFIER), nullptr);
    const convae_tensor *batches[] = {make_tensor(SAMPLES, input), make_tensor(2, input)};
    step(trainer, batches[0]);
    step(trainer, batches[1]);
    const size_t allocations = workshop.allocations;
    for (size_t i = 0; i < 6; i++)
        step(trainer, batches[i % 3 / 2]);
    ck_assert_uint_eq(workshop.allocations, allocations);
}
END_TEST

START_TEST(bad_options_and_batches_are_refused)
{
    convae_network *network = make_network("input 1x6x6; dense 5; batchnorm name=b; dense 3");
    const struct {
        const convae_train_options *options;
        const char *words;
    } refusals[] = {
        {OPTIONS(.optimizer = 9), "optimizer"},    {OPTIONS(.schedule = 9), "schedule"},
        {OPTIONS(.augment = 9), "augmentation"},   {OPTIONS(.epochs = 1, .steps = 1), "only one"},
        {OPTIONS(.learning_rate = -1), "rate"},    {OPTIONS(.momentum = 1), "momentum"},
        {OPTIONS(.weight_decay = NAN), "decay"},   {OPTIONS(.validation = 1), "validation"},
        {OPTIONS(.minutes = INFINITY), "minutes"},
    };
    convae_trainer *trainer = nullptr;
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        ASSERT_FAILS(convae_trainer_new(network, refusals[i].options, &trainer),
                     CONVAE_ERROR_ARGUMENT, refusals[i].words);

    trainer = make_trainer(network, nullptr);
    const int32_t *labels = make_labels(2, 3);
    const convae_tensor *other = make_tensor(2, (convae_shape){1, 5, 6});
    float values[5];
    ASSERT_FAILS(convae_trainer_step(trainer, other, labels, nullptr, nullptr),
                 CONVAE_ERROR_ARGUMENT, "1x5x6");
    ASSERT_FAILS(convae_trainer_step(trainer, make_tensor(2, input), labels, other, nullptr),
                 CONVAE_ERROR_ARGUMENT, "not both");
    ASSERT_FAILS(convae_trainer_step(trainer, make_tensor(1, input), labels, nullptr, nullptr),
                 CONVAE_ERROR_ARGUMENT, "batch of one");
    ASSERT_FAILS(convae_trainer_get_gradient(trainer, "b.running_mean", values, 5),
                 CONVAE_ERROR_ARGUMENT, "no gradient");
    ASSERT_FAILS(convae_trainer_set_learning_rate(trainer, NAN), CONVAE_ERROR_ARGUMENT, "rate");
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, optimisers_follow_their_formulas, 0, COUNT_OF(rules));
    tcase_add_test(tests, a_step_is_gradients_then_update);
    tcase_add_test(tests, an_own_loss_gives_the_same_gradients);
    tcase_add_test(tests, frozen_layers_stay_until_thawed);
    tcase_add_loop_test(tests, a_diverged_step_changes_nothing, 0, 2);
    tcase_add_test(tests, adam_starts_afresh_on_a_thawed_layer);
    tcase_add_test(tests, steps_allocate_nothing);
    tcase_add_test(tests, bad_options_and_batches_are_refused);
}
