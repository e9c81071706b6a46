/* A checkpoint ties a ledger to the one run that may resume from it, and says when to write it. */
#ifndef CONVAE_TRAIN_CHECKPOINT_H
#define CONVAE_TRAIN_CHECKPOINT_H

#include "train/ledger.h"
#include "train/ranks.h"

/* What a call was given, which decides all of its steps. */
struct origin {
    const char *kind;                    /* Of work, such as "fit" or a job's name. */
    uint32_t design;                     /* A digest of the options that only this kind has. */
    const convae_train_options *options; /* As options_read gives them. */
    const convae_dataset *data;
    const convae_network *network; /* NULL if the call makes one. */
};

enum mark {
    MARK_KIND,
    MARK_OPTIONS,
    MARK_DATA,
    MARK_LAYERS,
    MARK_FIRST_WEIGHTS,
    MARK_LATEST_WEIGHTS,
    MARKS,
};

/* It holds nothing that needs freeing. A zeroed one never resumes or saves. */
struct checkpoint {
    const convae_context *context;
    const char *path;
    uint64_t marks[MARKS];
    bool resumes, saves;
    struct keeper outer; /* Optional: what to save from around the routine. */

    double interval;   /* In seconds, or 0 for the default. */
    double start, due; /* By clock_seconds. */
};

/* Refuses a path that cannot be written, and a file there that is not of this very run. */
convae_status checkpoint_open(struct checkpoint *checkpoint, struct ranks *ranks,
                              const struct origin *origin);

/* Does nothing unless the run resumes. */
convae_status checkpoint_restore(const struct checkpoint *checkpoint, struct keeper keeper);

bool checkpoint_is_due(const struct checkpoint *checkpoint);

/* `network` is the one in training. */
convae_status checkpoint_save(struct checkpoint *checkpoint, const convae_network *network,
                              struct keeper keeper);

#endif
