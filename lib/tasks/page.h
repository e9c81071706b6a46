/* A page is some consecutive samples as lines, on their way to being read. */
#ifndef CONVAE_TASKS_PAGE_H
#define CONVAE_TASKS_PAGE_H

#include "net/predict.h"
#include "tasks/decipher.h"
#include "tasks/line.h"

struct page {
    const convae_network *network;
    const convae_dataset *data;
    const struct decipherer *decipherer;
    const struct line *lines;
    size_t first, count;
};

/* Gives a network's channels-last outputs, for memory_free even after a failure. */
convae_status page_score(const convae_network *network, const struct sample_source *source,
                         float **scores);

/* Reads one line's graph. */
convae_status page_decipher(const struct page *page, size_t line, const struct lattice *lattice);

#endif
