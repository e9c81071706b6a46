/* Training a reader from each string's text alone. docs/reading.md gives the defaults' reasons. */
#include "core/memory.h"
#include "core/sized.h"
#include "data/handle.h"
#include "tasks/strips.h"
#include "train/loop.h"
#include "train/options.h"
#include "train/schedule.h"

#include <math.h>
#include <string.h>

enum {
    /* A batch has about as many characters whatever the strings' length. */
    BATCH_CHARACTERS = 144,
    SMALLEST_BATCH = 8,
    LARGEST_BATCH = 64,
    USUAL_MAPS = 16,
    MAPS_LIMIT = 256,
    /* Fewer steps than this cost more than a larger network gains. */
    ENOUGH_STEPS = 6000,
    RISING_STEPS = 100,
};

/*
 * By default the rate rises, holds, and falls over this share of the steps. So their number can
 * wait until a share of the minutes has gone by, which times them far better than a short trial
 * does.
 */
#define FALLING_SHARE 0.6
#define TIMED_SHARE 0.33

#define REPORT_SECONDS 0.1

/* One call's data and options, whichever network trains on them. */
struct syllabus {
    convae_context *context;
    convae_train_options options;
    bool holds_rate; /* The schedule is the default. */
    uint32_t maps;   /* 0 unless this call makes the reader. */
    double start;
    convae_dataset *texts;
    struct reader_settings settings;
    struct split split;
    struct examples examples;
};

static convae_status syllabus_open(struct syllabus *syllabus, const convae_dataset *data,
                                   const convae_train_options *options)
{
    *syllabus = (struct syllabus){.context = data->context, .start = clock_seconds()};
    convae_train_options given;
    TRY(sized_read(&given, sizeof given, options));
    given.size = sizeof given;
    syllabus->holds_rate = given.schedule == CONVAE_SCHEDULE_DEFAULT;
    given.optimizer = given.optimizer ? given.optimizer : CONVAE_OPTIMIZER_MUON;
    TRY(options_read(&syllabus->options, &given));
    const convae_train_options *read = &syllabus->options;
    if (read->loss != CONVAE_LOSS_DEFAULT || read->label_smoothing > 0 ||
        options_bound_distortions(read) || read->optimizer == CONVAE_OPTIMIZER_SDLM)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "a reader has its own loss and distortions, and trains by sgd, adamw or muon");
    return select_texts(data, &syllabus->texts);
}

/* Once the settings are known. */
static convae_status syllabus_load(struct syllabus *syllabus)
{
    const struct split_request request = {
        .held_out = recipe_held_out(&syllabus->options, PURPOSE_FIT, syllabus->texts->count),
        .seed = random_derive(syllabus->options.seed, SEED_HOLD_OUT),
    };
    TRY(split_data(syllabus->context, syllabus->texts, request, &syllabus->split));
    return examples_load(syllabus->split.training, &syllabus->settings, &syllabus->examples);
}

