/* A deck deals its cards in a random order, and is shuffled again when it runs out. */
#ifndef CONVAE_TASKS_DECK_H
#define CONVAE_TASKS_DECK_H

#include "core/random.h"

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

#endif
