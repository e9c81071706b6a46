/* Choosing the axis that stays as channels, and moving it there and back. */
#include "model/onnx/aspect.h"

static size_t choose_channels(const struct node *node, unsigned changing)
{
    size_t chosen = 0;
    for (size_t axis = node->result.dims.rank; --axis > 0;) {
        if (changing >> axis & 1U)
            continue;
        if (flow_has_channels_at(node->chain, &node->result, axis))
            return axis;
        chosen = axis;
    }
    return chosen;
}

convae_status aspect_enter(struct node *node, unsigned changing, struct aspect *aspect)
{
    struct value *flow = &node->result;
    const struct dims dims = flow->dims;
    if (changing & 1U)
        return refuse_batch_axis();
    *aspect = (struct aspect){.channels = choose_channels(node, changing)};
    for (size_t axis = 1; axis < dims.rank; axis++) {
        if (axis == aspect->channels)
            continue;
        if (aspect->sides[0] != 0)
            return REFUSE("it is supported only along two axes of three, not on %s",
                          dims_text(&dims, true).text);
        aspect->sides[0] = aspect->sides[1];
        aspect->sides[1] = axis;
    }
    if (aspect->channels != 0)
        TRY(flow_move_axis(node->chain, flow, aspect->channels, 1));
    aspect->dims = flow->dims;
    flow->dims = (struct dims){4,
                               {1, dims.sizes[aspect->channels], dims.sizes[aspect->sides[0]],
                                dims.sizes[aspect->sides[1]]}};
    return flow_as_maps(node->chain, flow);
}

convae_status aspect_leave(struct node *node, const struct aspect *aspect)
{
    struct value *flow = &node->result;
    struct dims dims = aspect->dims;
    for (size_t i = 0; i < 2; i++) {
        if (aspect->sides[i] != 0)
            dims.sizes[dims.rank - 2 + i] = flow->dims.sizes[2 + i];
    }
    flow->dims = dims;
    return aspect->channels ? flow_move_axis(node->chain, flow, 1, aspect->channels) : CONVAE_OK;
}
