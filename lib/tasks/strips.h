/* A reader's batches: strings of any width lie end to end in strips of one, so no work is padding.
 */
#ifndef CONVAE_TASKS_STRIPS_H
#define CONVAE_TASKS_STRIPS_H

#include "net/plan.h"
#include "tasks/lattice.h"
#include "tasks/reader.h"
#include "train/ledger.h"

enum {
    TEXT_LENGTH_LIMIT = 1024
};

/* The strings to train on. */
struct examples {
    size_t count;
    struct line *lines;
    struct spelling *texts;
    uint32_t *characters; /* What the texts point into. */
    size_t symbols;
    size_t longest; /* Text. */
    size_t gap;     /* Columns between strings. */
};

/* Every sample must have a text. Free the examples even if this fails. */
convae_status examples_load(const convae_dataset *data, const struct reader_settings *settings,
                            struct examples *examples);
void examples_free(const convae_context *context, const struct examples *examples);

struct placement {
    size_t example;
    size_t first, columns; /* In its strip. */
    uint64_t seed;
    double loss;
};

struct strips {
    const struct examples *examples;
    convae_augment augment;
    size_t count, rows, columns;
    double strings; /* In a batch, roughly. */

    struct random random;
    uint32_t *order;
    size_t next; /* In `order`. */

    /* The batch in hand: strip `i` holds the placements from starts[i] up to starts[i + 1]. */
    struct placement *placements;
    size_t *starts;
};

/* Sizes the strips for about `batch` strings. Free them even if this fails. */
convae_status strips_init(struct strips *strips, const convae_context *context,
                          const struct examples *examples, const convae_train_options *options,
                          size_t batch);
void strips_free(const convae_context *context, const struct strips *strips);

void strips_keep(struct ledger *ledger, struct strips *strips);

/* Lays out the next batch, and returns how many strings it has. */
size_t strips_deal(struct strips *strips);

/* The hooks that load that batch and judge it, and the floats of scratch that they need. */
struct plan_hooks strips_hooks(struct strips *strips);
size_t strips_scratch(const struct strips *strips);

/* The sum of the strings' losses, once the batch has run. */
double strips_loss(const struct strips *strips);

#endif
