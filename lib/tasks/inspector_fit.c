/* Designing and training an inspector, and setting its threshold. docs/inspector.md has more. */
#include "core/clock.h"
#include "core/memory.h"
#include "core/sized.h"
#include "data/background.h"
#include "data/convert.h"
#include "data/naming.h"
#include "tasks/blemish.h"
#include "tasks/inspector.h"
#include "tasks/twins.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_SIDE = 192,
    LEAST_SIDE = 1 << INSPECTOR_DEPTH, /* No image is shrunk further. */
    PATCH_SIDE = 64,
    MOST_HELD_BACK = 1000,
    MOST_TIMED = 16,
};

constexpr double USUAL_FALSE_ALARMS = 0.05;
constexpr double HELD_BACK_SHARE = 0.2;

/* What decides how many images are held back. An inspector keeps it for further training. */
struct quota {
    double false_alarms;
    double validation; /* 0 leaves the share to the job. */
};

struct call {
    convae_inspector_options design;
    struct quota quota;
    struct terms terms;
    struct split good;
    convae_dataset *prepared; /* Of the good samples that train. */
};

static void describe(const struct family *family, uint32_t maps, struct text *text)
{
    const struct unet unet = {INSPECTOR_DEPTH, .half_size_blocks = 1, .has_full_size_layers = true};
    restorer_describe(&unet, family->input.channels, maps, text);
}

static bool is_vouched_for(const convae_dataset *data, size_t sample)
{
    const char *file = convae_dataset_file(data, sample);
    return !file || !naming_is_unlabelled(file);
}

static convae_status select_good(const convae_dataset *data, convae_dataset **good)
{
    TRY(dataset_filter(data, choose_test_of_good(data), good));
    if (!*good && !dataset_has_several_classes(data))
        TRY(dataset_filter(data, is_vouched_for, good));
    if (!*good)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "%s has %s, and none is \"good\": give only good images, or put them in a "
                    "folder of that name",
                    data->inputs.stores[0]->name,
                    dataset_has_several_classes(data) ? "several classes" : "unlabelled images");
    if ((*good)->count < data->count)
        context_log(data->context, "learning from the %zu good images of %zu", (*good)->count,
                    data->count);
    return CONVAE_OK;
}

/* Enough for the rate of false alarms, if half of the samples are. */
static size_t held_back(struct quota quota, size_t count)
{
    if (quota.validation > 0)
        return (size_t)ceil(quota.validation * (double)count);
    const double usual = fmin(ceil(HELD_BACK_SHARE * (double)count), MOST_HELD_BACK);
    return size_min((size_t)fmax(usual, fmin(1 / quota.false_alarms, (double)count)), count / 2);
}

static convae_status recall_quota(const convae_network *network, struct quota *quota)
{
    TRY(settings_number(network, INSPECTOR_JOB, "false_alarms", DBL_TRUE_MIN, 1,
                        &quota->false_alarms));
    return settings_number(network, INSPECTOR_JOB, "validation", 0, 1, &quota->validation);
}

/* `earlier` is NULL for a new inspector. */
static convae_status hold_back(struct call *call, const convae_dataset *data,
                               const struct quota *earlier)
{
    convae_dataset *good;
    TRY(select_good(data, &good));
    const size_t wanted = held_back(call->quota, good->count);
    if (earlier && wanted > held_back(*earlier, good->count))
        context_log(data->context,
                    "a larger share is held back than before: any that were trained on will make "
                    "the threshold too low");
    const convae_status status = split_with_twins(good, wanted, &call->good);
    convae_dataset_free(good);
    TRY(status);
    if (!call->good.held_out || call->terms.options.validation == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "an inspector needs good images to train on, and others held back for its "
                    "threshold");
    return CONVAE_OK;
}

/* `network` is NULL if the call is to make one. */
static convae_status call_open(struct call *call, const convae_network *network,
                               const convae_dataset *data, const convae_inspector_options *design,
                               const convae_train_options *training)
{
    TRY(sized_read(&call->design, sizeof call->design, design));
    TRY(design_read_terms(&call->terms, training, "an inspector"));
    const double false_alarms = call->design.false_alarms;
    const double validation = call->terms.options.validation;
    if (!(false_alarms >= 0 && false_alarms < 1))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the share of false alarms must be above 0 and below 1, not %g", false_alarms);
    if (call->design.side > 0 && call->design.side < LEAST_SIDE)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the side must be at least %d, not %u", LEAST_SIDE,
                    call->design.side);
    struct quota usual = {USUAL_FALSE_ALARMS, 0};
    if (network)
        TRY(recall_quota(network, &usual));
    call->quota = (struct quota){false_alarms > 0 ? false_alarms : usual.false_alarms,
                                 validation > 0 ? validation : usual.validation};
    const double choices[] = {call->design.maps, call->design.side, call->quota.false_alarms};
    TRY(terms_open(&call->terms, INSPECTOR_JOB, choices, COUNT_OF(choices), data, network));
    return hold_back(call, data, network ? &usual : nullptr);
}

static void call_close(struct call *call)
{
    convae_dataset_free(call->prepared);
    split_release(&call->good);
}

