/* The choices of a plan: how to split the batch, and how to run each linear layer. */
#ifndef CONVAE_NET_STRATEGY_H
#define CONVAE_NET_STRATEGY_H

#include "net/graph.h"
#include "ops/conv.h"

/*
 * A batch is cut into shares, which threads take one at a time. A share goes through many layers a
 * slice at a time, so that its values stay in the cache, and sums its own gradients. Both sizes
 * follow from shapes alone, so the number of threads never changes a bit.
 */
struct split {
    size_t samples, shares, slice;
};

struct split choose_split(const struct machine *machine, const struct graph *graph,
                          const struct plan_request *request);

/* A pass that is not needed has no algorithm. One whose problem spreads takes the whole batch. */
struct linear_strategy {
    struct conv_plan forward;
    struct conv_plan backward; /* For the input's gradient, and perhaps the weights' too. */
    struct conv_plan weights;
    bool pools;        /* Forward also does the max-pooling of the next node. */
    bool only_winners; /* Backward skips that node, or both passes skip the unpooling before. */
};

/* Writes one strategy for each linear node, in their order. */
void choose_strategies(const struct machine *machine, struct split split, const struct graph *graph,
                       bool training, struct linear_strategy *strategies);

#endif
