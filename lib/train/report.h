/* The inside of a report. */
#ifndef CONVAE_TRAIN_REPORT_H
#define CONVAE_TRAIN_REPORT_H

#include "train/loss.h"

#include <convae/report.h>

/* A labelled sample that a classifier has answered. */
struct answered {
    uint32_t sample; /* In the report's data. */
    int32_t label, answer;
    float gap;
};

struct convae_report {
    const convae_network *network;
    convae_dataset *data; /* The samples that could be judged. */
    convae_evaluation evaluation;
    struct answered
        *answers; /* From the smallest gap up. NULL unless labels judged a classifier. */
    size_t mistakes;
};

convae_status report_check_answers(const convae_report *report);

static inline bool is_mistake(const struct answered *answered)
{
    return answered->answer != answered->label;
}

/* The error among `kept` samples, of which `mistakes` are wrong. None make no error. */
static inline double error_among(size_t mistakes, size_t kept)
{
    return kept > 0 ? 100 * (double)mistakes / (double)kept : 0;
}

#endif
