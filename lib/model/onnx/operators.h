/* The operators that can be imported. Each turns a node into layers, or works out a constant. */
#ifndef CONVAE_MODEL_ONNX_OPERATORS_H
#define CONVAE_MODEL_ONNX_OPERATORS_H

#include "model/onnx/node.h"

typedef convae_status node_reader(struct node *node);

/* Refuses a node whose operator, or one of whose attributes, is unknown. */
convae_status operator_check(const Onnx__Node *proto);

/* Gives a node that has passed its result. */
convae_status operator_apply(struct node *node);

/* read_views.c, for flows and constants alike. */
node_reader read_identity, read_reshape, read_flatten, read_squeeze, read_unsqueeze, read_transpose,
    read_cast, read_shape;

/* read_filters.c and read_poolings.c. */
node_reader read_conv, read_conv_transpose, read_gemm, read_matmul;
node_reader read_max_pool, read_average_pool, read_max_unpool, read_reduction, read_global_pool;

/* read_functions.c, read_arithmetic.c, read_margins.c and read_resizing.c. */
node_reader read_relu, read_leaky_relu, read_tanh, read_sigmoid, read_softmax, read_log,
    read_dropout, read_batch_normalization;
node_reader read_arithmetic, read_concat;
node_reader read_pad, read_slice, read_resize, read_tile;

/* fold.c, for constants alone. */
node_reader fold_constant, fold_constant_of_shape, fold_arithmetic, fold_function, fold_gather,
    fold_concat, fold_slice, fold_product;

bool node_is(const struct node *node, const char *op_type);

/* Multiplies a flow by a constant that broadcasts to it. */
convae_status flow_multiply(struct chain *chain, struct value *flow, const struct value *constant);

/* The dims of a Concat's result. */
convae_status concat_dims(const struct node *node, size_t axis, struct dims *joined);

/* What a Slice keeps of each axis. */
struct slicing {
    struct dims dims;
    int64_t starts[RANK_LIMIT], steps[RANK_LIMIT];
};

convae_status slicing_read(const struct node *node, const struct dims *whole,
                           struct slicing *slicing);

#endif
