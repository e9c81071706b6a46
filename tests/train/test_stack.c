/* Deriving stacks from networks, training them, and what they hand on. */
#include "support/workshop.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STACK(...) (&(convae_stack_options){.size = sizeof(convae_stack_options), __VA_ARGS__})
#define INPUT "input 1x15x14; "
#define ENCODER INPUT "conv 6 5 name=a; relu; maxpool 2; conv 8 3 name=b; relu name=top; "
#define CLASSIFIER ENCODER "dense 12 name=c; relu; dense 3 name=d; softmax"
static const convae_shape input = {1, 15, 14};

static convae_stage_info stage_of(const convae_stack *stack, size_t index)
{
    convae_stage_info info = {.size = sizeof info};
    ASSERT_OK(convae_stack_get_stage_info(stack, index, &info));
    return info;
}

static void assert_stages(const convae_stack *stack, const char *wanted)
{
    char names[64] = "";
    for (size_t i = 0, at = 0; i < convae_stack_stages(stack); i++)
        at += (size_t)snprintf(names + at, sizeof names - at, "%s", stage_of(stack, i).layer);
    ck_assert_str_eq(names, wanted);
}

static convae_network *pretrained(const char *description, const convae_dataset *data,
                                  const convae_stack_options *stack_options,
                                  const convae_train_options *options)
{
    convae_network *network = make_network(description);
    convae_stack *stack = make_stack(network, stack_options);
    ASSERT_OK(convae_stack_fit(stack, data, options));
    ASSERT_OK(convae_stack_initialise(stack, network));
    return network;
}

static const struct {
    const char *description, *stages;
} networks[] = {
    {CLASSIFIER, "abc"},
    {INPUT "dense 40 name=a; tanh; dropout 0.5; dense 20; batchnorm; relu; dense 3; softmax", "a3"},
    {INPUT "noise gaussian 1; conv 6 4 stride=2 pad=1 bias=no name=a; batchnorm; maxpool 2; leaky; "
           "conv 16 2 table=lenet5; stanh; dense 9 name=c; stanh; rbf 3",
     "a5c"},
    {INPUT "conv 4 3 pad=2 dilation=2; relu; dropout 0.1; conv 4 3 pad=1 groups=2; add with=2; "
           "concat with=input; conv 6 3; relu; globalavg; dense 3; softmax",
     "036"},
    {INPUT "conv 6 3; tanh; subsample 2; tanh; conv 8 2; avgpool 2 stride=1; maxpool 2; dense 3",
     "04"},
    {INPUT "conv 8 5 name=a; stanh; maxpool 2 name=p; unpool of=p; deconv tied=a; stanh", "a"},
    {INPUT "conv 8 5 name=a; relu; maxpool 3 stride=2 pad=1", "a"},
};

/* The loss of reconstructing the data set's own samples, whatever shape the outputs have. */
static double unrolled_loss(const convae_stack *stack, const convae_dataset *data, uint64_t steps)
{
    convae_network *unrolled;
    ASSERT_OK(convae_stack_unroll(stack, &unrolled));
    convae_network *network = make_copy(unrolled);
    convae_network_free(unrolled);
    if (steps > 0)
        ASSERT_OK(convae_trainer_fit(make_trainer(network, OPTIONS(.steps = steps)), data));
    return evaluation_of(network, data).loss;
}

START_TEST(one_stage_unrolls_into_its_own_autoencoder)
{
    static const char *const encoders[] = {INPUT "conv 6 4 stride=2 bias=no; relu; maxpool 2",
                                           INPUT "conv 16 3; leaky 0.2; avgpool 2",
                                           INPUT "dense 30; relu"};
    const convae_dataset *data = make_dataset(make_bars(60, input), nullptr);
    convae_stack *stack =
        make_stack(make_network(encoders[_i / 4]),
                   STACK(.noise = CONVAE_NOISE_GAUSSIAN, .untied = _i & 1, .keep_scale = _i & 2));
    ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.steps = 30, .validation = CONVAE_NONE)));
    ck_assert_double_eq_tol(unrolled_loss(stack, data, 0) / stage_of(stack, 0).loss_after, 1, 1e-4);
}
END_TEST

