/* Training a reader from each string's text alone. docs/reading.md gives the defaults' reasons. */
#include "core/memory.h"
#include "core/sized.h"
#include "data/handle.h"
#include "tasks/drill.h"
#include "tasks/strips.h"
#include "train/options.h"
#include "train/recipe.h"
#include "train/split.h"

#include <math.h>

enum {
    /* A batch has about as many characters whatever the strings' length. */
    BATCH_CHARACTERS = 144,
    SMALLEST_BATCH = 8,
    LARGEST_BATCH = 64,
    USUAL_MAPS = 16,
    MAPS_LIMIT = 256,
    /* Fewer steps than this cost more than a larger network gains. */
    ENOUGH_STEPS = 6000,
};

/* One call's data and options, whichever network trains on them. */
struct syllabus {
    convae_context *context;
    struct terms terms;
    convae_dataset *texts;
    struct reader_settings settings;
    struct split split;
    struct examples examples;
};

/* `reader` is NULL if the call is to make one, of `maps`. */
static convae_status syllabus_open(struct syllabus *syllabus, const convae_dataset *data,
                                   const convae_train_options *options,
                                   const convae_network *reader, double maps)
{
    *syllabus = (struct syllabus){.context = data->context};
    TRY(terms_read(&syllabus->terms, options, "a reader"));
    TRY(terms_open(&syllabus->terms, READER_JOB, &maps, 1, data, reader));
    return select_texts(data, &syllabus->texts);
}

/* Once the settings are known. */
static convae_status syllabus_load(struct syllabus *syllabus)
{
    const struct split_request request = {
        .held_out = recipe_held_out(&syllabus->terms.options, PURPOSE_FIT, syllabus->texts->count),
        .seed = random_derive(syllabus->terms.options.seed, SEED_HOLD_OUT),
    };
    TRY(split_data(syllabus->context, syllabus->texts, request, &syllabus->split));
    return examples_load(syllabus->split.training, &syllabus->settings, &syllabus->examples);
}

static void syllabus_close(struct syllabus *syllabus)
{
    examples_free(syllabus->context, &syllabus->examples);
    split_release(&syllabus->split);
    convae_dataset_free(syllabus->texts);
}

static size_t count_characters(const struct examples *examples)
{
    size_t characters = 1;
    for (size_t i = 0; i < examples->count; i++)
        characters += examples->texts[i].length;
    return characters;
}

/* A reader slid to the strips' width, in training. */
struct practice {
    const struct syllabus *syllabus;
    struct strips strips;
    convae_network *network;
    struct exercise exercise;
};

static convae_status deal(void *state, [[maybe_unused]] uint64_t seed, size_t *examples)
{
    *examples = strips_deal(&((struct practice *)state)->strips);
    return CONVAE_OK;
}

static double loss_sum(const void *state)
{
    return strips_loss(&((const struct practice *)state)->strips);
}

static void keep(struct ledger *ledger, void *state)
{
    strips_keep(ledger, &((struct practice *)state)->strips);
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    const struct practice *practice = state;
    convae_reader_evaluation latest = {.size = sizeof latest};
    TRY(convae_reader_evaluate(practice->network, practice->syllabus->split.held_out, nullptr,
                               &latest));
    *evaluation = (convae_evaluation){
        .samples = latest.samples, .loss = latest.loss, .error_percent = latest.error_percent};
    return CONVAE_OK;
}

/* Close the practice even if this fails. */
static convae_status practice_open(struct practice *practice, const struct syllabus *syllabus,
                                   const convae_network *reader)
{
    const struct examples *examples = &syllabus->examples;
    const convae_train_options *options = &syllabus->terms.options;
    const size_t characters = count_characters(examples);
    const size_t usual =
        size_clamp(BATCH_CHARACTERS * examples->count / characters, SMALLEST_BATCH, LARGEST_BATCH);
    const size_t batch = options->batch ? options->batch : usual;
    struct strips *strips = &practice->strips;
    *practice = (struct practice){.syllabus = syllabus};
    TRY(strips_init(strips, syllabus->context, examples, options,
                    size_min(batch, size_max(examples->count, SMALLEST_BATCH))));
    TRY(reader_slide(reader, strips->columns, &practice->network));
    if (practice->network->array_count != reader->array_count)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "a reader that has a reshape or an rbf over a window cannot be trained");
    practice->exercise = (struct exercise){
        .samples = strips->count,
        .last_layer = (int)practice->network->layer_count - 1,
        .scratch = strips_scratch(strips),
        .hooks = strips_hooks(strips),
        .state = practice,
        .deal = deal,
        .loss_sum = loss_sum,
        .validate = syllabus->split.held_out ? validate : nullptr,
        .keep = keep,
        .epoch_steps = (uint64_t)ceil((double)examples->count / strips->strings),
        .usual_steps = (uint64_t)fmin(fmax(40 * sqrt((double)characters), 1500), 30000),
        .muon_rate = 0.01,
    };
    return CONVAE_OK;
}

static void practice_close(const struct practice *practice)
{
    convae_network_free(practice->network);
    strips_free(practice->syllabus->context, &practice->strips);
}

