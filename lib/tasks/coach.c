/* A batch is labelled samples, then unlabelled ones that are distorted heavily. */
#include "tasks/coach.h"

#include "core/memory.h"
#include "data/handle.h"
#include "tasks/design.h"
#include "tasks/teacher.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_BATCH = 128,
    MOST_REPEATS = 16, /* Of a rare class's sample in the deck. */
    LEAST_EPOCH_STEPS = 100,
    MOST_USUAL_PASSES = 400,
};

/* Take only labels. Earlier guesses are sure and wrong, and would confirm themselves. */
constexpr uint64_t WARM_BATCHES = 200;
/* Over the labelled samples, by which their distortions have grown to full strength. */
constexpr float RIPENING_PASSES = 15;
/* The share of each label that is spread over all classes. */
constexpr float SMOOTHING = 0.05F;

struct bout {
    convae_network *network;
    const struct coaching *coaching;
    struct deck deck;
    struct teacher teacher;
    struct guise guises[2]; /* For the labelled samples, and for the others. */
    struct feed feed;
    struct objective objective;

    uint64_t dealt;

    /* The batch. */
    size_t labelled;
    uint32_t *samples;
    int32_t *labels;
    bool *counts; /* False for a sample whose guess was not sure. */
    struct judge judge;
};

/* A sample gains nothing from distortion until it comes round again, so the strength grows. */
static struct guise labelled_guise(const struct bout *bout)
{
    const struct coaching *coaching = bout->coaching;
    const float passes = (float)(bout->dealt * bout->labelled) / (float)bout->deck.count;
    const float most = coaching->look == LOOK_STROKES ? 0.7F : 0.5F;
    struct guise guise =
        guise_for(coaching->look, coaching->mirrors, most * fminf(passes / RIPENING_PASSES, 1));
    guise.plain = 0.5F;
    return guise;
}

static convae_status deal(void *state, uint64_t seed, size_t *examples)
{
    struct bout *bout = state;
    struct random random = {seed};
    for (size_t place = 0; place < bout->judge.samples; place++) {
        int32_t label;
        if (place < bout->labelled || bout->dealt < WARM_BATCHES) {
            bout->samples[place] = deck_deal(&bout->deck, &random);
            label = feed_label(&bout->feed, place);
        } else {
            TRY(teacher_deal(&bout->teacher, &random, &bout->samples[place], &label));
        }
        bout->counts[place] = label >= 0;
        bout->labels[place] = label >= 0 ? label : 0;
    }
    bout->feed.seed = random_bits(&random);
    bout->dealt++;
    bout->guises[0] = labelled_guise(bout);
    *examples = bout->judge.samples;
    return CONVAE_OK;
}

static void load(void *state, const struct slice *slice, float *inputs)
{
    const struct bout *bout = state;
    for (size_t place = slice->first; place < slice->first + slice->count; place++) {
        guise_load(&bout->guises[place >= bout->labelled], &bout->feed, slice, place, inputs);
        inputs += shape_values(bout->network->input);
    }
}

static void judge(void *state, const struct slice *slice, const float *outputs,
                  const float *targets, float *gradients)
{
    struct bout *bout = state;
    const size_t classes = bout->objective.classes;
    loss_judge(&bout->judge, slice, outputs, targets, gradients);
    for (size_t i = 0; i < slice->count; i++) {
        if (bout->counts[slice->first + i])
            continue;
        bout->judge.verdicts[slice->first + i].loss = 0;
        memset(gradients + i * classes, 0, classes * sizeof *gradients);
    }
}

static double loss_sum(const void *state)
{
    return loss_total(&((const struct bout *)state)->judge);
}

static convae_status validate(void *state, convae_evaluation *evaluation)
{
    const struct bout *bout = state;
    evaluation->size = sizeof *evaluation;
    return convae_network_evaluate(bout->network, bout->coaching->data.held_out,
                                   CONVAE_LOSS_DEFAULT, evaluation);
}

static void keep(struct ledger *ledger, void *state)
{
    struct bout *bout = state;
    ledger_enter(ledger, "coach");
    deck_keep(ledger, &bout->deck, bout->feed.dataset->count);
    bout->dealt = ledger_count(ledger, "dealt", bout->dealt, UINT64_MAX);
    if (bout->teacher.pupil)
        teacher_keep(ledger, &bout->teacher);
}

/* Halfway to even shares: wholly even ones would learn a rare class's few samples by heart. */
static size_t repeats_of(const size_t *sizes, size_t largest, int32_t label)
{
    if (label < 0)
        return 0;
    return size_min((size_t)lround(sqrt((double)largest / (double)sizes[label])), MOST_REPEATS);
}

