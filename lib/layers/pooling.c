/* maxpool, avgpool, subsample and globalavg: one value for each window of each map. */
#include "ops/pooling.h"
#include "layers/geometry.h"
#include "layers/kinds.h"

/* With more padding, a window could hold nothing but padding. */
static convae_status check(const convae_layer_options *options)
{
    if (options->pad[0] > options->window[0] / 2 || options->pad[1] > options->window[1] / 2)
        return FAIL(CONVAE_ERROR_ARGUMENT, "pad=%ux%u is more than half of a %ux%u pooling window",
                    options->pad[0], options->pad[1], options->window[0], options->window[1]);
    return CONVAE_OK;
}

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    return layer_slide_window(layer, "window", layer->input.channels, &layer->pooling);
}

static convae_status connect_global(struct layer *layer,
                                    [[maybe_unused]] const struct layer *source)
{
    layer->output = (convae_shape){layer->input.channels, 1, 1};
    layer->flat = true;
    layer->pooling = tiling_window(layer->input, layer->output);
    return CONVAE_OK;
}

static void forward_max(const struct layer_call *call)
{
    maxpool_forward(call->team, &call->layer->pooling, call->samples, call->x, call->activation,
                    call->y, call->winners);
}

static void backward_max(const struct layer_call *call)
{
    if (call->dx)
        spread_to_winners(call->team, &call->layer->pooling, call->samples, call->dy, call->winners,
                          call->dx);
}

/* Only subsample has arrays. Without them, the sums become means. */
static void forward_sum(const struct layer_call *call)
{
    sumpool_forward(call->team, &call->layer->pooling, call->samples, call->x,
                    call->arrays[ARRAY_WEIGHT], call->arrays[ARRAY_BIAS], call->activation,
                    call->y);
}

static void backward_sum(const struct layer_call *call)
{
    sumpool_backward(call->team, &call->layer->pooling, call->samples, call->x,
                     call->arrays[ARRAY_WEIGHT], call->dy, call->dx, call->gradients[ARRAY_WEIGHT],
                     call->gradients[ARRAY_BIAS]);
}

static void curve_sum(const struct layer_call *call)
{
    const size_t channels = call->layer->input.channels;
    const float *weights = call->arrays[ARRAY_WEIGHT];
    const float mean = 1 / (float)window_area(&call->layer->pooling);
    backward_sum(call);
    for (size_t at = 0; call->dx && at < call_inputs(call); at += channels) {
        for (size_t c = 0; c < channels; c++)
            call->dx[at + c] *= weights ? weights[c] : mean;
    }
}

static void declare_subsample(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    arrays[ARRAY_WEIGHT] = arrays[ARRAY_BIAS] = array_per_channel(layer->input.channels);
}

static uint64_t count_subsample(const struct layer *layer)
{
    return size_mul(window_area(&layer->pooling) + 1, shape_values(layer->output));
}

static void initialise_subsample(const struct layer *layer, [[maybe_unused]] struct spread spread,
                                 [[maybe_unused]] struct random *random, float *flat)
{
    array_fill(layer->arrays[ARRAY_WEIGHT], 1 / (float)window_area(&layer->pooling), flat);
}

#define SLIDING_WINDOW                                                                             \
    .required = FIELD(WINDOW), .optional = FIELD(STRIDE) | FIELD(PAD), .check = check,             \
    .connect = connect
#define SUMMED_WINDOW                                                                              \
    .role = ROLE_AVERAGE, .forward = forward_sum, .backward = backward_sum, .curve = curve_sum

const struct layer_kind maxpool_kind = {
    .word = "maxpool",
    .role = ROLE_MAXPOOL,
    .traits = APPLIES_ACTIVATION,
    SLIDING_WINDOW,
    .forward = forward_max,
    .backward = backward_max,
};

const struct layer_kind avgpool_kind = {
    .word = "avgpool",
    .traits = APPLIES_ACTIVATION,
    SLIDING_WINDOW,
    SUMMED_WINDOW,
};

const struct layer_kind subsample_kind = {
    .word = "subsample",
    .traits = BACKWARD_READS_X | APPLIES_ACTIVATION,
    SLIDING_WINDOW,
    SUMMED_WINDOW,
    .declare = declare_subsample,
    .count_connections = count_subsample,
    .initialise = initialise_subsample,
};

const struct layer_kind globalavg_kind = {
    .word = "globalavg",
    .traits = APPLIES_ACTIVATION,
    SUMMED_WINDOW,
    .connect = connect_global,
};
