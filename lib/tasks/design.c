/* What the designs of the image jobs share. */
#include "tasks/design.h"

#include "core/memory.h"
#include "model/json.h"
#include "net/assembly.h"
#include "net/plan.h"

#include <math.h>
#include <string.h>

enum {
    MAPS_LIMIT = 512
};

/* The arithmetic of a run that was given no length: a few minutes on two cores. */
constexpr double USUAL_OPERATIONS = 6e13;
/* A sample in training: three passes, and two operations for each connection. */
constexpr double OPERATIONS_PER_CONNECTION = 6;

convae_status design_read_terms(struct terms *terms, const convae_train_options *given,
                                const char *job)
{
    TRY(terms_read(terms, given, job));
    if (terms->options.augment != CONVAE_AUGMENT_DEFAULT)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s has its own distortions", job);
    if (terms->options.minutes > 0 && !terms->holds_rate)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s takes a schedule with steps or epochs, not minutes",
                    job);
    return CONVAE_OK;
}

static double sample_operations(const convae_network *network)
{
    double connections = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        connections += (double)network->layers[i].connections;
    return OPERATIONS_PER_CONNECTION * connections;
}

/* Winograd's savings about make up for all that is not arithmetic, so a run keeps to the peak. */
static convae_status operations_allowed(const convae_context *context, const struct terms *terms,
                                        double *operations)
{
    *operations = USUAL_OPERATIONS;
    if (terms->options.minutes == 0)
        return CONVAE_OK;
    double peak;
    TRY(convae_context_measure_peak(context, &peak));
    *operations = peak * (terms_deadline(terms) - clock_seconds());
    return CONVAE_OK;
}

static convae_status outline(convae_context *context, const struct family *family, uint32_t maps,
                             convae_network **network)
{
    struct text text = {.context = context};
    text_append(&text, "input " SHAPE_FORMAT "\n", SHAPE_FIELDS(family->input));
    family->describe(family, maps, &text);
    char *description = text_finish(&text);
    const convae_status status = description
                                     ? network_outline_generated(context, description, network)
                                     : CONVAE_ERROR_MEMORY;
    memory_free(context, description);
    if (status != CONVAE_OK)
        error_locate("the %s with %u maps", family->job, maps);
    return status;
}

/* 8, 16, 24, 32, 48, 64, 96, ...: whole vectors, and about twice the work each time. */
static uint32_t next_width(uint32_t maps)
{
    return maps + (maps < 32 ? 8 : maps < 64 ? 16 : 32);
}

static convae_status choose_maps(convae_context *context, const struct family *family,
                                 const struct terms *terms, uint32_t *maps)
{
    double allowed;
    TRY(operations_allowed(context, terms, &allowed));
    for (*maps = family->least_maps; *maps < family->most_maps; *maps = next_width(*maps)) {
        convae_network *wider;
        TRY(outline(context, family, next_width(*maps), &wider));
        const double needed = sample_operations(wider) * family->wanted_samples;
        convae_network_free(wider);
        if (needed > allowed)
            break;
    }
    return CONVAE_OK;
}

/* A plan needs no weights, so an impossible batch can be refused before they are drawn. */
static convae_status try_batch(const convae_network *network, size_t batch)
{
    /* A classifier's softmax is part of its loss. */
    const int last_layer = (int)network->layer_count - 1 - (network_classes(network) > 0);
    struct plan *plan;
    TRY(plan_new(network, &(struct plan_request){PLAN_TRAIN, batch, last_layer, LAYER_NONE, 0},
                 &plan));
    plan_free(plan);
    return CONVAE_OK;
}

convae_status design_network(convae_context *context, const struct family *family, uint32_t maps,
                             struct terms *terms, convae_network **network)
{
    TRY(terms_recall_maps(terms, &maps));
    if (maps > MAPS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%u maps are past the limit of %d", maps, MAPS_LIMIT);
    if (maps == 0)
        TRY(choose_maps(context, family, terms, &maps));
    terms->maps = maps;
    convae_network *made;
    TRY(outline(context, family, maps, &made));
    convae_status status = terms->options.batch ? try_batch(made, terms->options.batch) : CONVAE_OK;
    if (status == CONVAE_OK)
        status = network_allocate(made);
    if (status == CONVAE_OK) {
        network_initialise(made, terms->options.seed);
        status = network_set_job(made, family->job, "{}");
        context_log(context, "the %s has %u maps, and learns from inputs of " SHAPE_FORMAT,
                    family->job, maps, SHAPE_FIELDS(family->input));
    }
    return drill_hand_over(status, made, network);
}

uint64_t design_usual_steps(const convae_network *network, size_t batch, double most_samples)
{
    const double samples = fmin(USUAL_OPERATIONS / sample_operations(network), most_samples);
    return (uint64_t)ceil(samples / (double)batch);
}

convae_status settings_store(convae_network *network, const char *job, json_t *settings)
{
    char *text = format_json(network->context, settings);
    const convae_status status = text ? network_set_job(network, job, text) : CONVAE_ERROR_MEMORY;
    memory_free(network->context, text);
    json_decref(settings);
    return status;
}

convae_status design_check_job(const convae_network *network, const char *job)
{
    if (!network->job || strcmp(network->job, job) != 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the network is no %s", job);
    return CONVAE_OK;
}

convae_status settings_read(const convae_network *network, const char *job, json_t **settings)
{
    TRY(design_check_job(network, job));
    return parse_json(network->context, network->job_settings, strlen(network->job_settings), 0,
                      "the text of the job's settings", settings);
}

convae_status settings_number(const convae_network *network, const char *job, const char *name,
                              double least, double most, double *number)
{
    json_t *settings;
    TRY(settings_read(network, job, &settings));
    const json_t *value = json_object_get(settings, name);
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    json_decref(settings);
    if (!(*number >= least && *number <= most))
        return FAIL(CONVAE_ERROR_FORMAT, "the %s's settings lack a sound value for %s", job, name);
    return CONVAE_OK;
}
