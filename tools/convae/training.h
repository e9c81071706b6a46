/* What pretrain and train share: the time allowed, progress and Ctrl-C. */
#ifndef CONVAE_COMMAND_TRAINING_H
#define CONVAE_COMMAND_TRAINING_H

#include "call.h"
#include "progress.h"

/* What follows a run. */
struct training {
    struct progress progress;
    convae_curve *curve; /* The call's, or NULL. */
};

outcome training_check_outputs(const struct call *call);

/* Gives the options for a run that starts now and reports to `training`. Ctrl-C then cancels it. */
outcome training_begin(struct call *call, struct training *training, convae_train_options *options);

/* Reports a run that was cancelled or failed. */
outcome training_end(const struct call *call, convae_status status);

/* Writes the model, and then the learning curve and the report if they are wanted. */
outcome training_save(const struct call *call);

#endif
