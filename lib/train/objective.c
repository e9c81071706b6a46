/* Matching losses, networks and data, with a message for each pair that makes no sense. */
#include "train/objective.h"

#include "core/memory.h"
#include "data/feed.h"
#include "data/handle.h"
#include "layers/kinds.h"

static const char *const loss_names[] = {
    [CONVAE_LOSS_CROSS_ENTROPY] = "cross-entropy",
    [CONVAE_LOSS_MAP] = "map",
    [CONVAE_LOSS_MLE] = "mle",
    [CONVAE_LOSS_MSE] = "mse",
    [CONVAE_LOSS_L1] = "l1",
    [CONVAE_LOSS_BCE] = "bce",
};

static const struct layer *top_layer(const convae_network *network)
{
    return &network->layers[network->layer_count - 1];
}

static convae_loss default_loss(const struct layer *top)
{
    if (top->kind->role == ROLE_SOFTMAX)
        return CONVAE_LOSS_CROSS_ENTROPY;
    return top->kind->role == ROLE_RBF ? CONVAE_LOSS_MAP : CONVAE_LOSS_MSE;
}

/* The kind of last layer that `loss` needs and `top` is not, or NULL. */
static const char *missing_layer(convae_loss loss, const struct layer *top)
{
    const enum layer_role role = top->kind->role;
    if (loss == CONVAE_LOSS_CROSS_ENTROPY && role != ROLE_SOFTMAX)
        return "softmax";
    if ((loss == CONVAE_LOSS_MAP || loss == CONVAE_LOSS_MLE) && role != ROLE_RBF)
        return "rbf";
    if (loss == CONVAE_LOSS_BCE &&
        (role != ROLE_ACTIVATION || top->activation.function != ACTIVATION_SIGMOID))
        return "sigmoid";
    return nullptr;
}

convae_status objective_init(struct objective *objective, const convae_network *network,
                             uint32_t loss)
{
    if (loss >= COUNT_OF(loss_names))
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no loss number %u", loss);
    const struct layer *top = top_layer(network);
    const convae_loss chosen = loss == CONVAE_LOSS_DEFAULT ? default_loss(top) : (convae_loss)loss;
    const char *missing = missing_layer(chosen, top);
    if (missing)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the loss %s needs a network that ends in %s, not in %s",
                    loss_names[chosen], missing, top->kind->word);
    const bool reads_logits = chosen == CONVAE_LOSS_CROSS_ENTROPY || chosen == CONVAE_LOSS_BCE;
    *objective = (struct objective){
        .network = network,
        .loss = chosen,
        .loss_follows_truth = loss == CONVAE_LOSS_DEFAULT && top->kind == &logits_kind,
        .last_layer = (int)network->layer_count - (reads_logits ? 2 : 1),
        .input_layer = LAYER_INPUT,
        .shape = top->output,
        .classes = network_classes(network),
    };
    return CONVAE_OK;
}

static convae_status check_inputs_as_truth(const struct objective *objective)
{
    const convae_shape input = network_shape(objective->network, objective->input_layer);
    if (objective->classes > 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a classifier needs labels, and no sample has one: give "
                                           "a file of labels with the data");
    if (shape_values(input) != shape_values(objective->shape))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the network needs labels or targets: its " SHAPE_FORMAT
                    " output cannot reconstruct its " SHAPE_FORMAT " input",
                    SHAPE_FIELDS(objective->shape), SHAPE_FIELDS(input));
    return CONVAE_OK;
}

static convae_status check_labels_as_truth(const struct objective *objective)
{
    if (shape_pixels(objective->shape) > 1)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "labels need a network that gives one value per class, not " SHAPE_FORMAT
                    " maps",
                    SHAPE_FIELDS(objective->shape));
    const bool by_value = objective->loss == CONVAE_LOSS_MSE || objective->loss == CONVAE_LOSS_L1;
    if (by_value && top_layer(objective->network)->kind->role == ROLE_RBF)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the loss %s cannot compare an rbf layer's distances with labels: use map or "
                    "mle",
                    loss_names[objective->loss]);
    return CONVAE_OK;
}

