/* Random numbers: SplitMix64 (Steele, Lea and Flood 2014), whose whole state is a counter. */
#ifndef CONVAE_CORE_RANDOM_H
#define CONVAE_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* An unrelated seed for each `index`, so that what a sample draws does not depend on threads. */
uint64_t random_derive(uint64_t seed, uint64_t index);

uint64_t random_bits(struct random *random);
size_t random_below(struct random *random, size_t bound);
float random_between(struct random *random, float low, float high);
void random_shuffle(struct random *random, uint32_t *items, size_t count);

#endif
