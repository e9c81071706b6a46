/* A layer inside a network, and what each kind of layer provides. */
#ifndef CONVAE_LAYERS_LAYER_H
#define CONVAE_LAYERS_LAYER_H

#include "core/random.h"
#include "layers/call.h"
#include "ops/convolution.h"

#include <convae/layer.h>

/* Indices of layers are ints, so that they can also say these. */
enum {
    LAYER_INPUT = -1,
    LAYER_NONE = -2,
};

/* One array of a layer, as it lies in the network's flat array and in a model file. */
struct array {
    char *name;
    int layer;
    size_t offset, floats;        /* In the flat array, with padding. Both are whole cache lines. */
    uint32_t rank, dimensions[4]; /* As in the file. */
    bool trainable;
    bool decays; /* True for weights, false for biases and scales. */
};

struct layer {
    const struct layer_kind *kind;
    convae_layer_options options; /* With defaults filled in. The layer owns what they point to. */
    convae_shape input, output;
    bool flat;  /* The output is a vector. */
    int source; /* The layer of tied=, of= or with=. */
    bool frozen;

    struct activation activation;   /* For ROLE_ACTIVATION. */
    struct window pooling;          /* For pooling layers, and for unpool that of its source. */
    struct convolution convolution; /* For ROLE_LINEAR; a tied layer has its source's. */
    bool transposed;                /* For ROLE_LINEAR: it goes from maps to image. */

    /*
     * Weight, bias, running mean and running variance, or NULL for those it lacks. A tied layer's
     * weight is its source's. A linear layer's bias has one value per channel of the convolution's
     * side that it writes.
     */
    const struct array *arrays[4];
    /* With a connection table: 1 or 0 for each float of the weight. A tied layer has none. */
    float *mask;
};

enum {
    ARRAY_WEIGHT,
    ARRAY_BIAS,
    ARRAY_RUNNING_MEAN,
    ARRAY_RUNNING_VARIANCE,
};

#define BATCHNORM_EPSILON 1e-5F

/* What plans and stacks need to recognise. */
enum layer_role {
    ROLE_OTHER,
    ROLE_LINEAR, /* conv, deconv and dense. */
    ROLE_ACTIVATION,
    ROLE_BATCHNORM,
    ROLE_MAXPOOL,
    ROLE_AVERAGE, /* avgpool, subsample and globalavg. */
    ROLE_UNPOOL,
    ROLE_NOISE, /* Passes its input on, except in training. */
    ROLE_JOIN,  /* Also reads the output of its source. */
    ROLE_SOFTMAX,
    ROLE_RBF,
};

enum layer_trait {
    BACKWARD_READS_X = 1,
    BACKWARD_READS_Y = 2,
    WORKS_IN_PLACE = 4,     /* y may be x, and dx may be dy. */
    APPLIES_ACTIVATION = 8, /* Forward applies call->activation. Backward never sees it. */
};

/*
 * For a pass that must see the whole batch first, as batchnorm's do in training unless it is
 * frozen. `add` runs on each part of the batch and adds to that part's call->sums. `conclude`
 * then runs once, with their totals and no samples, and fills call->state for the pass itself.
 * Gradients of arrays are added in `conclude`.
 */
struct layer_survey {
    void (*add)(const struct layer_call *call);
    void (*conclude)(const struct layer_call *call);
};

struct layer_kind {
    const char *word;
    enum layer_role role;
    unsigned traits;

    void (*forward)(const struct layer_call *call);
    void (*backward)(const struct layer_call *call);
    struct layer_survey forward_survey, backward_survey;

    /* The floats of scratch that each of the team's workers needs. NULL for none. */
    size_t (*scratch_floats)(const struct layer *layer);
};

#endif