START_TEST(a_second_course_starts_where_the_first_ended)
{
    const convae_dataset *data = make_dataset(make_bars(60, input), nullptr);
    convae_stack *stack = make_stack(make_network(INPUT "conv 6 4; relu; maxpool 2"),
                                     STACK(.untied = _i & 1, .keep_scale = _i & 2));
    ASSERT_FAILS(convae_stack_encode(stack, data, make_tensor(60, stage_of(stack, 0).code)),
                 CONVAE_ERROR_STATE, "not been trained");
    ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.steps = 50, .validation = CONVAE_NONE)));
    const double ended = stage_of(stack, 0).loss_after;
    ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.steps = 1, .validation = CONVAE_NONE)));
    ck_assert_double_eq_tol(stage_of(stack, 0).loss_before / ended, 1, 1e-4);
}
END_TEST

START_TEST(a_deep_stack_unrolls_and_gains_from_fine_tuning)
{
    static const char *const encoders[] = {
        CLASSIFIER,
        INPUT "dense 60; sigmoid; dropout 0.1; dense 30; sigmoid",
        INPUT "conv 6 4; leaky 0.1; maxpool 2; reshape 180; dense 40; tanh",
    };
    const convae_dataset *data = make_dataset(make_bars(60, input), nullptr);
    convae_stack *stack =
        make_stack(make_network(encoders[_i]), STACK(.stages = "all", .keep_scale = 1));
    ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.steps = 600, .validation = CONVAE_NONE)));
    /* The inputs have unit variance, so answering with their mean would lose 0.5. */
    const double before = unrolled_loss(stack, data, 0);
    ck_assert_double_lt(before, 0.3);
    ck_assert_double_lt(unrolled_loss(stack, data, 400), 0.8 * before);
}
END_TEST

START_TEST(a_stack_with_a_gap_is_not_unrolled)
{
    convae_network *unrolled = nullptr;
    ASSERT_FAILS(
        convae_stack_unroll(make_stack(make_network(CLASSIFIER), STACK(.stages = "b")), &unrolled),
        CONVAE_ERROR_ARGUMENT, "layer a (conv) is in none of its stages");
    ck_assert_ptr_null(unrolled);
}
END_TEST

START_TEST(every_stage_learns_to_reconstruct)
{
    const convae_dataset *data = make_dataset(make_bars(120, input), nullptr);
    for (uint32_t variant = 0; variant < 2; variant++) {
        convae_network *network = make_network(networks[_i].description);
        convae_stack *stack =
            make_stack(network, STACK(.stages = "all", .untied = variant, .memory = variant,
                                      .noise = variant ? CONVAE_NOISE_GAUSSIAN : 0));
        assert_stages(stack, networks[_i].stages);
        ck_assert(isnan(stage_of(stack, 0).loss_after));
        ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.steps = 250)));
        for (size_t i = 0; i < convae_stack_stages(stack); i++)
            ck_assert_double_lt(stage_of(stack, i).loss_after, stage_of(stack, i).loss_before);
        ck_assert_double_lt(stage_of(stack, 0).loss_after, 0.6 * stage_of(stack, 0).loss_before);
        ASSERT_OK(convae_stack_initialise(stack, network));
    }
}
END_TEST

START_TEST(stages_are_chosen_by_default_or_by_name)
{
    convae_network *network = make_network(CLASSIFIER);
    assert_stages(make_stack(network, nullptr), "ab");
    assert_stages(make_stack(network, STACK(.stages = "c, a")), "ac");
    assert_stages(make_stack(make_network(networks[1].description), nullptr), "a3");
    ASSERT_OK(convae_network_freeze(network, "a", 1));
    assert_stages(make_stack(network, nullptr), "b");

    convae_stack *stack = nullptr;
    ASSERT_FAILS(convae_stack_new(network, STACK(.stages = "b,d"), &stack), CONVAE_ERROR_ARGUMENT,
                 "no stage is named d");
    ASSERT_FAILS(convae_stack_new(network, STACK(.stages = ","), &stack), CONVAE_ERROR_ARGUMENT,
                 "empty");
    ASSERT_FAILS(convae_stack_new(network, STACK(.noise_amount = 1), &stack), CONVAE_ERROR_ARGUMENT,
                 "below 1");
    ASSERT_FAILS(convae_stack_new(make_network(INPUT "dense 3; softmax"), nullptr, &stack),
                 CONVAE_ERROR_ARGUMENT, "no stage to pre-train");
}
END_TEST

