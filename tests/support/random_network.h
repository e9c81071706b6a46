/* Random descriptions, for property tests. */
#ifndef CONVAE_TESTS_RANDOM_NETWORK_H
#define CONVAE_TESTS_RANDOM_NETWORK_H

#include "core/random.h"

struct description {
    char text[2048];
};

/* A small network of odd shapes, from every kind of layer that draws no random numbers. */
struct description random_description(struct random *random);

#endif
