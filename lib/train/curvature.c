/* Estimating diagonal Gauss-Newton second derivatives, as in appendix C of LeCun et al. 1998. */
#include "train/curvature.h"

#include "core/memory.h"
#include "kernels/layout.h"
#include "kernels/scores.h"
#include "kernels/update.h"
#include "train/divergence.h"

#include <math.h>
#include <string.h>

/* The paper's mu, which bounds the rate of a weight that the loss hardly bends around. */
constexpr float DAMPING = 0.02F;
/*
 * The most of the loss that a step may promise to remove. A diagonal ignores that weights act
 * together, so LeNet-5 would otherwise overshoot on most samples, and drift into saturation.
 */
constexpr double LARGEST_PROMISE = 0.8;
/* At the full rate, noise takes some subsampling coefficients to zero, and their maps die. */
constexpr float COEFFICIENT_PACE = 0.02F;
/* Of a squared distance, by either of its ends. */
constexpr float DISTANCE_CURVATURE = 2.0F;

struct survey {
    const struct objective *objective;
    const struct sample_source *source;
    size_t first; /* Of the batch in hand. */
    size_t batches;
    float share; /* Of one sample in the mean. */
};

/* These losses are a distance, or nearly, so their curvature starts below the rbf layer. */
static bool measures_distance(const struct objective *objective)
{
    return objective->loss == CONVAE_LOSS_MLE || objective->loss == CONVAE_LOSS_MAP;
}

static int starting_layer(const struct objective *objective)
{
    return objective->last_layer - (measures_distance(objective) ? 1 : 0);
}

static void load_batch(void *state, const struct slice *slice, float *inputs)
{
    const struct survey *survey = state;
    struct slice shifted = *slice;
    shifted.first += survey->first;
    survey->source->load(survey->source->state, &shifted, inputs);
}

static void curve_softmax(const struct slice *slice, convae_shape shape, const float *logits,
                          float share, float *curvatures)
{
    const size_t pixels = slice->count * shape_pixels(shape);
    slice->kernels->scores->softmax(logits, pixels, shape.channels, curvatures);
    for (size_t i = 0; i < pixels * shape.channels; i++)
        curvatures[i] *= (1 - curvatures[i]) * share / (float)shape_pixels(shape);
}

/* A `judge` hook. l1 has no curvature, and borrows that of mse. */
static void curve_loss(void *state, const struct slice *slice, const float *outputs,
                       [[maybe_unused]] const float *targets, float *curvatures)
{
    const struct survey *survey = state;
    const struct objective *objective = survey->objective;
    const convae_shape shape = network_shape(objective->network, starting_layer(objective));
    if (objective->loss == CONVAE_LOSS_CROSS_ENTROPY) {
        curve_softmax(slice, shape, outputs, survey->share, curvatures);
        return;
    }
    const float each =
        survey->share *
        (measures_distance(objective) ? DISTANCE_CURVATURE : 1 / (float)shape_values(shape));
    for (size_t i = 0; i < slice->count * shape_values(shape); i++) {
        curvatures[i] = each;
        if (objective->loss == CONVAE_LOSS_BCE)
            curvatures[i] /= 2 + 2 * coshf(outputs[i]);
    }
}

/* Trained codes lie above the start. Each is one end of the distance for its share of the labels.
 */
static void curve_codes(const struct objective *objective, float *curvatures)
{
    const struct array *codes =
        objective->network->layers[objective->last_layer].arrays[ARRAY_WEIGHT];
    array_fill(codes, DISTANCE_CURVATURE / (float)objective->shape.channels, curvatures);
}

