/* The defaults of training. docs/training.md gives the reason for each. */
#include "train/recipe.h"

#include "train/options.h"

#include <math.h>

enum {
    USUAL_BATCH = 64,
    SMALLEST_DEFAULT_BATCH = 16,
    FEW_SAMPLES = 10000,
    SDLM_EPOCHS = 20,
};

constexpr double SDLM_RATE = 5e-4;

/* The most products that any unit sums, in a layer that is being trained. */
static double widest_fan_in(const convae_network *network)
{
    size_t widest = 1;
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind->role == ROLE_LINEAR && !layer->frozen)
            widest = size_max(widest, convolution_taps(&layer->convolution));
    }
    return (double)widest;
}

/* Adam moves every weight by about the rate, which must be small beside the weights. */
static double adamw_rate(const convae_trainer *trainer, double batch_share)
{
    return fmin(0.01, 0.1 / sqrt(widest_fan_in(trainer->network))) * sqrt(batch_share);
}

/* SGD's steps follow the gradient, whose size depends on the loss. */
static double sgd_rate(const convae_trainer *trainer, double batch_share)
{
    const convae_loss loss = trainer->objective.loss;
    const double base = loss == CONVAE_LOSS_MAP || loss == CONVAE_LOSS_MLE ? 0.004 : 0.1;
    return base * pow(batch_share, 0.75) * (1 - trainer->options.momentum);
}

static double peak_rate(const convae_trainer *trainer, size_t batch)
{
    const double batch_share = (double)size_min(batch, (size_t)2 * USUAL_BATCH) / USUAL_BATCH;
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM)
        return SDLM_RATE * (1 - trainer->options.momentum);
    /* Muon's steps have one size, whatever the layer and the loss. */
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_MUON)
        return 0.02 * sqrt(batch_share);
    return trainer->options.optimizer == CONVAE_OPTIMIZER_SGD ? sgd_rate(trainer, batch_share)
                                                              : adamw_rate(trainer, batch_share);
}

double recipe_steady_rate(const convae_trainer *trainer, size_t batch)
{
    const double rate = peak_rate(trainer, batch > 0 ? batch : USUAL_BATCH);
    /* Curvature already holds back the steps that a warm-up would. */
    return trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM ? rate : rate / 3;
}

static size_t choose_batch(const convae_train_options *options, size_t samples)
{
    const size_t usual = options->optimizer == CONVAE_OPTIMIZER_SDLM
                             ? 1
                             : size_clamp(samples / 8, SMALLEST_DEFAULT_BATCH, USUAL_BATCH);
    return size_min(options->ranks * (options->batch > 0 ? options->batch : usual), samples);
}

static uint64_t count_epoch_steps(const convae_trainer *trainer, size_t samples, size_t batch)
{
    /* Batchnorm learns nothing true from one sample, so a lone last one joins those before it. */
    if (trainer->statistics && samples % batch == 1)
        return samples / batch;
    return divide_up(samples, batch);
}

/* More data deserves a longer run, but needs fewer passes: both go by its square root. */
static uint64_t default_epochs(const convae_trainer *trainer, enum purpose purpose, size_t samples)
{
    if (trainer->options.optimizer == CONVAE_OPTIMIZER_SDLM && purpose == PURPOSE_FIT)
        return SDLM_EPOCHS;
    double effort = trainer->objective.truth == TRUTH_LABELS ? 8000 : 2500;
    if (purpose == PURPOSE_PRETRAIN)
        effort = 700;
    return (uint64_t)ceil(effort / sqrt((double)size_max(samples, 100)));
}

