/* What passes between the nodes of a graph that is being imported. */
#ifndef CONVAE_MODEL_ONNX_VALUE_H
#define CONVAE_MODEL_ONNX_VALUE_H

#include "model/onnx/schema.h"
#include "model/onnx/walk.h"

#include <math.h>

/* Among a constant's numbers, these stand for the batch's size and for anything else made of it. */
#define BATCH_SIZE NAN
#define MADE_OF_BATCH (-NAN)

static inline bool number_is_batch(double number)
{
    return isnan(number) && !signbit(number);
}

/*
 * A constant, or a flow, which depends on the input. A flow is a view of some layer's output, so
 * reshaping and transposing it cost nothing until a layer needs its values in their new order.
 */
struct value {
    struct dims dims; /* A flow's first axis is the batch, and has the size 1. */
    int32_t type;     /* An element_type. */

    const double *numbers; /* NULL for a flow. */

    int layer;
    struct walk walk;
    bool is_sole;    /* Nothing else reads the layer's output, so the layer may still change. */
    bool is_winners; /* It stands for the winners of that max-pooling, not for its output. */
};

#endif
