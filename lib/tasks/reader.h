/* What a reader keeps beside its weights, and how one is designed. */
#ifndef CONVAE_TASKS_READER_H
#define CONVAE_TASKS_READER_H

#include "net/network.h"
#include "tasks/line.h"

#include <convae/reader.h>

#define READER_JOB "reader"

enum {
    READER_STEP = 4 /* Columns from one position to the next. */
};

struct reader_settings {
    struct line_format format;
    char *alphabet; /* For memory_free. */
};

/* Refuses a network that is no reader, or whose layers do not suit its settings. */
convae_status reader_get_settings(const convae_network *network, struct reader_settings *settings);
convae_status reader_set_settings(convae_network *network, const struct reader_settings *settings);

/* Makes a copy for lines of `columns`, a multiple of the step. */
convae_status reader_slide(const convae_network *reader, size_t columns, convae_network **slid);

/* Makes a data set of the samples that have a text. */
convae_status select_texts(const convae_dataset *data, convae_dataset **selected);

/* Chooses the settings from data in which every sample has a text. */
convae_status reader_survey(const convae_dataset *data, struct reader_settings *settings);

/* Makes an untrained reader. */
convae_status reader_build(convae_context *context, const struct reader_settings *settings,
                           uint32_t maps, uint64_t seed, convae_network **reader);

#endif
