/*
 * A ledger is the content of a checkpoint: named arrays in a safetensors file. Whoever has state
 * lists it in one function, a keeper, which serves to save it and to restore it.
 */
#ifndef CONVAE_TRAIN_LEDGER_H
#define CONVAE_TRAIN_LEDGER_H

#include "net/network.h"

struct ledger;

/* A keeper runs twice: first to measure or to check, so that a failure changes nothing. */
struct keeper {
    void (*keep)(struct ledger *ledger, void *state);
    void *state;
};

convae_status ledger_write(const convae_context *context, const char *path, struct keeper keeper);

/* The keeper may take any part of the first `most` bytes. Longer data has its checksum ignored. */
convae_status ledger_read(const convae_context *context, const char *path, size_t most,
                          struct keeper keeper);

/* True while the calls below change what they are given. */
bool ledger_restores(const struct ledger *ledger);

/* Gives `*floats` room for `count` of them, if it is NULL and about to be restored. */
void ledger_provide(struct ledger *ledger, float **floats, size_t count);

/* Later names are within this section. */
[[gnu::format(printf, 2, 3)]]
void ledger_enter(struct ledger *ledger, const char *format, ...);

/* These return the stored value while restoring, and otherwise the given one. */
uint64_t ledger_count(struct ledger *ledger, const char *name, uint64_t value, uint64_t most);
double ledger_real(struct ledger *ledger, const char *name, double value);

void ledger_counts(struct ledger *ledger, const char *name, uint64_t *values, size_t count,
                   uint64_t most);

/* Each is below `bound`, and at least 0 or, for labels, -1. */
void ledger_indices(struct ledger *ledger, const char *name, uint32_t *values, size_t count,
                    size_t bound);
void ledger_labels(struct ledger *ledger, const char *name, int32_t *values, size_t count,
                   size_t bound);

/* Floats must be finite. */
void ledger_floats(struct ledger *ledger, const char *name, float *values, size_t count);

/* Floats that are laid out as the network's values. They are stored in a model file's order. */
void ledger_arrays(struct ledger *ledger, const char *name, const convae_network *network,
                   float *flat);

/* Its weights and preprocessing. */
void ledger_network(struct ledger *ledger, convae_network *network);

#endif
