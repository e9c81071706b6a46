/*
 * Convolution that visits only max-pooling's winners.
 *
 * Above a pooling layer's gradient or an unpooled code, one value in each window is not zero, and
 * each map has its own. So vectors run along a patch, and every winner picks the patch it needs.
 */
#include "ops/piecewise.h"

#include <string.h>

enum {
    BLOCK_TAPS = 128
};

/* Some taps of the patches under some rows of windows. */
static void run_block(const struct patchwork *work, const struct patches *patches,
                      const struct patch_product *product, size_t in_maps)
{
    const struct conv_job *job = work->job;
    const struct patches_kernels *kernels = job->team->kernels->patches;
    const size_t tap = patches->taps.first;
    if (work->image_out) {
        memset(patches->rows, 0,
               range_length(patches->pixel_range) * patches->stride * sizeof(float));
        kernels->scatter(product, work->maps + in_maps, job->weights + tap, patches->rows);
        kernels->add_back(patches, work->image_out);
        return;
    }
    kernels->copy_out(patches, work->image);
    if (work->gradient)
        kernels->correlate(product, work->maps + in_maps, patches->rows, work->gradient + tap);
    else
        kernels->gather(product, patches->rows, job->weights + tap, work->maps_out + in_maps);
}

static void run_piece(const struct patchwork *work)
{
    const struct conv_plan *plan = work->job->plan;
    const struct conv_problem *problem = &plan->problem;
    const size_t columns = problem->convolution.window.maps.columns;
    const size_t windows = columns / problem->pool_columns;
    const size_t rows = range_length(work->piece.rows);
    const size_t block_rows = plan->pieces.block_pixels / columns;
    struct patches patches = patchwork_patches(work);
    for (size_t tap = work->taps.first; tap < work->taps.end; tap += BLOCK_TAPS) {
        patches.taps = (struct range){tap, size_min(tap + BLOCK_TAPS, work->taps.end)};
        for (size_t row = 0; row < rows; row += block_rows) {
            const size_t count = size_min(block_rows, rows - row);
            const size_t in_maps = row / problem->pool_rows * windows * work->maps_step;
            const struct patch_product product = {
                .windows = count / problem->pool_rows * windows,
                .channels = work->maps_step,
                .taps = range_length(patches.taps),
                .maps_stride = work->maps_step,
                .winners = work->winners + in_maps,
                .first_pixel = (int32_t)((work->piece.rows.first + row) * columns),
                .patch_stride = patches.stride,
                .matrix_stride = form_stride(&problem->convolution, plan->weights),
                .accumulate = work->gradient ? work->adds_to_gradient || row > 0 : tap > 0,
            };
            patches.pixel_range = (struct range){row * columns, (row + count) * columns};
            run_block(work, &patches, &product, in_maps);
        }
    }
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, run_piece);
}

/* The cycles for one winner and one vector of taps, and for each block of them. */
static double winner_cycles(const struct conv_plan *plan)
{
    const size_t taps = convolution_taps(&plan->problem.convolution);
    const double vectors = (double)divide_up(taps, plan->machine.lanes);
    const double blocks = (double)divide_up(taps, BLOCK_TAPS);
    if (plan->problem.passes == CONV_GATHER)
        return 1.1 * vectors + 5 * blocks;
    return (plan->problem.passes == CONV_SCATTER ? 1.2 : 0.6) * vectors + 1.5 * blocks;
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    struct conv_plan plan = *blank;
    const struct conv_problem *problem = &plan.problem;
    const convae_shape maps = problem->convolution.window.maps;
    if (problem->maps != MAPS_WINNERS || problem->convolution.groups > 1)
        return;
    plan.weights.kind = plan.gradient.kind = FORM_BY_MAP;
    plan.pieces.block_taps =
        size_min(round_up(convolution_taps(&problem->convolution), LINE_FLOATS), BLOCK_TAPS);
    const size_t band_pixels = problem->pool_rows * maps.columns;
    const size_t bands = FIRST_CACHE_FLOATS * 7 / 8 / (band_pixels * plan.pieces.block_taps);
    plan.pieces.block_pixels = size_max(bands, 1) * band_pixels;

    const size_t winners = shape_values(conv_stored_maps(problem));
    const struct piece_wishes wishes = {
        .least_pixels = plan.pieces.block_pixels,
        .most_pixels = size_max(4096, plan.pieces.block_pixels),
        .whole_rows = true,
        .whole_channels = problem->passes == CONV_GATHER,
        .scratch = plan.pieces.block_pixels * plan.pieces.block_taps,
        .cycles = (double)problem->samples * ((double)winners * winner_cycles(&plan) +
                                              (double)shape_pixels(maps) * patch_cycles(&plan)),
    };
    piecewise_offer(&plan, &wishes, best);
}

const struct conv_algorithm conv_winners = {"winners", propose, run};
