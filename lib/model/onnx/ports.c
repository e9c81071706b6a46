/* The shapes of an imported network's input and output, which stay those of the original. */
#include "model/onnx/ports.h"

#include "model/onnx/operators.h"

enum {
    MOST_IMAGE_CHANNELS = 4
};

static convae_status check_rank(size_t rank, const char *role)
{
    if (rank == 0 || rank > 4)
        return REFUSE(
            "the graph's %s has %zu axes, but it needs the batch's and at most three more", role,
            rank);
    return CONVAE_OK;
}

/* A sample of a flow, as shape_as_written would give it. */
static convae_status written_shape(const struct dims *dims, const char *role, convae_shape *shape)
{
    if (dims_count(dims) > SAMPLE_VALUES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "the graph's %s of %s is past the limit of %zu values",
                    role, dims_text(dims, true).text, SAMPLE_VALUES_LIMIT);
    const size_t *sizes = dims->sizes;
    if (dims->rank <= 2)
        *shape = (convae_shape){(uint32_t)dims_count(dims), 0, 0};
    else
        *shape = (convae_shape){dims->rank == 4 ? (uint32_t)sizes[1] : 0,
                                (uint32_t)sizes[dims->rank - 2], (uint32_t)sizes[dims->rank - 1]};
    return CONVAE_OK;
}

static convae_status read_input(const Onnx__Port *input, struct value *flow, int64_t *batch)
{
    const Onnx__TensorType *type = input->type ? input->type->tensor : nullptr;
    if (!type || !type->shape)
        return REFUSE("the graph's input is no tensor of a stated shape");
    if (type->element != ELEMENT_FLOAT && type->element != ELEMENT_UINT8 &&
        type->element != ELEMENT_DOUBLE)
        return REFUSE("the graph's input has ONNX's element type %d, which is not supported",
                      type->element);
    TRY(check_rank(type->shape->n_dims, "input"));
    *flow = (struct value){{type->shape->n_dims, {1}}, type->element, .layer = LAYER_INPUT};
    for (size_t axis = 0; axis < flow->dims.rank; axis++) {
        const int64_t size = type->shape->dims[axis]->size;
        if (axis == 0)
            *batch = size > 0 ? size : 0;
        else if (size > 0)
            flow->dims.sizes[axis] = (size_t)size;
        else
            return REFUSE("axis %zu of the graph's input has no fixed size; export the model with "
                          "only the batch's axis free",
                          axis);
    }
    return CONVAE_OK;
}

convae_status port_enter(const Onnx__Port *input, struct arena *arena, struct chain *chain,
                         struct value *flow, int64_t *batch)
{
    convae_shape shape;
    TRY(read_input(input, flow, batch));
    TRY(written_shape(&flow->dims, "input", &shape));
    TRY(chain_begin(chain, arena, shape));
    flow->walk = walk_straight(dims_count(&flow->dims));
    /* By this first layer, a feed knows that the network takes channels-last images. */
    if (shape.channels > MOST_IMAGE_CHANNELS && shape.rows > 0 &&
        shape.columns <= MOST_IMAGE_CHANNELS) {
        TRY(flow_lead_with(chain, flow, 3));
        TRY(flow_move_axis(chain, flow, 1, 3));
    }
    /* The graph expects the very bytes, which our readers scale to 0-1. */
    const struct value full_scale = {.numbers = &(double){UINT8_MAX}};
    return flow->type == ELEMENT_UINT8 ? flow_multiply(chain, flow, &full_scale) : CONVAE_OK;
}

/* Most classifiers leave the softmax to the loss. An auto-encoder is told by its output's size. */
static bool ends_in_logits(const struct chain *chain)
{
    const convae_shape output = chain_shape(chain, chain->last);
    if (shape_pixels(output) > 1 || output.channels == 1 ||
        output.channels == shape_values(chain_shape(chain, LAYER_INPUT)))
        return false;
    struct draft **last = &chain->drafts[chain->last];
    while ((*last)->kind && ((*last)->kind == &reshape_kind || (*last)->kind->role == ROLE_NOISE))
        last--;
    const struct layer_kind *kind = (*last)->kind;
    return kind && kind->role != ROLE_ACTIVATION && kind->role != ROLE_SOFTMAX;
}

/* A softmax over classes must stay last, so any change of rank goes before it. Gives it, or NULL.
 */
static const struct draft *take_off_softmax(struct chain *chain, struct value *flow)
{
    const struct draft *last = chain->drafts[chain->last];
    if (flow->layer != chain->last || !last->kind || last->kind->role != ROLE_SOFTMAX ||
        shape_pixels(last->layer.output) > 1 || !walk_is_straight(&flow->walk) ||
        flow->dims.rank == 3 || flow->dims.sizes[1] != dims_count(&flow->dims))
        return nullptr;
    flow->layer = --chain->last;
    return last;
}

convae_status port_leave(struct chain *chain, struct value flow)
{
    convae_shape shape;
    if (flow.numbers || flow.is_winners || flow.type != ELEMENT_FLOAT)
        return REFUSE("the graph's output must be float32 values that depend on its input");
    TRY(check_rank(flow.dims.rank, "output"));
    TRY(written_shape(&flow.dims, "output", &shape));
    const struct draft *scores = take_off_softmax(chain, &flow);
    TRY(flow_arrange_exactly(chain, &flow, shape));
    const struct draft logits = {.kind = &logits_kind};
    if (!scores && flow.dims.rank != 3 && ends_in_logits(chain))
        scores = &logits;
    return scores ? flow_pass(chain, &flow, scores) : CONVAE_OK;
}
