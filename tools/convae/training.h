/* What pretrain and train share: the time allowed, progress, Ctrl-C and saving. */
#ifndef CONVAE_COMMAND_TRAINING_H
#define CONVAE_COMMAND_TRAINING_H

#include "call.h"
#include "progress.h"

/* What follows a run. */
struct training {
    struct progress progress;
    convae_curve *curve; /* The call's, or NULL. */
};

/* Refuses bad outputs and missing data. Call it first: a large network takes seconds to make. */
outcome training_check_paths(struct call *call);

/* Gives the options for a run that starts now and reports to `training`. Ctrl-C then cancels it. */
outcome training_begin(struct call *call, struct training *training, convae_train_options *options);

/* Reports a run that failed or was cancelled, and of the latter saves the network so far. */
outcome training_end(const struct call *call, const struct training *training,
                     convae_status status);

/* Writes the model in place of the checkpoint, and then any learning curve and report. */
outcome training_save(const struct call *call);

#endif
