/* A batch in one call. */
#include "one_call.h"

convae_status convae_python_predict(const convae_python_request *request, size_t samples,
                                    uint32_t type, const void *inputs, void *outputs)
{
    convae_context *context = request->context;
    convae_dataset *data = nullptr;
    convae_tensor *results = nullptr;
    convae_status status =
        convae_dataset_wrap(context, samples, &request->input, type, inputs, nullptr, &data);
    if (status == CONVAE_OK)
        status = convae_tensor_wrap(context, samples, &request->output, outputs, &results);
    if (status == CONVAE_OK)
        status = convae_network_predict_dataset(request->network, data, request->layer, results);
    convae_tensor_free(results);
    convae_dataset_free(data);
    return status;
}

convae_status convae_python_step(const convae_python_request *request, convae_trainer *trainer,
                                 int updates, size_t samples, void *inputs, const void *labels,
                                 void *targets, double *loss)
{
    convae_context *context = request->context;
    convae_tensor *given = nullptr, *wanted = nullptr;
    convae_status status = convae_tensor_wrap(context, samples, &request->input, inputs, &given);
    if (status == CONVAE_OK && targets)
        status = convae_tensor_wrap(context, samples, &request->output, targets, &wanted);
    auto run = updates ? convae_trainer_step : convae_trainer_compute_gradients;
    if (status == CONVAE_OK)
        status = run(trainer, given, labels, wanted, loss);
    convae_tensor_free(wanted);
    convae_tensor_free(given);
    return status;
}
