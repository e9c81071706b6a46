/* Deriving the network that runs another on every window of a larger image, with shared work. */
#include "core/memory.h"
#include "layers/kinds.h"
#include "net/assembly.h"

#include <stdio.h>
#include <string.h>

/* Whether a layer must first have each window's values gathered into one pixel. */
static bool needs_gathering(const struct layer *layer)
{
    return layer->kind == &rbf_kind && shape_pixels(layer->input) > 1;
}

static bool flattens(const struct layer *layer)
{
    return layer->kind == &reshape_kind && !shape_equal(layer->input, layer->output);
}

/* A convolution that copies each value of a window to a map of its own, in C, H, W order. */
static convae_status append_gathering(convae_network *slid, convae_shape window, const char *name)
{
    return assembly_add(slid, &conv_kind,
                        (convae_layer_options){.units = (uint32_t)shape_values(window),
                                               .window = {window.rows, window.columns},
                                               .groups = window.channels,
                                               .no_bias = 1,
                                               .name = name});
}

static convae_status append_rbf(convae_network *slid, const struct layer *layer)
{
    char name[sizeof "gathered_4096"];
    snprintf(name, sizeof name, "gathered_%u", (unsigned)(slid->layer_count % 10000));
    if (needs_gathering(layer))
        TRY(append_gathering(slid, layer->input, name));
    struct layer copy;
    TRY(layer_init(slid->context, &pixelrbf_kind, &layer->options, &copy));
    return assembly_append(slid, &copy);
}

static convae_status append_slid(convae_network *slid, const struct layer *layer)
{
    const convae_layer_options *own = &layer->options;
    const bool is_dense = layer_is_written_as(layer, &dense_kind);
    convae_layer_options options = {.name = own->name, .no_bias = own->no_bias};
    if ((is_dense || flattens(layer)) && shape_pixels(layer->output) > 1)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "layer %s (%s) cannot slide: it makes new maps of a whole window, and those "
                    "of neighbouring windows would overlap",
                    own->name, layer->kind->word);
    if (layer->kind == &permute_kind || layer->kind == &resize_kind)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "layer %s (%s) cannot slide: it depends on the size of the whole image",
                    own->name, layer->kind->word);
    if (flattens(layer))
        return append_gathering(slid, layer->input, own->name);
    if (layer->kind == &rbf_kind)
        return append_rbf(slid, layer);
    if (is_dense && own->source) {
        options.source = own->source;
        return assembly_add(slid, &deconv_kind, options);
    }
    if (is_dense || layer->kind == &globalavg_kind || layer->kind == &reshape_kind) {
        /* A reshape that changes nothing becomes the mean of one value. */
        const bool is_idle = layer->kind == &reshape_kind;
        options.units = own->units;
        options.window[0] = is_idle ? 1 : layer->input.rows;
        options.window[1] = is_idle ? 1 : layer->input.columns;
        options.stride[0] = options.stride[1] = 1;
        return assembly_add(slid, is_dense ? &conv_kind : &avgpool_kind, options);
    }
    struct layer copy;
    TRY(layer_init(slid->context, layer->kind, own, &copy));
    return assembly_append(slid, &copy);
}

static void fill_gathering(convae_network *slid, struct layer *layer)
{
    const struct array *weight = layer->arrays[ARRAY_WEIGHT];
    const size_t taps = shape_pixels(weight->order.block);
    for (size_t map = 0; map < weight->order.units; map++)
        slid->values[weight->offset + map * weight->order.unit_stride +
                     map % taps * weight->order.value_stride] = 1;
    layer->frozen = true;
}

/* A dense layer's weights already lie as those of a convolution over its whole input. */
static void copy_arrays(const convae_network *network, const struct layer *from,
                        convae_network *slid, struct layer *to)
{
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++) {
        if (from->arrays[slot])
            memcpy(slid->values + to->arrays[slot]->offset,
                   network->values + from->arrays[slot]->offset,
                   from->arrays[slot]->floats * sizeof(float));
    }
    to->frozen = from->frozen;
}

static convae_status copy_codes(const convae_network *network, const struct layer *from,
                                convae_network *slid, const struct layer *to)
{
    const struct array *codes = from->arrays[ARRAY_WEIGHT];
    float *values = memory_new_raw(network->context, array_values(codes), sizeof *values);
    if (!values)
        return CONVAE_ERROR_MEMORY;
    array_export(codes, network->values, values);
    array_import(to->arrays[ARRAY_WEIGHT], values, slid->values);
    memory_free(network->context, values);
    return CONVAE_OK;
}

static convae_status fill(const convae_network *network, convae_network *slid)
{
    for (size_t i = 0; i < network->layer_count; i++)
        TRY(append_slid(slid, &network->layers[i]));
    TRY(assembly_finish(slid));
    TRY(network_allocate(slid));
    struct layer *to = slid->layers;
    for (size_t i = 0; i < network->layer_count; i++, to++) {
        const struct layer *from = &network->layers[i];
        if (needs_gathering(from))
            fill_gathering(slid, to++);
        copy_arrays(network, from, slid, to);
        if (flattens(from))
            fill_gathering(slid, to);
        /* Gathering has put the values of a window in another order. */
        if (needs_gathering(from))
            TRY(copy_codes(network, from, slid, to));
    }
    return network_copy_input_rules(network, slid);
}

convae_status network_slide(const convae_network *network, size_t rows, size_t columns,
                            convae_network **slid)
{
    const convae_shape input = {network->input.channels, (uint32_t)rows, (uint32_t)columns};
    size_t layers = network->layer_count;
    for (size_t i = 0; i < network->layer_count; i++)
        layers += needs_gathering(&network->layers[i]);
    convae_network *made = nullptr;
    TRY(assembly_begin(network->context, input, layers, &made));
    const convae_status status = fill(network, made);
    if (status == CONVAE_OK)
        *slid = made;
    else
        convae_network_free(made);
    return status;
}

convae_status convae_network_slide(const convae_network *network, uint32_t rows, uint32_t columns,
                                   convae_network **slid)
{
    REQUIRE(network);
    REQUIRE(slid);
    if (rows < network->input.rows || columns < network->input.columns)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a window of %ux%u does not fit an image of %ux%u",
                    network->input.rows, network->input.columns, rows, columns);
    return network_slide(network, rows, columns, slid);
}

/* Pixels of a layer's input from one of its outputs to the next. */
static double layer_step(const struct layer *layer, size_t side)
{
    if (layer->kind == &globalavg_kind)
        return 1;
    const bool is_linear = layer->kind->role == ROLE_LINEAR;
    const struct window *window = is_linear ? &layer->convolution.window : &layer->pooling;
    const double stride = (double)size_max((side ? window->across : window->down).stride, 1);
    const bool spreads = layer->transposed || layer_is_written_as(layer, &unpool_kind) ||
                         layer->kind == &upsample_kind;
    return spreads ? 1 / stride : stride;
}

convae_status convae_network_get_step(const convae_network *network, double *down, double *across)
{
    REQUIRE(network);
    REQUIRE(down);
    REQUIRE(across);
    *down = *across = 1;
    for (size_t i = 0; i < network->layer_count; i++) {
        *down *= layer_step(&network->layers[i], 0);
        *across *= layer_step(&network->layers[i], 1);
    }
    return CONVAE_OK;
}
