/*
 * Images and maps to Winograd's points, and back.
 *
 * The transform down the rows runs over a whole segment at once, into a strip with one line per
 * point, so the columns that tiles share are transformed once. The one across goes tile by tile.
 */
#include "ops/winograd_tiles.h"

#include "kernels/winograd.h"
#include "ops/piece.h"

#include <string.h>

struct pass {
    const struct block *block;
    const struct point_matrices *matrices;
    const float *from;
    float *to;
};

/* A worker's scratch. Every line is long enough for a segment. */
struct lines {
    size_t stride;
    float *zeros, *bias, *discarded, *strip, *unpooled;
};

/* Some tiles of one row. */
struct segment {
    size_t sample, tile_row;
    struct range tiles;
};

/* The fewest tiles that end where a pooling window does. */
static size_t tiles_per_pool(size_t tile, size_t pool)
{
    size_t common = tile;
    while (tile % common != 0 || pool % common != 0)
        common--;
    return pool / common;
}

struct tile_grid tile_grid_of(const struct conv_problem *problem, struct form form)
{
    const convae_shape maps = conv_used_maps(problem);
    struct tile_grid grid = {
        .tiling = tiling_of(&problem->convolution, form),
        .tile_rows = divide_up(maps.rows, form.rows),
        .tile_columns = divide_up(maps.columns, form.columns),
        .segment_unit = tiles_per_pool(form.columns, problem->pool_columns),
    };
    grid.band_rows = size_min(tiles_per_pool(form.rows, problem->pool_rows), grid.tile_rows);
    grid.sample_bands = divide_up(grid.tile_rows, grid.band_rows);
    return grid;
}

size_t point_matrix_floats(const struct conv_plan *plan, const struct tile_grid *grid,
                           const struct tiled_side *side)
{
    return odd_lines(plan->tiles.block_bands * grid->band_rows * grid->tile_columns * side->stride);
}

static size_t line_floats(const struct conv_plan *plan, const struct tiled_side *side)
{
    const struct tile_axis across = side->across;
    const size_t tiles = plan->tiles.segment_tiles + overlapping_tiles(across);
    return odd_lines((tiles * across.step + across.terms) * across.cell * side->channels);
}

size_t tiles_scratch(const struct conv_plan *plan, const struct tile_grid *grid)
{
    const struct tiling *tiling = &grid->tiling;
    const size_t lines = 3 + tiling->image.down.points;
    const size_t unpooled = grid->band_rows * tiling->maps.down.step;
    return size_max(lines * line_floats(plan, &tiling->image),
                    (lines + unpooled) * line_floats(plan, &tiling->maps));
}

double tile_cycles(const struct conv_plan *plan, const struct tiled_side *side, double float_cycles)
{
    const size_t lanes = plan->machine.lanes;
    const size_t cell_run = side->across.cell * side->channels;
    const double runs =
        (double)(side->down.cell * divide_up(cell_run, lanes)) * (cell_run % lanes ? 1.3 : 1);
    const double points = (double)(side->down.points * side->across.points);
    const double lines = (double)(side->down.points * (side->across.points + side->across.step));
    const double per_line = 0.5 + 0.14 * (double)side->across.terms;
    return overlapped(runs * lines * per_line, 1.5 * points * (double)side->stride * float_cycles) +
           2 * points;
}

static struct lines lines_in(const struct pass *pass, float *scratch)
{
    const struct tiled_side *side = pass->matrices->side;
    const size_t stride = line_floats(pass->block->job->plan, side);
    return (struct lines){stride,
                          scratch,
                          scratch + stride,
                          scratch + 2 * stride,
                          scratch + 3 * stride,
                          scratch + (3 + side->down.points) * stride};
}

