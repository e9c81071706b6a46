/* What the defaults need to know of how the samples look. */
#ifndef CONVAE_TRAIN_LOOK_H
#define CONVAE_TRAIN_LOOK_H

#include "net/network.h"
#include "train/ranks.h"

enum look {
    LOOK_FEATURES, /* Vectors, signals, or a grid whose neighbours are unrelated. */
    LOOK_STROKES,  /* Two tones, as in writing and drawings. */
    LOOK_SHADED,   /* Any other picture, such as a photograph. */
};

/* Judges by a few hundred samples, spread through the data, as the network would see them. */
convae_status look_of_data(struct ranks *ranks, const convae_network *network,
                           const convae_dataset *data, enum look *look);

#endif
