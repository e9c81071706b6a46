/* The inside of a trainer. */
#ifndef CONVAE_TRAIN_TRAINER_H
#define CONVAE_TRAIN_TRAINER_H

#include "train/ledger.h"
#include "train/loss.h"
#include "train/muon.h"
#include "train/optimizer.h"
#include "train/ranks.h"

struct kept_plan {
    struct plan_request request;
    struct plan *plan;
    struct verdict *verdicts;
};

struct convae_trainer {
    convae_network *network;
    convae_train_options options; /* As options_read gives them. */
    char *checkpoint;             /* The copy that they point to. */
    struct objective objective;
    struct optimizer optimizer;
    struct muon muon;  /* Zeroed under other optimisers. */
    float *curvatures; /* For sdlm, once estimated. The factors of the rates follow them. */
    uint64_t batches;  /* Run so far. Each draws its own noise and distortions. */

    struct ranks ranks;
    bool has_joined; /* The ranks have agreed on the run. */

    float *gradients; /* One more float follows them, in which ranks sum the loss. */
    bool has_gradients;
    double loss;         /* The one that they are of, or infinity if it is the caller's own. */
    double default_rate; /* For updates outside convae_trainer_fit. 0 until one needs it. */

    struct kept_plan plans[8]; /* The latest first. */
    uint64_t freeze_revision;

    /* After convae_trainer_forward: the network's revision that backward needs. */
    bool awaits_backward;
    uint64_t forward_revision;

    /* Batchnorm's running statistics before the latest batch, to undo one that diverges. */
    float *statistics;
};

/* As convae_trainer_new, from options that options_read has passed. */
convae_status trainer_new(convae_network *network, const convae_train_options *options,
                          convae_trainer **trainer);

/* Drops what no longer holds if a layer was frozen or thawed. */
void trainer_follow_freezing(convae_trainer *trainer);

/* Puts a plan for `request` in trainer->plans[0]. */
convae_status trainer_take_plan(convae_trainer *trainer, const struct plan_request *request);

/* What a seed is derived for, so that no two uses draw the same numbers. */
enum seed_use {
    SEED_NOISE,
    SEED_DISTORTION,
    SEED_SHUFFLE,
    SEED_HOLD_OUT,
};

/* A seed for the next batch. */
uint64_t trainer_seed(const convae_trainer *trainer, enum seed_use use);

/* Copies the running statistics into the trainer, or back. */
void trainer_copy_statistics(convae_trainer *trainer, bool back);

/* Runs trainer->plans[0] on the next batch. */
void trainer_run_plan(convae_trainer *trainer, const struct computation *computation,
                      const struct plan_hooks *hooks);

/* Moves the weights by the gradients. Returns the seconds that it took, if the context profiles. */
double trainer_update(convae_trainer *trainer, const struct computation *computation, double rate);

/* Keeps all that later steps depend on, the network included. */
void trainer_keep(struct ledger *ledger, convae_trainer *trainer);

/* Refuses ranks that mean different runs, and gives them all rank 0's weights. */
convae_status trainer_join_ranks(convae_trainer *trainer);

/* The second alone. Ranks whose CPUs round differently would otherwise end a little apart. */
convae_status trainer_follow_first_rank(convae_trainer *trainer);

static inline bool array_is_statistic(const convae_network *network, const struct array *array)
{
    return !array->trainable && network->layers[array->layer].kind->role == ROLE_BATCHNORM;
}

#endif
