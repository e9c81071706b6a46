/* Direct convolution: products that read an image where it lies, with no im2col. */
#ifndef CONVAE_KERNELS_DIRECT_H
#define CONVAE_KERNELS_DIRECT_H

#include "core/sizes.h"
#include "kernels/walk.h"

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

    /* Further products of the same shape, each this far on from the one before. */
    size_t repeats, image_repeat, matrix_repeat, out_repeat;

    /*
     * With either of these, each place in the image holds CANDIDATES values, and every column takes
     * the one that its pick names. They are laid out as `out` is, or as `matrix` is and in the
     * same allocation.
     */
    const int32_t *row_picks, *depth_picks;
};

enum {
    CANDIDATES = 4
};

/* A pick lists the bytes of its candidate, as byte shuffles want them. */
static inline int32_t pick_of(size_t candidate)
{
    return (int32_t)(0x03020100 + 0x04040404 * candidate);
}

/* The windows of a max-pooling with at most CANDIDATES pixels each, over some rows of maps. */
struct pick_grid {
    size_t rows, windows, channels;
    int32_t first_pixel, row_step, window_step; /* The number of each window's first pixel. */
    int32_t candidates[CANDIDATES];             /* The others', from that one. */
};

struct direct_kernels {
    void (*multiply)(const struct direct_product *product);

    /* to[CANDIDATES * i + k] = from[i + offsets[k]], in whole vectors. */
    void (*list_candidates)(const float *from, const size_t offsets[CANDIDATES], size_t count,
                            float *to);

    /* Turns the winners' pixel numbers into picks. May write a vector past the last. */
    void (*find_picks)(const struct pick_grid *grid, const int32_t *winners, int32_t *picks);

    /* Runs independent multiply-adds on registers, and returns how many operations they were. */
    double (*spin)(size_t turns);
};

#endif
