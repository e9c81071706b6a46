/* Turning graphs into readings, under one alphabet and grammar. */
#ifndef CONVAE_TASKS_DECIPHER_H
#define CONVAE_TASKS_DECIPHER_H

#include "tasks/lattice.h"

#include <convae/graph.h>

struct reading {
    char *text;
    double confidence;
    double loss; /* Against the true text. As text_loss gives it, or NaN if there is none. */
};

struct convae_readings {
    convae_context *context;
    size_t count;
    struct reading items[];
};

struct decipherer {
    const convae_context *context;
    struct alphabet alphabet;
    struct automaton grammar;
    convae_readings *readings;
};

/* Makes room for `count` readings. Close the decipherer even if this fails. */
convae_status decipherer_open(struct decipherer *decipherer, convae_context *context,
                              const char *alphabet, bool merges, const convae_grammar *grammar,
                              size_t count);

/* Passes `status` on, and if all went well, hands over the readings. */
convae_status decipherer_close(const struct decipherer *decipherer, convae_status status,
                               convae_readings **readings);

/* Fills one of the readings. `truth` may be NULL. */
convae_status decipher(const struct decipherer *decipherer, const struct lattice *lattice,
                       const char *truth, size_t index);

/* As lattice_loss, for valid text. NaN if the alphabet lacks one of its characters. */
convae_status text_loss(const convae_context *context, const struct alphabet *alphabet,
                        const struct lattice *lattice, const char *text, double *loss,
                        float *gradients);

#endif
