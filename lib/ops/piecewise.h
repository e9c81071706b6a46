/* The frame of the algorithms that slide a window: it pads, pools and shares out the pieces. */
#ifndef CONVAE_OPS_PIECEWISE_H
#define CONVAE_OPS_PIECEWISE_H

#include "kernels/patches.h"
#include "ops/piece.h"

/*
 * What an algorithm gets to work on: a piece of the maps, whose pixels lie one after another, and
 * the image under it, already padded. Pointers are to the piece's first value and first window.
 */
struct patchwork {
    const struct conv_job *job;
    struct piece piece;
    size_t row_stride, sample_stride; /* Of the image. */
    size_t maps_step;                 /* Between pixels of the maps. */
    struct range taps;

    const float *image, *maps;
    const int32_t *winners;
    float *image_out; /* To add to. */
    float *maps_out;  /* To overwrite, with the job's bias added. */
    float *gradient;
    bool adds_to_gradient;
    float *scratch;
};

typedef void patchwork_function(const struct patchwork *work);

/* Through the image and the maps. */
struct walk patchwork_pixels(const struct patchwork *work);

/* Through one group's channels of the image, and through weights whose rows are `stride` apart. */
struct walk patchwork_window(const struct patchwork *work, size_t stride);

/* The work's patches, with no pixels or taps picked yet, for the rows in its scratch. */
struct patches patchwork_patches(const struct patchwork *work);

/* The cycles to copy out, or add back, one pixel's patch. */
double patch_cycles(const struct conv_plan *plan);

/* The maps of one group that a piece has, and where that group's channels begin in a pixel. */
struct group {
    struct range maps;
    size_t channel;
};

static inline struct group patchwork_group(const struct patchwork *work, size_t index)
{
    const struct convolution *convolution = &work->job->plan->problem.convolution;
    if (convolution->groups == 1)
        return (struct group){work->piece.channels, 0};
    return (struct group){range_part(convolution->window.maps.channels, convolution->groups, index),
                          index * (convolution->window.image.channels / convolution->groups)};
}

/* What an algorithm asks of its pieces. */
struct piece_wishes {
    size_t least_pixels, most_pixels; /* Of maps. */
    size_t column_unit;               /* 0 for any. */
    bool whole_rows;                  /* Of one sample, even where rows are long. */
    bool whole_channels, whole_taps;
    size_t scratch;
    size_t (*scratch_for)(const struct conv_plan *plan); /* Instead, where the cut decides it. */
    double cycles;                                       /* For the arithmetic of one job. */
    double setup_cycles; /* For what each part of the taps or channels does again. */
};

/* Completes a plan for one pass whose forms are set, and offers it. */
void piecewise_offer(struct conv_plan *plan, const struct piece_wishes *wishes,
                     struct conv_plan *best);

void piecewise_run(const struct conv_job *job, patchwork_function *function);

static inline size_t padded_columns(const struct window *window)
{
    return window->image.columns + 2 * window->across.pad;
}

/* The padded pixels that the windows at some positions cover. */
static inline struct range padded_cover(struct axis axis, struct range positions)
{
    return (struct range){positions.first * axis.stride,
                          (positions.end - 1) * axis.stride + axis_span(axis)};
}

#endif
