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
    PATCH_SIDE = 64,
    DEPTH = 2,
};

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

/* A file's noise is clipped to black and white, and that of published tests is not: it learns both.
 */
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
                                  .transposes = noise > 0};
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
    TRY(denoiser_read_options(&ours, design, data));
    TRY(open_terms(&terms, training, &ours, data, nullptr));
    TRY(dataset_usual_shape(data, &usual));
    const struct family family = {
        .job = DENOISER_JOB,
        .input = restorer_patch(usual, PATCH_SIDE, DEPTH),
        .depth = DEPTH,
        .describe = restorer_describe,
        .least_maps = 8,
        .most_maps = 64,
        .wanted_samples = 8e4,
    };
    convae_network *made;
    TRY(design_network(data->context, &family, ours.maps, &terms, &made));
    restorer_start(made, 0.5F, 4);
    return drill_hand_over(fit(made, data, ours.noise, &terms), made, denoiser);
}
