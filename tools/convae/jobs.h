/* The ready-made jobs. Each is defined in the file of its name, and listed in jobs.c. */
#ifndef CONVAE_COMMAND_JOBS_H
#define CONVAE_COMMAND_JOBS_H

#include "call.h"

/* The options that only some jobs have a use for. */
enum {
    TAKES_GRAMMAR = 1 << 0,
    TAKES_LABELLED = 1 << 1,
    TAKES_UNLABELLED = 1 << 2,
    TAKES_TARGETS = 1 << 3,
    TAKES_NOISE = 1 << 4,
    TAKES_FALSE_ALARMS = 1 << 5,
    TAKES_SIDE = 1 << 6,
    TAKES_COACHING = 1 << 7, /* --mirror, --stack and --guesses. */
    TAKES_CLASSES = 1 << 8,  /* What eval and predict offer for a plain network. */
};

/* What a job does in place of the verbs' own work. The call's model is open. */
struct job {
    const char *name; /* As NET, and as its models carry it. */
    unsigned takes;
    /* NULL, or how small training can let large images become as they are read. */
    uint64_t (*least_side)(const struct call *call);
    /* With the data open. Makes the call's network, unless it has one to go on from. */
    convae_status (*train)(struct call *call, const convae_train_options *options);
    /* NULL leaves these to the verb. `eval` has the data open too. */
    outcome (*eval)(struct call *call);
    outcome (*predict)(struct call *call);
};

extern const struct job classifier_job, denoiser_job, inspector_job, reader_job;

/* From 0; NULL past the last. */
const char *job_name(size_t index);

/* These open the first operand, unless it is a job's name, and set the call's job if any. */
outcome job_open_net(struct call *call);
outcome job_open_model(struct call *call);

/* The job that NET names, or NULL. */
const struct job *job_for_name(const char *name);

#endif
