/* Running a network on any number of samples. */
#include "net/predict.h"

#include "net/boundary.h"
#include "net/plan_cache.h"
#include "net/schedule.h"
#include "tensor/tensor.h"

#include <math.h>

enum {
    /* Larger batches gain no speed, and would only take more memory. */
    MOST_SAMPLES = 256,
    MOST_LAYER_FLOATS = 1 << 24,
};

static size_t batch_for(const convae_network *network, const struct plan_request *request)
{
    size_t widest = 0;
    for (int layer = LAYER_INPUT; request->samples > 1 && layer <= request->last_layer; layer++)
        widest = size_max(widest, shape_values(network_shape(network, layer)));
    const size_t most = size_clamp(MOST_LAYER_FLOATS / size_max(widest, 1), 1, MOST_SAMPLES);
    return size_min(request->samples, most);
}

/* The caller has no say in the batch, so one that is past a limit is halved until it fits. */
static convae_status take_plan(const convae_network *network, struct plan_request *batch,
                               struct plan **plan)
{
    char message[MESSAGE_BYTES];
    error_save(message);
    convae_status status;
    while ((status = plan_cache_take(network, batch, plan)) == CONVAE_ERROR_LIMIT &&
           batch->samples > 1)
        batch->samples = divide_up(batch->samples, 2);
    if (status == CONVAE_OK)
        error_restore(message);
    return status;
}

convae_status network_run(const convae_network *network, const struct plan_request *request,
                          const struct plan_hooks *hooks)
{
    struct plan_request batch = *request;
    struct plan *plan;
    if (request->samples == 0)
        return CONVAE_OK;
    batch.samples = batch_for(network, request);
    TRY(take_plan(network, &batch, &plan));
    const struct computation computation = computation_begin(network->context);
    for (size_t first = 0; first < request->samples; first += batch.samples)
        plan_predict(plan, &computation, hooks, first,
                     size_min(batch.samples, request->samples - first));
    computation_end(&computation);
    plan_report(plan, 0);
    plan_cache_return(network, plan);
    return CONVAE_OK;
}

static struct plan_request request_for(const struct sample_source *source, int last_layer)
{
    return (struct plan_request){PLAN_PREDICT, source->samples, last_layer, LAYER_NONE,
                                 source->scratch};
}

convae_status network_predict(const convae_network *network, const struct sample_source *source,
                              const char *layer, convae_tensor *outputs)
{
    int last_layer;
    TRY(network_find_layer(network, layer, &last_layer));
    struct tensor_storer storer = {network_shape(network, last_layer), outputs->values};
    TRY(tensor_check(outputs, "outputs", source->samples, storer.shape));
    const struct plan_request request = request_for(source, last_layer);
    return network_run(network, &request,
                       &(struct plan_hooks){source->load, source->state, tensor_store, &storer});
}

static const struct layer_kind *last_kind(const convae_network *network)
{
    return network->layers[network->layer_count - 1].kind;
}

static bool ends_in_distances(const convae_network *network)
{
    return last_kind(network)->role == ROLE_RBF;
}

int32_t network_best_class(const convae_network *network, const float *outputs)
{
    const size_t classes = network_classes(network);
    const float sign = ends_in_distances(network) ? -1 : 1;
    size_t best = 0;
    for (size_t index = 1; index < classes; index++) {
        if (sign * outputs[index] > sign * outputs[best])
            best = index;
    }
    return (int32_t)best;
}

/* Distances are minus the logarithms of likelihoods, so they compete as a softmax's inputs do. */
float network_probability(const convae_network *network, const float *outputs, size_t chosen)
{
    if (!ends_in_distances(network) && !(last_kind(network)->traits & GIVES_LOGITS))
        return outputs[chosen];
    const size_t classes = network_classes(network);
    const float sign = ends_in_distances(network) ? -1 : 1;
    float total = 0;
    for (size_t index = 0; index < classes; index++)
        total += expf(sign * (outputs[index] - outputs[chosen]));
    return 1 / total;
}

float network_gap(const convae_network *network, int layer, const float *outputs, int32_t best)
{
    const size_t classes = network_classes(network);
    const bool are_logits =
        layer + 1 < (int)network->layer_count || last_kind(network)->traits & GIVES_LOGITS;
    float gap = INFINITY;
    float total = 0;
    for (size_t index = 0; index < classes; index++) {
        const float behind = fabsf(outputs[index] - outputs[best]);
        if (index != (size_t)best && !(behind >= gap))
            gap = behind;
        if (are_logits)
            total += expf(-behind);
    }
    if (are_logits)
        gap = -expm1f(-gap) / total;
    /* Outputs that overflowed deserve no trust. */
    return isnan(gap) ? 0 : gap;
}

struct verdicts {
    const convae_network *network;
    struct answers answers;
};

/* NOLINTBEGIN(readability-non-const-parameter): the signature is the hook's. */
static void store_verdicts(void *state, const struct slice *slice, const float *outputs,
                           [[maybe_unused]] const float *targets, [[maybe_unused]] float *gradients)
{
    const convae_network *network = ((const struct verdicts *)state)->network;
    const struct answers answers = ((const struct verdicts *)state)->answers;
    for (size_t sample = slice->first; sample < slice->first + slice->count; sample++) {
        const int32_t best = network_best_class(network, outputs);
        answers.classes[sample] = best;
        if (answers.confidences)
            answers.confidences[sample] = network_probability(network, outputs, (size_t)best);
        if (answers.gaps)
            answers.gaps[sample] =
                network_gap(network, (int)network->layer_count - 1, outputs, best);
        outputs += network_classes(network);
    }
}
/* NOLINTEND(readability-non-const-parameter) */

convae_status network_classify(const convae_network *network, const struct sample_source *source,
                               struct answers answers)
{
    if (network_classes(network) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the network is no classifier: it must end in a softmax or an rbf of a vector");
    struct verdicts verdicts = {network, answers};
    const struct plan_request request = request_for(source, (int)network->layer_count - 1);
    return network_run(
        network, &request,
        &(struct plan_hooks){source->load, source->state, store_verdicts, &verdicts});
}

convae_status convae_network_predict(const convae_network *network, const convae_tensor *inputs,
                                     const char *layer, convae_tensor *outputs)
{
    REQUIRE(network);
    REQUIRE(inputs);
    REQUIRE(outputs);
    TRY(tensor_check(inputs, "inputs", inputs->samples, network->input));
    struct tensor_loader loader = {network, inputs->values};
    return network_predict(
        network, &(struct sample_source){inputs->samples, tensor_load, &loader, 0}, layer, outputs);
}

convae_status convae_network_classify(const convae_network *network, const convae_tensor *inputs,
                                      int32_t *classes, float *confidences)
{
    REQUIRE(network);
    REQUIRE(inputs);
    REQUIRE(classes);
    TRY(tensor_check(inputs, "inputs", inputs->samples, network->input));
    struct tensor_loader loader = {network, inputs->values};
    return network_classify(network,
                            &(struct sample_source){inputs->samples, tensor_load, &loader, 0},
                            (struct answers){classes, confidences, nullptr});
}
