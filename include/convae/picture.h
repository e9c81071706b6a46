/* Pictures of what a network has learned, as PNG files. base.h has the rules of all calls. */
#ifndef CONVAE_PICTURE_H
#define CONVAE_PICTURE_H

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

CONVAE_END_DECLS

#endif
