/* Fitting the window of a convolution or a pooling to a layer's input. */
#ifndef CONVAE_LAYERS_GEOMETRY_H
#define CONVAE_LAYERS_GEOMETRY_H

#include "layers/layer.h"

/* The options' window along the rows (side 0) or the columns (side 1). */
struct axis options_axis(const convae_layer_options *options, size_t side);

/* Slides the layer's window, which messages call `noun`, over its input to give `maps` maps. */
convae_status layer_slide_window(struct layer *layer, const char *noun, size_t maps,
                                 struct window *window);

/* The window that cuts an image into one tile for each pixel of `maps`. */
struct window tiling_window(convae_shape image, convae_shape maps);

/* Refuses padding that would make the image larger than any sample may be. */
convae_status window_check_padding(const struct window *window);

/* Reads a shape in which no rows and columns mean a flat vector, and no channels a plane. */
convae_status layer_set_written_output(struct layer *layer, convae_shape written);

/* Gives a layer that undoes `source` the shape which that one read, if it gets what that wrote. */
convae_status layer_mirror(struct layer *layer, const struct layer *source);

/* Fails, saying that the layer's source should be `wanted`. */
convae_status refuse_source(const struct layer *layer, const struct layer *source,
                            const char *wanted);

#endif
