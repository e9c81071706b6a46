/* Operators with weights: convolutions and matrix products. */
#include "model/onnx/operators.h"
#include "model/onnx/sweep.h"

/* Too large a count stays too large for a layer, which then says so. */
static uint32_t count_of(int64_t number)
{
    return (uint32_t)size_min((size_t)number, UINT32_MAX);
}

static convae_status read_filters(struct node *node, const struct layer_kind *kind,
                                  struct sweep *sweep, struct draft *draft)
{
    const struct value *weights;
    TRY(node_constant(node, 1, &weights));
    TRY(sweep_read(node, weights, sweep));
    const size_t *sizes = weights->dims.sizes;
    const size_t groups = count_of(node_integer(node, "group", 1));
    const size_t inputs = kind == &conv_kind ? size_mul(sizes[1], groups) : sizes[0];
    const size_t maps = kind == &conv_kind ? sizes[0] : size_mul(sizes[1], groups);
    if (inputs != node->result.dims.sizes[1] || groups == 0)
        return REFUSE("weights of %s in %zu groups do not suit its input of %s",
                      dims_text(&weights->dims, false).text, groups,
                      dims_text(&node->result.dims, true).text);
    *draft = (struct draft){kind, sweep_options(sweep), .arrays = {weights->numbers},
                            .origin = node->proto->inputs[1]};
    draft->options.units = count_of((int64_t)maps);
    draft->options.groups = (uint32_t)groups;
    for (size_t i = 0; i < 2; i++)
        draft->options.dilation[i] = (uint32_t)sweep->sides[i].dilation;
    return node_input(node, 2) ? node_numbers(node, 2, maps, &draft->arrays[ARRAY_BIAS])
                               : CONVAE_OK;
}

/* What both ends have is the layer's own padding, and the rest is another layer's. */
static void share_margins(const struct sweep_side *side, size_t index, struct draft *filters,
                          struct draft *margins)
{
    const int64_t even = side->before < side->after ? side->before : side->after;
    filters->options.pad[index] = count_of(even);
    margins->options.before[index] = count_of(side->before - even);
    margins->options.after[index] = count_of(side->after - even);
}

convae_status read_conv(struct node *node)
{
    struct sweep sweep;
    struct draft conv, pad = {.kind = &pad_kind};
    TRY(read_filters(node, &conv_kind, &sweep, &conv));
    sweep_pad_automatically(&sweep);
    for (size_t i = 0; i < 2; i++) {
        struct sweep_side *side = &sweep.sides[i];
        /* A stride may never reach the padding that makes the ends differ. */
        if (sweep_positions(side, 2 * side->before) ==
            sweep_positions(side, side->before + side->after))
            side->after = side->before;
        share_margins(side, i, &conv, &pad);
    }
    TRY(flow_change_margins(node->chain, &node->result, &pad));
    return flow_transform_maps(node->chain, &node->result, &conv);
}

/* Padding takes from a transposed convolution's output, so a wanted length decides it. */
static convae_status pad_to_length(struct sweep_side *side, enum auto_pad auto_pad, int64_t extra,
                                   int64_t wanted)
{
    const int64_t whole = (side->length - 1) * side->stride + sweep_span(side) + extra;
    if (wanted == 0 && auto_pad < AUTO_PAD_UPPER)
        return CONVAE_OK;
    const int64_t total = whole - (wanted ? wanted : side->length * side->stride);
    if (total < 0 && wanted == 0)
        return REFUSE("auto_pad is ambiguous for a kernel that is smaller than the stride");
    sweep_split_padding(side, auto_pad, total);
    return CONVAE_OK;
}

convae_status read_conv_transpose(struct node *node)
{
    struct sweep sweep;
    struct draft deconv, crop = {.kind = &crop_kind};
    int64_t extras[2] = {}, wanted[2] = {};
    TRY(read_filters(node, &deconv_kind, &sweep, &deconv));
    TRY(sweep_pair(node, "output_padding", 0, extras));
    TRY(sweep_pair(node, "output_shape", 1, wanted));
    for (size_t i = 0; i < 2; i++) {
        struct sweep_side *side = &sweep.sides[i];
        TRY(pad_to_length(side, sweep.auto_pad, extras[i], wanted[i]));
        /* Less padding at the end is the same as extra pixels there. */
        const int64_t uneven = extras[i] + side->before - side->after;
        if (side->after < 0 || (uneven >= 0 && uneven < side->stride)) {
            extras[i] = uneven;
            side->after = side->before;
        }
        deconv.options.extra[i] = count_of(extras[i]);
        share_margins(side, i, &deconv, &crop);
    }
    TRY(flow_transform_maps(node->chain, &node->result, &deconv));
    return flow_change_margins(node->chain, &node->result, &crop);
}

