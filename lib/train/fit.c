/* Training a network on a data set: everything that is decided before and after the loop. */
#include "data/dataset.h"
#include "train/loop.h"
#include "train/preprocessing.h"

#include <math.h>

static convae_status split_usable(convae_trainer *trainer, const convae_dataset *data,
                                  struct split *split)
{
    struct objective *objective = &trainer->objective;
    convae_dataset *usable;
    TRY(objective_take_data(objective, data, &usable));
    const struct split_request request = {
        .held_out = recipe_held_out(&trainer->options, PURPOSE_FIT, dataset_info(usable).samples),
        .classes = objective->truth == TRUTH_LABELS ? objective_labels(objective) : 0,
        /* Not the next batch's seed: a second fit must not validate on what the first learned. */
        .seed = random_derive(trainer->options.seed, SEED_HOLD_OUT),
    };
    const convae_status status = split_data(trainer->network->context, usable, request, split);
    convae_dataset_free(usable);
    return status;
}

static convae_status turn_minutes_into_steps(struct run *run)
{
    const double seconds = 60 * run->trainer->options.minutes;
    double step_seconds;
    TRY(loop_time_step(run, seconds, &step_seconds));
    const double left = seconds - (clock_seconds() - run->start);
    run->recipe.steps = (uint64_t)fmax(1, left / step_seconds);
    loop_log_steps(run->trainer->network->context, run->recipe.steps);
    return CONVAE_OK;
}

static convae_status check_targets_can_move(const struct run *run)
{
    const struct objective *objective = &run->trainer->objective;
    const convae_shape input = objective->network->input;
    if (objective->truth != TRUTH_TARGETS || !recipe_distorts(&run->recipe) ||
        shape_pixels(objective->shape) == 1 || shape_same_size(objective->shape, input))
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_ARGUMENT,
                "distortions need targets as large as the inputs, but they are " SHAPE_FORMAT
                " and " SHAPE_FORMAT,
                SHAPE_FIELDS(objective->shape), SHAPE_FIELDS(input));
}

static convae_status fit_split(convae_trainer *trainer, const struct split *split, double start)
{
    enum look look;
    TRY(look_of_data(trainer->network, split->training, &look));
    TRY(preprocessing_propose(trainer->network, split->training));
    struct run run = {
        .trainer = trainer,
        .data = split,
        .recipe = recipe_choose(trainer, PURPOSE_FIT, dataset_info(split->training).samples, look),
        .start = start,
    };
    TRY(check_targets_can_move(&run));
    if (trainer->options.minutes > 0)
        TRY(turn_minutes_into_steps(&run));
    recipe_log(trainer, &run.recipe);
    return loop_run(&run);
}

convae_status convae_trainer_fit(convae_trainer *trainer, const convae_dataset *data)
{
    REQUIRE(trainer);
    REQUIRE(data);
    const double start = clock_seconds();
    trainer_follow_freezing(trainer);
    if (network_trained_floats(trainer->network) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "there is nothing to train: the network's layers are frozen or lack weights");

    struct split split = {};
    convae_status status = split_usable(trainer, data, &split);
    if (status == CONVAE_OK)
        status = fit_split(trainer, &split, start);
    split_release(&split);
    preprocessing_settle(trainer->network);
    if ((status == CONVAE_OK || status == CONVAE_CANCELLED) &&
        trainer->objective.truth == TRUTH_LABELS)
        TRY(dataset_give_classes(data, trainer->network));
    return status;
}
