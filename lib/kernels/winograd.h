/* Winograd's transforms along one axis: Toom-Cook evaluation and interpolation of polynomials. */
#ifndef CONVAE_KERNELS_WINOGRAD_H
#define CONVAE_KERNELS_WINOGRAD_H

#include <stddef.h>

enum {
    WINOGRAD_MOST_POINTS = 9,
    WINOGRAD_MOST_TERMS = 7,
};

/* Each repeat of a transform moves all of its lines on by these steps. */
struct repeats {
    size_t count, term_step, point_step;
};

/*
 * A transform relates `terms` lines of floats to `points` lines, lane by lane.
 *
 * With fewer terms than points, the matrix is that of evaluation: it takes kernels and tiles of
 * maps to the points, and its transpose brings them back. With as many terms as points, it is that
 * of interpolation: it brings a tile of the image back, and its transpose takes one there.
 *
 * Points number 1, or 4 to WINOGRAD_MOST_POINTS. Evaluation takes 2 to WINOGRAD_MOST_TERMS terms.
 */
struct transform {
    size_t points, terms;
    size_t length;       /* The floats in each line. */
    size_t point_stride; /* From one point's line to the next. */
    /* Two nested loops, since setting up the coefficients takes as long as several short lines. */
    struct repeats rows, tiles;
};

/* A transform with no repeats. */
static inline struct transform transform_once(size_t points, size_t terms, size_t length,
                                              size_t point_stride)
{
    return (struct transform){points, terms, length, point_stride, {.count = 1}, {.count = 1}};
}

struct winograd_kernels {
    void (*to_points)(const struct transform *transform, const float *const *terms, float *points);

    /* Each term is added to its line of `bases`, if there is one. That line may be the term. */
    void (*to_terms)(const struct transform *transform, const float *points,
                     const float *const *bases, float *const *terms);
};

#endif