static struct distortion choose_distortion(const convae_trainer *trainer, enum look look,
                                           size_t samples)
{
    const convae_train_options *options = &trainer->options;
    if (options_bound_distortions(options))
        return (struct distortion){.shift = (float)options->shift,
                                   .rotation = (float)(options->rotation * M_PI / 180),
                                   .scale = (float)options->scale,
                                   .squeeze = (float)options->squeeze,
                                   .shear = (float)options->shear,
                                   .splits_pixels = true};
    static const struct distortion none = {};
    static const struct distortion shift = {.shift = 0.07F};
    /* Few samples need more variety made for them. */
    const float strength = samples < FEW_SAMPLES ? 1.5F : 1;
    const struct distortion affine = {.shift = 0.07F * strength,
                                      .rotation = 0.17F * strength,
                                      .scale = 0.1F * strength,
                                      .squeeze = 0.1F * strength,
                                      .shear = 0.15F * strength};
    switch (options->augment) {
    case CONVAE_AUGMENT_NONE:
        return none;
    case CONVAE_AUGMENT_SHIFT:
        return shift;
    case CONVAE_AUGMENT_AFFINE:
        return affine;
    default:
        if (trainer->objective.truth != TRUTH_LABELS || look == LOOK_FEATURES)
            return none;
        return look == LOOK_STROKES ? affine : shift;
    }
}

struct recipe recipe_choose(const convae_trainer *trainer, enum purpose purpose, size_t samples,
                            enum look look)
{
    const convae_train_options *options = &trainer->options;
    struct recipe recipe = {
        .samples = samples,
        .batch = choose_batch(options, samples),
        .steps = options->steps,
        .rate = options->learning_rate,
        .distortion = choose_distortion(trainer, look, samples),
    };
    recipe.epoch_steps = count_epoch_steps(trainer, samples, recipe.batch);
    if (recipe.steps == 0)
        recipe.steps =
            recipe.epoch_steps *
            (options->epochs > 0 ? options->epochs : default_epochs(trainer, purpose, samples));
    if (isnan(recipe.rate))
        recipe.rate = options->schedule == CONVAE_SCHEDULE_ONE_CYCLE
                          ? peak_rate(trainer, recipe.batch)
                          : recipe_steady_rate(trainer, recipe.batch);
    return recipe;
}

size_t recipe_held_out(const convae_train_options *options, enum purpose purpose, size_t samples)
{
    if (options->validation == 0)
        return 0;
    if (!isnan(options->validation))
        return size_max((size_t)round(options->validation * (double)samples), 1);
    if (purpose == PURPOSE_PRETRAIN)
        return size_min(samples / 10, 1000);
    /* A few hundred samples pick weights by chance, and are missed in training. */
    return samples < FEW_SAMPLES ? 0 : size_min(samples / 20, 2000);
}

bool recipe_distorts(const struct recipe *recipe)
{
    return recipe->distortion.shift > 0 || distortion_bends(&recipe->distortion);
}

void recipe_log(const convae_trainer *trainer, const struct recipe *recipe)
{
    static const char *const optimizers[] = {[CONVAE_OPTIMIZER_SGD] = "sgd",
                                             [CONVAE_OPTIMIZER_ADAMW] = "adamw",
                                             [CONVAE_OPTIMIZER_MUON] = "muon",
                                             [CONVAE_OPTIMIZER_SDLM] = "sdlm"};
    static const char *const schedules[] = {[CONVAE_SCHEDULE_CONSTANT] = "constant",
                                            [CONVAE_SCHEDULE_ANNEALED] = "annealed",
                                            [CONVAE_SCHEDULE_ONE_CYCLE] = "one-cycle",
                                            [CONVAE_SCHEDULE_STEPPED] = "stepped"};
    const char *distortions =
        distortion_bends(&recipe->distortion) ? "affine distortions" : "shifts";
    context_log(trainer->network->context,
                "%llu steps in batches of %zu from %zu samples, with %s: %s at rate %.3g, %s",
                (unsigned long long)recipe->steps, recipe->batch, recipe->samples,
                recipe_distorts(recipe) ? distortions : "no distortions",
                optimizers[trainer->options.optimizer], recipe->rate,
                schedules[trainer->options.schedule]);
}
