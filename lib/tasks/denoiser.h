/* What training a denoiser shares with using one. */
#ifndef CONVAE_TASKS_DENOISER_H
#define CONVAE_TASKS_DENOISER_H

#include "data/handle.h"

#include <convae/denoiser.h>

#define DENOISER_JOB "denoiser"

/* Refuses both noise and targets, neither, and targets of another shape than their images. */
convae_status denoiser_read_options(convae_denoiser_options *options,
                                    const convae_denoiser_options *given,
                                    const convae_dataset *data);

struct levels {
    float lowest, highest;
};

/* Of a large image, from some of its values. */
struct levels levels_of(struct sample image);

/* Refuses levels more than `slack` beyond 0 and 1, which are black and white to a denoiser. */
convae_status levels_check(struct levels levels, float slack);

/* A sample before and after, and what it should be. `noisy` and `cleaned` are floats. */
struct trial_images {
    struct sample noisy, cleaned, clean;
};

/* Release the images even if this fails. */
convae_status denoiser_try(const convae_network *denoiser, const convae_dataset *data,
                           size_t sample, const convae_denoiser_options *options,
                           struct trial_images *images);
void trial_images_release(const convae_context *context, const struct trial_images *images);

#endif
