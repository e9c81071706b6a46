/* What plans promise: the same bits at any thread count, no allocation, and enough tasks. */
#include "core/error.h"
#include "support/harness.h"

#include <convae/convae.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char *const descriptions[] = {
    "input 1x28x28; conv 6 5 pad=2; relu; maxpool 2; conv 16 5; relu; maxpool 2; dense 120; relu; "
    "dropout 0.2; dense 10; softmax",
    "input 1x28x28; noise binomial 0.3; conv 20 7 name=e; stanh; maxpool 2 name=p; unpool of=p; "
    "deconv tied=e; stanh",
    "input 40x14x14; conv 70 5 name=e; stanh; maxpool 2 name=p; unpool of=p; deconv tied=e",
    "input 3x24x20; conv 32 3 pad=1; batchnorm; relu; conv 64 3 pad=1; batchnorm; relu; maxpool 2; "
    "dense 90; tanh; dense 10; softmax",
    "input 1x96x80; conv 24 4 stride=2 pad=1; leaky name=s; conv 24 3 pad=1 groups=24; conv 40 4 "
    "stride=2 pad=1; leaky; deconv 24 4 stride=2 pad=1; add with=s; deconv 1 4 stride=2 pad=1; "
    "sigmoid",
};
static const size_t batches[] = {1, 7, 40};

struct host {
    atomic_size_t allocations;
    uint32_t steps, fewest_tasks;
    double seconds, operations;
    bool only_im2col;
};

static void *allocate(void *user, size_t bytes)
{
    ((struct host *)user)->allocations++;
    /* No result may depend on what memory held before. */
    void *memory = malloc(bytes);
    return memory ? memset(memory, 0xff, bytes) : nullptr;
}

static void release([[maybe_unused]] void *user, void *memory)
{
    free(memory);
}

static void record_step(void *user, const convae_step_profile *step)
{
    struct host *host = user;
    host->steps++;
    host->seconds += step->seconds;
    host->operations += step->operations;
    if (step->operations > 0 && strcmp(step->algorithm, "im2col") != 0)
        host->only_im2col = false;
    if (step->operations > 1e9 && step->tasks < host->fewest_tasks)
        host->fewest_tasks = step->tasks;
}

struct bench {
    convae_context *context;
    convae_network *network;
    convae_trainer *trainer;
    convae_tensor *inputs, *outputs;
    int32_t *labels;
    size_t output_floats;
};

static struct bench bench_new(const char *description, size_t batch, convae_context_options options)
{
    struct bench bench = {};
    struct random random = {3};
    convae_network_info info = {.size = sizeof info};
    options.size = sizeof options;
    options.allocate = allocate;
    options.release = release;
    ASSERT_OK(convae_context_new(&options, &bench.context));
    ASSERT_OK(convae_network_parse(bench.context, description, 1, &bench.network));
    ASSERT_OK(convae_network_get_info(bench.network, &info));
    ASSERT_OK(convae_trainer_new(bench.network, nullptr, &bench.trainer));
    ASSERT_OK(convae_tensor_new(bench.context, batch, &info.input, &bench.inputs));
    ASSERT_OK(convae_tensor_new(bench.context, batch, &info.output, &bench.outputs));
    bench.output_floats = batch * info.output.channels * info.output.rows * info.output.columns;
    for (size_t i = 0; i < batch * info.input.channels * info.input.rows * info.input.columns; i++)
        convae_tensor_values(bench.inputs)[i] = (float)random_below(&random, 256) / 255;
    bench.labels = info.classes ? calloc(batch, sizeof *bench.labels) : nullptr;
    for (size_t i = 0; bench.labels && i < batch; i++)
        bench.labels[i] = (int32_t)random_below(&random, info.classes);
    return bench;
}

static void step_and_predict(const struct bench *bench)
{
    ASSERT_OK(convae_trainer_step(bench->trainer, bench->inputs, bench->labels, nullptr, nullptr));
    ASSERT_OK(convae_network_predict(bench->network, bench->inputs, nullptr, bench->outputs));
}