struct product {
    const struct value *matrix;
    bool is_transposed; /* It has a row for each unit, as ours do. */
    double factor;
};

/* The inputs' order goes into the weights, so that flattening channels-last maps takes no layer. */
static convae_status draft_product(struct node *node, struct product product,
                                   const struct walk *order, struct draft *draft)
{
    const struct dims *dims = &product.matrix->dims, *input = &node->result.dims;
    const size_t inputs = dims->sizes[product.is_transposed];
    const size_t units = dims->sizes[!product.is_transposed];
    if (dims->rank != 2 || input->rank < 2 || inputs != input->sizes[input->rank - 1])
        return REFUSE("its input of %s cannot be multiplied by weights of %s",
                      dims_text(input, true).text, dims_text(dims, false).text);
    double *weights;
    TAKE(weights, node->arena, dims_count(dims));
    for (size_t i = 0; i < inputs; i++) {
        const size_t place = order ? walk_place(order, i) : i;
        for (size_t unit = 0; unit < units; unit++) {
            const size_t from = product.is_transposed ? unit * inputs + i : i * units + unit;
            weights[unit * inputs + place] = product.factor * product.matrix->numbers[from];
        }
    }
    *draft = (struct draft){&dense_kind, .options.units = count_of((int64_t)units),
                            .arrays = {weights}, .origin = node->proto->inputs[1]};
    return CONVAE_OK;
}

static convae_status read_gemm_bias(struct node *node, struct draft *dense)
{
    const struct dims row = {2, {1, dense->options.units}};
    const struct value *given;
    struct dims both;
    double *biases;
    TRY(node_constant(node, 2, &given));
    if (!dims_broadcast(&row, &given->dims, &both) || !dims_equal(&both, &row))
        return REFUSE("its bias of %s does not suit each sample's %u units",
                      dims_text(&given->dims, false).text, dense->options.units);
    TAKE(biases, node->arena, row.sizes[1]);
    const double beta = node_real(node, "beta", 1);
    for (size_t unit = 0; unit < row.sizes[1]; unit++)
        biases[unit] = beta * constant_broadcast(given, &row, unit);
    dense->arrays[ARRAY_BIAS] = biases;
    return CONVAE_OK;
}

convae_status read_gemm(struct node *node)
{
    struct value *flow = &node->result;
    struct product product = {.is_transposed = node_integer(node, "transB", 0) != 0,
                              .factor = node_real(node, "alpha", 1)};
    struct draft dense;
    if (node_integer(node, "transA", 0))
        return refuse_batch_axis();
    if (flow->dims.rank != 2)
        return REFUSE("its input of %s is no matrix", dims_text(&flow->dims, true).text);
    TRY(node_constant(node, 1, &product.matrix));
    TRY(draft_product(node, product, &flow->walk, &dense));
    if (node_input(node, 2))
        TRY(read_gemm_bias(node, &dense));
    flow->dims.sizes[1] = dense.options.units;
    return flow_transform(node->chain, flow, &dense);
}

/* Over the last of several axes, the product is a convolution of single pixels. */
convae_status read_matmul(struct node *node)
{
    struct value *flow = &node->result;
    if (flow->dims.rank == 2)
        return read_gemm(node);
    const size_t last = flow->dims.rank - 1;
    struct product product = {.factor = 1};
    struct draft conv;
    TRY(node_constant(node, 1, &product.matrix));
    TRY(draft_product(node, product, nullptr, &conv));
    conv.kind = &conv_kind;
    conv.options.window[0] = conv.options.window[1] = 1;
    TRY(flow_lead_with(node->chain, flow, last));
    TRY(flow_transform(node->chain, flow, &conv));
    flow->dims.sizes[1] = conv.options.units;
    return flow_move_axis(node->chain, flow, 1, last);
}
