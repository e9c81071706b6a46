/* Random numbers. */
#include "core/random.h"

uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

uint64_t random_derive(uint64_t seed, uint64_t index)
{
    struct random random = {seed};
    random.state = random_bits(&random) + index;
    return random_bits(&random);
}

/* With 64 bits to draw from, the remainder's bias is far too small to see. */
size_t random_below(struct random *random, size_t bound)
{
    return (size_t)(random_bits(random) % bound);
}

float random_between(struct random *random, float low, float high)
{
    return low + (high - low) * ((float)(random_bits(random) >> 40) * 0x1p-24F);
}

void random_shuffle(struct random *random, uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        const size_t drawn = random_below(random, left);
        const uint32_t item = items[drawn];
        items[drawn] = items[left - 1];
        items[left - 1] = item;
    }
}
