/* Poolings, their undoing, and reductions. */
#include "model/onnx/operators.h"
#include "model/onnx/sweep.h"

#include <float.h>

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* In ceil mode a last window may overhang, if it starts within the map. */
static int64_t count_windows(const struct sweep_side *side, bool rounds_up)
{
    const int64_t overhang = rounds_up ? side->stride - 1 : 0;
    const int64_t count = sweep_positions(side, side->before + side->after + overhang);
    return count - (rounds_up && (count - 1) * side->stride >= side->length + side->before);
}

static convae_status read_pooling_sweep(struct node *node, struct sweep *sweep)
{
    TRY(sweep_read(node, nullptr, sweep));
    sweep_pad_automatically(sweep);
    for (size_t i = 0; i < 2; i++) {
        const struct sweep_side *side = &sweep->sides[i];
        if (side->dilation > 1)
            return REFUSE("dilated pooling is not supported");
        if (side->before >= side->size || side->after >= side->size)
            return REFUSE("its padding is no smaller than its window");
    }
    return CONVAE_OK;
}

/* Uses the layer's own padding where that gives the same windows, and else a pad layer. */
static convae_status add_pooling(struct node *node, const struct sweep *sweep,
                                 const struct layer_kind *kind, bool *is_padded_apart)
{
    const bool rounds_up = node_integer(node, "ceil_mode", 0) && sweep->auto_pad == AUTO_PAD_NONE;
    struct draft pooling = {kind, .options = sweep_options(sweep)};
    struct draft pad = {&pad_kind, .options.value = kind == &maxpool_kind ? -FLT_MAX : 0};
    *is_padded_apart = false;
    for (size_t i = 0; i < 2; i++) {
        const struct sweep_side *side = &sweep->sides[i];
        const int64_t windows = count_windows(side, rounds_up);
        const int64_t beyond = (windows - 1) * side->stride + side->size - side->length;
        if (windows == 0)
            return REFUSE("its window does not fit its input of %s",
                          dims_text(&node->result.dims, true).text);
        if (side->before <= side->size / 2 && sweep_positions(side, 2 * side->before) == windows) {
            pooling.options.pad[i] = (uint32_t)side->before;
            continue;
        }
        pad.options.before[i] = (uint32_t)side->before;
        pad.options.after[i] = (uint32_t)(beyond - smaller(side->before, beyond));
        *is_padded_apart = true;
    }
    TRY(flow_change_margins(node->chain, &node->result, &pad));
    return flow_transform_maps(node->chain, &node->result, &pooling);
}

convae_status read_max_pool(struct node *node)
{
    struct sweep sweep;
    bool is_padded_apart;
    TRY(read_pooling_sweep(node, &sweep));
    TRY(add_pooling(node, &sweep, &maxpool_kind, &is_padded_apart));
    if (!is_padded_apart && !node_integer(node, "storage_order", 0)) {
        node->second = node->result;
        node->second.is_winners = true;
    }
    return CONVAE_OK;
}

/* The share of a window that ONNX divides its sum by, where avgpool takes all of it. */
static double counted_share(const struct sweep_side *side, size_t position, bool counts_padding)
{
    const int64_t start = (int64_t)position * side->stride - side->before;
    const int64_t end =
        smaller(start + side->size, side->length + (counts_padding ? side->after : 0));
    return (double)(end - (counts_padding || start > 0 ? start : 0)) / (double)side->size;
}

convae_status read_average_pool(struct node *node)
{
    struct sweep sweep;
    TRY(read_pooling_sweep(node, &sweep));
    TRY(add_pooling(node, &sweep, &avgpool_kind, &(bool){false}));
    const bool counts_padding = node_integer(node, "count_include_pad", 0);
    const convae_shape maps = chain_shape(node->chain, node->result.layer);
    struct value corrections;
    double *factors;
    TRY(constant_new(node->arena, &(struct dims){2, {maps.rows, maps.columns}}, ELEMENT_FLOAT,
                     &corrections, &factors));
    bool differs = false;
    for (size_t i = 0; i < shape_pixels(maps); i++) {
        factors[i] = 1 / (counted_share(&sweep.sides[0], i / maps.columns, counts_padding) *
                          counted_share(&sweep.sides[1], i % maps.columns, counts_padding));
        differs |= factors[i] != 1;
    }
    return differs ? flow_multiply(node->chain, &node->result, &corrections) : CONVAE_OK;
}

