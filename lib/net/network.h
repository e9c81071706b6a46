/* The inside of a network. */
#ifndef CONVAE_NET_NETWORK_H
#define CONVAE_NET_NETWORK_H

#include "layers/layer.h"

#include <convae/network.h>

struct plan_cache;

struct convae_network {
    convae_context *context;
    convae_shape input;
    struct layer *layers;
    size_t layer_count;

    struct array *arrays;
    size_t array_count;
    float *values; /* Every array. Gradients and optimisers use flat arrays of the same layout. */
    size_t value_count;
    uint64_t revision;        /* Rises whenever `values` change, so that plans prepare them anew. */
    uint64_t freeze_revision; /* Rises whenever a layer is frozen or thawed. */

    float *scales, *offsets;   /* The preprocessing, per input channel. */
    bool preprocessing_is_set; /* False until someone chooses it, or the weights stop being random.
                                */
    char **class_names;        /* NULL, or one per class. */

    struct plan_cache *plans; /* Idle plans for prediction. */
};

/* The output shape of a layer, or of LAYER_INPUT. */
convae_shape network_shape(const convae_network *network, int layer);

/* 0 unless the network is a classifier. */
size_t network_classes(const convae_network *network);

/* A NULL name means the last layer, and "input" gives LAYER_INPUT. */
convae_status network_find_layer(const convae_network *network, const char *name, int *layer);

/* Finds an array, and checks that it has `count` values in a file. */
convae_status network_find_array(const convae_network *network, const char *name, size_t count,
                                 const struct array **array);

/* Copy between one array's place in a `flat` array and its order in a file. */
void network_export_array(const convae_network *network, const struct array *array,
                          const float *flat, float *values);
void network_import_array(const convae_network *network, const struct array *array,
                          const float *values, float *flat);

#endif
