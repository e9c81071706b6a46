/* A stage is a conv or dense layer with the batchnorm, activation and pooling that follow it. */
#ifndef CONVAE_TRAIN_STAGE_H
#define CONVAE_TRAIN_STAGE_H

#include "net/network.h"

struct stage {
    int first, last; /* Its layers, both included. */
    double loss_before, loss_after;
    /* Once trained: an untied decoder's weights, then its biases, each in a file's order. */
    float *decoder;
    float rescaled; /* The factor by which its first layer has grown since it was trained. */
};

/*
 * Lists the stages that `names` asks for, as convae_stack_options has it, from the bottom up.
 * `stages` needs room for one per layer.
 */
convae_status stages_find(const convae_network *network, const char *names, struct stage *stages,
                          size_t *count);

static inline bool layer_pools(const struct layer *layer)
{
    return layer->kind->role == ROLE_MAXPOOL || layer->kind->role == ROLE_AVERAGE;
}

static inline const char *name_of_layer(const convae_network *network, int layer)
{
    return network->layers[layer].options.name;
}

#endif
