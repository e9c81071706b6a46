/* Resizing a plane of floats: by area where it shrinks, and bilinearly where it grows. */
#ifndef CONVAE_DATA_RESIZE_H
#define CONVAE_DATA_RESIZE_H

#include "kernels/kernels.h"

enum {
    EIGHTHS = 8
};

/*
 * Resizes the plane in `plane`, in place. It and `spare` must each have room for the larger of the
 * two planes. The shapes' channels are ignored.
 */
void resize_plane(const struct kernels *kernels, convae_shape from, convae_shape to, float *plane,
                  float *spare);

/* By how many eighths of a pixel a plane reaches past each edge of the picture that it shows. */
struct overhang {
    uint8_t top, bottom, left, right;
};

/* The same for the picture alone. A plane with an overhang must shrink both ways. */
void resize_inside(const struct kernels *kernels, convae_shape from, struct overhang overhang,
                   convae_shape to, float *plane, float *spare);

#endif