static convae_status store_settings(convae_network *network, const struct inspector *inspector,
                                    struct quota quota)
{
    return settings_store(network, INSPECTOR_JOB,
                          json_pack("{sf sf sf sf}", "scale", inspector->scale, "threshold",
                                    inspector->threshold, "false_alarms", quota.false_alarms,
                                    "validation", quota.validation));
}

/* A new good image is as likely to fall in any gap between the held-back scores. */
static convae_status set_threshold(const struct call *call, struct inspector *inspector)
{
    const convae_dataset *held = call->good.held_out;
    float *scores = memory_new_raw(held->context, held->count, sizeof *scores);
    convae_status status = scores ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < held->count && status == CONVAE_OK; i++) {
        double score = 0;
        status = inspector_score(inspector, held, i, &score, nullptr);
        scores[i] = (float)score;
    }
    const double gaps = (double)held->count + 1;
    const size_t above = size_clamp((size_t)(call->quota.false_alarms * gaps), 1, held->count);
    if (status == CONVAE_OK) {
        inspector->threshold = select_rank(scores, held->count, held->count - above);
        context_log(held->context,
                    "the threshold is %.4g, from %zu held-back images: expect %.1f%% of good ones "
                    "to be flagged",
                    inspector->threshold, held->count, 100 * (double)above / gaps);
    }
    memory_free(held->context, scores);
    return status;
}

/* Times a tenth of the threshold's work, and takes the whole of it out of the minutes. */
static convae_status reserve_time(struct call *call, const struct inspector *inspector)
{
    const convae_dataset *held = call->good.held_out;
    const size_t timed = size_clamp(held->count / 10, 1, MOST_TIMED);
    const double start = clock_seconds();
    for (size_t i = 0; i < timed; i++)
        TRY(inspector_score(inspector, held, range_part(held->count, timed, i).first, &(double){},
                            nullptr));
    const double seconds = (clock_seconds() - start) * (double)held->count / (double)timed;
    call->terms.options.minutes_spent += seconds / 60;
    context_log(held->context, "keeping %.1f s for the threshold", seconds);
    return CONVAE_OK;
}

static convae_status fit(struct call *call, convae_network *network, struct inspector inspector)
{
    TRY(dataset_convert(call->good.training, inspector_prepare, &inspector, &call->prepared));
    if (call->terms.options.minutes > 0)
        TRY(reserve_time(call, &inspector));
    const struct damage damage = {.spoil = add_blemishes, .margin = 8};
    const convae_status status =
        restorer_train(network, call->prepared, nullptr, &damage, &call->terms);
    if (status != CONVAE_OK && status != CONVAE_CANCELLED)
        return status;
    TRY(set_threshold(call, &inspector));
    TRY(store_settings(network, &inspector, call->quota));
    return status;
}

/* New weights would not suit the old threshold, so a failure puts the old ones back. */
static convae_status fit_further(struct call *call, convae_network *network,
                                 struct inspector inspector)
{
    const size_t bytes = network->value_count * sizeof(float);
    float *before = memory_new_raw(network->context, bytes, 1);
    if (!before)
        return CONVAE_ERROR_MEMORY;
    memcpy(before, network->values, bytes);
    const convae_status status = fit(call, network, inspector);
    if (status != CONVAE_OK && status != CONVAE_CANCELLED) {
        memcpy(network->values, before, bytes);
        network->revision++;
    }
    memory_free(network->context, before);
    return status;
}

static convae_status design_and_fit(struct call *call, convae_network **network)
{
    const convae_dataset *data = call->good.training;
    convae_shape usual;
    TRY(dataset_usual_shape(data, &usual));
    const double side = call->design.side ? call->design.side : USUAL_SIDE;
    const double scale = (float)fmin(side / sqrt((double)shape_pixels(usual)), 1);
    usual.rows = (uint32_t)ceil(usual.rows * scale);
    usual.columns = (uint32_t)ceil(usual.columns * scale);
    const struct family family = {
        .job = INSPECTOR_JOB,
        .input = restorer_patch(usual, PATCH_SIDE, INSPECTOR_DEPTH),
        .describe = describe,
        .least_maps = 8,
        .most_maps = 32,
        .wanted_samples = 1.5e5,
    };
    TRY(design_network(data->context, &family, call->design.maps, &call->terms, network));
    restorer_start(*network, 1, 3);
    return fit(call, *network, (struct inspector){*network, scale, 0});
}

convae_status convae_inspector_train(const convae_dataset *data,
                                     const convae_inspector_options *design,
                                     const convae_train_options *training,
                                     convae_network **inspector)
{
    REQUIRE(data);
    REQUIRE(inspector);
    struct call call = {};
    convae_network *made = nullptr;
    convae_status status = call_open(&call, nullptr, data, design, training);
    if (status == CONVAE_OK)
        status = design_and_fit(&call, &made);
    call_close(&call);
    return drill_hand_over(status, made, inspector);
}

convae_status convae_inspector_fit(convae_network *inspector, const convae_dataset *data,
                                   const convae_inspector_options *design,
                                   const convae_train_options *training)
{
    REQUIRE(inspector);
    REQUIRE(data);
    struct inspector ours;
    TRY(inspector_open(&ours, inspector));
    struct call call = {};
    convae_status status = call_open(&call, inspector, data, design, training);
    if (status == CONVAE_OK)
        status = fit_further(&call, inspector, ours);
    call_close(&call);
    return status;
}
