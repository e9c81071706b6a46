/* A network is layers, their weights and its preprocessing. base.h has the rules of all calls. */
#ifndef CONVAE_NETWORK_H
#define CONVAE_NETWORK_H

#include <convae/layer.h>
#include <convae/tensor.h>

CONVAE_BEGIN_DECLS

typedef struct convae_network convae_network;

/* Strings in these structs live as long as the network. */
typedef struct convae_network_info {
    uint32_t size;
    uint32_t layers;
    uint32_t arrays;
    uint32_t classes; /* 0 unless the last layer gives a vector of the classes' scores. */
    convae_shape input, output;
    uint64_t parameters;  /* Trainable ones, frozen or not. */
    uint64_t connections; /* Products and biases in one sample's pass, as LeCun et al. count. */
    const char *description;
    const char *job; /* The ready-made job that it was made for, such as "reader", or NULL. */
    uint32_t input_rank, output_rank; /* As a layer's rank. */
    /* Nonzero if `input` is rows, columns and channels, as in a model from Keras. */
    uint32_t channels_last;
} convae_network_info;

typedef struct convae_layer_info {
    uint32_t size;
    uint32_t frozen;
    const char *name;
    const char *kind;
    const char *text; /* The layer's line in the description. */
    convae_shape output;
    uint32_t rank; /* The axes of a sample in a file: 1 for a vector, 2 for a plane, or else 3. */
    uint64_t parameters, connections;
} convae_layer_info;

/* One array of weights, named and laid out as in PyTorch's state_dict. */
typedef struct convae_array_info {
    uint32_t size;
    uint32_t layer;
    const char *name; /* Such as "c1.weight". */
    uint64_t values;
    uint32_t dimensions[4];
    uint32_t rank;
    uint32_t trainable;
} convae_array_info;

/* Makes a network with random weights from copies of `count` layers. */
CONVAE_API convae_status convae_network_new(convae_context *context, const convae_shape *input,
                                            convae_layer *const *layers, size_t count,
                                            uint64_t seed, convae_network **network);

/* Makes a network with random weights from the text of a description. */
CONVAE_API convae_status convae_network_parse(convae_context *context, const char *description,
                                              uint64_t seed, convae_network **network);

/* The static name of each network that convae_network_open knows, from 0; NULL past the last. */
CONVAE_API const char *convae_builtin_name(size_t index);

/* Makes an independent copy: weights, preprocessing, class names and frozen layers. */
CONVAE_API convae_status convae_network_copy(const convae_network *network, convae_network **copy);

/*
 * Makes an ordinary network, with copies of the weights, that runs `network` on every window of a
 * larger image and shares the work between them. Each pixel of its output stands for one window.
 * Padding applies at the image's edges, so only an unpadded network gives just what it would alone.
 */
CONVAE_API convae_status convae_network_slide(const convae_network *network, uint32_t rows,
                                              uint32_t columns, convae_network **slid);

/* How many pixels of the input lie between neighbouring outputs, and so between windows. */
CONVAE_API convae_status convae_network_get_step(const convae_network *network, double *down,
                                                 double *across);

/* Free a network's trainers and reports before it. */
CONVAE_API void convae_network_free(convae_network *network);

/* Each fills `info`, whose size the caller has set. */
CONVAE_API convae_status convae_network_get_info(const convae_network *network,
                                                 convae_network_info *info);
CONVAE_API convae_status convae_network_get_layer_info(const convae_network *network, size_t index,
                                                       convae_layer_info *info);
CONVAE_API convae_status convae_network_get_array_info(const convae_network *network, size_t index,
                                                       convae_array_info *info);

/*
 * Copy the named array out or in. `count` must be its number of values, which must be finite.
 * Setting one also keeps the preprocessing as it is, because weights are made for their inputs.
 */
CONVAE_API convae_status convae_network_get_array(const convae_network *network, const char *name,
                                                  float *values, size_t count);
CONVAE_API convae_status convae_network_set_array(convae_network *network, const char *name,
                                                  const float *values, size_t count);

/*
 * Training leaves a frozen layer's arrays alone, a batchnorm's running statistics included. A model
 * file does not keep this.
 */
CONVAE_API convae_status convae_network_freeze(convae_network *network, const char *layer,
                                               int frozen);

/*
 * Every input is preprocessed as `value * scale + offset`, with one pair per channel. Unless it
 * is set here first, training on a data set chooses it once, for a network that is still random.
 */
CONVAE_API convae_status convae_network_get_preprocessing(const convae_network *network,
                                                          float *scales, float *offsets,
                                                          size_t channels);
CONVAE_API convae_status convae_network_set_preprocessing(convae_network *network,
                                                          const float *scales, const float *offsets,
                                                          size_t channels);

/* Copies one UTF-8 name per class. */
CONVAE_API convae_status convae_network_set_class_names(convae_network *network,
                                                        const char *const *names, size_t count);

/* A class's name, valid until names are set again. NULL if it has none, or an empty one. */
CONVAE_API const char *convae_network_class_name(const convae_network *network, size_t index);

/* Gives the shape of a sample that convae_network_predict writes, and, unless NULL, its rank. */
CONVAE_API convae_status convae_network_get_output_shape(const convae_network *network,
                                                         const char *layer, convae_shape *shape,
                                                         uint32_t *rank);

/*
 * Writes the outputs of the named layer, or of the last if `layer` is NULL, for a batch of any
 * size. "input" names the preprocessed inputs. The first call with a batch size allocates its
 * workspace; later ones allocate nothing, while it is among the four sizes that were used last and
 * no cap on memory splits it.
 */
CONVAE_API convae_status convae_network_predict(const convae_network *network,
                                                const convae_tensor *inputs, const char *layer,
                                                convae_tensor *outputs);

/* Writes a classifier's best class per sample and, unless NULL, its probability. */
CONVAE_API convae_status convae_network_classify(const convae_network *network,
                                                 const convae_tensor *inputs, int32_t *classes,
                                                 float *confidences);

CONVAE_END_DECLS

#endif
