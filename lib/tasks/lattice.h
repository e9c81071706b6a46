/* Viterbi and the forward algorithm, on a graph of readings composed with an automaton. */
#ifndef CONVAE_TASKS_LATTICE_H
#define CONVAE_TASKS_LATTICE_H

#include "tasks/automaton.h"

/* The most entries of a table, which has one for each cut and cell. */
constexpr size_t TABLE_LIMIT = (size_t)1 << 26;

/* A convae_graph that has been checked. */
struct lattice {
    size_t pieces, cuts, symbols;
    const float *scores;
    const uint32_t *ends; /* Two cuts for each piece, or NULL for a sliding window's positions. */
};

static inline struct lattice lattice_of_positions(size_t positions, size_t symbols,
                                                  const float *scores)
{
    return (struct lattice){positions, positions + 1, symbols, scores, nullptr};
}

/* Refuses a table past the limit. */
convae_status lattice_check_table(size_t cuts, size_t cells);

/* The logarithm of the summed likelihoods of the accepted paths; -INFINITY if there is none. */
double lattice_forward(const struct lattice *lattice, const struct automaton *automaton,
                       double *table);

/* Writes what the best accepted path spells, at most a symbol per cut. False if there is none. */
bool lattice_viterbi(const struct lattice *lattice, const struct automaton *automaton,
                     double *table, uint32_t *symbols, size_t *length);

struct spelling {
    const uint32_t *symbols;
    size_t length;
};

/* The scratch for the two functions below, which must be aligned for doubles. */
size_t lattice_scratch_bytes(size_t cuts, size_t symbols, size_t length);

/* As lattice_forward, for the paths that spell one text. */
double lattice_score_text(const struct lattice *lattice, struct spelling text, void *scratch);

/*
 * As convae_graph_loss, but INFINITY if no path spells the text. Otherwise, unless `gradients` is
 * NULL, `weight` times the derivatives are added to it.
 */
double lattice_loss(const struct lattice *lattice, struct spelling text, void *scratch,
                    float weight, float *gradients);

#endif
