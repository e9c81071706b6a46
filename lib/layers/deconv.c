/* deconv: transposed convolution, on weights of its own or on those of a conv. */
#include "layers/filters.h"
#include "layers/geometry.h"
#include "layers/kinds.h"

static convae_status check(const convae_layer_options *options)
{
    for (size_t side = 0; side < 2; side++) {
        if (options->extra[side] >= size_max(options->stride[side], options->dilation[side]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "deconv's extra=%u must be less than its stride or its dilation",
                        options->extra[side]);
    }
    return CONVAE_OK;
}

/* The length of the image along one side; 0 if the padding takes it all. */
static size_t image_length(const convae_layer_options *options, size_t side, size_t positions)
{
    const struct axis axis = options_axis(options, side);
    const size_t padded = (positions - 1) * axis.stride + axis_span(axis) + options->extra[side];
    return padded - size_min(2 * axis.pad, padded);
}

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const convae_layer_options *options = &layer->options;
    const size_t rows = image_length(options, 0, layer->input.rows);
    const size_t columns = image_length(options, 1, layer->input.columns);
    if (rows == 0 || columns == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "pad=%ux%u leaves no output from its %ux%u input",
                    options->pad[0], options->pad[1], layer->input.rows, layer->input.columns);
    TRY(filters_check_groups(layer));
    TRY(layer_set_output(layer, options->units, rows, columns));
    layer->transposed = true;
    layer->convolution = (struct convolution){
        .window = {layer->output, layer->input, options_axis(options, 0), options_axis(options, 1)},
        .groups = options->groups,
    };
    return window_check_padding(&layer->convolution.window);
}

static convae_status connect_tied(struct layer *layer, const struct layer *source)
{
    if (source->kind != &conv_kind)
        return refuse_source(layer, source, "a conv");
    return filters_tie(layer, source);
}

static const struct layer_kind tied_deconv_kind = {
    .word = "deconv",
    LINEAR_KIND,
    .required = FIELD(SOURCE),
    .optional = FIELD(BIAS),
    .source_key = "tied",
    .connect = connect_tied,
    .declare = filters_declare,
};

const struct layer_kind deconv_kind = {
    .word = "deconv",
    LINEAR_KIND,
    .required = FIELD(UNITS) | FIELD(WINDOW),
    .optional =
        FIELD(STRIDE) | FIELD(PAD) | FIELD(DILATION) | FIELD(GROUPS) | FIELD(EXTRA) | FIELD(BIAS),
    .tied = &tied_deconv_kind,
    .check = check,
    .connect = connect,
    .declare = filters_declare,
};
