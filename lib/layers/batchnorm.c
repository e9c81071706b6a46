/* batchnorm: each channel is standardised over the batch, then scaled and shifted. */
#include "layers/kinds.h"
#include "ops/normalisation.h"

#include <math.h>

constexpr double MOMENTUM = 0.1;

/* What a training step keeps in call->state, as one row of channels each. */
enum {
    STATE_MEAN,
    STATE_VARIANCE,
    STATE_SLOPE, /* The gradient that reaches x through the batch's statistics is a line in x. */
    STATE_INTERCEPT,
};

static void declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++) {
        arrays[slot] = array_per_channel(layer->input.channels);
        arrays[slot].trainable = slot <= ARRAY_BIAS;
    }
}

static uint64_t count_connections(const struct layer *layer)
{
    return 2 * (uint64_t)shape_values(layer->output);
}

static void initialise(const struct layer *layer, [[maybe_unused]] struct spread spread,
                       [[maybe_unused]] struct random *random, float *flat)
{
    array_fill(layer->arrays[ARRAY_WEIGHT], 1, flat);
    array_fill(layer->arrays[ARRAY_RUNNING_VARIANCE], 1, flat);
}

static size_t scratch_floats(const struct layer *layer)
{
    return normalisation_scratch_floats(layer->input.channels);
}

static float *state_row(const struct layer_call *call, size_t row)
{
    return call->state + row * call->layer->input.channels;
}

static size_t values_per_channel(const struct layer_call *call)
{
    return call->batch * shape_pixels(call->layer->input);
}

/* A single value has no spread to measure, so running statistics stand in for the batch's. */
static bool uses_batch_statistics(const struct layer_call *call)
{
    return call->training && !call->layer->frozen && values_per_channel(call) > 1;
}

static struct normalisation normalisation_of(const struct layer_call *call)
{
    struct normalisation normalisation = {
        .pixels = call_pixels(call),
        .channels = call->layer->input.channels,
        .epsilon = call->layer->options.epsilon,
        .means = call->arrays[ARRAY_RUNNING_MEAN],
        .variances = call->arrays[ARRAY_RUNNING_VARIANCE],
        .weights = call->arrays[ARRAY_WEIGHT],
        .biases = call->arrays[ARRAY_BIAS],
    };
    if (uses_batch_statistics(call)) {
        normalisation.means = state_row(call, STATE_MEAN);
        normalisation.variances = state_row(call, STATE_VARIANCE);
        normalisation.slopes = state_row(call, STATE_SLOPE);
        normalisation.intercepts = state_row(call, STATE_INTERCEPT);
    }
    return normalisation;
}

static void survey_inputs(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    normalisation_sum_moments(call->team, &normalisation, call->x, call->sums);
}

static void follow(float *running, double measured)
{
    *running = (float)(*running + MOMENTUM * (measured - *running));
}

static void conclude_inputs(const struct layer_call *call)
{
    if (!uses_batch_statistics(call))
        return;
    const size_t channels = call->layer->input.channels;
    const double count = (double)values_per_channel(call);
    for (size_t c = 0; c < channels; c++) {
        const double mean = call->sums[c] / count;
        const double excess = call->sums[channels + c] / count - mean * mean;
        const double variance = excess < 0 ? 0 : excess;
        state_row(call, STATE_MEAN)[c] = (float)mean;
        state_row(call, STATE_VARIANCE)[c] = (float)variance;
        follow(&call->arrays[ARRAY_RUNNING_MEAN][c], mean);
        follow(&call->arrays[ARRAY_RUNNING_VARIANCE][c], variance * count / (count - 1));
    }
}

static void forward(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    normalisation_forward(call->team, &normalisation, call->x, call->activation, call->y);
}

static void survey_gradients(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    normalisation_sum_gradients(call->team, &normalisation, call->x, call->dy, call->sums);
}

static void conclude_gradients(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    const size_t channels = normalisation.channels;
    const double count = (double)values_per_channel(call);
    for (size_t c = 0; c < channels; c++) {
        const double precision =
            1 / sqrt((double)normalisation.variances[c] + normalisation.epsilon);
        const double d_bias = call->sums[c];
        const double d_weight = call->sums[channels + c] * precision;
        const double share = normalisation.weights[c] * precision / count;
        state_row(call, STATE_SLOPE)[c] = (float)(-share * d_weight * precision);
        state_row(call, STATE_INTERCEPT)[c] = (float)(-share * d_bias);
        if (call->gradients[ARRAY_WEIGHT])
            call->gradients[ARRAY_WEIGHT][c] += (float)d_weight;
        if (call->gradients[ARRAY_BIAS])
            call->gradients[ARRAY_BIAS][c] += (float)d_bias;
    }
}

static void backward(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    if (call->dx)
        normalisation_backward(call->team, &normalisation, call->x, call->dy, call->dx);
}

/* The batch's statistics count as constants, since each value has little say in them. */
static void curve(const struct layer_call *call)
{
    const struct normalisation normalisation = normalisation_of(call);
    const size_t channels = normalisation.channels;
    for (size_t at = 0; at < call_inputs(call); at += channels) {
        for (size_t c = 0; c < channels; c++) {
            const float scaled =
                call->dy[at + c] / (normalisation.variances[c] + normalisation.epsilon);
            const float centred = call->x[at + c] - normalisation.means[c];
            if (call->gradients[ARRAY_WEIGHT])
                call->gradients[ARRAY_WEIGHT][c] += scaled * centred * centred;
            if (call->gradients[ARRAY_BIAS])
                call->gradients[ARRAY_BIAS][c] += call->dy[at + c];
            if (call->dx)
                call->dx[at + c] = scaled * normalisation.weights[c] * normalisation.weights[c];
        }
    }
}

const struct layer_kind batchnorm_kind = {
    .word = "batchnorm",
    .role = ROLE_BATCHNORM,
    .traits = BACKWARD_READS_X | APPLIES_ACTIVATION,
    .optional = FIELD(EPSILON),
    .declare = declare,
    .count_connections = count_connections,
    .initialise = initialise,
    .forward = forward,
    .backward = backward,
    .curve = curve,
    .forward_survey = {survey_inputs, conclude_inputs},
    .backward_survey = {survey_gradients, conclude_gradients},
    .scratch_floats = scratch_floats,
};
