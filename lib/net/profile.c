/* Telling the host where a plan's time went. */
#include "net/schedule.h"

#include <stdio.h>

void profile_apportion(struct plan *plan, struct range steps, double seconds)
{
    const size_t stride = profile_stride(plan);
    double *const end = plan->seconds + (1 + plan->machine.threads) * stride;
    double total = 1e-12;
    for (const double *row = plan->seconds + stride; row < end; row += stride) {
        for (size_t step = steps.first; step < steps.end; step++)
            total += row[step];
    }
    for (double *row = plan->seconds + stride; row < end; row += stride) {
        for (size_t step = steps.first; step < steps.end; step++) {
            plan->seconds[step] += seconds * row[step] / total;
            row[step] = 0;
        }
    }
}

static void name_algorithm(const struct conv_plan *conv, char *name, size_t capacity)
{
    const struct form form =
        conv->problem.passes == CONV_CORRELATE ? conv->gradient : conv->weights;
    if (form.columns > 0)
        (void)snprintf(name, capacity, "%s %zux%zu", conv->algorithm->name, form.rows,
                       form.columns);
    else if (form.abreast > 0)
        (void)snprintf(name, capacity, "%s 1x%zu", conv->algorithm->name, form.abreast);
    else
        (void)snprintf(name, capacity, "%s", conv->algorithm->name);
}

static double plain_operations(const struct plan *plan, const struct conv_problem *problem)
{
    const struct convolution *convolution = &problem->convolution;
    return 2.0 * __builtin_popcount(problem->passes) * (double)plan->split.samples *
           (double)shape_values(convolution->window.maps) * (double)convolution_taps(convolution);
}

static void report(const struct plan *plan, convae_step_profile *profile, double *seconds)
{
    const convae_context_options *options = &plan->context->options;
    profile->seconds = *seconds;
    *seconds = 0;
    options->profile(options->user, profile);
    *profile =
        (convae_step_profile){sizeof *profile, profile->step + 1, .layer = "", .algorithm = ""};
}

static void report_step(const struct plan *plan, convae_step_profile *profile, size_t index)
{
    const struct step *step = &plan->steps[index];
    const struct layer *layer = step->node->layer;
    char algorithm[64];
    profile->pass = step->label;
    profile->tasks = step->whole ? step->kind == STEP_CONCLUDE : (uint32_t)plan->split.shares;
    if (layer && step->kind != STEP_JUDGE) {
        profile->layer = layer->options.name;
        profile->algorithm = layer->kind->word;
    }
    if (step->conv) {
        name_algorithm(step->conv, algorithm, sizeof algorithm);
        profile->algorithm = algorithm;
        profile->tasks = step->whole ? (uint32_t)step->conv->tasks : profile->tasks;
        profile->operations = plain_operations(plan, &step->conv->problem);
    }
    report(plan, profile, &plan->seconds[index]);
}

void plan_report(struct plan *plan, double update_seconds)
{
    if (!plan->seconds)
        return;
    double *extras = plan->seconds + plan->step_count;
    convae_step_profile profile = {sizeof profile, .layer = "", .pass = "prepare", .algorithm = ""};
    report(plan, &profile, &extras[PROFILE_PREPARE]);
    for (size_t index = 0; index < plan->step_count; index++)
        report_step(plan, &profile, index);
    profile.pass = "sum";
    if (plan->partial_count > 0)
        report(plan, &profile, &extras[PROFILE_SUM]);
    profile.pass = "update";
    if (update_seconds > 0)
        report(plan, &profile, &update_seconds);
}
