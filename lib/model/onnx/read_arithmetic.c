/* Arithmetic with constants, and the joining of flows. */
#include "model/onnx/operators.h"

#include <math.h>

/* x becomes x * weight + bias. */
struct line {
    double weight, bias;
};

/* The line that an operator makes of a constant's number. */
typedef struct line line_maker(double number);

static struct line plus(double number)
{
    return (struct line){1, number};
}

static struct line minus(double number)
{
    return (struct line){1, -number};
}

static struct line taken_from(double number)
{
    return (struct line){-1, number};
}

static struct line times(double number)
{
    return (struct line){number, 0};
}

static struct line over(double number)
{
    return (struct line){1 / number, 0};
}

/* The constant's number for each channel of the flow's layer. */
struct term {
    line_maker *make;
    const struct value *constant;
    struct dims dims; /* One value for each channel, in the shape to which it is broadcast. */
};

/* Puts the term's line after the one of the draft's arrays, in which NULL changes nothing. */
static convae_status compose(struct arena *arena, const struct term *term, size_t channels,
                             struct draft *draft)
{
    const bool scales = draft->kind == &scale_kind;
    const double *old_weights = scales ? draft->arrays[ARRAY_WEIGHT] : nullptr;
    const double *old_biases = draft->arrays[ARRAY_BIAS];
    double *weights, *biases;
    TAKE(weights, arena, channels);
    TAKE(biases, arena, channels);
    for (size_t c = 0; c < channels; c++) {
        const struct line line = term->make(constant_broadcast(term->constant, &term->dims, c));
        weights[c] = (old_weights ? old_weights[c] : 1) * line.weight;
        biases[c] = (old_biases ? old_biases[c] : 0) * line.weight + line.bias;
        if (!isfinite((float)weights[c]) || !isfinite((float)biases[c]))
            return REFUSE("its constant makes values infinite, or depends on the batch");
    }
    if (scales)
        draft->arrays[ARRAY_WEIGHT] = weights;
    draft->arrays[ARRAY_BIAS] = biases;
    return CONVAE_OK;
}

/* A sum after a linear layer is its bias, which then trains. Anything else is a fixed scale. */
static convae_status apply_to_channels(struct chain *chain, struct value *flow,
                                       const struct term *term)
{
    const struct layer_kind *kind = chain->drafts[flow->layer]->kind;
    const bool shifts = term->make == plus || term->make == minus;
    if (!flow->is_sole || !(kind == &scale_kind || (shifts && kind->role == ROLE_LINEAR)))
        TRY(flow_pass(chain, flow, &(struct draft){.kind = &scale_kind}));
    return compose(chain->arena, term, chain_shape(chain, flow->layer).channels,
                   chain->drafts[flow->layer]);
}

static convae_status apply(struct chain *chain, struct value *flow, line_maker *make,
                           const struct value *constant)
{
    const struct dims *own = &constant->dims;
    const size_t count = dims_count(own);
    struct dims both;
    if (!dims_broadcast(&flow->dims, own, &both) || !dims_equal(&both, &flow->dims))
        return REFUSE("its constant of %s does not broadcast to each sample of %s",
                      dims_text(own, false).text, dims_text(&flow->dims, true).text);
    if (count == 1)
        return apply_to_channels(chain, flow, &(struct term){make, constant, *own});
    for (size_t axis = 0; axis < own->rank; axis++) {
        if (own->sizes[axis] != count)
            continue;
        const size_t along = both.rank - own->rank + axis;
        TRY(flow_lead_with(chain, flow, along));
        TRY(apply_to_channels(chain, flow, &(struct term){make, constant, *own}));
        return flow_move_axis(chain, flow, 1, along);
    }
    /* It varies along several axes, so each value becomes a channel. */
    TRY(flow_arrange_channels(chain, flow, dims_count(&both)));
    return apply_to_channels(chain, flow, &(struct term){make, constant, both});
}

convae_status flow_multiply(struct chain *chain, struct value *flow, const struct value *constant)
{
    return apply(chain, flow, times, constant);
}

static convae_status negate(struct chain *chain, struct value *flow)
{
    return flow_multiply(chain, flow, &(struct value){.numbers = &(double){-1}});
}

static convae_status add_flows(struct chain *chain, struct value *sum, struct value other)
{
    if (!dims_equal(&sum->dims, &other.dims))
        return REFUSE("%s and %s differ, and only constants are broadcast",
                      dims_text(&sum->dims, true).text, dims_text(&other.dims, true).text);
    if (!walk_equal(&sum->walk, &other.walk) ||
        !shape_equal(chain_shape(chain, sum->layer), chain_shape(chain, other.layer))) {
        if (!walk_is_straight(&sum->walk))
            TRY(flow_lead_with(chain, sum, 1));
        TRY(flow_arrange(chain, &other, chain_shape(chain, sum->layer)));
    }
    const int earlier = sum->layer < other.layer ? sum->layer : other.layer;
    sum->layer = sum->layer < other.layer ? other.layer : sum->layer;
    return flow_pass(chain, sum, &(struct draft){&add_kind, .source = earlier});
}

static convae_status combine_flows(struct node *node)
{
    struct value other = *node->inputs[1];
    if (node_is(node, "Sub"))
        TRY(negate(node->chain, &other));
    else if (!node_is(node, "Add"))
        return REFUSE("it is supported only with a constant");
    return add_flows(node->chain, &node->result, other);
}

convae_status read_arithmetic(struct node *node)
{
    if (node_is(node, "Neg") && !node->result.numbers)
        return negate(node->chain, &node->result);
    if (node->input_count != 2 || !node->inputs[1] || node_is(node, "Neg"))
        return REFUSE("it has the wrong number of inputs");
    const bool is_reversed = node->inputs[0]->numbers;
    const struct value *constant = node->inputs[!is_reversed];
    if (!constant->numbers)
        return combine_flows(node);
    if (is_reversed && node_is(node, "Div"))
        return REFUSE("it is supported only with a constant divisor");
    line_maker *make = node_is(node, "Add")   ? plus
                       : node_is(node, "Mul") ? times
                       : node_is(node, "Div") ? over
                       : is_reversed          ? taken_from
                                              : minus;
    node->result = *node->inputs[is_reversed];
    return apply(node->chain, &node->result, make, constant);
}

convae_status read_concat(struct node *node)
{
    struct chain *chain = node->chain;
    struct value *joined = &node->result;
    size_t axis;
    TRY(node_axis(node, 1, &axis));
    TRY(concat_dims(node, axis, &(struct dims){}));
    TRY(flow_lead_with(chain, joined, axis));
    for (size_t i = 1; i < node->input_count; i++) {
        struct value part = *node->inputs[i];
        convae_shape shape = chain_shape(chain, joined->layer);
        TRY(flow_move_axis(chain, &part, axis, 1));
        shape.channels = (uint32_t)part.dims.sizes[1];
        TRY(flow_arrange(chain, &part, shape));
        TRY(flow_transform(chain, joined, &(struct draft){&concat_kind, .source = part.layer}));
        joined->dims.sizes[1] += shape.channels;
    }
    return flow_move_axis(chain, joined, 1, axis);
}
