/* What training an inspector shares with using one. */
#ifndef CONVAE_TASKS_INSPECTOR_H
#define CONVAE_TASKS_INSPECTOR_H

#include "data/handle.h"
#include "tasks/picture.h"

#include <convae/inspector.h>

#define INSPECTOR_JOB "inspector"

enum {
    INSPECTOR_DEPTH = 3
};

struct inspector {
    const convae_network *network;
    double scale; /* Of an image's sides, at most 1. */
    double threshold;
};

convae_status inspector_open(struct inspector *inspector, const convae_network *network);

/* An image_converter, whose state is an inspector: shrinks an image, and evens out its exposure. */
convae_status inspector_prepare(const convae_context *context, const void *state,
                                struct sample image, struct sample *prepared);

/* Gives a sample's score, and unless `heat` is NULL, a plane of floats for memory_free. */
convae_status inspector_score(const struct inspector *inspector, const convae_dataset *data,
                              size_t sample, double *score, struct sample *heat);

/* Paints a sample under its heat, at the size of `shape`. */
convae_status inspector_paint(const struct inspector *inspector, const convae_dataset *data,
                              size_t sample, convae_shape shape, double *score,
                              struct picture *picture);

typedef bool sample_test(const convae_dataset *data, size_t sample);

/* Tells good samples by their classes and subfolders, or failing that by the data's own folder. */
sample_test *choose_test_of_good(const convae_dataset *data);

#endif
