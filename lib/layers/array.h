/* A layer's arrays, as they lie in the network's flat array and in a model file. */
#ifndef CONVAE_LAYERS_ARRAY_H
#define CONVAE_LAYERS_ARRAY_H

#include "tensor/shape.h"

enum {
    ARRAY_WEIGHT,
    ARRAY_BIAS,
    ARRAY_RUNNING_MEAN,
    ARRAY_RUNNING_VARIANCE,
    ARRAY_SLOTS,
};

/*
 * A file holds `units` blocks, each in C, H, W order. Inside, each is channels-last: value `i` of
 * a unit lies at `unit * unit_stride + i * value_stride`.
 */
struct array_order {
    size_t units;
    convae_shape block;
    size_t unit_stride, value_stride;
};

struct array {
    char *name;
    int layer;
    size_t offset, floats;        /* In the flat array, with padding. Both are whole cache lines. */
    uint32_t rank, dimensions[4]; /* As in the file. */
    bool trainable;
    bool decays; /* True for weights, false for biases and scales. */
    struct array_order order;
    size_t left_out; /* The values that a connection table keeps at zero. */
};

/* A trainable array of rank 1, with one value for each of `shape`'s. */
struct array array_vector(convae_shape shape);

/* The same with one value per channel. */
struct array array_per_channel(size_t channels);

/* Gives an array the rank 2 in files, with a row for each unit. */
struct array array_as_matrix(struct array array);

/* The values in a file, and those that no table leaves out. The latter is 0 for NULL. */
size_t array_values(const struct array *array);
size_t array_connected(const struct array *array);

/* The floats that an array's order spans, in whole cache lines. */
size_t array_span(const struct array *array);

/* Sets every value of a rank 1 array. */
void array_fill(const struct array *array, float value, float *flat);

/* Copy between the array's place in `flat` and its order in a file. */
void array_export(const struct array *array, const float *flat, float *values);
void array_import(const struct array *array, const float *values, float *flat);

#endif
