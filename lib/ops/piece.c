/* Pieces of a batch of images or maps. */
#include "ops/piece.h"

#include "kernels/pooling.h"
#include "ops/pooling.h"

#include <string.h>

/* Even numbers of parts share out evenly over cores. */
static size_t parts_for(size_t units, size_t units_per_part)
{
    const size_t parts = divide_up(units, size_max(units_per_part, 1));
    return parts > 1 ? size_min(round_up(parts, 2), units) : 1;
}

void cut_to_size(struct cut *cut, size_t samples, size_t pixels)
{
    const convae_shape shape = cut->shape;
    const size_t band_pixels = cut->row_unit * shape.columns;
    cut->samples = divide_up(samples, parts_for(samples, pixels / shape_pixels(shape)));
    cut->row_parts = pixels >= shape_pixels(shape)
                         ? 1
                         : parts_for(divide_up(shape.rows, cut->row_unit), pixels / band_pixels);
    cut->column_parts = pixels >= size_min(band_pixels, shape_pixels(shape))
                            ? 1
                            : parts_for(divide_up(shape.columns, cut->column_unit),
                                        pixels / (cut->row_unit * cut->column_unit));
}

size_t cut_piece_count(const struct cut *cut, size_t samples)
{
    return cut->channel_parts * divide_up(samples, cut->samples) * cut->row_parts *
           cut->column_parts;
}

struct range part_in_units(size_t count, size_t unit, size_t parts, size_t part)
{
    if (parts == 1)
        return (struct range){0, count};
    const struct range units = range_part(divide_up(count, unit), parts, part);
    return (struct range){units.first * unit, size_min(units.end * unit, count)};
}

/* Channels vary slowest, so that each thread keeps to its own part of the weights. */
struct piece cut_piece(const struct cut *cut, size_t samples, size_t index)
{
    const size_t groups = divide_up(samples, cut->samples);
    const size_t band = index / cut->column_parts;
    const size_t group = band / cut->row_parts;
    const size_t first = group % groups * cut->samples;
    return (struct piece){
        .samples = {first, size_min(first + cut->samples, samples)},
        .rows =
            part_in_units(cut->shape.rows, cut->row_unit, cut->row_parts, band % cut->row_parts),
        .columns = part_in_units(cut->shape.columns, cut->column_unit, cut->column_parts,
                                 index % cut->column_parts),
        .channels =
            part_in_units(cut->shape.channels, LINE_FLOATS, cut->channel_parts, group / groups),
    };
}

static struct range largest_part(size_t count, size_t unit, size_t parts)
{
    return (struct range){0, size_min(divide_up(divide_up(count, unit), parts) * unit, count)};
}

struct piece cut_largest_piece(const struct cut *cut)
{
    return (struct piece){
        .samples = {0, cut->samples},
        .rows = largest_part(cut->shape.rows, cut->row_unit, cut->row_parts),
        .columns = largest_part(cut->shape.columns, cut->column_unit, cut->column_parts),
        .channels = largest_part(cut->shape.channels, LINE_FLOATS, cut->channel_parts),
    };
}

void piece_store_maxima(const struct conv_job *job, const struct piece *piece, const float *whole)
{
    const struct conv_problem *problem = &job->plan->problem;
    const size_t high = problem->pool_rows;
    const size_t wide = problem->pool_columns;
    const size_t map_columns = problem->convolution.window.maps.columns;
    const convae_shape stored = conv_stored_maps(problem);
    const struct piece pooled = piece_stored(problem, piece);

    struct pool_row row = {
        .rows = high,
        .columns = range_length(piece->columns),
        .across = {wide, wide, 0, 1},
        .windows = range_length(pooled.columns),
        .channels = range_length(piece->channels),
        .image_step = range_length(piece->channels),
        .row_stride = range_length(piece->columns) * range_length(piece->channels),
        .maps_step = stored.channels,
        .row_pixels = (int32_t)map_columns,
    };
    const float floor = maxpool_floor(job->activation);
    size_t at = piece_offset(&pooled, stored);
    for (size_t left = range_length(piece->samples); left > 0; left--) {
        for (size_t y = piece->rows.first; y < piece->rows.end; y += high) {
            row.first_pixel = (int32_t)(y * map_columns + piece->columns.first);
            job->team->kernels->pooling->find_maxima(&row, whole, floor, job->maps_out + at,
                                                     job->winners_out ? job->winners_out + at
                                                                      : nullptr);
            whole += high * row.row_stride;
            at += (size_t)stored.columns * stored.channels;
        }
    }
    piece_activate(job, &pooled, stored, job->maps_out);
}

void piece_activate(const struct conv_job *job, const struct piece *piece, convae_shape shape,
                    float *values)
{
    if (job->activation.function == ACTIVATION_NONE)
        return;
    size_t rows = range_length(piece->samples) * range_length(piece->rows);
    size_t runs = range_length(piece->columns);
    size_t length = range_length(piece->channels);
    if (length == shape.channels) {
        const bool whole_rows = runs == shape.columns;
        length *= runs * (whole_rows ? rows : 1);
        rows = whole_rows ? 1 : rows;
        runs = 1;
    }
    values += piece_offset(piece, shape);
    for (size_t row = 0; row < rows; row++) {
        for (size_t run = 0; run < runs; run++) {
            float *start = values + (row * shape.columns + run) * shape.channels;
            job->team->kernels->activation->forward(job->activation, start, length, start);
        }
    }
}

void fill_with_bias(const float *bias, size_t channels, size_t count, float *to)
{
    if (!bias) {
        memset(to, 0, count * sizeof *to);
        return;
    }
    memcpy(to, bias, size_min(channels, count) * sizeof *to);
    for (size_t done = channels; done < count; done *= 2)
        memcpy(to + done, to, size_min(done, count - done) * sizeof *to);
}
