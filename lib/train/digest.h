/*
 * Digests tell whether ranks, or a checkpoint and a call, mean the same run. Checkpoints hold them,
 * so they depend on no struct's or array's layout in memory. Those that take a digest continue it.
 */
#ifndef CONVAE_TRAIN_DIGEST_H
#define CONVAE_TRAIN_DIGEST_H

#include "net/network.h"

#include <convae/trainer.h>

uint32_t digest_bytes(uint32_t digest, const void *bytes, size_t length);
uint32_t digest_texts(uint32_t digest, const char *const *texts, size_t count);

/* Of all that decides the weights, in options that options_read has passed. */
uint32_t digest_options(const convae_train_options *options);

/* Of the description, and of which layers are frozen. */
uint32_t digest_layers(const convae_network *network);

/* Of the preprocessing and the names of the classes. */
uint32_t digest_inputs_and_classes(const convae_network *network);

/* Of the weights and the preprocessing. */
convae_status digest_weights(const convae_network *network, uint32_t *digest);

/* Of every sample, target, label and text, and of the names of the classes. */
uint32_t digest_data(const convae_dataset *data);

#endif
