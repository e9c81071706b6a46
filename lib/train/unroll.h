/* Keeping the decoders of a stack, for when it is unrolled. */
#ifndef CONVAE_TRAIN_UNROLL_H
#define CONVAE_TRAIN_UNROLL_H

#include "train/autoencoder.h"

/* Stores a trained auto-encoder's decoder in its stage, for codes that are now `factor` times as large. */
convae_status unroll_keep_decoder(const struct autoencoder *autoencoder, float factor,
                                  struct stage *stage);

#endif
