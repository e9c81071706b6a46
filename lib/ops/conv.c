/* Picking an algorithm for a convolution. */
#include "ops/conv.h"

#include <math.h>

static const struct conv_algorithm *const algorithms[] = {
    &conv_im2col, &conv_direct, &conv_depthwise, &conv_dilated, &conv_long,
    &conv_picks,  &conv_planar, &conv_split,     &conv_winners, &conv_winograd,
};

struct conv_plan conv_choose(const struct machine *machine, const struct conv_problem *problem,
                             const struct conv_algorithm *algorithm)
{
    if (machine->only_im2col)
        algorithm = &conv_im2col;
    struct conv_plan best = {};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        const struct conv_plan blank = {algorithms[i], *problem, *machine, .copies = 1};
        if (!algorithm || algorithm == algorithms[i])
            algorithms[i]->propose(&blank, &best);
    }
    return best;
}

/* A large form does not stay in the cache between being written and being read. */
static double conversion_cycles(const struct conv_plan *plan, struct form form)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t floats = form.kind == FORM_PLAIN ? 0 : form_floats(convolution, form);
    return form_cycles(convolution, form) +
           2.5 * (double)floats * (machine_stream_cycles(&plan->machine, 2 * floats) - NEAR_CYCLES);
}

double conv_step_cycles(const struct conv_plan *plan)
{
    if (!plan->algorithm)
        return INFINITY;
    const struct conv_problem *problem = &plan->problem;
    double cycles = plan->cycles * (double)problem->jobs;
    if (problem->weights_change && problem->passes != CONV_CORRELATE)
        cycles += conversion_cycles(plan, plan->weights);
    if (problem->passes & CONV_CORRELATE) {
        const size_t floats = form_floats(&problem->convolution, plan->gradient);
        const size_t others = (plan->copies * problem->jobs - 1) * floats;
        cycles += conversion_cycles(plan, plan->gradient) +
                  (double)others * machine_shared_cycles(&plan->machine, others);
    }
    return cycles;
}

void conv_offer(const struct conv_plan *offer, struct conv_plan *best)
{
    if (conv_step_cycles(offer) < conv_step_cycles(best))
        *best = *offer;
}

convae_shape conv_stored_maps(const struct conv_problem *problem)
{
    const convae_shape maps = problem->convolution.window.maps;
    return (convae_shape){maps.channels, maps.rows / (uint32_t)problem->pool_rows,
                          maps.columns / (uint32_t)problem->pool_columns};
}

convae_shape conv_used_maps(const struct conv_problem *problem)
{
    convae_shape used = problem->convolution.window.maps;
    used.rows -= used.rows % (uint32_t)problem->pool_rows;
    /* Winners are numbered along whole rows, so their patches must be too. */
    if (problem->maps != MAPS_WINNERS)
        used.columns -= used.columns % (uint32_t)problem->pool_columns;
    return used;
}
