/* Making the images of a store on all of a context's threads. */
#ifndef CONVAE_DATA_STUDIO_H
#define CONVAE_DATA_STUDIO_H

#include "data/store.h"

/*
 * Makes one image, whose values are for memory_free. It runs on any thread, perhaps twice, and may
 * take memory only from the context that it is given.
 */
typedef convae_status image_maker(const void *state, const convae_context *context, size_t index,
                                  struct sample *image);

/* Fills a new store's share. A failure is that of the first image that cannot be made. */
convae_status studio_fill(struct store *store, image_maker *make, const void *state);

#endif
