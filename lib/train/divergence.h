/* Noticing that training has diverged. Each check gives CONVAE_ERROR_DIVERGED, with advice. */
#ifndef CONVAE_TRAIN_DIVERGENCE_H
#define CONVAE_TRAIN_DIVERGENCE_H

#include "train/trainer.h"

convae_status check_finite(const char *what, const float *values, size_t count);

/* Refuses gradients that an optimiser cannot take: those whose squares overflow. */
convae_status divergence_check_gradients(const convae_trainer *trainer,
                                         const struct computation *computation);

/* Refuses running statistics that are not finite. */
convae_status divergence_check_statistics(const convae_trainer *trainer);

/* Both of these, and a loss that is not finite. */
convae_status divergence_check_step(const convae_trainer *trainer,
                                    const struct computation *computation);

/* A run can also ruin its weights without ever leaving the finite numbers. */
struct losses {
    double first, highest, last;
    /* One sample with a far target can give a high loss, so that alone is little evidence. */
    bool may_have_outliers;
};

/* Refuses a run whose loss exploded and did not recover. */
convae_status divergence_check_run(const struct losses *losses);

#endif
