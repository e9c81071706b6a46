/* Decoding a folder on several threads, and no larger than a network needs. */
#include "core/error.h"
#include "net/network.h"
#include "support/image_checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    IMAGES = 300,
    LARGE_SIDE = 1500,
};

static void write_image(size_t index, size_t side)
{
    char path[32], *file = malloc(32 + side * side);
    ck_assert_ptr_nonnull(file);
    const size_t header = (size_t)snprintf(file, 32, "P5 %zu %zu 255 ", side, side);
    for (size_t i = 0; i < side * side; i++)
        file[header + i] = (char)noise_at(i, index, UINT8_MAX);
    snprintf(path, sizeof path, "images/%03zu.pgm", index);
    write_file(path, file, header + side * side);
    free(file);
}

/* Among small ones, two that outgrow a thread's first room. */
static size_t side_of(size_t index)
{
    return index == 100 || index == 200 ? LARGE_SIDE : 4 * (2 + index % 9);
}

static void *allocate_on_first_thread([[maybe_unused]] void *user, size_t bytes)
{
    return gettid() == getpid() ? malloc(bytes) : (abort(), nullptr);
}

static void release_on_first_thread([[maybe_unused]] void *user, void *memory)
{
    gettid() == getpid() ? free(memory) : abort();
}

static void assert_block_means(const float *got, size_t index)
{
    const size_t side = side_of(index), block = side / 4;
    double sums[4][4] = {};
    for (size_t i = 0; i < side * side; i++)
        sums[i / side / block][i % side / block] += noise_at(i, index, UINT8_MAX) / 255.0;
    float means[16];
    for (size_t i = 0; i < COUNT_OF(means); i++)
        means[i] = (float)(sums[i / 4][i % 4] / (double)(block * block));
    assert_close(got, means, COUNT_OF(means), 3e-5, "means");
}

START_TEST(each_image_lands_in_its_place_and_only_the_caller_allocates)
{
    for (size_t index = 0; index < IMAGES; index++)
        write_image(index, side_of(index));
    setenv("TMPDIR", ".", 1);
    const convae_context_options settings = {
        sizeof settings, .threads = 1 + (uint32_t)_i, .allocate = allocate_on_first_thread,
        .release = release_on_first_thread, .memory = _i == 3 ? 1 << 15 : 0};
    convae_context *context;
    convae_network *network;
    convae_dataset *data;
    ASSERT_OK(convae_context_new(&settings, &context));
    ASSERT_OK(convae_network_parse(context, "input 1x4x4; dense 2; softmax", 0, &network));
    const convae_dataset_options options = {sizeof options, .network = network};
    error_set("an earlier failure");
    ASSERT_OK(convae_dataset_open(context, "images", &options, &data));
    ck_assert_str_eq(convae_last_error(), "an earlier failure");
    float *values = calloc(IMAGES, 16 * sizeof *values);
    convae_tensor *batch;
    ASSERT_OK(convae_tensor_wrap(context, IMAGES, &network->input, values, &batch));
    ASSERT_OK(convae_dataset_read(data, 0, batch, nullptr));
    for (size_t index = 0; index < IMAGES; index++)
        assert_block_means(values + 16 * index, index);
    convae_tensor_free(batch);
    free(values);
    convae_dataset_free(data);
    convae_network_free(network);
    convae_context_free(context);
}
END_TEST

START_TEST(the_first_bad_file_is_the_one_named)
{
    for (size_t index = 0; index < 40; index++)
        write_image(index, 8);
    write_text("images/021.pgm", "damaged");
    write_text("images/022.pgm", "damaged too");
    for (int round = 0; round < 20; round++)
        ASSERT_FAILS(try_open("images", DEFAULTS), CONVAE_ERROR_FORMAT, "021.pgm: it is damaged");
    ck_assert_int_eq(mkfifo("images/0.png", 0600), 0);
    ASSERT_FAILS(try_open("images", DEFAULTS), CONVAE_ERROR_FILE, "0.png is a pipe");
}
END_TEST

static const struct {
    const char *description, *job;
    uint32_t held_side;
} users[] = {
    {"input 1x4x4; dense 2; softmax", nullptr, 4},
    {"input 3x4x4; dense 2; softmax", "classifier", 4},
    {"input 1x4x4; conv 1 3 pad=1", nullptr, 4},
    {"input 1x4x4; conv 1 3 pad=1", "denoiser", 16},
    {"input 1x4x4; upsample 2", nullptr, 16},
    {"input 1x18x18; dense 2; softmax", nullptr, 16},
    {"input 256x1x1; dense 2; softmax", nullptr, 16},
};

START_TEST(images_shrink_only_where_nothing_needs_them_larger)
{
    write_image(0, 16);
    convae_network *network;
    convae_dataset *data;
    ASSERT_OK(convae_network_parse(sandbox, users[_i].description, 0, &network));
    if (users[_i].job)
        ASSERT_OK(network_set_job(network, users[_i].job, "{}"));
    const convae_dataset_options options = {sizeof options, .network = network};
    ASSERT_OK(convae_dataset_open(sandbox, "images", &options, &data));
    ck_assert_uint_eq(data_info_of(data).shape.rows, users[_i].held_side);
    convae_dataset_free(data);
    convae_network_free(network);
}
END_TEST

static convae_status open_shrunk(void)
{
    return try_open("images", (convae_dataset_options){.least_side = 2});
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    for (size_t index = 0; index <= (size_t)_i; index++)
        write_image(index, 8);
    fail_each_allocation(open_shrunk);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, each_image_lands_in_its_place_and_only_the_caller_allocates, 0, 4);
    tcase_add_test(tests, the_first_bad_file_is_the_one_named);
    tcase_add_loop_test(tests, images_shrink_only_where_nothing_needs_them_larger, 0,
                        COUNT_OF(users));
    tcase_add_loop_test(tests, running_out_of_memory_leaks_nothing, 0, 3);
}
