/* The training loop: epochs of shuffled batches, validation and progress. */
#include "train/loop.h"

#include "core/memory.h"
#include "train/curvature.h"
#include "train/evaluate.h"
#include "train/schedule.h"

#include <math.h>
#include <string.h>

#define REPORT_SECONDS 0.1
/* Reading the clock can be a system call, so it waits for about this many products. */
#define PRODUCTS_PER_CLOCK 2e7

/* Both are steps of sdlm. Without either, LeNet-5's tiny first weights leap into saturation. */
enum {
    LEAST_ESTIMATE_GAP = 32,
    WARM_UP_STEPS = 1000,
};

struct loop {
    const struct run *run;
    struct feed feed;
    uint32_t *order;

    convae_progress progress;
    uint64_t steps_per_clock;
    uint64_t next_estimate; /* The step of the first epoch that renews the curvature. */
    double reported;        /* When, in progress.seconds. */
    double loss_sum;        /* Over this epoch's samples so far. */

    float *best_values; /* NULL without held-out samples. */
    convae_evaluation best;
    uint32_t best_epoch;
};

static void loop_release(struct loop *loop)
{
    memory_free(loop->run->trainer->network->context, loop->order);
    memory_free(loop->run->trainer->network->context, loop->best_values);
}

/* Release the loop even if this fails. */
static convae_status loop_init(struct loop *loop, const struct run *run)
{
    const convae_network *network = run->trainer->network;
    const struct recipe *recipe = &run->recipe;
    *loop = (struct loop){.run = run};
    loop->progress = (convae_progress){
        .size = sizeof loop->progress,
        .stage = run->stage,
        .stages = run->stages,
        .epochs = (uint32_t)size_min(divide_up(recipe->steps, recipe->epoch_steps), UINT32_MAX),
        .steps = recipe->steps,
        .validation_loss = NAN,
        .validation_error_percent = NAN,
    };
    convae_network_info info = {.size = sizeof info};
    TRY(convae_network_get_info(network, &info));
    const double products = (double)(info.connections + 1000) * (double)recipe->batch;
    loop->steps_per_clock = (uint64_t)ceil(PRODUCTS_PER_CLOCK / products);

    TRY(feed_init(&loop->feed, run->data->training, network));
    loop->feed.distortion = recipe->distortion;
    loop->order = memory_new_raw(network->context, recipe->samples, sizeof *loop->order);
    if (!loop->order)
        return CONVAE_ERROR_MEMORY;
    if (!run->data->held_out)
        return CONVAE_OK;
    loop->best_values = memory_new_raw(network->context, network->value_count, sizeof(float));
    return loop->best_values ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

/*
 * Estimates before each epoch, as LeCun et al. do. The first weights may grow many times over in a
 * few hundred steps, and would outgrow their estimate, so the first epoch also gets many more.
 */
static convae_status refresh_curvature(struct loop *loop)
{
    const struct recipe *recipe = &loop->run->recipe;
    const uint64_t step = loop->progress.step;
    if (loop->run->trainer->options.optimizer != CONVAE_OPTIMIZER_SDLM ||
        (step % recipe->epoch_steps > 0 && step != loop->next_estimate))
        return CONVAE_OK;
    const uint64_t next = step + size_max(step / 2, LEAST_ESTIMATE_GAP);
    loop->next_estimate = next < recipe->epoch_steps ? next : 0;
    loop->feed.order = loop->order;
    const struct sample_source source = {size_min(recipe->samples, CURVATURE_SAMPLES), feed_load,
                                         &loop->feed, feed_scratch(&loop->feed)};
    return curvature_estimate(loop->run->trainer, &source, size_min(recipe->batch, source.samples));
}

static void begin_epoch(struct loop *loop)
{
    const size_t samples = loop->run->recipe.samples;
    for (size_t i = 0; i < samples; i++)
        loop->order[i] = (uint32_t)i;
    struct random random = {trainer_seed(loop->run->trainer, SEED_SHUFFLE)};
    random_shuffle(&random, loop->order, samples);
    loop->progress.epoch++;
    loop->loss_sum = 0;
}

static double rate_now(const struct loop *loop)
{
    const convae_train_options *options = &loop->run->trainer->options;
    const struct recipe *recipe = &loop->run->recipe;
    const double rate = recipe->rate * schedule_factor((convae_schedule)options->schedule,
                                                       loop->progress.step, recipe->steps);
    const double warmth = (double)(loop->progress.step + 1) / WARM_UP_STEPS;
    return options->optimizer == CONVAE_OPTIMIZER_SDLM ? rate * fmin(1, warmth) : rate;
}

static convae_status take_step(struct loop *loop)
{
    convae_trainer *trainer = loop->run->trainer;
    const struct recipe *recipe = &loop->run->recipe;
    convae_progress *progress = &loop->progress;
    const uint64_t in_epoch = progress->step % recipe->epoch_steps;
    if (in_epoch == 0)
        begin_epoch(loop);
    const bool last = in_epoch + 1 == recipe->epoch_steps;
    const size_t first = in_epoch * recipe->batch;
    const size_t samples = last ? recipe->samples - first : recipe->batch;

    loop->feed.seed = trainer_seed(trainer, SEED_DISTORTION);
    TRY(refresh_curvature(loop));
    loop->feed.order = loop->order + first;
    struct batch batch = {
        .load = feed_load,
        .load_state = &loop->feed,
        .judge = {.samples = samples, .feed = &loop->feed},
        .updates = true,
        .rate = rate_now(loop),
    };
    double loss;
    TRY(trainer_run_batch(trainer, &batch, &loss));

    loop->loss_sum += loss * (double)samples;
    progress->loss = loop->loss_sum / (double)(first + samples);
    progress->learning_rate = batch.rate;
    progress->samples += samples;
    progress->step++;
    progress->epoch_ended = last || progress->step == recipe->steps;
    return CONVAE_OK;
}

/* Fewer errors win, and then the lower loss. */
static bool is_better(const convae_evaluation *latest, const convae_evaluation *best)
{
    if (isnan(latest->error_percent) || latest->error_percent == best->error_percent)
        return latest->loss <= best->loss;
    return latest->error_percent < best->error_percent;
}

static convae_status validate(struct loop *loop)
{
    const convae_trainer *trainer = loop->run->trainer;
    convae_evaluation latest;
    TRY(evaluate(&trainer->objective, loop->run->data->held_out, &latest));
    loop->progress.validation_loss = latest.loss;
    loop->progress.validation_error_percent = latest.error_percent;
    if (isfinite(latest.loss) && (loop->best_epoch == 0 || is_better(&latest, &loop->best))) {
        loop->best = latest;
        loop->best_epoch = loop->progress.epoch;
        memcpy(loop->best_values, trainer->network->values,
               trainer->network->value_count * sizeof(float));
    }
    return CONVAE_OK;
}

static convae_status report(struct loop *loop)
{
    const convae_train_options *options = &loop->run->trainer->options;
    convae_progress *progress = &loop->progress;
    if (!options->progress || (!progress->epoch_ended && progress->step % loop->steps_per_clock))
        return CONVAE_OK;
    progress->seconds = clock_seconds() - loop->run->start;
    if (!progress->epoch_ended && progress->seconds < loop->reported + REPORT_SECONDS)
        return CONVAE_OK;
    loop->reported = progress->seconds;
    if (options->progress(options->user, progress))
        return FAIL(CONVAE_CANCELLED, "training was cancelled after step %llu of %llu",
                    (unsigned long long)progress->step, (unsigned long long)progress->steps);
    return CONVAE_OK;
}

static convae_status train(struct loop *loop)
{
    convae_network *network = loop->run->trainer->network;
    while (loop->progress.step < loop->progress.steps) {
        TRY(take_step(loop));
        if (loop->progress.epoch_ended && loop->best_values)
            TRY(validate(loop));
        TRY(report(loop));
    }
    if (loop->best_values && loop->best_epoch > 0 && loop->best_epoch < loop->progress.epoch) {
        memcpy(network->values, loop->best_values, network->value_count * sizeof(float));
        network->revision++;
        context_log(network->context, "keeping the weights of epoch %u, the best in validation",
                    loop->best_epoch);
    }
    /* No later loss would show that the last update overflowed. */
    return check_finite("the weights", network->values, network->value_count);
}

convae_status loop_run(const struct run *run)
{
    struct loop loop;
    convae_status status = loop_init(&loop, run);
    if (status == CONVAE_OK)
        status = train(&loop);
    loop_release(&loop);
    return status;
}

static convae_status time_steps(struct loop *loop, double seconds, double *step_seconds)
{
    /* The first step makes a plan and touches its memory, which later ones do not. */
    TRY(take_step(loop));
    const double start = clock_seconds();
    double steps = 0;
    double elapsed;
    do {
        TRY(take_step(loop));
        steps++;
        elapsed = clock_seconds() - start;
    } while (elapsed < seconds);
    *step_seconds = elapsed / steps * split_validation_overhead(loop->run->data);
    return CONVAE_OK;
}

static convae_status time_on_copy(const struct run *run, convae_network *copy, double seconds,
                                  double *step_seconds)
{
    struct run trial = *run;
    trial.recipe.rate = 0;
    trial.recipe.steps = UINT64_MAX;
    TRY(trainer_new(copy, &run->trainer->options, &trial.trainer));
    trial.trainer->objective = run->trainer->objective;
    trial.trainer->objective.network = copy;

    struct loop loop;
    convae_status status = loop_init(&loop, &trial);
    if (status == CONVAE_OK)
        status = time_steps(&loop, seconds, step_seconds);
    loop_release(&loop);
    convae_trainer_free(trial.trainer);
    return status;
}

convae_status loop_time_step(const struct run *run, double seconds, double *step_seconds)
{
    /* A twentieth of the run, but not for long, as nothing can cancel it. */
    const double trial_seconds = fmin(seconds / 20, 5);
    convae_network *copy;
    TRY(convae_network_copy(run->trainer->network, &copy));
    const convae_status status = time_on_copy(run, copy, trial_seconds, step_seconds);
    convae_network_free(copy);
    return status;
}

void loop_log_steps(const convae_context *context, uint64_t steps)
{
    context_log(context, "--steps %llu in place of --minutes repeats this run exactly",
                (unsigned long long)steps);
}
