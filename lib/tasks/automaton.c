/* Building the automata for texts and for lengths. */
#include "tasks/automaton.h"

#include "core/sizes.h"

struct automaton automaton_begin(struct automaton_size size, bool merges, struct move *moves)
{
    return (struct automaton){merges, FINAL_CELL + 1, moves, moves + size.steps, 0, 0};
}

static void add_step(struct automaton *automaton, size_t from, size_t to, size_t symbol)
{
    automaton->steps[automaton->step_count++] =
        (struct move){(uint32_t)from, (uint32_t)to, (uint32_t)symbol};
}

static void add_link(struct automaton *automaton, size_t from, size_t to)
{
    automaton->links[automaton->link_count++] = (struct move){(uint32_t)from, (uint32_t)to, BLANK};
}

/* A character may go on over the next piece, or give way to blanks. */
static void add_ending(struct automaton *automaton, size_t holding, size_t past, size_t symbol)
{
    if (automaton->merges)
        add_step(automaton, holding, holding, symbol);
    add_step(automaton, holding, past, BLANK);
}

struct automaton_size texts_size(size_t characters, size_t texts)
{
    return (struct automaton_size){2 * characters + 2, 5 * characters + 1, 2 * texts};
}

struct prefix automaton_add_root(struct automaton *automaton)
{
    add_step(automaton, START_CELL, START_CELL, BLANK);
    return (struct prefix){BLANK, START_CELL, START_CELL};
}

struct prefix automaton_extend(struct automaton *automaton, struct prefix prefix, uint32_t symbol)
{
    const struct prefix next = {symbol, (uint32_t)automaton->cells, (uint32_t)automaton->cells + 1};
    automaton->cells += 2;
    add_step(automaton, prefix.past, next.holding, symbol);
    /* Where neighbours merge, only a blank can part a character from its double. */
    if (prefix.symbol != BLANK && (prefix.symbol != symbol || !automaton->merges))
        add_step(automaton, prefix.holding, next.holding, symbol);
    add_ending(automaton, next.holding, next.past, symbol);
    add_step(automaton, next.past, next.past, BLANK);
    return next;
}

void automaton_accept(struct automaton *automaton, struct prefix prefix)
{
    add_link(automaton, prefix.past, FINAL_CELL);
    if (prefix.symbol != BLANK)
        add_link(automaton, prefix.holding, FINAL_CELL);
}

/*
 * The cells for one count of characters, in three rows that are indexed by symbol. A symbol may
 * follow any other. Rather than a step for each pair, links gather the symbols up to each one, and
 * those from each one on. Holding the blank is being past the last character.
 */
struct level {
    size_t holding, up_to, from_on;
};

static struct level level_at(size_t symbols, size_t count)
{
    const size_t first = FINAL_CELL + 1 + 3 * symbols * count;
    return (struct level){first, first + symbols, first + 2 * symbols};
}

static void add_level(struct automaton *automaton, size_t symbols, struct level level)
{
    add_step(automaton, level.holding + BLANK, level.holding + BLANK, BLANK);
    add_link(automaton, level.holding + BLANK, level.up_to + BLANK);
    for (size_t symbol = 1; symbol < symbols; symbol++) {
        add_ending(automaton, level.holding + symbol, level.holding + BLANK, symbol);
        add_link(automaton, level.up_to + symbol - 1, level.up_to + symbol);
        add_link(automaton, level.holding + symbol, level.up_to + symbol);
    }
    for (size_t symbol = symbols - 1; symbol > 1; symbol--) {
        add_link(automaton, level.holding + symbol, level.from_on + symbol);
        add_link(automaton, level.from_on + symbol, level.from_on + symbol - 1);
    }
}

static void join_levels(struct automaton *automaton, size_t symbols, struct level from,
                        struct level to)
{
    for (size_t symbol = 1; symbol < symbols; symbol++) {
        add_step(automaton, from.up_to + symbol - automaton->merges, to.holding + symbol, symbol);
        if (symbol + 1 < symbols)
            add_step(automaton, from.from_on + symbol + 1, to.holding + symbol, symbol);
    }
}

struct automaton_size lengths_size(size_t symbols, size_t shortest, size_t longest)
{
    const size_t each = symbols * (size_max(shortest, longest) + 1);
    return (struct automaton_size){3 * each + 2, 4 * each, 4 * each + 1};
}

void automaton_accept_lengths(struct automaton *automaton, size_t symbols, size_t shortest,
                              size_t longest)
{
    const size_t last = size_max(shortest, longest);
    automaton->cells = level_at(symbols, last + 1).holding;
    add_link(automaton, START_CELL, level_at(symbols, 0).holding + BLANK);
    for (size_t count = 0; count <= last; count++) {
        const struct level level = level_at(symbols, count);
        add_level(automaton, symbols, level);
        if (count >= shortest)
            add_link(automaton, level.up_to + symbols - 1, FINAL_CELL);
        /* With no bound, the last level leads to itself. */
        if (count < last || longest == 0)
            join_levels(automaton, symbols, level, level_at(symbols, size_min(count + 1, last)));
    }
}

struct automaton_size all_paths_size(size_t symbols)
{
    return (struct automaton_size){2, symbols, 1};
}

void automaton_accept_all_paths(struct automaton *automaton, size_t symbols)
{
    for (size_t symbol = 0; symbol < symbols; symbol++)
        add_step(automaton, START_CELL, START_CELL, symbol);
    add_link(automaton, START_CELL, FINAL_CELL);
}
