/* Confusions, gaps and rejection, against what a network's outputs say. */
#include "support/workshop.h"

#include <math.h>

enum {
    SAMPLES = 300,
    CLASSES = 4,
};

static const struct {
    const char *description;
    convae_loss loss;
    float sign; /* Of the outputs' order. */
} classifiers[] = {
    {"input 5; dense 4; softmax", CONVAE_LOSS_DEFAULT, 1},
    {"input 5; dense 4; softmax", CONVAE_LOSS_MSE, 1},
    {"input 5; dense 6; rbf 4", CONVAE_LOSS_DEFAULT, -1},
};

static int32_t answers[SAMPLES], labels[SAMPLES];
static float gaps[SAMPLES];

static void rank(const float *outputs, float sign)
{
    for (size_t sample = 0; sample < SAMPLES; sample++, outputs += CLASSES) {
        float best = -INFINITY;
        float second = -INFINITY;
        for (int32_t i = 0; i < CLASSES; i++) {
            second = fmaxf(second, fminf(best, sign * outputs[i]));
            answers[sample] = sign * outputs[i] > best ? i : answers[sample];
            best = fmaxf(best, sign * outputs[i]);
        }
        gaps[sample] = best - second;
        /* Some samples have no label, and the narrower a gap, the likelier a mistake. */
        const bool mistaken = gaps[sample] * (float)(sample % 7 + 1) < 0.5F;
        labels[sample] = sample % 10 == 9 ? -1 : (answers[sample] + mistaken) % CLASSES;
    }
}

static convae_rejection plain_rejection(double gap)
{
    double labelled = 0;
    double kept = 0;
    double wrong = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        labelled += labels[i] >= 0;
        kept += labels[i] >= 0 && gaps[i] >= gap;
        wrong += labels[i] >= 0 && gaps[i] >= gap && labels[i] != answers[i];
    }
    return (convae_rejection){0, gap, 100 - 100 * kept / labelled, 100 * wrong / fmax(kept, 1)};
}

static void check_rejection(const convae_report *report)
{
    convae_rejection got = {.size = sizeof got};
    for (int i = 0; i < 12; i++) {
        const convae_rejection wanted = plain_rejection(0.003 * i * i * i);
        ASSERT_OK(convae_report_reject(report, wanted.gap, &got));
        ck_assert_double_eq_tol(got.rejected_percent, wanted.rejected_percent, 1e-9);
        ck_assert_double_eq_tol(got.error_percent, wanted.error_percent, 1e-9);
    }
    ASSERT_OK(convae_report_find_rejection(report, 2, &got));
    ck_assert_double_le(got.error_percent, 2);
    ck_assert_double_gt(got.rejected_percent, 0);
    ck_assert_double_eq_tol(plain_rejection(got.gap + 1e-5).error_percent, got.error_percent, 1e-9);
    for (size_t i = 0; i < SAMPLES; i++)
        ck_assert(gaps[i] > got.gap - 1e-5 || plain_rejection(gaps[i]).error_percent > 2);
    ASSERT_FAILS(convae_report_reject(report, NAN, &got), CONVAE_ERROR_ARGUMENT, "0 or more");
}

START_TEST(a_report_agrees_with_the_outputs)
{
    const convae_network *network = make_network(classifiers[_i].description);
    const convae_tensor *inputs = make_tensor(SAMPLES, (convae_shape){5, 1, 1});
    rank(convae_tensor_values(make_prediction(network, inputs, nullptr)), classifiers[_i].sign);
    const convae_dataset *data = make_dataset(inputs, labels);
    int32_t classes[SAMPLES];
    float got[SAMPLES];
    ASSERT_OK(convae_network_classify_dataset(network, data, classes, nullptr, got));
    assert_close(got, gaps, SAMPLES, 1e-6, "gaps");

    convae_report *report;
    ASSERT_OK(convae_report_new(network, data, classifiers[_i].loss, &report));
    uint64_t counts[CLASSES][CLASSES];
    uint64_t wanted[CLASSES][CLASSES] = {{0}};
    for (size_t i = 0; i < SAMPLES; i++) {
        if (labels[i] >= 0)
            wanted[labels[i]][answers[i]]++;
    }
    ASSERT_FAILS(convae_report_get_confusion(report, *counts, 3), CONVAE_ERROR_ARGUMENT,
                 "4 classes");
    ASSERT_OK(convae_report_get_confusion(report, *counts, CLASSES));
    ck_assert_mem_eq(counts, wanted, sizeof counts);
    check_rejection(report);
    convae_report_free(report);
}
END_TEST

START_TEST(samples_of_one_gap_are_rejected_together)
{
    convae_network *network = make_network("input 1; dense 2 name=d; softmax");
    ASSERT_OK(convae_network_set_array(network, "d.weight", (float[]){0, 0}, 2));
    const convae_dataset *data =
        make_dataset(make_tensor(3, (convae_shape){1, 1, 1}), (int32_t[]){1, 0, 0});
    convae_report *report;
    convae_rejection rejection = {.size = sizeof rejection};
    ASSERT_OK(convae_report_new(network, data, CONVAE_LOSS_DEFAULT, &report));
    ASSERT_OK(convae_report_find_rejection(report, 10, &rejection));
    ck_assert_double_eq(rejection.rejected_percent, 100);
    convae_report_free(report);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, a_report_agrees_with_the_outputs, 0, COUNT_OF(classifiers));
    tcase_add_test(tests, samples_of_one_gap_are_rejected_together);
}
