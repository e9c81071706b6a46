/* Memory stays flat however long a host goes on, counting what other libraries take for us. */
#include "support/sandbox.h"

#include <malloc.h>

enum {
    SAMPLES = 4,
    SIDE = 6,
    WARM_UP = 50,
    /* malloc keeps some freed blocks at hand, and counts them as taken. A leak would take more. */
    SLACK_BYTES = 8192,
};

static const char description[] = "input 1x6x6; conv 2 3; batchnorm; relu; dense 2; softmax";
static const convae_shape shape = {1, SIDE, SIDE};
static float pixels[SAMPLES * SIDE * SIDE] = {1, [40] = 0.5F};

/* Under AddressSanitizer this stays at zero, and its own check for leaks stands in. */
static size_t taken_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

START_TEST(a_million_predictions_take_no_memory)
{
    convae_network *network;
    convae_tensor *input;
    ASSERT_OK(convae_network_parse(sandbox, description, 0, &network));
    ASSERT_OK(convae_tensor_wrap(sandbox, 1, &shape, pixels, &input));
    ASSERT_OK(convae_network_classify(network, input, &(int32_t){0}, nullptr));
    const size_t before = taken_bytes();
    size_t failures = 0;
    largest_allocation();
    for (size_t i = 0; i < 1000000; i++)
        failures += convae_network_classify(network, input, &(int32_t){0}, nullptr) != CONVAE_OK;
    ck_assert_uint_eq(failures, 0);
    ck_assert_uint_eq(largest_allocation(), 0);
    ck_assert_uint_le(taken_bytes(), before + SLACK_BYTES);
    convae_tensor_free(input);
    convae_network_free(network);
}
END_TEST

static void load_train_and_free(void)
{
    static const int32_t labels[SAMPLES] = {0, 1, 0, 1};
    const convae_train_options options = {sizeof options, .steps = 2, .validation = CONVAE_NONE};
    convae_context *context;
    convae_network *network;
    convae_dataset *data;
    convae_trainer *trainer;
    ASSERT_OK(convae_context_new(nullptr, &context));
    ASSERT_OK(convae_network_load(context, "model", &network));
    ASSERT_OK(
        convae_dataset_wrap(context, SAMPLES, &shape, CONVAE_TYPE_FLOAT32, pixels, labels, &data));
    ASSERT_OK(convae_trainer_new(network, &options, &trainer));
    ASSERT_OK(convae_trainer_fit(trainer, data));
    convae_trainer_free(trainer);
    convae_dataset_free(data);
    convae_network_free(network);
    convae_context_free(context);
}

START_TEST(a_thousand_cycles_leave_nothing)
{
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, description, 0, &network));
    ASSERT_OK(convae_network_save(network, "model"));
    convae_network_free(network);
    size_t before = 0;
    for (size_t cycle = 0; cycle < WARM_UP + 1000; cycle++) {
        before = cycle == WARM_UP ? taken_bytes() : before;
        load_train_and_free();
    }
    ck_assert_uint_le(taken_bytes(), before + SLACK_BYTES);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, a_million_predictions_take_no_memory);
    tcase_add_test(tests, a_thousand_cycles_leave_nothing);
}
