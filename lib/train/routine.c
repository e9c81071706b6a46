/* The part of training that is the same whatever a step learns from. */
#include "train/routine.h"

#include "core/memory.h"
#include "train/divergence.h"

#include <math.h>
#include <string.h>

constexpr double REPORT_SECONDS = 0.1;
/* Reading the clock can be a system call, so it waits for about this many products. */
constexpr double PRODUCTS_PER_CLOCK = 2e7;

struct record {
    const struct routine *routine;
    convae_progress progress;
    uint64_t steps_per_clock;
    double reported;     /* When, in progress.seconds. */
    struct effort epoch; /* Summed over this epoch so far. */
    struct losses losses;

    float *best_values; /* NULL without validation. */
    double lowest;      /* Of the validation errors so far, or of the losses if there are none. */
    uint32_t best_epoch;
};

static convae_progress no_progress(const struct routine *routine)
{
    return (convae_progress){
        .size = sizeof(convae_progress),
        .stage = routine->stage,
        .stages = routine->stages,
        .loss = NAN,
        .validation_loss = NAN,
        .validation_error_percent = NAN,
    };
}

static convae_status take_step(struct record *record)
{
    const struct routine *routine = record->routine;
    convae_progress *progress = &record->progress;
    if (progress->step % routine->epoch_steps == 0) {
        progress->epoch++;
        record->epoch = (struct effort){};
    }
    struct effort effort;
    TRY(routine->step(routine->state, progress, &effort));
    record->losses.last = effort.loss_sum / (double)effort.samples;
    record->losses.highest = fmax(record->losses.highest, record->losses.last);
    if (progress->step == 0 && !routine->probe)
        record->losses.first = record->losses.last;
    record->epoch.loss_sum += effort.loss_sum;
    record->epoch.samples += effort.samples;
    progress->loss = record->epoch.loss_sum / (double)record->epoch.samples;
    progress->learning_rate = effort.rate;
    progress->samples += effort.samples;
    progress->step++;
    progress->epoch_ended =
        progress->step % routine->epoch_steps == 0 || progress->step == progress->steps;
    return CONVAE_OK;
}

/*
 * The fewest errors among many epochs are partly luck, and later weights have annealed further. So
 * they take over unless they trail by more than the standard error of that count.
 */
static double allowance(const convae_evaluation *latest, double lowest)
{
    if (isnan(latest->error_percent))
        return 0;
    return sqrt(lowest * (100 - lowest) / (double)latest->samples);
}

static convae_status validate(struct record *record)
{
    const convae_network *network = record->routine->trainer->network;
    convae_evaluation latest;
    TRY(record->routine->validate(record->routine->state, &latest));
    record->progress.validation_loss = latest.loss;
    record->progress.validation_error_percent = latest.error_percent;
    const double figure = isnan(latest.error_percent) ? latest.loss : latest.error_percent;
    if (!isfinite(latest.loss))
        return CONVAE_OK;
    record->lowest = record->best_epoch == 0 ? figure : fmin(figure, record->lowest);
    if (figure <= record->lowest + allowance(&latest, record->lowest)) {
        record->best_epoch = record->progress.epoch;
        memcpy(record->best_values, network->values, network->value_count * sizeof(float));
    }
    return CONVAE_OK;
}

/* Calls the progress callback if that is due, and passes on its wish. */
static bool report_cancels(struct record *record, convae_progress *progress)
{
    const convae_train_options *options = &record->routine->trainer->options;
    progress->seconds = clock_seconds() - record->routine->start;
    if (!options->progress ||
        (!progress->epoch_ended && progress->seconds < record->reported + REPORT_SECONDS))
        return false;
    record->reported = progress->seconds;
    progress->epochs =
        (uint32_t)size_min(divide_up(progress->steps, record->routine->epoch_steps), UINT32_MAX);
    return options->progress(options->user, progress) != 0;
}

static void keep_steps(struct ledger *ledger, void *steps)
{
    ledger_enter(ledger, "progress");
    ledger_counts(ledger, "steps", steps, 1, UINT64_MAX);
}

convae_status routine_recall_steps(const struct checkpoint *checkpoint, uint64_t *steps)
{
    return checkpoint_restore(checkpoint, (struct keeper){keep_steps, steps});
}

static void keep_progress(struct ledger *ledger, convae_progress *now)
{
    keep_steps(ledger, &now->steps);
    now->step = ledger_count(ledger, "step", now->step, INT64_MAX);
    now->epoch = (uint32_t)ledger_count(ledger, "epoch", now->epoch, UINT32_MAX);
    now->samples = ledger_count(ledger, "samples", now->samples, UINT64_MAX);
    now->loss = ledger_real(ledger, "loss", now->loss);
    now->validation_loss = ledger_real(ledger, "validation_loss", now->validation_loss);
    now->validation_error_percent =
        ledger_real(ledger, "validation_error_percent", now->validation_error_percent);
}

static void keep_record(struct ledger *ledger, void *state)
{
    struct record *record = state;
    const struct routine *routine = record->routine;
    trainer_keep(ledger, routine->trainer);
    keep_progress(ledger, &record->progress);
    record->epoch.samples = ledger_count(ledger, "epoch_samples", record->epoch.samples, INT64_MAX);
    record->epoch.loss_sum = ledger_real(ledger, "epoch_loss_sum", record->epoch.loss_sum);
    record->losses.first = ledger_real(ledger, "first_loss", record->losses.first);
    record->losses.highest = ledger_real(ledger, "highest_loss", record->losses.highest);
    record->losses.last = ledger_real(ledger, "last_loss", record->losses.last);
    if (record->best_values) {
        ledger_enter(ledger, "best");
        ledger_arrays(ledger, "weights", routine->trainer->network, record->best_values);
        record->lowest = ledger_real(ledger, "figure", record->lowest);
        record->best_epoch =
            (uint32_t)ledger_count(ledger, "epoch", record->best_epoch, UINT32_MAX);
    }
    routine->keep(ledger, routine->state);
}

