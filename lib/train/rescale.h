/* Bringing a pre-trained layer's outputs to the size that later training expects. */
#ifndef CONVAE_TRAIN_RESCALE_H
#define CONVAE_TRAIN_RESCALE_H

#include "train/stage.h"

#include <convae/dataset.h>

/*
 * Finds the factor that gives the stage's conv or dense layer outputs of unit variance on `data`.
 * Leaves `factor` alone if the layers that follow depend on that scale, or undo it anyway.
 */
convae_status rescale_find_factor(const convae_network *network, const struct stage *stage,
                                  const convae_dataset *data, float *factor);

/* Multiplies the outputs of a conv or dense layer, through its weights and biases. */
void rescale_layer(convae_network *network, int layer, float factor);

#endif
