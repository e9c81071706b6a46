/* Running a network on any number of samples, from any number of threads. */
#ifndef CONVAE_NET_PREDICT_H
#define CONVAE_NET_PREDICT_H

#include "net/plan.h"

/*
 * Runs request->samples samples under PLAN_PREDICT, in batches of a size that suits the network,
 * on plans that it keeps for next time. Slices count from the first of all the samples.
 */
convae_status network_run(const convae_network *network, const struct plan_request *request,
                          const struct plan_hooks *hooks);

/* Where inputs come from: a `load` hook, with what it needs. */
struct sample_source {
    size_t samples;
    void (*load)(void *state, const struct slice *slice, float *inputs);
    void *state;
    size_t scratch;
};

/* Where a classifier's answers go. Confidences and gaps may be NULL. */
struct answers {
    int32_t *classes;
    float *confidences, *gaps;
};

/* The work of convae_network_predict and convae_network_classify. */
convae_status network_predict(const convae_network *network, const struct sample_source *source,
                              const char *layer, convae_tensor *outputs);
convae_status network_classify(const convae_network *network, const struct sample_source *source,
                               struct answers answers);

/* The class that one sample's outputs, or its logits, speak for. */
int32_t network_best_class(const convae_network *network, const float *outputs);

/* How far a classifier's best output is from its second best, given `layer`'s: the last, or the
 * logits. */
float network_gap(const convae_network *network, int layer, const float *outputs, int32_t best);

/* The probability that one sample's outputs give a class. */
float network_probability(const convae_network *network, const float *outputs, size_t chosen);

#endif
