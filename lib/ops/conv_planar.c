/*
 * Direct convolution from one channel to a few maps under a 2x2 max-pooling, as LeNets begin.
 *
 * So few maps cannot fill a vector, so here vectors run along the image, and each map is a plane.
 * Pooling leaves only a quarter of the values to be turned channels-last.
 */
#include "kernels/direct.h"
#include "kernels/layout.h"
#include "kernels/pooling.h"
#include "ops/multiply.h"
#include "ops/piecewise.h"
#include "ops/pooling.h"

enum {
    MOST_MAPS = 32
};

/* With room for the vectors that pooling reads or writes past a row. */
static size_t plane_floats(size_t values)
{
    return odd_lines(values + (size_t)2 * LINE_FLOATS);
}

/* The weights stand where a product has its image. Pixels between rows are computed in vain. */
static void convolve(const struct patchwork *work, const struct planes *planes)
{
    const struct convolution *convolution = &work->job->plan->problem.convolution;
    const struct window *window = &convolution->window;
    const size_t stride = convolution_weight_stride(convolution);
    work->job->team->kernels->direct->multiply(&(struct direct_product){
        .image = work->job->weights,
        .matrix = work->image,
        .out = work->scratch,
        .rows = walk_line(planes->count, 1, planes->stride),
        .depth = {{1, 0, 0},
                  {window->down.size, window->across.size * stride,
                   window->down.dilation * work->row_stride},
                  {window->across.size, stride, window->across.dilation}},
        .row_range = {0, planes->count},
        .columns = (2 * planes->rows - 1) * work->row_stride + 2 * planes->windows,
    });
}

static void run_piece(const struct patchwork *work)
{
    const struct conv_job *job = work->job;
    const struct kernels *kernels = job->team->kernels;
    const size_t columns = job->plan->problem.convolution.window.maps.columns;
    const size_t rows = range_length(work->piece.rows);
    const size_t windows = rows / 2 * (columns / 2);
    const struct planes planes = {
        .count = work->maps_step,
        .stride = plane_floats(rows * work->row_stride),
        .row_stride = work->row_stride,
        .rows = rows / 2,
        .windows = columns / 2,
        .pooled_stride = plane_floats(windows),
        .first_pixel = (int32_t)(work->piece.rows.first * columns),
        .row_pixels = (int32_t)columns,
        .bias = job->bias,
        .floor = maxpool_floor(job->activation),
    };
    float *maxima = work->scratch + planes.count * planes.stride;
    float *winners = job->winners_out ? maxima + planes.count * planes.pooled_stride : nullptr;
    convolve(work, &planes);
    kernels->pooling->pool_planes(&planes, work->scratch, maxima, winners);
    kernels->layout->transpose(maxima, planes.pooled_stride, planes.count, windows, work->maps_out,
                               planes.count);
    if (winners)
        kernels->layout->transpose(winners, planes.pooled_stride, planes.count, windows,
                                   (void *)(job->winners_out + (work->maps_out - job->maps_out)),
                                   planes.count);
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, run_piece);
}

static size_t scratch_floats(const struct conv_plan *plan)
{
    const struct window *window = &plan->problem.convolution.window;
    const size_t values = cut_largest_piece(&plan->pieces.cut).rows.end * padded_columns(window);
    return window->maps.channels * (plane_floats(values) + 2 * plane_floats(values / 4));
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    struct conv_plan plan = *blank;
    const struct conv_problem *problem = &plan.problem;
    const struct window *window = &problem->convolution.window;
    const size_t maps = window->maps.channels;
    if (problem->maps != MAPS_POOLED || problem->pool_rows != 2 || problem->pool_columns != 2 ||
        window->image.channels > 1 || maps > MOST_MAPS ||
        window->down.stride * window->across.stride > 1)
        return;
    const size_t pixels = window->maps.rows * padded_columns(window);
    const double turning =
        (double)(pixels * divide_up(maps, plan.machine.lanes)) * (problem->decides ? 1.2 : 0.4);
    const struct piece_wishes wishes = {
        .least_pixels = FIRST_CACHE_FLOATS / maps,
        .most_pixels = FIRST_CACHE_FLOATS / maps,
        .whole_rows = true,
        .whole_channels = true,
        .scratch_for = scratch_floats,
        .cycles =
            (double)problem->samples *
            (direct_cycles(&plan.machine, maps, pixels, convolution_taps(&problem->convolution)) +
             turning),
    };
    plan.pieces.pools_itself = true;
    piecewise_offer(&plan, &wishes, best);
}

const struct conv_algorithm conv_planar = {"planar", propose, run};
