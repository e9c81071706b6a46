/* The inside of a stack. */
#ifndef CONVAE_TRAIN_STACK_H
#define CONVAE_TRAIN_STACK_H

#include "train/stage.h"

#include <convae/stack.h>

struct convae_stack {
    convae_network *network;      /* Its own copy, which holds the encoders' weights. */
    convae_stack_options options; /* With defaults filled in, and without the list of stages. */
    struct stage *stages;
    size_t stage_count;
    size_t trained_stages; /* Those from the bottom up that have taken a step. */
};

#endif
