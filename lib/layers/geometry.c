/* The shape rules that several kinds of layer share. */
#include "layers/geometry.h"

struct axis options_axis(const convae_layer_options *options, size_t side)
{
    return (struct axis){
        .size = options->window[side],
        .stride = options->stride[side],
        .pad = options->pad[side],
        .dilation = size_max(options->dilation[side], 1),
    };
}

static convae_status refuse_window(const struct window *window, const char *noun)
{
    const struct axis down = window->down;
    const struct axis across = window->across;
    const bool dilated = axis_span(down) > down.size || axis_span(across) > across.size;
    return FAIL(CONVAE_ERROR_ARGUMENT, "a %zux%zu %s%s does not fit its %ux%u input%s", down.size,
                across.size, noun, dilated ? ", once dilated," : "", window->image.rows,
                window->image.columns, down.pad || across.pad ? ", even with padding" : "");
}

convae_status layer_slide_window(struct layer *layer, const char *noun, size_t maps,
                                 struct window *window)
{
    const convae_shape image = layer->input;
    const struct axis down = options_axis(&layer->options, 0);
    const struct axis across = options_axis(&layer->options, 1);
    *window = (struct window){.image = image, .down = down, .across = across};

    const size_t rows = axis_positions(down, image.rows);
    const size_t columns = axis_positions(across, image.columns);
    if (rows == 0 || columns == 0)
        return refuse_window(window, noun);
    TRY(layer_set_output(layer, maps, rows, columns));
    window->maps = layer->output;
    return window_check_padding(window);
}

convae_status window_check_padding(const struct window *window)
{
    const size_t rows = window->image.rows + 2 * window->down.pad;
    const size_t columns = window->image.columns + 2 * window->across.pad;
    if (size_mul(window->image.channels, size_mul(rows, columns)) > SAMPLE_VALUES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "padding to %ux%zux%zu is past the limit of %zu values",
                    window->image.channels, rows, columns, SAMPLE_VALUES_LIMIT);
    return CONVAE_OK;
}

convae_status layer_set_written_output(struct layer *layer, convae_shape written)
{
    layer->flat = written.rows == 0 && written.columns == 0;
    layer->output = layer->flat ? (convae_shape){written.channels, 1, 1} : written;
    if (!layer->flat && written.channels == 0)
        layer->output.channels = 1;
    return shape_check(layer->output);
}

convae_status layer_mirror(struct layer *layer, const struct layer *source)
{
    if (!shape_equal(layer->input, source->output))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "its input is " SHAPE_FORMAT ", but to undo layer %s it must be " SHAPE_FORMAT,
                    SHAPE_FIELDS(layer->input), source->options.name, SHAPE_FIELDS(source->output));
    layer->output = source->input;
    layer->flat = source->flat_input;
    return CONVAE_OK;
}

convae_status refuse_source(const struct layer *layer, const struct layer *source,
                            const char *wanted)
{
    const bool tied = source->kind->role == ROLE_LINEAR && source->options.source;
    return FAIL(CONVAE_ERROR_ARGUMENT, "%s= must name %s, not %s (%s%s)", layer->kind->source_key,
                wanted, source->options.name, tied ? "tied " : "", source->kind->word);
}

struct window tiling_window(convae_shape image, convae_shape maps)
{
    const size_t rows = image.rows / maps.rows;
    const size_t columns = image.columns / maps.columns;
    return (struct window){
        .image = image,
        .maps = maps,
        .down = {.size = rows, .stride = rows, .dilation = 1},
        .across = {.size = columns, .stride = columns, .dilation = 1},
    };
}
