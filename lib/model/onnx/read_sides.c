/* Pad, Slice and Resize, which change the lengths of any one or two axes. */
#include "model/onnx/operators.h"
#include "model/onnx/sweep.h"

#include <math.h>

/* Which axes a layer sees as channels, rows and columns. The batch's stands in for one it lacks. */
struct aspect {
    size_t channels, sides[2];
    struct dims dims; /* The flow's, with the channels first. */
};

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

/* Makes the flow maps of N, C, H, W, in which the `changing` axes are rows and columns. */
static convae_status aspect_enter(struct node *node, unsigned changing, struct aspect *aspect)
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

static convae_status aspect_leave(struct node *node, const struct aspect *aspect)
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

/* What each axis gains at either end. What it loses is negative, and goes first. */
struct margins {
    double before[RANK_LIMIT], after[RANK_LIMIT];
};

static convae_status change_margins(struct node *node, const struct margins *margins,
                                    struct draft pad)
{
    unsigned changing = 0;
    for (size_t axis = 0; axis < RANK_LIMIT; axis++)
        changing |= (unsigned)(margins->before[axis] != 0 || margins->after[axis] != 0) << axis;
    if (!changing)
        return CONVAE_OK;
    struct aspect aspect;
    struct draft crop = {.kind = &crop_kind};
    TRY(aspect_enter(node, changing, &aspect));
    for (size_t i = 0; i < 2; i++) {
        const double before = margins->before[aspect.sides[i]];
        const double after = margins->after[aspect.sides[i]];
        (before < 0 ? &crop : &pad)->options.before[i] = (uint32_t)fabs(before);
        (after < 0 ? &crop : &pad)->options.after[i] = (uint32_t)fabs(after);
    }
    TRY(flow_change_margins(node->chain, &node->result, &crop));
    TRY(flow_change_margins(node->chain, &node->result, &pad));
    return aspect_leave(node, &aspect);
}

/* Without a list of them, all axes are meant. */
static convae_status read_axes(const struct node *node, size_t index, struct axes *axes)
{
    TRY(node_axes(node, "axes", index, node->result.dims.rank, axes));
    if (axes->count == 0)
        *axes = axes_leading(node->result.dims.rank);
    return CONVAE_OK;
}

convae_status read_pad(struct node *node)
{
    static const char *const borders[] = {"constant", "reflect", "edge", "wrap", nullptr};
    const double *value = &(double){node_real(node, "value", 0)};
    size_t border;
    struct list pads;
    struct axes axes;
    TRY(node_choice(node, "mode", borders, &border));
    TRY(node_integers(node, "pads", 1, &pads));
    if (node_input(node, 2))
        TRY(node_numbers(node, 2, 1, &value));
    TRY(read_axes(node, 3, &axes));
    if (pads.count != 2 * axes.count)
        return REFUSE("it has %zu pads for %zu axes", pads.count, axes.count);
    struct margins margins = {};
    for (size_t i = 0; i < axes.count; i++) {
        margins.before[axes.items[i]] = pads.items[i];
        margins.after[axes.items[i]] = pads.items[axes.count + i];
    }
    const float fill = border == CONVAE_BORDER_CONSTANT ? (float)*value : 0;
    return change_margins(
        node, &margins,
        (struct draft){&pad_kind, .options = {.border = (uint32_t)border, .value = fill}});
}

convae_status read_slice(struct node *node)
{
    struct dims whole = node->result.dims;
    whole.sizes[0] = node->batch > 0 ? (size_t)node->batch : INT32_MAX;
    struct slicing slicing;
    struct margins margins = {};
    TRY(slicing_read(node, &whole, &slicing));
    for (size_t axis = 0; axis < whole.rank; axis++) {
        if (slicing.steps[axis] != 1)
            return REFUSE("only steps of 1 are supported");
        const double start = (double)slicing.starts[axis];
        margins.before[axis] = -start;
        margins.after[axis] = start + (double)slicing.dims.sizes[axis] - (double)whole.sizes[axis];
    }
    return change_margins(node, &margins, (struct draft){.kind = &pad_kind});
}

/* The sizes after resizing. A scale must give a whole number, as the layer knows only sizes. */
static convae_status read_sizes(const struct node *node, struct dims *dims)
{
    struct list scales, sizes;
    struct axes axes;
    TRY(node_list(node, "scales", node->opset < 11 ? 1 : 2, &scales));
    TRY(node_list(node, "sizes", 3, &sizes));
    TRY(read_axes(node, NO_INPUT, &axes));
    if (scales.count + sizes.count != axes.count || (scales.count > 0 && sizes.count > 0))
        return REFUSE("it needs either a scale or a size for each of %zu axes", axes.count);
    *dims = node->result.dims;
    for (size_t i = 0; i < axes.count; i++) {
        size_t *own = &dims->sizes[axes.items[i]];
        const double size = scales.count ? (float)scales.items[i] * (float)*own : sizes.items[i];
        if (axes.items[i] == 0 && sizes.count && (isnan(size) || size == (double)node->batch))
            continue;
        if (!(size >= 1 && size <= SIDE_LIMIT) || size - floor(size) > 1e-6 * size)
            return REFUSE("it makes %g of %zu, and only whole sizes are supported", size, *own);
        *own = (size_t)size;
    }
    return CONVAE_OK;
}

