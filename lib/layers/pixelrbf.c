/* pixelrbf: rbf at each pixel, over its channels. It is what rbf becomes when a network slides. */
#include "layers/kinds.h"

/* The rbf layer that reads one pixel. */
static struct layer on_one_pixel(const struct layer *layer)
{
    struct layer rbf = *layer;
    rbf.kind = &rbf_kind;
    rbf.input.rows = rbf.input.columns = rbf.output.rows = rbf.output.columns = 1;
    return rbf;
}

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    return layer_set_output(layer, layer->options.units, layer->input.rows, layer->input.columns);
}

static void declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    const struct layer rbf = on_one_pixel(layer);
    rbf_kind.declare(&rbf, arrays);
}

static uint64_t count_connections(const struct layer *layer)
{
    return rbf_kind.count_connections(layer) * shape_pixels(layer->input);
}

static void initialise(const struct layer *layer, struct spread spread, struct random *random,
                       float *flat)
{
    const struct layer rbf = on_one_pixel(layer);
    rbf_kind.initialise(&rbf, spread, random, flat);
}

/* Channels come last, so pixels lie as samples of one pixel would. */
static void run_on_pixels(const struct layer_call *call, void (*pass)(const struct layer_call *))
{
    const struct layer rbf = on_one_pixel(call->layer);
    struct layer_call pixels = *call;
    pixels.layer = &rbf;
    pixels.samples = call_pixels(call);
    pass(&pixels);
}

static void forward(const struct layer_call *call)
{
    run_on_pixels(call, rbf_kind.forward);
}

static void backward(const struct layer_call *call)
{
    run_on_pixels(call, rbf_kind.backward);
}

static void curve(const struct layer_call *call)
{
    run_on_pixels(call, rbf_kind.curve);
}

const struct layer_kind pixelrbf_kind = {
    .word = "pixelrbf",
    .traits = BACKWARD_READS_X,
    .required = FIELD(UNITS),
    .optional = FIELD(TRAINED),
    .connect = connect,
    .declare = declare,
    .count_connections = count_connections,
    .initialise = initialise,
    .forward = forward,
    .backward = backward,
    .curve = curve,
};
