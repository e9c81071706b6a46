/* An automaton accepts the paths of a graph that spell certain texts, each path in one way. */
#ifndef CONVAE_TASKS_AUTOMATON_H
#define CONVAE_TASKS_AUTOMATON_H

#include "tasks/alphabet.h"

enum {
    START_CELL = 0,
    FINAL_CELL = 1,
};

struct move {
    uint32_t from, to; /* Cells. */
    uint32_t symbol;
};

struct automaton {
    bool merges; /* Neighbouring pieces with the same symbol are one character. */
    size_t cells;
    struct move *steps; /* Each crosses one piece of the graph. */
    struct move *links; /* These cross none. A link comes after those that lead to it. */
    size_t step_count, link_count;
};

/* The most that an automaton will hold. */
struct automaton_size {
    size_t cells, steps, links;
};

/* Begins one that accepts nothing, in `moves`, which has room for the size's steps and links. */
struct automaton automaton_begin(struct automaton_size size, bool merges, struct move *moves);

/* Where some text has been read. */
struct prefix {
    uint32_t symbol;        /* Its last. */
    uint32_t holding, past; /* The cells for being still on that character, and beyond it. */
};

/* Texts that begin alike may share their prefixes. */
struct automaton_size texts_size(size_t characters, size_t texts);
struct prefix automaton_add_root(struct automaton *automaton);
struct prefix automaton_extend(struct automaton *automaton, struct prefix prefix, uint32_t symbol);
void automaton_accept(struct automaton *automaton, struct prefix prefix);

/* Accepts any text of `shortest` to `longest` characters. A `longest` of 0 sets no bound. */
struct automaton_size lengths_size(size_t symbols, size_t shortest, size_t longest);
void automaton_accept_lengths(struct automaton *automaton, size_t symbols, size_t shortest,
                              size_t longest);

/* Accepts every path, in the fewest moves, but cannot tell what it spells. */
struct automaton_size all_paths_size(size_t symbols);
void automaton_accept_all_paths(struct automaton *automaton, size_t symbols);

/* Whether a step reads a new character. */
static inline bool step_spells(struct move step)
{
    return step.symbol != BLANK && step.from != step.to;
}

#endif
