/* Synthetic defects, for an inspector to learn to remove. */
#ifndef CONVAE_TASKS_BLEMISH_H
#define CONVAE_TASKS_BLEMISH_H

#include "tasks/restorer.h"

/* A damage's `spoil`: spots and scratches that darken, lighten, cover or displace. */
void add_blemishes(const struct damage *damage, const struct kernels *kernels,
                   struct random *random, convae_shape shape, const float *clean, float *spoiled);

#endif
