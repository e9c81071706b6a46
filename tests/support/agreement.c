/* Comparing a network's outputs and gradients with the reference's. */
#include "support/agreement.h"

#include "support/builds.h"
#include "support/harness.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr double OUTPUT_TOLERANCE = 1e-4;
constexpr double GRADIENT_TOLERANCE = 1e-3;
constexpr double STEP = 1e-7;

enum {
    /* A gradient is compared along directions of random signs, which any one wrong value moves. */
    DIRECTIONS = 3,
    /* Rounding can turn a near tie in a maxpool or at a relu. New data cures that and no fault. */
    TRIES = 3,
    SLOTS = REFERENCE_LAYERS * REFERENCE_ARRAYS,
};

/* The two things that are differentiated: the trainer's loss, and the outputs times `targets`. */
enum objective {
    LOSS,
    PRODUCT,
    OBJECTIVES
};

struct comparison {
    struct trial trial;
    struct reference *reference;
    int slots;
    float *inputs, *targets, *arrays[SLOTS];
    int32_t *labels;
    double slopes[SLOTS][DIRECTIONS][OBJECTIVES];
    char fault[256];
};

static struct reference_array *array_at(const struct comparison *comparison, int slot)
{
    return &comparison->reference->layers[slot / REFERENCE_ARRAYS].arrays[slot % REFERENCE_ARRAYS];
}

static bool is_trained(const struct comparison *comparison, int slot)
{
    return array_at(comparison, slot)->trainable &&
           !comparison->reference->layers[slot / REFERENCE_ARRAYS].frozen;
}

static const struct reference_layer *last_layer(const struct reference *reference)
{
    ck_assert_int_gt(reference->count, 0);
    return &reference->layers[reference->count - 1];
}

static size_t batch_values(const struct reference *reference, const struct reference_layer *layer)
{
    return (size_t)reference->samples * (size_t)extent_values(layer->out);
}

static double sign_of(int direction, size_t i)
{
    return random_derive((uint64_t)direction, i) & 1U ? 1 : -1;
}

/* Gives the reference a drawn array, moved by `step` along a direction. */
static void load_array(struct comparison *comparison, int slot, int direction, double step)
{
    const struct reference_array *array = array_at(comparison, slot);
    for (size_t i = 0; i < array->count; i++)
        array->values[i] = comparison->arrays[slot][i] + step * sign_of(direction, i);
}

static void draw_array(struct comparison *comparison, int slot, struct random *random)
{
    const struct reference_layer *layer = &comparison->reference->layers[slot / REFERENCE_ARRAYS];
    const size_t count = array_at(comparison, slot)->count;
    const bool is_weight = slot % REFERENCE_ARRAYS == 0;
    const bool is_scale = is_weight ? !layer->units : slot % REFERENCE_ARRAYS == 3;
    float *values = comparison->arrays[slot] = random_floats(random, count);
    for (size_t i = 0; i < count; i++) {
        if (is_scale)
            values[i] = is_weight ? values[i] / 4 + copysignf(0.3F, values[i]) : 1 + values[i] / 2;
        else
            values[i] *= is_weight ? sqrtf(3.0F * (float)layer->units / (float)count) : 0.3F;
    }
    load_array(comparison, slot, 0, 0);
}

static void draw(struct comparison *comparison, struct random *random)
{
    struct reference *reference = comparison->reference;
    const struct reference_layer *last = last_layer(reference);
    for (int slot = 0; slot < comparison->slots; slot++)
        draw_array(comparison, slot, random);
    comparison->inputs = random_floats(random, batch_values(reference, reference->layers));
    for (size_t i = 0; i < batch_values(reference, reference->layers); i++)
        reference->layers[0].y[i] = comparison->inputs[i];
    comparison->targets = random_floats(random, batch_values(reference, last));
    for (size_t i = 0; i < batch_values(reference, last); i++)
        comparison->targets[i] = fabsf(comparison->targets[i]);
    if (comparison->trial.loss > CONVAE_LOSS_MLE)
        return;
    comparison->labels = calloc((size_t)reference->samples, sizeof(int32_t));
    ck_assert_ptr_nonnull(comparison->labels);
    for (int i = 0; i < reference->samples; i++)
        comparison->labels[i] = (int32_t)random_below(random, (size_t)last->out.channels);
}

static double objective_value(const struct comparison *comparison, enum objective objective)
{
    const struct reference *reference = comparison->reference;
    if (objective == LOSS)
        return reference_loss(reference, comparison->trial.loss, comparison->labels,
                              comparison->targets);
    double product = 0;
    for (size_t i = 0; i < batch_values(reference, last_layer(reference)); i++)
        product += last_layer(reference)->y[i] * comparison->targets[i];
    return product;
}

