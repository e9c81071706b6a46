/* Training on a data set: the loop, its defaults, validation and progress. */
#include "data/dataset.h"
#include "support/workshop.h"
#include "train/look.h"
#include "train/routine.h"
#include "train/split.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TRUNK "input 1x14x14; conv 6 5 name=c; "
#define CLASSIFIER TRUNK "relu; maxpool 2; dense 16; relu; dense 3 name=d; softmax"
static const convae_shape input = {1, 14, 14};

/* The reports at the ends of epochs. */
static struct history {
    convae_progress epochs[64];
    size_t count, cancel_after;
} history;

static int record(void *user, const convae_progress *progress)
{
    struct history *seen = user;
    if (progress->epoch_ended && seen->count < COUNT_OF(seen->epochs))
        seen->epochs[seen->count++] = *progress;
    return seen->cancel_after > 0 && seen->count == seen->cancel_after;
}

static convae_status fit(convae_network *network, const convae_dataset *data,
                         convae_train_options *options)
{
    history.count = 0;
    options->progress = record;
    options->user = &history;
    return convae_trainer_fit(make_trainer(network, options), data);
}

static convae_network *fitted(const char *description, const convae_dataset *data,
                              convae_train_options *options)
{
    convae_network *network = make_network(description);
    ASSERT_OK(fit(network, data, options));
    return network;
}

START_TEST(one_plain_epoch_is_one_gradient_step)
{
    convae_network *network = make_network(CLASSIFIER);
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){1}, (float[]){0}, 1));
    const convae_tensor *inputs = make_tensor(7, input);
    convae_trainer *trainer = make_trainer(network, nullptr);
    float gradient[150];
    ASSERT_OK(
        convae_trainer_compute_gradients(trainer, inputs, make_labels(7, 3), nullptr, nullptr));
    ASSERT_OK(convae_trainer_get_gradient(trainer, "c.weight", gradient, 150));
    float *wanted = kept_array(network, "c.weight", 150);
    for (size_t i = 0; i < 150; i++)
        wanted[i] -= 2 * gradient[i];

    ASSERT_OK(fit(network, make_dataset(inputs, make_labels(7, 3)),
                  OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD, .learning_rate = 2, .epochs = 1,
                          .schedule = CONVAE_SCHEDULE_CONSTANT, .batch = 7,
                          .augment = CONVAE_AUGMENT_NONE, .validation = CONVAE_NONE)));
    assert_close(kept_array(network, "c.weight", 150), wanted, 150, 1e-5, "c.weight");
}
END_TEST

START_TEST(default_rates_learn)
{
    const struct {
        const char *description;
        convae_train_options *options;
    } runs[] = {
        {CLASSIFIER, OPTIONS(.epochs = 15)},
        {CLASSIFIER, OPTIONS(.epochs = 30, .optimizer = CONVAE_OPTIMIZER_SGD)},
        {CLASSIFIER, OPTIONS(.epochs = 10, .optimizer = CONVAE_OPTIMIZER_SGD, .batch = 1)},
        {TRUNK "stanh; maxpool 2; dense 20; stanh; rbf 3", OPTIONS(.epochs = 25)},
        {TRUNK "stanh; maxpool 2; dense 20; stanh; dense 3; softmax",
         OPTIONS(.epochs = 25, .optimizer = CONVAE_OPTIMIZER_MUON)},
    };
    const convae_network *network =
        fitted(runs[_i].description, make_labelled_bars(300, input), runs[_i].options);
    ck_assert_double_lt(evaluation_of(network, make_labelled_bars(200, input)).error_percent, 3);
}
END_TEST

START_TEST(an_auto_encoder_ignores_labels_and_gets_a_range_that_it_can_reach)
{
    convae_tensor *samples = make_bars(200, input);
    for (size_t i = 0; i < tensor_length(samples); i++)
        convae_tensor_values(samples)[i] = 50 + 200 * convae_tensor_values(samples)[i];
    const convae_dataset *data = make_dataset(samples, make_labels(200, 3));
    const convae_network *network = fitted(TRUNK "relu; deconv tied=c; sigmoid", data,
                                           OPTIONS(.epochs = 50, .validation = 0.1));
    float scale = 0;
    float offset = 0;
    ASSERT_OK(convae_network_get_preprocessing(network, &scale, &offset, 1));
    ck_assert_float_eq_tol(scale, 1 / 200.0F, 1e-7F);
    ck_assert_float_eq_tol(offset, -0.25F, 1e-6F);
    ck_assert(isnan(evaluation_of(network, data).error_percent));
    ck_assert_double_lt(evaluation_of(network, data).loss, 0.01);
    ck_assert_double_lt(history.epochs[49].validation_loss, 0.01);
}
END_TEST

