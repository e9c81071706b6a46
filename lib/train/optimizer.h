/* An optimiser moves a network's weights along their gradients. */
#ifndef CONVAE_TRAIN_OPTIMIZER_H
#define CONVAE_TRAIN_OPTIMIZER_H

#include "core/context.h"
#include "net/network.h"

#include <convae/trainer.h>

struct optimizer {
    convae_network *network;
    convae_optimizer kind;
    double momentum, weight_decay;

    float *means, *squares; /* As in struct update_arrays. */
    const float *scales;    /* The same. Not owned. */
    uint64_t *ages;         /* The updates that each array has had. A frozen one falls behind. */
};

/* `options` must have their defaults filled in. Release the optimiser even if this fails. */
convae_status optimizer_init(struct optimizer *optimizer, convae_network *network,
                             const convae_train_options *options);
void optimizer_release(struct optimizer *optimizer);

/* An update is cut into so many parts, for the threads. */
size_t optimizer_parts(const struct optimizer *optimizer, const struct computation *computation);

/* The places that one part has in an array, or none if that is not being trained. */
struct range optimizer_part(const convae_network *network, size_t array, size_t parts, size_t part);

void optimizer_update(struct optimizer *optimizer, const struct computation *computation,
                      const float *gradients, double rate);

#endif
