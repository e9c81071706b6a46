/* Building a graph. A failure sticks in the arena, so only the end needs checking. */
#ifndef CONVAE_MODEL_ONNX_WRITER_H
#define CONVAE_MODEL_ONNX_WRITER_H

#include "model/onnx/arena.h"
#include "model/onnx/schema.h"
#include "net/network.h"

struct integers {
    size_t count;
    int64_t items[8];
};

#define INTEGERS(...) ((struct integers){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* An attribute. It is a list or a text if it has one, and else a number. */
struct setting {
    const char *name;
    struct integers list;
    const char *text;
    float real; /* It is an integer if this is zero. */
    int64_t integer;
};

struct operation {
    const char *op_type;
    const char *inputs[5]; /* Up to the first NULL. An empty name leaves one out. */
    struct setting settings[6];
    const char **second_output; /* NULL, or where to store the name of one. */
};

/* Start from {arena, network, .graph = ONNX__GRAPH__INIT}. */
struct writer {
    struct arena *arena;
    const convae_network *network;
    Onnx__Graph graph;
    const char *scope; /* What new names begin with: the layer's own. */
    size_t names;
    bool wraps; /* A Pad does, which needs a later opset. */
};

/* Each returns the name of what it has added. */
const char *writer_apply(struct writer *writer, const struct operation *operation);
const char *writer_integers(struct writer *writer, struct integers list);
const char *writer_floats(struct writer *writer, struct integers dims, const float *values);
const char *writer_filled(struct writer *writer, struct integers dims, float value);

/* An array under its own name, with `dims` or, if that is empty, its dimensions in a model file. */
const char *writer_array(struct writer *writer, const struct array *array, struct integers dims);

/* After the operator come its inputs in braces, and then any settings. */
#define APPLY(writer, type, ...)                                                                   \
    writer_apply(writer, &(struct operation){type, .inputs = __VA_ARGS__})

/* Gives the graph its input or output: a sample's shape under a free batch size. */
void writer_port(struct writer *writer, const char *name, convae_shape shape, uint32_t rank,
                 Onnx__Port ***ports, size_t *count);

/* In write_layers.c: adds the preprocessing and all layers, from one name to the other. */
convae_status write_layers(struct writer *writer, const char *input, const char *output);

#endif
