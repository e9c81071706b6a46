/* Pieces of a batch of images or maps, small enough for a cache. */
#ifndef CONVAE_OPS_PIECE_H
#define CONVAE_OPS_PIECE_H

#include "ops/conv.h"

struct piece {
    struct range samples, rows, columns, channels;
};

static inline size_t piece_pixels(const struct piece *piece)
{
    return range_length(piece->samples) * range_length(piece->rows) * range_length(piece->columns);
}

/* What is stored of a piece of maps: one pixel for each pooling window. */
static inline struct piece piece_stored(const struct conv_problem *problem,
                                        const struct piece *piece)
{
    if (problem->maps == MAPS_WHOLE)
        return *piece;
    return (struct piece){
        piece->samples,
        {piece->rows.first / problem->pool_rows, piece->rows.end / problem->pool_rows},
        {piece->columns.first / problem->pool_columns, piece->columns.end / problem->pool_columns},
        piece->channels,
    };
}

/* Where a piece's first value lies in a batch of this shape. */
static inline size_t piece_offset(const struct piece *piece, convae_shape shape)
{
    const size_t row = piece->samples.first * shape.rows + piece->rows.first;
    return (row * shape.columns + piece->columns.first) * shape.channels + piece->channels.first;
}

/* The real pixels among some padded ones, still numbered as padded. */
static inline struct range without_padding(struct range padded, size_t pad, size_t length)
{
    const size_t first = size_clamp(pad, padded.first, padded.end);
    return (struct range){first, size_clamp(pad + length, first, padded.end)};
}

/*
 * Fills in a cut whose shape and units are set, for pieces of about `pixels` pixels. It cuts rows
 * only when one sample is too large, and columns only when one unit of rows is.
 */
void cut_to_size(struct cut *cut, size_t samples, size_t pixels);

size_t cut_piece_count(const struct cut *cut, size_t samples);
struct piece cut_piece(const struct cut *cut, size_t samples, size_t index);

/* A piece that starts at 0 and is as large as any. */
struct piece cut_largest_piece(const struct cut *cut);

/* Part `part` of `parts` of `count` items, which begins at a multiple of `unit`. */
struct range part_in_units(size_t count, size_t unit, size_t parts, size_t part);

/* Pools a piece of maps that lies in `whole` on its own, and activates and stores the maxima. */
void piece_store_maxima(const struct conv_job *job, const struct piece *piece, const float *whole);

/* Applies the job's activation to a piece of `values`, a batch of this shape. */
void piece_activate(const struct conv_job *job, const struct piece *piece, convae_shape shape,
                    float *values);

/* Writes `count` floats that repeat the `channels` of `bias`, or zeros if it is NULL. */
void fill_with_bias(const float *bias, size_t channels, size_t count, float *to);

#endif
