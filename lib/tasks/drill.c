/* The steps and the schedule that all jobs share. */
#include "tasks/drill.h"

#include "core/sized.h"
#include "train/digest.h"
#include "train/options.h"
#include "train/pass.h"
#include "train/schedule.h"

#include <math.h>
#include <stdio.h>

enum {
    RISING_STEPS = 100
};

/*
 * By default the rate rises, holds, and falls over this share of the steps. So their number can
 * wait until a share of the minutes has gone by, which times them far better than a short trial.
 */
constexpr double FALLING_SHARE = 0.6;
constexpr double TIMED_SHARE = 0.33;
constexpr double MOST_STEPS = 1e12;
/* The share of the rate below which easing does not take it. */
constexpr double LEAST_EASE = 0.4;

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

convae_status terms_open(struct terms *terms, const char *job, const double *design, size_t count,
                         const convae_dataset *data, const convae_network *network)
{
    const uint32_t digest = digest_bytes(terms->holds_rate, design, count * sizeof *design);
    return checkpoint_open(&terms->checkpoint, ONE_RANK,
                           &(struct origin){job, digest, &terms->options, data, network});
}

static void keep_maps(struct ledger *ledger, void *state)
{
    uint32_t *maps = state;
    ledger_enter(ledger, "job");
    *maps = (uint32_t)ledger_count(ledger, "maps", *maps, UINT32_MAX);
}

convae_status terms_recall_maps(const struct terms *terms, uint32_t *maps)
{
    return checkpoint_restore(&terms->checkpoint, (struct keeper){keep_maps, maps});
}

double terms_deadline(const struct terms *terms)
{
    return terms->start + options_seconds(&terms->options);
}

struct drill {
    const struct terms *terms;
    const struct exercise *exercise;
    convae_trainer *trainer;
    double peak_rate;
    bool is_open;   /* The number of steps is only a guess so far. */
    double began;   /* By clock_seconds. */
    double allowed; /* Seconds from then on, under minutes. */
};

static void log_steps(const struct drill *drill, uint64_t steps)
{
    char design[sizeof " --maps 4294967295"] = "";
    if (drill->terms->maps > 0)
        snprintf(design, sizeof design, " --maps %u", drill->terms->maps);
    context_log(drill->trainer->network->context,
                "--steps %llu%s in place of --minutes repeats this run exactly",
                (unsigned long long)steps, design);
}

/* The steps so far must all come before the fall, as they would in a run that knew their number. */
static void revise_steps(struct drill *drill, convae_progress *progress)
{
    const double spent = clock_seconds() - drill->began;
    const double taken = (double)progress->step + 1;
    progress->steps = (uint64_t)fmin(
        fmax(taken * drill->allowed / spent, ceil(taken / (1 - FALLING_SHARE))), MOST_STEPS);
    drill->is_open = spent < TIMED_SHARE * drill->allowed;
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
    const uint64_t easing_step = drill->exercise->easing_step;
    const double ease = easing_step > 0 && step > easing_step
                            ? fmax(sqrt((double)easing_step / (double)step), LEAST_EASE)
                            : 1;
    return ease * fmin(fmin((double)(step + 1) / RISING_STEPS, fall), 1);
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

/* The clock stands still while a run is interrupted. */
static void keep_pace(struct ledger *ledger, void *state)
{
    struct drill *drill = state;
    const double now = clock_seconds();
    keep_maps(ledger, &(uint32_t){drill->terms->maps});
    drill->is_open = ledger_count(ledger, "is_being_timed", drill->is_open, 1);
    drill->began = now - ledger_real(ledger, "seconds_spent", now - drill->began);
    drill->allowed = ledger_real(ledger, "seconds_allowed", drill->allowed);
}

static void keep(struct ledger *ledger, void *state)
{
    const struct exercise *exercise = ((const struct drill *)state)->exercise;
    keep_pace(ledger, state);
    if (exercise->keep)
        exercise->keep(ledger, exercise->state);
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
        .keep = keep,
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

static convae_status run(struct drill *drill)
{
    struct checkpoint checkpoint = drill->terms->checkpoint;
    struct routine routine = routine_of(drill);
    routine.checkpoint = &checkpoint;
    TRY(routine_recall_steps(&checkpoint, &routine.steps));
    drill->began = clock_seconds();
    drill->allowed = terms_deadline(drill->terms) - drill->began;
    if (drill->terms->options.minutes > 0) {
        TRY(checkpoint_restore(&checkpoint, (struct keeper){keep_pace, drill}));
        if (!drill->is_open)
            log_steps(drill, routine.steps);
    }
    return routine_run(&routine);
}

convae_status drill_run(convae_network *network, const struct terms *terms,
                        const struct exercise *exercise)
{
    const convae_train_options *options = &terms->options;
    struct drill drill = {terms, exercise, .peak_rate = peak_rate(options, exercise->muon_rate),
                          .is_open = options->minutes > 0 && terms->holds_rate};
    TRY(trainer_new(network, options, &drill.trainer));
    const convae_status status = run(&drill);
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
