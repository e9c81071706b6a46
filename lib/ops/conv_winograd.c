/*
 * Winograd convolution (Lavin and Gray 2016), for wide layers.
 *
 * At the points, a convolution is one small matrix product per point. All three passes use the
 * same transforms or their transposes, so a backward pass transforms each side only once.
 */
#include "ops/multiply.h"
#include "ops/piece.h"
#include "ops/winograd.h"
#include "ops/winograd_weights.h"

/* Some streams that go through their blocks in step. */
struct march {
    const struct conv_job *job;
    struct tile_grid grid;
    struct range streams;
    size_t turn, parts; /* Which block of each stream, and how many threads work on it. */
    float *matrices;
};

/* Whole vectors of columns run fastest. */
struct product winograd_product(const struct conv_plan *plan, const struct tiling *tiling,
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

size_t winograd_block_floats(const struct conv_plan *plan, const struct tile_grid *grid)
{
    return size_mul(grid->tiling.points, point_matrix_floats(plan, grid, &grid->tiling.image) +
                                             point_matrix_floats(plan, grid, &grid->tiling.maps));
}

/* A stream that begins within a sample first works the tiles that reach into its own. */
static size_t lead_in(const struct march *march, struct range stream)
{
    const size_t reaching =
        march->job->image_out ? overlapping_tiles(march->grid.tiling.image.down) : 0;
    return size_min(reaching, stream.first % march->grid.sample_bands);
}

/* The block that a stream has in hand. It has no bands once the stream has ended. */
static struct block block_of(const struct march *march, size_t index)
{
    const struct conv_plan *plan = march->job->plan;
    const struct tile_grid *grid = &march->grid;
    const struct tiling *tiling = &grid->tiling;
    const struct range stream =
        part_in_units(march->job->samples * grid->sample_bands, plan->tiles.stream_unit,
                      plan->tiles.streams, march->streams.first + index);
    const size_t first =
        stream.first - lead_in(march, stream) + march->turn * plan->tiles.block_bands;
    const size_t image_floats = point_matrix_floats(plan, grid, &tiling->image);
    float *matrices = march->matrices + index * winograd_block_floats(plan, grid);
    return (struct block){
        .job = march->job,
        .grid = grid,
        .bands = {first, range_length(stream) == 0
                             ? first
                             : size_clamp(stream.end, first, first + plan->tiles.block_bands)},
        .stream = stream,
        .image = {&tiling->image, matrices, image_floats},
        .maps = {&tiling->maps, matrices + tiling->points * image_floats,
                 point_matrix_floats(plan, grid, &tiling->maps)},
    };
}

/* Runs one pass's products for some points. Each stream has its own copy of the gradient. */
static void multiply_points(const struct march *march, const struct block *block, size_t stream,
                            enum conv_pass pass, struct range points)
{
    const struct conv_job *job = march->job;
    const struct tiling *tiling = &march->grid.tiling;
    const struct point_matrices *from = pass == CONV_SCATTER ? &block->maps : &block->image;
    const struct point_matrices *to = pass == CONV_SCATTER ? &block->image : &block->maps;
    const size_t tiles =
        tiles_before(block->grid, block->bands.end) - tiles_before(block->grid, block->bands.first);
    struct product product = winograd_product(job->plan, tiling, pass, tiles);
    struct series series = {range_length(points), from->matrix_floats, to->matrix_floats,
                            to->matrix_floats};
    product.a.values = from->values + points.first * from->matrix_floats;
    if (pass == CONV_CORRELATE) {
        series.c_step = winograd_matrix_floats(tiling, FORM_POINTS);
        product.b.values = to->values + points.first * to->matrix_floats;
        product.c = job->gradient + (stream * tiling->points + points.first) * series.c_step;
        product.accumulate = job->adds_to_gradient || march->turn > 0;
    } else {
        series.b_step = winograd_matrix_floats(tiling, job->plan->weights.kind);
        product.b.values = job->weights + points.first * series.b_step;
        product.c = to->values + points.first * to->matrix_floats;
    }
    multiply_series(&job->plan->machine, job->team->kernels, &product, series);
}

/* An item is a point of a block. The gradient goes first, as the other pass overwrites a side. */
static void multiply_items(const void *state, struct range items, [[maybe_unused]] float *scratch)
{
    const struct march *march = state;
    const size_t all = march->grid.tiling.points;
    for (size_t item = items.first, count; item < items.end; item += count) {
        const struct block block = block_of(march, item / all);
        const size_t cached =
            FIRST_CACHE_FLOATS / (block.image.matrix_floats + block.maps.matrix_floats);
        count = size_min(items.end - item, all - item % all);
        if (__builtin_popcount(march->job->plan->problem.passes) > 1)
            count = size_clamp(cached, 1, count);
        for (unsigned pass = CONV_CORRELATE; pass > 0 && range_length(block.bands) > 0; pass /= 2) {
            if (march->job->plan->problem.passes & pass)
                multiply_points(march, &block, march->streams.first + item / all, pass,
                                (struct range){item % all, item % all + count});
        }
    }
}

static void transform_inputs(const void *state, struct range items, float *scratch)
{
    const struct march *march = state;
    for (size_t item = items.first; item < items.end; item++) {
        const struct block block = block_of(march, item / march->parts);
        const struct block_part part = {item % march->parts, march->parts, scratch};
        if (range_length(block.bands) > 0 && march->job->image)
            tiles_to_points(&block, &block.image, march->job->image, part);
        if (range_length(block.bands) > 0 && march->job->maps)
            tiles_to_points(&block, &block.maps, march->job->maps, part);
    }
}

static void transform_outputs(const void *state, struct range items, float *scratch)
{
    const struct march *march = state;
    for (size_t item = items.first; item < items.end; item++) {
        const struct block block = block_of(march, item / march->parts);
        const struct block_part part = {item % march->parts, march->parts, scratch};
        if (range_length(block.bands) > 0 && march->job->maps_out)
            tiles_from_points(&block, &block.maps, march->job->maps_out, part);
        if (range_length(block.bands) > 0 && march->job->image_out)
            tiles_from_points(&block, &block.image, march->job->image_out, part);
    }
}

static bool has_work(const struct march *march)
{
    for (size_t index = 0; index < range_length(march->streams); index++) {
        if (range_length(block_of(march, index).bands) > 0)
            return true;
    }
    return false;
}

static void run_march(const struct team *team, struct march *march)
{
    const size_t streams = range_length(march->streams);
    const double cycles = march->job->plan->cycles;
    march->parts = team->pool ? divide_up(march->job->plan->machine.threads, streams) : 1;
    for (march->turn = 0; has_work(march); march->turn++) {
        team_run(team, streams * march->parts, cycles, transform_inputs, march);
        team_run(team, streams * march->grid.tiling.points, cycles, multiply_items, march);
        if (march->job->plan->problem.passes != CONV_CORRELATE)
            team_run(team, streams * march->parts, cycles, transform_outputs, march);
    }
}

/* A thread that has a stream to itself keeps the matrices in its own cache, and never waits. */
static void run_apart(const void *state, struct range streams, float *scratch)
{
    struct march march = *(const struct march *)state;
    const struct team alone = {.kernels = march.job->team->kernels, .scratch = scratch};
    march.matrices = scratch + tiles_scratch(march.job->plan, &march.grid);
    for (size_t stream = streams.first; stream < streams.end; stream++) {
        march.streams = (struct range){stream, stream + 1};
        run_march(&alone, &march);
    }
}

static void run(const struct conv_job *job)
{
    const struct conv_plan *plan = job->plan;
    struct march march = {job,
                          tile_grid_of(&plan->problem, plan->weights),
                          {0, plan->tiles.streams},
                          .matrices = job->team->shared};
    if (streams_run_apart(plan))
        team_run(job->team, plan->tiles.streams, plan->cycles, run_apart, &march);
    else
        run_march(job->team, &march);
}

const struct conv_algorithm conv_winograd = {"winograd", winograd_propose, run};
