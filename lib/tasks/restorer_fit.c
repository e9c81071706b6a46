/* Training a restorer on random patches. */
#include "core/memory.h"
#include "data/handle.h"
#include "kernels/kernels.h"
#include "kernels/loss.h"
#include "net/boundary.h"
#include "net/predict.h"
#include "tasks/patch.h"
#include "tasks/restorer.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_BATCH = 8,
    LEAST_EPOCH_STEPS = 500,
    MOST_USUAL_PASSES = 1000,
    VALIDATION_PATCHES = 128,
};

constexpr double MUON_RATE = 0.01;

/* A batch of patches. */
struct patches {
    const convae_network *network;
    const convae_dataset *data;
    const struct damage *damage;
    size_t count;
    uint64_t seed;
    double *losses;
};

struct source {
    struct sample input, target;
    struct patch patch;
};

/* A start up to `reach` outside moves to the edge, which would otherwise be seen least. */
static size_t draw_start(struct random *random, size_t size, size_t length, size_t reach)
{
    const size_t last = length - size_min(size, length);
    return size_clamp(random_below(random, last + 1 + 2 * reach), reach, reach + last) - reach;
}

static struct source draw_source(const struct patches *patches, struct random *random)
{
    const convae_dataset *data = patches->data;
    const convae_shape shape = patches->network->input;
    const size_t sample = random_below(random, data->count);
    const struct sample input = list_sample(&data->inputs, sample);
    struct source source = {input, input, {.shape = shape}};
    if (!patches->damage->spoil)
        source.target = list_sample(&data->targets, sample);
    const size_t reach = shape.rows / 2 + 4 * patches->damage->margin;
    source.patch.top = draw_start(random, shape.rows, input.shape.rows, reach);
    source.patch.left = draw_start(random, shape.columns, input.shape.columns, reach);
    const uint64_t bits = random_bits(random);
    source.patch.flips_rows = bits & 1;
    source.patch.flips_columns = bits & 2;
    source.patch.transposes =
        bits & 4 && patches->damage->transposes && shape.rows == shape.columns;
    return source;
}

static void load(void *state, const struct slice *slice, float *inputs)
{
    const struct patches *patches = state;
    const struct damage *damage = patches->damage;
    const convae_shape shape = patches->network->input;
    for (size_t i = 0; i < slice->count; i++) {
        struct random random = {random_derive(patches->seed, slice->first + i)};
        const struct source source = draw_source(patches, &random);
        float *input = inputs + i * shape_values(shape);
        patch_read(source.input, &source.patch, damage->spoil ? slice->scratch : input);
        if (damage->spoil)
            damage->spoil(damage, slice->kernels, &random, shape, slice->scratch, input);
    }
    preprocess(slice->kernels, patches->network, slice->count, inputs);
}

/* Along one axis of a patch: the pixels that are clear of its cuts. */
static struct range clear_of_cuts(size_t start, size_t size, size_t length, size_t margin,
                                  bool flips)
{
    const size_t before = start > 0 ? margin : 0, after = start + size < length ? margin : 0;
    return (struct range){flips ? after : before, size - (flips ? before : after)};
}

static void forget_margins(const struct source *source, size_t margin, float *gradients)
{
    const struct patch *patch = &source->patch;
    const convae_shape shape = patch->shape, image = source->input.shape;
    margin = size_min(margin, size_min(shape.rows, shape.columns) / 4);
    const struct range rows =
        clear_of_cuts(patch->top, shape.rows, image.rows, margin, patch->flips_rows);
    const struct range columns =
        clear_of_cuts(patch->left, shape.columns, image.columns, margin, patch->flips_columns);
    for (size_t row = 0; row < shape.rows; row++) {
        for (size_t column = 0; column < shape.columns; column++, gradients += shape.channels) {
            if (row < rows.first || row >= rows.end || column < columns.first ||
                column >= columns.end)
                memset(gradients, 0, shape.channels * sizeof *gradients);
        }
    }
}

