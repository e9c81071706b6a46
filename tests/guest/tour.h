/* A short tour of the library, as a host would use it, whose results come to one number. */
#ifndef CONVAE_TESTS_TOUR_H
#define CONVAE_TESTS_TOUR_H

#include "support/sandbox.h"

/* Wide enough that its products go to OpenBLAS, and with numbers that have a decimal point. */
#define TOUR_NETWORK                                                                               \
    "input 1x8x8; conv 40 3; leaky 0.125; conv 40 3; batchnorm; relu; maxpool 2; dropout 0.25;"    \
    "dense 2; softmax"

/* Runs each test in a sandbox that holds the tour's data: the folder `images`, and `rows.csv`. */
void use_tour(TCase *tests);

/* Settings for a context in which every convolution is a matrix product. */
convae_context_options tour_options(uint32_t threads);
convae_context *tour_context(uint32_t threads);

/*
 * Reads the data, pre-trains, trains, saves, loads and predicts. Gives a checksum of the files that
 * it wrote, whose names are this thread's own.
 */
uint32_t tour(convae_context *context);

/* A checksum of the network's outputs for a batch that is always the same. */
convae_status predict_sum(convae_context *context, const convae_network *network, uint32_t *sum);

/* Runs `task` on so many threads at once, with that much stack, and passes each its own item. */
void on_threads(size_t threads, size_t stack_bytes, void *(*task)(void *), void *items,
                size_t item_bytes);

#endif