/* Goes from the top down, so that the outputs below the moved array are always still true. */
static void take_differences(struct comparison *comparison)
{
    reference_forward(comparison->reference, 1, true);
    for (int slot = comparison->slots; slot-- > 0;) {
        for (int i = 0; i < 2 * DIRECTIONS && is_trained(comparison, slot); i++) {
            const double step = i % 2 ? STEP : -STEP;
            load_array(comparison, slot, i / 2, step);
            reference_forward(comparison->reference, slot / REFERENCE_ARRAYS, true);
            for (enum objective objective = 0; objective < OBJECTIVES; objective++)
                comparison->slopes[slot][i / 2][objective] +=
                    objective_value(comparison, objective) / (2 * step);
        }
        load_array(comparison, slot, 0, 0);
    }
}

static void judge(struct comparison *comparison, const char *what, const char *name, double error,
                  double allowed)
{
    if (!(error <= allowed) && !comparison->fault[0])
        snprintf(comparison->fault, sizeof comparison->fault, "%s %s is off by %g, not at most %g",
                 what, name, error, allowed);
}

static void compare_values(struct comparison *comparison, const char *what, const char *name,
                           const float *got, const double *wanted, size_t count)
{
    double largest = 0.01;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(wanted[i]));
    for (size_t i = 0; i < count; i++)
        judge(comparison, what, name, fabs(got[i] - wanted[i]), OUTPUT_TOLERANCE * largest);
}

static void compare_gradients(struct comparison *comparison, const convae_trainer *trainer,
                              enum objective objective)
{
    /* Some gradients are truly zero, as a bias's before a batchnorm, but round as the others do. */
    double steepest = 1e-3;
    for (int i = 0; i < comparison->slots * DIRECTIONS; i++)
        steepest =
            fmax(steepest, fabs(comparison->slopes[i / DIRECTIONS][i % DIRECTIONS][objective]));
    for (int slot = 0; slot < comparison->slots; slot++) {
        if (!is_trained(comparison, slot))
            continue;
        const struct reference_array *array = array_at(comparison, slot);
        float *gradient = random_floats(&(struct random){}, array->count);
        ASSERT_OK(convae_trainer_get_gradient(trainer, array->name, gradient, array->count));
        double error = 0;
        double size = 0;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const double wanted = comparison->slopes[slot][direction][objective];
            double slope = 0;
            for (size_t i = 0; i < array->count; i++)
                slope += gradient[i] * sign_of(direction, i);
            error = hypot(error, slope - wanted);
            size = hypot(size, wanted);
        }
        judge(comparison, objective == LOSS ? "the loss's gradient by" : "backward's gradient by",
              array->name, error, GRADIENT_TOLERANCE * (size + 0.01 * steepest));
        free(gradient);
    }
}

/* A tensor of the reference's shape for a layer, on `values` or on memory of its own. */
static convae_tensor *tensor_for(convae_context *context, const struct reference *reference,
                                 const struct reference_layer *layer, float *values)
{
    const struct extent out = layer->out;
    const convae_shape shape = {(uint32_t)out.channels, (uint32_t)out.side[0],
                                (uint32_t)out.side[1]};
    convae_tensor *tensor = nullptr;
    if (values)
        ASSERT_OK(convae_tensor_wrap(context, (size_t)reference->samples, &shape, values, &tensor));
    else
        ASSERT_OK(convae_tensor_new(context, (size_t)reference->samples, &shape, &tensor));
    return tensor;
}

static void compare_predictions(struct comparison *comparison, convae_context *context,
                                const convae_network *network, const convae_tensor *inputs)
{
    struct reference *reference = comparison->reference;
    reference_forward(reference, 1, false);
    for (int i = 1; i < reference->count; i++) {
        const struct reference_layer *layer = &reference->layers[i];
        convae_tensor *outputs = tensor_for(context, reference, layer, nullptr);
        ASSERT_OK(convae_network_predict(network, inputs, layer->name, outputs));
        compare_values(comparison, "the prediction of layer", layer->name,
                       convae_tensor_values(outputs), layer->y, batch_values(reference, layer));
        convae_tensor_free(outputs);
    }
}

static void compare_arrays(struct comparison *comparison, const convae_network *network)
{
    for (int slot = 0; slot < comparison->slots; slot++) {
        const struct reference_array *array = array_at(comparison, slot);
        if (array->count == 0 || array->trainable)
            continue;
        float *values = random_floats(&(struct random){}, array->count);
        ASSERT_OK(convae_network_get_array(network, array->name, values, array->count));
        compare_values(comparison, "after training,", array->name, values, array->values,
                       array->count);
        free(values);
    }
}

