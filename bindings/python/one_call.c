/* Prediction in one call. */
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
        status = convae_dataset_predict(data, request->network, request->layer, results);
    convae_tensor_free(results);
    convae_dataset_free(data);
    return status;
}
