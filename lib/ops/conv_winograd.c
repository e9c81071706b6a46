/*
 * Winograd convolution (Lavin and Gray 2016), for wide layers.
 *
 * At the points, a convolution is one small matrix product per point. All three passes use the
 * same transforms or their transposes, so a backward pass transforms each side only once.
 */
#include "kernels/winograd.h"
#include "ops/multiply.h"
#include "ops/winograd_tiles.h"
#include "ops/winograd_weights.h"

#include <math.h>

enum {
    LEAST_CHANNELS = LINE_FLOATS / 2,
    LEAST_POINTS = 4,
    /*
     * Rounding error doubles with each point. With 6 it is that of a plain sum; with more, a
     * result that is compared with its neighbour or with zero too often comes out the other way.
     */
    MOST_POINTS_TO_DECIDE = 6,
    MOST_ROUND_FLOATS = 1 << 21,
    LEAST_SEGMENT_TILES = 8,
};

/* The sizes of one pass's product for one point. Whole vectors of columns run fastest. */
static struct product outline(const struct conv_plan *plan, const struct tiling *tiling,
                              enum conv_pass pass, size_t tiles)
{
    const struct tiled_side *from = pass == CONV_SCATTER ? &tiling->maps : &tiling->image;
    const struct tiled_side *to = pass == CONV_SCATTER ? &tiling->image : &tiling->maps;
    const bool correlates = pass == CONV_CORRELATE;
    return (struct product){
        .rows = correlates ? from->cell_channels : tiles,
        .columns =
            round_up(to->cell_channels, size_max(plan->machine.lanes, plan->machine.blas_lanes)),
        .depth = correlates ? tiles : from->cell_channels,
        .a = {.stride = from->stride, .transposed = correlates},
        .b.stride = to->stride,
        .c_stride = to->stride,
    };
}

/* Runs one pass's products for some points of one block. */
static void multiply_points(const struct round *round, enum conv_pass pass, size_t block,
                            struct range points)
{
    const struct conv_job *job = round->job;
    const struct conv_plan *plan = job->plan;
    const struct tiling *tiling = &round->grid.tiling;
    const size_t first = round->bands.first + block * plan->tiles.block_bands;
    const size_t end = size_min(first + plan->tiles.block_bands, round->bands.end);
    const size_t matrix = block * tiling->points + points.first;
    const struct point_matrices *from = pass == CONV_SCATTER ? &round->maps : &round->image;
    const struct point_matrices *to = pass == CONV_SCATTER ? &round->image : &round->maps;
    struct product product = outline(
        plan, tiling, pass, tiles_before(&round->grid, end) - tiles_before(&round->grid, first));
    struct series series = {range_length(points), from->matrix_floats, to->matrix_floats,
                            to->matrix_floats};
    product.a.values = from->values + matrix * from->matrix_floats;
    if (pass == CONV_CORRELATE) {
        series.c_step = winograd_matrix_floats(tiling, FORM_POINTS);
        product.b.values = to->values + matrix * to->matrix_floats;
        product.c = job->gradient + matrix * series.c_step;
        product.accumulate = job->adds_to_gradient || round->bands.first > 0;
    } else {
        series.b_step = winograd_matrix_floats(tiling, plan->weights.kind);
        product.b.values = job->weights + points.first * series.b_step;
        product.c = to->values + matrix * to->matrix_floats;
    }
    multiply_series(&plan->machine, job->team->kernels, &product, series);
}

/* An item is one point of one block. The gradient goes first, as the other pass overwrites a side.
 */
static void multiply_items(const void *state, struct range items, float *scratch)
{
    (void)scratch;
    const struct round *round = state;
    const unsigned passes = round->job->plan->problem.passes;
    const size_t all = round->grid.tiling.points;
    const size_t most =
        size_max(FIRST_CACHE_FLOATS / (round->image.matrix_floats + round->maps.matrix_floats), 1);
    for (size_t item = items.first, count; item < items.end; item += count) {
        count = size_min(size_min(items.end - item, all - item % all), most);
        const struct range points = {item % all, item % all + count};
        for (unsigned pass = CONV_CORRELATE; pass > 0; pass /= 2) {
            if (passes & pass)
                multiply_points(round, pass, item / all, points);
        }
    }
}

