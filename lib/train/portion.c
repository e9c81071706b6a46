/*
 * A rank's portion varies in size from step to step, but a plan is for one size. So it is filled up
 * to one of a few, with repeats whose loss does not count.
 */
#include "train/portion.h"

#include "core/memory.h"
#include "train/whole.h"

#include <math.h>
#include <string.h>

struct portion {
    struct feed *feed;
    struct judge judge; /* Of the whole batch. */
    size_t count;
    uint32_t *places; /* Of each of the rank's samples in the batch, and then of the repeats. */
};

/* A slice of the one sample that lies `index` into the portion, at its place in the batch. */
static struct slice slice_at(const struct portion *portion, const struct slice *slice, size_t index)
{
    return (struct slice){portion->places[index], 1, slice->kernels, slice->scratch};
}

static void load(void *state, const struct slice *slice, float *inputs)
{
    const struct portion *portion = state;
    const size_t values = shape_values(portion->feed->network->input);
    for (size_t i = 0; i < slice->count; i++) {
        const struct slice one = slice_at(portion, slice, slice->first + i);
        feed_load(portion->feed, &one, inputs + i * values);
    }
}

static void judge(void *state, const struct slice *slice, const float *outputs,
                  const float *targets, float *gradients)
{
    struct portion *portion = state;
    const size_t values = shape_values(portion->judge.objective->shape);
    for (size_t i = 0; i < slice->count; i++) {
        const struct slice one = slice_at(portion, slice, slice->first + i);
        const size_t at = i * values;
        if (slice->first + i < portion->count)
            loss_judge(&portion->judge, &one, outputs + at, targets ? targets + at : nullptr,
                       gradients + at);
        else
            memset(gradients + at, 0, values * sizeof *gradients);
    }
}

/* The count's standard deviation is below its root, so a few multiples of that serve most steps. */
static size_t filled_size(const convae_trainer *trainer, size_t count, size_t samples)
{
    const size_t unit = (size_t)sqrt((double)divide_up(samples, trainer->ranks.count));
    const size_t least = trainer->statistics && samples > 1 ? 2 : 1;
    return size_max(round_up(count, unit), least);
}

static convae_status run(convae_trainer *trainer, struct portion *portion, double rate,
                         double *loss)
{
    const struct feed *feed = portion->feed;
    const size_t samples = portion->judge.samples;
    for (uint32_t place = 0; place < samples; place++) {
        if (whole_holds(&trainer->ranks, feed->dataset, feed->order[place]))
            portion->places[portion->count++] = place;
    }
    struct plan_request request = loss_request(&portion->judge, PLAN_TRAIN);
    request.samples = filled_size(trainer, portion->count, samples);
    for (size_t i = portion->count; i < request.samples; i++)
        portion->places[i] = portion->places[i - portion->count];
    if (portion->count > 0)
        TRY(trainer_take_plan(trainer, &request));
    const struct pass pass = {
        .hooks = {load, portion, judge, portion},
        .loss_sum = loss_total,
        .state = &portion->judge,
        .own_samples = portion->count,
        .samples = samples,
        .places = portion->places,
        .updates = true,
        .rate = rate,
    };
    return pass_run(trainer, &pass, loss);
}

convae_status portion_run(convae_trainer *trainer, struct feed *feed, size_t samples, double rate,
                          double *loss)
{
    const convae_context *context = trainer->network->context;
    struct portion portion = {
        .feed = feed,
        .judge = {&trainer->objective, samples,
                  memory_new(context, samples, sizeof(struct verdict)), .feed = feed},
        .places = memory_new(context, filled_size(trainer, samples, samples), sizeof(uint32_t)),
    };
    const convae_status status = portion.judge.verdicts && portion.places
                                     ? run(trainer, &portion, rate, loss)
                                     : CONVAE_ERROR_MEMORY;
    memory_free(context, portion.judge.verdicts);
    memory_free(context, portion.places);
    return status;
}
