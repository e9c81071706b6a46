/* Greedy training of a stack: each stage in turn, with those below it fixed. */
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

static convae_status rescale(const struct course *course, const struct stage *stage, float *factor)
{
    convae_network *network = course->stack->network;
    convae_dataset *probe;
    TRY(select_evenly(network->context, course->data.training, PROBE_SAMPLES, &probe));
    const convae_status status = rescale_stage(network, stage, probe, factor);
    convae_dataset_free(probe);
    return status;
}

static convae_status teach(struct lesson *lesson, const struct course *course, size_t index)
{
    convae_stack *stack = course->stack;
    struct stage *stage = &stack->stages[index];
    TRY(lesson_open(lesson, course, index, &course->data, false));
    const struct recipe *recipe = &lesson->run.recipe;
    if (recipe->steps > recipe->epoch_steps && lesson_can_keep_codes(lesson, course)) {
        lesson_close(lesson);
        TRY(lesson_open(lesson, course, index, &course->data, true));
    }
    recipe_log(lesson->run.trainer, recipe);

    double loss_before;
    TRY(measure_loss(&lesson->run, &loss_before));
    const convae_status status = loop_run(&lesson->run);
    /* A stage that diverged is worth less than what the stack had. */
    if (status != CONVAE_OK && status != CONVAE_CANCELLED)
        return status;
    autoencoder_give_back(&lesson->autoencoder);
    stack->trained_stages = size_max(stack->trained_stages, index + 1);
    stage->loss_before = loss_before;
    TRY(measure_loss(&lesson->run, &stage->loss_after));
    stage->rescaled = 1;
    if (!stack->options.keep_scale)
        TRY(rescale(course, stage, &stage->rescaled));
    TRY(unroll_keep_decoder(&lesson->autoencoder, &stack->options, stage));
    return status;
}

static convae_status run_course(struct course *course, const convae_dataset *data)
{
    convae_network *network = course->stack->network;
    struct feed feed;
    TRY(feed_init(&feed, data, network));
    const struct split_request request = {
        .held_out = recipe_held_out(&course->options, PURPOSE_PRETRAIN, dataset_info(data).samples),
        .seed = random_derive(course->options.seed, SEED_HOLD_OUT),
    };
    TRY(split_data(network->context, data, request, &course->data));
    TRY(preprocessing_propose(ONE_RANK, network, course->data.training));
    if (course->options.minutes > 0) {
        uint64_t steps;
        TRY(course_count_steps(course, &steps));
        course->options.steps = steps;
        loop_log_steps(network->context, steps);
    }
    for (size_t i = 0; i < course->stack->stage_count; i++) {
        struct lesson lesson;
        const convae_status status = teach(&lesson, course, i);
        lesson_close(&lesson);
        if (status != CONVAE_OK && status != CONVAE_CANCELLED)
            error_locate("stage %zu (layer %s)", i + 1,
                         layer_info(network, course->stack->stages[i].first).name);
        TRY(status);
    }
    return CONVAE_OK;
}

convae_status convae_stack_train(convae_stack *stack, const convae_dataset *data,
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
