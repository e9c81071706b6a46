/* reshape: the same values in C, H, W order, under a new shape. */
#include "kernels/layout.h"
#include "layers/geometry.h"
#include "layers/kinds.h"
#include "ops/elementwise.h"

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    TRY(layer_set_written_output(layer, layer->options.shape));
    if (shape_values(layer->output) != shape_values(layer->input))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    SHAPE_FORMAT " is %zu values, but its " SHAPE_FORMAT " input has %zu",
                    SHAPE_FIELDS(layer->output), shape_values(layer->output),
                    SHAPE_FIELDS(layer->input), shape_values(layer->input));
    return CONVAE_OK;
}

/* Whether channels-last order differs from C, H, W order. */
static bool is_interleaved(convae_shape shape)
{
    return shape.channels > 1 && shape_pixels(shape) > 1;
}

static size_t scratch_floats(const struct layer *layer)
{
    const bool two_steps = is_interleaved(layer->input) && is_interleaved(layer->output);
    return two_steps ? shape_values(layer->input) : 0;
}

struct reordering {
    const struct layout_kernels *layout;
    convae_shape from_shape, to_shape;
    const float *from;
    float *to;
};

static void reorder_samples(const void *state, struct range samples, float *scratch)
{
    const struct reordering *job = state;
    const convae_shape before = job->from_shape;
    const convae_shape after = job->to_shape;
    for (size_t sample = samples.first; sample < samples.end; sample++) {
        const float *planes = job->from + sample * shape_values(before);
        float *to = job->to + sample * shape_values(before);
        if (is_interleaved(before)) {
            float *separated = is_interleaved(after) ? scratch : to;
            job->layout->transpose(planes, before.channels, shape_pixels(before), before.channels,
                                   separated, shape_pixels(before));
            planes = separated;
        }
        if (is_interleaved(after))
            job->layout->transpose(planes, shape_pixels(after), after.channels, shape_pixels(after),
                                   to, after.channels);
    }
}

static void reorder(const struct layer_call *call, convae_shape from_shape, const float *from,
                    convae_shape to_shape, float *to)
{
    const bool same_order = from_shape.channels == to_shape.channels ||
                            !(is_interleaved(from_shape) || is_interleaved(to_shape));
    if (same_order) {
        elementwise_copy(call->team, from, call_inputs(call), to);
        return;
    }
    const struct reordering job = {call->team->kernels->layout, from_shape, to_shape, from, to};
    team_run(call->team, call->samples, (double)call_inputs(call), reorder_samples, &job);
}

static void forward(const struct layer_call *call)
{
    reorder(call, call->layer->input, call->x, call->layer->output, call->y);
}

static void backward(const struct layer_call *call)
{
    if (call->dx)
        reorder(call, call->layer->output, call->dy, call->layer->input, call->dx);
}

const struct layer_kind reshape_kind = {
    .word = "reshape",
    .required = FIELD(SHAPE),
    .connect = connect,
    .forward = forward,
    .backward = backward,
    .scratch_floats = scratch_floats,
};