static void add_batches(convae_trainer *trainer, struct survey *survey, size_t batch, float *sums)
{
    const convae_network *network = trainer->network;
    const struct plan_hooks hooks = {load_batch, survey, curve_loss, survey};
    const size_t bytes = network->value_count * sizeof(float);
    trainer_copy_statistics(trainer, false);
    memset(trainer->gradients, 0, bytes);
    const struct computation computation = computation_begin(network->context);
    for (; survey->first < survey->batches * batch; survey->first += batch) {
        trainer_run_plan(trainer, &computation, &hooks);
        kernels_for(network->context)->layout->add(trainer->gradients, network->value_count, sums);
    }
    computation_end(&computation);
    memset(trainer->gradients, 0, bytes);
    trainer->has_gradients = false;
    trainer_copy_statistics(trainer, true);
}

static convae_status measure(convae_trainer *trainer, const struct sample_source *source,
                             size_t batch, float *curvatures)
{
    const struct objective *objective = &trainer->objective;
    struct survey survey = {objective, source, .batches = source->samples / batch};
    survey.share = 1 / (float)(survey.batches * batch);
    TRY(trainer_take_plan(trainer,
                          &(struct plan_request){PLAN_CURVE, batch, starting_layer(objective),
                                                 LAYER_NONE, source->scratch}));
    add_batches(trainer, &survey, batch, curvatures);
    if (measures_distance(objective))
        curve_codes(objective, curvatures);
    return check_finite("the second derivatives", curvatures, trainer->network->value_count);
}

static void slow_coefficients(const convae_network *network, float *scales)
{
    for (size_t index = 0; index < network->layer_count; index++) {
        const struct layer *layer = &network->layers[index];
        const struct array *coefficients =
            layer->kind->role == ROLE_AVERAGE ? layer->arrays[ARRAY_WEIGHT] : nullptr;
        for (size_t i = 0; coefficients && i < coefficients->floats; i++)
            scales[coefficients->offset + i] *= COEFFICIENT_PACE;
    }
}

convae_status curvature_estimate(convae_trainer *trainer, const struct sample_source *source,
                                 size_t batch)
{
    const convae_context *context = trainer->network->context;
    const size_t count = trainer->network->value_count;
    float *curvatures = memory_new(context, count, 2 * sizeof(float));
    const convae_status status =
        curvatures ? measure(trainer, source, batch, curvatures) : CONVAE_ERROR_MEMORY;
    if (status != CONVAE_OK) {
        memory_free(context, curvatures);
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        /* Winograd's rounding can take a sum of squares below zero. */
        curvatures[i] = fmaxf(curvatures[i], 0);
        curvatures[count + i] = 1 / (DAMPING + curvatures[i]);
    }
    slow_coefficients(trainer->network, curvatures + count);
    memory_free(context, trainer->curvatures);
    trainer->curvatures = curvatures;
    trainer->optimizer.scales = curvatures + count;
    return CONVAE_OK;
}

void curvature_keep(struct ledger *ledger, convae_trainer *trainer)
{
    const convae_network *network = trainer->network;
    ledger_provide(ledger, &trainer->curvatures, 2 * network->value_count);
    float *factors = trainer->curvatures ? trainer->curvatures + network->value_count : nullptr;
    trainer->optimizer.scales = factors;
    ledger_arrays(ledger, "curvatures", network, trainer->curvatures);
    ledger_arrays(ledger, "rate_factors", network, factors);
}

double curvature_limit_rate(const convae_trainer *trainer, double rate)
{
    const convae_network *network = trainer->network;
    const struct update_kernels *kernels = kernels_for(network->context)->update;
    double slope = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (network_trains(network, array))
            slope += kernels->slope(trainer->gradients + array->offset,
                                    trainer->optimizer.scales + array->offset, array->floats);
    }
    const double most = LARGEST_PROMISE * fmax(trainer->loss, 0);
    return rate * slope > most ? most / slope : rate;
}

convae_status curvature_check(const convae_trainer *trainer)
{
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM && !trainer->curvatures)
        return FAIL(
            CONVAE_ERROR_STATE,
            "the optimizer sdlm needs convae_trainer_estimate_curvature before its first update");
    return CONVAE_OK;
}