static void run_round(const struct round *round)
{
    const struct conv_job *job = round->job;
    const struct conv_plan *plan = job->plan;
    const size_t blocks = divide_up(range_length(round->bands), plan->tiles.block_bands);
    if (job->image)
        tiles_to_points(round, &round->image, job->image);
    if (job->maps)
        tiles_to_points(round, &round->maps, job->maps);
    team_run(job->team, blocks * round->grid.tiling.points, plan->cycles, multiply_items, round);
    if (job->maps_out)
        tiles_from_points(round, &round->maps, job->maps_out);
    if (job->image_out)
        tiles_from_points(round, &round->image, job->image_out);
}

static void run(const struct conv_job *job)
{
    const struct conv_plan *plan = job->plan;
    struct round round = {job, tile_grid_of(&plan->problem, plan->weights), .bands = {0, 0}};
    const struct tiling *tiling = &round.grid.tiling;
    const size_t matrices = plan->tiles.round_blocks * tiling->points;
    round.image = (struct point_matrices){&tiling->image, job->team->shared,
                                          point_matrix_floats(plan, &round.grid, &tiling->image)};
    round.maps = (struct point_matrices){&tiling->maps,
                                         round.image.values + matrices * round.image.matrix_floats,
                                         point_matrix_floats(plan, &round.grid, &tiling->maps)};
    const size_t bands = job->samples * round.grid.sample_bands;
    const size_t round_bands = plan->tiles.round_blocks * plan->tiles.block_bands;
    for (size_t first = 0; first < bands; first += round_bands) {
        round.bands = (struct range){first, size_min(first + round_bands, bands)};
        run_round(&round);
    }
}

static size_t block_floats(const struct conv_plan *plan, const struct tile_grid *grid)
{
    return size_mul(grid->tiling.points, point_matrix_floats(plan, grid, &grid->tiling.image) +
                                             point_matrix_floats(plan, grid, &grid->tiling.maps));
}

/* The products of one block, which stream through the weights and their gradient once each. */
static double product_cycles(const struct conv_plan *plan, const struct tiling *tiling,
                             size_t tiles, double tile_float_cycles)
{
    const size_t matrix = tiling->image.cell_channels * tiling->maps.stride;
    const size_t sides = tiles * (tiling->image.stride + tiling->maps.stride);
    double arithmetic = 0;
    size_t weights = 0;
    for (unsigned pass = CONV_GATHER; pass <= CONV_CORRELATE; pass *= 2) {
        const struct product product = outline(plan, tiling, pass, tiles);
        if (plan->problem.passes & pass) {
            arithmetic += multiply_cycles(&plan->machine, &product);
            weights += pass == CONV_CORRELATE ? matrix * 3 / 2 : matrix;
        }
    }
    /* Weights are read in order, so the hardware fetches them ahead however many they are. */
    const double weight_cycles =
        fmin(FAR_CYCLES, machine_stream_cycles(&plan->machine, tiling->points * (sides + weights)));
    return (double)tiling->points * overlapped(arithmetic, (double)sides * tile_float_cycles +
                                                               (double)weights * weight_cycles);
}

static void offer_blocks(struct conv_plan plan, const struct tile_grid *grid, size_t blocks,
                         struct conv_plan *best)
{
    const struct conv_problem *problem = &plan.problem;
    const struct tiling *tiling = &grid->tiling;
    const size_t bands = problem->samples * grid->sample_bands;
    const size_t tiles = tiles_before(grid, bands);
    plan.tiles.block_bands = divide_up(bands, blocks);
    blocks = divide_up(bands, plan.tiles.block_bands);
    const size_t floats = block_floats(&plan, grid);
    if (floats > MOST_ROUND_FLOATS && plan.tiles.block_bands > 1)
        return;

    /* Threads that each have a block keep its matrices in their own cache. One block, they share.
     */
    const bool shared_block =
        problem->spreads && (blocks == 1 || floats > plan.machine.cache_floats);
    const bool gradient = problem->passes & CONV_CORRELATE;
    plan.tiles.round_blocks = !problem->spreads || shared_block
                                  ? 1
                                  : size_min(blocks, gradient ? 2 : plan.machine.threads);
    plan.copies = gradient ? plan.tiles.round_blocks : 1;
    plan.shared = size_mul(plan.tiles.round_blocks, floats);
    plan.tasks = problem->spreads ? tiling->points * (shared_block ? 1 : gradient ? 2 : blocks) : 1;

