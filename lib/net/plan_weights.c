/* Weights on their way into a plan's forms, and gradients on their way out. */
#include "kernels/layout.h"
#include "net/schedule.h"
#include "ops/elementwise.h"

#include <math.h>
#include <string.h>

/* Writes plain weights, and a bias after them, that also do the batchnorm's work. */
static void fold_batchnorm(const convae_network *network, const struct node *node, float *folded)
{
    const struct layer *layer = node->layer;
    const size_t taps = convolution_taps(&layer->convolution);
    const size_t stride = convolution_weight_stride(&layer->convolution);
    const size_t maps = layer->output.channels;
    const float *weights = network->values + layer->arrays[ARRAY_WEIGHT]->offset;
    const struct array *own_bias = layer->arrays[ARRAY_BIAS];
    const float epsilon = node->batchnorm->options.epsilon;
    const float *norm[ARRAY_SLOTS];
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++)
        norm[slot] = network->values + node->batchnorm->arrays[slot]->offset;

    float *scales = folded + layer->arrays[ARRAY_WEIGHT]->floats;
    for (size_t map = 0; map < maps; map++)
        scales[map] = norm[ARRAY_WEIGHT][map] / sqrtf(norm[ARRAY_RUNNING_VARIANCE][map] + epsilon);
    for (size_t tap = 0; tap < taps; tap++) {
        for (size_t map = 0; map < maps; map++)
            folded[tap * stride + map] = weights[tap * stride + map] * scales[map];
    }
    float *bias = scales;
    for (size_t map = 0; map < maps; map++) {
        const float own = own_bias ? network->values[own_bias->offset + map] : 0;
        bias[map] = (own - norm[ARRAY_RUNNING_MEAN][map]) * scales[map] + norm[ARRAY_BIAS][map];
    }
}

void plan_prepare_weights(struct plan *plan, const struct team *team)
{
    const convae_network *network = plan->network;
    if (plan->is_prepared && plan->prepared_revision == network->revision)
        return;
    for (size_t i = 0; i < plan->prepared_count; i++) {
        const struct prepared *prepared = &plan->prepared[i];
        const struct layer *layer = prepared->node->layer;
        const float *plain = prepared->plain
                                 ? plan->workspace.values + prepared->plain->offset
                                 : network->values + layer->arrays[ARRAY_WEIGHT]->offset;
        float *formed = plan->workspace.values + prepared->offset;
        if (prepared->form.kind != FORM_PLAIN)
            form_prepare(team, &layer->convolution, prepared->form, plain, formed);
        else if (prepared->squared)
            elementwise_square(team, plain, layer->arrays[ARRAY_WEIGHT]->floats, formed);
        else
            fold_batchnorm(network, prepared->node, formed);
    }

    plan->is_prepared = true;
    plan->prepared_revision = network->revision;
}

struct summation {
    const struct layout_kernels *kernels;
    const struct partial *partial;
    const float *copies;
    float *sum;
    bool adds;
};

/* Always in the order of the copies, whichever threads made them. */
static void sum_lines(const void *state, struct range lines, [[maybe_unused]] float *scratch)
{
    const struct summation *job = state;
    const struct range floats = values_of_lines(lines, job->partial->floats);
    for (size_t at = floats.first; at < floats.end; at += CACHED_FLOATS) {
        const size_t count = size_min(CACHED_FLOATS, floats.end - at);
        for (size_t copy = job->sum == job->copies; copy < job->partial->copies; copy++) {
            const float *from = job->copies + copy * job->partial->floats + at;
            if (copy == 0 && !job->adds)
                memcpy(job->sum + at, from, count * sizeof *from);
            else
                job->kernels->add(from, count, job->sum + at);
        }
    }
}

static void sum_partial(const struct plan *plan, const struct team *team,
                        const struct partial *partial, float *gradient)
{
    const bool adds = partial->adds;
    float *copies = plan->workspace.values + partial->offset;
    const bool plain = partial->form.kind == FORM_PLAIN;
    const struct summation job = {team->kernels->layout, partial, copies, plain ? gradient : copies,
                                  adds};
    if (plain || partial->copies > 1)
        team_run(team, partial->floats / LINE_FLOATS,
                 FAR_CYCLES * (double)(partial->floats * partial->copies), sum_lines, &job);
    if (plain)
        return;
    if (!adds) {
        form_fold(team, partial->convolution, partial->form, copies, gradient);
        return;
    }
    float *spare = plan->workspace.values + plan->workspace.spare;
    memset(spare, 0, partial->array->floats * sizeof *spare);
    form_fold(team, partial->convolution, partial->form, copies, spare);
    elementwise_add(team, gradient, spare, partial->array->floats,
                    (struct activation){ACTIVATION_NONE, 0}, gradient);
}

static void apply_table(const float *mask, size_t count, float *gradient)
{
    for (size_t i = 0; i < count; i++)
        gradient[i] *= mask[i];
}

void plan_sum_gradients(const struct plan *plan, const struct team *team, float *gradients)
{
    const struct partial *end = plan->partials + plan->partial_count;
    for (const struct partial *partial = plan->partials; partial < end; partial++) {
        if (!partial->in_place)
            sum_partial(plan, team, partial, gradients + partial->array->offset);
    }
    for (const struct partial *partial = plan->partials; partial < end; partial++) {
        const struct array *array = partial->array;
        const struct layer *owner = &plan->network->layers[array->layer];
        if (owner->mask && array == owner->arrays[ARRAY_WEIGHT])
            apply_table(owner->mask, array->floats, gradients + array->offset);
    }
}
