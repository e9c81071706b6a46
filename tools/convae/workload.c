/* A batch of random data in the command's own memory, and the library call that bench times. */
#include "workload.h"

#include "output.h"

#include <stdlib.h>
#include <string.h>

/* So small that the network stays as it began, however many steps it takes on one batch. */
static const double LEARNING_RATE = 1e-7;
static const double MOMENTUM = 0.9;

static outcome wrap_zeros(const struct call *call, convae_shape shape, struct wrapped *wrapped)
{
    const size_t batch = call->train_options.batch;
    wrapped->sample_values = (size_t)shape.channels * shape.rows * shape.columns;
    wrapped->values = calloc(batch, wrapped->sample_values * sizeof(float));
    if (!wrapped->values)
        return failure("out of memory for a batch of %zux%s", batch, shape_text(shape, 3).text);
    return checked(
        convae_tensor_wrap(call->context, batch, &shape, wrapped->values, &wrapped->tensor));
}

static outcome make_labels(struct workload *workload)
{
    const uint32_t batch = workload->call->train_options.batch;
    workload->labels = calloc(batch, sizeof *workload->labels);
    if (!workload->labels)
        return failure("out of memory for a batch's labels");
    for (uint32_t i = 0; i < batch; i++)
        workload->labels[i] = (int32_t)(i % workload->call->network_info.classes);
    return SUCCESS;
}

outcome workload_prepare(struct workload *workload, struct call *call, bool training)
{
    const convae_network_info *info = &call->network_info;
    *workload = (struct workload){.call = call};
    srand48((long)call->train_options.seed);
    TRY(wrap_zeros(call, info->input, &workload->inputs));
    if (!training)
        return wrap_zeros(call, info->output, &workload->outputs);

    if (info->classes)
        TRY(make_labels(workload));
    else if (memcmp(&info->input, &info->output, sizeof info->input) != 0)
        TRY(wrap_zeros(call, info->output, &workload->outputs));
    convae_train_options options = call->train_options;
    options.optimizer = CONVAE_OPTIMIZER_SGD;
    options.learning_rate = LEARNING_RATE;
    options.momentum = MOMENTUM;
    return checked(convae_trainer_new(call->network, &options, &call->trainer));
}

static void fill(const struct wrapped *wrapped, size_t samples)
{
    for (size_t i = 0; i < samples * wrapped->sample_values; i++)
        wrapped->values[i] = (float)drand48();
}

void workload_fill(const struct workload *workload, size_t samples)
{
    const size_t batch = workload->call->train_options.batch;
    fill(&workload->inputs, samples < batch ? samples : batch);
    fill(&workload->outputs, samples < batch ? samples : batch);
}

convae_status workload_run(const struct workload *workload)
{
    const struct call *call = workload->call;
    convae_tensor *inputs = workload->inputs.tensor, *outputs = workload->outputs.tensor;
    double loss;
    return call->trainer
               ? convae_trainer_step(call->trainer, inputs, workload->labels, outputs, &loss)
               : convae_network_predict(call->network, inputs, nullptr, outputs);
}

void workload_free(struct workload *workload)
{
    convae_tensor_free(workload->inputs.tensor);
    convae_tensor_free(workload->outputs.tensor);
    free(workload->inputs.values);
    free(workload->outputs.values);
    free(workload->labels);
}
