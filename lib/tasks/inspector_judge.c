/* Which samples are good, and how well an inspector's scores tell them from the others. */
#include "core/error.h"
#include "core/memory.h"
#include "core/sized.h"
#include "data/naming.h"
#include "tasks/inspector.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GOOD "good ok normal"

/* Below good/, further folders are batches or days. A label from elsewhere counts for more. */
static bool lies_under_good(const convae_dataset *data, size_t sample, bool starts_under_good)
{
    const char *text = convae_dataset_text(data, sample);
    const char *file = convae_dataset_file(data, sample);
    bool is_under_good = starts_under_good, text_is_folder = !text;
    for (struct folder_name folder; file && naming_take_folder(&file, "/", &folder);) {
        is_under_good |= naming_is_among(folder.text, GOOD);
        text_is_folder |= text && strcmp(folder.text, text) == 0;
    }
    return is_under_good && text_is_folder;
}

static bool is_marked_good(const convae_dataset *data, size_t sample)
{
    const char *text = convae_dataset_text(data, sample);
    return (text && naming_is_among(text, GOOD)) || lies_under_good(data, sample, false);
}

static struct folder_name last_name(const char *path)
{
    struct folder_name last = {}, name;
    while (naming_take_folder(&path, "/", &name))
        last = name.text[0] ? name : last;
    if (*path)
        snprintf(last.text, sizeof last.text, "%s", path);
    return last;
}

static bool came_from_good(const convae_dataset *data, size_t sample)
{
    const struct store *store = list_store(&data->inputs, sample);
    if (store->lender)
        return came_from_good(store->lender, data->inputs.addresses[sample].index);
    struct folder_name name = last_name(store->name);
    char whole[PATH_MAX];
    if ((strcmp(name.text, ".") == 0 || strcmp(name.text, "..") == 0) &&
        realpath(store->name, whole))
        name = last_name(whole);
    return naming_is_among(name.text, GOOD);
}

static bool is_good_by_origin(const convae_dataset *data, size_t sample)
{
    return lies_under_good(data, sample, came_from_good(data, sample));
}

/* In normal/, with good/ and cracked/ inside, the outer name means something else. */
sample_test *choose_test_of_good(const convae_dataset *data)
{
    for (size_t sample = 0; sample < data->count; sample++) {
        if (is_marked_good(data, sample))
            return is_marked_good;
    }
    return is_good_by_origin;
}

struct scored {
    double score;
    bool is_good;
};

static int compare_scores(const void *a, const void *b)
{
    const double first = ((const struct scored *)a)->score;
    const double second = ((const struct scored *)b)->score;
    return (first > second) - (first < second);
}

/* The share of pairs of a good sample and another in which the other scores higher. Ties halve. */
static double area_under_curve(struct scored *scored, size_t count, size_t good)
{
    qsort(scored, count, sizeof *scored, compare_scores);
    double wins = 0, good_below = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double tied_good = 0;
        for (; end < count && scored[end].score == scored[first].score; end++)
            tied_good += scored[end].is_good;
        wins += ((double)(end - first) - tied_good) * (good_below + tied_good / 2);
        good_below += tied_good;
    }
    return good > 0 && good < count ? wins / ((double)good * (double)(count - good)) : NAN;
}

static double ratio(double part, uint64_t whole)
{
    return whole > 0 ? part / (double)whole : NAN;
}

static convae_status evaluate(const struct inspector *inspector, const convae_dataset *data,
                              struct scored *scored, convae_inspector_evaluation *result)
{
    sample_test *const sample_is_good = choose_test_of_good(data);
    double good_scores = 0, flagged[2] = {};
    for (size_t sample = 0; sample < data->count; sample++) {
        const bool is_good = sample_is_good(data, sample);
        if (!is_good && data->labels[sample] < 0)
            continue;
        double score;
        TRY(inspector_score(inspector, data, sample, &score, nullptr));
        scored[result->samples++] = (struct scored){score, is_good};
        result->good += is_good;
        good_scores += is_good ? score : 0;
        flagged[is_good] += score > inspector->threshold;
    }
    if (result->good == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "no image of %s has the class \"good\": put those in a folder of that name, "
                    "beside folders of defects",
                    data->inputs.stores[0]->name);
    result->loss = ratio(good_scores, result->good);
    result->auroc = area_under_curve(scored, result->samples, result->good);
    result->false_alarm_percent = 100 * ratio(flagged[true], result->good);
    result->detected_percent = 100 * ratio(flagged[false], result->samples - result->good);
    return CONVAE_OK;
}

convae_status convae_inspector_evaluate(const convae_network *inspector, const convae_dataset *data,
                                        convae_inspector_evaluation *evaluation)
{
    REQUIRE(inspector);
    REQUIRE(data);
    REQUIRE(evaluation);
    struct inspector ours;
    TRY(inspector_open(&ours, inspector));
    struct scored *scored = memory_new_raw(data->context, data->count, sizeof *scored);
    if (!scored)
        return CONVAE_ERROR_MEMORY;
    convae_inspector_evaluation result = {};
    const convae_status status = evaluate(&ours, data, scored, &result);
    memory_free(data->context, scored);
    TRY(status);
    return sized_write(evaluation, &result, sizeof result);
}
