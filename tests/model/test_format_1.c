/*
 * Models and checkpoints that version 1.0.0 wrote, which every later version must take. Never write
 * them anew. Each checkpoint is of a run in tasks/runs.h, an epoch short of the model beside it.
 */
#include "net/network.h"
#include "tasks/runs.h"

static const unsigned char first_model[] = {
#embed "format-1/first.safetensors"
};
static const unsigned char fit_model[] = {
#embed "format-1/fit.safetensors"
};
static const unsigned char fit_checkpoint[] = {
#embed "format-1/fit.checkpoint"
};
static const unsigned char stack_model[] = {
#embed "format-1/stack.safetensors"
};
static const unsigned char stack_checkpoint[] = {
#embed "format-1/stack.checkpoint"
};
static const unsigned char classifier_model[] = {
#embed "format-1/classifier.safetensors"
};
static const unsigned char classifier_checkpoint[] = {
#embed "format-1/classifier.checkpoint"
};
static const unsigned char denoiser_model[] = {
#embed "format-1/denoiser.safetensors"
};
static const unsigned char denoiser_checkpoint[] = {
#embed "format-1/denoiser.checkpoint"
};
static const unsigned char inspector_model[] = {
#embed "format-1/inspector.safetensors"
};
static const unsigned char inspector_checkpoint[] = {
#embed "format-1/inspector.checkpoint"
};
static const unsigned char reader_model[] = {
#embed "format-1/reader.safetensors"
};
static const unsigned char reader_checkpoint[] = {
#embed "format-1/reader.checkpoint"
};

#define FILES(kind) kind##_model, kind##_checkpoint, sizeof kind##_model, sizeof kind##_checkpoint

static const struct {
    const unsigned char *model, *checkpoint;
    size_t model_length, checkpoint_length;
    float outputs[4]; /* Spread evenly from the first to the last. */
} samples[RUN_KINDS] = {
    {FILES(fit), {0.01536394F, 0.01536394F, 0.06282298F, 0.9218131F}},
    {FILES(stack), {0.1068074F, -0.02814585F, 0.05100388F, 0.07662982F}},
    {FILES(classifier), {0.1378361F, 0.1378361F, 0.6400059F, 0.2221579F}},
    {FILES(denoiser), {-2.000515F, -2.013422F, -1.996401F, -1.959381F}},
    {FILES(inspector), {-2.983652F, -2.950249F, -2.961764F, -2.971761F}},
    {FILES(reader), {1.286334F, 0.3053209F, 0.6344091F, 0.5006425F}},
};

static convae_network *load(const char *path)
{
    convae_network *network = nullptr;
    ASSERT_OK(convae_network_load(sandbox, path, &network));
    return network;
}

static convae_network *load_sample(enum run_kind kind)
{
    write_file("sample", samples[kind].model, samples[kind].model_length);
    return load("sample");
}

static void assert_outputs(const convae_network *network, enum run_kind kind, double tolerance)
{
    const convae_shape shape = network_shape(network, (int)network->layer_count - 1);
    convae_tensor *inputs = nullptr, *outputs = nullptr;
    ASSERT_OK(convae_tensor_new(sandbox, 1, &network->input, &inputs));
    ASSERT_OK(convae_tensor_new(sandbox, 1, &shape, &outputs));
    for (size_t i = 0; i < shape_values(network->input); i++)
        convae_tensor_values(inputs)[i] = (float)(i * i % 17) / 16;
    ASSERT_OK(convae_network_predict(network, inputs, nullptr, outputs));
    float got[4];
    for (size_t i = 0; i < 4; i++)
        got[i] = convae_tensor_values(outputs)[i * (shape_values(shape) - 1) / 3];
    assert_close(got, samples[kind].outputs, 4, tolerance, "the outputs");
    convae_tensor_free(outputs);
    convae_tensor_free(inputs);
}

START_TEST(models_give_the_same_outputs)
{
    const enum run_kind kind = (enum run_kind)_i;
    convae_network *network = load_sample(kind);
    convae_dataset *data = run_data(kind);
    assert_outputs(network, kind, 1e-5);
    if (kind == RUN_FIT || kind == RUN_CLASSIFIER)
        ck_assert_str_eq(convae_network_class_name(network, 2), "iil");
    if (kind == RUN_INSPECTOR) {
        convae_inspection inspection = {.size = sizeof inspection};
        ASSERT_OK(convae_inspector_inspect(network, data, 1, nullptr, &inspection));
        ck_assert_double_eq_tol(inspection.score, 0.004505745, 1e-6);
        ck_assert_double_eq_tol(inspection.threshold, 0.005477155, 1e-8);
    }
    if (kind == RUN_READER) {
        convae_reader_evaluation evaluation = {.size = sizeof evaluation};
        ASSERT_OK(convae_reader_evaluate(network, data, nullptr, &evaluation));
        ck_assert_double_eq_tol(evaluation.loss, 4.655795, 1e-4);
    }
    convae_dataset_free(data);
    convae_network_free(network);
}
END_TEST

static int note_first_epoch(void *user, const convae_progress *progress)
{
    uint32_t *first = user;
    *first = *first > 0 ? *first : progress->epoch;
    return 0;
}

/* The last epoch runs here, so its rounding is this CPU's. */
START_TEST(checkpoints_resume_to_the_same_outputs)
{
    const enum run_kind kind = (enum run_kind)_i;
    write_file("first", first_model, sizeof first_model);
    write_file("checkpoint", samples[kind].checkpoint, samples[kind].checkpoint_length);
    uint32_t first_epoch = 0;
    ASSERT_OK(run_into("resumed", kind, kind <= RUN_STACK ? "first" : nullptr, 2,
                       &TRAINING(.epochs = 2, .batch = 8, .validation = 0.25, .learning_rate = 0.05,
                                 .checkpoint = "checkpoint", .progress = note_first_epoch,
                                 .user = &first_epoch)));
    ck_assert_uint_eq(first_epoch, 2);
    convae_network *network = load("resumed");
    assert_outputs(network, kind, 1e-4);
    convae_network_free(network);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, models_give_the_same_outputs, 0, RUN_KINDS);
    tcase_add_loop_test(tests, checkpoints_resume_to_the_same_outputs, 0, RUN_KINDS);
}
