/* Declaring, counting and drawing the weights of conv, deconv and dense layers. */
#include "layers/filters.h"

#include "layers/geometry.h"
#include "layers/table.h"

#include <math.h>

struct array filters_weight(const struct layer *layer, convae_shape block)
{
    const uint32_t maps = layer->convolution.window.maps.channels;
    struct array weight = {
        .rank = 4,
        .dimensions = {maps, SHAPE_FIELDS(block)},
        .trainable = true,
        .decays = true,
        .order = {.units = maps,
                  .block = block,
                  .unit_stride = 1,
                  .value_stride = convolution_weight_stride(&layer->convolution)},
    };
    for (size_t map = 0; layer->options.table && map < maps; map++)
        weight.left_out += table_gaps(&layer->options, map) * shape_pixels(block);
    return weight;
}

void filters_declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    const convae_layer_options *options = &layer->options;
    if (!options->source) {
        const uint32_t channels = layer->convolution.window.image.channels / options->groups;
        const convae_shape block = {channels, options->window[0], options->window[1]};
        arrays[ARRAY_WEIGHT] = filters_weight(layer, block);
    }
    if (!options->no_bias)
        arrays[ARRAY_BIAS] = array_per_channel(layer->output.channels);
}

convae_status filters_check_groups(const struct layer *layer)
{
    const convae_layer_options *options = &layer->options;
    if (layer->input.channels % options->groups || options->units % options->groups)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%u groups must divide both its %u inputs and %u maps",
                    options->groups, layer->input.channels, options->units);
    return CONVAE_OK;
}

convae_status filters_tie(struct layer *layer, const struct layer *source)
{
    layer->convolution = source->convolution;
    layer->transposed = true;
    layer->arrays[ARRAY_WEIGHT] = source->arrays[ARRAY_WEIGHT];
    return layer_mirror(layer, source);
}

uint64_t filters_count_connections(const struct layer *layer)
{
    const uint64_t weights = array_connected(layer->arrays[ARRAY_WEIGHT]);
    const uint64_t biases = layer->arrays[ARRAY_BIAS] ? shape_values(layer->output) : 0;
    return weights * shape_pixels(layer->convolution.window.maps) + biases;
}

/* How many of a transposed window's taps reach one output along an axis, on average. */
static double taps_reaching(struct axis axis, size_t positions)
{
    return fmin(fmax((double)axis.size / (double)axis.stride, 1), (double)positions);
}

/* How many inputs are summed into an output that the weights of `map` reach. */
static double fan_in(const struct layer *layer, size_t map)
{
    const struct convolution *convolution = &layer->convolution;
    const struct window *window = &convolution->window;
    if (layer->transposed)
        return (double)window->maps.channels / (double)convolution->groups *
               taps_reaching(window->down, window->maps.rows) *
               taps_reaching(window->across, window->maps.columns);
    const size_t gaps = table_gaps(&layer->options, map) * window_area(window);
    return (double)size_max(convolution_taps(convolution) - gaps, 1);
}

/* Uniform weights of variance gain / fan-in keep the outputs as large as the inputs. */
static float first_bound(struct spread spread, double inputs)
{
    return (float)(spread.as_lecun ? LECUN_BOUND / inputs : sqrt(3 * spread.gain / inputs));
}

void filters_initialise(const struct layer *layer, struct spread spread, struct random *random,
                        float *flat)
{
    if (layer->options.source)
        return;
    const struct array *weight = layer->arrays[ARRAY_WEIGHT];
    const size_t taps = convolution_taps(&layer->convolution);
    for (size_t first = 0; first < weight->order.units; first += LINE_FLOATS) {
        const size_t maps = size_min(LINE_FLOATS, weight->order.units - first);
        float bounds[LINE_FLOATS];
        for (size_t map = 0; map < maps; map++)
            bounds[map] = first_bound(spread, fan_in(layer, first + map));
        for (size_t tap = 0; tap < taps; tap++) {
            const size_t row = tap * weight->order.value_stride + first;
            for (size_t map = 0; map < maps; map++) {
                if (!layer->mask || layer->mask[row + map] != 0)
                    flat[weight->offset + row + map] = bounds[map] * random_between(random, -1, 1);
            }
        }
    }
}
