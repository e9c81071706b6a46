/* conv: cross-correlation with zero padding, in groups or under a connection table. */
#include "core/memory.h"
#include "layers/filters.h"
#include "layers/geometry.h"
#include "layers/kinds.h"
#include "layers/table.h"

constexpr size_t TABLE_ENTRIES_LIMIT = (size_t)1 << 23;

static convae_status check(const convae_layer_options *options)
{
    if (!options->table)
        return CONVAE_OK;
    if (options->groups > 1)
        return FAIL(CONVAE_ERROR_ARGUMENT, "conv takes a table or groups, not both");
    if (size_mul(options->units, options->table_inputs) > TABLE_ENTRIES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "a table of %ux%u is past the limit of %zu entries",
                    options->units, options->table_inputs, TABLE_ENTRIES_LIMIT);
    return CONVAE_OK;
}

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const convae_layer_options *options = &layer->options;
    if (options->table && options->table_inputs != layer->input.channels)
        return FAIL(CONVAE_ERROR_ARGUMENT, "its table is for %u input maps, but it gets %u",
                    options->table_inputs, layer->input.channels);
    TRY(filters_check_groups(layer));
    layer->convolution.groups = options->groups;
    return layer_slide_window(layer, "kernel", options->units, &layer->convolution.window);
}

static convae_status prepare_mask(struct layer *layer, const convae_context *context)
{
    if (!layer->options.table)
        return CONVAE_OK;
    const struct array *weight = layer->arrays[ARRAY_WEIGHT];
    layer->mask = memory_new(context, weight->floats, sizeof(float));
    if (!layer->mask)
        return CONVAE_ERROR_MEMORY;
    for (size_t tap = 0; tap < convolution_taps(&layer->convolution); tap++) {
        float *row = layer->mask + tap * weight->order.value_stride;
        for (size_t map = 0; map < layer->options.units; map++)
            row[map] = table_connects(&layer->options, map, tap % layer->input.channels) ? 1 : 0;
    }
    return CONVAE_OK;
}

const struct layer_kind conv_kind = {
    .word = "conv",
    LINEAR_KIND,
    .required = FIELD(UNITS) | FIELD(WINDOW),
    .optional =
        FIELD(STRIDE) | FIELD(PAD) | FIELD(DILATION) | FIELD(GROUPS) | FIELD(BIAS) | FIELD(TABLE),
    .check = check,
    .connect = connect,
    .declare = filters_declare,
    .prepare = prepare_mask,
};
