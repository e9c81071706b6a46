/* The classifier job, on bars of ink. */
#include "support/workshop.h"
#include "tasks/guise.h"
#include "tasks/mirror.h"
#include "tasks/teacher.h"
#include "tensor/tensor.h"

#include <stdlib.h>
#include <string.h>

#define DESIGN(...) (&(convae_classifier_options){sizeof(convae_classifier_options), __VA_ARGS__})
static const convae_shape input = {1, 12, 12};

static convae_network *trained(const convae_dataset *data, const convae_classifier_options *design,
                               const convae_train_options *options)
{
    convae_network *classifier;
    ASSERT_OK(convae_classifier_train(data, design, options, &classifier));
    return classifier;
}

static convae_dataset *few_labels(const convae_tensor *bars, size_t labelled)
{
    const size_t samples = bars->samples;
    int32_t *labels = make_labels(samples, BAR_CLASSES);
    for (size_t i = labelled; i < samples; i++)
        labels[i] = -1;
    return make_dataset(bars, labels);
}

START_TEST(few_labels_suffice_and_threads_change_no_bit)
{
    convae_network *results[2];
    const convae_tensor *bars = make_bars(200, input);
    for (uint32_t i = 0; i < COUNT_OF(results); i++) {
        workshop_set_threads(1 + 2 * i);
        results[i] =
            trained(few_labels(bars, 12), DESIGN(.maps = 8), OPTIONS(.steps = 300, .batch = 16));
    }
    ck_assert(same_weights(results[0], results[1]));
    ck_assert_ptr_nonnull(strstr(workshop.log, "5 labelled images and 11 guessed"));
    ck_assert_double_lt(evaluation_of(results[1], make_labelled_bars(300, input)).error_percent, 5);
    convae_network_free(results[0]);
    convae_network_free(results[1]);
}
END_TEST

START_TEST(a_rare_class_is_learned_and_training_goes_on)
{
    int32_t *labels = make_labels(600, BAR_CLASSES);
    for (size_t i = 12; i < 600; i++)
        labels[i] = labels[i] == 2 ? -1 : labels[i];
    const convae_dataset *data = make_dataset(make_bars(600, input), labels);
    const convae_classifier_options *design =
        DESIGN(.maps = 8, .stack = CONVAE_CHOICE_NO, .guesses = CONVAE_CHOICE_NO);
    convae_network *classifier = trained(data, design, OPTIONS(.steps = 1));
    ASSERT_OK(convae_classifier_fit(classifier, data, design,
                                    OPTIONS(.steps = 300, .batch = 16, .validation = 0.1)));
    ck_assert_double_lt(evaluation_of(classifier, make_labelled_bars(300, input)).error_percent, 8);
    convae_network_free(classifier);
}
END_TEST

START_TEST(the_logged_options_repeat_a_run_of_minutes)
{
    const convae_dataset *data = few_labels(make_bars(60, input), 30);
    convae_network *timed = trained(data, nullptr, OPTIONS(.minutes = 0.01, .batch = 8));
    char *line = strstr(workshop.log, "--steps ");
    ck_assert_ptr_nonnull(line);
    const uint64_t steps = strtoull(line + strlen("--steps "), &line, 10);
    const uint32_t maps = (uint32_t)strtoul(line + strlen(" --maps "), nullptr, 10);
    convae_network *repeated =
        trained(data, DESIGN(.maps = maps), OPTIONS(.steps = steps, .batch = 8));
    ck_assert(same_weights(timed, repeated));
    convae_network_free(timed);
    convae_network_free(repeated);
}
END_TEST

START_TEST(memory_goes_back_to_the_context_that_it_came_from)
{
    const convae_tensor *bars = make_bars(9, input);
    const convae_classifier_options *design = DESIGN(.maps = 1, .stack = CONVAE_CHOICE_NO);
    const convae_train_options *options = OPTIONS(.steps = 1, .batch = 4);
    convae_network *classifier = trained(few_labels(bars, 6), design, options);
    convae_context *other;
    convae_dataset *data;
    ASSERT_OK(convae_context_new(nullptr, &other));
    ASSERT_OK(convae_dataset_wrap(other, 9, &input, CONVAE_TYPE_FLOAT32, bars->values,
                                  make_labels(9, BAR_CLASSES), &data));
    const size_t live = workshop.live_allocations;
    ASSERT_OK(convae_classifier_fit(classifier, data, design, options));
    ck_assert_uint_eq(workshop.live_allocations, live);
    convae_dataset_free(data);
    convae_context_free(other);
    convae_network_free(classifier);
}
END_TEST

