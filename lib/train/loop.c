/* The routine of training on a data set: epochs of shuffled and distorted batches. */
#include "train/loop.h"

#include "core/memory.h"
#include "train/curvature.h"
#include "train/evaluate.h"
#include "train/portion.h"
#include "train/schedule.h"

#include <math.h>

enum {
    LEAST_ESTIMATE_GAP = 32, /* In steps. */
    LEAST_PROBED = 16,
    MOST_PROBED = 256,
};

struct loop {
    const struct run *run;
    struct feed feed;
    uint32_t *order;
    uint64_t order_seed;
    bool is_trial;
    uint64_t next_estimate; /* The step of the first epoch that renews the curvature. */
};

/*
 * Estimates before each epoch, as LeCun et al. do. The first weights may grow many times over in a
 * few hundred steps, and would outgrow their estimate, so the first epoch also gets many more.
 */
static convae_status refresh_curvature(struct loop *loop, uint64_t step)
{
    const struct recipe *recipe = &loop->run->recipe;
    if (loop->run->trainer->options.optimizer != CONVAE_OPTIMIZER_SDLM ||
        (step % recipe->epoch_steps > 0 && step != loop->next_estimate))
        return CONVAE_OK;
    const uint64_t next = step + size_max(step / 2, LEAST_ESTIMATE_GAP);
    loop->next_estimate = next < recipe->epoch_steps && !loop->is_trial ? next : 0;
    loop->feed.order = loop->order;
    const struct sample_source source = {size_min(recipe->samples, CURVATURE_SAMPLES), feed_load,
                                         &loop->feed, feed_scratch(&loop->feed)};
    return curvature_estimate(loop->run->trainer, &source, size_min(recipe->batch, source.samples));
}

static void shuffle(const struct loop *loop)
{
    const size_t samples = loop->run->recipe.samples;
    for (size_t i = 0; i < samples; i++)
        loop->order[i] = (uint32_t)i;
    random_shuffle(&(struct random){loop->order_seed}, loop->order, samples);
}

static void keep(struct ledger *ledger, void *state)
{
    struct loop *loop = state;
    ledger_enter(ledger, "loop");
    loop->order_seed = ledger_count(ledger, "order_seed", loop->order_seed, UINT64_MAX);
    loop->next_estimate = ledger_count(ledger, "next_estimate", loop->next_estimate, UINT64_MAX);
    if (ledger_restores(ledger))
        shuffle(loop);
}

static double rate_at(const struct run *run, const convae_progress *progress)
{
    const convae_schedule schedule = (convae_schedule)run->trainer->options.schedule;
    return run->recipe.rate * schedule_factor(schedule, progress->step, progress->steps);
}

static convae_status take_step(void *state, convae_progress *progress, struct effort *effort)
{
    struct loop *loop = state;
    convae_trainer *trainer = loop->run->trainer;
    const struct recipe *recipe = &loop->run->recipe;
    const uint64_t in_epoch = progress->step % recipe->epoch_steps;
    if (in_epoch == 0) {
        loop->order_seed = trainer_seed(trainer, SEED_SHUFFLE);
        shuffle(loop);
    }
    const size_t first = in_epoch * recipe->batch;
    const size_t samples =
        in_epoch + 1 == recipe->epoch_steps ? recipe->samples - first : recipe->batch;

    loop->feed.seed = trainer_seed(trainer, SEED_DISTORTION);
    TRY(refresh_curvature(loop, progress->step));
    loop->feed.order = loop->order + first;
    struct batch batch = {
        .load = feed_load,
        .load_state = &loop->feed,
        .judge = {.samples = samples, .feed = &loop->feed},
        .updates = true,
        .rate = rate_at(loop->run, progress),
    };
    double loss;
    TRY(trainer->ranks.count > 1 ? portion_run(trainer, &loop->feed, samples, batch.rate, &loss)
                                 : pass_run_batch(trainer, &batch, &loss));
    *effort = (struct effort){samples, loss * (double)samples, batch.rate};
    return CONVAE_OK;
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    const struct run *run = ((struct loop *)state)->run;
    return evaluate_together(&run->trainer->ranks, &run->trainer->objective, run->data->held_out,
                             evaluation);
}

/* On few enough samples to cost even a short run little. */
static convae_status probe(void *state, double *loss)
{
    const struct run *run = ((struct loop *)state)->run;
    convae_trainer *trainer = run->trainer;
    const size_t seen = size_mul(run->recipe.steps, run->recipe.batch);
    convae_dataset *probed;
    TRY(select_evenly(trainer->network->context, run->data->training,
                      size_clamp(seen / 16, LEAST_PROBED, MOST_PROBED), &probed));
    convae_evaluation evaluation = {};
    const convae_status status =
        evaluate_together(&trainer->ranks, &trainer->objective, probed, &evaluation);
    convae_dataset_free(probed);
    *loss = evaluation.loss;
    return status;
}

static convae_status loop_open(struct loop *loop, const struct run *run, struct routine *routine)
{
    const convae_network *network = run->trainer->network;
    *loop = (struct loop){.run = run};
    *routine = (struct routine){
        .trainer = run->trainer,
        .state = loop,
        .step = take_step,
        .validate = run->data->held_out ? validate : nullptr,
        .probe = probe,
        .keep = keep,
        .checkpoint = run->checkpoint,
        .batch = run->recipe.batch,
        .epoch_steps = run->recipe.epoch_steps,
        .steps = run->recipe.steps,
        .stage = run->stage,
        .stages = run->stages,
        .start = run->start,
    };
    TRY(feed_init(&loop->feed, run->data->training, network));
    loop->feed.distortion = run->recipe.distortion;
    loop->order = memory_new_raw(network->context, run->recipe.samples, sizeof *loop->order);
    return loop->order ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status loop_run(const struct run *run)
{
    struct loop loop;
    struct routine routine;
    TRY(loop_open(&loop, run, &routine));
    const convae_status status = routine_run(&routine);
    memory_free(run->trainer->network->context, loop.order);
    return status;
}

static convae_status time_on_copy(const struct run *run, convae_network *copy, double seconds,
                                  double *step_seconds)
{
    struct run trial = *run;
    trial.recipe.rate = 0;
    TRY(trainer_new(copy, &run->trainer->options, &trial.trainer));
    trial.trainer->objective = run->trainer->objective;
    trial.trainer->objective.network = copy;

    struct loop loop;
    struct routine routine;
    convae_status status = loop_open(&loop, &trial, &routine);
    loop.is_trial = true;
    if (status == CONVAE_OK)
        status = routine_time(&routine, seconds, step_seconds);
    if (status == CONVAE_OK)
        *step_seconds *= split_validation_overhead(run->data);
    run->trainer->ranks = trial.trainer->ranks;
    memory_free(copy->context, loop.order);
    convae_trainer_free(trial.trainer);
    return status;
}

convae_status loop_time_step(const struct run *run, double seconds, double *step_seconds)
{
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
