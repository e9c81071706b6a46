/* Pictures of what a network has learned, as PNG files. base.h has the rules of all calls. */
#ifndef CONVAE_PICTURE_H
#define CONVAE_PICTURE_H

#include <convae/network.h>

CONVAE_BEGIN_DECLS

/* Draws the filters of the named layer, or of the first that has any if `layer` is NULL. */
CONVAE_API convae_status convae_network_draw_filters(const convae_network *network,
                                                     const char *layer, const char *path);

CONVAE_END_DECLS

#endif