START_TEST(a_slanted_class_forbids_mirroring)
{
    int32_t *labels = make_labels(_i ? 600 : 30, BAR_CLASSES);
    const convae_tensor *bars = make_bars(_i ? 600 : 30, input);
    bool is_safe;
    ASSERT_OK(mirroring_is_safe(make_dataset(bars, labels), input, &is_safe));
    ck_assert(!is_safe);
    for (size_t i = 2; i < (_i ? 600U : 30U); i += BAR_CLASSES)
        labels[i] = -1;
    ASSERT_OK(mirroring_is_safe(make_dataset(bars, labels), input, &is_safe));
    ck_assert(is_safe);
}
END_TEST

/* The network's answer is the brighter of two pixels, as surely as they differ. */
START_TEST(only_sure_guesses_become_labels)
{
    convae_network *network = make_network("input 2x1x1; dense 2 name=d; softmax");
    ASSERT_OK(convae_network_set_array(network, "d.weight", (float[]){1, 0, 0, 1}, 4));
    ASSERT_OK(convae_network_set_array(network, "d.bias", (float[]){0, 0}, 2));
    convae_tensor *samples = make_tensor(6, (convae_shape){2, 1, 1});
    const float values[] = {9, 0, 0, 9, 5, 0, 0, 5, 0.3F, 0, 0, 0.3F};
    memcpy(convae_tensor_values(samples), values, sizeof values);
    const convae_dataset *data = make_dataset(samples, (int32_t[]){0, 1, -1, -1, -1, -1});
    struct teacher teacher;
    struct random random = {};
    ASSERT_OK(teacher_init(&teacher, network, data, (struct distortion){}, 2));
    for (int i = 0; i < 20; i++) {
        uint32_t sample;
        int32_t guess;
        ASSERT_OK(teacher_deal(&teacher, &random, &sample, &guess));
        ck_assert_uint_ge(sample, 2);
        ck_assert_int_eq(guess, sample < 4 ? (int32_t)sample - 2 : -1);
    }
    teacher_release(&teacher);
}
END_TEST

START_TEST(wrong_calls_are_refused_and_refused_memory_leaks_nothing)
{
    convae_network *made = nullptr;
    const convae_dataset *data = few_labels(make_bars(9, input), 6);
    ASSERT_FAILS(
        convae_classifier_train(few_labels(make_bars(9, input), 0), nullptr, nullptr, &made),
        CONVAE_ERROR_ARGUMENT, "has a class");
    ASSERT_FAILS(convae_classifier_train(
                     make_dataset(make_tensor(4, (convae_shape){9, 1, 1}), make_labels(4, 2)),
                     nullptr, nullptr, &made),
                 CONVAE_ERROR_ARGUMENT, "takes images");
    ASSERT_FAILS(convae_classifier_fit(make_network("input 1x12x12; dense 3; softmax"), data,
                                       nullptr, nullptr),
                 CONVAE_ERROR_ARGUMENT, "no classifier");
    const convae_classifier_options *design = DESIGN(.maps = 1, .stack = CONVAE_CHOICE_NO);
    const size_t live = workshop.live_allocations;
    for (size_t nth = 1; !made; nth += 3) {
        workshop.failing_allocation = workshop.allocations + nth;
        const convae_status status = convae_classifier_train(
            data, design, OPTIONS(.steps = 1, .batch = 4, .validation = 0.3), &made);
        ck_assert(made || (status == CONVAE_ERROR_MEMORY && workshop.live_allocations == live));
    }
    convae_network_free(made);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_test(tests, few_labels_suffice_and_threads_change_no_bit);
    tcase_add_test(tests, a_rare_class_is_learned_and_training_goes_on);
    tcase_add_test(tests, the_logged_options_repeat_a_run_of_minutes);
    tcase_add_test(tests, memory_goes_back_to_the_context_that_it_came_from);
    tcase_add_loop_test(tests, a_slanted_class_forbids_mirroring, 0, 2);
    tcase_add_test(tests, only_sure_guesses_become_labels);
    tcase_add_test(tests, wrong_calls_are_refused_and_refused_memory_leaks_nothing);
}
