/* Spreading one pass of an update kernel over the arrays that are being trained. */
#include "train/optimizer.h"

#include "core/memory.h"
#include "kernels/update.h"

#include <math.h>

/* Adam's beta 2. */
constexpr double ADAM_MEMORY = 0.999;

convae_status optimizer_init(struct optimizer *optimizer, convae_network *network,
                             const convae_train_options *options)
{
    *optimizer = (struct optimizer){
        .network = network,
        .kind = (convae_optimizer)options->optimizer,
        .momentum = options->momentum,
        .weight_decay = options->weight_decay,
    };
    const bool adam = optimizer->kind == CONVAE_OPTIMIZER_ADAMW;
    const size_t moments = adam ? 2 : optimizer->momentum > 0;
    if (moments > 0) {
        optimizer->means =
            memory_new(network->context, network->value_count, moments * sizeof(float));
        if (!optimizer->means)
            return CONVAE_ERROR_MEMORY;
        optimizer->squares = adam ? optimizer->means + network->value_count : nullptr;
    }
    optimizer->spans = memory_new(network->context, network->array_count, sizeof(struct span));
    optimizer->ages = memory_new(network->context, network->array_count, sizeof(uint64_t));
    if (!optimizer->spans || !optimizer->ages)
        return CONVAE_ERROR_MEMORY;
    optimizer_find_spans(optimizer);
    return CONVAE_OK;
}

void optimizer_release(struct optimizer *optimizer)
{
    memory_free(optimizer->network->context, optimizer->means);
    memory_free(optimizer->network->context, optimizer->ages);
    memory_free(optimizer->network->context, optimizer->spans);
}

static bool is_trained(const convae_network *network, const struct array *array)
{
    return array->trainable && !network->layers[array->layer].frozen;
}

void optimizer_find_spans(struct optimizer *optimizer)
{
    const convae_network *network = optimizer->network;
    optimizer->span_count = optimizer->floats = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (!is_trained(network, array))
            continue;
        optimizer->spans[optimizer->span_count++] = (struct span){
            .first = array->offset, .floats = array->floats, .decays = array->decays, .array = i};
        optimizer->floats += array->floats;
    }
}

struct update {
    const struct optimizer *optimizer;
    update_kernel *kernel;
    struct update_arrays arrays;
    struct update_rule rule;
    size_t parts;
};

static struct update_rule rule_for(const struct update *update, const struct span *span)
{
    const struct optimizer *optimizer = update->optimizer;
    struct update_rule rule = update->rule;
    rule.decay = span->decays ? rule.decay : 0;
    if (optimizer->kind == CONVAE_OPTIMIZER_ADAMW) {
        const double age = (double)optimizer->ages[span->array];
        rule.unbias_mean = (float)(1 / (1 - pow(optimizer->momentum, age)));
        rule.unbias_square = (float)(1 / (1 - pow(ADAM_MEMORY, age)));
    }
    return rule;
}

/* A thread takes the same part of every array: the one whose gradient it has just written. */
static void update_part(void *state, size_t part, [[maybe_unused]] size_t worker)
{
    const struct update *update = state;
    for (size_t i = 0; i < update->optimizer->span_count; i++) {
        const struct span *span = &update->optimizer->spans[i];
        const struct range lines = range_part(span->floats / LINE_FLOATS, update->parts, part);
        if (range_length(lines) > 0)
            update->kernel(update->arrays, rule_for(update, span),
                           span->first + lines.first * LINE_FLOATS,
                           span->first + lines.end * LINE_FLOATS);
    }
}

void optimizer_update(struct optimizer *optimizer, const struct computation *computation,
                      const float *gradients, double rate)
{
    convae_network *network = optimizer->network;
    const struct update_kernels *kernels = kernels_for(network->context)->update;
    const bool adam = optimizer->kind == CONVAE_OPTIMIZER_ADAMW;
    for (size_t i = 0; i < network->array_count; i++)
        optimizer->ages[i] += is_trained(network, &network->arrays[i]);
    const double cycles = (adam ? 1 : 0.3) * (double)optimizer->floats;
    const size_t threads = computation->pool ? network->context->options.threads : 1;
    struct update update = {
        .optimizer = optimizer,
        .kernel = adam ? kernels->adamw : kernels->sgd,
        .arrays = {network->values, gradients, optimizer->means, optimizer->squares,
                   optimizer->scales},
        .rule = {.rate = (float)rate,
                 .decay = (float)optimizer->weight_decay,
                 .momentum = (float)optimizer->momentum,
                 .memory = (float)ADAM_MEMORY},
        .parts = team_task_count(threads, cycles),
    };
    pool_run(computation->pool, update.parts, update_part, &update);
    network->revision++;
    /* The weights now suit the preprocessing that they were trained under, chosen or not. */
    network->preprocessing_is_set = true;
}
