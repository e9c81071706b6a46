/* unpool and upsample: the transposes of pooling, which give each value a window to fill. */
#include "core/memory.h"
#include "layers/geometry.h"
#include "layers/kinds.h"
#include "ops/pooling.h"

static void forward_to_winners(const struct layer_call *call)
{
    spread_to_winners(call->team, &call->layer->pooling, call->samples, call->x, call->winners,
                      call->y);
}

static void backward_from_winners(const struct layer_call *call)
{
    if (call->dx)
        collect_from_winners(call->team, &call->layer->pooling, call->samples, call->dy,
                             call->winners, call->dx);
}

static void forward_to_windows(const struct layer_call *call)
{
    sumpool_backward(call->team, &call->layer->pooling, call->samples, nullptr, call->layer->ones,
                     call->x, call->y, nullptr, nullptr);
}

static void backward_from_windows(const struct layer_call *call)
{
    if (call->dx)
        sumpool_forward(call->team, &call->layer->pooling, call->samples, call->dy,
                        call->layer->ones, nullptr, (struct activation){ACTIVATION_NONE, 0},
                        call->dx);
}

static convae_status prepare_ones(struct layer *layer, const convae_context *context)
{
    layer->ones = memory_new(context, layer->input.channels, sizeof(float));
    if (!layer->ones)
        return CONVAE_ERROR_MEMORY;
    for (size_t channel = 0; channel < layer->input.channels; channel++)
        layer->ones[channel] = 1;
    return CONVAE_OK;
}

#define FILLS_WINDOWS                                                                              \
    .prepare = prepare_ones, .forward = forward_to_windows, .backward = backward_from_windows
#define UNPOOL_SYNTAX .word = "unpool", .required = FIELD(SOURCE), .source_key = "of"

/* What unpool becomes when its source has no winners. */
static const struct layer_kind spreading_kind = {
    UNPOOL_SYNTAX,
    FILLS_WINDOWS,
};

static convae_status connect_unpool(struct layer *layer, const struct layer *source)
{
    if (source->kind->role == ROLE_AVERAGE)
        layer->kind = &spreading_kind;
    else if (source->kind->role != ROLE_MAXPOOL)
        return refuse_source(layer, source, "a pooling layer");
    layer->pooling = source->pooling;
    return layer_mirror(layer, source);
}

static convae_status connect_upsample(struct layer *layer,
                                      [[maybe_unused]] const struct layer *source)
{
    const convae_shape input = layer->input;
    const uint32_t *factor = layer->options.window;
    TRY(layer_set_output(layer, input.channels, size_mul(input.rows, factor[0]),
                         size_mul(input.columns, factor[1])));
    layer->pooling = tiling_window(layer->output, input);
    return CONVAE_OK;
}

const struct layer_kind unpool_kind = {
    UNPOOL_SYNTAX,
    .role = ROLE_UNPOOL,
    .connect = connect_unpool,
    .forward = forward_to_winners,
    .backward = backward_from_winners,
};

const struct layer_kind upsample_kind = {
    .word = "upsample",
    .required = FIELD(WINDOW),
    .connect = connect_upsample,
    FILLS_WINDOWS,
};
