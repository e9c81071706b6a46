/* Showing a flow to a layer so that any one or two of its axes are rows and columns. */
#ifndef CONVAE_MODEL_ONNX_ASPECT_H
#define CONVAE_MODEL_ONNX_ASPECT_H

#include "model/onnx/node.h"

/* Which axes a layer sees as channels, rows and columns. The batch's stands in for one it lacks. */
struct aspect {
    size_t channels, sides[2];
    struct dims dims; /* The flow's, with the channels first. */
};

/* Makes the node's flow maps of N, C, H, W, in which the `changing` axes are rows and columns. */
convae_status aspect_enter(struct node *node, unsigned changing, struct aspect *aspect);

/* Gives it its own axes back, with the lengths that they have by now. */
convae_status aspect_leave(struct node *node, const struct aspect *aspect);

#endif