    const size_t weights = tiling->points * tiling->image.cell_channels * tiling->maps.stride *
                           (gradient && problem->passes != CONV_CORRELATE ? 2 : 1);
    const double per_float =
        shared_block
            ? machine_shared_cycles(&plan.machine, floats)
            : machine_stream_cycles(&plan.machine,
                                    floats + size_min(weights, plan.machine.cache_floats / 2));
    const size_t transforms = gradient && problem->passes != CONV_CORRELATE ? 2 : 1;
    const bool scatters = problem->passes & CONV_SCATTER;
    const double per_tile =
        tile_cycles(&plan, &tiling->image, per_float) * (double)(scatters ? transforms : 1) +
        tile_cycles(&plan, &tiling->maps, per_float) * (double)(scatters ? 1 : transforms);
    plan.cycles =
        (double)tiles * per_tile +
        (double)blocks * product_cycles(&plan, tiling, divide_up(tiles, blocks), per_float) +
        600.0 * (double)(problem->samples * grid->tile_rows);
    conv_offer(&plan, best);
}

static void offer_tile(struct conv_plan plan, size_t rows, size_t columns, struct conv_plan *best)
{
    const struct conv_problem *problem = &plan.problem;
    plan.gradient = plan.weights = (struct form){FORM_POINTS, rows, columns};
    if (problem->passes & CONV_SCATTER)
        plan.weights.kind = FORM_POINTS_BY_MAP;
    const struct tile_grid grid = tile_grid_of(problem, plan.weights);
    const struct tiled_side *image = &grid.tiling.image;
    const size_t tile_floats =
        image->down.points * columns *
        size_max(image->across.cell * image->channels, grid.tiling.maps.channels);
    const size_t most = size_max(FIRST_CACHE_FLOATS / tile_floats, LEAST_SEGMENT_TILES);
    const size_t segments = size_max((grid.tile_columns + most / 2) / most, 1);
    plan.tiles.segment_tiles = round_up(divide_up(grid.tile_columns, segments), grid.segment_unit);
    plan.scratch = tiles_scratch(&plan, &grid);

    const size_t bands = problem->samples * grid.sample_bands;
    for (size_t blocks = 1; blocks < 2 * bands; blocks *= 2)
        offer_blocks(plan, &grid, blocks, best);
}

/* Whether tiles of `tile` pixels suit an axis with `maps` pixels of maps and `image` of image. */
static bool suits(const struct conv_problem *problem, struct axis axis, size_t tile, size_t maps,
                  size_t image)
{
    const size_t cells = kernel_cells(axis);
    const size_t points = tile + cells - 1;
    const size_t reached = (round_up(maps, tile) + cells - 1) * axis.stride;
    if (axis.dilation > 1 || ((problem->passes & CONV_SCATTER) && reached < image + axis.pad))
        return false;
    if (cells == 1 || tile == 1)
        return points == 1;
    return cells <= WINOGRAD_MOST_TERMS && points >= LEAST_POINTS &&
           points <= (problem->decides ? MOST_POINTS_TO_DECIDE : WINOGRAD_MOST_POINTS);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    const struct conv_problem *problem = &blank->problem;
    const struct window *window = &problem->convolution.window;
    const size_t cell_channels =
        window->down.stride * window->across.stride * window->image.channels;
    if (problem->maps == MAPS_WINNERS || problem->convolution.groups > 1 ||
        size_min(cell_channels, window->maps.channels) < LEAST_CHANNELS)
        return;
    for (size_t rows = 1; rows <= WINOGRAD_MOST_TERMS; rows++) {
        if (!suits(problem, window->down, rows, window->maps.rows, window->image.rows))
            continue;
        for (size_t columns = rows == 1 ? 2 : 1; columns <= WINOGRAD_MOST_TERMS; columns++) {
            if (suits(problem, window->across, columns, window->maps.columns,
                      window->image.columns))
                offer_tile(*blank, rows, columns, best);
        }
    }
}

const struct conv_algorithm conv_winograd = {"winograd", propose, run};
