/* Fusing a network's layers into nodes. */
#include "net/graph.h"

#include "core/memory.h"

/* What is known of each layer, and of the input, which comes first. */
struct use {
    bool shared, unpooled;
    struct node *node;
};

struct builder {
    const convae_network *network;
    const struct plan_request *request;
    struct graph *graph;
    struct use *uses; /* Indexed by layer, from LAYER_INPUT. */
};

static void find_uses(const struct builder *builder)
{
    for (int index = 0; index <= builder->request->last_layer; index++) {
        const struct layer *layer = &builder->network->layers[index];
        if (layer->kind->role == ROLE_JOIN)
            builder->uses[layer->source].shared = true;
        if (layer->kind->role == ROLE_UNPOOL)
            builder->uses[layer->source].unpooled = true;
    }
    if (builder->request->target_layer != LAYER_NONE)
        builder->uses[builder->request->target_layer].shared = true;
}

static bool is_plain(const struct node *node)
{
    return node->layer && !node->shared && node->activation.function == ACTIVATION_NONE;
}

/* True if `top` could take the layer in, and did. */
static bool absorb(const struct builder *builder, struct node *top, const struct layer *layer)
{
    const bool predicting = builder->request->mode == PLAN_PREDICT;
    switch (layer->kind->role) {
    case ROLE_NOISE:
        return predicting;
    case ROLE_ACTIVATION:
        /* A max-pooling's activation counts as coming before it, which could change winners. */
        if (!is_plain(top) || !(top->layer->kind->traits & APPLIES_ACTIVATION) || top->unpooled)
            return false;
        top->activation = layer->activation;
        return true;
    case ROLE_BATCHNORM:
        if (!predicting || !is_plain(top) || node_role(top) != ROLE_LINEAR ||
            top->layer->transposed || top->batchnorm)
            return false;
        top->batchnorm = layer;
        return true;
    default:
        return false;
    }
}

/* Every activation rises, so it can wait until pooling has left it a quarter of the values. */
static bool precedes_maxpool(const struct builder *builder, int index)
{
    const struct layer *layer = &builder->network->layers[index];
    return layer->kind->role == ROLE_ACTIVATION && !builder->uses[index].shared &&
           index < builder->request->last_layer && layer[1].kind->role == ROLE_MAXPOOL;
}

static void add_nodes(const struct builder *builder)
{
    struct node *top = builder->graph->nodes;
    *top = (struct node){.output = builder->network->input, .shared = true};
    builder->uses[LAYER_INPUT].node = top;
    for (int index = 0; index <= builder->request->last_layer; index++) {
        const struct layer *layer = &builder->network->layers[index];
        if (precedes_maxpool(builder, index)) {
            *++top = (struct node){layer + 1, layer[1].output, .activation = layer->activation};
            index++;
        } else if (!absorb(builder, top, layer)) {
            *++top = (struct node){.layer = layer, .output = layer->output};
            if (layer->kind->role == ROLE_JOIN || layer->kind->role == ROLE_UNPOOL)
                top->source = builder->uses[layer->source].node;
        }
        top->shared |= builder->uses[index].shared;
        top->unpooled |= builder->uses[index].unpooled;
        builder->uses[index].node = top;
    }
    builder->graph->count = (size_t)(top - builder->graph->nodes) + 1;
}

static void find_gradients(const convae_network *network, const struct graph *graph)
{
    for (struct node *node = graph->nodes + 1; node < graph->nodes + graph->count; node++) {
        for (size_t slot = ARRAY_WEIGHT; slot <= ARRAY_BIAS; slot++) {
            const struct array *array = node->layer->arrays[slot];
            node->trains[slot] = array && network_trains(network, array);
        }
        node->needs_gradient = node->trains[ARRAY_WEIGHT] || node->trains[ARRAY_BIAS] ||
                               node[-1].needs_gradient ||
                               (node_role(node) == ROLE_JOIN && node->source->needs_gradient);
    }
}

static bool has_corner(struct activation activation)
{
    return activation.function == ACTIVATION_RELU || activation.function == ACTIVATION_LEAKY;
}

/* A near tie hardly moves a value, but it moves a gradient or an unpooled value a long way. */
static void find_decisions(const struct graph *graph)
{
    bool decides = false;
    for (struct node *node = graph->nodes + graph->count - 1; node > graph->nodes; node--) {
        const bool chooses = node_role(node) == ROLE_MAXPOOL || has_corner(node->activation) ||
                             has_corner(node->layer->activation);
        decides |= node->unpooled || (chooses && node->needs_gradient);
        node->decides = decides;
    }
}

convae_status graph_build(const convae_network *network, const struct plan_request *request,
                          struct graph *graph)
{
    const size_t most = network->layer_count + 1;
    graph->nodes = memory_new(network->context, most, sizeof *graph->nodes);
    struct use *uses = graph->nodes ? memory_new(network->context, most, sizeof *uses) : nullptr;
    if (!uses)
        return CONVAE_ERROR_MEMORY;
    const struct builder builder = {network, request, graph, uses + 1};
    find_uses(&builder);
    add_nodes(&builder);
    if (request->target_layer != LAYER_NONE)
        graph->target = builder.uses[request->target_layer].node;
    if (request->mode != PLAN_PREDICT)
        find_gradients(network, graph);
    find_decisions(graph);
    memory_free(network->context, uses);
    return CONVAE_OK;
}