START_TEST(a_stage_is_the_auto_encoder_that_one_would_write)
{
    const convae_tensor *bars = make_bars(40, input);
    const convae_dataset *data = make_dataset(bars, nullptr);
    convae_network *network = make_network(CLASSIFIER);
    convae_network *written = make_network(INPUT "conv 6 5 name=a; relu; maxpool 2 name=p; "
                                                 "unpool of=p; deconv tied=a");
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){1}, (float[]){0}, 1));
    ASSERT_OK(
        convae_network_set_array(written, "a.weight", kept_array(network, "a.weight", 150), 150));
    ASSERT_OK(convae_network_set_array(written, "a.bias", kept_array(network, "a.bias", 6), 6));

    const convae_train_options *options =
        OPTIONS(.steps = 5, .batch = 40, .validation = CONVAE_NONE, .learning_rate = 0.02,
                .optimizer = CONVAE_OPTIMIZER_SGD, .schedule = CONVAE_SCHEDULE_CONSTANT);
    convae_stack *stack =
        make_stack(network, STACK(.stages = "a", .noise = CONVAE_NOISE_NONE, .keep_scale = 1));
    ASSERT_OK(convae_stack_fit(stack, data, options));
    ASSERT_OK(convae_stack_initialise(stack, network));
    ck_assert_double_eq_tol(stage_of(stack, 0).loss_before, evaluation_of(written, data).loss,
                            1e-6);
    convae_trainer *trainer = make_trainer(written, options);
    for (int step = 0; step < 5; step++)
        ASSERT_OK(convae_trainer_step(trainer, bars, nullptr, nullptr, nullptr));
    ck_assert_double_eq_tol(stage_of(stack, 0).loss_after, evaluation_of(written, data).loss, 1e-6);
    assert_close(kept_array(network, "a.weight", 150), kept_array(written, "a.weight", 150), 150,
                 1e-5, "a.weight");
}
END_TEST

START_TEST(kept_codes_train_as_frozen_layers_do)
{
    const char *description = INPUT "conv 6 5; batchnorm; tanh; dropout 0.5; avgpool 2; "
                                    "conv 8 3 name=b; tanh; dense 3; softmax";
    const convae_dataset *data = make_dataset(make_bars(60, input), nullptr);
    const float *weights[2];
    for (uint64_t memory = 0; memory < 2; memory++)
        weights[memory] = kept_array(
            pretrained(description, data, STACK(.noise = CONVAE_NOISE_NONE, .memory = memory),
                       OPTIONS(.epochs = 3, .optimizer = CONVAE_OPTIMIZER_SGD)),
            "b.weight", 8 * 6 * 9);
    assert_close(weights[0], weights[1], 8 * 6 * 9, 1e-4, "b.weight");
}
END_TEST

static double variance_of(const convae_tensor *tensor)
{
    const double count = (double)tensor_length(tensor);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < tensor_length(tensor); i++) {
        const double value = convae_tensor_values(tensor)[i];
        sum += value;
        squares += value * value;
    }
    return squares / count - (sum / count) * (sum / count);
}

START_TEST(initialising_hands_on_the_encoder_and_nothing_else)
{
    const convae_tensor *bars = make_bars(90, input);
    const convae_dataset *data = make_dataset(bars, nullptr);
    convae_stack *stack = make_stack(make_network(CLASSIFIER), nullptr);
    convae_network *network = make_network(ENCODER "dense 5 name=head; softmax");
    ASSERT_FAILS(convae_stack_initialise(stack, network), CONVAE_ERROR_STATE, "not been trained");
    ASSERT_OK(convae_stack_fit(stack, data, OPTIONS(.epochs = 5, .validation = CONVAE_NONE)));

    const size_t head_weights = 5 * 8 * 3 * 3;
    const float *head = kept_array(network, "head.weight", head_weights);
    ASSERT_OK(convae_stack_initialise(stack, network));
    assert_close(kept_array(network, "head.weight", head_weights), head, head_weights, 0, "head");
    ck_assert_double_eq_tol(variance_of(make_prediction(network, bars, "a")), 1, 1e-3);
    ck_assert_double_eq_tol(variance_of(make_prediction(network, bars, "b")), 1, 1e-3);

    convae_tensor *codes = make_tensor(90, stage_of(stack, 1).code);
    ASSERT_OK(convae_stack_encode(stack, data, codes));
    assert_close(convae_tensor_values(codes),
                 convae_tensor_values(make_prediction(network, bars, "top")), tensor_length(codes),
                 1e-6, "codes");

    convae_network *other = make_network(INPUT "conv 6 5; relu; maxpool 2; conv 8 3; tanh");
    const convae_network *before = make_copy(other);
    ASSERT_FAILS(convae_stack_initialise(stack, other), CONVAE_ERROR_ARGUMENT, "layer 4");
    ck_assert(same_weights(other, before));
}
END_TEST

