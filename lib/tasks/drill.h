/* A drill trains a job's network on batches that the job makes and judges itself. */
#ifndef CONVAE_TASKS_DRILL_H
#define CONVAE_TASKS_DRILL_H

#include "train/routine.h"

/* The options of one call, whichever network then trains under them. */
struct terms {
    convae_train_options options; /* As options_read gives them. Muon is the default. */
    bool holds_rate;              /* The schedule is the default: a rise, a hold and a fall. */
    bool has_own_decay;           /* The caller chose the weight decay. */
    double start;                 /* By clock_seconds. */
    uint32_t maps;                /* Of a new network, which minutes may have chosen, or 0. */
    struct checkpoint checkpoint;
};

/* Refuses a loss, distortions and sdlm, which no job takes. `job` names it: "a reader". */
convae_status terms_read(struct terms *terms, const convae_train_options *given, const char *job);

/* Opens the checkpoint. `design` is the job's own options, and `network` NULL if it makes one. */
convae_status terms_open(struct terms *terms, const char *job, const double *design, size_t count,
                         const convae_dataset *data, const convae_network *network);

/* If the run resumes, replaces `maps` with those that it had. */
convae_status terms_recall_maps(const struct terms *terms, uint32_t *maps);

/* When the minutes run out, by clock_seconds. */
double terms_deadline(const struct terms *terms);

/* What the job brings. The hooks' slices count from the first sample of the batch. */
struct exercise {
    size_t samples; /* In the network's batch. */
    int last_layer;
    size_t scratch;
    struct plan_hooks hooks;

    void *state;
    /* Makes the next batch, and tells how many examples it has. It may run other networks. */
    convae_status (*deal)(void *state, uint64_t seed, size_t *examples);
    double (*loss_sum)(const void *state);
    /* NULL without held-out samples. */
    convae_status (*validate)(void *state, convae_evaluation *evaluation);
    /* NULL if a batch depends on its seed alone. */
    void (*keep)(struct ledger *ledger, void *state);

    uint64_t epoch_steps;
    uint64_t usual_steps; /* If the caller gave no length. Under minutes, a first guess. */
    uint64_t easing_step; /* From which the rate sinks, by the root of the step. 0 for never. */
    double muon_rate;
};

/* Trains for as long as the terms say. Minutes under the caller's schedule take `usual_steps`. */
convae_status drill_run(convae_network *network, const struct terms *terms,
                        const struct exercise *exercise);

/* Takes steps at a rate of zero for `seconds`, and gives their mean time. Give it a copy. */
convae_status drill_time(convae_network *network, const struct terms *terms,
                         const struct exercise *exercise, double seconds, double *step_seconds);

/* Stores a job's new network if it was trained or cancelled, and otherwise frees it. */
convae_status drill_hand_over(convae_status status, convae_network *made, convae_network **network);

#endif