/* The steps that would fill the rest of the minutes, from a trial of `share` of them on a copy. */
static convae_status count_steps_in_time(const struct syllabus *syllabus,
                                         const convae_network *reader, double share, double *steps)
{
    const struct terms *terms = &syllabus->terms;
    const double seconds = options_seconds(&terms->options);
    struct practice trial;
    double each = 0;
    convae_status status = practice_open(&trial, syllabus, reader);
    if (status == CONVAE_OK)
        status =
            drill_time(trial.network, terms, &trial.exercise, share * fmin(seconds, 120), &each);
    practice_close(&trial);
    TRY(status);
    const double left = terms_deadline(terms) - clock_seconds();
    *steps = fmax(left / each / split_validation_overhead(&syllabus->split), 1);
    return CONVAE_OK;
}

struct onlooker {
    convae_network *reader;
    const convae_train_options *options;
};

/* The callback may predict with the reader, whose plans know nothing of the steps. */
static int report_progress(void *user, const convae_progress *progress)
{
    const struct onlooker *onlooker = user;
    onlooker->reader->revision++;
    return onlooker->options->progress(onlooker->options->user, progress);
}

static convae_status run(struct practice *practice, convae_network *reader)
{
    const struct syllabus *syllabus = practice->syllabus;
    const struct terms *terms = &syllabus->terms;
    if (terms->options.minutes > 0 && !terms->holds_rate && !terms->checkpoint.resumes) {
        double steps;
        TRY(count_steps_in_time(syllabus, practice->network, 0.04, &steps));
        practice->exercise.usual_steps = (uint64_t)steps;
    }
    context_log(reader->context, "batches of about %.0f from %zu strings", practice->strips.strings,
                syllabus->examples.count);
    struct terms watched = *terms;
    watched.options.progress = terms->options.progress ? report_progress : nullptr;
    watched.options.user = &(struct onlooker){reader, &terms->options};
    /* Both networks lay out their weights alike, so the reader's own are trained in place. */
    float *copied = practice->network->values;
    practice->network->values = reader->values;
    const convae_status status = drill_run(practice->network, &watched, &practice->exercise);
    practice->network->values = copied;
    reader->revision++;
    return status;
}

static convae_status fit(const struct syllabus *syllabus, convae_network *reader)
{
    struct practice practice;
    convae_status status = practice_open(&practice, syllabus, reader);
    if (status == CONVAE_OK)
        status = run(&practice, reader);
    practice_close(&practice);
    return status;
}

convae_status convae_reader_fit(convae_network *reader, const convae_dataset *data,
                                const convae_train_options *training)
{
    REQUIRE(reader);
    REQUIRE(data);
    struct syllabus syllabus;
    convae_status status = syllabus_open(&syllabus, data, training, reader, 0);
    if (status == CONVAE_OK)
        status = reader_get_settings(reader, &syllabus.settings);
    if (status == CONVAE_OK)
        status = syllabus_load(&syllabus);
    if (status == CONVAE_OK)
        status = fit(&syllabus, reader);
    memory_free(reader->context, syllabus.settings.alphabet);
    syllabus_close(&syllabus);
    return status;
}

/* The largest network that still gets enough steps. Twice the maps cost 3.5 times as much. */
static convae_status choose_maps(const struct syllabus *syllabus, uint32_t *maps)
{
    *maps = USUAL_MAPS;
    if (syllabus->terms.options.minutes == 0)
        return CONVAE_OK;
    convae_network *usual;
    double steps = 0;
    TRY(reader_build(syllabus->context, &syllabus->settings, USUAL_MAPS, 0, &usual));
    const convae_status status = count_steps_in_time(syllabus, usual, 0.025, &steps);
    convae_network_free(usual);
    const double affordable = USUAL_MAPS * pow(steps / ENOUGH_STEPS, 1 / log2(3.5));
    if (affordable >= 24)
        *maps = affordable >= 48 ? 48 : 8 * (uint32_t)(affordable / 8);
    else if (steps < ENOUGH_STEPS / 10.0)
        *maps = USUAL_MAPS / 2;
    return status;
}

static convae_status design_and_fit(struct syllabus *syllabus, uint32_t maps,
                                    convae_network **reader)
{
    const struct reader_settings *settings = &syllabus->settings;
    TRY(terms_recall_maps(&syllabus->terms, &maps));
    if (maps > MAPS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%u maps are past a reader's limit of %d", maps,
                    MAPS_LIMIT);
    TRY(reader_survey(syllabus->texts, &syllabus->settings));
    TRY(syllabus_load(syllabus));
    if (maps == 0)
        TRY(choose_maps(syllabus, &maps));
    TRY(reader_build(syllabus->context, settings, maps, syllabus->terms.options.seed, reader));
    context_log(syllabus->context,
                "a reader of %zu characters and %u maps, on lines of %zu rows stretched by %.3g",
                syllabus->examples.symbols - 1, maps, settings->format.rows,
                settings->format.stretch);
    syllabus->terms.maps = maps;
    return fit(syllabus, *reader);
}

convae_status convae_reader_train(const convae_dataset *data, const convae_reader_options *design,
                                  const convae_train_options *training, convae_network **reader)
{
    REQUIRE(data);
    REQUIRE(reader);
    convae_reader_options ours;
    TRY(sized_read(&ours, sizeof ours, design));
    struct syllabus syllabus;
    convae_network *made = nullptr;
    convae_status status = syllabus_open(&syllabus, data, training, nullptr, ours.maps);
    if (status == CONVAE_OK)
        status = design_and_fit(&syllabus, ours.maps, &made);
    memory_free(data->context, syllabus.settings.alphabet);
    syllabus_close(&syllabus);
    return drill_hand_over(status, made, reader);
}