/* The transform across a segment, and where its first point lies for one pixel row of a cell. */
static float *across_transform(const struct pass *pass, const struct segment *segment, size_t phase,
                               const struct lines *lines, struct transform *transform)
{
    const struct block *block = pass->block;
    const struct tile_grid *grid = block->grid;
    const struct tiled_side *side = pass->matrices->side;
    const size_t tile =
        (segment->sample * grid->tile_rows + segment->tile_row) * grid->tile_columns +
        segment->tiles.first - tiles_before(grid, block->bands.first);

    const size_t run = side->across.cell * side->channels;
    *transform = (struct transform){
        .points = side->across.points,
        .terms = side->across.terms,
        .length = run,
        .point_stride = pass->matrices->matrix_floats,
        .rows = {side->down.points, lines->stride,
                 side->across.points * pass->matrices->matrix_floats},
        .tiles = {range_length(segment->tiles), side->across.step * run, side->stride},
    };
    return pass->matrices->values + tile * side->stride + phase * run;
}

/* The real pixels, numbered as padded, among some cells. */
static struct range real_pixels(struct tile_axis axis, struct range cells)
{
    const struct range padded = {cells.first * axis.cell, cells.end * axis.cell};
    return without_padding(padded, axis.pad, axis.length);
}

static struct range cells_under(struct tile_axis axis, struct range tiles)
{
    return (struct range){tiles.first * axis.step, (tiles.end - 1) * axis.step + axis.terms};
}

/* Where a padded pixel lies in the batch, or SIZE_MAX if its row is padding. */
static size_t pixel_offset(const struct tiled_side *side, size_t sample, size_t row, size_t column)
{
    if (row - side->down.pad >= side->down.length ||
        column - side->across.pad >= side->across.length)
        return SIZE_MAX;
    return ((sample * side->down.length + row - side->down.pad) * side->across.length + column -
            side->across.pad) *
           side->channels;
}

static void segment_to_points(const struct pass *pass, const struct segment *segment, size_t phase,
                              const struct lines *lines)
{
    const struct winograd_kernels *kernels = pass->block->job->team->kernels->winograd;
    const struct tiled_side *side = pass->matrices->side;
    const struct range cells = cells_under(side->across, segment->tiles);
    const struct range real = real_pixels(side->across, cells);
    const size_t before = (real.first - cells.first * side->across.cell) * side->channels;
    const size_t after = (cells.end * side->across.cell - real.end) * side->channels;
    const struct transform down = transform_once(
        side->down.points, side->down.terms, range_length(real) * side->channels, lines->stride);
    const float *terms[WINOGRAD_MOST_POINTS];
    for (size_t term = 0; term < down.terms; term++) {
        const size_t row = (segment->tile_row * side->down.step + term) * side->down.cell + phase;
        const size_t offset = pixel_offset(side, segment->sample, row, real.first);
        // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a pass without `to` has `from`.
        terms[term] = offset == SIZE_MAX ? lines->zeros : pass->from + offset;
    }
    kernels->to_points(&down, terms, lines->strip + before);

    struct transform across;
    float *points = across_transform(pass, segment, phase, lines, &across);
    for (size_t point = 0; before + after > 0 && point < down.points; point++) {
        float *line = lines->strip + point * lines->stride;
        memset(line, 0, before * sizeof *line);
        memset(line + before + down.length, 0, after * sizeof *line);
    }
    for (size_t term = 0; term < across.terms; term++)
        terms[term] = lines->strip + term * across.length;
    kernels->to_points(&across, terms, points);
}

/* Fills the strip from a segment's points. Where tiles overlap, each adds to the one before. */
static void points_to_strip(const struct pass *pass, const struct segment *segment, size_t phase,
                            const struct lines *lines)
{
    const struct winograd_kernels *kernels = pass->block->job->team->kernels->winograd;
    const struct tiled_side *side = pass->matrices->side;
    const size_t overlap = side->across.terms - side->across.step;
    struct transform across;
    const float *points = across_transform(pass, segment, phase, lines, &across);
    float *terms[WINOGRAD_MOST_POINTS];
    const float *bases[WINOGRAD_MOST_POINTS];
    for (size_t term = 0; term < across.terms; term++) {
        terms[term] = lines->strip + term * across.length;
        bases[term] = term < overlap ? terms[term] : nullptr;
    }
    for (size_t point = 0; overlap > 0 && point < side->down.points; point++)
        memset(lines->strip + point * lines->stride, 0, overlap * across.length * sizeof(float));
    kernels->to_terms(&across, points, overlap > 0 ? bases : nullptr, terms);
}

