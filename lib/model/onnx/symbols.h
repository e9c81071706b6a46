/* The names in a graph, and where each comes from. */
#ifndef CONVAE_MODEL_ONNX_SYMBOLS_H
#define CONVAE_MODEL_ONNX_SYMBOLS_H

#include "model/onnx/arena.h"
#include "model/onnx/value.h"

struct symbol {
    const char *name;
    /* One of these three is its origin. An initializer outranks an input of its name. */
    const Onnx__Tensor *initializer;
    const Onnx__Port *input;
    const Onnx__Node *node;
    size_t node_index;

    size_t readers;
    size_t shape_readers; /* Those among them that never see its values. */
    struct value *value;  /* NULL until it is known. */
};

struct symbols {
    struct symbol *items; /* By name. */
    size_t count;
};

convae_status symbols_list(struct arena *arena, const Onnx__Graph *graph, struct symbols *symbols);

/* NULL if there is none. */
struct symbol *symbols_find(const struct symbols *symbols, const char *name);

#endif
