/* A plan says how to run a network on batches of one size. Running it allocates nothing. */
#ifndef CONVAE_NET_PLAN_H
#define CONVAE_NET_PLAN_H

#include "core/context.h"
#include "net/network.h"

enum plan_mode {
    PLAN_PREDICT,
    PLAN_TRAIN,       /* plan_run goes forward and backward, a few samples at a time. */
    PLAN_TRAIN_APART, /* plan_run goes forward only, and plan_run_backward follows. */
    PLAN_CURVE, /* As PLAN_TRAIN, but second derivatives go backward: see layer_kind's `curve`. */
};

struct plan_request {
    enum plan_mode mode;
    size_t samples;
    int last_layer;      /* Whose output `judge` gets. */
    int target_layer;    /* Whose output it gets as the target: LAYER_INPUT, or LAYER_NONE. */
    size_t hook_scratch; /* The floats of scratch that the hooks need. */
};

/* Some consecutive samples of the batch. */
struct slice {
    size_t first, count;
    const struct kernels *kernels;
    float *scratch;
};

/* How a batch enters and leaves. Hooks run on any worker, many at once, on channels-last floats. */
struct plan_hooks {
    /* Writes the preprocessed inputs. */
    void (*load)(void *state, const struct slice *slice, float *inputs);
    void *load_state;

    /* Reads the outputs and, unless `gradients` is NULL, writes the loss's derivative by each. */
    void (*judge)(void *state, const struct slice *slice, const float *outputs,
                  const float *targets, float *gradients);
    void *judge_state;
};

struct plan;

/* A training plan holds for the layers that are frozen now: see network->freeze_revision. */
convae_status plan_new(const convae_network *network, const struct plan_request *request,
                       struct plan **plan);
void plan_free(struct plan *plan);

/*
 * Runs one batch. In training, `seed` drives noise and dropout, running statistics move, and the
 * backward pass overwrites the part of the flat `gradients` of every array that is being trained.
 */
void plan_run(struct plan *plan, const struct computation *computation,
              const struct plan_hooks *hooks, uint64_t seed, float *gradients);

/* Until it is given NULL, each sample draws the noise of its place here in a larger batch. */
void plan_set_places(struct plan *plan, const uint32_t *places);

/*
 * Gives the context's `profile` callback, if any, the steps run since the last report, and then the
 * update if it took any time. Call it outside the computation.
 */
void plan_report(struct plan *plan, double update_seconds);

/* Follows plan_run under PLAN_TRAIN_APART, once. `judge` is called again, for the gradients. */
void plan_run_backward(struct plan *plan, const struct computation *computation,
                       const struct plan_hooks *hooks, float *gradients);

#endif
