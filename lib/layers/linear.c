/* Running the kinds that are a convolution. */
#include "layers/linear.h"

#include "kernels/layout.h"
#include "layers/layer.h"

static struct conv_job job_of(const struct layer_call *call)
{
    return (struct conv_job){
        .plan = call->linear->plan,
        .team = call->team,
        .samples = call->samples,
        .weights = call->linear->weights,
        .winners = call->linear->plan->problem.maps == MAPS_WINNERS ? call->winners : nullptr,
    };
}

void linear_forward(const struct layer_call *call)
{
    struct conv_job job = job_of(call);
    job.bias = call->linear->bias;
    job.activation = call->activation;
    if (call->layer->transposed) {
        job.maps = call->x;
        job.image_out = call->y;
    } else {
        job.image = call->x;
        job.maps_out = call->y;
        job.winners_out = call->winners;
    }
    job.plan->algorithm->run(&job);
}

void linear_backward(const struct layer_call *call)
{
    struct conv_job job = job_of(call);
    job.gradient = call->gradients[ARRAY_WEIGHT];
    job.adds_to_gradient = call->linear->adds_to_gradient;
    if (call->layer->transposed) {
        job.image = call->dy;
        job.maps = call->x;
        job.maps_out = call->dx;
    } else {
        job.maps = call->dy;
        job.image = call->x;
        job.image_out = call->dx;
    }
    job.plan->algorithm->run(&job);
}

void linear_backward_bias(const struct layer_call *call)
{
    const struct layer *layer = call->layer;
    const size_t biases =
        layer->transposed ? layer->convolution.window.image.channels : layer->output.channels;
    call->team->kernels->layout->sum_rows(call->dy,
                                          call->samples * shape_values(layer->output) / biases,
                                          biases, call->gradients[ARRAY_BIAS]);
}
