/* A layer handle is one line of a description. base.h has the rules of all calls. */
#ifndef CONVAE_LAYER_H
#define CONVAE_LAYER_H

#include <convae/context.h>

CONVAE_BEGIN_DECLS

typedef struct convae_layer convae_layer;

/* Pairs give rows, then columns. Setting a field that the kind has no use for is an error. */
typedef struct convae_layer_options {
    uint32_t size;
    uint32_t units;     /* Maps of conv and deconv, units of dense, classes of rbf. */
    uint32_t window[2]; /* A kernel, a pooling window, or upsample's factor. */
    uint32_t stride[2]; /* Default: 1, or the window in pooling. */
    uint32_t pad[2];
    uint32_t dilation[2]; /* Default: 1. */
    uint32_t extra[2];    /* Rows and columns added to deconv's output. */
    uint32_t groups;      /* Default: 1. */
    uint32_t no_bias;
    convae_shape shape; /* Of reshape's output. With no rows and columns, a flat vector. */
    float amount;       /* The slope of leaky (default 0.01), a rate, or Gaussian noise's sigma. */

    const char *name;   /* Default: the layer's position, from 0. */
    const char *source; /* The layer that a description gives as tied=, of= or with=. */

    /* For conv: `units` rows of `table_inputs` bytes, nonzero where a map reads an input. */
    const uint8_t *table;
    uint32_t table_inputs;

    uint32_t trained; /* For rbf: nonzero lets training move the codes. */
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
