/* The trainer handle, its plans, and the step that every way of training shares. */
#include "train/trainer.h"

#include "core/clock.h"
#include "core/memory.h"
#include "train/curvature.h"
#include "train/options.h"

#include <math.h>
#include <string.h>

#define DIVERGENCE_ADVICE "lower the learning rate, and check the data for huge values and NaN"

static bool is_statistic(const convae_network *network, const struct array *array)
{
    return !array->trainable && network->layers[array->layer].kind->role == ROLE_BATCHNORM;
}

static convae_status allocate_arrays(convae_trainer *trainer)
{
    const convae_network *network = trainer->network;
    trainer->gradients = memory_new(network->context, network->value_count, sizeof(float));
    if (!trainer->gradients)
        return CONVAE_ERROR_MEMORY;
    size_t floats = 0;
    for (size_t i = 0; i < network->array_count; i++)
        floats += is_statistic(network, &network->arrays[i]) ? network->arrays[i].floats : 0;
    if (floats == 0)
        return CONVAE_OK;
    trainer->statistics = memory_new(network->context, floats, sizeof(float));
    return trainer->statistics ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status start_optimizer(convae_trainer *trainer)
{
    convae_train_options options = trainer->options;
    if (options.optimizer == CONVAE_OPTIMIZER_MUON) {
        options.optimizer = CONVAE_OPTIMIZER_SGD;
        options.momentum = 0;
    }
    TRY(optimizer_init(&trainer->optimizer, trainer->network, &options));
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_MUON)
        TRY(muon_init(&trainer->muon, trainer->network, trainer->options.momentum));
    return CONVAE_OK;
}

convae_status trainer_new(convae_network *network, const convae_train_options *options,
                          convae_trainer **trainer)
{
    struct objective objective;
    TRY(objective_init(&objective, network, options->loss));
    if (options->label_smoothing > 0 && objective.loss != CONVAE_LOSS_CROSS_ENTROPY)
        return FAIL(CONVAE_ERROR_ARGUMENT, "label smoothing needs the loss cross-entropy");
    objective.smoothing = (float)options->label_smoothing;
    convae_trainer *made = memory_new(network->context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->network = network;
    made->options = *options;
    made->objective = objective;
    made->freeze_revision = network->freeze_revision;
    convae_status status = start_optimizer(made);
    if (status == CONVAE_OK)
        status = allocate_arrays(made);
    if (status == CONVAE_OK)
        *trainer = made;
    else
        convae_trainer_free(made);
    return status;
}

convae_status convae_trainer_new(convae_network *network, const convae_train_options *options,
                                 convae_trainer **trainer)
{
    REQUIRE(network);
    REQUIRE(trainer);
    convae_train_options read;
    TRY(options_read(&read, options));
    return trainer_new(network, &read, trainer);
}

static void drop_plan(convae_trainer *trainer, size_t index)
{
    struct kept_plan *kept = &trainer->plans[index];
    if (kept->plan)
        plan_free(kept->plan);
    memory_free(trainer->network->context, kept->verdicts);
    *kept = (struct kept_plan){};
}

void convae_trainer_free(convae_trainer *trainer)
{
    if (!trainer)
        return;
    const convae_context *context = trainer->network->context;
    drop_plan(trainer, 0);
    drop_plan(trainer, 1);
    optimizer_release(&trainer->optimizer);
    muon_release(&trainer->muon);
    memory_free(trainer->network->context, trainer->curvatures);
    memory_free(context, trainer->gradients);
    memory_free(context, trainer->statistics);
    memory_free(context, trainer);
}

void trainer_follow_freezing(convae_trainer *trainer)
{
    const convae_network *network = trainer->network;
    if (trainer->freeze_revision == network->freeze_revision)
        return;
    trainer->freeze_revision = network->freeze_revision;
    trainer->awaits_backward = false;
    drop_plan(trainer, 0);
    drop_plan(trainer, 1);
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (network->layers[array->layer].frozen)
            memset(trainer->gradients + array->offset, 0, array->floats * sizeof(float));
    }
}

static bool plan_serves(const struct kept_plan *kept, const struct plan_request *request)
{
    const struct plan_request *own = &kept->request;
    return kept->plan && own->mode == request->mode && own->samples == request->samples &&
           own->last_layer == request->last_layer && own->target_layer == request->target_layer &&
           own->hook_scratch >= request->hook_scratch;
}

