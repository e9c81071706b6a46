/* dropout and the noises, as a trainer and a prediction see them. */
#include "support/fixture.h"

#include <convae/trainer.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SAMPLES = 9,
    VALUES = 3 * 41 * 37,
    COUNT = SAMPLES * VALUES,
};

/* What one network gives for inputs and output gradients that are all ones. */
struct outcome {
    float predicted[COUNT], trained[2][COUNT];
    float weight_gradients[3];
};

static const struct {
    const char *layer;
    double mean, variance;
} noises[] = {
    {"dropout 0.2", 1, 0.25},
    {"noise binomial 0.2", 0.8, 0.16},
    {"noise gaussian 0.5", 1, 0.25},
};

static float ones[COUNT];

static convae_tensor *wrapped(convae_context *context, float *values)
{
    convae_tensor *tensor = nullptr;
    ASSERT_OK(convae_tensor_wrap(context, SAMPLES, &(convae_shape){3, 41, 37}, values, &tensor));
    return tensor;
}

/* The subsample below the noise changes nothing, but its gradient shows what comes down. */
static void observe(const char *layer, uint32_t threads, struct outcome *outcome)
{
    for (size_t i = 0; i < COUNT; i++)
        ones[i] = 1;
    char description[64];
    snprintf(description, sizeof description, "input 3x41x37; subsample 1; %s", layer);
    const convae_context_options options = {.size = sizeof options, .threads = threads};
    convae_context *context = nullptr;
    convae_network *network = nullptr;
    convae_trainer *trainer = nullptr;
    ASSERT_OK(convae_context_new(&options, &context));
    ASSERT_OK(convae_network_parse(context, description, 0, &network));
    ASSERT_OK(convae_trainer_new(network, nullptr, &trainer));
    convae_tensor *tensors[] = {wrapped(context, ones), wrapped(context, outcome->predicted),
                                wrapped(context, outcome->trained[0]),
                                wrapped(context, outcome->trained[1])};

    ASSERT_OK(convae_network_predict(network, tensors[0], nullptr, tensors[1]));
    for (size_t step = 0; step < 2; step++) {
        ASSERT_OK(convae_trainer_forward(trainer, tensors[0], tensors[2 + step]));
        ASSERT_OK(convae_trainer_backward(trainer, tensors[0]));
    }
    ASSERT_OK(convae_trainer_get_gradient(trainer, "0.weight", outcome->weight_gradients, 3));

    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        convae_tensor_free(tensors[i]);
    convae_trainer_free(trainer);
    convae_network_free(network);
    convae_context_free(context);
}

START_TEST(noise_is_fresh_in_training_and_absent_from_predictions)
{
    static struct outcome outcome;
    observe(noises[_i].layer, 1, &outcome);
    assert_close(outcome.predicted, ones, COUNT, 0, "the prediction");
    const float *y = outcome.trained[1];
    ck_assert(memcmp((const char *)y, (const char *)outcome.trained[0], VALUES) != 0);
    ck_assert(memcmp((const char *)y, (const char *)(y + VALUES), VALUES) != 0);

    const bool additive = strstr(noises[_i].layer, "gaussian");
    double mean = 0;
    double variance = 0;
    float passed_down[3] = {};
    for (size_t i = 0; i < COUNT; i++) {
        mean += y[i] / COUNT;
        variance += pow(y[i] - noises[_i].mean, 2) / COUNT;
        passed_down[i / (VALUES / 3) % 3] += additive ? 1 : y[i];
    }
    ck_assert_double_eq_tol(mean, noises[_i].mean, 0.01);
    ck_assert_double_eq_tol(variance, noises[_i].variance, 0.01);
    assert_close(outcome.weight_gradients, passed_down, 3, 1e-6, "the gradient");
}
END_TEST

START_TEST(threads_do_not_change_the_noise)
{
    static struct outcome alone;
    static struct outcome shared;
    observe(noises[_i].layer, 1, &alone);
    observe(noises[_i].layer, 5, &shared);
    assert_close(shared.trained[1], alone.trained[1], COUNT, 0, "the outputs");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, noise_is_fresh_in_training_and_absent_from_predictions, 0,
                        COUNT_OF(noises));
    tcase_add_loop_test(tests, threads_do_not_change_the_noise, 0, COUNT_OF(noises));
}
