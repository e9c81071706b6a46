/* dropout, noise binomial and noise gaussian: corruption that applies in training only. */
#include "kernels/noise.h"
#include "layers/kinds.h"
#include "ops/elementwise.h"

struct corruption {
    const struct layer_call *call;
    noise_kernel *kernel;
    float scale;
    const float *from;
    float *to;
};

/* A value's draw depends on its sample's place in the batch and its own in the sample, alone. */
static void corrupt_lines(const void *state, struct range lines, [[maybe_unused]] float *scratch)
{
    const struct corruption *job = state;
    const struct layer_call *call = job->call;
    const size_t sample_values = shape_values(call->layer->input);
    const struct range values = values_of_lines(lines, call_inputs(call));
    for (size_t at = values.first; at < values.end;) {
        const size_t sample = call->first_sample + at / sample_values;
        const struct noise noise = {
            .key = random_derive(call->seed, call->places ? call->places[sample] : sample),
            .first = (uint32_t)(at % sample_values),
            .amount = call->layer->options.amount,
            .scale = job->scale,
        };
        const size_t count = size_min(values.end - at, sample_values - noise.first);
        job->kernel(&noise, job->from + at, count, job->to + at);
        at += count;
    }
}

static void corrupt(const struct layer_call *call, noise_kernel *kernel, const float *from,
                    float *to)
{
    const size_t count = call_inputs(call);
    if (!to)
        return;
    if (!call->training || !kernel) {
        elementwise_copy(call->team, from, count, to);
        return;
    }
    const bool rescales = call->layer->kind == &dropout_kind;
    const float scale = rescales ? 1 / (1 - call->layer->options.amount) : 1;
    const struct corruption job = {call, kernel, scale, from, to};
    team_run(call->team, divide_up(count, LINE_FLOATS), (double)count, corrupt_lines, &job);
}

static void forward_erasing(const struct layer_call *call)
{
    corrupt(call, call->team->kernels->noise->erase, call->x, call->y);
}

/* Drawing the mask again costs less than keeping it. */
static void backward_erasing(const struct layer_call *call)
{
    corrupt(call, call->team->kernels->noise->erase, call->dy, call->dx);
}

static void forward_gaussian(const struct layer_call *call)
{
    corrupt(call, call->team->kernels->noise->add_gaussian, call->x, call->y);
}

static void backward_gaussian(const struct layer_call *call)
{
    corrupt(call, nullptr, call->dy, call->dx);
}

static convae_status check_rate(const convae_layer_options *options)
{
    if (options->amount >= 1)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "a rate is the share of values to zero, such as 0.3, and must be below 1");
    return CONVAE_OK;
}

#define NOISE .role = ROLE_NOISE, .traits = WORKS_IN_PLACE, .required = FIELD(AMOUNT)
#define ERASING .check = check_rate, .forward = forward_erasing, .backward = backward_erasing

const struct layer_kind dropout_kind = {
    .word = "dropout", NOISE, ERASING, .curve = layer_backward_twice};

const struct layer_kind binomial_noise_kind = {.word = "noise binomial", NOISE, ERASING};

const struct layer_kind gaussian_noise_kind = {
    .word = "noise gaussian",
    NOISE,
    .forward = forward_gaussian,
    .backward = backward_gaussian,
};
