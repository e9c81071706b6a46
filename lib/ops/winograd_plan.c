/* Choosing the tiles, streams and blocks of a Winograd convolution. */
#include "kernels/winograd.h"
#include "ops/multiply.h"
#include "ops/winograd.h"

#include <math.h>

enum {
    LEAST_MAPS = LINE_FLOATS / 2,
    LEAST_POINTS = 4,
    /*
     * Rounding error doubles with each point. With 6 it is that of a plain sum; with more, a
     * result that is compared with its neighbour or with zero too often comes out the other way.
     */
    MOST_POINTS_TO_DECIDE = 6,
    MOST_BLOCK_FLOATS = 1 << 21,
    LEAST_SEGMENT_TILES = 8,
    MOST_STREAMS = 64,
    BARRIER_CYCLES = 3000,
};

/* Per float of a block that threads trade in both directions. They may have no cache in common. */
constexpr double TRADING_CYCLES = 0.5;

/* The products of one block, which stream through the weights and their gradient once each. */
static double product_cycles(const struct conv_plan *plan, const struct tiling *tiling,
                             size_t tiles, double tile_float_cycles)
{
    const size_t matrix = tiling->image.cell_channels * tiling->maps.stride;
    const size_t sides = tiles * (tiling->image.stride + tiling->maps.stride);
    double arithmetic = 0;
    size_t weights = 0;
    for (unsigned pass = CONV_GATHER; pass <= CONV_CORRELATE; pass *= 2) {
        const struct product product = winograd_product(plan, tiling, pass, tiles);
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

static double job_cycles(const struct conv_plan *plan, const struct tile_grid *grid, size_t bands)
{
    const struct conv_problem *problem = &plan->problem;
    const struct tiling *tiling = &grid->tiling;
    const struct machine *machine = &plan->machine;
    const size_t passes = (size_t)__builtin_popcount(problem->passes);
    const size_t floats = winograd_block_floats(plan, grid);
    const size_t weights =
        passes * tiling->points * tiling->image.cell_channels * tiling->maps.stride;
    const bool shared = problem->spreads && plan->tiles.streams == 1;
    const double per_float =
        shared
            ? fmax(TRADING_CYCLES, machine_shared_cycles(machine, floats))
            : machine_stream_cycles(machine, floats + size_min(weights, machine->cache_floats / 2));
    const bool scatters = problem->passes & CONV_SCATTER;
    const double per_tile =
        tile_cycles(plan, &tiling->image, per_float) * (double)(scatters ? passes : 1) +
        tile_cycles(plan, &tiling->maps, per_float) * (double)(scatters ? 1 : passes);

    /* The longest stream sets the pace. */
    const size_t blocks = divide_up(bands, plan->tiles.block_bands);
    const size_t tiles =
        size_max(tiles_before(grid, bands),
                 divide_up(bands * tiles_before(grid, grid->sample_bands), grid->sample_bands));
    const double per_block = product_cycles(plan, tiling, divide_up(tiles, blocks), per_float) +
                             (shared ? 2 * BARRIER_CYCLES : 0);
    const double streams = (double)plan->tiles.streams;
    /* Threads end up waiting for the last stream, so more and shorter ones are worth a little. */
    const double waiting = problem->spreads ? 1 + 0.05 / streams : 1;
    return waiting * streams * ((double)tiles * per_tile + (double)blocks * per_block) +
           400.0 * (double)(problem->samples * grid->tile_rows);
}

static void offer_streams(struct conv_plan plan, const struct tile_grid *grid, size_t streams,
                          struct conv_plan *best)
{
    const struct conv_problem *problem = &plan.problem;
    const bool gradient = problem->passes & CONV_CORRELATE;
    const bool scatters = problem->passes & CONV_SCATTER;
    /* Tiles that are worked twice must not reach the gradient twice. */
    const bool whole_samples = problem->samples % streams == 0 || (gradient && scatters);
    plan.tiles.streams = streams;
    plan.tiles.stream_unit = whole_samples ? grid->sample_bands : 1;
    plan.copies = gradient ? streams : 1;
    plan.tasks = problem->spreads ? streams * grid->tiling.points : 1;
    const size_t units = problem->samples * grid->sample_bands / plan.tiles.stream_unit;
    if (streams > units)
        return;
    const size_t bands =
        divide_up(units, streams) * plan.tiles.stream_unit +
        (scatters && !whole_samples ? overlapping_tiles(grid->tiling.image.down) : 0);
    for (size_t blocks = 1; blocks < 2 * bands; blocks *= 2) {
        plan.tiles.block_bands = divide_up(bands, blocks);
        const size_t floats = winograd_block_floats(&plan, grid);
        if (floats > MOST_BLOCK_FLOATS && plan.tiles.block_bands > 1)
            continue;
        plan.scratch = size_add(tiles_scratch(&plan, grid), streams_run_apart(&plan) ? floats : 0);
        plan.shared = streams_run_apart(&plan) ? 0 : size_mul(streams, floats);
        plan.cycles = job_cycles(&plan, grid, bands);
        conv_offer(&plan, best);

        if (floats < plan.machine.cache_floats / 8)
            break;
    }
}

static void offer_tile(struct conv_plan plan, size_t rows, size_t columns, struct conv_plan *best)
{
    const struct conv_problem *problem = &plan.problem;
    plan.gradient = plan.weights = (struct form){FORM_POINTS, rows, columns, 0};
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
    for (size_t streams = 1; streams <= (problem->spreads ? MOST_STREAMS : 1); streams *= 2)
        offer_streams(plan, &grid, streams, best);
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

void winograd_propose(const struct conv_plan *blank, struct conv_plan *best)
{
    const struct conv_problem *problem = &blank->problem;
    const struct window *window = &problem->convolution.window;
    if (problem->maps == MAPS_WINNERS || problem->convolution.groups > 1 ||
        window->maps.channels < LEAST_MAPS)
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
