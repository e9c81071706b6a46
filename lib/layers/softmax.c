/* softmax: each pixel's channels become shares that sum to one. */
#include "kernels/scores.h"
#include "layers/kinds.h"

static void forward_pixels(const void *state, struct range pixels, [[maybe_unused]] float *scratch)
{
    const struct layer_call *call = state;
    const size_t channels = call->layer->input.channels;
    const size_t at = pixels.first * channels;
    call->team->kernels->scores->softmax(call->x + at, range_length(pixels), channels,
                                         call->y + at);
}

static void backward_pixels(const void *state, struct range pixels, [[maybe_unused]] float *scratch)
{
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

/* Output j moves with input i by y[i] * (1 - y[i]) if they are the same, and else -y[i] * y[j]. */
static void curve(const struct layer_call *call)
{
    const size_t channels = call->layer->input.channels;
    for (size_t at = 0; call->dx && at < call_inputs(call); at += channels) {
        const float *y = call->y + at;
        float total = 0;
        for (size_t i = 0; i < channels; i++)
            total += call->dy[at + i] * y[i] * y[i];
        for (size_t i = 0; i < channels; i++)
            call->dx[at + i] = y[i] * y[i] * (total + call->dy[at + i] * (1 - 2 * y[i]));
    }
}

const struct layer_kind softmax_kind = {
    .word = "softmax",
    .role = ROLE_SOFTMAX,
    .traits = BACKWARD_READS_Y | WORKS_IN_PLACE,
    .forward = forward,
    .backward = backward,
    .curve = curve,
};
