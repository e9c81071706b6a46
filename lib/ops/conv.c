/* Picking an algorithm for a convolution. */
#include "ops/conv.h"

#include <math.h>

static const struct conv_algorithm *const algorithms[] = {
    &conv_im2col, &conv_direct, &conv_depthwise, &conv_picks, &conv_winners, &conv_winograd,
};

struct conv_plan conv_choose(const struct machine *machine, const struct conv_problem *problem,
                             const struct conv_algorithm *algorithm)
{
    if (machine->only_im2col)
        algorithm = &conv_im2col;
    struct conv_plan best = {0};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        const struct conv_plan blank = {algorithms[i], *problem, *machine, .copies = 1};
        if (!algorithm || algorithm == algorithms[i])
            algorithms[i]->propose(&blank, &best);
    }
    return best;
}

double conv_step_cycles(const struct conv_plan *plan)
{
    if (!plan->algorithm)
        return INFINITY;
    const struct conv_problem *problem = &plan->problem;
    const struct convolution *convolution = &problem->convolution;
    double cycles = plan->cycles * (double)problem->jobs;
    if (problem->weights_change && problem->passes != CONV_CORRELATE)
        cycles += form_cycles(convolution, plan->weights);
    if (problem->passes & CONV_CORRELATE) {
        const double others = (double)(plan->copies * problem->jobs - 1);
        cycles += form_cycles(convolution, plan->gradient) +
                  others * FAR_CYCLES * (double)form_floats(convolution, plan->gradient);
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
