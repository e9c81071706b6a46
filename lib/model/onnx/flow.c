/* Turning views into reshape and permute layers, as few as will do. */
#include "model/onnx/flow.h"

#include "layers/geometry.h"

convae_status flow_pass(struct chain *chain, struct value *flow, const struct draft *draft)
{
    TRY(chain_return_to(chain, flow->layer));
    TRY(chain_add(chain, draft));
    flow->layer = chain->last;
    flow->is_sole = true;
    return CONVAE_OK;
}

convae_status flow_transform(struct chain *chain, struct value *flow, const struct draft *draft)
{
    TRY(flow_pass(chain, flow, draft));
    flow->walk = walk_straight(shape_values(chain_shape(chain, flow->layer)));
    return CONVAE_OK;
}

static convae_status reshape(struct chain *chain, struct value *flow, convae_shape shape)
{
    if (shape_equal(chain_shape(chain, flow->layer), shape))
        return CONVAE_OK;
    const convae_shape written = shape_as_written(shape, shape_pixels(shape) == 1 ? 1 : 3);
    return flow_pass(chain, flow, &(struct draft){&reshape_kind, .options.shape = written});
}

/* The order in which one permute layer straightens the flow, at best into `wanted`; or NULL. */
static const convae_shape *find_permutation(const struct chain *chain, const struct value *flow,
                                            convae_shape wanted)
{
    static const convae_shape orders[] = {{3, 1, 2}, {2, 3, 1}, {1, 3, 2}, {2, 1, 3}, {3, 2, 1}};
    const struct dims dims = {4, {1, SHAPE_FIELDS(chain_shape(chain, flow->layer))}};
    const convae_shape *found = nullptr;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        const size_t order[RANK_LIMIT] = {0, SHAPE_FIELDS(orders[i])};
        const struct dims permuted = dims_transposed(&dims, order);
        struct walk walk = walk_straight(dims_count(&dims));
        if (!walk_transpose(&walk, &dims, order) || !walk_equal(&walk, &flow->walk))
            continue;
        if (dims_equal(&permuted, &(struct dims){4, {1, SHAPE_FIELDS(wanted)}}))
            return &orders[i];
        if (!walk_is_straight(&walk))
            found = &orders[i];
    }
    return found;
}

/* Any order comes of moving each loop in turn to the inside. */
static convae_status straighten_by_steps(struct chain *chain, struct value *flow)
{
    const size_t values = dims_count(&flow->dims);
    struct walk walk = flow->walk;
    for (size_t moved = 1; moved < walk.count; moved++) {
        const struct run run = walk.runs[moved];
        const uint32_t outer = (uint32_t)(values / run.length / run.stride);
        TRY(reshape(chain, flow, (convae_shape){outer, run.length, run.stride}));
        TRY(flow_transform(chain, flow,
                           &(struct draft){&permute_kind, .options.shape = {1, 3, 2}}));
        for (size_t later = moved + 1; later < walk.count; later++)
            walk.runs[later].stride *= walk.runs[later].stride < run.stride ? run.length : 1;
    }
    return CONVAE_OK;
}

static convae_status straighten(struct chain *chain, struct value *flow, convae_shape wanted)
{
    const convae_shape shape = chain_shape(chain, flow->layer);
    if (walk_is_straight(&flow->walk) && (shape_equal(shape, wanted) || shape_pixels(wanted) == 1))
        return CONVAE_OK;
    const convae_shape *order = find_permutation(chain, flow, wanted);
    if (!order)
        return straighten_by_steps(chain, flow);
    return flow_transform(chain, flow, &(struct draft){&permute_kind, .options.shape = *order});
}

convae_status flow_arrange(struct chain *chain, struct value *flow, convae_shape shape)
{
    TRY(straighten(chain, flow, shape));
    return reshape(chain, flow, shape);
}

convae_status flow_arrange_exactly(struct chain *chain, struct value *flow, convae_shape written)
{
    struct layer wanted = {.options.shape = written};
    TRY(layer_set_written_output(&wanted, written));
    TRY(straighten(chain, flow, wanted.output));
    const struct layer *layer = &chain->drafts[flow->layer]->layer;
    if (flow->layer != LAYER_INPUT && flow->layer == chain->last &&
        shape_equal(layer->output, wanted.output) && layer_rank(layer) == layer_rank(&wanted))
        return CONVAE_OK;
    return flow_pass(chain, flow, &(struct draft){&reshape_kind, .options.shape = written});
}

convae_status flow_arrange_channels(struct chain *chain, struct value *flow, size_t channels)
{
    if (walk_is_straight(&flow->walk) && chain_shape(chain, flow->layer).channels == channels)
        return CONVAE_OK;
    const size_t pixels = dims_count(&flow->dims) / channels;
    const size_t columns = size_min(flow->dims.sizes[flow->dims.rank - 1], pixels);
    return flow_arrange(
        chain, flow,
        (convae_shape){(uint32_t)channels, (uint32_t)(pixels / columns), (uint32_t)columns});
}

convae_status flow_transpose(struct chain *chain, struct value *flow, const size_t *order)
{
    while (!walk_transpose(&flow->walk, &flow->dims, order))
        TRY(straighten(chain, flow, chain_shape(chain, flow->layer)));
    flow->dims = dims_transposed(&flow->dims, order);
    return CONVAE_OK;
}

static void order_of_move(size_t from, size_t to, size_t order[RANK_LIMIT])
{
    for (size_t axis = 0, next = 0; axis < RANK_LIMIT; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
}

convae_status flow_move_axis(struct chain *chain, struct value *flow, size_t from, size_t to)
{
    size_t order[RANK_LIMIT];
    order_of_move(from, to, order);
    return from == to ? CONVAE_OK : flow_transpose(chain, flow, order);
}

convae_status flow_lead_with(struct chain *chain, struct value *flow, size_t axis)
{
    TRY(flow_move_axis(chain, flow, axis, 1));
    return flow_arrange_channels(chain, flow, flow->dims.sizes[1]);
}

bool flow_has_channels_at(const struct chain *chain, const struct value *flow, size_t axis)
{
    size_t order[RANK_LIMIT];
    order_of_move(axis, 1, order);
    struct walk walk = flow->walk;
    return walk_transpose(&walk, &flow->dims, order) && walk_is_straight(&walk) &&
           chain_shape(chain, flow->layer).channels == flow->dims.sizes[axis];
}

convae_status flow_as_maps(struct chain *chain, struct value *flow)
{
    const struct dims *dims = &flow->dims;
    if (dims->rank != 3 && dims->rank != 4)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "its input is %s, but only maps of one or two axes are "
                    "supported",
                    dims_text(dims, true).text);
    const size_t rows = dims->rank == 4 ? dims->sizes[2] : 1;
    return flow_arrange(chain, flow,
                        (convae_shape){(uint32_t)dims->sizes[1], (uint32_t)rows,
                                       (uint32_t)dims->sizes[dims->rank - 1]});
}

convae_status flow_transform_maps(struct chain *chain, struct value *flow,
                                  const struct draft *draft)
{
    TRY(flow_transform(chain, flow, draft));
    const convae_shape shape = chain_shape(chain, flow->layer);
    flow->dims = flow->dims.rank == 4 ? (struct dims){4, {1, SHAPE_FIELDS(shape)}}
                                      : (struct dims){3, {1, shape.channels, shape.columns}};
    return CONVAE_OK;
}