static convae_status fill_deck(const convae_context *context, struct deck *deck,
                               const convae_dataset *data, size_t classes)
{
    size_t *sizes = memory_new(context, classes, sizeof *sizes);
    if (!sizes)
        return CONVAE_ERROR_MEMORY;
    size_t largest = 0, cards = 0;
    for (size_t sample = 0; sample < data->count; sample++) {
        if (data->labels[sample] >= 0)
            largest = size_max(largest, ++sizes[data->labels[sample]]);
    }
    for (size_t sample = 0; sample < data->count; sample++)
        cards += repeats_of(sizes, largest, data->labels[sample]);
    deck->cards = memory_new_raw(context, cards, sizeof *deck->cards);
    for (uint32_t sample = 0; deck->cards && sample < data->count; sample++) {
        for (size_t left = repeats_of(sizes, largest, data->labels[sample]); left > 0; left--)
            deck->cards[deck->count++] = sample;
    }
    memory_free(context, sizes);
    return deck->cards ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

/* The labelled part of a batch grows with the root of their share of the data. */
static size_t labelled_part(const struct coaching *coaching, size_t batch)
{
    const convae_dataset *data = coaching->data.training;
    const size_t labelled = dataset_labelled(data);
    if (!coaching->guesses || labelled == data->count)
        return batch;
    const double share = 1.1 * sqrt((double)labelled / (double)data->count);
    return (size_t)ceil((double)batch * fmin(fmax(share, 0.25), 0.875));
}

/* Close the bout even if this fails. */
static convae_status bout_open(struct bout *bout, size_t batch)
{
    const struct coaching *coaching = bout->coaching;
    const convae_dataset *data = coaching->data.training;
    const convae_context *context = bout->network->context;
    bout->labelled = labelled_part(coaching, batch);
    bout->samples = memory_new_raw(context, batch, sizeof *bout->samples);
    bout->labels = memory_new_raw(context, batch, sizeof *bout->labels);
    bout->counts = memory_new_raw(context, batch, sizeof *bout->counts);
    bout->judge = (struct judge){&bout->objective, batch,
                                 memory_new_raw(context, batch, sizeof(struct verdict)),
                                 .labels = bout->labels};
    if (!bout->samples || !bout->labels || !bout->counts || !bout->judge.verdicts)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory for a batch of %zu", batch);
    TRY(objective_init(&bout->objective, bout->network, CONVAE_LOSS_CROSS_ENTROPY));
    TRY(objective_set_truth(&bout->objective, TRUTH_LABELS));
    bout->objective.smoothing = SMOOTHING;
    TRY(feed_init(&bout->feed, data, bout->network));
    bout->feed.order = bout->samples;
    bout->guises[1] = guise_for(coaching->look, coaching->mirrors, 1);
    bout->guises[1].plain = 0.3F;
    TRY(fill_deck(context, &bout->deck, data, bout->objective.classes));
    if (bout->labelled == batch)
        return CONVAE_OK;
    return teacher_init(&bout->teacher, bout->network, data,
                        guise_for(coaching->look, coaching->mirrors, 0).movement,
                        batch - bout->labelled);
}

static void bout_close(const struct bout *bout)
{
    const convae_context *context = bout->network->context;
    teacher_release(&bout->teacher);
    memory_free(context, bout->deck.cards);
    memory_free(context, bout->samples);
    memory_free(context, bout->labels);
    memory_free(context, bout->counts);
    memory_free(context, bout->judge.verdicts);
}

static convae_status run(struct bout *bout)
{
    const convae_dataset *data = bout->coaching->data.training;
    const size_t batch = bout->judge.samples;
    const size_t used = bout->labelled < batch ? data->count : dataset_labelled(data);
    const struct exercise exercise = {
        .samples = batch,
        .last_layer = bout->objective.last_layer,
        .scratch = size_max(loss_request(&bout->judge, PLAN_TRAIN).hook_scratch,
                            guise_scratch(&bout->feed)),
        .hooks = {load, bout, judge, bout},
        .state = bout,
        .deal = deal,
        .loss_sum = loss_sum,
        .validate = bout->coaching->data.held_out ? validate : nullptr,
        .keep = keep,
        .epoch_steps = bout->coaching->terms->options.epochs > 0
                           ? divide_up(used, batch)
                           : size_max(divide_up(used, batch), LEAST_EPOCH_STEPS),
        .usual_steps =
            design_usual_steps(bout->network, batch, fmax(MOST_USUAL_PASSES * (double)used, 1e5)),
        .muon_rate = 0.02,
    };
    context_log(data->context, "each batch has %zu labelled images and %zu guessed ones%s",
                bout->labelled, batch - bout->labelled,
                bout->coaching->mirrors ? "; mirror images count too" : ", never mirrored");
    return drill_run(bout->network, bout->coaching->terms, &exercise);
}

convae_status coach(convae_network *classifier, const struct coaching *coaching)
{
    const uint32_t batch = coaching->terms->options.batch;
    struct bout bout = {.network = classifier, .coaching = coaching};
    convae_status status = bout_open(&bout, batch ? batch : USUAL_BATCH);
    if (status == CONVAE_OK)
        status = run(&bout);
    bout_close(&bout);
    return status;
}
