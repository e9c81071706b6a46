/* Sizing a job's network for the time allowed, and keeping its settings. */
#ifndef CONVAE_TASKS_DESIGN_H
#define CONVAE_TASKS_DESIGN_H

#include "core/text.h"
#include "tasks/drill.h"

#include <jansson.h>

/* One design in all of its widths. */
struct family {
    const char *job;
    convae_shape input;
    size_t classes; /* For `describe`. */
    void (*describe)(const struct family *family, uint32_t maps, struct text *text);
    uint32_t least_maps, most_maps;
    double wanted_samples; /* A wider network that would see fewer does worse. */
};

/* As terms_read. Also refuses what only a reader takes: augment, and a schedule with minutes. */
convae_status design_read_terms(struct terms *terms, const convae_train_options *given,
                                const char *job);

/* Makes an untrained network of `maps`, or if that is 0, the widest that the terms can afford. */
convae_status design_network(convae_context *context, const struct family *family, uint32_t maps,
                             struct terms *terms, convae_network **network);

/* The steps of a run that was given no length: a few minutes' worth, but `most_samples` at most. */
uint64_t design_usual_steps(const convae_network *network, size_t batch, double most_samples);

/* Takes over the reference to `settings`, which is NULL if making it failed. */
convae_status settings_store(convae_network *network, const char *job, json_t *settings);

/* Refuses a network of another job. The settings are for json_decref. */
convae_status settings_read(const convae_network *network, const char *job, json_t **settings);

/* The same for one of them. Also refuses a number that is missing or out of range. */
convae_status settings_number(const convae_network *network, const char *job, const char *name,
                              double least, double most, double *number);

convae_status design_check_job(const convae_network *network, const char *job);

#endif
