/* The trainer handle, its plans, and the parts of a step. */
#include "train/trainer.h"

#include "core/clock.h"
#include "core/memory.h"
#include "net/plan_cache.h"
#include "train/curvature.h"
#include "train/digest.h"
#include "train/options.h"

#include <string.h>

static convae_status allocate_arrays(convae_trainer *trainer)
{
    const convae_network *network = trainer->network;
    trainer->gradients = memory_new(network->context, network->value_count + 1, sizeof(float));
    if (!trainer->gradients)
        return CONVAE_ERROR_MEMORY;
    size_t floats = 0;
    for (size_t i = 0; i < network->array_count; i++)
        floats += array_is_statistic(network, &network->arrays[i]) ? network->arrays[i].floats : 0;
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

static convae_status copy_checkpoint_path(convae_trainer *trainer)
{
    const char *path = trainer->options.checkpoint;
    if (!path)
        return CONVAE_OK;
    trainer->checkpoint = memory_copy(trainer->network->context, path, strlen(path));
    trainer->options.checkpoint = trainer->checkpoint;
    return trainer->checkpoint ? CONVAE_OK : CONVAE_ERROR_MEMORY;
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
    made->ranks = ranks_of(network->context, options);
    made->freeze_revision = network->freeze_revision;
    convae_status status = start_optimizer(made);
    if (status == CONVAE_OK)
        status = allocate_arrays(made);
    if (status == CONVAE_OK)
        status = copy_checkpoint_path(made);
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
    plan_free(kept->plan);
    memory_free(trainer->network->context, kept->verdicts);
    *kept = (struct kept_plan){};
}

static void drop_plans(convae_trainer *trainer)
{
    for (size_t i = 0; i < COUNT_OF(trainer->plans); i++)
        drop_plan(trainer, i);
}

void convae_trainer_free(convae_trainer *trainer)
{
    if (!trainer)
        return;
    const convae_context *context = trainer->network->context;
    drop_plans(trainer);
    optimizer_release(&trainer->optimizer);
    muon_release(&trainer->muon);
    memory_free(context, trainer->curvatures);
    memory_free(context, trainer->checkpoint);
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
    drop_plans(trainer);
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (network->layers[array->layer].frozen)
            memset(trainer->gradients + array->offset, 0, array->floats * sizeof(float));
    }
}

static bool serves(const struct kept_plan *kept, const struct plan_request *request)
{
    return kept->plan && plan_serves(kept->plan, request);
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

static convae_status replace_plan(convae_trainer *trainer, size_t index,
                                  const struct plan_request *request)
{
    struct kept_plan *kept = &trainer->plans[index];
    TRY(check_batchnorms(trainer->network, request->samples));
    drop_plan(trainer, index);
    kept->request = *request;
    kept->verdicts =
        memory_new_raw(trainer->network->context, request->samples, sizeof *kept->verdicts);
    if (!kept->verdicts)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory for a batch of %zu", request->samples);
    return plan_new(trainer->network, request, &kept->plan);
}

/*
 * An epoch has two sizes of batch: the full one and its last. A rank's portions have several, whose
 * plans are kept unless memory is capped.
 */
static size_t plans_kept(const convae_trainer *trainer)
{
    const bool is_capped = trainer->network->context->options.memory > 0;
    return trainer->ranks.count > 1 && !is_capped ? COUNT_OF(trainer->plans) : 2;
}

convae_status trainer_take_plan(convae_trainer *trainer, const struct plan_request *request)
{
    trainer_follow_freezing(trainer);
    size_t index = 0;
    while (index + 1 < plans_kept(trainer) && !serves(&trainer->plans[index], request))
        index++;
    if (!serves(&trainer->plans[index], request))
        TRY(replace_plan(trainer, index, request));
    const struct kept_plan taken = trainer->plans[index];
    memmove(trainer->plans + 1, trainer->plans, index * sizeof taken);
    trainer->plans[0] = taken;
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
        if (!array_is_statistic(network, array))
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

void trainer_keep(struct ledger *ledger, convae_trainer *trainer)
{
    const struct optimizer *optimizer = &trainer->optimizer;
    convae_network *network = trainer->network;
    ledger_enter(ledger, "trainer");
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM)
        curvature_keep(ledger, trainer);
    ledger_network(ledger, network);
    trainer->batches = ledger_count(ledger, "batches", trainer->batches, UINT64_MAX);
    ledger_counts(ledger, "ages", optimizer->ages, network->array_count, INT64_MAX);
    float *means = trainer->muon.means ? trainer->muon.means : optimizer->means;
    if (means)
        ledger_arrays(ledger, "means", network, means);
    if (optimizer->squares)
        ledger_arrays(ledger, "squares", network, optimizer->squares);
}

convae_status trainer_follow_first_rank(convae_trainer *trainer)
{
    convae_network *network = trainer->network;
    network->revision += trainer->ranks.count > 1;
    return ranks_follow_first(&trainer->ranks, network->values, network->value_count);
}

convae_status trainer_join_ranks(convae_trainer *trainer)
{
    struct ranks *ranks = &trainer->ranks;
    convae_network *network = trainer->network;
    if (ranks->count == 1)
        return CONVAE_OK;
    TRY(ranks_check_numbers(ranks));
    TRY(ranks_check_same(ranks, digest_options(&trainer->options), "their options for training"));
    TRY(ranks_check_same(ranks, digest_layers(network), "their networks' layers"));
    TRY(ranks_check_same(ranks, digest_inputs_and_classes(network),
                         "their networks' preprocessing or class names"));
    TRY(trainer_follow_first_rank(trainer));
    trainer->has_joined = true;
    return CONVAE_OK;
}
