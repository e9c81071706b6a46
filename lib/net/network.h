/* The inside of a network. */
#ifndef CONVAE_NET_NETWORK_H
#define CONVAE_NET_NETWORK_H

#include "layers/layer.h"

#include <convae/network.h>

struct plan_cache;

struct convae_network {
    convae_context *context;
    convae_shape input;
    uint32_t input_rank; /* As layer_rank gives it. */
    char *description;
    struct layer *layers;
    size_t layer_count;

    struct array *arrays;
    const struct array **arrays_by_name; /* In strcmp's order. */
    size_t array_count;
    float *values; /* Every array. Gradients and optimisers use flat arrays of the same layout. */
    size_t value_count;
    uint64_t revision;        /* Rises whenever `values` change, so that plans prepare them anew. */
    uint64_t freeze_revision; /* Rises whenever a layer is frozen or thawed. */

    float *scales, *offsets; /* The preprocessing, per input channel. */
    /* False until someone chooses it, or the weights stop being random. */
    bool preprocessing_is_set;
    char **class_names; /* NULL, or one per class. */

    /* NULL, or a ready-made job's name, and the text in which it keeps what else it needs. */
    char *job, *job_settings;

    struct plan_cache *plans; /* Idle plans for prediction. */
};

/*
 * Makes a network's layers and lays out its arrays, but gives it no values, so that a description
 * can be held to a file before its weights take any memory.
 */
convae_status network_outline(convae_context *context, const char *description,
                              convae_network **network);

/* Gives an outline its values, all zero, and preprocessing that changes nothing. */
convae_status network_allocate(convae_network *network);

convae_status network_set_job(convae_network *network, const char *job, const char *settings);

/* Copies the preprocessing and the job, to a network with as many input channels. */
convae_status network_copy_input_rules(const convae_network *network, convae_network *copy);

/* As convae_network_slide, but to any size that the layers can take. */
convae_status network_slide(const convae_network *network, size_t rows, size_t columns,
                            convae_network **slid);

/* Draws the first weights of a network whose values are still zero. */
void network_initialise(convae_network *network, uint64_t seed);

/* The output shape of a layer, or of LAYER_INPUT. */
convae_shape network_shape(const convae_network *network, int layer);

/* A network's input or output, seen as an image. */
struct image_form {
    convae_shape shape;
    bool is_channels_last; /* The network's own shape is then rows, columns and channels. */
};

/* What a sample is fitted to: an image as an image, and an array as the network has it. */
static inline convae_shape image_form_shape(struct image_form form, bool is_image)
{
    const convae_shape shape = form.shape;
    return form.is_channels_last && !is_image
               ? (convae_shape){shape.rows, shape.columns, shape.channels}
               : shape;
}

struct image_form network_input_form(const convae_network *network);
struct image_form network_output_form(const convae_network *network);

/* 0 unless the network is a classifier. */
size_t network_classes(const convae_network *network);

/*
 * The layer of this name among the input and the first `count`, or LAYER_NONE. Another letter case
 * will do if only one layer then fits.
 */
int network_layer_named(const convae_network *network, const char *name, size_t count);

/* A NULL name means the last layer, and "input" gives LAYER_INPUT. */
convae_status network_find_layer(const convae_network *network, const char *name, int *layer);

/* An array whose name begins with the first `bytes` of `name`, or NULL. */
const struct array *network_array_starting(const convae_network *network, const char *name,
                                           size_t bytes);

/* Finds an array, and checks that it has `count` values in a file. */
convae_status network_find_array(const convae_network *network, const char *name, size_t count,
                                 const struct array **array);

/* Copies an array from a file's order to its place in `flat`, obeying connection tables. */
void network_import_array(const convae_network *network, const struct array *array,
                          const float *values, float *flat);

static inline bool network_trains(const convae_network *network, const struct array *array)
{
    return array->trainable && !network->layers[array->layer].frozen;
}

/* The floats in all of the arrays that it trains. */
size_t network_trained_floats(const convae_network *network);

#endif
