/* Making changed copies of images, once, in place of fitting them for every batch. */
#ifndef CONVAE_DATA_CONVERT_H
#define CONVAE_DATA_CONVERT_H

#include "data/handle.h"

/* Fits an image to `shape` as to a network's input. The new values are for memory_free. */
convae_status image_fit(const convae_context *context, struct sample image, convae_shape shape,
                        convae_type type, struct sample *fitted);

/* Resizes a plane of floats, even by so little that fitting would centre it. For memory_free. */
convae_status plane_resize(const convae_context *context, struct sample plane, convae_shape shape,
                           struct sample *resized);

/* The new values are for memory_free, with `context`. */
typedef convae_status image_converter(const convae_context *context, const void *state,
                                      struct sample image, struct sample *converted);

/* Makes a data set of converted images, with the same labels. Free it before `data`. */
convae_status dataset_convert(const convae_dataset *data, image_converter *convert,
                              const void *state, convae_dataset **converted);

/* The median rows and columns of some of the images, and three channels if any has them. */
convae_status dataset_usual_shape(const convae_dataset *data, convae_shape *shape);

#endif
