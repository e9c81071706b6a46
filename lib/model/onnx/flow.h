/* Putting flows through layers, and first into the order that those want. */
#ifndef CONVAE_MODEL_ONNX_FLOW_H
#define CONVAE_MODEL_ONNX_FLOW_H

#include "model/onnx/chain.h"
#include "model/onnx/value.h"

/* Adds a layer that moves no values, so the view stays as it is. */
convae_status flow_pass(struct chain *chain, struct value *flow, const struct draft *draft);

/* Adds a layer after which the values are read as they lie. The caller then sets the dims. */
convae_status flow_transform(struct chain *chain, struct value *flow, const struct draft *draft);

/* Axis `i` becomes what axis `order[i]` was. */
convae_status flow_transpose(struct chain *chain, struct value *flow, const size_t *order);

/* Takes an axis out, and puts it back in as axis `to`. */
convae_status flow_move_axis(struct chain *chain, struct value *flow, size_t from, size_t to);

/* Makes its layer give the values in the flow's order, and in this shape. */
convae_status flow_arrange(struct chain *chain, struct value *flow, convae_shape shape);

/* The same, with a shape as shape_as_written gives it, whose rank counts too. */
convae_status flow_arrange_exactly(struct chain *chain, struct value *flow, convae_shape written);

/* The same for any shape with so many channels, which the flow's first axes must make up. */
convae_status flow_arrange_channels(struct chain *chain, struct value *flow, size_t channels);

/* Makes an axis the layer's channels and the flow's axis 1, until flow_move_axis moves it back. */
convae_status flow_lead_with(struct chain *chain, struct value *flow, size_t axis);

/* Whether that would take no layer. */
bool flow_has_channels_at(const struct chain *chain, const struct value *flow, size_t axis);

/* Arranges a flow of N, C, H, W or of N, C, W as maps, and refuses any other. */
convae_status flow_as_maps(struct chain *chain, struct value *flow);

/* flow_transform for such a flow, whose dims follow the layer's. */
convae_status flow_transform_maps(struct chain *chain, struct value *flow,
                                  const struct draft *draft);

#endif
