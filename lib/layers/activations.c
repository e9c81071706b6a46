/* stanh, tanh, sigmoid, relu and leaky: a function of each value alone. */
#include "layers/kinds.h"
#include "ops/elementwise.h"

static void forward(const struct layer_call *call)
{
    elementwise_activate(call->team, call->layer->activation, call->x, call_inputs(call), call->y);
}

static void backward(const struct layer_call *call)
{
    if (call->dx)
        elementwise_activate_backward(call->team, call->layer->activation, call->y, call->dy,
                                      call_inputs(call), call->dx);
}

#define ACTIVATION_KIND(name, activation_function, optional_fields)                                \
    static convae_status connect_##name(struct layer *layer, const struct layer *source)           \
    {                                                                                              \
        (void)source;                                                                              \
        layer->activation = (struct activation){activation_function, layer->options.amount};       \
        return CONVAE_OK;                                                                          \
    }                                                                                              \
    const struct layer_kind name##_kind = {                                                        \
        .word = #name,                                                                             \
        .role = ROLE_ACTIVATION,                                                                   \
        .traits = BACKWARD_READS_Y | WORKS_IN_PLACE,                                               \
        .optional = (optional_fields),                                                             \
        .connect = connect_##name,                                                                 \
        .forward = forward,                                                                        \
        .curve = layer_backward_twice,                                                             \
        .backward = backward,                                                                      \
    }

ACTIVATION_KIND(stanh, ACTIVATION_STANH, 0);
ACTIVATION_KIND(tanh, ACTIVATION_TANH, 0);
ACTIVATION_KIND(sigmoid, ACTIVATION_SIGMOID, 0);
ACTIVATION_KIND(relu, ACTIVATION_RELU, 0);
ACTIVATION_KIND(leaky, ACTIVATION_LEAKY, FIELD(AMOUNT));
