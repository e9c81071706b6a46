/* The classifier job: its design and its order of work. docs/classifier.md gives the reasons. */
#include "core/memory.h"
#include "core/sized.h"
#include "data/convert.h"
#include "data/images.h"
#include "tasks/coach.h"
#include "tasks/design.h"
#include "tasks/mirror.h"
#include "train/preprocessing.h"

#include <convae/classifier.h>
#include <convae/stack.h>
#include <math.h>

#define JOB "classifier"

enum {
    USUAL_SIDE = 32,
    LEAST_SIDE = 4,
    MOST_SIDE = 1024,
    MOST_BLOCKS = 5,
    STACK_STEPS = 100,
};

/* With few labels, guesses need more steps to spread, and weights more restraint. */
struct temper {
    double wanted_samples, weight_decay;
};
static const struct temper many_labels = {6e5, 0.05}, few_labels = {1e6, 0.15};

static const struct temper *temper_for(const convae_dataset *data)
{
    return 2 * dataset_labelled(data) > data->count ? &many_labels : &few_labels;
}

struct call {
    const convae_dataset *given;
    convae_classifier_options design;
    struct terms terms;
    convae_dataset *fitted; /* The given samples at the network's size. */
    struct coaching coaching;
};

/* `network` is NULL if the call is to make one. */
static convae_status call_open(struct call *call, const convae_network *network,
                               const convae_classifier_options *design,
                               const convae_train_options *training)
{
    TRY(sized_read(&call->design, sizeof call->design, design));
    TRY(design_read_terms(&call->terms, training, "a classifier"));
    const convae_classifier_options *ours = &call->design;
    if (ours->mirror > CONVAE_CHOICE_NO || ours->stack > CONVAE_CHOICE_NO ||
        ours->guesses > CONVAE_CHOICE_NO)
        return FAIL(CONVAE_ERROR_ARGUMENT, "mirror, stack and guesses each take a convae_choice");
    if (ours->side > 0 && (ours->side < LEAST_SIDE || ours->side > MOST_SIDE))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the side must be from %d to %d, not %u", LEAST_SIDE,
                    MOST_SIDE, ours->side);
    if (dataset_labelled(call->given) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "no image of %s has a class: put each class in a folder of its own, or give a "
                    "CSV file of names and classes as labels",
                    call->given->inputs.stores[0]->name);
    if (!call->terms.has_own_decay && call->terms.options.optimizer == CONVAE_OPTIMIZER_MUON)
        call->terms.options.weight_decay = temper_for(call->given)->weight_decay;
    const double choices[] = {ours->maps, ours->side, ours->mirror, ours->stack, ours->guesses};
    return terms_open(&call->terms, JOB, choices, COUNT_OF(choices), call->given, network);
}

static void call_close(struct call *call)
{
    split_release(&call->coaching.data);
    convae_dataset_free(call->fitted);
}

/* Images a little larger than the side keep their pixels, which a slight shrinking would blur. */
static convae_status choose_input(const struct call *call, convae_shape *input)
{
    const struct sample first = list_sample(&call->given->inputs, 0);
    *input = first.shape;
    if (first.is_image)
        TRY(dataset_usual_shape(call->given, input));
    if (size_min(input->rows, input->columns) < LEAST_SIDE)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the classifier takes images of at least %dx%d pixels, but %s has samples "
                    "of " SHAPE_FORMAT,
                    LEAST_SIDE, LEAST_SIDE, call->given->inputs.stores[0]->name,
                    SHAPE_FIELDS(*input));
    const double side = call->design.side ? call->design.side : USUAL_SIDE;
    const double scale = side / sqrt((double)shape_pixels(*input));
    if (first.is_image && scale < 0.8) {
        input->rows = 4 * (uint32_t)fmax(round(input->rows * scale / 4), 2);
        input->columns = 4 * (uint32_t)fmax(round(input->columns * scale / 4), 2);
    }
    return CONVAE_OK;
}

