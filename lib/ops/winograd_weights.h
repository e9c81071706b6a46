/* Kernels to Winograd's points, and their gradients back. */
#ifndef CONVAE_OPS_WINOGRAD_WEIGHTS_H
#define CONVAE_OPS_WINOGRAD_WEIGHTS_H

#include "ops/winograd_tiling.h"

/* From one point's matrix to the next. */
size_t winograd_matrix_floats(const struct tiling *tiling, enum form_kind kind);

/* As form_scratch, form_prepare and form_fold. The maps must number at least half a cache line. */
size_t winograd_weights_scratch(const struct convolution *convolution, struct form form);
void winograd_prepare(const struct team *team, const struct convolution *convolution,
                      struct form form, const float *plain, float *formed);
void winograd_fold(const struct team *team, const struct convolution *convolution, struct form form,
                   const float *formed, float *plain);

#endif
