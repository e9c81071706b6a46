/* Muon turns gradients into steps of one size in every direction, which plain SGD then takes. */
#ifndef CONVAE_TRAIN_MUON_H
#define CONVAE_TRAIN_MUON_H

#include "core/context.h"
#include "net/network.h"

struct muon {
    const convae_network *network;
    float momentum;
    float *means, *steps; /* Laid out as the network's values. */
    float *scratch;
    size_t *scratch_offsets; /* One per array, so that arrays can be worked on at once. */
};

/* Release it even if this fails. A zeroed one needs no release. */
convae_status muon_init(struct muon *muon, const convae_network *network, double momentum);
void muon_release(struct muon *muon);

/* Returns the steps, for the arrays that are being trained. */
const float *muon_find_steps(const struct muon *muon, const struct computation *computation,
                             const float *gradients);

#endif
