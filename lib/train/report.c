/* The report handle: a classifier's confusions, and what rejecting doubtful samples gains. */
#include "train/report.h"

#include "core/memory.h"
#include "core/sized.h"
#include "data/dataset.h"
#include "train/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_gap(const void *first, const void *second)
{
    const struct answered *a = first;
    const struct answered *b = second;
    if (a->gap != b->gap)
        return a->gap < b->gap ? -1 : 1;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

static convae_status keep_answers(convae_report *report, const struct verdict *verdicts)
{
    const size_t samples = report->evaluation.samples;
    report->answers = memory_new_raw(report->network->context, samples, sizeof *report->answers);
    if (!report->answers)
        return CONVAE_ERROR_MEMORY;
    for (uint32_t i = 0; i < samples; i++) {
        report->answers[i] = (struct answered){i, dataset_label(report->data, i),
                                               verdicts[i].answer, verdicts[i].gap};
        report->mistakes += is_mistake(&report->answers[i]);
    }
    qsort(report->answers, samples, sizeof *report->answers, by_gap);
    return CONVAE_OK;
}

static convae_status fill(convae_report *report, const convae_dataset *data, uint32_t loss)
{
    const convae_context *context = report->network->context;
    struct objective objective;
    TRY(objective_init(&objective, report->network, loss));
    TRY(objective_take_test_data(&objective, data, &report->data));
    struct verdict *verdicts =
        memory_new_raw(context, dataset_info(report->data).samples, sizeof *verdicts);
    if (!verdicts)
        return CONVAE_ERROR_MEMORY;
    convae_status status = evaluate_each(&objective, report->data, verdicts, &report->evaluation);
    if (status == CONVAE_OK && !isnan(report->evaluation.error_percent))
        status = keep_answers(report, verdicts);
    memory_free(context, verdicts);
    return status;
}

convae_status convae_report_new(const convae_network *network, const convae_dataset *data,
                                uint32_t loss, convae_report **report)
{
    REQUIRE(network);
    REQUIRE(data);
    REQUIRE(report);
    convae_report *made = memory_new(network->context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->network = network;
    const convae_status status = fill(made, data, loss);
    if (status == CONVAE_OK)
        *report = made;
    else
        convae_report_free(made);
    return status;
}

void convae_report_free(convae_report *report)
{
    if (!report)
        return;
    convae_dataset_free(report->data);
    memory_free(report->network->context, report->answers);
    memory_free(report->network->context, report);
}

convae_status convae_report_get_evaluation(const convae_report *report,
                                           convae_evaluation *evaluation)
{
    REQUIRE(report);
    REQUIRE(evaluation);
    return sized_write(evaluation, &report->evaluation, sizeof report->evaluation);
}

convae_status report_check_answers(const convae_report *report)
{
    if (!report->answers)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "mistakes and rejection need a classifier, and data with labels");
    return CONVAE_OK;
}

convae_status convae_report_get_confusion(const convae_report *report, uint64_t *counts,
                                          size_t classes)
{
    REQUIRE(report);
    REQUIRE(counts);
    TRY(report_check_answers(report));
    if (classes != network_classes(report->network))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the network has %zu classes, not %zu",
                    network_classes(report->network), classes);
    memset(counts, 0, classes * classes * sizeof *counts);
    for (size_t i = 0; i < report->evaluation.samples; i++)
        counts[(size_t)report->answers[i].label * classes + (size_t)report->answers[i].answer]++;
    return CONVAE_OK;
}

convae_status convae_report_reject(const convae_report *report, double gap,
                                   convae_rejection *rejection)
{
    REQUIRE(report);
    REQUIRE(rejection);
    TRY(report_check_answers(report));
    if (!(gap >= 0))
        return FAIL(CONVAE_ERROR_ARGUMENT, "a gap is 0 or more, not %g", gap);
    const size_t samples = report->evaluation.samples;
    size_t rejected = 0;
    size_t mistakes = report->mistakes;
    while (rejected < samples && report->answers[rejected].gap < gap)
        mistakes -= is_mistake(&report->answers[rejected++]);
    const convae_rejection ours = {sizeof ours, gap, 100 * (double)rejected / (double)samples,
                                   error_among(mistakes, samples - rejected)};
    return sized_write(rejection, &ours, sizeof ours);
}

convae_status convae_report_find_rejection(const convae_report *report, double error_percent,
                                           convae_rejection *rejection)
{
    REQUIRE(report);
    REQUIRE(rejection);
    TRY(report_check_answers(report));
    if (!(error_percent >= 0))
        return FAIL(CONVAE_ERROR_ARGUMENT, "an error is 0%% or more, not %g%%", error_percent);
    const size_t samples = report->evaluation.samples;
    size_t rejected = 0;
    size_t mistakes = report->mistakes;
    double gap = 0;
    while (error_among(mistakes, samples - rejected) > error_percent) {
        /* No threshold parts samples of one gap. */
        const float next = report->answers[rejected].gap;
        while (rejected < samples && report->answers[rejected].gap == next)
            mistakes -= is_mistake(&report->answers[rejected++]);
        gap = nextafterf(next, INFINITY);
    }
    return convae_report_reject(report, gap, rejection);
}