/* One value has no variance, so batchnorm would erase it and nothing below would learn. */
static convae_status check_batchnorms(const convae_network *network, size_t samples)
{
    for (size_t i = 0; samples == 1 && i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind->role == ROLE_BATCHNORM && !layer->frozen &&
            shape_pixels(layer->input) == 1)
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "layer %zu (batchnorm) sees one value per channel in a batch of one: use "
                        "a larger batch, or freeze the layer",
                        i);
    }
    return CONVAE_OK;
}

static convae_status replace_older_plan(convae_trainer *trainer, const struct plan_request *request)
{
    struct kept_plan *kept = &trainer->plans[1];
    TRY(check_batchnorms(trainer->network, request->samples));
    drop_plan(trainer, 1);
    kept->request = *request;
    kept->verdicts =
        memory_new_raw(trainer->network->context, request->samples, sizeof *kept->verdicts);
    if (!kept->verdicts)
        return CONVAE_ERROR_MEMORY;
    return plan_new(trainer->network, request, &kept->plan);
}

convae_status trainer_take_plan(convae_trainer *trainer, const struct plan_request *request)
{
    trainer_follow_freezing(trainer);
    if (plan_serves(&trainer->plans[0], request))
        return CONVAE_OK;
    if (!plan_serves(&trainer->plans[1], request))
        TRY(replace_older_plan(trainer, request));
    const struct kept_plan older = trainer->plans[0];
    trainer->plans[0] = trainer->plans[1];
    trainer->plans[1] = older;
    return CONVAE_OK;
}

uint64_t trainer_seed(const convae_trainer *trainer, enum seed_use use)
{
    return random_derive(random_derive(trainer->options.seed, use), trainer->batches);
}

void trainer_copy_statistics(convae_trainer *trainer, bool back)
{
    const convae_network *network = trainer->network;
    float *saved = trainer->statistics;
    for (size_t i = 0; saved && i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (!is_statistic(network, array))
            continue;
        float *live = network->values + array->offset;
        memcpy(back ? live : saved, back ? saved : live, array->floats * sizeof(float));
        saved += array->floats;
    }
}

void trainer_run_plan(convae_trainer *trainer, const struct computation *computation,
                      const struct plan_hooks *hooks)
{
    plan_run(trainer->plans[0].plan, computation, hooks, trainer_seed(trainer, SEED_NOISE),
             trainer->gradients);
    trainer->batches++;
    trainer->awaits_backward = false;
    if (trainer->statistics)
        trainer->network->revision++;
}

double trainer_update(convae_trainer *trainer, const struct computation *computation, double rate)
{
    const bool timed = trainer->network->context->options.profile;
    const double start = timed ? clock_seconds() : 0;
    const float *steps = trainer->gradients;
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_MUON)
        steps = muon_find_steps(&trainer->muon, computation, trainer->gradients);
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM)
        rate = curvature_limit_rate(trainer, rate);
    optimizer_update(&trainer->optimizer, computation, steps, rate);
    return timed ? clock_seconds() - start : 0;
}

convae_status trainer_run_batch(convae_trainer *trainer, struct batch *batch, double *loss)
{
    if (batch->updates)
        TRY(curvature_check(trainer));
    batch->judge.objective = &trainer->objective;
    const struct plan_request request = loss_request(&batch->judge, PLAN_TRAIN);
    TRY(trainer_take_plan(trainer, &request));
    batch->judge.verdicts = trainer->plans[0].verdicts;
    const struct plan_hooks hooks = {batch->load, batch->load_state, loss_judge, &batch->judge};
    trainer_copy_statistics(trainer, false);

    const struct computation computation = computation_begin(trainer->network->context);
    trainer_run_plan(trainer, &computation, &hooks);
    const double mean = loss_mean(&batch->judge);
    trainer->has_gradients = isfinite(mean);
    trainer->loss = mean;
    const double update_seconds = trainer->has_gradients && batch->updates
                                      ? trainer_update(trainer, &computation, batch->rate)
                                      : 0;
    computation_end(&computation);
    plan_report(trainer->plans[0].plan, update_seconds);

    if (!trainer->has_gradients) {
        trainer_copy_statistics(trainer, true);
        memset(trainer->gradients, 0, trainer->network->value_count * sizeof(float));
        return FAIL(CONVAE_ERROR_DIVERGED,
                    "training diverged, as the loss of step %llu is %s: " DIVERGENCE_ADVICE,
                    (unsigned long long)trainer->batches, isnan(mean) ? "NaN" : "infinite");
    }
    if (loss)
        *loss = mean;
    return CONVAE_OK;
}

convae_status check_finite(const char *what, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return FAIL(CONVAE_ERROR_DIVERGED,
                        "training diverged, as %s are not finite: " DIVERGENCE_ADVICE, what);
    }
    return CONVAE_OK;
}