/* The same seed finds the same patch again. */
static void judge(void *state, const struct slice *slice, const float *outputs,
                  [[maybe_unused]] const float *targets, float *gradients)
{
    const struct patches *patches = state;
    const size_t values = shape_values(patches->network->input);
    for (size_t i = 0; i < slice->count; i++) {
        struct random random = {random_derive(patches->seed, slice->first + i)};
        const struct source source = draw_source(patches, &random);
        patch_read(source.target, &source.patch, slice->scratch);
        preprocess(slice->kernels, patches->network, 1, slice->scratch);
        const double sum = slice->kernels->loss->squared(
            outputs + i * values, slice->scratch, values, 1 / (float)(values * patches->count),
            gradients ? gradients + i * values : nullptr);
        if (gradients && patches->damage->margin > 0)
            forget_margins(&source, patches->damage->margin, gradients + i * values);
        patches->losses[slice->first + i] = sum / (double)values;
    }
}

static double sum_losses(const struct patches *patches)
{
    double sum = 0;
    for (size_t i = 0; i < patches->count; i++)
        sum += patches->losses[i];
    return sum;
}

struct practice {
    struct patches training, held_out;
};

static convae_status deal(void *state, uint64_t seed, size_t *examples)
{
    struct practice *practice = state;
    practice->training.seed = seed;
    *examples = practice->training.count;
    return CONVAE_OK;
}

static double loss_sum(const void *state)
{
    return sum_losses(&((const struct practice *)state)->training);
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    struct patches *patches = &((struct practice *)state)->held_out;
    const convae_network *network = patches->network;
    const struct plan_request request = {PLAN_PREDICT, patches->count,
                                         (int)network->layer_count - 1, LAYER_NONE,
                                         shape_values(network->input)};
    TRY(network_run(network, &request, &(struct plan_hooks){load, patches, judge, patches}));
    *evaluation = (convae_evaluation){.samples = patches->count,
                                      .loss = sum_losses(patches) / (double)patches->count,
                                      .error_percent = NAN};
    return CONVAE_OK;
}

/* How many patches would cover the images once. */
static convae_status count_patches(const convae_dataset *data, convae_shape shape, double *count)
{
    *count = 0;
    for (size_t sample = 0; sample < data->count; sample++) {
        struct sample image;
        TRY(dataset_image(data, sample, &image));
        *count += fmax((double)shape_pixels(image.shape) / (double)shape_pixels(shape), 1);
    }
    return CONVAE_OK;
}

convae_status restorer_train(convae_network *network, const convae_dataset *data,
                             const convae_dataset *held_out, const struct damage *damage,
                             const struct terms *terms)
{
    const size_t batch = terms->options.batch ? terms->options.batch : USUAL_BATCH;
    double patches;
    TRY(count_patches(data, network->input, &patches));
    double *losses =
        memory_new_raw(network->context, size_max(batch, VALIDATION_PATCHES), sizeof *losses);
    if (!losses)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory for a batch of %zu", batch);
    struct practice practice = {{network, data, damage, batch, 0, losses},
                                {network, held_out, damage, VALIDATION_PATCHES, 0, losses}};
    const double least_steps = terms->options.epochs > 0 ? 1 : LEAST_EPOCH_STEPS;
    const struct exercise exercise = {
        .samples = batch,
        .last_layer = (int)network->layer_count - 1,
        .scratch = shape_values(network->input),
        .hooks = {load, &practice.training, judge, &practice.training},
        .state = &practice,
        .deal = deal,
        .loss_sum = loss_sum,
        .validate = held_out ? validate : nullptr,
        .epoch_steps = (uint64_t)fmax(ceil(patches / (double)batch), least_steps),
        .usual_steps = design_usual_steps(network, batch, MOST_USUAL_PASSES * patches),
        .easing_step = damage->easing_step,
        .muon_rate = MUON_RATE,
    };
    const convae_status status = drill_run(network, terms, &exercise);
    memory_free(network->context, losses);
    return status;
}