static void compare_training(struct comparison *comparison, convae_context *context,
                             convae_network *network, const convae_tensor *inputs)
{
    struct reference *reference = comparison->reference;
    const struct reference_layer *last = last_layer(reference);
    convae_tensor *outputs = tensor_for(context, reference, last, nullptr);
    convae_tensor *targets = tensor_for(context, reference, last, comparison->targets);
    const convae_train_options options = {.size = sizeof options, .loss = comparison->trial.loss};
    convae_trainer *trainer = nullptr;
    ASSERT_OK(convae_trainer_new(network, &options, &trainer));
    reference_forward(reference, 1, true);

    ASSERT_OK(convae_trainer_forward(trainer, inputs, outputs));
    compare_values(comparison, "in training, layer", last->name, convae_tensor_values(outputs),
                   last->y, batch_values(reference, last));
    ASSERT_OK(convae_trainer_backward(trainer, targets));
    compare_gradients(comparison, trainer, PRODUCT);
    reference_update_statistics(reference);
    compare_arrays(comparison, network);

    double loss = NAN;
    ASSERT_OK(convae_trainer_compute_gradients(trainer, inputs, comparison->labels,
                                               comparison->labels ? nullptr : targets, &loss));
    compare_values(comparison, "the", "loss", &(float){(float)loss},
                   &(double){objective_value(comparison, LOSS)}, 1);
    compare_gradients(comparison, trainer, LOSS);

    convae_trainer_free(trainer);
    convae_tensor_free(outputs);
    convae_tensor_free(targets);
}

/* Such a batchnorm has no variance to go by, and training refuses it. */
static bool normalises_one_value(const struct reference *reference)
{
    for (int i = 1; reference->samples == 1 && i < reference->count; i++) {
        const struct reference_layer *layer = &reference->layers[i];
        if (reference_is(layer, "batchnorm") && !layer->frozen && extent_pixels(layer->out) == 1)
            return true;
    }
    return false;
}

static void compare_under(struct comparison *comparison, const convae_context_options *options)
{
    convae_context *context = nullptr;
    convae_network *network = nullptr;
    ASSERT_OK(convae_context_new(options, &context));
    ASSERT_OK(convae_network_parse(context, comparison->trial.description, 0, &network));
    for (int slot = 0; slot < comparison->slots; slot++) {
        const struct reference_array *array = array_at(comparison, slot);
        load_array(comparison, slot, 0, 0);
        if (array->count > 0)
            ASSERT_OK(convae_network_set_array(network, array->name, comparison->arrays[slot],
                                               array->count));
    }
    if (comparison->trial.frozen)
        ASSERT_OK(convae_network_freeze(network, comparison->trial.frozen, 1));
    convae_tensor *inputs = tensor_for(context, comparison->reference,
                                       comparison->reference->layers, comparison->inputs);
    compare_predictions(comparison, context, network, inputs);
    if (!normalises_one_value(comparison->reference))
        compare_training(comparison, context, network, inputs);
    convae_tensor_free(inputs);
    convae_network_free(network);
    convae_context_free(context);
}

static convae_loss default_loss(const struct reference_layer *last)
{
    if (reference_is(last, "rbf"))
        return CONVAE_LOSS_MAP;
    const bool classifies = reference_is(last, "softmax") && extent_pixels(last->out) == 1;
    return classifies ? CONVAE_LOSS_CROSS_ENTROPY : CONVAE_LOSS_MSE;
}

static void begin(struct comparison *comparison, struct trial trial, struct random *random)
{
    struct reference *reference = reference_new(trial.description, trial.samples);
    ck_assert_msg(reference, "a layer does not fit in %s", trial.description);
    if (trial.loss == CONVAE_LOSS_DEFAULT)
        trial.loss = default_loss(last_layer(reference));
    for (int i = 0; trial.frozen && i < reference->count; i++)
        reference->layers[i].frozen = strcmp(reference->layers[i].name, trial.frozen) == 0;
    *comparison = (struct comparison){
        .trial = trial, .reference = reference, .slots = reference->count * REFERENCE_ARRAYS};
    draw(comparison, random);
    take_differences(comparison);
}

static void end(struct comparison *comparison)
{
    for (int slot = 0; slot < comparison->slots; slot++)
        free(comparison->arrays[slot]);
    free(comparison->inputs);
    free(comparison->targets);
    free(comparison->labels);
    reference_free(comparison->reference);
}

void assert_agrees_with_reference(struct trial trial, uint64_t seed)
{
    struct random random = {seed};
    struct comparison comparison;
    convae_context_options options = {.size = sizeof options, .threads = 2};
    for (int try = 0; try < TRIES; try++) {
        begin(&comparison, trial, &random);
        for (int setting = 2; setting < 2 * build_count() && !comparison.fault[0]; setting++) {
            options.isa = (uint32_t)setting / 2;
            options.convolution = CONVAE_CONVOLUTION_FASTEST + (uint32_t)setting % 2;
            compare_under(&comparison, &options);
        }
        end(&comparison);
        if (!comparison.fault[0])
            return;
    }
    ck_abort_msg("%s\nwith %d samples, instruction set %u and convolution %u: %s",
                 trial.description, trial.samples, options.isa, options.convolution,
                 comparison.fault);
}
