/* Resize, Upsample and Tile. */
#include "model/onnx/aspect.h"
#include "model/onnx/operators.h"

#include <math.h>

/* The sizes after resizing. A scale must give a whole number, as the layer knows only sizes. */
static convae_status read_sizes(const struct node *node, struct dims *dims)
{
    struct list scales, sizes;
    struct axes axes;
    TRY(node_list(node, "scales", node->opset < 11 ? 1 : 2, &scales));
    TRY(node_list(node, "sizes", 3, &sizes));
    TRY(node_axes_or_all(node, NO_INPUT, &axes));
    if (scales.count + sizes.count != axes.count || (scales.count > 0 && sizes.count > 0))
        return REFUSE("it needs either a scale or a size for each of %zu axes", axes.count);
    *dims = node->result.dims;
    for (size_t i = 0; i < axes.count; i++) {
        size_t *own = &dims->sizes[axes.items[i]];
        const double size = scales.count ? (float)scales.items[i] * (float)*own : sizes.items[i];
        if (axes.items[i] == 0 && sizes.count > 0) {
            if (!node_keeps_batch(node, size))
                return refuse_batch_axis();
            continue;
        }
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

/* Keras repeats the rows and then the columns, which one layer can do at once. */
static convae_status add_upsampling(struct node *node, uint32_t down, uint32_t across)
{
    struct chain *chain = node->chain;
    struct value *flow = &node->result;
    const struct draft *last = chain->drafts[chain->last];
    if (flow->layer == chain->last && flow->is_sole && last->kind == &upsample_kind &&
        size_mul(down * across, (size_t)last->options.window[0] * last->options.window[1]) <=
            SIDE_LIMIT) {
        down *= last->options.window[0];
        across *= last->options.window[1];
        flow->layer = --chain->last;
    }
    return flow_transform_maps(chain, flow,
                               &(struct draft){&upsample_kind, .options.window = {down, across}});
}

/* Repeating an axis of size 1 repeats each pixel of the axis before it. */
convae_status read_tile(struct node *node)
{
    struct dims *dims = &node->result.dims, tiled = *dims;
    struct list repeats;
    TRY(node_integers(node, "repeats", 1, &repeats));
    size_t axis = 0, count = 0;
    for (size_t i = 0; i < repeats.count; i++) {
        count += repeats.items[i] != 1;
        axis = repeats.items[i] != 1 ? i : axis;
    }
    if (repeats.count != dims->rank || count != 1 || axis < 2 || dims->sizes[axis] != 1 ||
        repeats.items[axis] < 1 || repeats.items[axis] > SIDE_LIMIT)
        return REFUSE("it is supported only for repeating one later axis of size 1");
    const uint32_t factor = (uint32_t)repeats.items[axis];
    tiled.sizes[axis] = factor;
    dims->rank--;
    for (size_t i = axis; i < dims->rank; i++)
        dims->sizes[i] = tiled.sizes[i + 1];

    struct aspect aspect;
    TRY(aspect_enter(node, 1U << (axis - 1), &aspect));
    const bool is_down = aspect.sides[0] == axis - 1;
    TRY(add_upsampling(node, is_down ? factor : 1, is_down ? 1 : factor));
    TRY(aspect_leave(node, &aspect));
    *dims = tiled;
    return CONVAE_OK;
}
