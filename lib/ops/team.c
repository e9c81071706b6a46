/* The threads and scratch memory that an operation may use. */
#include "ops/team.h"

enum {
    /* Below twice this, handing work to another core and fetching it back gains nothing. */
    TASK_CYCLES = 16000,
    TASK_LIMIT = 64,
};

struct shared_task {
    const struct team *team;
    size_t items, tasks;
    team_task *task;
    const void *state;
};

size_t team_task_count(size_t items, double cycles)
{
    /* Powers of two share out evenly over the usual numbers of cores. */
    size_t tasks = 1;
    while (tasks < TASK_LIMIT && cycles >= 2.0 * TASK_CYCLES * (double)tasks)
        tasks *= 2;
    return size_min(tasks, items);
}

static void run_task(void *state, size_t task, size_t worker)
{
    const struct shared_task *shared = state;
    const struct team *team = shared->team;
    shared->task(shared->state, range_part(shared->items, shared->tasks, task),
                 team->scratch ? team->scratch + worker * team->scratch_stride : nullptr);
}

void team_run(const struct team *team, size_t items, double cycles, team_task *task,
              const void *state)
{
    const size_t tasks = team->pool ? team_task_count(items, cycles) : size_min(items, 1);
    struct shared_task shared = {team, items, tasks, task, state};
    pool_run(team->pool, shared.tasks, run_task, &shared);
}
