/* Turning a stack's minutes into one number of steps for all of its stages. */
#include "core/memory.h"
#include "train/lesson.h"
#include "train/options.h"

#include <math.h>

enum {
    TRIAL_SAMPLES = 512
};

/* A stage's seconds. Encoding costs a share of each step until every sample has its code. */
struct cost {
    double per_step;
    double encoding_per_step, encoding_in_all;
};

static convae_status time_lesson(struct lesson *lesson, const struct course *course, size_t index,
                                 const struct split *trial, struct cost *cost)
{
    TRY(lesson_open(lesson, course, index, trial, false));
    if (lesson_can_keep_codes(lesson, course)) {
        lesson_close(lesson);
        const double start = clock_seconds();
        TRY(lesson_open(lesson, course, index, trial, true));
        const double per_sample = (clock_seconds() - start) / (double)lesson->run.recipe.samples;
        cost->encoding_per_step = per_sample * (double)lesson->run.recipe.batch;
        cost->encoding_in_all = per_sample * (double)dataset_info(course->data.training).samples;
    }
    const double seconds = options_seconds(&course->options) / (double)course->stack->stage_count;
    TRY(loop_time_step(&lesson->run, seconds, &cost->per_step));
    cost->per_step *= split_validation_overhead(&course->data);
    return CONVAE_OK;
}

static convae_status time_stages(const struct course *course, struct cost *costs)
{
    const convae_context *context = course->stack->network->context;
    struct split trial = {};
    TRY(select_evenly(context, course->data.training,
                      size_max(TRIAL_SAMPLES, course->options.batch), &trial.training));
    convae_status status = CONVAE_OK;
    for (size_t i = 0; status == CONVAE_OK && i < course->stack->stage_count; i++) {
        struct lesson lesson;
        status = time_lesson(&lesson, course, i, &trial, &costs[i]);
        lesson_close(&lesson);
    }
    split_release(&trial);
    return status;
}

static double seconds_for(const struct cost *costs, size_t stages, double steps)
{
    double seconds = 0;
    for (size_t i = 0; i < stages; i++)
        seconds += steps * costs[i].per_step +
                   fmin(steps * costs[i].encoding_per_step, costs[i].encoding_in_all);
    return seconds;
}

convae_status course_count_steps(const struct course *course, uint64_t *steps)
{
    const convae_context *context = course->stack->network->context;
    const size_t stages = course->stack->stage_count;
    struct cost *costs = memory_new(context, stages, sizeof *costs);
    if (!costs)
        return CONVAE_ERROR_MEMORY;
    const convae_status status = time_stages(course, costs);

    /* The largest count that fits, found one bit at a time. */
    const double left = options_seconds(&course->options) - (clock_seconds() - course->start);
    *steps = 1;
    for (uint64_t bit = (uint64_t)1 << 39; bit > 0; bit /= 2) {
        if (seconds_for(costs, stages, (double)(*steps + bit)) <= left)
            *steps += bit;
    }
    memory_free(context, costs);
    return status;
}
