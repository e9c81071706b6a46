/* Running a batch, pooling it with the other ranks', and updating if its numbers are sound. */
#include "train/pass.h"

#include "train/curvature.h"
#include "train/divergence.h"

#include <math.h>
#include <string.h>

static void forget_gradients(convae_trainer *trainer)
{
    memset(trainer->gradients, 0, trainer->network->value_count * sizeof(float));
    trainer->has_gradients = false;
}

static bool moves_in_training(const convae_network *network, const struct array *array)
{
    return array_is_statistic(network, array) && !network->layers[array->layer].frozen;
}

/* Running statistics have no gradients, so their places carry them, weighted by the samples. */
static void send_statistics(const convae_trainer *trainer, float weight)
{
    const convae_network *network = trainer->network;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        const size_t floats = moves_in_training(network, array) ? array->floats : 0;
        for (size_t at = array->offset; at < array->offset + floats; at++)
            trainer->gradients[at] = weight * network->values[at];
    }
}

static void receive_statistics(const convae_trainer *trainer)
{
    convae_network *network = trainer->network;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (!moves_in_training(network, array))
            continue;
        float *mean = trainer->gradients + array->offset;
        memcpy(network->values + array->offset, mean, array->floats * sizeof *mean);
        memset(mean, 0, array->floats * sizeof *mean);
    }
    network->revision++;
}

/* One sum carries the gradients, the running statistics and the loss. */
static convae_status pool_with_ranks(convae_trainer *trainer, const struct pass *pass)
{
    const size_t count = trainer->network->value_count;
    send_statistics(trainer, (float)pass->own_samples / (float)pass->samples);
    trainer->gradients[count] = (float)trainer->loss;
    TRY(ranks_sum_floats(&trainer->ranks, trainer->gradients, count + 1));
    trainer->loss = trainer->gradients[count];
    receive_statistics(trainer);
    return CONVAE_OK;
}

static void find_gradients(convae_trainer *trainer, const struct computation *computation,
                           const struct pass *pass)
{
    if (pass->own_samples == 0) {
        forget_gradients(trainer);
        trainer->batches++;
        trainer->loss = 0;
        return;
    }
    plan_set_places(trainer->plans[0].plan, pass->places);
    trainer_run_plan(trainer, computation, &pass->hooks);
    plan_set_places(trainer->plans[0].plan, nullptr);
    trainer->loss = pass->loss_sum(pass->state) / (double)pass->samples;
}

convae_status pass_run(convae_trainer *trainer, const struct pass *pass, double *loss)
{
    const convae_context *context = trainer->network->context;
    trainer_copy_statistics(trainer, false);
    struct computation computation = computation_begin(context);
    find_gradients(trainer, &computation, pass);
    convae_status status = CONVAE_OK;
    if (trainer->ranks.count > 1) {
        computation_end(&computation);
        status = pool_with_ranks(trainer, pass);
        computation = computation_begin(context);
    }
    if (status == CONVAE_OK)
        status = divergence_check_step(trainer, &computation);
    trainer->has_gradients = status == CONVAE_OK;
    const double update_seconds = trainer->has_gradients && pass->updates
                                      ? trainer_update(trainer, &computation, pass->rate)
                                      : 0;
    computation_end(&computation);
    if (pass->own_samples > 0)
        plan_report(trainer->plans[0].plan, update_seconds);

    if (status != CONVAE_OK) {
        trainer_copy_statistics(trainer, true);
        forget_gradients(trainer);
    } else if (loss) {
        *loss = trainer->loss;
    }
    return status;
}

convae_status pass_run_batch(convae_trainer *trainer, struct batch *batch, double *loss)
{
    struct judge *judge = &batch->judge;
    if (batch->updates)
        TRY(curvature_check(trainer));
    judge->objective = &trainer->objective;
    const struct plan_request request = loss_request(judge, PLAN_TRAIN);
    TRY(trainer_take_plan(trainer, &request));
    judge->verdicts = trainer->plans[0].verdicts;
    const struct pass pass = {
        .hooks = {batch->load, batch->load_state, loss_judge, judge},
        .loss_sum = loss_total,
        .state = judge,
        .own_samples = judge->samples,
        .samples = judge->samples + judge->samples_elsewhere,
        .places = batch->places,
        .updates = batch->updates,
        .rate = batch->rate,
    };
    return pass_run(trainer, &pass, loss);
}