START_TEST(preprocessing_is_chosen_once)
{
    float scale = 0;
    float offset = 0;
    const convae_dataset *bars = make_labelled_bars(30, input);
    convae_network *network = fitted(TRUNK "dense 8; rbf 3", bars, OPTIONS(.steps = 1));
    ASSERT_OK(convae_network_get_preprocessing(network, &scale, &offset, 1));
    ck_assert_float_eq_tol(offset, -0.1F, 1e-6F);
    ck_assert_float_eq_tol(scale + offset, 1.175F, 1e-6F);

    /* Values drawn evenly from -1 to 1 have a variance of a third. */
    network = fitted(CLASSIFIER, make_dataset(make_tensor(90, input), make_labels(90, 3)),
                     OPTIONS(.steps = 1));
    ASSERT_OK(fit(network, bars, OPTIONS(.steps = 1)));
    ASSERT_OK(convae_network_get_preprocessing(network, &scale, &offset, 1));
    ck_assert_float_eq_tol(scale, sqrtf(3), 0.03F);
    ck_assert_float_eq_tol(offset, 0, 0.03F);
}
END_TEST

START_TEST(schedules_have_their_shapes)
{
    const convae_dataset *data = make_labelled_bars(6, input);
    const convae_schedule schedule = (convae_schedule)_i;
    fitted(CLASSIFIER, data, OPTIONS(.schedule = schedule, .learning_rate = 0.01, .epochs = 40));
    ck_assert_uint_eq(history.count, 40);
    size_t peak = 0;
    while (history.epochs[peak + 1].learning_rate > history.epochs[peak].learning_rate)
        peak++;
    ck_assert_int_eq(peak > 0, schedule == CONVAE_SCHEDULE_ONE_CYCLE);
    ck_assert_double_eq(history.epochs[peak].learning_rate, 0.01);
    const double last = history.epochs[39].learning_rate;
    ck_assert(schedule == CONVAE_SCHEDULE_CONSTANT ? last == 0.01 : last > 0 && last < 0.0005);
}
END_TEST

START_TEST(epochs_cover_the_labelled_samples)
{
    int32_t *labels = make_labels(50, 3);
    for (size_t i = 0; i < 50; i += 2)
        labels[i] = -1;
    const convae_dataset *data = make_dataset(make_bars(50, input), labels);
    fitted(CLASSIFIER, data, OPTIONS(.steps = 9, .batch = 8));
    ck_assert_uint_eq(history.count, 3);
    ck_assert_uint_eq(history.epochs[0].step, 4);
    ck_assert_uint_eq(history.epochs[2].epochs, 3);
    ck_assert_uint_eq(history.epochs[2].samples, 25 + 25 + 8);

    /* Batchnorm would refuse the last sample on its own. */
    fitted(TRUNK "dense 5; batchnorm; dense 3; softmax", data, OPTIONS(.epochs = 1, .batch = 8));
    ck_assert_uint_eq(history.epochs[0].step, 3);
    ck_assert_uint_eq(history.epochs[0].samples, 25);

    labels[31] = 3;
    ASSERT_FAILS(fit(make_network(CLASSIFIER), make_dataset(make_bars(50, input), labels),
                     OPTIONS(.steps = 1)),
                 CONVAE_ERROR_ARGUMENT, "sample 31 has the label 3");
}
END_TEST

/* Nothing learned about noise carries over, so the best epoch is not the last. */
START_TEST(the_best_weights_are_kept_and_cancelling_keeps_the_last)
{
    const char *description = "input 1x14x14; dense 196";
    convae_dataset *data = nullptr;
    ASSERT_OK(convae_dataset_with_targets(
        make_dataset(make_tensor(400, input), nullptr),
        make_dataset(make_tensor(400, (convae_shape){196, 1, 1}), nullptr), &data));
    convae_train_options *options =
        OPTIONS(.epochs = 60, .validation = 0.25, .learning_rate = 0.003,
                .schedule = CONVAE_SCHEDULE_CONSTANT);
    const convae_network *kept = fitted(description, data, options);
    size_t best = 0;
    for (size_t i = 0; i < history.count; i++)
        best = history.epochs[i].validation_loss < history.epochs[best].validation_loss ? i : best;
    ck_assert_uint_lt(best, 59);

    convae_network *cancelled = make_network(description);
    history.cancel_after = best + 1;
    ASSERT_FAILS(fit(cancelled, data, options), CONVAE_CANCELLED, "cancelled");
    history.cancel_after = 0;
    ck_assert(same_weights(kept, cancelled));
    convae_dataset_free(data);
}
END_TEST

