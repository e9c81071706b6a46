/*
 * Winograd for kernels too long for its points, as in signals, when predicting.
 *
 * A few neighbouring pixels of the maps, taken abreast as one, are a convolution with that stride.
 * To Winograd, a stride is a shorter kernel over more channels.
 */
#include "kernels/winograd.h"
#include "ops/piece.h"
#include "ops/winograd.h"

enum {
    MOST_ABREAST = 6
};

static struct conv_plan plan_abreast(struct conv_plan plan, size_t abreast)
{
    plan.problem.convolution = convolution_abreast(&plan.problem.convolution, abreast);
    plan.problem.maps = MAPS_WHOLE;
    plan.problem.pool_columns = 1;
    plan.weights.kind = FORM_POINTS;
    plan.algorithm = &conv_winograd;
    return plan;
}

/* The shared scratch holds a bias, the maps with their rows rounded up, and Winograd's own. */
static size_t bias_floats(const struct conv_plan *wide)
{
    return round_up(wide->problem.convolution.window.maps.channels, LINE_FLOATS);
}

static size_t own_floats(const struct conv_plan *wide)
{
    const size_t maps =
        size_mul(wide->problem.samples, shape_values(wide->problem.convolution.window.maps));
    return size_add(bias_floats(wide), round_up(maps, LINE_FLOATS));
}

static void store_rows(const void *state, struct range rows, [[maybe_unused]] float *scratch)
{
    const struct conv_job *job = state;
    const struct conv_plan wide = plan_abreast(*job->plan, job->plan->weights.abreast);
    const convae_shape rounded = wide.problem.convolution.window.maps;
    const convae_shape used = conv_used_maps(&job->plan->problem);
    const size_t length = (size_t)used.columns * used.channels;
    for (size_t row = rows.first; row < rows.end; row++) {
        const float *from =
            job->team->shared + bias_floats(&wide) + row * rounded.columns * rounded.channels;
        const size_t sample = row / used.rows;
        const struct piece piece = {{sample, sample + 1},
                                    {row % used.rows, row % used.rows + 1},
                                    {0, used.columns},
                                    {0, used.channels}};
        if (job->plan->problem.maps == MAPS_POOLED)
            piece_store_maxima(job, &piece, from);
        else
            job->team->kernels->activation->forward(job->activation, from, length,
                                                    job->maps_out + row * length);
    }
}

static void run(const struct conv_job *job)
{
    const convae_shape maps = job->plan->problem.convolution.window.maps;
    const struct conv_plan wide = plan_abreast(*job->plan, job->plan->weights.abreast);
    float *bias = job->team->shared;
    struct team team = *job->team;
    team.shared += own_floats(&wide);
    fill_with_bias(job->bias, maps.channels, bias_floats(&wide), bias);
    conv_winograd.run(&(struct conv_job){&wide, &team, job->samples, job->image,
                                         .weights = job->weights, .bias = bias,
                                         .maps_out = bias + bias_floats(&wide)});
    team_run(job->team, job->samples * maps.rows, FAR_CYCLES * (double)own_floats(&wide),
             store_rows, job);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    const struct conv_problem *problem = &blank->problem;
    const struct axis across = problem->convolution.window.across;
    if (problem->passes != CONV_GATHER || problem->weights_change ||
        problem->maps == MAPS_WINNERS || problem->pool_rows > 1 ||
        across.size < WINOGRAD_MOST_TERMS || across.dilation > 1)
        return;
    for (size_t abreast = 2; abreast <= MOST_ABREAST; abreast++) {
        const struct conv_plan wide = plan_abreast(*blank, abreast);
        struct conv_plan plan = {};
        winograd_propose(&wide, &plan);
        if (!plan.algorithm)
            continue;
        const size_t floats = own_floats(&wide);
        plan.algorithm = &conv_long;
        plan.problem = *problem;
        plan.gradient = blank->gradient;
        plan.weights =
            (struct form){FORM_POINTS_ABREAST, plan.weights.rows, plan.weights.columns, abreast};
        plan.shared = size_add(plan.shared, floats);
        plan.cycles += 2 * (double)floats * machine_stream_cycles(&plan.machine, 2 * floats);
        conv_offer(&plan, best);
    }
}

const struct conv_algorithm conv_long = {"long", propose, run};
