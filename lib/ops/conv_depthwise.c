/* Depthwise convolution: as many groups as channels, and one map for each. */
#include "kernels/depthwise.h"
#include "ops/piecewise.h"

#include <string.h>

static void run_piece(const struct patchwork *work)
{
    const struct conv_job *job = work->job;
    const struct convolution *convolution = &job->plan->problem.convolution;
    const struct depthwise_kernels *kernels = job->team->kernels->depthwise;
    const struct walk window = patchwork_window(work, convolution_weight_stride(convolution));
    const struct depthwise shape = {
        .pixels = walk_simplified(patchwork_pixels(work)),
        .window = {{1, 0, 0}, window.outer, window.middle},
        .channels = convolution->groups,
    };
    if (work->maps_out) {
        kernels->gather(&shape, work->image, job->weights, job->bias, work->maps_out);
    } else if (work->image_out) {
        kernels->scatter(&shape, work->maps, job->weights, work->image_out);
    } else {
        if (!work->adds_to_gradient)
            memset(work->gradient, 0,
                   form_floats(convolution, job->plan->gradient) * sizeof(float));
        kernels->correlate(&shape, work->image, work->maps, work->gradient);
    }
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, run_piece);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    struct conv_plan plan = *blank;
    const struct conv_problem *problem = &plan.problem;
    const struct window *window = &problem->convolution.window;
    const size_t channels = problem->convolution.groups;
    if (problem->maps == MAPS_WINNERS || window->image.channels != channels ||
        window->maps.channels != channels)
        return;
    const size_t vectors =
        problem->samples * shape_pixels(window->maps) * divide_up(channels, plan.machine.lanes);
    const struct piece_wishes wishes = {
        .least_pixels = 32,
        .most_pixels = size_max(2 * FIRST_CACHE_FLOATS / channels, 128),
        .whole_channels = true,
        .whole_taps = true,
        .cycles = (double)vectors * (double)(convolution_taps(&problem->convolution) + 3) *
                  (problem->passes == CONV_SCATTER ? 1.6 : 0.8),
    };
    piecewise_offer(&plan, &wishes, best);
}

const struct conv_algorithm conv_depthwise = {"depthwise", propose, run};
