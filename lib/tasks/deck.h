/* A deck deals its cards in a random order, and is shuffled again when it runs out. */
#ifndef CONVAE_TASKS_DECK_H
#define CONVAE_TASKS_DECK_H

#include "core/random.h"
#include "train/ledger.h"

struct deck {
    uint32_t *cards;
    size_t count, next;
};

static inline uint32_t deck_deal(struct deck *deck, struct random *random)
{
    if (deck->next == 0)
        random_shuffle(random, deck->cards, deck->count);
    const uint32_t card = deck->cards[deck->next];
    deck->next = (deck->next + 1) % deck->count;
    return card;
}

/* For a deck whose cards are below `bound`. */
static inline void deck_keep(struct ledger *ledger, struct deck *deck, size_t bound)
{
    ledger_indices(ledger, "cards", deck->cards, deck->count, bound);
    deck->next = ledger_count(ledger, "next_card", deck->next, deck->count - 1);
}

#endif
