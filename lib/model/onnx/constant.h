/* Constants from a file's tensors. */
#ifndef CONVAE_MODEL_ONNX_CONSTANT_H
#define CONVAE_MODEL_ONNX_CONSTANT_H

#include "model/onnx/arena.h"
#include "model/onnx/value.h"

/* The arena's budget for each byte that is read from a file. */
constexpr size_t BUDGET_PER_BYTE = 24;

/* Makes a constant of zeros, which the caller fills through `numbers`. */
convae_status constant_new(struct arena *arena, const struct dims *dims, int32_t type,
                           struct value *constant, double **numbers);

/* Data that lies in another file is looked for beside the model at `path`. */
convae_status constant_read(struct arena *arena, const char *path, const Onnx__Tensor *tensor,
                            struct value *constant);

/* What is left of a number in an element of that type. */
double number_as(int32_t type, double number);

/* Its number at `step` of an array of `dims`, to which it can be broadcast. */
double constant_broadcast(const struct value *constant, const struct dims *dims, size_t step);

/* The shape to which two broadcast, as in NumPy. False if there is none. */
bool dims_broadcast(const struct dims *a, const struct dims *b, struct dims *both);

#endif
