/* The arrays of the kinds that are a convolution: conv, deconv and dense. */
#ifndef CONVAE_LAYERS_FILTERS_H
#define CONVAE_LAYERS_FILTERS_H

#include "layers/layer.h"
#include "layers/linear.h"

/* What the rows of these kinds have in common. */
#define LINEAR_KIND                                                                                \
    .role = ROLE_LINEAR, .traits = BACKWARD_READS_X | APPLIES_ACTIVATION,                          \
    .count_connections = filters_count_connections, .initialise = filters_initialise,              \
    .forward = linear_forward, .backward = linear_backward

/* The weight of a layer whose maps each read a `block` of the image, with a file's rank of 4. */
struct array filters_weight(const struct layer *layer, convae_shape block);

/* Declares the weight, unless the layer is tied, and the bias of conv and deconv. */
void filters_declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS]);

/* Refuses groups that do not divide both the inputs and the outputs. */
convae_status filters_check_groups(const struct layer *layer);

/* Makes `layer` the transpose of `source`, on the same weights. */
convae_status filters_tie(struct layer *layer, const struct layer *source);

uint64_t filters_count_connections(const struct layer *layer);
void filters_initialise(const struct layer *layer, struct spread spread, struct random *random,
                        float *flat);

#endif
