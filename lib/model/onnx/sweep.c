/* Reading the attributes that convolutions and poolings share. */
#include "model/onnx/sweep.h"

/* Reads `lists` numbers for each axis of the maps. */
static convae_status read_sides(const struct node *node, const char *name, int64_t least,
                                size_t lists, int64_t (*pairs)[2])
{
    const size_t axes = node->result.dims.rank - 2;
    struct list list;
    TRY(node_integers(node, name, NO_INPUT, &list));
    if (list.count > 0 && list.count != lists * axes)
        return REFUSE("its %s has %zu numbers, not %zu", name, list.count, lists * axes);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i] < (double)least || list.items[i] > SIDE_LIMIT)
            return REFUSE("its %s must be from %lld to %u, not %.0f", name, (long long)least,
                          SIDE_LIMIT, list.items[i]);
        pairs[i / axes][2 - axes + i % axes] = (int64_t)list.items[i];
    }
    return CONVAE_OK;
}

convae_status sweep_pair(const struct node *node, const char *name, int64_t least, int64_t pair[2])
{
    return read_sides(node, name, least, 1, (int64_t (*)[2])pair);
}

static convae_status read_sizes(const struct node *node, const struct value *weights,
                                int64_t sizes[2])
{
    const size_t rank = node->result.dims.rank;
    if (!weights && !node_attribute(node, "kernel_shape"))
        return REFUSE("it has no kernel_shape");
    if (!weights)
        return sweep_pair(node, "kernel_shape", 1, sizes);
    if (weights->dims.rank != rank || dims_span(&weights->dims, 2, rank) > SIDE_LIMIT)
        return REFUSE("weights of %s do not suit its input of %s",
                      dims_text(&weights->dims, false).text,
                      dims_text(&node->result.dims, true).text);
    for (size_t axis = 2; axis < rank; axis++)
        sizes[axis + 2 - rank] = (int64_t)weights->dims.sizes[axis];
    return CONVAE_OK;
}

convae_status sweep_read(struct node *node, const struct value *weights, struct sweep *sweep)
{
    static const char *const words[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", nullptr};
    int64_t sizes[] = {1, 1}, strides[] = {1, 1}, dilations[] = {1, 1}, pads[2][2] = {};
    size_t auto_pad;
    TRY(flow_as_maps(node->chain, &node->result));
    TRY(read_sizes(node, weights, sizes));
    TRY(sweep_pair(node, "strides", 1, strides));
    TRY(sweep_pair(node, "dilations", 1, dilations));
    TRY(node_choice(node, "auto_pad", words, &auto_pad));
    if (auto_pad == AUTO_PAD_NONE)
        TRY(read_sides(node, "pads", 0, 2, pads));
    const convae_shape input = chain_shape(node->chain, node->result.layer);
    sweep->auto_pad = (enum auto_pad)auto_pad;
    for (size_t i = 0; i < 2; i++)
        sweep->sides[i] = (struct sweep_side){i ? input.columns : input.rows,
                                              sizes[i],
                                              strides[i],
                                              dilations[i],
                                              pads[0][i],
                                              pads[1][i]};
    return CONVAE_OK;
}

void sweep_split_padding(struct sweep_side *side, enum auto_pad auto_pad, int64_t total)
{
    side->before = total <= 0 ? 0 : auto_pad == AUTO_PAD_UPPER ? total / 2 : total - total / 2;
    side->after = total - side->before;
}

void sweep_pad_automatically(struct sweep *sweep)
{
    for (size_t i = 0; i < 2 && sweep->auto_pad >= AUTO_PAD_UPPER; i++) {
        struct sweep_side *side = &sweep->sides[i];
        const int64_t last_start = (side->length - 1) / side->stride * side->stride;
        const int64_t total = last_start + sweep_span(side) - side->length;
        sweep_split_padding(side, sweep->auto_pad, total > 0 ? total : 0);
    }
}

int64_t sweep_positions(const struct sweep_side *side, int64_t padding)
{
    const int64_t room = side->length + padding - sweep_span(side);
    return room < 0 ? 0 : room / side->stride + 1;
}

convae_layer_options sweep_options(const struct sweep *sweep)
{
    const struct sweep_side *sides = sweep->sides;
    return (convae_layer_options){
        .window = {(uint32_t)sides[0].size, (uint32_t)sides[1].size},
        .stride = {(uint32_t)sides[0].stride, (uint32_t)sides[1].stride},
    };
}

convae_status flow_change_margins(struct chain *chain, struct value *flow,
                                  const struct draft *draft)
{
    const bool acts = options_given(draft->kind, &draft->options) & (FIELD(BEFORE) | FIELD(AFTER));
    return acts ? flow_transform_maps(chain, flow, draft) : CONVAE_OK;
}