enum coordinates {
    HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    HALF_PIXEL_SYMMETRIC, /* The same as HALF_PIXEL, for whole sizes. */
    PYTORCH_HALF_PIXEL,   /* The same too, unless one pixel is left. */
    TF_HALF_PIXEL,        /* Half a pixel further. */
};

static convae_status read_sampling(const struct node *node, convae_layer_options *options,
                                   size_t *coordinates)
{
    static const char *const modes[] = {"nearest", "linear", "bilinear", nullptr};
    static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil", nullptr};
    static const uint32_t samplings[] = {CONVAE_SAMPLING_ROUND_DOWN, CONVAE_SAMPLING_ROUND_UP,
                                         CONVAE_SAMPLING_FLOOR, CONVAE_SAMPLING_CEIL};
    static const char *const transformations[] = {
        "half_pixel",         "align_corners",        "asymmetric", "half_pixel_symmetric",
        "pytorch_half_pixel", "tf_half_pixel_for_nn", nullptr};
    size_t mode, rounding;
    TRY(node_choice(node, "mode", modes, &mode));
    TRY(node_choice(node, "nearest_mode", roundings, &rounding));
    TRY(node_choice(node, "coordinate_transformation_mode", transformations, coordinates));
    TRY(node_choice(node, "keep_aspect_ratio_policy", (const char *[]){"stretch", nullptr},
                    &(size_t){0}));
    if (node_integer(node, "antialias", 0))
        return REFUSE("antialias is not supported");
    const bool is_early = node->opset < 11;
    *coordinates = is_early ? ASYMMETRIC : *coordinates;
    options->sampling = mode > 0   ? CONVAE_SAMPLING_LINEAR
                        : is_early ? CONVAE_SAMPLING_FLOOR
                                   : samplings[rounding];
    options->align = *coordinates <= ASYMMETRIC ? (uint32_t)*coordinates : CONVAE_ALIGN_EDGES;
    if (*coordinates != TF_HALF_PIXEL)
        return CONVAE_OK;
    if (options->sampling != CONVAE_SAMPLING_FLOOR)
        return REFUSE("tf_half_pixel_for_nn is supported only with nearest_mode=floor");
    options->sampling = CONVAE_SAMPLING_ROUND_UP;
    return CONVAE_OK;
}

/* Whether it only repeats each pixel, as upsample does faster. */
static bool repeats(const convae_layer_options *options, convae_shape input)
{
    const bool rounds = options->sampling >= CONVAE_SAMPLING_ROUND_DOWN;
    const bool floors = options->sampling == CONVAE_SAMPLING_FLOOR;
    return options->window[0] % input.rows == 0 && options->window[1] % input.columns == 0 &&
           (options->align == CONVAE_ALIGN_EDGES ? rounds
                                                 : options->align == CONVAE_ALIGN_ORIGIN && floors);
}

static convae_status find_resized_axes(const struct node *node, const struct dims *dims,
                                       bool is_nearest, size_t coordinates, unsigned *changing)
{
    *changing = 0;
    for (size_t axis = 0; axis < dims->rank; axis++) {
        const size_t old = node->result.dims.sizes[axis], size = dims->sizes[axis];
        if (size < old && is_nearest && node->opset < 11)
            return REFUSE("shrinking to the nearest pixel is ambiguous before opset 11");
        if (size < old && size == 1 && coordinates == PYTORCH_HALF_PIXEL)
            return REFUSE("pytorch_half_pixel is not supported for a single pixel");
        *changing |= (unsigned)(size != old) << axis;
    }
    return CONVAE_OK;
}

convae_status read_resize(struct node *node)
{
    struct draft draft = {.kind = &resize_kind};
    struct dims dims;
    size_t coordinates;
    unsigned changing;
    struct aspect aspect;
    TRY(read_sampling(node, &draft.options, &coordinates));
    TRY(read_sizes(node, &dims));
    TRY(find_resized_axes(node, &dims, draft.options.sampling != CONVAE_SAMPLING_LINEAR,
                          coordinates, &changing));
    if (!changing)
        return CONVAE_OK;
    TRY(aspect_enter(node, changing, &aspect));
    const convae_shape input = chain_shape(node->chain, node->result.layer);
    const uint32_t rows = draft.options.window[0] = (uint32_t)dims.sizes[aspect.sides[0]];
    const uint32_t columns = draft.options.window[1] = (uint32_t)dims.sizes[aspect.sides[1]];
    if (repeats(&draft.options, input))
        draft = (struct draft){&upsample_kind,
                               .options.window = {rows / input.rows, columns / input.columns}};
    TRY(flow_transform_maps(node->chain, &node->result, &draft));
    return aspect_leave(node, &aspect);
}
