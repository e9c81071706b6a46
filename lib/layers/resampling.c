/* pad, crop and resize: new rows and columns, each made from one or two of the old. */
#include "ops/resampling.h"
#include "core/memory.h"
#include "layers/kinds.h"

#include <math.h>

/* One side of a layer: its rows (0) or its columns (1). */
struct side {
    const convae_layer_options *options;
    size_t index, from, to;
};

static struct side side_of(const struct layer *layer, size_t index)
{
    return (struct side){&layer->options, index, index ? layer->input.columns : layer->input.rows,
                         index ? layer->output.columns : layer->output.rows};
}

static size_t margins(const convae_layer_options *options, size_t side)
{
    return (size_t)options->before[side] + options->after[side];
}

static convae_status check_pad(const convae_layer_options *options)
{
    if (options->border != CONVAE_BORDER_CONSTANT && options->value != 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "pad takes a value only for a constant border");
    return CONVAE_OK;
}

static convae_status connect_pad(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const convae_layer_options *options = &layer->options;
    for (size_t side = 0; side < 2 && options->border == CONVAE_BORDER_REFLECT; side++) {
        const size_t widest = size_max(options->before[side], options->after[side]);
        if (widest >= side_of(layer, side).from)
            return FAIL(CONVAE_ERROR_ARGUMENT, "its %ux%u input is too small to reflect %zu pixels",
                        layer->input.rows, layer->input.columns, widest);
    }
    return layer_set_output(layer, layer->input.channels, layer->input.rows + margins(options, 0),
                            layer->input.columns + margins(options, 1));
}

static convae_status connect_crop(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const convae_shape input = layer->input;
    const size_t rows = margins(&layer->options, 0), columns = margins(&layer->options, 1);
    if (rows >= input.rows || columns >= input.columns)
        return FAIL(CONVAE_ERROR_ARGUMENT, "taking %zux%zu leaves nothing of its %ux%u input", rows,
                    columns, input.rows, input.columns);
    return layer_set_output(layer, input.channels, input.rows - rows, input.columns - columns);
}

static convae_status connect_resize(struct layer *layer,
                                    [[maybe_unused]] const struct layer *source)
{
    return layer_set_output(layer, layer->input.channels, layer->options.window[0],
                            layer->options.window[1]);
}

static struct tap tap_of_pad(struct side side, size_t position)
{
    const int64_t last = (int64_t)side.from - 1;
    const int64_t at = (int64_t)position - side.options->before[side.index];
    if (at >= 0 && at <= last)
        return (struct tap){.first = (uint32_t)at};
    switch (side.options->border) {
    case CONVAE_BORDER_REFLECT:
        return (struct tap){.first = (uint32_t)(at < 0 ? -at : 2 * last - at)};
    case CONVAE_BORDER_EDGE:
        return (struct tap){.first = (uint32_t)(at < 0 ? 0 : last)};
    case CONVAE_BORDER_WRAP:
        return (struct tap){.first = (uint32_t)((at % (last + 1) + last + 1) % (last + 1))};
    default:
        return (struct tap){.outside = true};
    }
}

static struct tap tap_of_crop(struct side side, size_t position)
{
    return (struct tap){.first = (uint32_t)position + side.options->before[side.index]};
}

/* In float, as ONNX Runtime has it, so that a place on the line between two pixels falls alike. */
static float place_in_input(struct side side, float position)
{
    const float scale = (float)side.to / (float)side.from;
    if (side.options->align == CONVAE_ALIGN_CORNERS)
        return side.to > 1 ? position * (float)(side.from - 1) / (float)(side.to - 1) : 0;
    if (side.options->align == CONVAE_ALIGN_ORIGIN)
        return position / scale;
    return (position + 0.5F) / scale - 0.5F;
}

static double sample(convae_sampling sampling, double place)
{
    switch (sampling) {
    case CONVAE_SAMPLING_FLOOR:
        return floor(place);
    case CONVAE_SAMPLING_CEIL:
        return ceil(place);
    case CONVAE_SAMPLING_ROUND_DOWN:
        return ceil(place - 0.5);
    case CONVAE_SAMPLING_ROUND_UP:
        return floor(place + 0.5);
    default:
        return place;
    }
}

static struct tap tap_of_resize(struct side side, size_t position)
{
    const double wanted = sample(side.options->sampling, place_in_input(side, (float)position));
    const double place = fmin(fmax(wanted, 0), (double)side.from - 1);
    return (struct tap){.first = (uint32_t)place, .share = (float)(place - floor(place))};
}

static convae_status prepare(struct layer *layer, const convae_context *context)
{
    struct tap (*tap_of)(struct side, size_t) = layer->kind == &pad_kind    ? tap_of_pad
                                                : layer->kind == &crop_kind ? tap_of_crop
                                                                            : tap_of_resize;
    struct tap *tap = layer->taps =
        memory_new(context, (size_t)layer->output.rows + layer->output.columns, sizeof *tap);
    if (!tap)
        return CONVAE_ERROR_MEMORY;
    for (size_t index = 0; index < 2; index++) {
        const struct side side = side_of(layer, index);
        for (size_t position = 0; position < side.to; position++)
            *tap++ = tap_of(side, position);
    }
    return CONVAE_OK;
}

static struct resampling resampling_of(const struct layer *layer)
{
    return (struct resampling){layer->input, layer->output, layer->taps,
                               layer->taps + layer->output.rows, layer->options.value};
}

static void forward(const struct layer_call *call)
{
    const struct resampling resampling = resampling_of(call->layer);
    resample_forward(call->team, &resampling, call->samples, call->x, call->y);
}

static void undo(const struct layer_call *call, bool squared)
{
    const struct resampling resampling = resampling_of(call->layer);
    if (call->dx)
        resample_backward(call->team, &resampling, call->samples, squared, call->dy, call->dx);
}

static void backward(const struct layer_call *call)
{
    undo(call, false);
}

static void curve(const struct layer_call *call)
{
    undo(call, true);
}

#define RESAMPLES .prepare = prepare, .forward = forward, .backward = backward, .curve = curve

const struct layer_kind pad_kind = {
    .word = "pad",
    .optional = FIELD(BEFORE) | FIELD(AFTER) | FIELD(BORDER) | FIELD(VALUE),
    .check = check_pad,
    .connect = connect_pad,
    RESAMPLES,
};

const struct layer_kind crop_kind = {
    .word = "crop",
    .optional = FIELD(BEFORE) | FIELD(AFTER),
    .connect = connect_crop,
    RESAMPLES,
};

const struct layer_kind resize_kind = {
    .word = "resize",
    .required = FIELD(WINDOW),
    .optional = FIELD(SAMPLING) | FIELD(ALIGN),
    .connect = connect_resize,
    RESAMPLES,
};
