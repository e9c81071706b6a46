/* Greedy training of a stack: each stage in turn, with those below it fixed. */
#include "train/digest.h"
#include "train/evaluate.h"
#include "train/lesson.h"
#include "train/options.h"
#include "train/preprocessing.h"
#include "train/rescale.h"
#include "train/unroll.h"

/* Enough samples to measure a mean on. */
enum {
    PROBE_SAMPLES = 1000
};

static convae_status measure_loss(const struct run *run, double *loss)
{
    const struct objective *objective = &run->trainer->objective;
    convae_dataset *probe;
    TRY(select_evenly(objective->network->context,
                      run->data->held_out ? run->data->held_out : run->data->training,
                      PROBE_SAMPLES, &probe));
    convae_evaluation evaluation;
    const convae_status status = evaluate(objective, probe, &evaluation);
    convae_dataset_free(probe);
    TRY(status);
    *loss = evaluation.loss;
    return CONVAE_OK;
}

/* On a copy of the stack's network, which must not change while anything can still fail. */
static convae_status find_factor(const struct course *course, const struct autoencoder *trained,
                                 float *factor)
{
    convae_network *copy;
    TRY(convae_network_copy(course->stack->network, &copy));
    autoencoder_give_back(trained, copy);
    convae_dataset *probe = nullptr;
    convae_status status =
        select_evenly(copy->context, course->data.training, PROBE_SAMPLES, &probe);
    if (status == CONVAE_OK)
        status = rescale_find_factor(copy, trained->stage, probe, factor);
    convae_dataset_free(probe);
    convae_network_free(copy);
    return status;
}

/* Which stage is in training. It decides what else there is to restore. */
static void keep_place(struct ledger *ledger, void *state)
{
    struct course *course = state;
    ledger_enter(ledger, "course");
    course->index = ledger_count(ledger, "stage", course->index, course->stack->stage_count - 1);
    course->reads_codes = ledger_count(ledger, "reads_codes", course->reads_codes, 1);
    course->loss_before = ledger_real(ledger, "loss_before", course->loss_before);
}

static void keep_course(struct ledger *ledger, void *state)
{
    const struct course *course = state;
    convae_stack *stack = course->stack;
    for (size_t i = 0; i < course->index; i++) {
        struct stage *stage = &stack->stages[i];
        const size_t floats = unroll_decoder_floats(stack->network, stage);
        ledger_enter(ledger, "stage%zu", i + 1);
        ledger_floats(ledger, "decoder", stage->decoder, floats);
        ledger_floats(ledger, "rescaled", &stage->rescaled, 1);
        stage->loss_before = ledger_real(ledger, "loss_before", stage->loss_before);
        stage->loss_after = ledger_real(ledger, "loss_after", stage->loss_after);
    }
    keep_place(ledger, state);
    ledger_network(ledger, stack->network);
    if (ledger_restores(ledger))
        stack->trained_stages = size_max(stack->trained_stages, course->index);
}

static convae_status open_lesson(struct lesson *lesson, struct course *course)
{
    const bool resumes = course->checkpoint.resumes;
    TRY(lesson_open(lesson, course, course->index, &course->data, false));
    const struct recipe *recipe = &lesson->run.recipe;
    if (!resumes)
        course->reads_codes =
            recipe->steps > recipe->epoch_steps && lesson_can_keep_codes(lesson, course);
    if (course->reads_codes && lesson->autoencoder.input_layer != LAYER_INPUT) {
        lesson_close(lesson);
        TRY(lesson_open(lesson, course, course->index, &course->data, true));
    }
    lesson->run.checkpoint = &course->checkpoint;
    recipe_log(lesson->run.trainer, recipe);
    return resumes ? CONVAE_OK : measure_loss(&lesson->run, &course->loss_before);
}

