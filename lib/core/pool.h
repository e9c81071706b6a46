/* Worker threads that share out numbered tasks. */
#ifndef CONVAE_CORE_POOL_H
#define CONVAE_CORE_POOL_H

#include <convae/context.h>

struct pool;

/* `worker` is below the pool's thread count, and no two tasks run with the same one at once. */
typedef void pool_task(void *state, size_t task, size_t worker);

struct pool *pool_new(const convae_context *context, size_t threads);
void pool_free(struct pool *pool);

/* Takes the pool for one caller. False if another has it, or if it has no threads to offer. */
bool pool_acquire(struct pool *pool);
void pool_release(struct pool *pool);

/* Lets only so many threads, the caller's included, work on the jobs of whoever has the pool. */
void pool_narrow(struct pool *pool, size_t threads);

/* Runs every task and returns when all are done. A NULL pool runs them on this thread. */
void pool_run(struct pool *pool, size_t tasks, pool_task *task, void *state);

#endif
