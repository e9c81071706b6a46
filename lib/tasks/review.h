/* A review is a web page on a network. Each kind of network has its own section of results. */
#ifndef CONVAE_TASKS_REVIEW_H
#define CONVAE_TASKS_REVIEW_H

#include "net/network.h"
#include "tasks/drawings.h"
#include "tasks/html.h"

#include <convae/picture.h>

struct review {
    const convae_network *network;
    const convae_dataset *data;
    convae_html_options options;
    struct text *page;
};

static inline struct destination review_picture(const struct review *review, const char *title)
{
    return (struct destination){.page = review->page, .title = title};
}

/* The sample's file, or else its number. */
void review_name_sample(const struct review *review, const convae_dataset *data, size_t sample);

convae_status review_classes(const struct review *review, const convae_report *report);
convae_status review_denoiser(const struct review *review);
convae_status review_inspector(const struct review *review);

#endif
