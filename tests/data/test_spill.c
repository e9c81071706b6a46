/* Samples that do not fit under a cap on memory. */
#include "data/handle.h"
#include "support/data_files.h"
#include "support/harness.h"
#include "support/image_checks.h"
#include "support/sandbox.h"

#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAP = 1 << 20,
    SAMPLES = 150,
    SIDE = 50,
    PIXELS = SIDE * SIDE,
};

static convae_context *capped_context(void)
{
    convae_context *context;
    setenv("TMPDIR", ".", 1);
    ASSERT_OK(convae_context_new(
        &(convae_context_options){sizeof(convae_context_options), .memory = CAP}, &context));
    return context;
}

/* As images, as bytes, as wide integers that must be converted, and as text. */
static const char *write_samples(int kind)
{
    static uint8_t bytes[SAMPLES][PIXELS];
    static int32_t wide[SAMPLES][PIXELS];
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        char path[32], file[16 + PIXELS];
        const int header = snprintf(file, sizeof file, "P5 %d %d 255 ", SIDE, SIDE);
        for (size_t i = 0; i < PIXELS; i++)
            wide[sample][i] = bytes[sample][i] = (uint8_t)noise_at(i, sample, UINT8_MAX);
        memcpy(file + header, bytes[sample], PIXELS);
        snprintf(path, sizeof path, "images/%03zu.pgm", sample);
        write_file(path, file, (size_t)header + PIXELS);
    }
    FILE *rows = fopen("rows.csv", "w");
    ck_assert_ptr_nonnull(rows);
    for (size_t i = 0; i < (size_t)SAMPLES * PIXELS; i++)
        fprintf(rows, "%d%s", bytes[i / PIXELS][i % PIXELS], (i + 1) % PIXELS ? "," : "\n");
    fclose(rows);
    write_npy("bytes.npy", "|u1", "150, 50, 50", bytes, sizeof bytes);
    write_npy("wide.npy", "<i4", "150, 50, 50", wide, sizeof wide);
    return (const char *[]){"images", "bytes.npy", "wide.npy", "rows.csv"}[kind];
}

START_TEST(streamed_samples_have_their_values)
{
    const char *path = write_samples(_i);
    convae_context *context = capped_context();
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(context, path, nullptr, &data));
    const struct store *store = data->inputs.stores[0];
    ck_assert(store->own.spill && store->own.claimed <= CAP / 4);
    float *values = samples_of(data, (convae_shape){1, SIDE, SIDE});
    size_t wrong = 0;
    for (size_t i = 0; i < (size_t)SAMPLES * PIXELS; i++)
        wrong += (uint32_t)(255 * values[i] + 0.25F) != noise_at(i % PIXELS, i / PIXELS, UINT8_MAX);
    ck_assert_uint_eq(wrong, 0);
    free(values);
    convae_dataset_free(data);
    ck_assert(samples_claim(context, CAP / 4));
    convae_context_free(context);
}
END_TEST

START_TEST(what_cannot_stream_or_fit_is_refused)
{
    convae_context *context = capped_context();
    convae_dataset *data;
    convae_network *network;
    convae_tensor *images, *outputs;
    const char *path = write_samples(0);
    setenv("TMPDIR", "absent", 1);
    ASSERT_FAILS(convae_dataset_open(context, path, nullptr, &data), CONVAE_ERROR_FILE, "absent");
    ASSERT_OK(convae_network_parse(context, "input 1x200x200; conv 16 3; globalavg", 0, &network));
    ASSERT_OK(convae_tensor_new(context, 1, &(convae_shape){1, 200, 200}, &images));
    ASSERT_OK(convae_tensor_new(context, 1, &(convae_shape){16, 1, 1}, &outputs));
    ASSERT_FAILS(convae_network_predict(network, images, nullptr, outputs), CONVAE_ERROR_LIMIT,
                 "half of the memory allowed");
    convae_tensor_free(images);
    convae_tensor_free(outputs);
    convae_network_free(network);
    convae_context_free(context);
}
END_TEST

START_TEST(large_images_shrink_by_a_whole_factor)
{
    write_file("a.pgm", "P5 4 2 255 \x00\x04\x10\x10\x08\x0c\x20\x20", 19);
    convae_dataset *data;
    const convae_dataset_options options = {sizeof options, .least_side = 1};
    ASSERT_OK(convae_dataset_open(sandbox, "a.pgm", &options, &data));
    ck_assert(shape_equal(data_info_of(data).shape, (convae_shape){1, 1, 2}));
    float *values = samples_of(data, (convae_shape){1, 1, 2});
    assert_close(values, (float[]){6 / 255.0F, 24 / 255.0F}, 2, 1e-6, "means");
    free(values);
    convae_dataset_free(data);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, streamed_samples_have_their_values, 0, 4);
    tcase_add_test(tests, what_cannot_stream_or_fit_is_refused);
    tcase_add_test(tests, large_images_shrink_by_a_whole_factor);
}
