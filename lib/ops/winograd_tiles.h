/* Images and maps to Winograd's points, and back. */
#ifndef CONVAE_OPS_WINOGRAD_TILES_H
#define CONVAE_OPS_WINOGRAD_TILES_H

#include "ops/conv.h"
#include "ops/winograd_tiling.h"

/*
 * A batch is cut into streams, which threads can work apart. A stream goes through blocks, each of
 * which is one matrix per point. A block has bands, and a band is as many rows of one sample's
 * tiles as end where pooling windows do. Long rows are worked in segments.
 */
struct tile_grid {
    struct tiling tiling;
    size_t tile_rows, tile_columns;
    size_t band_rows, sample_bands;
    size_t segment_unit;
};

struct tile_grid tile_grid_of(const struct conv_problem *problem, struct form form);

/* The tiles before a band, which is numbered through the batch. */
static inline size_t tiles_before(const struct tile_grid *grid, size_t band)
{
    return (band / grid->sample_bands * grid->tile_rows +
            band % grid->sample_bands * grid->band_rows) *
           grid->tile_columns;
}

/* The matrices of the image or of the maps, for one block. */
struct point_matrices {
    const struct tiled_side *side;
    float *values;
    size_t matrix_floats;
};

struct block {
    const struct conv_job *job;
    const struct tile_grid *grid;
    struct range bands;
    struct range
        stream; /* The bands whose cells it may write. Earlier ones only reach into them. */
    struct point_matrices image, maps;
};

/* How many earlier tiles reach into a tile. */
static inline size_t overlapping_tiles(struct tile_axis axis)
{
    return divide_up(axis.terms - axis.step, axis.step);
}

/* From one point's matrix to the next. */
size_t point_matrix_floats(const struct conv_plan *plan, const struct tile_grid *grid,
                           const struct tiled_side *side);

size_t tiles_scratch(const struct conv_plan *plan, const struct tile_grid *grid);

/* For one tile, either way, when each float of the matrices takes `float_cycles` to reach. */
double tile_cycles(const struct conv_plan *plan, const struct tiled_side *side,
                   double float_cycles);

/* Part `index` of `count` of a block. Any count gives the same bits. */
struct block_part {
    size_t index, count;
    float *scratch;
};

void tiles_to_points(const struct block *block, const struct point_matrices *matrices,
                     const float *values, struct block_part part);

/* Adds the job's bias and applies its activation and pooling, as tiles become whole. */
void tiles_from_points(const struct block *block, const struct point_matrices *matrices,
                       float *values, struct block_part part);

#endif