/* Each block halves the sides, down to a few pixels, and is wider by the first's maps or more. */
static void describe(const struct family *family, uint32_t maps, struct text *text)
{
    static const uint32_t widths[MOST_BLOCKS] = {1, 2, 4, 6, 8};
    size_t side = size_min(family->input.rows, family->input.columns);
    text_append(text, "conv 16 3 pad=1 bias=no name=stem; batchnorm; relu\n");
    for (size_t block = 0; block < MOST_BLOCKS && (block < 2 || side >= 6); block++) {
        const uint32_t width = widths[block] * maps;
        const bool pools = side >= 4;
        text_append(text,
                    "conv %u 3 pad=1 bias=no name=block%zu; %sbatchnorm; relu name=start%zu\n"
                    "conv %u 3 pad=1 bias=no; batchnorm; relu; add with=start%zu\n",
                    width, block + 1, pools ? "maxpool 2; " : "", block + 1, width, block + 1);
        side /= pools ? 2 : 1;
    }
    text_append(text, "globalavg; dense %zu name=scores; softmax\n", family->classes);
}

static bool needs_fitting(const convae_dataset *data, convae_shape input)
{
    bool differs = false;
    for (size_t i = 0; i < data->inputs.store_count; i++) {
        const struct store *store = data->inputs.stores[i];
        differs |= store->mixed || !shape_equal(store->shape, input);
    }
    return differs && (input.channels == 1 || input.channels == 3);
}

/* Gives the call its samples, with labels numbered as the network's classes. */
static convae_status take_samples(struct call *call, const convae_network *network)
{
    const convae_dataset *given = call->given;
    struct feed feed;
    TRY(feed_init(&feed, given, network));
    convae_dataset *matched;
    TRY(dataset_select(given, nullptr, given->count, &matched));
    const convae_status status = dataset_take_classes(matched, network);
    if (status != CONVAE_OK || !needs_fitting(given, network->input))
        return dataset_hand_over(status, matched, &call->fitted);
    const convae_status fitting = images_fit(matched, network, &call->fitted);
    convae_dataset_free(matched);
    return fitting;
}

static bool has_label(const convae_dataset *data, size_t sample)
{
    return data->labels[sample] >= 0;
}

static bool lacks_label(const convae_dataset *data, size_t sample)
{
    return !has_label(data, sample);
}

/* Only if asked: the rate ends at zero, so the last weights are the best, and labels are dear. */
static convae_status hold_out(struct call *call, size_t classes)
{
    const convae_dataset *data = call->fitted;
    const double share = call->terms.options.validation;
    struct split *split = &call->coaching.data;
    if (!(share > 0))
        return dataset_select(data, nullptr, data->count, &split->training);
    const struct split_request request = {(size_t)ceil(share * (double)dataset_labelled(data)),
                                          classes,
                                          random_derive(call->terms.options.seed, SEED_HOLD_OUT)};
    convae_dataset *labelled = nullptr, *others = nullptr;
    convae_status status = dataset_filter(data, has_label, &labelled);
    if (status == CONVAE_OK)
        status = dataset_filter(data, lacks_label, &others);
    if (status == CONVAE_OK)
        status = split_data(data->context, labelled, request, split);
    convae_dataset *kept = split->training;
    if (status == CONVAE_OK && others) {
        status = convae_dataset_join(kept, others, &split->training);
        convae_dataset_free(status == CONVAE_OK ? kept : nullptr);
    }
    convae_dataset_free(labelled);
    convae_dataset_free(others);
    return status;
}

