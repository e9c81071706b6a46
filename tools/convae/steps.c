/* The table of bench --layers. */
#include "steps.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 1 << 16,
    NAME_BYTES = 256, /* Holds any name whole: JSON refuses half of a character. */
    WORD_BYTES = 32,
};

struct step {
    char layer[NAME_BYTES], pass[WORD_BYTES], algorithm[WORD_BYTES];
    uint32_t tasks;
    double seconds, operations; /* Summed over the batches. */
};

struct steps {
    size_t count, batches;
    struct step list[MOST_STEPS];
};

void steps_record(void *user, const convae_step_profile *step)
{
    struct steps **steps = user;
    if (!*steps)
        *steps = calloc(1, sizeof **steps);
    if (!*steps || step->step >= MOST_STEPS)
        return;
    struct step *row = &(*steps)->list[step->step];
    if (step->step >= (*steps)->count) {
        (*steps)->count = step->step + 1;
        (void)snprintf(row->layer, NAME_BYTES, "%s", step->layer);
        (void)snprintf(row->pass, WORD_BYTES, "%s", step->pass);
        (void)snprintf(row->algorithm, WORD_BYTES, "%s", step->algorithm);
        row->tasks = step->tasks;
    }
    (*steps)->batches += step->step == 0;
    row->seconds += step->seconds;
    row->operations += step->operations;
}

void steps_forget(struct steps **steps)
{
    free(*steps);
    *steps = nullptr;
}

#define ROW "%-8s %-18s %-16s %5s %10s %8s"

static void print_row(const struct step *step, double ms, double peak_percent)
{
    char tasks[WORD_BYTES] = "";
    char time[WORD_BYTES];
    char share[WORD_BYTES] = "";
    if (step->tasks > 0)
        (void)snprintf(tasks, sizeof tasks, "%u", (unsigned)step->tasks);
    (void)snprintf(time, sizeof time, "%.4f", ms);
    if (step->operations > 0)
        (void)snprintf(share, sizeof share, "%.0f%%", peak_percent);
    print_line(ROW, step->layer, step->pass, step->algorithm, tasks, time, share);
}

static json_t *row_json(const struct step *step, double ms, double peak_percent)
{
    return json_pack("{ss ss ss sI sf so}", "layer", step->layer, "pass", step->pass, "algorithm",
                     step->algorithm, "tasks", (json_int_t)step->tasks, "ms", ms, "peak_percent",
                     number_json(peak_percent));
}

outcome steps_report(const struct call *call, json_t *json)
{
    const struct steps *steps = call->steps;
    double peak;
    TRY(checked(convae_context_measure_peak(call->context, &peak)));
    if (!steps || (json && (json_object_set_new(json, "peak_gflops", json_real(1e-9 * peak)) ||
                            json_object_set_new(json, "steps", json_array()))))
        return failure("out of memory for the steps");
    if (!json) {
        print_line("peak: %.0f GFLOP/s; a step passes 100%% by needing less arithmetic",
                   1e-9 * peak);
        print_line(ROW, "layer", "pass", "algorithm", "tasks", "ms", "of peak");
    }
    for (const struct step *step = steps->list; step < steps->list + steps->count; step++) {
        const double ms = 1e3 * step->seconds / (double)steps->batches;
        const double percent = 100 * step->operations / (step->seconds * peak);
        if (!json)
            print_row(step, ms, percent);
        else if (json_array_append_new(json_object_get(json, "steps"), row_json(step, ms, percent)))
            return failure("out of memory for the steps");
    }
    return SUCCESS;
}
