/* Kernels on patches: the window's view at each pixel, copied out as one row of a matrix. */
#ifndef CONVAE_KERNELS_PATCHES_H
#define CONVAE_KERNELS_PATCHES_H

#include "core/sizes.h"
#include "kernels/walk.h"

/*
 * Some taps of the patches of some pixels. The walks' other steps are not used, and the window's
 * inner loop must move one float at a time. Rows are `stride` apart, which is whole cache lines.
 */
struct patches {
    struct walk pixels, window;
    struct range pixel_range, taps;
    float *rows;
    size_t stride;
};

/*
 * A product between patches and a matrix with one row per map, in which each value of `maps`
 * belongs to the patch that won its pooling window. Vectors run along the taps.
 */
struct patch_product {
    size_t windows, channels, taps;
    size_t maps_stride;     /* Between windows, in the maps and in `winners`. */
    const int32_t *winners; /* NULL: every value of window w belongs to patch w. */
    int32_t first_pixel;    /* The winner that stands for the first patch. */
    size_t patch_stride, matrix_stride;
    bool accumulate;
};

struct patches_kernels {
    /* im2col. Zeroes each row from its last tap to the end of that vector. */
    void (*copy_out)(const struct patches *patches, const float *image);

    /* col2im: adds each row back onto the pixels that it stands for. */
    void (*add_back)(const struct patches *patches, float *image);

    /* maps[w][c] = patch(w, c) . matrix[c]. Nothing past the taps is used. */
    void (*gather)(const struct patch_product *product, const float *patches, const float *matrix,
                   float *maps);

    /* patch(w, c) += maps[w][c] * matrix[c], in whole vectors. Needs winners. */
    void (*scatter)(const struct patch_product *product, const float *maps, const float *matrix,
                    float *patches);

    /* matrix[c] = the sum over w of maps[w][c] * patch(w, c), in whole vectors. Needs winners. */
    void (*correlate)(const struct patch_product *product, const float *maps, const float *patches,
                      float *matrix);
};

#endif
