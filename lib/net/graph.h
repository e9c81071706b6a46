/* A network's layers as a plan runs them, with neighbours fused. */
#ifndef CONVAE_NET_GRAPH_H
#define CONVAE_NET_GRAPH_H

#include "net/plan.h"

/* A layer, and those that it has taken in. Each node reads the one before it. */
struct node {
    const struct layer *layer; /* NULL for the first, which is the input. */
    convae_shape output;
    struct activation activation;  /* Applied to the layer's output. */
    const struct layer *batchnorm; /* Folded into a linear layer's weights, in prediction. */
    struct node *source;           /* What a join also reads, or an unpooling's max-pooling. */

    bool shared;    /* More than the next node read its output. */
    bool unpooled;  /* An unpooling reads its winners. */
    bool trains[2]; /* Its weight and its bias. */
    bool needs_gradient;
    bool decides; /* A later node's choice of winner, or of a ReLU's side, matters. */

    int x, y, dy, winners; /* Buffers, once the schedule has made them. */
};

struct graph {
    struct node *nodes;
    size_t count;
    struct node *target; /* NULL for none. */
};

convae_status graph_build(const convae_network *network, const struct plan_request *request,
                          struct graph *graph);

static inline enum layer_role node_role(const struct node *node)
{
    return node->layer ? node->layer->kind->role : ROLE_OTHER;
}

#endif
