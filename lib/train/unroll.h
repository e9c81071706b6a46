/* Keeping the decoders of a stack, for when it is unrolled or trained further. */
#ifndef CONVAE_TRAIN_UNROLL_H
#define CONVAE_TRAIN_UNROLL_H

#include "train/autoencoder.h"

/* The floats of a stage's `decoder`. */
size_t unroll_decoder_floats(const convae_network *network, const struct stage *stage);

/* Writes the stage's `decoder`, to suit its rescaled codes. A failure writes nothing. */
convae_status unroll_keep_decoder(const struct autoencoder *autoencoder,
                                  const convae_stack_options *options, const struct stage *stage);

/* Puts a new auto-encoder where the last one of its stage stopped. */
void unroll_resume(const struct autoencoder *autoencoder, const convae_stack_options *options);

#endif
