/* Reading a caller's training options. */
#include "train/options.h"

#include "core/error.h"
#include "core/sized.h"
#include "train/ranks.h"

#include <float.h>
#include <math.h>

constexpr double USUAL_MOMENTUM = 0.9;
constexpr double USUAL_WEIGHT_DECAY = 0.05;

/* Far past any run. */
constexpr unsigned long long LENGTH_LIMIT = 1'000'000'000'000;
constexpr double MINUTES_LIMIT = 1e6;

/* Of the minutes, however many were spent before the call. */
constexpr double LEAST_SHARE_LEFT = 0.05;

static convae_status check_choice(const char *name, uint32_t value, uint32_t last)
{
    if (value > last)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no %s number %u", name, value);
    return CONVAE_OK;
}

static convae_status check_amount(const char *name, double value, double limit)
{
    if (!(value >= 0 && value < limit))
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s must be at least 0 and below %g, not %g", name,
                    limit, value);
    return CONVAE_OK;
}

/* Reads an amount that CONVAE_NONE turns off. */
static convae_status read_amount(const char *name, double *value, double limit, double fallback)
{
    if (*value == CONVAE_NONE) {
        *value = 0;
        return CONVAE_OK;
    }
    TRY(check_amount(name, *value, limit));
    if (*value == 0)
        *value = fallback;
    return CONVAE_OK;
}

static convae_status check_length(const convae_train_options *options)
{
    TRY(check_amount("minutes", options->minutes, MINUTES_LIMIT));
    TRY(check_amount("the minutes spent", options->minutes_spent, MINUTES_LIMIT));
    TRY(check_amount("the seconds between checkpoints", options->checkpoint_seconds, FLT_MAX));
    if ((options->epochs > 0) + (options->steps > 0) + (options->minutes > 0) > 1)
        return FAIL(CONVAE_ERROR_ARGUMENT, "give only one of epochs, steps and minutes");
    if (options->epochs > UINT32_MAX || options->steps > LENGTH_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "a run takes at most %u epochs or %llu steps", UINT32_MAX,
                    LENGTH_LIMIT);
    return CONVAE_OK;
}

double options_seconds(const convae_train_options *options)
{
    return 60 *
           fmax(options->minutes - options->minutes_spent, LEAST_SHARE_LEFT * options->minutes);
}

bool options_bound_distortions(const convae_train_options *options)
{
    return options->shift + options->rotation + options->scale + options->squeeze + options->shear >
           0;
}

static convae_status read_distortions(convae_train_options *options)
{
    const bool are_given = options->shift != 0 || options->rotation != 0 || options->scale != 0 ||
                           options->squeeze != 0 || options->shear != 0;
    TRY(read_amount("the shift", &options->shift, 1, 0));
    TRY(read_amount("the rotation", &options->rotation, 360, 0));
    TRY(read_amount("the scale", &options->scale, 1, 0));
    TRY(read_amount("the squeeze", &options->squeeze, 1, 0));
    TRY(read_amount("the shear", &options->shear, 1, 0));
    if (options->augment != CONVAE_AUGMENT_DEFAULT && are_given)
        return FAIL(CONVAE_ERROR_ARGUMENT, "give either augment, or bounds of your own for shift, "
                                           "rotation, scale, squeeze and shear");
    if (are_given && !options_bound_distortions(options))
        options->augment = CONVAE_AUGMENT_NONE;
    return CONVAE_OK;
}

static convae_status read_ranks(convae_train_options *options)
{
    options->ranks = options->ranks > 0 ? options->ranks : 1;
    if (options->ranks > RANKS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%u ranks are past the limit of %d", options->ranks,
                    RANKS_LIMIT);
    if (options->rank >= options->ranks)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no rank %u among %u, which count from 0",
                    options->rank, options->ranks);
    if (options->ranks > 1 && !options->sum)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%u ranks need a callback that sums across them",
                    options->ranks);
    return options->optimizer == CONVAE_OPTIMIZER_SDLM ? ranks_refuse(options, "the optimizer sdlm")
                                                       : CONVAE_OK;
}

convae_status options_read(convae_train_options *options, const convae_train_options *given)
{
    TRY(sized_read(options, sizeof *options, given));
    TRY(check_choice("optimizer", options->optimizer, CONVAE_OPTIMIZER_SDLM));
    TRY(check_choice("schedule", options->schedule, CONVAE_SCHEDULE_STEPPED));
    TRY(check_choice("augmentation", options->augment, CONVAE_AUGMENT_AFFINE));
    TRY(check_length(options));
    TRY(read_distortions(options));
    TRY(read_ranks(options));
    TRY(read_amount("label smoothing", &options->label_smoothing, 1, 0));
    TRY(check_amount("the learning rate", options->learning_rate, FLT_MAX));

    if (options->optimizer == CONVAE_OPTIMIZER_DEFAULT)
        options->optimizer = CONVAE_OPTIMIZER_ADAMW;
    if (options->schedule == CONVAE_SCHEDULE_DEFAULT)
        options->schedule = options->optimizer == CONVAE_OPTIMIZER_SDLM ? CONVAE_SCHEDULE_STEPPED
                                                                        : CONVAE_SCHEDULE_ONE_CYCLE;
    if (options->learning_rate == 0)
        options->learning_rate = NAN;
    const bool modern =
        options->optimizer == CONVAE_OPTIMIZER_ADAMW || options->optimizer == CONVAE_OPTIMIZER_MUON;
    TRY(read_amount("momentum", &options->momentum, 1, modern ? USUAL_MOMENTUM : 0));
    TRY(read_amount("weight decay", &options->weight_decay, FLT_MAX,
                    modern ? USUAL_WEIGHT_DECAY : 0));
    return read_amount("the validation share", &options->validation, 1, NAN);
}
