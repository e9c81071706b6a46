/* The auto-encoder of one stage: an ordinary network, made from a description written for it. */
#ifndef CONVAE_TRAIN_AUTOENCODER_H
#define CONVAE_TRAIN_AUTOENCODER_H

#include "core/text.h"
#include "train/stage.h"

#include <convae/stack.h>

struct autoencoder {
    convae_network *network;
    const convae_network *source;
    const struct stage *stage;
    int lowest;      /* The first of the source's layers that it has. */
    int input_layer; /* Its own layer whose output it reconstructs, or LAYER_INPUT. */
};

/*
 * Makes the auto-encoder, with the source's weights. It reads the codes of the layers below the
 * stage if `reads_codes`, and otherwise has those layers, frozen. Free its network afterwards,
 * even if this fails.
 */
convae_status autoencoder_init(struct autoencoder *autoencoder, const convae_network *source,
                               const struct stage *stage, const convae_stack_options *options,
                               bool reads_codes);

/* Copies the encoder's weights to its source, or to a copy of that. */
void autoencoder_give_back(const struct autoencoder *autoencoder, convae_network *source);

/* Appends a layer's line, with names made from positions so that it can stand in another place. */
void describe_by_position(struct text *text, const convae_network *network, int layer);

/* Appends the lines of a transpose of a conv or dense layer, with weights of its own. */
void describe_untied(struct text *text, const struct layer *layer);

/* Copies the arrays of a layer to one just like it. */
void copy_layer_arrays(const convae_network *from, int from_layer, convae_network *to,
                       int to_layer);

void copy_preprocessing(const convae_network *from, convae_network *to);

#endif
