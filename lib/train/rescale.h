/* Bringing a pre-trained layer's outputs to the size that later training expects. */
#ifndef CONVAE_TRAIN_RESCALE_H
#define CONVAE_TRAIN_RESCALE_H

#include "train/stage.h"

#include <convae/dataset.h>

/*
 * Scales the stage's conv or dense layer so that its outputs on `data` have unit variance, unless
 * the layers that follow depend on its scale, or undo it anyway. If it does scale, `factor` gets by
 * how much.
 */
convae_status rescale_stage(convae_network *network, const struct stage *stage,
                            const convae_dataset *data, float *factor);

/* Multiplies the outputs of a conv or dense layer, through its weights and biases. */
void rescale_layer(convae_network *network, int layer, float factor);

#endif