/* Errors among 2,000 samples, by epoch. 16 of them have a standard error of just under 4. */
static const struct {
    int errors[5], kept;
} courses[] = {
    {{90, 16, 30, 25, 19}, 5}, {{90, 16, 30, 25, 20}, 2}, {{90, 16, 19, 22, 25}, 3},
    {{90, 60, 40, 30, 20}, 5}, {{90, 0, 0, 1, 1}, 3},
};

/* The network's first weight counts the epochs. */
struct course {
    convae_network *network;
    const int *errors;
};

static convae_status count_epoch(void *state, convae_progress *progress, struct effort *effort)
{
    const struct course *course = state;
    course->network->values[0] = (float)progress->epoch;
    *effort = (struct effort){.samples = 1};
    return CONVAE_OK;
}

static convae_status look_up_errors(void *state, convae_evaluation *evaluation)
{
    const struct course *course = state;
    const int errors = course->errors[(size_t)course->network->values[0] - 1];
    *evaluation = (convae_evaluation){.samples = 2000, .error_percent = errors / 20.0};
    return CONVAE_OK;
}

START_TEST(a_lucky_epoch_does_not_displace_later_ones)
{
    struct course course = {make_network(CLASSIFIER), courses[_i].errors};
    ASSERT_OK(
        routine_run(&(struct routine){make_trainer(course.network, nullptr), &course, count_epoch,
                                      look_up_errors, .batch = 1, .epoch_steps = 1, .steps = 5}));
    ck_assert_int_eq((int)course.network->values[0], courses[_i].kept);
}
END_TEST

static int expect_names(void *network, [[maybe_unused]] const convae_progress *progress)
{
    ck_assert_pstr_eq(convae_network_class_name(network, 1), "dog");
    return 0;
}

START_TEST(classes_have_their_names_from_the_first_step)
{
    convae_dataset *data;
    ASSERT_OK(convae_dataset_with_texts(make_dataset(make_bars(3, input), nullptr),
                                        (const char *[]){"owl", "dog", "cat"}, &data));
    convae_network *network = make_network(CLASSIFIER);
    const convae_train_options *options =
        OPTIONS(.epochs = 2, .progress = expect_names, .user = network);
    ASSERT_OK(convae_trainer_fit(make_trainer(network, options), data));
    ck_assert_pstr_eq(convae_network_class_name(network, 2), "owl");
    convae_dataset_free(data);
}
END_TEST

START_TEST(held_out_samples_are_stratified)
{
    /* 60 of class 0, 30 of class 2, 9 of class 3 and one of class 4. Each value is its index. */
    int32_t labels[100];
    convae_tensor *samples = make_tensor(100, (convae_shape){1, 1, 1});
    for (size_t i = 0; i < 100; i++) {
        labels[i] = i % 10 < 6 ? 0 : i % 10 < 9 ? 2 : 3 + (i == 59);
        convae_tensor_values(samples)[i] = (float)i;
    }
    struct split split = {};
    ASSERT_OK(split_data(workshop.context, make_dataset(samples, labels),
                         (struct split_request){20, 5, (uint64_t)_i}, &split));
    const size_t held = split_held(&split);
    size_t counts[5] = {};
    int seen[100] = {};
    convae_tensor *one = make_tensor(1, (convae_shape){1, 1, 1});
    for (size_t i = 0; i < 100; i++) {
        ASSERT_OK(convae_dataset_read(i < held ? split.held_out : split.training,
                                      i < held ? i : i - held, one, nullptr));
        ck_assert_int_eq(seen[(size_t)*convae_tensor_values(one)]++, 0);
        if (i < held)
            counts[dataset_label(split.held_out, i)]++;
    }
    ck_assert(counts[0] == 12 && counts[2] == 6 && counts[3] >= 1 && counts[4] == 0);
    split_release(&split);
}
END_TEST

START_TEST(a_seed_gives_the_same_bits_on_any_threads)
{
    const char *description =
        TRUNK "batchnorm; relu; dropout 0.2; dense 60; relu; dense 3; softmax";
    const convae_dataset *data = make_labelled_bars(150, input);
    convae_train_options *options = OPTIONS(.epochs = 2, .batch = 64, .validation = 0.1, .seed = 4);
    const convae_network *alone = fitted(description, data, options);
    for (uint32_t threads = 2; threads <= 5; threads += 3) {
        workshop_set_threads(threads);
        ck_assert(same_weights(alone, fitted(description, data, options)));
    }
    options->seed++;
    ck_assert(!same_weights(alone, fitted(description, data, options)));
}
END_TEST

