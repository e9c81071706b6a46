/* Choosing a random network's preprocessing from the data that it first meets. */
#ifndef CONVAE_TRAIN_PREPROCESSING_H
#define CONVAE_TRAIN_PREPROCESSING_H

#include "net/network.h"
#include "train/ranks.h"

/*
 * Writes scales and offsets unless network->preprocessing_is_set, which it leaves to the first
 * update. preprocessing_settle must follow.
 */
convae_status preprocessing_propose(struct ranks *ranks, convae_network *network,
                                    const convae_dataset *data);

/* Takes a proposal back if no update has come of it. */
void preprocessing_settle(convae_network *network);

#endif
