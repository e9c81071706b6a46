/* dense: a convolution of one pixel, whose channels are all of the input's values. */
#include "layers/filters.h"
#include "layers/geometry.h"
#include "layers/kinds.h"

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const struct axis point = {.size = 1, .stride = 1, .dilation = 1};
    const convae_shape image = {(uint32_t)shape_values(layer->input), 1, 1};
    layer->output = (convae_shape){layer->options.units, 1, 1};
    layer->flat = true;
    layer->convolution = (struct convolution){{image, layer->output, point, point}, 1};
    return CONVAE_OK;
}

static convae_status connect_tied(struct layer *layer, const struct layer *source)
{
    if (source->kind != &dense_kind)
        return refuse_source(layer, source, "a dense layer with weights of its own");
    return filters_tie(layer, source);
}

static void declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    if (!layer->options.source)
        arrays[ARRAY_WEIGHT] = array_as_matrix(filters_weight(layer, layer->input));
    if (!layer->options.no_bias)
        arrays[ARRAY_BIAS] = array_vector(layer->output);
}

static const struct layer_kind tied_dense_kind = {
    .word = "dense",
    LINEAR_KIND,
    .required = FIELD(SOURCE),
    .optional = FIELD(BIAS),
    .source_key = "tied",
    .connect = connect_tied,
    .declare = declare,
};

const struct layer_kind dense_kind = {
    .word = "dense",
    LINEAR_KIND,
    .required = FIELD(UNITS),
    .optional = FIELD(BIAS),
    .tied = &tied_dense_kind,
    .connect = connect,
    .declare = declare,
};