static int cancel_in_second_stage(void *user, const convae_progress *progress)
{
    *(convae_progress *)user = *progress;
    return progress->stage == 2 && progress->epoch_ended;
}

START_TEST(progress_counts_stages_and_can_cancel)
{
    convae_stack *stack = make_stack(make_network(CLASSIFIER), STACK(.stages = "all"));
    convae_progress last = {};
    ASSERT_FAILS(
        convae_stack_fit(stack, make_dataset(make_bars(40, input), nullptr),
                         OPTIONS(.epochs = 4, .progress = cancel_in_second_stage, .user = &last)),
        CONVAE_CANCELLED, "cancelled");
    ck_assert(last.stages == 3 && last.epoch == 1 && last.epochs == 4 && last.samples == 36);
    ck_assert(isfinite(stage_of(stack, 1).loss_after) && isnan(stage_of(stack, 2).loss_after));
}
END_TEST

START_TEST(minutes_become_steps_that_repeat_the_run_on_any_threads)
{
    const convae_dataset *data = make_dataset(make_bars(60, input), nullptr);
    const convae_network *timed = pretrained(CLASSIFIER, data, nullptr, OPTIONS(.minutes = 0.002));
    const char *logged = strstr(workshop.log, "--steps ");
    ck_assert_ptr_nonnull(logged);
    const convae_train_options *options =
        OPTIONS(.steps = strtoull(logged + strlen("--steps "), nullptr, 10));
    workshop_set_threads(3);
    ck_assert(same_weights(timed, pretrained(CLASSIFIER, data, nullptr, options)));
}
END_TEST

START_TEST(refused_memory_leaks_nothing)
{
    const convae_dataset *data = make_dataset(make_bars(20, input), nullptr);
    const convae_network *network = make_network(CLASSIFIER);
    convae_status status = CONVAE_ERROR_MEMORY;
    for (size_t failing = 1; status != CONVAE_OK; failing++) {
        const size_t live = workshop.live_allocations;
        workshop.failing_allocation = workshop.allocations + failing;
        convae_stack *stack = nullptr;
        status = convae_stack_new(network, nullptr, &stack);
        if (status == CONVAE_OK)
            status = convae_stack_fit(stack, data, OPTIONS(.epochs = 2));
        convae_stack_free(stack);
        ck_assert(status == CONVAE_OK || status == CONVAE_ERROR_MEMORY);
        ck_assert_uint_eq(workshop.live_allocations, live);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, one_stage_unrolls_into_its_own_autoencoder, 0, 12);
    tcase_add_loop_test(tests, a_deep_stack_unrolls_and_gains_from_fine_tuning, 0, 3);
    tcase_add_loop_test(tests, a_second_course_starts_where_the_first_ended, 0, 4);
    tcase_add_test(tests, a_stack_with_a_gap_is_not_unrolled);
    tcase_add_loop_test(tests, every_stage_learns_to_reconstruct, 0, COUNT_OF(networks));
    tcase_add_test(tests, stages_are_chosen_by_default_or_by_name);
    tcase_add_test(tests, a_stage_is_the_auto_encoder_that_one_would_write);
    tcase_add_test(tests, kept_codes_train_as_frozen_layers_do);
    tcase_add_test(tests, initialising_hands_on_the_encoder_and_nothing_else);
    tcase_add_test(tests, progress_counts_stages_and_can_cancel);
    tcase_add_test(tests, minutes_become_steps_that_repeat_the_run_on_any_threads);
    tcase_add_test(tests, refused_memory_leaks_nothing);
}
