/* Holding a described network to the reference, through the public API alone. */
#ifndef CONVAE_TESTS_AGREEMENT_H
#define CONVAE_TESTS_AGREEMENT_H

#include <convae/trainer.h>

struct trial {
    const char *description; /* Tidy, and with no layer that draws random numbers. */
    int samples;
    convae_loss loss;
    const char *frozen; /* The name of a layer, or NULL. */
};

/*
 * Compares every layer's outputs, the loss and the running statistics with the reference, and all
 * gradients with its finite differences, under each instruction set and convolution setting.
 */
void assert_agrees_with_reference(struct trial trial, uint64_t seed);

#endif
