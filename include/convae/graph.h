/*
 * A graph of readings holds every way to read one image: each path through it spells a text, and
 * scores the sum of its steps. base.h has the rules of all calls.
 */
#ifndef CONVAE_GRAPH_H
#define CONVAE_GRAPH_H

#include <convae/context.h>

CONVAE_BEGIN_DECLS

typedef struct convae_readings convae_readings;

/* Plain data in the caller's memory. Paths lead through pieces of the image, from left to right. */
typedef struct convae_graph {
    uint32_t size;
    uint32_t pieces;
    const char *alphabet; /* Its characters in UTF-8, each once. */

    /*
     * For each piece, one score for holding no character, then one for each character. They add as
     * logarithms of likelihoods do, need no normalising, and -INFINITY rules a step out.
     */
    const float *scores;

    /*
     * For each piece, the numbers of the cuts where it begins and ends, in the order of their
     * beginnings. Paths go from cut 0 to the highest. With NULL, the pieces are the positions of a
     * sliding window, and neighbours with the same character see one and the same.
     */
    const uint32_t *cuts;
} convae_graph;

/* Which texts may be read: a range of lengths, or a list. All zero allows any. */
typedef struct convae_grammar {
    uint32_t size;
    uint32_t shortest, longest; /* In characters. */
    uint32_t allowed_count;
    const char *const *allowed; /* UTF-8 texts. */
    const char *allowed_file;   /* Or a file of them, one to a line. */
} convae_grammar;

/* Finds the best path that `grammar`, which may be NULL, allows. The result is one reading. */
CONVAE_API convae_status convae_graph_read(convae_context *context, const convae_graph *graph,
                                           const convae_grammar *grammar,
                                           convae_readings **readings);

/*
 * Minus the logarithm of the share that the paths which spell `text` have among all. Unless it is
 * NULL, `gradients` gets the loss's derivative by each score. Fails if no path spells the text.
 */
CONVAE_API convae_status convae_graph_loss(convae_context *context, const convae_graph *graph,
                                           const char *text, double *loss, float *gradients);

/*
 * A text lives as long as the readings. Its confidence is the share of the paths that spell it
 * among those that the grammar allows. With no such path, the text is empty and the confidence 0.
 * Past the last reading come NULL and NaN.
 */
CONVAE_API const char *convae_readings_text(const convae_readings *readings, size_t index);
CONVAE_API double convae_readings_confidence(const convae_readings *readings, size_t index);
CONVAE_API void convae_readings_free(convae_readings *readings);

CONVAE_END_DECLS

#endif
