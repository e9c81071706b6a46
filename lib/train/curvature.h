/* The second derivatives by which stochastic diagonal Levenberg-Marquardt scales its steps. */
#ifndef CONVAE_TRAIN_CURVATURE_H
#define CONVAE_TRAIN_CURVATURE_H

#include "net/predict.h"
#include "train/trainer.h"

enum {
    CURVATURE_SAMPLES = 500
};

/* Averages over the whole batches that `source` has. It needs no labels, and loses the gradients.
 */
convae_status curvature_estimate(convae_trainer *trainer, const struct sample_source *source,
                                 size_t batch);

void curvature_keep(struct ledger *ledger, convae_trainer *trainer);

/* Refuses an update that needs an estimate, before there is one. */
convae_status curvature_check(const convae_trainer *trainer);

/* Lowers the rate if the step would promise more than the loss has to give. */
double curvature_limit_rate(const convae_trainer *trainer, double rate);

#endif
