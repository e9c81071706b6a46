/* Shrinking an image file as it is read, so that no more is decoded or held than will be used. */
#ifndef CONVAE_DATA_SHRINK_H
#define CONVAE_DATA_SHRINK_H

#include "data/resize.h"
#include "data/store.h"

/* For a network's inputs. It follows from the network alone, whether that trains or predicts. */
struct shrinking shrinking_for_inputs(const convae_network *network);
struct shrinking shrinking_for_targets(const convae_network *network);

/*
 * Replaces an image of integers, whose values are for memory_free, if a smaller one will do. A
 * failure frees the values too.
 */
convae_status image_shrink(const convae_context *context, struct shrinking shrinking,
                           struct overhang overhang, struct sample *image);

#endif
