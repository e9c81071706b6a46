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
    optimizer->ages = memory_new(network->context, network->array_count, sizeof(uint64_t));
    return optimizer->ages ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

void optimizer_release(struct optimizer *optimizer)
{
    memory_free(optimizer->network->context, optimizer->means);
    memory_free(optimizer->network->context, optimizer->ages);
}

struct update {
    const struct optimizer *optimizer;
    update_kernel *kernel;
    struct update_arrays arrays;
    struct update_rule rule;
    size_t parts;
};

static struct update_rule rule_for(const struct update *update, size_t array)
{
    const struct optimizer *optimizer = update->optimizer;
    struct update_rule rule = update->rule;
    rule.decay = optimizer->network->arrays[array].decays ? rule.decay : 0;
    if (optimizer->kind == CONVAE_OPTIMIZER_ADAMW) {
        const double age = (double)optimizer->ages[array];
        rule.unbias_mean = (float)(1 / (1 - pow(optimizer->momentum, age)));
        rule.unbias_square = (float)(1 / (1 - pow(ADAM_MEMORY, age)));
    }
    return rule;
}

size_t optimizer_parts(const struct optimizer *optimizer, const struct computation *computation)
{
    const convae_network *network = optimizer->network;
    const double cycles = (optimizer->kind == CONVAE_OPTIMIZER_ADAMW ? 1 : 0.3) *
                          (double)network_trained_floats(network);
    return team_task_count(computation->pool ? network->context->options.threads : 1, cycles);
}

struct range optimizer_part(const convae_network *network, size_t array, size_t parts, size_t part)
{
    const struct array *own = &network->arrays[array];
    const size_t lines = network_trains(network, own) ? own->floats / LINE_FLOATS : 0;
    const struct range taken = range_part(lines, parts, part);
    return (struct range){own->offset + taken.first * LINE_FLOATS,
                          own->offset + taken.end * LINE_FLOATS};
}

/* A thread takes the same part of every array: the one whose gradient it has just written. */
static void update_part(void *state, size_t part, [[maybe_unused]] size_t worker)
{
    const struct update *update = state;
    const convae_network *network = update->optimizer->network;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct range floats = optimizer_part(network, i, update->parts, part);
        if (range_length(floats) > 0)
            update->kernel(update->arrays, rule_for(update, i), floats.first, floats.end);
    }
}

void optimizer_update(struct optimizer *optimizer, const struct computation *computation,
                      const float *gradients, double rate)
{
    convae_network *network = optimizer->network;
    const struct update_kernels *kernels = kernels_for(network->context)->update;
    const bool adam = optimizer->kind == CONVAE_OPTIMIZER_ADAMW;
    for (size_t i = 0; i < network->array_count; i++)
        optimizer->ages[i] += network_trains(network, &network->arrays[i]);
    struct update update = {
        .optimizer = optimizer,
        .kernel = adam ? kernels->adamw : kernels->sgd,
        .arrays = {network->values, gradients, optimizer->means, optimizer->squares,
                   optimizer->scales},
        .rule = {.rate = (float)rate,
                 .decay = (float)optimizer->weight_decay,
                 .momentum = (float)optimizer->momentum,
                 .memory = (float)ADAM_MEMORY},
        .parts = optimizer_parts(optimizer, computation),
    };
    pool_run(computation->pool, update.parts, update_part, &update);
    network->revision++;
    /* The weights now suit the preprocessing that they were trained under, chosen or not. */
    network->preprocessing_is_set = true;
}