START_TEST(minutes_become_steps_that_repeat_the_run)
{
    const char *description = TRUNK "batchnorm; relu; dropout 0.2; dense 3; softmax";
    const convae_dataset *data = make_labelled_bars(60, input);
    const convae_network *timed = fitted(description, data, OPTIONS(.minutes = 0.002));
    const char *logged = strstr(workshop.log, "--steps ");
    ck_assert_ptr_nonnull(logged);
    const uint64_t steps = strtoull(logged + strlen("--steps "), nullptr, 10);
    ck_assert(same_weights(timed, fitted(description, data, OPTIONS(.steps = steps))));
}
END_TEST

static enum look look_of(const convae_tensor *samples)
{
    enum look look = LOOK_FEATURES;
    ASSERT_OK(
        look_of_data(ONE_RANK, make_network(CLASSIFIER), make_dataset(samples, nullptr), &look));
    return look;
}

static int cancel_while_timing([[maybe_unused]] void *user, const convae_progress *progress)
{
    return progress->steps == 0;
}

START_TEST(the_timing_of_minutes_can_be_cancelled)
{
    convae_network *network = make_network(CLASSIFIER);
    const convae_network *before = make_copy(network);
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.minutes = 2, .progress = cancel_while_timing));
    ASSERT_FAILS(convae_trainer_fit(trainer, make_labelled_bars(60, input)), CONVAE_CANCELLED,
                 "before its first step");
    ck_assert(same_weights(network, before));
}
END_TEST

START_TEST(pictures_are_told_apart)
{
    ck_assert_int_eq(look_of(make_tensor(20, input)), LOOK_FEATURES);
    convae_tensor *samples = make_bars(20, input);
    ck_assert_int_eq(look_of(samples), LOOK_STROKES);
    float *values = convae_tensor_values(samples);
    for (size_t i = 0; i < tensor_length(samples); i++)
        values[i] = (float)(i % 14);
    ck_assert_int_eq(look_of(samples), LOOK_SHADED);
}
END_TEST

START_TEST(failures_are_reported_and_leak_nothing)
{
    const convae_dataset *data = make_labelled_bars(21, input);
    ASSERT_FAILS(fit(make_network(CLASSIFIER), data,
                     OPTIONS(.optimizer = CONVAE_OPTIMIZER_SGD, .learning_rate = 1e30)),
                 CONVAE_ERROR_DIVERGED, "diverged");
    ASSERT_FAILS(fit(make_network("input 1x14x14; relu"), data, OPTIONS(.steps = 1)),
                 CONVAE_ERROR_ARGUMENT, "nothing to train");

    convae_status status = CONVAE_ERROR_MEMORY;
    for (size_t failing = 1; status != CONVAE_OK; failing++) {
        convae_network *network = make_network(CLASSIFIER);
        const convae_network *before = make_copy(network);
        convae_trainer *trainer = make_trainer(network, OPTIONS(.epochs = 1, .validation = 0.1));
        workshop.failing_allocation = workshop.allocations + failing;
        status = convae_trainer_fit(trainer, data);
        workshop.failing_allocation = 0;
        ck_assert(status == CONVAE_OK || status == CONVAE_ERROR_MEMORY);
        float scale = 0;
        float offset = 0;
        ASSERT_OK(convae_network_get_preprocessing(network, &scale, &offset, 1));
        ck_assert_int_eq(scale == 1, same_weights(network, before));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_test(tests, one_plain_epoch_is_one_gradient_step);
    tcase_add_loop_test(tests, default_rates_learn, 0, 4);
    tcase_add_test(tests, an_auto_encoder_ignores_labels_and_gets_a_range_that_it_can_reach);
    tcase_add_test(tests, preprocessing_is_chosen_once);
    tcase_add_loop_test(tests, schedules_have_their_shapes, CONVAE_SCHEDULE_CONSTANT,
                        CONVAE_SCHEDULE_ONE_CYCLE + 1);
    tcase_add_test(tests, epochs_cover_the_labelled_samples);
    tcase_add_loop_test(tests, a_lucky_epoch_does_not_displace_later_ones, 0, COUNT_OF(courses));
    tcase_add_test(tests, the_best_weights_are_kept_and_cancelling_keeps_the_last);
    tcase_add_test(tests, classes_have_their_names_from_the_first_step);
    tcase_add_loop_test(tests, held_out_samples_are_stratified, 0, 3);
    tcase_add_test(tests, a_seed_gives_the_same_bits_on_any_threads);
    tcase_add_test(tests, minutes_become_steps_that_repeat_the_run);
    tcase_add_test(tests, the_timing_of_minutes_can_be_cancelled);
    tcase_add_test(tests, pictures_are_told_apart);
    tcase_add_test(tests, failures_are_reported_and_leak_nothing);
}
