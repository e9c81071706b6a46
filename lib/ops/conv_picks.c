/*
 * Direct convolution at the winners of small pooling windows.
 *
 * Vectors run along the maps, as in plain direct convolution, although each map has its own winner.
 * The image is first copied so that the values which a tap meets at a window's four pixels lie side
 * by side. One shuffle then gives every lane its own, and does the work of four products.
 */
#include "kernels/direct.h"
#include "ops/multiply.h"
#include "ops/piecewise.h"

enum {
    MOST_WINDOWS = 256
};

/* A window of fewer pixels repeats its first. */
static size_t candidate_offset(const struct conv_problem *problem, size_t candidate, size_t down,
                               size_t across)
{
    if (candidate >= problem->pool_rows * problem->pool_columns)
        return 0;
    return candidate / problem->pool_columns * down + candidate % problem->pool_columns * across;
}

/* The values of one sample's image that the first pixels of a piece's windows reach. */
static size_t reached_values(const struct conv_problem *problem, size_t rows, size_t row_stride)
{
    const struct window *window = &problem->convolution.window;
    const size_t last_column = (conv_stored_maps(problem).columns - 1) * problem->pool_columns;
    return ((rows - problem->pool_rows) * window->down.stride + axis_span(window->down) - 1) *
               row_stride +
           (last_column * window->across.stride + axis_span(window->across)) *
               window->image.channels;
}

/* Returns the floats from one sample's candidates to the next's. */
static size_t list_candidates(const struct patchwork *work, float *candidates)
{
    const struct conv_problem *problem = &work->job->plan->problem;
    const struct walk pixels = patchwork_pixels(work);
    const size_t count = reached_values(problem, pixels.middle.count, work->row_stride);
    const size_t stride = CANDIDATES * round_up(count, LINE_FLOATS);
    size_t offsets[CANDIDATES];
    for (size_t k = 0; k < CANDIDATES; k++)
        offsets[k] =
            candidate_offset(problem, k, pixels.middle.image_step, pixels.inner.image_step);
    for (size_t sample = 0; sample < pixels.outer.count; sample++)
        work->job->team->kernels->direct->list_candidates(
            work->image + sample * work->sample_stride, offsets, count,
            candidates + sample * stride);
    return stride;
}

static void find_picks(const struct patchwork *work, const struct walk *windows, int32_t *picks)
{
    const struct conv_problem *problem = &work->job->plan->problem;
    const size_t columns = problem->convolution.window.maps.columns;
    struct pick_grid grid = {
        .rows = windows->middle.count,
        .windows = windows->inner.count,
        .channels = work->maps_step,
        .first_pixel = (int32_t)(work->piece.rows.first * columns),
        .row_step = (int32_t)(problem->pool_rows * columns),
        .window_step = (int32_t)problem->pool_columns,
    };
    for (size_t k = 0; k < CANDIDATES; k++)
        grid.candidates[k] = (int32_t)candidate_offset(problem, k, columns, 1);
    for (size_t sample = 0, at = 0; sample < windows->outer.count;
         sample++, at += windows->outer.other_step)
        work->job->team->kernels->direct->find_picks(&grid, work->winners + at, picks + at);
}

/* Through the candidates and the stored maps. */
static struct walk walk_windows(const struct patchwork *work, size_t sample_stride)
{
    const struct conv_problem *problem = &work->job->plan->problem;
    const struct walk pixels = patchwork_pixels(work);
    const size_t rows = pixels.middle.count / problem->pool_rows;
    const size_t columns = pixels.inner.count / problem->pool_columns;
    return (struct walk){
        {pixels.outer.count, sample_stride, rows * columns * work->maps_step},
        {rows, CANDIDATES * problem->pool_rows * pixels.middle.image_step,
         columns * work->maps_step},
        {columns, CANDIDATES * problem->pool_columns * pixels.inner.image_step, work->maps_step},
    };
}

static void run_piece(const struct patchwork *work)
{
    const struct conv_job *job = work->job;
    const size_t stride = list_candidates(work, work->scratch);
    const struct walk windows = walk_windows(work, stride);
    int32_t *picks = (void *)(work->scratch + windows.outer.count * stride);
    find_picks(work, &windows, picks);

    struct walk taps =
        patchwork_window(work, convolution_weight_stride(&job->plan->problem.convolution));
    taps.outer.image_step *= CANDIDATES;
    taps.middle.image_step *= CANDIDATES;
    taps.inner.image_step *= CANDIDATES;

    struct direct_product product = {.image = work->scratch, .columns = work->maps_step};
    product.rows = walk_simplified(work->gradient ? taps : windows);
    product.depth = walk_simplified(work->gradient ? windows : taps);
    if (work->gradient) {
        product.matrix = work->maps;
        product.out = work->gradient;
        product.row_range = work->taps;
        product.accumulate = work->adds_to_gradient;
        product.depth_picks = picks;
    } else {
        product.matrix = job->weights;
        product.out = work->maps_out;
        product.row_range.end = walk_length(&windows);
        product.row_picks = picks;
    }
    job->team->kernels->direct->multiply(&product);
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, run_piece);
}

static size_t scratch_floats(const struct conv_plan *plan)
{
    const struct conv_problem *problem = &plan->problem;
    const struct window *window = &problem->convolution.window;
    const struct piece piece = cut_largest_piece(&plan->pieces.cut);
    const size_t row_stride = padded_columns(window) * window->image.channels;
    const size_t candidates =
        CANDIDATES * round_up(reached_values(problem, piece.rows.end, row_stride), LINE_FLOATS);
    return size_mul(piece.samples.end, candidates) +
           piece_pixels(&piece) / (problem->pool_rows * problem->pool_columns) *
               window->maps.channels +
           LINE_FLOATS;
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    struct conv_plan plan = *blank;
    const struct conv_problem *problem = &plan.problem;
    const struct convolution *convolution = &problem->convolution;
    const size_t area = problem->pool_rows * problem->pool_columns;
    if (problem->maps != MAPS_WINNERS || problem->passes == CONV_SCATTER || area > CANDIDATES ||
        convolution->groups > 1)
        return;
    const convae_shape stored = conv_stored_maps(problem);
    const size_t windows = problem->samples * shape_pixels(stored);
    const size_t taps = convolution_taps(convolution);
    const bool gathers = problem->passes == CONV_GATHER;
    const double vectors = (double)(problem->samples * shape_values(convolution->window.image)) /
                           (double)plan.machine.lanes;
    const struct piece_wishes wishes = {
        .least_pixels = 16 * area,
        .most_pixels = area * size_clamp(FIRST_CACHE_FLOATS / stored.channels, 64, MOST_WINDOWS),
        .column_unit = divide_up(convolution->window.maps.columns, problem->pool_columns),
        .whole_channels = true,
        .scratch_for = scratch_floats,
        .cycles = (gathers ? 1.7 : 1.6) * direct_cycles(&plan.machine, gathers ? windows : taps,
                                                        stored.channels, gathers ? taps : windows),
        .setup_cycles =
            8 * vectors + 3.0 * (double)(windows * divide_up(stored.channels, plan.machine.lanes)),
    };
    piecewise_offer(&plan, &wishes, best);
}

const struct conv_algorithm conv_picks = {"picks", propose, run};
