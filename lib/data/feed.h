/* A feed turns stored samples into a network's inputs: it picks, fits, distorts and preprocesses.
 */
#ifndef CONVAE_DATA_FEED_H
#define CONVAE_DATA_FEED_H

#include "net/plan.h"

#include <convae/dataset.h>

/* The bounds of random distortions, each drawn evenly between minus and plus. All zero is none. */
struct distortion {
    float shift;    /* As a share of the side. Alone, it moves by whole pixels. */
    float rotation; /* In radians. */
    float scale, squeeze, shear;
    bool splits_pixels; /* Even a shift alone moves by parts of a pixel. */
    bool mirrors;       /* Half of the images also have left and right exchanged. */
};

/* True if it does more than shift. */
static inline bool distortion_bends(const struct distortion *bounds)
{
    return bounds->rotation > 0 || bounds->scale > 0 || bounds->squeeze > 0 || bounds->shear > 0;
}

struct feed {
    const convae_dataset *dataset;
    const convae_network *network;

    /* The caller sets these before each batch. */
    const uint32_t
        *order; /* The data set's sample at each place of the batch; NULL for 0, 1, ... */
    struct distortion distortion;
    uint64_t seed;
};

/* Refuses data whose samples cannot be fitted to the network's input. */
convae_status feed_init(struct feed *feed, const convae_dataset *dataset,
                        const convae_network *network);

/* The floats of scratch that feed_load and feed_load_targets need. */
size_t feed_scratch(const struct feed *feed);

/* A plan's `load` hook, whose state is a feed. */
void feed_load(void *state, const struct slice *slice, float *inputs);

/* Refuses targets that do not fit the network's output. */
convae_status feed_check_targets(const struct feed *feed);

/*
 * Writes the channels-last target of the sample at `place` in the batch. Where the network's
 * output has its input's rows and columns, the target is distorted as the input was.
 */
void feed_load_target(const struct feed *feed, const struct slice *slice, size_t place,
                      float *target);

/* The label of the sample at `place` in the batch, or -1. */
int32_t feed_label(const struct feed *feed, size_t place);

#endif
