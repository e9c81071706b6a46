/* One node of a graph, as its operator sees it. Messages here do not name the node. */
#ifndef CONVAE_MODEL_ONNX_NODE_H
#define CONVAE_MODEL_ONNX_NODE_H

#include "model/onnx/constant.h"
#include "model/onnx/flow.h"

struct node {
    const Onnx__Node *proto;
    struct arena *arena;
    struct chain *chain;
    const char *path;
    int64_t opset;
    int64_t batch; /* As the file fixes it, or 0. */

    const struct value **inputs; /* NULL for each that is left out. */
    size_t input_count;
    struct value result; /* It starts as a copy of the first input. */
    struct value second; /* A second output, if its type is set. */
};

#define REFUSE(...) FAIL(CONVAE_ERROR_FORMAT, __VA_ARGS__)

/* NULL if it is not given. */
const Onnx__Attribute *node_attribute(const struct node *node, const char *name);
const struct value *node_input(const struct node *node, size_t index);

int64_t node_integer(const struct node *node, const char *name, int64_t usual);
float node_real(const struct node *node, const char *name, float usual);

/* Finds an attribute's word among `words`, which end in NULL. The first is the default. */
convae_status node_choice(const struct node *node, const char *name, const char *const *words,
                          size_t *choice);

/* Refuses an input that is missing, or is no constant. */
convae_status node_constant(const struct node *node, size_t index, const struct value **constant);

/* The same for one of exactly `count` numbers. */
convae_status node_numbers(const struct node *node, size_t index, size_t count,
                           const double **numbers);

enum {
    NO_INPUT = 0,
    LIST_LIMIT = 2 * RANK_LIMIT,
};

/* A short list of numbers. */
struct list {
    size_t count;
    double items[LIST_LIMIT];
};

/*
 * Reads what early opsets give as an attribute and later ones as an input, which may be NO_INPUT.
 * The list is empty if neither is given.
 */
convae_status node_list(const struct node *node, const char *name, size_t index, struct list *list);

/* The same for whole numbers, none of which depends on the batch's size. */
convae_status node_integers(const struct node *node, const char *name, size_t index,
                            struct list *list);

/* Reads the attribute `axis` of the node's first input, which must not be a flow's batch. */
convae_status node_axis(const struct node *node, int64_t usual, size_t *axis);

struct axes {
    size_t count, items[RANK_LIMIT];
    unsigned set; /* One bit for each. */
};

/* Reads a list of different axes. If there is none, it is empty. */
convae_status node_axes(const struct node *node, const char *name, size_t index, size_t rank,
                        struct axes *axes);

/* Reads `axes` of the node's first input. Without a list of them, all are meant. */
convae_status node_axes_or_all(const struct node *node, size_t index, struct axes *axes);

/* The first `count` axes. */
struct axes axes_leading(size_t count);

/* Whether a size that is wanted of the first axis is the batch's. A free batch is taken for 1. */
bool node_keeps_batch(const struct node *node, double size);

convae_status refuse_batch_axis(void);

#endif
