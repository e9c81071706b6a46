/* The losses, as the `judge` hook of a plan. */
#ifndef CONVAE_TRAIN_LOSS_H
#define CONVAE_TRAIN_LOSS_H

#include "data/feed.h"
#include "train/objective.h"

/* How one sample fared. Workers write these apart, and the caller sums them in order. */
struct verdict {
    double loss;
    /* A classifier's answer, and how far it is ahead of the next. Training leaves both at 0. */
    int32_t answer;
    float gap;
};

/* The state of loss_judge. */
struct judge {
    const struct objective *objective;
    size_t samples; /* The loss is the mean over these. */
    struct verdict *verdicts;

    /* Where labels or targets come from: a feed, or else the caller's arrays. */
    const struct feed *feed;
    const int32_t *labels;
    const float *targets;

    size_t samples_elsewhere; /* On other ranks. Gradients are a mean over those too. */
};

/* The plan that `judge` needs. */
struct plan_request loss_request(const struct judge *judge, enum plan_mode mode);

void loss_judge(void *state, const struct slice *slice, const float *outputs, const float *targets,
                float *gradients);

/* Of the verdicts of a struct judge. */
double loss_total(const void *state);
double loss_mean(const struct judge *judge);

#endif
