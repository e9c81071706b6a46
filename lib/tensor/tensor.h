/* The inside of a tensor. */
#ifndef CONVAE_TENSOR_TENSOR_H
#define CONVAE_TENSOR_TENSOR_H

#include "tensor/shape.h"

#include <convae/tensor.h>

struct convae_tensor {
    convae_context *context;
    size_t samples;
    convae_shape shape;
    float *values;
    bool owns_values;
};

/* Refuses a tensor of any other size. `role` names it in the message: "inputs", "targets". */
convae_status tensor_check(const convae_tensor *tensor, const char *role, size_t samples,
                           convae_shape shape);

#endif
