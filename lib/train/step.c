/* The calls for a training loop that the caller writes. */
#include "core/floats.h"
#include "core/memory.h"
#include "net/boundary.h"
#include "tensor/tensor.h"
#include "train/curvature.h"
#include "train/divergence.h"
#include "train/pass.h"
#include "train/recipe.h"

#include <float.h>
#include <math.h>

/* A saturating layer would hide an infinity from the loss, but not from the weights. */
static convae_status check_values(const convae_tensor *tensor, const char *what)
{
    const size_t values = shape_values(tensor->shape);
    for (size_t sample = 0; sample < tensor->samples; sample++) {
        if (!floats_are_finite(tensor->values + sample * values, values))
            return FAIL(CONVAE_ERROR_ARGUMENT, "%s %zu (from 0) holds NaN or infinity", what,
                        sample);
    }
    return CONVAE_OK;
}

static convae_status check_inputs(const convae_trainer *trainer, const convae_tensor *inputs)
{
    if (inputs->samples == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a batch needs at least one sample");
    TRY(tensor_check(inputs, "inputs", inputs->samples, trainer->network->input));
    return check_values(inputs, "sample");
}

static convae_status set_truth(struct objective *objective, size_t samples, const int32_t *labels,
                               const convae_tensor *targets)
{
    if (labels && targets)
        return FAIL(CONVAE_ERROR_ARGUMENT, "give labels or targets, not both");
    if (targets) {
        TRY(tensor_check(targets, "targets", samples, objective->shape));
        TRY(check_values(targets, "the target of sample"));
        return objective_set_truth(objective, TRUTH_TARGETS);
    }
    TRY(objective_set_truth(objective, labels ? TRUTH_LABELS : TRUTH_INPUTS));
    for (size_t sample = 0; labels && sample < samples; sample++)
        TRY(objective_check_label(objective, sample, labels[sample]));
    return CONVAE_OK;
}

/* The default suits the size of the first batch, and then stays. */
static double current_rate(convae_trainer *trainer, size_t samples)
{
    if (!isnan(trainer->options.learning_rate))
        return trainer->options.learning_rate;
    if (trainer->default_rate == 0)
        trainer->default_rate = recipe_steady_rate(trainer, samples);
    return trainer->default_rate;
}

/* The ranks' batches follow each other in one of `total` samples. `places` is for memory_free. */
static convae_status place_among_ranks(convae_trainer *trainer, size_t samples, size_t *total,
                                       uint32_t **places)
{
    struct ranks *ranks = &trainer->ranks;
    if (!trainer->has_joined)
        TRY(trainer_join_ranks(trainer));
    double *counts;
    TRY(ranks_gather(ranks, &(double){(double)samples}, 1, &counts));
    size_t first = 0;
    *total = 0;
    for (size_t rank = 0; rank < ranks->count; rank++) {
        first = rank == ranks->own ? *total : first;
        *total += (size_t)counts[rank];
    }
    memory_free(ranks->context, counts);
    *places = memory_new_raw(ranks->context, samples, sizeof **places);
    for (size_t i = 0; *places && i < samples; i++)
        (*places)[i] = (uint32_t)(first + i);
    return *places ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status run_tensors(convae_trainer *trainer, const convae_tensor *inputs,
                                 const int32_t *labels, const convae_tensor *targets, bool updates,
                                 double *loss)
{
    TRY(check_inputs(trainer, inputs));
    TRY(set_truth(&trainer->objective, inputs->samples, labels, targets));
    size_t total = inputs->samples;
    uint32_t *places = nullptr;
    if (trainer->ranks.count > 1)
        TRY(place_among_ranks(trainer, inputs->samples, &total, &places));
    struct tensor_loader loader = {trainer->network, inputs->values};
    struct batch batch = {
        .load = tensor_load,
        .load_state = &loader,
        .judge = {.samples = inputs->samples,
                  .labels = labels,
                  .targets = targets ? targets->values : nullptr,
                  .samples_elsewhere = total - inputs->samples},
        .places = places,
        .updates = updates,
        .rate = current_rate(trainer, total),
    };
    const convae_status status = pass_run_batch(trainer, &batch, loss);
    memory_free(trainer->network->context, places);
    return status;
}

convae_status convae_trainer_step(convae_trainer *trainer, const convae_tensor *inputs,
                                  const int32_t *labels, const convae_tensor *targets, double *loss)
{
    REQUIRE(trainer);
    REQUIRE(inputs);
    return ranks_part(&trainer->ranks, run_tensors(trainer, inputs, labels, targets, true, loss));
}

convae_status convae_trainer_compute_gradients(convae_trainer *trainer, const convae_tensor *inputs,
                                               const int32_t *labels, const convae_tensor *targets,
                                               double *loss)
{
    REQUIRE(trainer);
    REQUIRE(inputs);
    return ranks_part(&trainer->ranks, run_tensors(trainer, inputs, labels, targets, false, loss));
}

convae_status convae_trainer_forward(convae_trainer *trainer, const convae_tensor *inputs,
                                     convae_tensor *outputs)
{
    REQUIRE(trainer);
    REQUIRE(inputs);
    REQUIRE(outputs);
    const convae_network *network = trainer->network;
    TRY(ranks_refuse(&trainer->options, "a loss of your own"));
    TRY(check_inputs(trainer, inputs));
    TRY(tensor_check(outputs, "outputs", inputs->samples, trainer->objective.shape));
    const struct plan_request request = {.mode = PLAN_TRAIN_APART,
                                         .samples = inputs->samples,
                                         .last_layer = (int)network->layer_count - 1,
                                         .target_layer = LAYER_NONE};
    TRY(trainer_take_plan(trainer, &request));

    struct tensor_loader loader = {network, inputs->values};
    struct tensor_storer storer = {trainer->objective.shape, outputs->values};
    const struct plan_hooks hooks = {tensor_load, &loader, tensor_store, &storer};
    trainer_copy_statistics(trainer, false);
    const struct computation computation = computation_begin(network->context);
    trainer_run_plan(trainer, &computation, &hooks);
    computation_end(&computation);
    const convae_status status = divergence_check_statistics(trainer);
    if (status != CONVAE_OK)
        trainer_copy_statistics(trainer, true);
    trainer->awaits_backward = status == CONVAE_OK;
    trainer->forward_revision = network->revision;
    return status;
}

/* A `judge` hook that takes the gradients from a tensor, which a tensor_storer describes. */
static void supply_gradients(void *state, const struct slice *slice,
                             [[maybe_unused]] const float *outputs,
                             [[maybe_unused]] const float *targets, float *gradients)
{
    const struct tensor_storer *given = state;
    to_channels_last(slice->kernels, given->shape, slice->count,
                     given->values + slice->first * shape_values(given->shape), gradients);
}

convae_status convae_trainer_backward(convae_trainer *trainer,
                                      const convae_tensor *output_gradients)
{
    REQUIRE(trainer);
    REQUIRE(output_gradients);
    trainer_follow_freezing(trainer);
    if (!trainer->awaits_backward || trainer->forward_revision != trainer->network->revision)
        return FAIL(CONVAE_ERROR_STATE, "convae_trainer_backward must follow "
                                        "convae_trainer_forward, once, on an unchanged network");
    const struct kept_plan *kept = &trainer->plans[0];
    struct tensor_storer given = {trainer->objective.shape, output_gradients->values};
    TRY(tensor_check(output_gradients, "output gradients", kept->request.samples, given.shape));
    TRY(check_finite("the output gradients", given.values,
                     kept->request.samples * shape_values(given.shape)));

    const struct plan_hooks hooks = {.judge = supply_gradients, .judge_state = &given};
    const struct computation computation = computation_begin(trainer->network->context);
    plan_run_backward(kept->plan, &computation, &hooks, trainer->gradients);
    computation_end(&computation);
    plan_report(kept->plan, 0);
    trainer->awaits_backward = false;
    trainer->has_gradients = true;
    trainer->loss = INFINITY;
    return CONVAE_OK;
}

convae_status convae_trainer_update(convae_trainer *trainer)
{
    REQUIRE(trainer);
    if (!trainer->has_gradients)
        return FAIL(CONVAE_ERROR_STATE, "there are no gradients to update the weights by");
    TRY(curvature_check(trainer));
    const double rate = current_rate(trainer, trainer->plans[0].request.samples);
    trainer_follow_freezing(trainer);
    const struct computation computation = computation_begin(trainer->network->context);
    const convae_status status = divergence_check_gradients(trainer, &computation);
    if (status == CONVAE_OK)
        trainer_update(trainer, &computation, rate);
    computation_end(&computation);
    return status;
}

convae_status convae_trainer_set_learning_rate(convae_trainer *trainer, double rate)
{
    REQUIRE(trainer);
    if (!(rate >= 0 && rate < FLT_MAX))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the learning rate cannot be %g", rate);
    trainer->options.learning_rate = rate;
    return CONVAE_OK;
}

static convae_status find_gradient(const convae_trainer *trainer, const char *name, size_t count,
                                   const struct array **array)
{
    TRY(network_find_array(trainer->network, name, count, array));
    if (!(*array)->trainable)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s is not trained, so it has no gradient", name);
    return CONVAE_OK;
}

convae_status convae_trainer_get_gradient(const convae_trainer *trainer, const char *name,
                                          float *values, size_t count)
{
    REQUIRE(trainer);
    REQUIRE(name);
    REQUIRE(values);
    const struct array *array;
    TRY(find_gradient(trainer, name, count, &array));
    array_export(array, trainer->gradients, values);
    return CONVAE_OK;
}

convae_status convae_trainer_set_gradient(convae_trainer *trainer, const char *name,
                                          const float *values, size_t count)
{
    REQUIRE(trainer);
    REQUIRE(name);
    REQUIRE(values);
    const struct array *array;
    TRY(find_gradient(trainer, name, count, &array));
    TRY(check_finite("the given gradients", values, count));
    network_import_array(trainer->network, array, values, trainer->gradients);
    trainer->has_gradients = true;
    return CONVAE_OK;
}

convae_status convae_trainer_estimate_curvature(convae_trainer *trainer,
                                                const convae_tensor *inputs)
{
    REQUIRE(trainer);
    REQUIRE(inputs);
    if (trainer->options.optimizer != CONVAE_OPTIMIZER_SDLM)
        return FAIL(CONVAE_ERROR_STATE, "only the optimizer sdlm uses curvature");
    TRY(check_inputs(trainer, inputs));
    struct tensor_loader loader = {trainer->network, inputs->values};
    return curvature_estimate(trainer,
                              &(struct sample_source){inputs->samples, tensor_load, &loader, 0},
                              inputs->samples);
}

convae_status convae_trainer_get_curvature(const convae_trainer *trainer, const char *name,
                                           float *values, size_t count)
{
    REQUIRE(trainer);
    REQUIRE(name);
    REQUIRE(values);
    const struct array *array;
    TRY(find_gradient(trainer, name, count, &array));
    if (!trainer->curvatures)
        return FAIL(CONVAE_ERROR_STATE, "no curvature has been estimated");
    array_export(array, trainer->curvatures, values);
    return CONVAE_OK;
}
