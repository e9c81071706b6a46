/* Trainers, stacks, reports and pictures, under every fault. */
#include "core/error.h"
#include "faults/trial.h"

#include <stdio.h>
#include <unistd.h>

#define TRAINING(...) SIZED(convae_train_options, .steps = 4, .batch = 4, __VA_ARGS__)

static const char classifier[] =
    "input 1x8x8; conv 3 3 name=c; batchnorm; relu; maxpool 2; conv 4 2; tanh; dense 2; softmax";
static const int32_t labels[SAMPLES] = {1};

START_TEST(steps)
{
    set_scene(classifier);
    const convae_train_options *options = SIZED(convae_train_options, .optimizer = (uint32_t)_i);
    const convae_tensor *inputs = scene.inputs;
    float values[3];
    SURVIVES(convae_trainer_new(N(scene.network), options, N(&made.trainer)));
    ASSERT_OK(convae_trainer_new(scene.network, options, &scene.trainer));
    convae_trainer *trainer = scene.trainer;
    if (_i == CONVAE_OPTIMIZER_SDLM) {
        SURVIVES(convae_trainer_estimate_curvature(N(trainer), N(inputs)));
        SURVIVES(convae_trainer_get_curvature(N(trainer), N("c.bias"), N(values), 3));
    }
    SURVIVES(convae_trainer_set_learning_rate(N(trainer), 1e-3));
    SURVIVES(convae_trainer_step(N(trainer), N(inputs), labels, nullptr, nullptr));
    SURVIVES(convae_trainer_forward(N(trainer), N(inputs), N(scene.outputs)));
    for (struct trial trial = {.call = "convae_trainer_backward"}; trial_begins(&trial);) {
        trial_ends(&trial, convae_trainer_backward(N(trainer), N(scene.outputs)));
        ASSERT_OK(convae_trainer_forward(trainer, inputs, scene.outputs));
    }
    SURVIVES(convae_trainer_compute_gradients(N(trainer), N(inputs), labels, nullptr, nullptr));
    SURVIVES(convae_trainer_get_gradient(N(trainer), N("c.bias"), N(values), 3));
    SURVIVES(convae_trainer_set_gradient(N(trainer), N("c.bias"), N(values), 3));
    SURVIVES(convae_trainer_update(N(trainer)));
}
END_TEST

#define CANCELLED "cancelled"

static int cancel_midway([[maybe_unused]] void *user, const convae_progress *progress)
{
    return progress->epoch_ended && progress->stage == progress->stages;
}

/* Keeps the checkpoint of a run on a copy of the network, cancelled in its last stage. */
static void cancel_once(convae_status (*train)(const convae_train_options *options),
                        convae_train_options options)
{
    convae_network *start;
    ASSERT_OK(convae_network_copy(scene.network, &start));
    options.progress = cancel_midway;
    ck_assert_int_eq(train(&options), CONVAE_CANCELLED);
    ck_assert_int_eq(rename(CHECKPOINT, CANCELLED), 0);
    convae_trainer_free(scene.trainer);
    scene.trainer = nullptr;
    convae_network_free(scene.network);
    scene.network = start;
}

/* Every round but the unbroken one then resumes from it. */
static void survive_resuming(convae_status (*train)(const convae_train_options *options),
                             const convae_train_options *options)
{
    cancel_once(train, *options);
    for (struct trial trial = {"resuming", .trains = true}; trial_begins(&trial);) {
        if (trial.result)
            ck_assert_int_eq(link(CANCELLED, CHECKPOINT), 0);
        trial_ends(&trial, train(options));
    }
}

static convae_status fit(const convae_train_options *options)
{
    TRY(convae_trainer_new(scene.network, options, &scene.trainer));
    return convae_trainer_fit(N(scene.trainer), N(scene.data));
}

static void name_classes(void)
{
    static const char *const names[SAMPLES] = {"a", "b", "a", "b", "a", "b",
                                               "a", "b", "a", "b", "a", "b"};
    convae_dataset *numbered = scene.data;
    ASSERT_OK(convae_dataset_with_texts(numbered, names, &scene.data));
    convae_dataset_free(numbered);
}

/* One case for each optimiser, and a last that resumes. */
START_TEST(fitting)
{
    set_scene(classifier);
    name_classes();
    const convae_train_options *options =
        TRAINING(.optimizer = (uint32_t)size_min((size_t)_i, CONVAE_OPTIMIZER_SDLM),
                 .validation = 0.3, .augment = CONVAE_AUGMENT_AFFINE, .checkpoint = CHECKPOINT,
                 .checkpoint_seconds = 1e-9);
    if (_i > CONVAE_OPTIMIZER_SDLM)
        survive_resuming(fit, options);
    else
        SURVIVES_TRAINING(fit(options));
}
END_TEST

