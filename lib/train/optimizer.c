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
    struct span *last = nullptr;
    optimizer->span_count = optimizer->floats = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (!is_trained(network, array))
            continue;
        const bool decays = array->decays && optimizer->weight_decay > 0;
        if (!last || last->decays != decays || last->first + last->floats != array->offset ||
            optimizer->ages[last->array] != optimizer->ages[i]) {
            last = &optimizer->spans[optimizer->span_count++];
            *last = (struct span){.first = array->offset, .decays = decays, .array = i};
        }
        last->floats += array->floats;
        optimizer->floats += array->floats;
    }
}

struct update {
    const struct optimizer *optimizer;
    update_kernel *kernel;
    struct update_arrays arrays;
    struct update_rule rule;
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

/* `lines` counts cache lines through the spans, laid end to end. */
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is team_task's.
static void update_lines(const void *state, struct range lines, [[maybe_unused]] float *scratch)
{
    const struct update *update = state;
    size_t passed = 0;
    for (size_t i = 0; i < update->optimizer->span_count; i++) {
        const struct span *span = &update->optimizer->spans[i];
        const size_t first = size_max(lines.first * LINE_FLOATS, passed);
        const size_t end = size_min(lines.end * LINE_FLOATS, passed + span->floats);
        if (first < end)
            update->kernel(update->arrays, rule_for(update, span), span->first + first - passed,
                           span->first + end - passed);
        passed += span->floats;
    }
}

void optimizer_update(struct optimizer *optimizer, const struct computation *computation,
                      const float *gradients, double rate)
{
    convae_network *network = optimizer->network;
    const struct team team = {.kernels = kernels_for(network->context), .pool = computation->pool};
    const bool adam = optimizer->kind == CONVAE_OPTIMIZER_ADAMW;
    for (size_t i = 0; i < network->array_count; i++)
        optimizer->ages[i] += is_trained(network, &network->arrays[i]);
    const struct update update = {
        .optimizer = optimizer,
        .kernel = adam ? team.kernels->update->adamw : team.kernels->update->sgd,
        .arrays = {network->values, gradients, optimizer->means, optimizer->squares,
                   optimizer->scales},
        .rule = {.rate = (float)rate,
                 .decay = (float)optimizer->weight_decay,
                 .momentum = (float)optimizer->momentum,
                 .memory = (float)ADAM_MEMORY},
    };
    const size_t lines = optimizer->floats / LINE_FLOATS;
    const double cycles_per_line = adam ? 16 : 5;
    if (lines > 0)
        team_run(&team, lines, (double)lines * cycles_per_line, update_lines, &update);
    network->revision++;
    /* The weights now suit the preprocessing that they were trained under, chosen or not. */
    network->preprocessing_is_set = true;
}
