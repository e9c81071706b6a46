/* A guise is a way of distorting images that leaves their class, from light to heavy. */
#ifndef CONVAE_TASKS_GUISE_H
#define CONVAE_TASKS_GUISE_H

#include "data/feed.h"
#include "train/look.h"

struct guise {
    struct distortion movement;
    float bend;  /* The most that the knots of an elastic grid move, as a share of the side. */
    float light; /* The most that brightness, contrast and saturation change. */
    float plain; /* The share of images that only shift, and so stay as sharp as real ones. */
    float blank; /* The longest side of a blanked square, as a share of the image's. */
};

/* `strength` goes from 0, a slight shift, to 1. */
struct guise guise_for(enum look look, bool mirrors, float strength);

size_t guise_scratch(const struct feed *feed);

/* Writes the preprocessed input for `place` of a feed's batch. The feed's distortion is ignored. */
void guise_load(const struct guise *guise, const struct feed *feed, const struct slice *slice,
                size_t place, float *input);

#endif
