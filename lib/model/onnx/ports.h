/* Where a graph meets its caller: its one input and its one output. */
#ifndef CONVAE_MODEL_ONNX_PORTS_H
#define CONVAE_MODEL_ONNX_PORTS_H

#include "model/onnx/flow.h"

/* Begins a chain. `batch` becomes the size that the file fixes, or 0. */
convae_status port_enter(const Onnx__Port *input, struct arena *arena, struct chain *chain,
                         struct value *flow, int64_t *batch);

/* Ends a chain with a layer that gives the flow, in its own shape. */
convae_status port_leave(struct chain *chain, struct value flow);

#endif
