/* How the window of an ONNX convolution or pooling sweeps over its input. */
#ifndef CONVAE_MODEL_ONNX_SWEEP_H
#define CONVAE_MODEL_ONNX_SWEEP_H

#include "model/onnx/node.h"

enum auto_pad {
    AUTO_PAD_NONE,
    AUTO_PAD_VALID,
    AUTO_PAD_UPPER, /* An odd pixel goes after the map. */
    AUTO_PAD_LOWER,
};

/* Along the rows or the columns. A map of one axis has a single row. */
struct sweep_side {
    int64_t length; /* Of the input. */
    int64_t size, stride, dilation, before, after;
};

struct sweep {
    struct sweep_side sides[2];
    enum auto_pad auto_pad;
};

/* Arranges the node's flow as maps, and reads its attributes. A pooling has no `weights`. */
convae_status sweep_read(struct node *node, const struct value *weights, struct sweep *sweep);

/* Reads one number for each side, from `least` on. Those that are not given keep their values. */
convae_status sweep_pair(const struct node *node, const char *name, int64_t least, int64_t pair[2]);

static inline int64_t sweep_span(const struct sweep_side *side)
{
    return (side->size - 1) * side->dilation + 1;
}

/* Shares padding out before and after the map. */
void sweep_split_padding(struct sweep_side *side, enum auto_pad auto_pad, int64_t total);

/* Works out the padding that auto_pad asks of a convolution or a pooling. */
void sweep_pad_automatically(struct sweep *sweep);

/* The window's positions with this padding in all; 0 if it does not fit. */
int64_t sweep_positions(const struct sweep_side *side, int64_t padding);

/* A layer's window and stride. */
convae_layer_options sweep_options(const struct sweep *sweep);

/* Adds a pad or crop layer to maps, unless it would do nothing. */
convae_status flow_change_margins(struct chain *chain, struct value *flow,
                                  const struct draft *draft);

#endif
