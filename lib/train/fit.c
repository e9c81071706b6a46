/* Training a network on a data set: everything that is decided before and after the loop. */
#include "core/memory.h"
#include "data/dataset.h"
#include "train/loop.h"
#include "train/options.h"
#include "train/preprocessing.h"
#include "train/whole.h"

#include <math.h>

/* Makes a data set of all ranks' samples that have the truth which training will go by. */
static convae_status take_usable(convae_trainer *trainer, const convae_dataset *data,
                                 convae_dataset **usable)
{
    double labelled = (double)dataset_info(data).labelled;
    TRY(ranks_sum(&trainer->ranks, &labelled, 1));
    convae_dataset *matched, *whole = nullptr;
    TRY(objective_match_data(&trainer->objective, data, labelled > 0, &matched));
    convae_status status = whole_from_shares(&trainer->ranks, matched, &whole);
    if (status == CONVAE_OK)
        status = objective_select_usable(&trainer->objective, whole, usable);
    convae_dataset_free(whole);
    convae_dataset_free(matched);
    return status;
}

static convae_status split_usable(convae_trainer *trainer, const convae_dataset *data,
                                  struct split *split)
{
    const struct objective *objective = &trainer->objective;
    convae_dataset *usable;
    TRY(take_usable(trainer, data, &usable));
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
    const double seconds = options_seconds(&run->trainer->options);
    double step_seconds;
    TRY(loop_time_step(run, seconds, &step_seconds));
    const double left = seconds - (clock_seconds() - run->start);
    struct ranks *ranks = &run->trainer->ranks;
    double steps = left / step_seconds / (double)ranks->count;
    TRY(ranks_sum(ranks, &steps, 1));
    run->recipe.steps = (uint64_t)fmax(1, steps);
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

static convae_status check_shares_suit(const convae_trainer *trainer, const convae_dataset *data)
{
    const convae_network *network = trainer->network;
    for (size_t i = 0; trainer->objective.truth == TRUTH_LABELS && i < network->layer_count; i++) {
        if (network->layers[i].kind->role == ROLE_BATCHNORM && !network->layers[i].frozen)
            return whole_check_mix(&trainer->ranks, data, objective_labels(&trainer->objective));
    }
    return CONVAE_OK;
}

static convae_status fit_split(convae_trainer *trainer, const struct split *split,
                               struct checkpoint *checkpoint, double start)
{
    TRY(check_shares_suit(trainer, split->training));
    enum look look;
    TRY(look_of_data(&trainer->ranks, trainer->network, split->training, &look));
    TRY(preprocessing_propose(&trainer->ranks, trainer->network, split->training));
    struct run run = {
        .trainer = trainer,
        .data = split,
        .recipe = recipe_choose(trainer, PURPOSE_FIT, dataset_info(split->training).samples, look),
        .checkpoint = checkpoint,
        .start = start,
    };
    TRY(check_targets_can_move(&run));
    TRY(routine_recall_steps(checkpoint, &run.recipe.steps));
    if (trainer->options.minutes > 0) {
        if (!checkpoint->resumes)
            TRY(turn_minutes_into_steps(&run));
        loop_log_steps(trainer->network->context, run.recipe.steps);
    }
    recipe_log(trainer, &run.recipe);
    return loop_run(&run);
}

static uint64_t count_updates(const convae_trainer *trainer)
{
    uint64_t updates = 0;
    for (size_t i = 0; i < trainer->network->array_count; i++)
        updates += trainer->optimizer.ages[i];
    return updates;
}

/* Weights mean nothing without their classes' names, so the two are kept or left out together. */
static convae_status name_and_fit(convae_trainer *trainer, const convae_dataset *data,
                                  const struct split *split, struct checkpoint *checkpoint,
                                  double start)
{
    convae_network *network = trainer->network;
    const bool had_names = network->class_names;
    const uint64_t updates = count_updates(trainer);
    if (trainer->objective.truth == TRUTH_LABELS)
        TRY(dataset_give_classes(data, network));
    const convae_status status = fit_split(trainer, split, checkpoint, start);
    if (status != CONVAE_OK && !had_names && count_updates(trainer) == updates) {
        memory_free(network->context, (void *)network->class_names);
        network->class_names = nullptr;
    }
    return status;
}

static convae_status fit(convae_trainer *trainer, const convae_dataset *data)
{
    const double start = clock_seconds();
    trainer_follow_freezing(trainer);
    if (network_trained_floats(trainer->network) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "there is nothing to train: the network's layers are frozen or lack weights");
    TRY(trainer_join_ranks(trainer));
    struct checkpoint checkpoint;
    TRY(checkpoint_open(&checkpoint, &trainer->ranks,
                        &(struct origin){"fit", 0, &trainer->options, data, trainer->network}));

    struct split split = {};
    convae_status status = split_usable(trainer, data, &split);
    if (status == CONVAE_OK)
        status = name_and_fit(trainer, data, &split, &checkpoint, start);
    split_release(&split);
    preprocessing_settle(trainer->network);
    if (status == CONVAE_OK || status == CONVAE_CANCELLED)
        TRY(trainer_follow_first_rank(trainer));
    return status;
}

convae_status convae_trainer_fit(convae_trainer *trainer, const convae_dataset *data)
{
    REQUIRE(trainer);
    REQUIRE(data);
    return ranks_part(&trainer->ranks, fit(trainer, data));
}
