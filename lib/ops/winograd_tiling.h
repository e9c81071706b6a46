/* How a convolution is cut into Winograd tiles. */
#ifndef CONVAE_OPS_WINOGRAD_TILING_H
#define CONVAE_OPS_WINOGRAD_TILING_H

#include "ops/weight_forms.h"

/*
 * A stride of s becomes a stride of 1 over s times the channels: an image's "cell" is the s pixels
 * that one step passes, and the kernel shrinks to match. A cell of the maps is one pixel.
 */
struct tile_axis {
    size_t points;
    size_t terms; /* The cells in a tile. Those past `step` overlap the next tile. */
    size_t step;
    size_t cell, pad, length; /* In pixels. */
};

/* The image or the maps, as tiles. */
struct tiled_side {
    struct tile_axis down, across;
    size_t channels;      /* Of a pixel. */
    size_t cell_channels; /* Of a cell. */
    size_t stride;        /* The latter, in whole cache lines. */
};

struct tiling {
    struct tiled_side image, maps;
    size_t kernel_rows, kernel_columns; /* In cells. */
    size_t points;
};

static inline size_t kernel_cells(struct axis axis)
{
    return divide_up(axis.size, axis.stride);
}

static inline struct tiled_side tiled_side_of(struct tile_axis down, struct tile_axis across,
                                              size_t channels)
{
    const size_t cell_channels = down.cell * across.cell * channels;
    return (struct tiled_side){down, across, channels, cell_channels,
                               round_up(cell_channels, LINE_FLOATS)};
}

static inline struct tiling tiling_of(const struct convolution *convolution, struct form form)
{
    const struct window *window = &convolution->window;
    const struct axis down = window->down;
    const struct axis across = window->across;
    const size_t high = form.rows + kernel_cells(down) - 1;
    const size_t wide = form.columns + kernel_cells(across) - 1;
    return (struct tiling){
        .image = tiled_side_of(
            (struct tile_axis){high, high, form.rows, down.stride, down.pad, window->image.rows},
            (struct tile_axis){wide, wide, form.columns, across.stride, across.pad,
                               window->image.columns},
            window->image.channels),
        .maps = tiled_side_of(
            (struct tile_axis){high, form.rows, form.rows, 1, 0, window->maps.rows},
            (struct tile_axis){wide, form.columns, form.columns, 1, 0, window->maps.columns},
            window->maps.channels),
        .kernel_rows = kernel_cells(down),
        .kernel_columns = kernel_cells(across),
        .points = high * wide,
    };
}

#endif
