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
constexpr double FALLING_SHARE = 0.6;
constexpr double TIMED_SHARE = 0.33;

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
    double peak_rate;
    bool is_open; /* The number of steps is only a guess so far. */
    double began; /* By clock_seconds. */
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

static void log_steps(const struct syllabus *syllabus, uint64_t steps)
{
    if (syllabus->maps > 0)
        context_log(syllabus->context,
                    "--steps %llu --maps %u in place of --minutes repeats this run exactly",
                    (unsigned long long)steps, syllabus->maps);
    else
        loop_log_steps(syllabus->context, steps);
}

/* The steps so far must all come before the fall, as they would in a run that knew their number. */
static void revise_steps(struct drill *drill, convae_progress *progress)
{
    const struct syllabus *syllabus = drill->syllabus;
    const double spent = clock_seconds() - drill->began;
    const double allowed = syllabus->start + 60 * syllabus->options.minutes - drill->began;
    const double taken = (double)progress->step + 1;
    progress->steps = (uint64_t)fmax(taken * allowed / spent, ceil(taken / (1 - FALLING_SHARE)));
    drill->is_open = spent < TIMED_SHARE * allowed;
    if (!drill->is_open)
        log_steps(syllabus, progress->steps);
}

static double rate_share(const struct drill *drill, const convae_progress *progress)
{
    const uint64_t step = progress->step, steps = progress->steps;
    if (!drill->syllabus->holds_rate)
        return schedule_factor((convae_schedule)drill->syllabus->options.schedule, step, steps);
    const double fall =
        drill->is_open ? 1 : (double)(steps - step) / (FALLING_SHARE * (double)steps);
    return fmin(fmin((double)(step + 1) / RISING_STEPS, fall), 1);
}

static convae_status take_step(void *state, convae_progress *progress, struct effort *effort)
{
    struct drill *drill = state;
    const struct plan_request request = {
        .mode = PLAN_TRAIN,
        .samples = drill->strips.count,
        .last_layer = (int)drill->network->layer_count - 1,
        .target_layer = LAYER_NONE,
        .hook_scratch = strips_scratch(&drill->strips),
    };
    TRY(trainer_take_plan(drill->trainer, &request));
    effort->rate = drill->peak_rate * rate_share(drill, progress);
    effort->samples = strips_deal(&drill->strips);
    const struct plan_hooks hooks = strips_hooks(&drill->strips);
    const struct computation computation = computation_begin(drill->network->context);
    trainer_run_plan(drill->trainer, &computation, &hooks);
    effort->loss_sum = strips_loss(&drill->strips);
    const double update_seconds = trainer_update(drill->trainer, &computation, effort->rate);
    computation_end(&computation);
    plan_report(drill->trainer->plans[0].plan, update_seconds);
    if (drill->is_open)
        revise_steps(drill, progress);
    return check_finite("the losses", &(float){(float)effort->loss_sum}, 1);
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    const struct drill *drill = state;
    convae_reader_evaluation latest = {.size = sizeof latest};
    TRY(convae_reader_evaluate(drill->network, drill->syllabus->split.held_out, nullptr, &latest));
    *evaluation = (convae_evaluation){
        .samples = latest.samples, .loss = latest.loss, .error_percent = latest.error_percent};
    return CONVAE_OK;
}

static struct routine drill_routine(struct drill *drill, uint64_t steps)
{
    return (struct routine){
        .trainer = drill->trainer,
        .state = drill,
        .step = take_step,
        .validate = drill->syllabus->split.held_out ? validate : nullptr,
        .batch = drill->strips.count,
        .epoch_steps = drill->epoch_steps,
        .steps = steps,
        .start = drill->syllabus->start,
    };
}

/* The steps that would fill the rest of the minutes, from a trial of `share` of them on a copy. */
static convae_status count_steps_in_time(const struct syllabus *syllabus,
                                         const convae_network *reader, double share, double *steps)
{
    const double seconds = 60 * syllabus->options.minutes;
    struct drill trial;
    double each = 0;
    convae_status status = drill_open(&trial, syllabus, reader);
    const struct routine routine = drill_routine(&trial, 0);
    if (status == CONVAE_OK)
        status = routine_time(&routine, share * fmin(seconds, 120), &each);
    drill_close(&trial);
    TRY(status);
    const double left = syllabus->start + seconds - clock_seconds();
    *steps = fmax(left / each / split_validation_overhead(&syllabus->split), 1);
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

static double usual_rate(const convae_train_options *options)
{
    if (options->optimizer == CONVAE_OPTIMIZER_SGD)
        return 0.1 * (1 - options->momentum);
    return options->optimizer == CONVAE_OPTIMIZER_MUON ? 0.01 : 0.004;
}

static convae_status run(struct drill *drill, convae_network *reader, uint64_t steps)
{
    const struct syllabus *syllabus = drill->syllabus;
    const convae_train_options *options = &syllabus->options;
    drill->peak_rate = isnan(options->learning_rate) ? usual_rate(options) : options->learning_rate;
    context_log(reader->context, "batches of about %.0f from %zu strings, at rate %.3g",
                drill->strips.strings, syllabus->examples.count, drill->peak_rate);
    drill->is_open = options->minutes > 0 && syllabus->holds_rate;
    drill->began = clock_seconds();
    if (options->minutes > 0 && !drill->is_open)
        log_steps(syllabus, steps);
    const struct routine routine = drill_routine(drill, steps);
    const convae_status status = routine_run(&routine);
    if (status == CONVAE_OK || status == CONVAE_CANCELLED) {
        memcpy(reader->values, drill->network->values, reader->value_count * sizeof(float));
        reader->revision++;
    }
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
    memory_free(reader->context, syllabus.settings.alphabet);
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
    convae_network *made = nullptr;
    convae_status status = syllabus_open(&syllabus, data, training);
    if (status == CONVAE_OK)
        status = design_and_fit(&syllabus, ours.maps, &made);
    memory_free(data->context, syllabus.settings.alphabet);
    syllabus_close(&syllabus);
    if (status == CONVAE_OK || status == CONVAE_CANCELLED)
        *reader = made;
    else
        convae_network_free(made);
    return status;
}
