/* The layers that an import has made so far. Until the end they are drafts, which can change. */
#ifndef CONVAE_MODEL_ONNX_CHAIN_H
#define CONVAE_MODEL_ONNX_CHAIN_H

#include "layers/kinds.h"
#include "model/onnx/arena.h"
#include "net/network.h"

struct draft {
    const struct layer_kind *kind;
    convae_layer_options options; /* Zero where they are not given. */
    int source;
    const double *arrays[ARRAY_SLOTS]; /* In a file's order. A linear layer may lack its bias. */
    const char *origin;                /* The name of its weights in the file, or NULL. */

    struct layer layer; /* For its shapes. It owns nothing. */
};

struct chain {
    struct arena *arena;
    struct draft **drafts; /* Indexed by layer, from LAYER_INPUT. */
    int last;
};

/* `input` is as shape_as_written gives it. */
convae_status chain_begin(struct chain *chain, struct arena *arena, convae_shape input);

/* Makes the next layer read `layer`, through a branch unless that is the last. */
convae_status chain_return_to(struct chain *chain, int layer);

/* Appends a copy of the draft. Its `source` counts only if the kind needs one. */
convae_status chain_add(struct chain *chain, const struct draft *draft);

static inline convae_shape chain_shape(const struct chain *chain, int layer)
{
    return chain->drafts[layer]->layer.output;
}

/* Leaves what it has made in `*network`, even when it fails. */
convae_status chain_assemble(const struct chain *chain, convae_context *context,
                             convae_network **network);

/* As convae_network_set_array, from a constant. */
convae_status network_set_numbers(convae_network *network, const struct array *array,
                                  const double *numbers);

#endif
