/* The threads and scratch memory that an operation may use. */
#ifndef CONVAE_OPS_TEAM_H
#define CONVAE_OPS_TEAM_H

#include "core/pool.h"
#include "core/sizes.h"
#include "kernels/kernels.h"

/*
 * Operations cut their work into tasks by shape alone and hand them to a team. When the plan has
 * already spread the batch over the threads, the team is one thread and runs them in order.
 */
struct team {
    const struct kernels *kernels;
    struct pool *pool; /* NULL for one thread. */
    float *shared;     /* Scratch that all of an operation's tasks see. */
    float *scratch;    /* The first worker's own scratch. */
    size_t scratch_stride;
};

typedef void team_task(const void *state, struct range items, float *scratch);

/* How many tasks are worth making of `items` pieces of work that take `cycles` in all. */
size_t team_task_count(size_t items, double cycles);

/*
 * Calls `task` on ranges that together cover `items`, which take roughly `cycles` in all. An item's
 * result must not depend on the range that it comes in.
 */
void team_run(const struct team *team, size_t items, double cycles, team_task *task,
              const void *state);

#endif
