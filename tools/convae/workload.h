/* A batch of random data in the command's own memory, and the library call that bench times. */
#ifndef CONVAE_COMMAND_WORKLOAD_H
#define CONVAE_COMMAND_WORKLOAD_H

#include "call.h"

struct wrapped {
    float *values;
    size_t sample_values;
    convae_tensor *tensor;
};

struct workload {
    struct call *call;
    struct wrapped inputs;
    struct wrapped outputs; /* Or targets, if the network neither classifies nor reconstructs. */
    int32_t *labels;
};

/* Prepares to train the call's network or to predict with it. Free it even after a failure. */
outcome workload_prepare(struct workload *workload, struct call *call, bool training);
/* Gives random values to the batch's first samples, at most `samples`. All begin as zeros. */
void workload_fill(const struct workload *workload, size_t samples);
convae_status workload_run(const struct workload *workload);
void workload_free(struct workload *workload);

#endif