static void bench_free(struct bench *bench)
{
    free(bench->labels);
    convae_tensor_free(bench->inputs);
    convae_tensor_free(bench->outputs);
    convae_trainer_free(bench->trainer);
    convae_network_free(bench->network);
    convae_context_free(bench->context);
}

START_TEST(threads_change_no_bit_and_later_steps_allocate_nothing)
{
    static const uint32_t threads[] = {1, 2, 5};
    struct bench benches[COUNT_OF(threads)];
    struct host host = {};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        benches[i] =
            bench_new(descriptions[_i / COUNT_OF(batches)], batches[_i % COUNT_OF(batches)],
                      (convae_context_options){.threads = threads[i], .user = &host});
        step_and_predict(&benches[i]);
        const size_t allocations = host.allocations;
        step_and_predict(&benches[i]);
        ck_assert_uint_eq(host.allocations, allocations);
        assert_close(convae_tensor_values(benches[i].outputs),
                     convae_tensor_values(benches[0].outputs), benches[0].output_floats, 0,
                     "outputs");
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        bench_free(&benches[i]);
}
END_TEST

START_TEST(the_profile_counts_every_product_and_shows_forced_im2col)
{
    struct host host = {.only_im2col = true};
    const uint32_t convolution = _i ? CONVAE_CONVOLUTION_IM2COL : CONVAE_CONVOLUTION_FASTEST;
    struct bench bench =
        bench_new("input 1x9x9; conv 4 3; conv 5 2", 3,
                  (convae_context_options){
                      .convolution = convolution, .profile = record_step, .user = &host});
    ASSERT_OK(convae_network_predict(bench.network, bench.inputs, nullptr, bench.outputs));
    ck_assert_double_eq(host.operations, 2.0 * 3 * (7 * 7 * 4 * 9 + 6 * 6 * 5 * 16));
    ck_assert_uint_eq(host.steps, 5);
    ck_assert_double_gt(host.seconds, 0);
    ck_assert_int_eq(host.only_im2col, _i);
    double peak = 0;
    ASSERT_OK(convae_context_measure_peak(bench.context, &peak));
    ck_assert(peak > 0 && isfinite(peak));
    bench_free(&bench);
}
END_TEST

START_TEST(a_large_batch_has_tasks_for_64_cores)
{
    struct host host = {.fewest_tasks = UINT32_MAX};
    struct bench bench = bench_new(descriptions[2], 256,
                                   (convae_context_options){.profile = record_step, .user = &host});
    step_and_predict(&bench);
    ck_assert_uint_ge(host.fewest_tasks, 64);
    ck_assert_uint_lt(host.fewest_tasks, UINT32_MAX);
    bench_free(&bench);
}
END_TEST

/* The dense layer's weights outweigh a slice, so its 32 kB of inputs are kept for a whole batch. */
START_TEST(a_prediction_is_split_to_fit_a_cap_on_memory)
{
    const char *description = "input 2x4x4; upsample 16; dense 64";
    struct host host = {};
    error_set("an earlier failure");
    struct bench benches[2];
    for (size_t i = 0; i < COUNT_OF(benches); i++) {
        benches[i] = bench_new(
            description, 250,
            (convae_context_options){.threads = 2, .memory = i * 8'000'000, .user = &host});
        ASSERT_OK(convae_network_predict(benches[i].network, benches[i].inputs, nullptr,
                                         benches[i].outputs));
    }
    assert_close(convae_tensor_values(benches[1].outputs), convae_tensor_values(benches[0].outputs),
                 benches[0].output_floats, 1e-5, "outputs");
    ck_assert_str_eq(convae_last_error(), "an earlier failure");
    bench_free(&benches[0]);
    bench_free(&benches[1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_prediction_is_split_to_fit_a_cap_on_memory);
    tcase_add_loop_test(tests, threads_change_no_bit_and_later_steps_allocate_nothing, 0,
                        COUNT_OF(descriptions) * COUNT_OF(batches));
    tcase_add_loop_test(tests, the_profile_counts_every_product_and_shows_forced_im2col, 0, 2);
    tcase_add_test(tests, a_large_batch_has_tasks_for_64_cores);
}
