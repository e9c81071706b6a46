/* Putting a network's outline together, one layer at a time. */
#ifndef CONVAE_NET_ASSEMBLY_H
#define CONVAE_NET_ASSEMBLY_H

#include "net/network.h"

constexpr size_t LAYER_COUNT_LIMIT = 4096;
constexpr size_t WEIGHT_FLOATS_LIMIT = (size_t)1 << 28;
constexpr size_t DESCRIPTION_BYTES_LIMIT = (size_t)1 << 24;

/*
 * Makes an empty network with room for `layers` layers. The input is as shape_as_written gives
 * it. If a later step fails, the network is good for nothing but to be freed.
 */
convae_status assembly_begin(convae_context *context, convae_shape input, size_t layers,
                             convae_network **network);

/* Takes over what `layer` owns, even on failure. */
convae_status assembly_append(convae_network *network, const struct layer *layer);

/* The same for a layer of this kind, whose options are zero where they are not given. */
convae_status assembly_add(convae_network *network, const struct layer_kind *kind,
                           convae_layer_options options);

convae_status assembly_finish(convae_network *network);

convae_status description_check_length(const char *description);

/* Gives a finished outline random weights and stores it in `result`, or else frees it. */
convae_status assembly_deliver(convae_network *network, uint64_t seed, convae_network **result);

/* As network_outline, for a description that no user has seen: a message names no line of it. */
convae_status network_outline_generated(convae_context *context, const char *description,
                                        convae_network **network);

#endif
