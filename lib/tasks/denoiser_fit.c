/* Designing and training a denoiser. docs/denoiser.md gives the reasons. */
#include "core/sized.h"
#include "data/convert.h"
#include "kernels/kernels.h"
#include "kernels/noise.h"
#include "tasks/denoiser.h"
#include "tasks/restorer.h"
#include "train/split.h"

#include <math.h>

enum {
    PATCH_SIDE = 48,
    DEPTH = 2,
    EASING_STEP = 1000,
    SURVEYED_IMAGES = 64,
};

/* A clean image strays no further than this beyond black and white. */
constexpr float CLEAN_SLACK = 0.5F;
/* Below this, images are flat, and there is nothing to magnify. */
constexpr float LEAST_SPAN = 1e-3F;

static void describe(const struct family *family, uint32_t maps, struct text *text)
{
    restorer_describe(&(struct unet){DEPTH, .half_size_blocks = 3}, family->input.channels, maps,
                      text);
}

/* The levels of the clean images. Those of a 12-bit camera fill a sixteenth of a 16-bit file's. */
static convae_status survey(const convae_dataset *data, struct levels *levels)
{
    const size_t count = size_min(data->count, SURVEYED_IMAGES);
    *levels = (struct levels){INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        const size_t sample = range_part(data->count, count, i).first;
        const struct levels own = levels_of(
            list_sample(data->targets.store_count > 0 ? &data->targets : &data->inputs, sample));
        TRY(dataset_locate(data, sample, levels_check(own, CLEAN_SLACK)));
        *levels =
            (struct levels){fminf(levels->lowest, own.lowest), fmaxf(levels->highest, own.highest)};
    }
    return CONVAE_OK;
}

/* Brings the images within 2 of zero, and the noise to a spread of at most 1. */
static void start_on(convae_network *denoiser, struct levels levels, double noise)
{
    const float span =
        fmaxf(fmaxf(levels.highest - levels.lowest, (float)(4 * noise / UINT8_MAX)), LEAST_SPAN);
    restorer_start(denoiser, (levels.lowest + levels.highest) / 2, 4 / span);
}

static convae_status check_pairs(const convae_dataset *data)
{
    for (size_t sample = 0; sample < data->count; sample++) {
        const convae_shape noisy = list_sample(&data->inputs, sample).shape;
        const convae_shape clean = list_sample(&data->targets, sample).shape;
        if (!shape_equal(noisy, clean))
            return dataset_locate(data, sample,
                                  FAIL(CONVAE_ERROR_ARGUMENT,
                                       "it is " SHAPE_FORMAT ", but its target is " SHAPE_FORMAT,
                                       SHAPE_FIELDS(noisy), SHAPE_FIELDS(clean)));
    }
    return CONVAE_OK;
}

convae_status denoiser_read_options(convae_denoiser_options *options,
                                    const convae_denoiser_options *given,
                                    const convae_dataset *data)
{
    TRY(sized_read(options, sizeof *options, given));
    if (!(options->noise >= 0 && options->noise <= UINT8_MAX))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the noise must be from 0 to 255, not %g",
                    options->noise);
    const bool has_targets = data->targets.store_count > 0;
    if (has_targets == (options->noise > 0))
        return FAIL(CONVAE_ERROR_ARGUMENT, "a denoiser needs either noise to add to clean images, "
                                           "or clean targets for noisy ones");
    return has_targets ? check_pairs(data) : CONVAE_OK;
}

/* It learns both a file's noise, which is clipped, and that of published tests, which is not. */
static void add_noise(const struct damage *damage, const struct kernels *kernels,
                      struct random *random, convae_shape shape, const float *clean, float *noisy)
{
    const struct noise noise = {random_bits(random), .amount = damage->amount};
    const size_t count = shape_values(shape);
    kernels->noise->add_gaussian(&noise, clean, count, noisy);
    if (random_below(random, 2))
        return;
    for (size_t i = 0; i < count; i++)
        noisy[i] = noisy[i] < 0 ? 0 : noisy[i] > 1 ? 1 : noisy[i];
}

static convae_status fit(convae_network *denoiser, const convae_dataset *data, double noise,
                         const struct terms *terms)
{
    const struct damage damage = {noise > 0 ? add_noise : nullptr, (float)(noise / UINT8_MAX),
                                  .transposes = noise > 0, .easing_step = EASING_STEP};
    const double share = terms->options.validation > 0 ? terms->options.validation : 0;
    const struct split_request request = {(size_t)ceil(share * (double)data->count),
                                          .seed =
                                              random_derive(terms->options.seed, SEED_HOLD_OUT)};
    struct split split = {};
    convae_status status = split_data(data->context, data, request, &split);
    if (status == CONVAE_OK)
        status = restorer_train(denoiser, split.training, split.held_out, &damage, terms);
    split_release(&split);
    return status;
}

/* `network` is NULL if the call is to make one. */
static convae_status open_terms(struct terms *terms, const convae_train_options *training,
                                const convae_denoiser_options *design, const convae_dataset *data,
                                const convae_network *network)
{
    TRY(design_read_terms(terms, training, "a denoiser"));
    const double choices[] = {design->maps, design->noise};
    return terms_open(terms, DENOISER_JOB, choices, COUNT_OF(choices), data, network);
}

convae_status convae_denoiser_fit(convae_network *denoiser, const convae_dataset *data,
                                  const convae_denoiser_options *design,
                                  const convae_train_options *training)
{
    REQUIRE(denoiser);
    REQUIRE(data);
    struct terms terms;
    convae_denoiser_options ours;
    TRY(restorer_check(denoiser, DENOISER_JOB));
    TRY(denoiser_read_options(&ours, design, data));
    TRY(open_terms(&terms, training, &ours, data, denoiser));
    TRY(survey(data, &(struct levels){}));
    return fit(denoiser, data, ours.noise, &terms);
}

convae_status convae_denoiser_train(const convae_dataset *data,
                                    const convae_denoiser_options *design,
                                    const convae_train_options *training, convae_network **denoiser)
{
    REQUIRE(data);
    REQUIRE(denoiser);
    struct terms terms;
    convae_denoiser_options ours;
    convae_shape usual;
    struct levels levels;
    TRY(denoiser_read_options(&ours, design, data));
    TRY(open_terms(&terms, training, &ours, data, nullptr));
    TRY(dataset_usual_shape(data, &usual));
    TRY(survey(data, &levels));
    const struct family family = {
        .job = DENOISER_JOB,
        .input = restorer_patch(usual, PATCH_SIDE, DEPTH),
        .describe = describe,
        .least_maps = 16,
        .most_maps = 64,
        .wanted_samples = 2e5,
    };
    convae_network *made;
    TRY(design_network(data->context, &family, ours.maps, &terms, &made));
    start_on(made, levels, ours.noise);
    return drill_hand_over(fit(made, data, ours.noise, &terms), made, denoiser);
}