/* The stack takes all of a trained stage, or nothing. */
static convae_status take_stage(const struct lesson *lesson, const struct course *course)
{
    convae_stack *stack = course->stack;
    struct stage stage = stack->stages[course->index];
    stage.loss_before = course->loss_before;
    stage.rescaled = 1;
    TRY(measure_loss(&lesson->run, &stage.loss_after));
    if (!stack->options.keep_scale)
        TRY(find_factor(course, &lesson->autoencoder, &stage.rescaled));
    TRY(unroll_keep_decoder(&lesson->autoencoder, &stack->options, &stage));

    autoencoder_give_back(&lesson->autoencoder, stack->network);
    rescale_layer(stack->network, stage.first, stage.rescaled);
    stack->stages[course->index] = stage;
    stack->trained_stages = size_max(stack->trained_stages, course->index + 1);
    return CONVAE_OK;
}

static convae_status teach(struct lesson *lesson, struct course *course)
{
    TRY(open_lesson(lesson, course));
    const convae_status status = loop_run(&lesson->run);
    /* A stage that diverged is worth less than what the stack had. */
    if (status == CONVAE_OK || status == CONVAE_CANCELLED)
        TRY(take_stage(lesson, course));
    return status;
}

static uint32_t digest_design(const convae_stack *stack)
{
    const convae_stack_options *options = &stack->options;
    const uint64_t choices[] = {options->noise, options->untied, options->seed,
                                options->keep_scale};
    uint32_t digest = digest_bytes(0, choices, sizeof choices);
    for (size_t i = 0; i < stack->stage_count; i++)
        digest = digest_bytes(digest, &(int32_t){stack->stages[i].first}, sizeof(int32_t));
    return digest_bytes(digest, &options->noise_amount, sizeof options->noise_amount);
}

static convae_status turn_minutes_into_steps(struct course *course)
{
    uint64_t steps = 0;
    TRY(course->checkpoint.resumes ? routine_recall_steps(&course->checkpoint, &steps)
                                   : course_count_steps(course, &steps));
    course->options.steps = steps;
    loop_log_steps(course->stack->network->context, steps);
    return CONVAE_OK;
}

static convae_status run_course(struct course *course, const convae_dataset *data)
{
    convae_network *network = course->stack->network;
    struct feed feed;
    TRY(feed_init(&feed, data, network));
    const struct origin origin = {"stack", digest_design(course->stack), &course->options, data,
                                  network};
    TRY(checkpoint_open(&course->checkpoint, ONE_RANK, &origin));
    course->checkpoint.outer = (struct keeper){keep_course, course};
    const struct split_request request = {
        .held_out = recipe_held_out(&course->options, PURPOSE_PRETRAIN, dataset_info(data).samples),
        .seed = random_derive(course->options.seed, SEED_HOLD_OUT),
    };
    TRY(split_data(network->context, data, request, &course->data));
    TRY(preprocessing_propose(ONE_RANK, network, course->data.training));
    if (course->options.minutes > 0)
        TRY(turn_minutes_into_steps(course));
    TRY(checkpoint_restore(&course->checkpoint, (struct keeper){keep_place, course}));
    TRY(checkpoint_restore(&course->checkpoint, course->checkpoint.outer));
    for (; course->index < course->stack->stage_count; course->index++) {
        struct lesson lesson;
        const convae_status status = teach(&lesson, course);
        lesson_close(&lesson);
        if (status != CONVAE_OK && status != CONVAE_CANCELLED)
            error_locate("stage %zu (layer %s)", course->index + 1,
                         name_of_layer(network, course->stack->stages[course->index].first));
        TRY(status);
    }
    return CONVAE_OK;
}

convae_status convae_stack_fit(convae_stack *stack, const convae_dataset *data,
                               const convae_train_options *options)
{
    REQUIRE(stack);
    REQUIRE(data);
    struct course course = {.stack = stack, .start = clock_seconds()};
    TRY(options_read(&course.options, options));
    TRY(ranks_refuse(&course.options, "a stack"));
    const uint32_t loss = course.options.loss;
    if (loss != CONVAE_LOSS_DEFAULT && loss != CONVAE_LOSS_MSE && loss != CONVAE_LOSS_L1)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a stack reconstructs under the loss mse or l1");
    const convae_status status = run_course(&course, data);
    split_release(&course.data);
    preprocessing_settle(stack->network);
    return status;
}
