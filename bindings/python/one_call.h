/* A batch in one call, since each costs Python time and a release of its interpreter's lock. */
#ifndef CONVAE_PYTHON_ONE_CALL_H
#define CONVAE_PYTHON_ONE_CALL_H

#include <convae/trainer.h>

/* What stays the same from call to call. */
typedef struct convae_python_request {
    convae_context *context;
    const convae_network *network;
    const char *layer;
    convae_shape input, output;
} convae_python_request;

/* Wraps `inputs` of a convae_type and float `outputs`, and runs convae_network_predict_dataset. */
CONVAE_API convae_status convae_python_predict(const convae_python_request *request, size_t samples,
                                               uint32_t type, const void *inputs, void *outputs);

/* Wraps the floats, and runs convae_trainer_step if `updates` or else only finds the gradients. */
CONVAE_API convae_status convae_python_step(const convae_python_request *request,
                                            convae_trainer *trainer, int updates, size_t samples,
                                            void *inputs, const void *labels, void *targets,
                                            double *loss);

#endif
