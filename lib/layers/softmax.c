/* softmax: each pixel's channels become shares that sum to one. */
#include "kernels/scores.h"
#include "layers/kinds.h"

static void forward_pixels(const void *state, struct range pixels, float *scratch)
{
    (void)scratch;
    const struct layer_call *call = state;
    const size_t channels = call->layer->input.channels;
    const size_t at = pixels.first * channels;
    call->team->kernels->scores->softmax(call->x + at, range_length(pixels), channels,
                                         call->y + at);
}

static void backward_pixels(const void *state, struct range pixels, float *scratch)
{
    (void)scratch;
    const struct layer_call *call = state;
    const size_t channels = call->layer->input.channels;
    const size_t at = pixels.first * channels;
    call->team->kernels->scores->softmax_backward(call->y + at, call->dy + at, range_length(pixels),
                                                  channels, call->dx + at);
}

static void forward(const struct layer_call *call)
{
    team_run(call->team, call_pixels(call), 3.0 * (double)call_inputs(call), forward_pixels, call);
}

static void backward(const struct layer_call *call)
{
    if (call->dx)
        team_run(call->team, call_pixels(call), (double)call_inputs(call), backward_pixels, call);
}

const struct layer_kind softmax_kind = {
    .word = "softmax",
    .role = ROLE_SOFTMAX,
    .traits = BACKWARD_READS_Y | WORKS_IN_PLACE,
    .forward = forward,
    .backward = backward,
};