static convae_status save(struct record *record)
{
    const struct routine *routine = record->routine;
    return checkpoint_save(routine->checkpoint, routine->trainer->network,
                           (struct keeper){keep_record, record});
}

static convae_status begin(struct record *record)
{
    const struct routine *routine = record->routine;
    struct checkpoint *checkpoint = routine->checkpoint;
    convae_progress *progress = &record->progress;
    if (!checkpoint || !checkpoint->resumes)
        return routine->probe ? routine->probe(routine->state, &record->losses.first) : CONVAE_OK;
    TRY(checkpoint_restore(checkpoint, (struct keeper){keep_record, record}));
    checkpoint->resumes = false;
    context_log(checkpoint->context, "resuming from %s after step %llu of %llu", checkpoint->path,
                (unsigned long long)progress->step, (unsigned long long)progress->steps);
    /* With no step left, the caller would otherwise never hear how the run ended. */
    progress->epoch_ended = progress->step == progress->steps;
    if (progress->epoch_ended)
        (void)report_cancels(record, progress);
    return CONVAE_OK;
}

/* Ranks must stop after one step, so a wish counts once the next step has told them all of it. */
static bool must_stop(const struct routine *routine, bool wishes_to)
{
    struct ranks *ranks = &routine->trainer->ranks;
    ranks->wishes_to_stop |= wishes_to;
    return ranks->count > 1 ? ranks->must_stop : wishes_to;
}

static convae_status conclude(struct record *record)
{
    const struct routine *routine = record->routine;
    convae_network *network = routine->trainer->network;
    if (record->best_values && record->best_epoch > 0 &&
        record->best_epoch < record->progress.epoch) {
        memcpy(network->values, record->best_values, network->value_count * sizeof(float));
        network->revision++;
        context_log(network->context,
                    "keeping the weights of epoch %u, as later ones validate worse",
                    record->best_epoch);
    }
    /* No later step would show that the last update overflowed. */
    TRY(check_finite("the weights", network->values, network->value_count));
    if (routine->probe)
        TRY(routine->probe(routine->state, &record->losses.last));
    /* One long step of sgd is how a gradient is read off a model, whatever becomes of the loss. */
    const bool reads_gradient =
        record->progress.steps == 1 && routine->trainer->options.optimizer == CONVAE_OPTIMIZER_SGD;
    /* After few steps, running statistics that lag can make sound weights predict wildly. */
    if (!routine->trainer->statistics && !reads_gradient)
        record->losses.highest = fmax(record->losses.highest, record->losses.last);
    record->losses.may_have_outliers = routine->probe && routine->trainer->objective.classes == 0;
    return divergence_check_run(&record->losses);
}

static convae_status train(struct record *record)
{
    const struct routine *routine = record->routine;
    convae_progress *progress = &record->progress;
    TRY(begin(record));
    while (progress->step < progress->steps) {
        TRY(take_step(record));
        if (progress->epoch_ended && record->best_values)
            TRY(validate(record));
        const bool is_due = progress->epoch_ended || progress->step % record->steps_per_clock == 0;
        const bool stops = must_stop(routine, is_due && report_cancels(record, progress));
        if (routine->checkpoint && (stops || (is_due && checkpoint_is_due(routine->checkpoint))))
            TRY(save(record));
        if (stops)
            return FAIL(CONVAE_CANCELLED, "training was cancelled after step %llu of %llu",
                        (unsigned long long)progress->step, (unsigned long long)progress->steps);
    }
    return conclude(record);
}

convae_status routine_run(const struct routine *routine)
{
    const convae_network *network = routine->trainer->network;
    convae_network_info info = {.size = sizeof info};
    TRY(convae_network_get_info(network, &info));
    const double products = (double)(info.connections + 1000) * (double)routine->batch;
    struct record record = {routine, no_progress(routine),
                            .steps_per_clock = (uint64_t)ceil(PRODUCTS_PER_CLOCK / products)};
    record.progress.steps = routine->steps;
    if (routine->validate) {
        record.best_values = memory_new(network->context, network->value_count, sizeof(float));
        if (!record.best_values)
            return CONVAE_ERROR_MEMORY;
    }
    const convae_status status = train(&record);
    memory_free(network->context, record.best_values);
    return status;
}

convae_status routine_time(const struct routine *routine, double seconds, double *step_seconds)
{
    struct record record = {.routine = routine, .progress.steps = UINT64_MAX};
    convae_progress shown = no_progress(routine);
    /* The first step makes a plan and touches its memory, which later ones do not. */
    TRY(take_step(&record));
    const double start = clock_seconds();
    double elapsed, ranks_done;
    do {
        TRY(take_step(&record));
        if (must_stop(routine, report_cancels(&record, &shown)))
            return FAIL(CONVAE_CANCELLED, "training was cancelled before its first step");
        elapsed = clock_seconds() - start;
        ranks_done = elapsed >= seconds;
        TRY(ranks_sum(&routine->trainer->ranks, &ranks_done, 1));
    } while (ranks_done == 0);
    *step_seconds = elapsed / (double)(record.progress.step - 1);
    return CONVAE_OK;
}
