/* What pretrain and train share: the time allowed, progress and Ctrl-C. */
#ifndef CONVAE_COMMAND_TRAINING_H
#define CONVAE_COMMAND_TRAINING_H

#include "call.h"
#include "progress.h"

/* The options for a run that starts now and reports to `progress`. Ctrl-C then cancels it. */
convae_train_options training_begin(const struct call *call, struct progress *progress);

/* Reports a run that was cancelled or failed. */
outcome training_end(const struct call *call, convae_status status);

#endif
