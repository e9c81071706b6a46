/* Pictures of what a network has learned, as PNG files. base.h has the rules of all calls. */
#ifndef CONVAE_PICTURE_H
#define CONVAE_PICTURE_H

#include <convae/curve.h>
#include <convae/dataset.h>

CONVAE_BEGIN_DECLS

/* Draws the filters of the named layer, or of the first that has any if `layer` is NULL. */
CONVAE_API convae_status convae_network_draw_filters(const convae_network *network,
                                                     const char *layer, const char *path);

/*
 * Draws the first `samples` samples, or a few if that is 0, each beside its feature maps: the
 * outputs of the named layer, or of the first layer if `layer` is NULL.
 */
CONVAE_API convae_status convae_network_draw_maps(const convae_network *network,
                                                  const convae_dataset *data, size_t samples,
                                                  const char *layer, const char *path);

/* Draws as many samples, each above an auto-encoder's output and, if it has one, its target. */
CONVAE_API convae_status convae_network_draw_reconstructions(const convae_network *network,
                                                             const convae_dataset *data,
                                                             size_t samples, const char *path);

typedef struct convae_html_options {
    uint32_t size;
    uint32_t loss;       /* A convae_loss. */
    const char *title;   /* Such as the model's file name. */
    const char *subject; /* What the data is, such as "the training data". */
    double noise;        /* For a denoiser, as in convae_denoiser_options. */
    uint64_t seed;
} convae_html_options;

/*
 * Writes one web page that needs no other file: the curve unless it is NULL, the filters, and how
 * the network fares on `data`, with its mistakes, reconstructions or heat maps.
 */
CONVAE_API convae_status convae_network_write_html(const convae_network *network,
                                                   const convae_dataset *data,
                                                   const convae_curve *curve,
                                                   const convae_html_options *options,
                                                   const char *path);

CONVAE_END_DECLS

#endif
