/*
 * A dense layer with many inputs, as a sum of products that each take some of them.
 *
 * Every task then reads one run of the weights, which is what memory is fastest at.
 */
#include "kernels/layout.h"
#include "ops/multiply.h"
#include "ops/piece.h"

enum {
    LEAST_TAPS = 256,
    LEAST_SAMPLES = 24,
    PART_FLOATS = 1 << 16,
    MOST_PARTS = 64,
};

static struct product product_of(const struct conv_plan *plan, size_t samples, size_t taps)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t stride = convolution_weight_stride(convolution);
    return (struct product){samples,
                            convolution->window.maps.channels,
                            taps,
                            .a.stride = convolution_taps(convolution),
                            .b.stride = stride,
                            .c_stride = stride};
}

static size_t part_floats(const struct conv_plan *plan)
{
    return round_up(plan->problem.samples * convolution_weight_stride(&plan->problem.convolution),
                    LINE_FLOATS);
}

/* An item is some samples of one part. */
static void multiply_items(const void *state, struct range items, [[maybe_unused]] float *scratch)
{
    const struct conv_job *job = state;
    const struct conv_plan *plan = job->plan;
    const size_t groups = plan->tasks / plan->pieces.tap_parts;
    for (size_t item = items.first; item < items.end; item++) {
        const size_t part = item / groups;
        const struct range samples = range_part(job->samples, groups, item % groups);
        const struct range taps = part_in_units(convolution_taps(&plan->problem.convolution),
                                                LINE_FLOATS, plan->pieces.tap_parts, part);
        struct product product = product_of(plan, range_length(samples), range_length(taps));
        product.a.values = job->image + samples.first * product.a.stride + taps.first;
        product.b.values = job->weights + taps.first * product.b.stride;
        product.c = job->team->shared + part * part_floats(plan) + samples.first * product.c_stride;
        if (product.rows > 0)
            multiply(&plan->machine, job->team->kernels, &product);
    }
}

static void sum_samples(const void *state, struct range samples, [[maybe_unused]] float *scratch)
{
    const struct conv_job *job = state;
    const struct kernels *kernels = job->team->kernels;
    const struct product product = product_of(job->plan, 1, 1);
    for (size_t sample = samples.first; sample < samples.end; sample++) {
        float *sums = job->team->shared + sample * product.c_stride;
        for (size_t part = 1; part < job->plan->pieces.tap_parts; part++)
            kernels->layout->add(sums + part * part_floats(job->plan), product.columns, sums);
        if (job->bias)
            kernels->layout->add(job->bias, product.columns, sums);
        kernels->activation->forward(job->activation, sums, product.columns,
                                     job->maps_out + sample * product.columns);
    }
}

static double summing_cycles(const struct conv_plan *plan)
{
    return 2 * (double)plan->shared * machine_shared_cycles(&plan->machine, plan->shared);
}

static void run(const struct conv_job *job)
{
    team_run(job->team, job->plan->tasks, job->plan->cycles, multiply_items, job);
    team_run(job->team, job->samples, summing_cycles(job->plan), sum_samples, job);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    struct conv_plan plan = *blank;
    const struct conv_problem *problem = &plan.problem;
    const struct convolution *convolution = &problem->convolution;
    const struct window *window = &convolution->window;
    const size_t taps = convolution_taps(convolution);
    const size_t weights = form_floats(convolution, plan.weights);
    const bool is_dense = taps == shape_values(window->image) && shape_pixels(window->maps) == 1 &&
                          window->down.pad == 0 && window->across.pad == 0;
    if (!is_dense || problem->passes != CONV_GATHER || problem->maps != MAPS_WHOLE ||
        !problem->spreads)
        return;
    const size_t most = size_min(size_min(taps / LEAST_TAPS, weights / PART_FLOATS), MOST_PARTS);
    if (most < 2)
        return;
    const size_t parts = plan.pieces.tap_parts = most - most % 2;
    plan.tasks =
        parts * size_clamp(problem->samples / LEAST_SAMPLES, 1, divide_up(MOST_PARTS, parts));
    plan.shared = size_mul(parts, part_floats(&plan));
    const struct product product = product_of(&plan, problem->samples, taps);
    const double streaming = (double)weights * machine_stream_cycles(&plan.machine, weights);
    plan.cycles = overlapped(multiply_cycles(&plan.machine, &product), 0.7 * streaming) +
                  summing_cycles(&plan);
    conv_offer(&plan, best);
}

const struct conv_algorithm conv_split = {"split", propose, run};