/* Indices count within the pooling's input, so no other shape of output puts values back. */
static convae_status check_unpooled_shape(const struct node *node, const struct sweep *sweep,
                                          convae_shape pooled)
{
    const size_t rank = node->result.dims.rank;
    struct list given;
    TRY(node_list(node, "output_shape", 2, &given));
    for (size_t i = 4 - rank; i < 2; i++) {
        const struct sweep_side *side = &sweep->sides[i];
        const int64_t usual =
            (side->length - 1) * side->stride + side->size - side->before - side->after;
        const double length = given.count == rank ? given.items[rank - 2 + i] : (double)usual;
        if (length != (i ? pooled.columns : pooled.rows))
            return REFUSE("its output must have the size of its MaxPool's input, %ux%u",
                          pooled.rows, pooled.columns);
    }
    return CONVAE_OK;
}

convae_status read_max_unpool(struct node *node)
{
    const struct value *winners = node_input(node, 1);
    if (!winners || !winners->is_winners || !dims_equal(&winners->dims, &node->result.dims))
        return REFUSE("its indices must come straight from a MaxPool with as large an output");
    const struct layer *pooling = &node->chain->drafts[winners->layer]->layer;
    const convae_layer_options *options = &pooling->options;
    if (options->stride[0] < options->window[0] || options->stride[1] < options->window[1])
        return REFUSE("unpooling windows that overlap is not supported");
    struct sweep sweep;
    TRY(sweep_read(node, nullptr, &sweep));
    TRY(check_unpooled_shape(node, &sweep, pooling->input));
    return flow_transform_maps(node->chain, &node->result,
                               &(struct draft){&unpool_kind, .source = winners->layer});
}

/* The axes that stay become the channels of a pooling over all of the others. */
static convae_status reduce(struct node *node, unsigned axes, bool keeps_dims, bool takes_largest)
{
    struct value *flow = &node->result;
    struct dims dims = {};
    size_t order[RANK_LIMIT] = {}, placed = 0;
    if (axes & 1U)
        return refuse_batch_axis();
    for (size_t axis = 0; axis < flow->dims.rank; axis++) {
        const bool stays = !(axes >> axis & 1U);
        if (stays)
            order[placed++] = axis;
        if (stays || keeps_dims)
            dims.sizes[dims.rank++] = stays ? flow->dims.sizes[axis] : 1;
    }
    for (size_t axis = 0; axis < flow->dims.rank; axis++) {
        if (axes >> axis & 1U)
            order[placed++] = axis;
    }
    TRY(flow_transpose(node->chain, flow, order));
    TRY(flow_arrange_channels(node->chain, flow, dims_count(&dims)));
    const convae_shape maps = chain_shape(node->chain, flow->layer);
    const struct draft largest = {&maxpool_kind, .options.window = {maps.rows, maps.columns}};
    const struct draft mean = {.kind = &globalavg_kind};
    flow->dims = dims;
    return flow_transform(node->chain, flow, takes_largest ? &largest : &mean);
}

convae_status read_reduction(struct node *node)
{
    struct axes axes;
    TRY(node_axes(node, "axes", 1, node->result.dims.rank, &axes));
    if (axes.count == 0)
        return node_integer(node, "noop_with_empty_axes", 0) ? CONVAE_OK : refuse_batch_axis();
    return reduce(node, axes.set, node_integer(node, "keepdims", 1), node_is(node, "ReduceMax"));
}

convae_status read_global_pool(struct node *node)
{
    const unsigned axes = axes_leading(node->result.dims.rank).set & ~axes_leading(2).set;
    return reduce(node, axes, true, node_is(node, "GlobalMaxPool"));
}
