/* softmax, logsoftmax and logits: each pixel's channels are the scores of classes. */
#include "kernels/scores.h"
#include "layers/kinds.h"
#include "ops/elementwise.h"

#include <math.h>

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

static void forward_logarithm(const struct layer_call *call)
{
    const size_t channels = call->layer->input.channels;
    for (size_t at = 0; at < call_inputs(call); at += channels) {
        const float *x = call->x + at;
        float largest = x[0];
        float total = 0;
        for (size_t i = 1; i < channels; i++)
            largest = fmaxf(largest, x[i]);
        for (size_t i = 0; i < channels; i++)
            total += expf(x[i] - largest);
        const float logarithm = logf(total);
        for (size_t i = 0; i < channels; i++)
            call->y[at + i] = x[i] - largest - logarithm;
    }
}

/* Output j moves with input i by 1 - p if they are the same, and else -p, where p is exp(y[i]). */
static void undo_logarithm(const struct layer_call *call, bool squared)
{
    const size_t channels = call->layer->input.channels;
    for (size_t at = 0; call->dx && at < call_inputs(call); at += channels) {
        float total = 0;
        for (size_t i = at; i < at + channels; i++)
            total += call->dy[i];
        for (size_t i = at; i < at + channels; i++) {
            const float p = expf(call->y[i]);
            call->dx[i] =
                squared ? call->dy[i] * (1 - 2 * p) + p * p * total : call->dy[i] - p * total;
        }
    }
}

static void backward_logarithm(const struct layer_call *call)
{
    undo_logarithm(call, false);
}

static void curve_logarithm(const struct layer_call *call)
{
    undo_logarithm(call, true);
}

static void forward_unchanged(const struct layer_call *call)
{
    elementwise_copy(call->team, call->x, call_inputs(call), call->y);
}

static void backward_unchanged(const struct layer_call *call)
{
    if (call->dx)
        elementwise_copy(call->team, call->dy, call_inputs(call), call->dx);
}

const struct layer_kind softmax_kind = {
    .word = "softmax",
    .role = ROLE_SOFTMAX,
    .traits = BACKWARD_READS_Y | WORKS_IN_PLACE,
    .forward = forward,
    .backward = backward,
    .curve = curve,
};

const struct layer_kind logsoftmax_kind = {
    .word = "logsoftmax",
    .role = ROLE_SOFTMAX,
    .traits = BACKWARD_READS_Y | WORKS_IN_PLACE | GIVES_LOGITS,
    .forward = forward_logarithm,
    .backward = backward_logarithm,
    .curve = curve_logarithm,
};

const struct layer_kind logits_kind = {
    .word = "logits",
    .role = ROLE_SOFTMAX,
    .traits = WORKS_IN_PLACE | GIVES_LOGITS,
    .forward = forward_unchanged,
    .backward = backward_unchanged,
};