/* The cells that a task writes, of those that a segment's tiles reach. */
struct territory {
    struct range rows, columns;
};

static void segment_from_points(const struct pass *pass, const struct segment *segment,
                                size_t phase, struct territory own, const struct lines *lines)
{
    const struct conv_job *job = pass->block->job;
    const struct tiled_side *side = pass->matrices->side;
    const struct range real = real_pixels(side->across, own.columns);
    const struct transform down = transform_once(
        side->down.points, side->down.terms, range_length(real) * side->channels, lines->stride);
    const size_t first_cell = segment->tile_row * side->down.step;
    const size_t overlap = segment->tile_row > 0 ? down.terms - side->down.step : 0;
    const bool pools = job->plan->problem.maps == MAPS_POOLED;
    float *terms[WINOGRAD_MOST_POINTS];
    const float *bases[WINOGRAD_MOST_POINTS];
    for (size_t term = 0; term < down.terms; term++) {
        const size_t cell = first_cell + term;
        const size_t offset =
            pixel_offset(side, segment->sample, cell * side->down.cell + phase, real.first);
        if (offset == SIZE_MAX || cell < own.rows.first || cell >= own.rows.end)
            terms[term] = lines->discarded;
        else
            terms[term] =
                pools ? lines->unpooled + (cell - own.rows.first) * down.length : pass->to + offset;
        bases[term] = term < overlap ? terms[term] : job->bias ? lines->bias : nullptr;
    }
    points_to_strip(pass, segment, phase, lines);
    const size_t skipped =
        real.first - segment->tiles.first * side->across.step * side->across.cell;
    job->team->kernels->winograd->to_terms(&down, lines->strip + skipped * side->channels,
                                           overlap > 0 || job->bias ? bases : nullptr, terms);
}

/* Pools or activates cells to which nothing more will be added. */
static void finish_cells(const struct pass *pass, size_t sample, struct territory cells,
                         const struct lines *lines)
{
    const struct conv_job *job = pass->block->job;
    const struct tiled_side *side = pass->matrices->side;
    const struct range rows = real_pixels(side->down, cells.rows);
    const struct range columns = real_pixels(side->across, cells.columns);
    const struct piece piece = {
        {sample, sample + 1},
        {rows.first - side->down.pad, rows.end - side->down.pad},
        {columns.first - side->across.pad, columns.end - side->across.pad},
        {0, side->channels},
    };
    const convae_shape shape = {(uint32_t)side->channels, (uint32_t)side->down.length,
                                (uint32_t)side->across.length};
    if (piece_pixels(&piece) == 0)
        return;
    if (job->plan->problem.maps == MAPS_POOLED)
        piece_store_maxima(job, &piece, lines->unpooled);
    else
        piece_activate(job, &piece, shape, pass->to);
}

static struct range band_tile_rows(const struct tile_grid *grid, size_t band)
{
    const size_t first = band % grid->sample_bands * grid->band_rows;
    return (struct range){first, size_min(first + grid->band_rows, grid->tile_rows)};
}

/* The cells that begin in some tiles. The last tile also has those that it reaches beyond. */
static struct range cells_begun(struct tile_axis axis, struct range tiles, size_t tile_count)
{
    struct range cells = cells_under(axis, tiles);
    if (tiles.end < tile_count)
        cells.end = tiles.end * axis.step;
    return cells;
}

static void band_to_points(const struct pass *pass, size_t band, struct range tiles,
                           const struct lines *lines)
{
    const struct tile_grid *grid = pass->block->grid;
    const struct range rows = band_tile_rows(grid, band);
    struct segment segment = {band / grid->sample_bands, rows.first, tiles};
    for (; segment.tile_row < rows.end; segment.tile_row++) {
        for (size_t phase = 0; phase < pass->matrices->side->down.cell; phase++)
            segment_to_points(pass, &segment, phase, lines);
    }
}

/*
 * Tiles of the image overlap. So that tasks never collide, each writes only the cells that begin
 * in its own `bands` and `tiles`, and transforms again the earlier tiles that reach into them.
 */
