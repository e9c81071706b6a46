/* A layer inside a network, and what each kind of layer provides. */
#ifndef CONVAE_LAYERS_LAYER_H
#define CONVAE_LAYERS_LAYER_H

#include "core/error.h"
#include "core/random.h"
#include "layers/array.h"
#include "layers/call.h"
#include "layers/fields.h"
#include "ops/convolution.h"

#include <convae/layer.h>

/* Indices of layers are ints, so that they can also say these. */
enum {
    LAYER_INPUT = -1,
    LAYER_NONE = -2,
};

struct layer {
    const struct layer_kind *kind;
    convae_layer_options options; /* With defaults filled in. The layer owns what they point to. */
    convae_shape input, output;
    bool flat_input;
    bool flat;  /* The output is a vector. */
    int source; /* The layer of tied=, of=, with= or from=. */
    bool frozen;
    char *text;           /* Its line in the network's description. */
    uint64_t connections; /* Products and biases in one sample's pass. */

    struct activation activation;   /* For ROLE_ACTIVATION. */
    struct window pooling;          /* For pooling layers, and for unpool that of its source. */
    struct convolution convolution; /* For ROLE_LINEAR; a tied layer has its source's. */
    bool transposed;                /* For ROLE_LINEAR: it goes from maps to image. */

    /*
     * Weight, bias, running mean and running variance, or NULL for those it lacks. A tied layer's
     * weight is its source's. A linear layer's bias has one value per channel of the convolution's
     * side that it writes.
     */
    const struct array *arrays[ARRAY_SLOTS];
    /* With a connection table: 1 or 0 for each float of the weight. A tied layer has none. */
    float *mask;
    float *ones;      /* One per channel, for the kinds that spread values over windows. */
    struct tap *taps; /* One per row of the output and then per column, for pad, crop and resize. */
};

/* What plans and stacks need to recognise. */
enum layer_role {
    ROLE_OTHER,
    ROLE_LINEAR, /* conv, deconv and dense. */
    ROLE_ACTIVATION,
    ROLE_BATCHNORM,
    ROLE_MAXPOOL,
    ROLE_AVERAGE, /* avgpool, subsample and globalavg. */
    ROLE_UNPOOL,
    ROLE_NOISE,   /* Passes its input on, except in training. */
    ROLE_JOIN,    /* Also reads the output of its source. */
    ROLE_SOFTMAX, /* Its input is the classes' logits. */
    ROLE_RBF,
};

enum layer_trait {
    BACKWARD_READS_X = 1,
    BACKWARD_READS_Y = 2,
    WORKS_IN_PLACE = 4,     /* y may be x, and dx may be dy. */
    APPLIES_ACTIVATION = 8, /* Forward applies call->activation. Backward never sees it. */
    GIVES_LOGITS = 16,      /* For ROLE_SOFTMAX: its outputs are no probabilities yet. */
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

/* How large a layer's first weights are. */
struct spread {
    float gain;    /* A linear layer's weights have a variance of gain / fan-in... */
    bool as_lecun; /* ...or lie within LECUN_BOUND / fan-in. */
};

constexpr float LECUN_BOUND = 2.4F;

struct layer_kind {
    const char *word;
    enum layer_role role;
    unsigned traits;

    /* Sets of FIELD(...) that a description must and may give. Any layer may have a name. */
    unsigned required, optional;
    const char *source_key;        /* "tied", "of", "with" or "from". */
    const struct layer_kind *tied; /* The kind that this one becomes when it is given tied=. */

    /* The hooks that build a layer, in the order of their calls. Any may be NULL. */

    /* Refuses options that make no sense on any input. */
    convae_status (*check)(const convae_layer_options *options);
    /* Fits the layer to its input, which is also its output until this says otherwise. */
    convae_status (*connect)(struct layer *layer, const struct layer *source);
    /* Describes the arrays that the layer owns, each in its slot. The others keep a rank of 0. */
    void (*declare)(const struct layer *layer, struct array arrays[ARRAY_SLOTS]);
    uint64_t (*count_connections)(const struct layer *layer);
    /* Allocates `mask`, `ones` or `taps`. */
    convae_status (*prepare)(struct layer *layer, const convae_context *context);
    /* Writes first values into the zeroed flat array. */
    void (*initialise)(const struct layer *layer, struct spread spread, struct random *random,
                       float *flat);

    void (*forward)(const struct layer_call *call);
    void (*backward)(const struct layer_call *call);
    struct layer_survey forward_survey, backward_survey;
    /*
     * As backward, on diagonal Gauss-Newton second derivatives: every slope is squared. NULL where
     * backward serves, as slopes are 0 or 1, or the plan squares x and the weights for it.
     */
    void (*curve)(const struct layer_call *call);

    /* The floats of scratch that each of the team's workers needs. NULL for none. */
    size_t (*scratch_floats)(const struct layer *layer);
};

/* Makes a layer that stands in no network yet, from options that options_complete has passed. */
convae_status layer_init(const convae_context *context, const struct layer_kind *kind,
                         const convae_layer_options *options, struct layer *layer);

/* Frees what a layer owns. A zeroed layer owns nothing. */
void layer_release(const convae_context *context, struct layer *layer);

/* Fits a layer to the output of the one before it. `source` is NULL unless it names one. */
convae_status layer_connect(struct layer *layer, const struct layer *before,
                            const struct layer *source);

/* Sets the output's shape, or refuses one that is past the limit. */
convae_status layer_set_output(struct layer *layer, size_t channels, size_t rows, size_t columns);

/* A kind can have variants, such as a tied one, under the same word. */
bool layer_is_written_as(const struct layer *layer, const struct layer_kind *kind);

/* The axes that a sample of its output has in a file: 1 for a vector, 2 for a plane, or else 3. */
uint32_t layer_rank(const struct layer *layer);

/* The `curve` of a kind that works on each value alone. */
void layer_backward_twice(const struct layer_call *call);

/* The values, and the pixels, that a call reads as x. */
static inline size_t call_inputs(const struct layer_call *call)
{
    return call->samples * shape_values(call->layer->input);
}

static inline size_t call_pixels(const struct layer_call *call)
{
    return call->samples * shape_pixels(call->layer->input);
}

/* The values that it writes as y. */
static inline size_t call_outputs(const struct layer_call *call)
{
    return call->samples * shape_values(call->layer->output);
}

#endif