static void syllabus_close(struct syllabus *syllabus)
{
    examples_free(syllabus->context, &syllabus->examples);
    split_release(&syllabus->split);
    memory_free(syllabus->context, syllabus->settings.alphabet);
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
struct drill {
    const struct syllabus *syllabus;
    struct strips strips;
    convae_network *network;
    convae_trainer *trainer;
    uint64_t epoch_steps;
};

/* Close the drill even if this fails. */
static convae_status drill_open(struct drill *drill, const struct syllabus *syllabus,
                                const convae_network *reader)
{
    const struct examples *examples = &syllabus->examples;
    const size_t usual = size_clamp(BATCH_CHARACTERS * examples->count / count_characters(examples),
                                    SMALLEST_BATCH, LARGEST_BATCH);
    const size_t batch = syllabus->options.batch ? syllabus->options.batch : usual;
    *drill = (struct drill){.syllabus = syllabus};
    TRY(strips_init(&drill->strips, syllabus->context, examples, &syllabus->options,
                    size_min(batch, size_max(examples->count, SMALLEST_BATCH))));
    drill->epoch_steps = (uint64_t)ceil((double)examples->count / drill->strips.strings);
    TRY(reader_slide(reader, drill->strips.columns, &drill->network));
    return trainer_new(drill->network, &syllabus->options, &drill->trainer);
}

static void drill_close(const struct drill *drill)
{
    convae_trainer_free(drill->trainer);
    convae_network_free(drill->network);
    strips_free(drill->syllabus->context, &drill->strips);
}

static convae_status take_step(struct drill *drill, double rate, size_t *strings, double *loss)
{
    convae_trainer *trainer = drill->trainer;
    const struct plan_request request = {
        .mode = PLAN_TRAIN,
        .samples = drill->strips.count,
        .last_layer = (int)drill->network->layer_count - 1,
        .target_layer = LAYER_NONE,
        .hook_scratch = strips_scratch(&drill->strips),
    };
    TRY(trainer_take_plan(trainer, &request));
    *strings = strips_deal(&drill->strips);
    const struct plan_hooks hooks = strips_hooks(&drill->strips);
    const struct computation computation = computation_begin(drill->network->context);
    trainer_run_plan(trainer, &computation, &hooks);
    computation_end(&computation);
    *loss = strips_loss(&drill->strips);
    TRY(check_finite("the losses", &(float){(float)*loss}, 1));
    trainer->has_gradients = true;
    TRY(convae_trainer_set_learning_rate(trainer, rate));
    return convae_trainer_update(trainer);
}

/* The steps that would fill the rest of the minutes, from a trial of `share` of them on a copy. */
static convae_status count_steps_in_time(const struct syllabus *syllabus,
                                         const convae_network *reader, double share, double *steps)
{
    const double seconds = 60 * syllabus->options.minutes;
    struct drill trial;
    size_t strings, taken = 0;
    double loss, start = 0;
    convae_status status = drill_open(&trial, syllabus, reader);
    /* The first step makes a plan and touches its memory, which later ones do not. */
    while (status == CONVAE_OK &&
           (taken < 2 || clock_seconds() < start + share * fmin(seconds, 120))) {
        status = take_step(&trial, 0, &strings, &loss);
        start = taken++ == 0 ? clock_seconds() : start;
    }
    const double now = clock_seconds();
    drill_close(&trial);
    TRY(status);
    const double each = (now - start) / (double)(taken - 1);
    *steps = fmax(
        (syllabus->start + seconds - now) / each / split_validation_overhead(&syllabus->split), 1);
    return CONVAE_OK;
}

static convae_status count_steps(const struct drill *drill, uint64_t *steps)
{
    const convae_train_options *options = &drill->syllabus->options;
    const double characters = (double)count_characters(&drill->syllabus->examples);
    double count = fmin(fmax(40 * sqrt(characters), 1500), 30000);
    if (options->minutes > 0 && !drill->syllabus->holds_rate)
        TRY(count_steps_in_time(drill->syllabus, drill->network, 0.04, &count));
    *steps = options->epochs ? options->epochs * drill->epoch_steps : (uint64_t)count;
    *steps = options->steps ? options->steps : *steps;
    return CONVAE_OK;
}

/* A drill's course, and the weights that have done best in it. */
struct record {
    convae_progress progress;
    bool is_open;           /* The number of steps is only a guess so far. */
    double began, reported; /* When, in progress.seconds. */
    double loss_sum;        /* Over this epoch's strings so far. */
    size_t strings;
    convae_network *reader; /* Holds the best weights. */
    double best_loss;
};

static void keep_weights(const struct drill *drill, convae_network *reader)
{
    memcpy(reader->values, drill->network->values, reader->value_count * sizeof(float));
    reader->revision++;
}

static convae_status validate(const struct drill *drill, struct record *record)
{
    convae_reader_evaluation latest = {.size = sizeof latest};
    TRY(convae_reader_evaluate(drill->network, drill->syllabus->split.held_out, NULL, &latest));
    record->progress.validation_loss = latest.loss;
    record->progress.validation_error_percent = latest.error_percent;
    if (latest.loss <= record->best_loss) {
        record->best_loss = latest.loss;
        keep_weights(drill, record->reader);
    }
    return CONVAE_OK;
}

static void set_steps(const struct drill *drill, struct record *record, uint64_t steps)
{
    const struct syllabus *syllabus = drill->syllabus;
    record->progress.steps = steps;
    record->progress.epochs = (uint32_t)size_min(divide_up(steps, drill->epoch_steps), UINT32_MAX);
    if (record->is_open || syllabus->options.minutes == 0)
        return;
    if (syllabus->maps > 0)
        context_log(syllabus->context,
                    "--steps %llu --maps %u in place of --minutes repeats this run exactly",
                    (unsigned long long)steps, syllabus->maps);
    else
        loop_log_steps(syllabus->context, steps);
}

/* The steps so far must all come before the fall, as they would in a run that knew their number. */
static void revise_steps(const struct drill *drill, struct record *record)
{
    const struct syllabus *syllabus = drill->syllabus;
    const double spent = clock_seconds() - syllabus->start - record->began;
    const double allowed = 60 * syllabus->options.minutes - record->began;
    const double taken = (double)record->progress.step;
    const double least = ceil(taken / (1 - FALLING_SHARE));
    record->is_open = spent < TIMED_SHARE * allowed;
    set_steps(drill, record, (uint64_t)fmax(taken * allowed / spent, least));
}

static double rate_share(const struct syllabus *syllabus, const struct record *record)
{
    const uint64_t step = record->progress.step, steps = record->progress.steps;
    if (!syllabus->holds_rate)
        return schedule_factor((convae_schedule)syllabus->options.schedule, step, steps);
    const double fall =
        record->is_open ? 1 : (double)(steps - step) / (FALLING_SHARE * (double)steps);
    return fmin(fmin((double)(step + 1) / RISING_STEPS, fall), 1);
}

static convae_status advance(struct drill *drill, struct record *record, double peak_rate)
{
    const convae_train_options *options = &drill->syllabus->options;
    convae_progress *progress = &record->progress;
    if (progress->step % drill->epoch_steps == 0) {
        progress->epoch++;
        record->loss_sum = 0;
        record->strings = 0;
    }
    progress->learning_rate = peak_rate * rate_share(drill->syllabus, record);
    size_t strings;
    double loss;
    TRY(take_step(drill, progress->learning_rate, &strings, &loss));
    record->loss_sum += loss;
    record->strings += strings;
    progress->loss = record->loss_sum / (double)record->strings;
    progress->samples += strings;
    progress->step++;
    if (record->is_open)
        revise_steps(drill, record);
    progress->epoch_ended =
        progress->step % drill->epoch_steps == 0 || progress->step == progress->steps;
    if (progress->epoch_ended && drill->syllabus->split.held_out)
        TRY(validate(drill, record));

    progress->seconds = clock_seconds() - drill->syllabus->start;
    if (!options->progress ||
        (!progress->epoch_ended && progress->seconds < record->reported + REPORT_SECONDS))
        return CONVAE_OK;
    record->reported = progress->seconds;
    return options->progress(options->user, progress)
               ? FAIL(CONVAE_CANCELLED, "training was cancelled")
               : CONVAE_OK;
}

static double usual_rate(const convae_train_options *options)
{
    if (options->optimizer == CONVAE_OPTIMIZER_SGD)
        return 0.1 * (1 - options->momentum);
    return options->optimizer == CONVAE_OPTIMIZER_MUON ? 0.01 : 0.004;
}

static convae_status run(struct drill *drill, convae_network *reader, uint64_t steps)
{
    const convae_train_options *options = &drill->syllabus->options;
    const double usual = usual_rate(options);
    const double rate = isnan(options->learning_rate) ? usual : options->learning_rate;
    context_log(reader->context, "batches of about %.0f from %zu strings, at rate %.3g",
                drill->strips.strings, drill->syllabus->examples.count, rate);
    struct record record = {
        .progress = {.size = sizeof record.progress,
                     .validation_loss = NAN,
                     .validation_error_percent = NAN},
        .is_open = options->minutes > 0 && drill->syllabus->holds_rate,
        .began = clock_seconds() - drill->syllabus->start,
        .reader = reader,
        .best_loss = INFINITY,
    };
    set_steps(drill, &record, steps);
    convae_status status = CONVAE_OK;
    while (status == CONVAE_OK && record.progress.step < record.progress.steps)
        status = advance(drill, &record, rate);
    if (status != CONVAE_OK && status != CONVAE_CANCELLED)
        return status;
    TRY(check_finite("the weights", drill->network->values, drill->network->value_count));
    if (record.best_loss == INFINITY || status == CONVAE_CANCELLED)
        keep_weights(drill, reader);
    return status;
}

static convae_status fit(const struct syllabus *syllabus, convae_network *reader)
{
    struct drill drill;
    uint64_t steps = 0;
    convae_status status = drill_open(&drill, syllabus, reader);
    if (status == CONVAE_OK)
        status = count_steps(&drill, &steps);
    if (status == CONVAE_OK)
        status = run(&drill, reader, steps);
    drill_close(&drill);
    return status;
}

convae_status convae_reader_fit(convae_network *reader, const convae_dataset *data,
                                const convae_train_options *training)
{
    REQUIRE(reader);
    REQUIRE(data);
    struct syllabus syllabus;
    convae_status status = syllabus_open(&syllabus, data, training);
    if (status == CONVAE_OK)
        status = reader_get_settings(reader, &syllabus.settings);
    if (status == CONVAE_OK)
        status = syllabus_load(&syllabus);
    if (status == CONVAE_OK)
        status = fit(&syllabus, reader);
    syllabus_close(&syllabus);
    return status;
}

/* The largest network that still gets enough steps. Twice the maps cost 3.5 times as much.
 */
static convae_status choose_maps(const struct syllabus *syllabus, uint32_t *maps)
{
    *maps = USUAL_MAPS;
    if (syllabus->options.minutes == 0)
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
    if (maps > MAPS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%u maps are past a reader's limit of %d", maps,
                    MAPS_LIMIT);
    TRY(reader_survey(syllabus->texts, &syllabus->settings));
    TRY(syllabus_load(syllabus));
    if (maps == 0)
        TRY(choose_maps(syllabus, &maps));
    TRY(reader_build(syllabus->context, settings, maps, syllabus->options.seed, reader));
    context_log(syllabus->context,
                "a reader of %zu characters and %u maps, on lines of %zu rows stretched by %.3g",
                syllabus->examples.symbols - 1, maps, settings->format.rows,
                settings->format.stretch);
    syllabus->maps = maps;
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
    convae_network *made = NULL;
    convae_status status = syllabus_open(&syllabus, data, training);
    if (status == CONVAE_OK)
        status = design_and_fit(&syllabus, ours.maps, &made);
    syllabus_close(&syllabus);
    if (status == CONVAE_OK)
        *reader = made;
    else
        convae_network_free(made);
    return status;
}