convae_status objective_set_truth(struct objective *objective, enum truth truth)
{
    if (truth == TRUTH_INPUTS)
        TRY(check_inputs_as_truth(objective));
    if (truth == TRUTH_LABELS)
        TRY(check_labels_as_truth(objective));
    if (objective->loss_follows_truth)
        objective->loss = truth == TRUTH_LABELS ? CONVAE_LOSS_CROSS_ENTROPY : CONVAE_LOSS_MSE;
    objective->truth = truth;
    return CONVAE_OK;
}

size_t objective_labels(const struct objective *objective)
{
    /* A single output answers yes or no. */
    return objective->classes > 0 ? objective->classes : size_max(objective->shape.channels, 2);
}

convae_status objective_check_label(const struct objective *objective, size_t sample, int32_t label)
{
    if (label < 0 || (size_t)label >= objective_labels(objective))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "sample %zu has the label %d, but the network's classes are 0 to %zu", sample,
                    label, objective_labels(objective) - 1);
    return CONVAE_OK;
}

bool objective_preprocesses_targets(const struct objective *objective)
{
    return shape_equal(objective->shape, objective->network->input) &&
           objective->loss != CONVAE_LOSS_CROSS_ENTROPY && objective->loss != CONVAE_LOSS_BCE;
}

bool network_reconstructs(const convae_network *network)
{
    return network_classes(network) == 0 &&
           shape_values(network->input) == shape_values(top_layer(network)->output);
}

convae_dataset_info dataset_info(const convae_dataset *data)
{
    convae_dataset_info info = {.size = sizeof info};
    (void)convae_dataset_get_info(data, &info);
    return info;
}

static convae_status list_usable(const struct objective *objective, const convae_dataset *data,
                                 uint32_t *samples, size_t *count)
{
    const size_t total = dataset_info(data).samples;
    for (size_t sample = 0; sample < total; sample++) {
        if (objective->truth == TRUTH_LABELS) {
            const int32_t label = dataset_label(data, sample);
            if (label == -1)
                continue;
            TRY(objective_check_label(objective, sample, label));
        }
        samples[(*count)++] = (uint32_t)sample;
    }
    return CONVAE_OK;
}

convae_status objective_select_usable(const struct objective *objective,
                                      const convae_dataset *matched, convae_dataset **usable)
{
    const convae_context *context = objective->network->context;
    uint32_t *samples = memory_new_raw(context, dataset_info(matched).samples, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    size_t count = 0;
    convae_status status = list_usable(objective, matched, samples, &count);
    if (status == CONVAE_OK)
        status = dataset_select(matched, samples, count, usable);
    memory_free(context, samples);
    return status;
}

convae_status objective_match_data(struct objective *objective, const convae_dataset *data,
                                   bool has_labels, convae_dataset **matched)
{
    const convae_network *network = objective->network;
    const convae_dataset_info info = dataset_info(data);
    struct feed feed;
    TRY(feed_init(&feed, data, network));
    if (info.has_targets) {
        TRY(feed_check_targets(&feed));
        TRY(objective_set_truth(objective, TRUTH_TARGETS));
    } else {
        const bool by_labels =
            has_labels && !network_reconstructs(network) && shape_pixels(objective->shape) == 1;
        TRY(objective_set_truth(objective, by_labels ? TRUTH_LABELS : TRUTH_INPUTS));
    }
    convae_dataset *made;
    TRY(dataset_select(data, nullptr, info.samples, &made));
    return dataset_hand_over(objective->truth == TRUTH_LABELS ? dataset_take_classes(made, network)
                                                              : CONVAE_OK,
                             made, matched);
}

convae_status objective_take_data(struct objective *objective, const convae_dataset *data,
                                  convae_dataset **usable)
{
    convae_dataset *matched;
    TRY(objective_match_data(objective, data, dataset_info(data).labelled > 0, &matched));
    const convae_status status = objective_select_usable(objective, matched, usable);
    convae_dataset_free(matched);
    return status;
}

convae_status objective_take_test_data(struct objective *objective, const convae_dataset *data,
                                       convae_dataset **usable)
{
    TRY(dataset_check_classes_known(data, objective->network));
    return objective_take_data(objective, data, usable);
}
