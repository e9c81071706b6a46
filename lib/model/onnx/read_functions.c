/* Operators that keep their input's shape: activations, softmax, dropout and batch norm. */
#include "model/onnx/operators.h"

static convae_status pass(struct node *node, const struct layer_kind *kind, float amount)
{
    return flow_pass(node->chain, &node->result, &(struct draft){kind, .options.amount = amount});
}

convae_status read_relu(struct node *node)
{
    return pass(node, &relu_kind, 0);
}

convae_status read_leaky_relu(struct node *node)
{
    const float slope = node_real(node, "alpha", 0.01F);
    return slope == 0 ? read_relu(node) : pass(node, &leaky_kind, slope);
}

convae_status read_tanh(struct node *node)
{
    return pass(node, &tanh_kind, 0);
}

convae_status read_sigmoid(struct node *node)
{
    return pass(node, &sigmoid_kind, 0);
}

convae_status read_softmax(struct node *node)
{
    const struct layer_kind *kind = node_is(node, "Softmax") ? &softmax_kind : &logsoftmax_kind;
    struct value *flow = &node->result;
    const struct dims dims = flow->dims;
    /* Before opset 13, the axis and all after it count as one. */
    const bool flattens = node->opset < 13;
    size_t axis;
    TRY(node_axis(node, flattens ? 1 : -1, &axis));
    if (flattens) {
        flow->dims.rank = axis + 1;
        flow->dims.sizes[axis] = dims_span(&dims, axis, dims.rank);
    }
    TRY(flow_lead_with(node->chain, flow, axis));
    TRY(pass(node, kind, 0));
    TRY(flow_move_axis(node->chain, flow, 1, axis));
    flow->dims = dims;
    return CONVAE_OK;
}

/* Joined to its softmax, it leaves the network a classifier. */
convae_status read_log(struct node *node)
{
    struct draft *before = node->chain->drafts[node->result.layer];
    if (!node->result.is_sole || before->kind != &softmax_kind)
        return pass(node, &log_kind, 0);
    before->kind = &logsoftmax_kind;
    return CONVAE_OK;
}

convae_status read_dropout(struct node *node)
{
    const double *rate = &(double){node_real(node, "ratio", 0.5F)}, *is_training = &(double){0};
    if (node_input(node, 1))
        TRY(node_numbers(node, 1, 1, &rate));
    if (node_input(node, 2))
        TRY(node_numbers(node, 2, 1, &is_training));
    if (*rate == 0)
        return CONVAE_OK;
    if (*is_training != 0)
        return REFUSE("it drops values even when predicting; export the model in eval mode");
    return pass(node, &dropout_kind, (float)*rate);
}

convae_status read_batch_normalization(struct node *node)
{
    struct value *flow = &node->result;
    if (node_integer(node, "training_mode", 0) || node->proto->n_outputs > 1)
        return REFUSE("it uses each batch's statistics; export the model in eval mode");
    if (!node_integer(node, "spatial", 1) || flow->dims.rank < 2)
        return REFUSE("only statistics for each channel are supported");
    struct draft draft = {&batchnorm_kind, .options.epsilon = node_real(node, "epsilon", 1e-5F)};
    if (draft.options.epsilon == 0)
        return REFUSE("an epsilon of 0 is not supported");
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++)
        TRY(node_numbers(node, 1 + slot, flow->dims.sizes[1], &draft.arrays[slot]));
    draft.origin = node->proto->inputs[1];
    TRY(flow_lead_with(node->chain, flow, 1));
    return flow_pass(node->chain, flow, &draft);
}