static void band_from_points(const struct pass *pass, size_t band, struct range bands,
                             struct range tiles, const struct lines *lines)
{
    const struct block *block = pass->block;
    const struct tile_grid *grid = block->grid;
    const struct tiled_side *side = pass->matrices->side;
    const struct range rows = band_tile_rows(grid, band);
    const size_t sample = band / grid->sample_bands;
    struct territory begun = {cells_begun(side->down, rows, grid->tile_rows),
                              cells_begun(side->across, tiles, grid->tile_columns)};
    struct territory own = {cells_under(side->down, rows), begun.columns};
    if (block->job->plan->problem.maps == MAPS_POOLED) {
        const convae_shape used = conv_used_maps(&block->job->plan->problem);
        begun.rows.end = size_min(begun.rows.end, used.rows);
        begun.columns.end = size_min(begun.columns.end, used.columns);
        own = begun;
    }
    if (band < bands.first)
        own.rows.first = band_tile_rows(grid, bands.first).first * side->down.step;
    if (bands.end / grid->sample_bands == sample)
        own.rows.end =
            size_min(own.rows.end, band_tile_rows(grid, bands.end).first * side->down.step);

    tiles.first -= size_min(tiles.first, overlapping_tiles(side->across));
    struct segment segment = {sample, rows.first, tiles};
    for (; segment.tile_row < rows.end; segment.tile_row++) {
        for (size_t phase = 0; phase < side->down.cell; phase++)
            segment_from_points(pass, &segment, phase, own, lines);
    }
    if (band >= bands.first)
        finish_cells(pass, sample, begun, lines);
}

/* At either end of its block, a part goes on from the block before, or leads into the next. */
static struct range bands_owned(const struct block *block, struct range bands)
{
    const struct range stream = block->stream;
    return (struct range){
        bands.first == block->bands.first ? stream.first : size_max(bands.first, stream.first),
        bands.end == block->bands.end ? stream.end : size_max(bands.end, stream.first),
    };
}

static void run_bands(const struct pass *pass, struct range bands, struct range segments,
                      const struct lines *lines)
{
    const struct block *block = pass->block;
    const size_t most = block->job->plan->tiles.segment_tiles;
    const size_t earlier =
        size_min(bands.first % block->grid->sample_bands, bands.first - block->bands.first);
    const size_t again =
        pass->to ? size_min(overlapping_tiles(pass->matrices->side->down), earlier) : 0;
    for (size_t band = bands.first - again; band < bands.end; band++) {
        for (size_t segment = segments.first; segment < segments.end; segment++) {
            const struct range tiles = {segment * most,
                                        size_min((segment + 1) * most, block->grid->tile_columns)};
            if (pass->to)
                band_from_points(pass, band, bands_owned(block, bands), tiles, lines);
            else
                band_to_points(pass, band, tiles, lines);
        }
    }
}

static void run_part(const struct pass *pass, struct block_part part)
{
    const struct block *block = pass->block;
    const size_t segments =
        divide_up(block->grid->tile_columns, block->job->plan->tiles.segment_tiles);
    const size_t band_parts = size_min(part.count, range_length(block->bands));
    const size_t segment_parts = size_min(part.count / band_parts, segments);
    if (part.index >= band_parts * segment_parts)
        return;
    const struct lines lines = lines_in(pass, part.scratch);
    if (!pass->to)
        memset(lines.zeros, 0, lines.stride * sizeof(float));
    else if (block->job->bias)
        fill_with_bias(block->job->bias, pass->matrices->side->channels, lines.stride, lines.bias);
    const struct range bands =
        range_part(range_length(block->bands), band_parts, part.index / segment_parts);
    run_bands(pass,
              (struct range){block->bands.first + bands.first, block->bands.first + bands.end},
              range_part(segments, segment_parts, part.index % segment_parts), &lines);
}

void tiles_to_points(const struct block *block, const struct point_matrices *matrices,
                     const float *values, struct block_part part)
{
    run_part(&(struct pass){block, matrices, .from = values}, part);
}

void tiles_from_points(const struct block *block, const struct point_matrices *matrices,
                       float *values, struct block_part part)
{
    run_part(&(struct pass){block, matrices, .to = values}, part);
}
