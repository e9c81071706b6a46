/* The steps and the schedule that all jobs share. */
#include "tasks/drill.h"

#include "core/sized.h"
#include "train/options.h"
#include "train/pass.h"
#include "train/schedule.h"

#include <math.h>

enum {
    RISING_STEPS = 100
};

/*
 * By default the rate rises, holds, and falls over this share of the steps. So their number can
 * wait until a share of the minutes has gone by, which times them far better than a short trial.
 */
constexpr double FALLING_SHARE = 0.6;
constexpr double TIMED_SHARE = 0.33;

convae_status terms_read(struct terms *terms, const convae_train_options *given, const char *job)
{
    convae_train_options ours;
    TRY(sized_read(&ours, sizeof ours, given));
    ours.size = sizeof ours;
    ours.optimizer = ours.optimizer ? ours.optimizer : CONVAE_OPTIMIZER_MUON;
    *terms = (struct terms){.holds_rate = ours.schedule == CONVAE_SCHEDULE_DEFAULT,
                            .has_own_decay = ours.weight_decay != 0,
                            .start = clock_seconds()};
    TRY(options_read(&terms->options, &ours));
    const convae_train_options *read = &terms->options;
    TRY(ranks_refuse(read, job));
    if (read->loss != CONVAE_LOSS_DEFAULT || read->label_smoothing > 0 ||
        options_bound_distortions(read) || read->optimizer == CONVAE_OPTIMIZER_SDLM)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "%s has its own loss and distortions, and trains by sgd, adamw or muon", job);
    return CONVAE_OK;
}

struct drill {
    const struct terms *terms;
    const struct exercise *exercise;
    convae_trainer *trainer;
    double peak_rate;
    bool is_open; /* The number of steps is only a guess so far. */
    double began; /* By clock_seconds. */
};

static void log_steps(const struct drill *drill, uint64_t steps)
{
    const char *design = drill->terms->design;
    context_log(drill->trainer->network->context,
                "--steps %llu%s%s in place of --minutes repeats this run exactly",
                (unsigned long long)steps, *design ? " " : "", design);
}

/* The steps so far must all come before the fall, as they would in a run that knew their number. */
static void revise_steps(struct drill *drill, convae_progress *progress)
{
    const struct terms *terms = drill->terms;
    const double spent = clock_seconds() - drill->began;
    const double allowed = terms->start + 60 * terms->options.minutes - drill->began;
    const double taken = (double)progress->step + 1;
    progress->steps = (uint64_t)fmax(taken * allowed / spent, ceil(taken / (1 - FALLING_SHARE)));
    drill->is_open = spent < TIMED_SHARE * allowed;
    if (!drill->is_open)
        log_steps(drill, progress->steps);
}

static double rate_share(const struct drill *drill, const convae_progress *progress)
{
    const uint64_t step = progress->step, steps = progress->steps;
    if (!drill->terms->holds_rate)
        return schedule_factor((convae_schedule)drill->terms->options.schedule, step, steps);
    const double fall =
        drill->is_open ? 1 : (double)(steps - step) / (FALLING_SHARE * (double)steps);
    return fmin(fmin((double)(step + 1) / RISING_STEPS, fall), 1);
}

static convae_status take_step(void *state, convae_progress *progress, struct effort *effort)
{
    struct drill *drill = state;
    const struct exercise *exercise = drill->exercise;
    convae_trainer *trainer = drill->trainer;
    const struct plan_request request = {PLAN_TRAIN, exercise->samples, exercise->last_layer,
                                         LAYER_NONE, exercise->scratch};
    TRY(trainer_take_plan(trainer, &request));
    TRY(exercise->deal(exercise->state, trainer_seed(trainer, SEED_DISTORTION), &effort->samples));
    effort->rate = drill->peak_rate * rate_share(drill, progress);
    const struct pass pass = {
        .hooks = exercise->hooks,
        .loss_sum = exercise->loss_sum,
        .state = exercise->state,
        .own_samples = effort->samples,
        .samples = effort->samples,
        .updates = true,
        .rate = effort->rate,
    };
    double loss;
    TRY(pass_run(trainer, &pass, &loss));
    effort->loss_sum = loss * (double)effort->samples;
    if (drill->is_open)
        revise_steps(drill, progress);
    return CONVAE_OK;
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    const struct exercise *exercise = ((const struct drill *)state)->exercise;
    return exercise->validate(exercise->state, evaluation);
}

static uint64_t steps_of(const struct drill *drill)
{
    const convae_train_options *options = &drill->terms->options;
    if (options->steps > 0)
        return options->steps;
    return options->epochs > 0 ? options->epochs * drill->exercise->epoch_steps
                               : drill->exercise->usual_steps;
}

static struct routine routine_of(struct drill *drill)
{
    return (struct routine){
        .trainer = drill->trainer,
        .state = drill,
        .step = take_step,
        .validate = drill->exercise->validate ? validate : nullptr,
        .batch = drill->exercise->samples,
        .epoch_steps = drill->exercise->epoch_steps,
        .steps = steps_of(drill),
        .start = drill->terms->start,
    };
}

static double peak_rate(const convae_train_options *options, double muon_rate)
{
    if (!isnan(options->learning_rate))
        return options->learning_rate;
    if (options->optimizer == CONVAE_OPTIMIZER_SGD)
        return 0.1 * (1 - options->momentum);
    return options->optimizer == CONVAE_OPTIMIZER_MUON ? muon_rate : 0.004;
}

convae_status drill_run(convae_network *network, const struct terms *terms,
                        const struct exercise *exercise)
{
    const convae_train_options *options = &terms->options;
    struct drill drill = {terms, exercise, .peak_rate = peak_rate(options, exercise->muon_rate),
                          .is_open = options->minutes > 0 && terms->holds_rate};
    TRY(trainer_new(network, options, &drill.trainer));
    const struct routine routine = routine_of(&drill);
    if (options->minutes > 0 && !drill.is_open)
        log_steps(&drill, routine.steps);
    drill.began = clock_seconds();
    const convae_status status = routine_run(&routine);
    convae_trainer_free(drill.trainer);
    return status;
}

convae_status drill_time(convae_network *network, const struct terms *terms,
                         const struct exercise *exercise, double seconds, double *step_seconds)
{
    struct drill drill = {.terms = terms, .exercise = exercise};
    TRY(trainer_new(network, &terms->options, &drill.trainer));
    const struct routine routine = routine_of(&drill);
    const convae_status status = routine_time(&routine, seconds, step_seconds);
    convae_trainer_free(drill.trainer);
    return status;
}

convae_status drill_hand_over(convae_status status, convae_network *made, convae_network **network)
{
    if (status == CONVAE_OK || status == CONVAE_CANCELLED)
        *network = made;
    else
        convae_network_free(made);
    return status;
}
