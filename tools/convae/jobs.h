/* The ready-made jobs. Each is defined in the file of its name, and listed in jobs.c. */
#ifndef CONVAE_COMMAND_JOBS_H
#define CONVAE_COMMAND_JOBS_H

#include "call.h"

/* What a job does in place of the verbs' own work. The call's model is open. */
struct job {
    const char *name; /* As NET, and as its models carry it. */
    /* With the data open. Makes the call's network, unless it has one to go on from. */
    convae_status (*train)(struct call *call, const convae_train_options *options);
    outcome (*eval)(struct call *call);
    outcome (*predict)(struct call *call);
};

extern const struct job reader_job;

/* From 0; NULL past the last. */
const char *job_name(size_t index);

/* These open the first operand, and set the call's job if it has one. A job's name opens nothing.
 */
outcome job_open_net(struct call *call);
outcome job_open_model(struct call *call);

/* The job that NET names, or NULL. */
const struct job *job_for_name(const char *name);

#endif