#define ALL_STAGES SIZED(convae_stack_options, .stages = "all")

static convae_status pretrain(const convae_train_options *options)
{
    TRY(convae_stack_new(scene.network, ALL_STAGES, &scene.stack));
    return convae_stack_fit(N(scene.stack), N(scene.data), options);
}

START_TEST(stacks)
{
    set_scene(classifier);
    const convae_train_options *options = TRAINING(.checkpoint = _i ? CHECKPOINT : nullptr);
    SURVIVES(convae_stack_new(N(scene.network), ALL_STAGES, N(&made.stack)));
    if (_i == 2)
        survive_resuming(pretrain, options);
    else
        SURVIVES_TRAINING(pretrain(options));
    const convae_stack *stack = scene.stack;
    convae_stage_info top = {.size = sizeof top};
    SURVIVES(convae_stack_get_stage_info(N(stack), 1, N(&top)));
    convae_tensor_free(scene.outputs);
    ASSERT_OK(convae_tensor_new(scene.context, SAMPLES, &top.code, &scene.outputs));
    SURVIVES(convae_stack_encode(N(stack), N(scene.data), N(scene.outputs)));
    SURVIVES(convae_stack_unroll(N(stack), N(&made.network)));
    SURVIVES(convae_stack_initialise(N(stack), N(scene.network)));
}
END_TEST

START_TEST(reports)
{
    set_scene(classifier);
    const convae_network *network = scene.network;
    uint64_t counts[4];
    SURVIVES(convae_network_evaluate(N(network), N(scene.data), 0, N(SIZED(convae_evaluation))));
    SURVIVES(convae_report_new(N(network), N(scene.data), 0, N(&made.report)));
    ASSERT_OK(convae_report_new(network, scene.data, 0, &scene.report));
    const convae_report *report = scene.report;
    SURVIVES(convae_report_get_evaluation(N(report), N(SIZED(convae_evaluation))));
    SURVIVES(convae_report_get_confusion(N(report), N(counts), 2));
    SURVIVES(convae_report_reject(N(report), 0.1, N(SIZED(convae_rejection))));
    SURVIVES(convae_report_find_rejection(N(report), 10, N(SIZED(convae_rejection))));
    SURVIVES(convae_report_draw_mistakes(N(report), N(OUT)));
    SURVIVES(convae_report_draw_rejection(N(report), N(OUT)));
}
END_TEST

static const convae_progress *next_step(convae_progress *progress)
{
    progress->samples = ++progress->step;
    return progress;
}

START_TEST(pictures)
{
    set_scene(_i ? classifier : "input 1x8x8; conv 3 3 name=c; deconv tied=c");
    const convae_network *network = scene.network;
    convae_progress progress = {.size = sizeof progress, .steps = 99, .loss = 1};
    SURVIVES(convae_curve_new(N(scene.context), N(&made.curve)));
    ASSERT_OK(convae_curve_new(scene.context, &scene.curve));
    SURVIVES(convae_curve_add(N(scene.curve), N(next_step(&progress))));
    SURVIVES(convae_network_write_html(N(network), N(scene.data), scene.curve, nullptr, N(OUT)));
    if (_i)
        return;
    SURVIVES(convae_curve_draw(N(scene.curve), N(OUT)));
    SURVIVES(convae_network_draw_filters(N(network), nullptr, N(OUT)));
    SURVIVES(convae_network_draw_maps(N(network), N(scene.data), 2, nullptr, N(OUT)));
    SURVIVES(convae_network_draw_reconstructions(N(network), N(scene.data), 2, N(OUT)));
}
END_TEST

void add_tests(TCase *tests)
{
    use_trials(tests);
    tcase_add_loop_test(tests, steps, CONVAE_OPTIMIZER_SGD, CONVAE_OPTIMIZER_SDLM + 1);
    tcase_add_loop_test(tests, fitting, CONVAE_OPTIMIZER_ADAMW, CONVAE_OPTIMIZER_SDLM + 2);
    tcase_add_loop_test(tests, stacks, 0, 3);
    tcase_add_test(tests, reports);
    tcase_add_loop_test(tests, pictures, 0, 2);
}
