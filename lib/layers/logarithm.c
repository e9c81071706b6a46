/* log: each value's natural logarithm. It is no activation, as it has no value below zero. */
#include "layers/kinds.h"

#include <math.h>

static void forward(const struct layer_call *call)
{
    for (size_t i = 0; i < call_inputs(call); i++)
        call->y[i] = logf(call->x[i]);
}

static void backward(const struct layer_call *call)
{
    for (size_t i = 0; call->dx && i < call_inputs(call); i++)
        call->dx[i] = call->dy[i] / call->x[i];
}

const struct layer_kind log_kind = {
    .word = "log",
    .traits = BACKWARD_READS_X | WORKS_IN_PLACE,
    .forward = forward,
    .backward = backward,
    .curve = layer_backward_twice,
};
