/* Direct convolution: products that read an image where it lies, with no im2col. */
#ifndef CONVAE_KERNELS_DIRECT_H
#define CONVAE_KERNELS_DIRECT_H

#include "core/sizes.h"
#include "kernels/walk.h"

#include <stdbool.h>

/*
 * For each place r of `rows` in `row_range`, and each column n:
 *
 *     out[r.other + n] = sum over d of `depth` of image[r.image + d.image] * matrix[d.other + n]
 *
 * With pixels as rows and the window as depth, this is the forward pass. The other way about, it
 * is the gradient of the weights. Vectors run along the columns.
 */
struct direct_product {
    const float *image, *matrix;
    float *out;
    struct walk rows, depth;
    struct range row_range;
    size_t columns;
    const float *bias; /* One value per column to start from, or NULL. */
    bool accumulate;   /* Add to what `out` holds. */
};

struct direct_kernels {
    void (*multiply)(const struct direct_product *product);

    /* Runs independent multiply-adds on registers, and returns how many operations they were. */
    double (*spin)(size_t turns);
};

#endif
