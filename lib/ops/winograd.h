/* What planning and running a Winograd convolution share. */
#ifndef CONVAE_OPS_WINOGRAD_H
#define CONVAE_OPS_WINOGRAD_H

#include "core/blas.h"
#include "ops/winograd_tiles.h"

/* The sizes and strides of one pass's product for one point. */
struct product winograd_product(const struct conv_plan *plan, const struct tiling *tiling,
                                enum conv_pass pass, size_t tiles);

/* The matrices of both sides, for one block. */
size_t winograd_block_floats(const struct conv_plan *plan, const struct tile_grid *grid);

/* With more threads than streams, they all help with every block instead. */
static inline bool streams_run_apart(const struct conv_plan *plan)
{
    return !plan->problem.spreads || plan->machine.threads <= plan->tiles.streams;
}

void winograd_propose(const struct conv_plan *blank, struct conv_plan *best);

#endif
