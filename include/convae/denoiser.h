/*
 * Cleaning noisy images of any size, grey or colour. A denoiser is a network whose job is
 * "denoiser", and is saved and loaded as any other. base.h has the rules of all calls.
 */
#ifndef CONVAE_DENOISER_H
#define CONVAE_DENOISER_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_denoiser_options {
    uint32_t size;
    uint32_t maps; /* Of the first layer, which sizes the rest. Default: by the time allowed. */
    /*
     * The standard deviation, on a scale of 0 to 255, of Gaussian noise to add to clean images.
     * Leave it 0 for noisy images that have clean ones as their targets.
     */
    double noise;
    uint64_t seed; /* Draws that noise in convae_denoiser_evaluate. */
} convae_denoiser_options;

typedef struct convae_denoiser_evaluation {
    uint32_t size;
    uint64_t samples;
    double loss;             /* Half the mean squared error, on a scale of 0 to 1. */
    double psnr, noisy_psnr; /* In decibels, after and before. Each is a mean over the images. */
} convae_denoiser_evaluation;

/*
 * Designs a denoiser for `data`, and trains it. A cancelled call also stores the denoiser as it
 * stands.
 */
CONVAE_API convae_status convae_denoiser_train(const convae_dataset *data,
                                               const convae_denoiser_options *design,
                                               const convae_train_options *training,
                                               convae_network **denoiser);

/* Trains a denoiser further. */
CONVAE_API convae_status convae_denoiser_fit(convae_network *denoiser, const convae_dataset *data,
                                             const convae_denoiser_options *design,
                                             const convae_train_options *training);

/* Cleans one sample into a tensor of one image, shaped as convae_dataset_get_shape says. */
CONVAE_API convae_status convae_denoiser_clean(const convae_network *denoiser,
                                               const convae_dataset *data, size_t sample,
                                               convae_tensor *cleaned);

/* Cleans one sample into a PNG file: of 8 bits if the sample has them, and otherwise of 16. */
CONVAE_API convae_status convae_denoiser_draw(const convae_network *denoiser,
                                              const convae_dataset *data, size_t sample,
                                              const char *path);

/* Measures on noise that is added unclipped, or on targets. The caller sets `evaluation`'s size. */
CONVAE_API convae_status convae_denoiser_evaluate(const convae_network *denoiser,
                                                  const convae_dataset *data,
                                                  const convae_denoiser_options *options,
                                                  convae_denoiser_evaluation *evaluation);

CONVAE_END_DECLS

#endif
