/* Layers that move or rescale values: worked examples, and gradients against finite differences. */
#include "support/workshop.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The input is 1, 2, 3 and so on. */
static const struct example {
    const char *description;
    float wanted[12];
} examples[] = {
    {"input 1x3; pad before=0x2 after=0x1 value=-7", {-7, -7, 1, 2, 3, -7}},
    {"input 1x3; pad before=0x2 after=0x2 border=reflect", {3, 2, 1, 2, 3, 2, 1}},
    {"input 2x2; pad before=1x0 after=0x1 border=edge", {1, 2, 2, 1, 2, 2, 3, 4, 4}},
    {"input 1x3; pad before=0x4 after=0x1 border=wrap", {3, 1, 2, 3, 1, 2, 3, 1}},
    {"input 2x3x3; crop before=1x0 after=1x1", {4, 5, 13, 14}},
    {"input 1x2; resize 1x4", {1, 1.25F, 1.75F, 2}},
    {"input 1x2; resize 1x5 align=corners", {1, 1.25F, 1.5F, 1.75F, 2}},
    {"input 1x2; resize 1x4 align=origin", {1, 1.5F, 2, 2}},
    {"input 1x4; resize 1x2 sampling=round-down", {1, 3}},
    {"input 1x4; resize 1x2 sampling=round-up", {2, 4}},
    {"input 2x2x3; permute 3x1x2", {1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12}},
    {"input 2x2x3; permute 1x3x2", {1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12}},
    {"input 2; log name=a; branch from=input; concat with=a", {1, 2, 0, 0.693147F}},
    {"input 2; logsoftmax", {-1.313262F, -0.313262F}},
    {"input 2; logits", {1, 2}},
};

static convae_shape input_of(const convae_network *network)
{
    convae_network_info info = {.size = sizeof info};
    ASSERT_OK(convae_network_get_info(network, &info));
    return info.input;
}

static convae_tensor *make_count(const convae_network *network)
{
    convae_tensor *inputs = make_tensor(1, input_of(network));
    for (size_t i = 0; i < tensor_length(inputs); i++)
        convae_tensor_values(inputs)[i] = (float)(i + 1);
    return inputs;
}

START_TEST(examples_come_out_as_worked)
{
    const struct example *example = &examples[_i];
    const convae_network *network = make_copy(make_network(example->description));
    const convae_tensor *outputs = make_prediction(network, make_count(network), nullptr);
    float got[COUNT_OF(example->wanted)] = {};
    ck_assert_uint_le(tensor_length(outputs), COUNT_OF(got));
    memcpy(got, convae_tensor_values(outputs), tensor_length(outputs) * sizeof(float));
    assert_close(got, example->wanted, COUNT_OF(got), 1e-6, example->description);
}
END_TEST

START_TEST(every_form_of_scores_gives_the_same_confidence)
{
    static const char *const descriptions[] = {"input 2; softmax", "input 2; logsoftmax",
                                               "input 2; logits"};
    const convae_network *network = make_network(descriptions[_i]);
    int32_t best;
    float confidence;
    ASSERT_OK(convae_network_classify(network, make_count(network), &best, &confidence));
    ck_assert_int_eq(best, 1);
    ck_assert_float_eq_tol(confidence, 1 / (1 + expf(-1)), 1e-6F);
}
END_TEST

static const char *const bodies[] = {
    "pad before=1x2 after=3x0 value=2",
    "pad before=2 after=1x3 border=reflect",
    "pad before=2x0 after=1 border=edge",
    "pad before=5 after=1 border=wrap",
    "crop before=1x2 after=2x0",
    "resize 7x3",
    "resize 9x11 align=corners",
    "resize 3x8 sampling=floor align=origin",
    "permute 3x1x2",
    "permute 2x3x1",
    "permute 2x1x3",
    "permute 3x2x1",
    "permute 1x3x2",
    "scale name=fixed",
    "logsoftmax",
    "logits",
    "sigmoid; log",
    "batchnorm epsilon=0.5",
    "tanh name=a; branch from=w; conv 3 3 pad=1; add with=a",
    "conv 2 2; branch from=w; tanh",
};

enum {
    SAMPLES = 3,
    WEIGHTS = 3 * 2 * 2 * 2,
};

static double weighted_sum(convae_trainer *trainer, const convae_tensor *inputs,
                           const convae_tensor *slopes)
{
    convae_tensor *outputs = make_tensor(SAMPLES, *convae_tensor_shape(slopes));
    ASSERT_OK(convae_trainer_forward(trainer, inputs, outputs));
    double sum = 0;
    for (size_t i = 0; i < tensor_length(outputs); i++)
        sum += (double)convae_tensor_values(outputs)[i] * convae_tensor_values(slopes)[i];
    return sum;
}

START_TEST(gradients_are_the_slopes_of_the_outputs)
{
    const float step = 2e-3F;
    char description[128];
    (void)snprintf(description, sizeof description, "input 2x5x6; conv 3 2 name=w; %s", bodies[_i]);
    convae_network *network = make_network(description);
    if (strstr(description, "fixed"))
        ASSERT_OK(convae_network_set_array(network, "fixed.weight", (float[]){-2, 0.5F, 3}, 3));
    convae_trainer *trainer = make_trainer(network, nullptr);
    const convae_tensor *inputs = make_tensor(SAMPLES, input_of(network));
    const convae_tensor *slopes =
        make_tensor(SAMPLES, *convae_tensor_shape(make_prediction(network, inputs, nullptr)));
    float got[WEIGHTS], wanted[WEIGHTS] = {};
    weighted_sum(trainer, inputs, slopes);
    ASSERT_OK(convae_trainer_backward(trainer, slopes));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "w.weight", got, WEIGHTS));

    float *weights = kept_array(network, "w.weight", WEIGHTS);
    for (size_t i = 0; i < WEIGHTS; i++) {
        const float weight = weights[i];
        for (int side = -1; side <= 1; side += 2) {
            weights[i] = weight + (float)side * step;
            ASSERT_OK(convae_network_set_array(network, "w.weight", weights, WEIGHTS));
            wanted[i] += (float)(side * weighted_sum(trainer, inputs, slopes) / (2 * step));
        }
        weights[i] = weight;
    }
    assert_close(got, wanted, WEIGHTS, 2e-3, description);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, examples_come_out_as_worked, 0, COUNT_OF(examples));
    tcase_add_loop_test(tests, every_form_of_scores_gives_the_same_confidence, 0, 3);
    tcase_add_loop_test(tests, gradients_are_the_slopes_of_the_outputs, 0, COUNT_OF(bodies));
}