static convae_status prepare(struct call *call, convae_network *network)
{
    struct coaching *coaching = &call->coaching;
    TRY(take_samples(call, network));
    if (dataset_classes(call->fitted) > network_classes(network))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the labels go up to %zu, but the classes are 0 to %zu",
                    dataset_classes(call->fitted) - 1, network_classes(network) - 1);
    TRY(hold_out(call, network_classes(network)));
    coaching->terms = &call->terms;
    coaching->guesses = call->design.guesses != CONVAE_CHOICE_NO;
    coaching->mirrors = call->design.mirror == CONVAE_CHOICE_YES;
    if (call->design.mirror == CONVAE_CHOICE_DEFAULT)
        TRY(mirroring_is_safe(coaching->data.training, network->input, &coaching->mirrors));
    return look_of_data(ONE_RANK, network, coaching->data.training, &coaching->look);
}

/* The stack is brief, so its reports have no steps, and serve only to cancel. */
static int report_stack(void *user, const convae_progress *progress)
{
    const convae_train_options *given = user;
    convae_progress brief = *progress;
    brief.step = brief.steps = 0;
    brief.stage = brief.stages = brief.epoch_ended = 0;
    return given->progress ? given->progress(given->user, &brief) : 0;
}

static convae_status start_from_stack(struct call *call, convae_network *network)
{
    convae_train_options *given = &call->terms.options;
    const convae_stack_options design = {sizeof design, .stages = "stem,block1",
                                         .seed = given->seed};
    const convae_train_options training = {sizeof training,          .seed = given->seed,
                                           .steps = STACK_STEPS,     .validation = CONVAE_NONE,
                                           .progress = report_stack, .user = given};
    convae_stack *stack;
    TRY(convae_stack_new(network, &design, &stack));
    convae_status status = convae_stack_fit(stack, call->coaching.data.training, &training);
    if (status == CONVAE_OK)
        status = convae_stack_initialise(stack, network);
    convae_stack_free(stack);
    return status;
}

static convae_status design_and_fit(struct call *call, convae_network **network)
{
    const convae_dataset *given = call->given;
    struct family family = {
        .job = JOB,
        .classes = size_max(dataset_classes(given), given->class_name_count),
        .describe = describe,
        .least_maps = 16,
        .most_maps = 128,
        .wanted_samples = temper_for(given)->wanted_samples,
    };
    if (!dataset_has_several_classes(given))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the labelled images of %s are all of one class, and a classifier needs two",
                    given->inputs.stores[0]->name);
    TRY(choose_input(call, &family.input));
    TRY(design_network(given->context, &family, call->design.maps, &call->terms, network));
    TRY(prepare(call, *network));
    TRY(dataset_give_classes(given, *network));
    TRY(preprocessing_propose(ONE_RANK, *network, call->coaching.data.training));
    (*network)->preprocessing_is_set = true;
    if (call->design.stack != CONVAE_CHOICE_NO && !call->terms.checkpoint.resumes)
        TRY(start_from_stack(call, *network));
    return coach(*network, &call->coaching);
}

convae_status convae_classifier_train(const convae_dataset *data,
                                      const convae_classifier_options *design,
                                      const convae_train_options *training,
                                      convae_network **classifier)
{
    REQUIRE(data);
    REQUIRE(classifier);
    struct call call = {.given = data};
    convae_network *made = nullptr;
    convae_status status = call_open(&call, nullptr, design, training);
    if (status == CONVAE_OK)
        status = design_and_fit(&call, &made);
    call_close(&call);
    return drill_hand_over(status, made, classifier);
}

convae_status convae_classifier_fit(convae_network *classifier, const convae_dataset *data,
                                    const convae_classifier_options *design,
                                    const convae_train_options *training)
{
    REQUIRE(classifier);
    REQUIRE(data);
    TRY(design_check_job(classifier, JOB));
    if (network_classes(classifier) == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "the classifier's network gives no classes");
    TRY(dataset_check_classes_known(data, classifier));
    struct call call = {.given = data};
    convae_status status = call_open(&call, classifier, design, training);
    if (status == CONVAE_OK)
        status = prepare(&call, classifier);
    if (status == CONVAE_OK)
        status = coach(classifier, &call.coaching);
    call_close(&call);
    return status;
}
