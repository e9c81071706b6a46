/* Resizing a plane of floats: by area where it shrinks, and bilinearly where it grows. */
#ifndef CONVAE_DATA_RESIZE_H
#define CONVAE_DATA_RESIZE_H

#include "kernels/kernels.h"

/*
 * Resizes the plane in `plane`, in place. It and `spare` must each have room for the larger of the
 * two planes. The shapes' channels are ignored.
 */
void resize_plane(const struct kernels *kernels, convae_shape from, convae_shape to, float *plane,
                  float *spare);

#endif
