/*
 * Ranks are the processes that train one network together. All that passes between them is built
 * on the caller's sum of floats. Every rank must make these calls in the same order, and outside a
 * computation. With one rank they exchange nothing.
 */
#ifndef CONVAE_TRAIN_RANKS_H
#define CONVAE_TRAIN_RANKS_H

#include "core/context.h"

#include <convae/trainer.h>

enum {
    RANKS_LIMIT = 4096
};

struct ranks {
    const convae_context *context;
    size_t own, count;
    int (*sum)(void *user, float *values, size_t count);
    void *user;

    bool wishes_to_stop; /* This rank does. The next exchange tells the others. */
    bool must_stop;      /* Some rank had that wish at the latest exchange. */
    bool have_parted;    /* No rank awaits another exchange in this call. */
};

/* For work that never has other ranks. */
#define ONE_RANK (&(struct ranks){.count = 1})

/* From options that options_read has passed. */
struct ranks ranks_of(const convae_context *context, const convae_train_options *options);

/* Refuses ranks that disagree on their count, or whose numbers are not all different. */
convae_status ranks_check_numbers(struct ranks *ranks);

/* Refuses ranks whose digests differ. `what` ends the sentence "ranks 0 and 1 differ in". */
convae_status ranks_check_same(struct ranks *ranks, uint32_t digest, const char *what);

convae_status ranks_sum_floats(struct ranks *ranks, float *values, size_t count);

/* For a few values. They keep their precision, and are added in the order of the ranks. */
convae_status ranks_sum(struct ranks *ranks, double *values, size_t count);

/* Gives every rank's `count` values, one rank after another, for memory_free. */
convae_status ranks_gather(struct ranks *ranks, const double *values, size_t count, double **all);

/* Replaces the values with rank 0's. A failure leaves them as they were. */
convae_status ranks_follow_first(struct ranks *ranks, float *values, size_t count);

/* Fails if another rank has failed since the last exchange. */
convae_status ranks_meet(struct ranks *ranks);

/* Ends a public call and passes its status on. If that is a failure, the others fail too. */
convae_status ranks_part(struct ranks *ranks, convae_status status);

/* Refuses more than one rank. `what` begins the sentence, as "a stack" does. */
convae_status ranks_refuse(const convae_train_options *options, const char *what);

#endif
