/* A layer handle is one line of a description. base.h has the rules of all calls. */
#ifndef CONVAE_LAYER_H
#define CONVAE_LAYER_H

#include <convae/context.h>

CONVAE_BEGIN_DECLS

typedef struct convae_layer convae_layer;

/* What pad puts around a map. */
typedef enum convae_border {
    CONVAE_BORDER_CONSTANT = 0,
    CONVAE_BORDER_REFLECT = 1, /* The map's mirror image, without its edge. */
    CONVAE_BORDER_EDGE = 2,
    CONVAE_BORDER_WRAP = 3,
} convae_border;

/* How resize reads a place between two pixels. */
typedef enum convae_sampling {
    CONVAE_SAMPLING_LINEAR = 0,
    CONVAE_SAMPLING_FLOOR = 1,
    CONVAE_SAMPLING_CEIL = 2,
    CONVAE_SAMPLING_ROUND_DOWN = 3, /* The nearest pixel, and of two the first. */
    CONVAE_SAMPLING_ROUND_UP = 4,
} convae_sampling;

/* What resize keeps in place. */
typedef enum convae_align {
    CONVAE_ALIGN_EDGES = 0,   /* The map's outline. */
    CONVAE_ALIGN_CORNERS = 1, /* The centres of its first and last pixels. */
    CONVAE_ALIGN_ORIGIN = 2,  /* The centre of its first pixel. */
} convae_align;

/* Pairs give rows, then columns. Setting a field that the kind has no use for is an error. */
typedef struct convae_layer_options {
    uint32_t size;
    uint32_t units;     /* Maps of conv and deconv, units of dense, classes of rbf. */
    uint32_t window[2]; /* A kernel, a pooling window, upsample's factor, or resize's size. */
    uint32_t stride[2]; /* Default: 1, or the window in pooling. */
    uint32_t pad[2];
    uint32_t dilation[2]; /* Default: 1. */
    uint32_t extra[2];    /* Rows and columns added to deconv's output. */
    uint32_t groups;      /* Default: 1. */
    uint32_t no_bias;
    convae_shape shape; /* permute's axes, or reshape's output with 0 for any axis it lacks. */
    float amount;       /* The slope of leaky (default 0.01), a rate, or Gaussian noise's sigma. */

    const char *name;   /* Default: the layer's position, from 0. */
    const char *source; /* The layer that a description gives as tied=, of=, with= or from=. */

    /* For conv: `units` rows of `table_inputs` bytes, nonzero where a map reads an input. */
    const uint8_t *table;
    uint32_t table_inputs;

    uint32_t trained; /* For rbf: nonzero lets training move the codes. */

    uint32_t before[2], after[2]; /* What pad adds, or crop takes. */
    uint32_t border;              /* For pad: a convae_border. */
    float value;                  /* That of a constant border. */
    uint32_t sampling, align;     /* For resize: a convae_sampling and a convae_align. */
    float epsilon;                /* For batchnorm. Default: 1e-5. */
} convae_layer_options;

/* Makes a layer of a kind named as in descriptions: "conv", "relu", "noise gaussian". */
CONVAE_API convae_status convae_layer_new(convae_context *context, const char *kind,
                                          const convae_layer_options *options,
                                          convae_layer **layer);

/* Makes a layer from its text, such as "conv 16 5 pad=2". */
CONVAE_API convae_status convae_layer_parse(convae_context *context, const char *text,
                                            convae_layer **layer);

CONVAE_API void convae_layer_free(convae_layer *layer);

CONVAE_END_DECLS

#endif
