/* What the tests of a good guest have the library do. */
#include "guest/tour.h"

#include "support/image_checks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    SAMPLES = 16,
    SIDE = 8,
    PIXELS = SIDE * SIDE,
    IMAGE_SIDE = 20,
    MOST_THREADS = 200,
};

static void write_data(void)
{
    FILE *rows = fopen("rows.csv", "w");
    ck_assert_ptr_nonnull(rows);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        char path[32], file[16 + IMAGE_SIDE * IMAGE_SIDE];
        const size_t header = (size_t)sprintf(file, "P5 %d %d 255 ", IMAGE_SIDE, IMAGE_SIDE);
        for (size_t i = header; i < sizeof file; i++)
            file[i] = (char)noise_at(i, sample, UINT8_MAX);
        snprintf(path, sizeof path, "images/%s/%zu.pgm", sample % 2 ? "odd" : "even", sample);
        write_file(path, file, header + (size_t)IMAGE_SIDE * IMAGE_SIDE);
        for (size_t i = 0; i < PIXELS; i++)
            fprintf(rows, "0.%u,", noise_at(i, sample, 999));
        fputs(sample % 2 ? "odd\n" : "even\n", rows);
    }
    fclose(rows);
}

void use_tour(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_checked_fixture(tests, write_data, nullptr);
}

convae_context_options tour_options(uint32_t threads)
{
    return (convae_context_options){sizeof(convae_context_options), threads,
                                    .convolution = CONVAE_CONVOLUTION_IM2COL};
}

convae_context *tour_context(uint32_t threads)
{
    convae_context *context;
    const convae_context_options options = tour_options(threads);
    ASSERT_OK(convae_context_new(&options, &context));
    return context;
}

static uint32_t add_file(uint32_t sum, const char *path)
{
    size_t length;
    char *bytes = read_file(path, &length);
    sum = (uint32_t)crc32_z(sum, (const Bytef *)bytes, length);
    free(bytes);
    return sum;
}

static void learn(convae_context *context, const char *model)
{
    convae_network *network;
    convae_dataset *images;
    convae_stack *stack;
    convae_trainer *trainer;
    const convae_train_options options = {sizeof options, .batch = 8, .steps = 3};
    ASSERT_OK(convae_network_parse(context, TOUR_NETWORK, 1, &network));
    const convae_dataset_options reading = {sizeof reading, .network = network};
    ASSERT_OK(convae_dataset_open(context, "images", &reading, &images));
    ASSERT_OK(convae_stack_new(network, nullptr, &stack));
    ASSERT_OK(convae_stack_fit(stack, images, &options));
    ASSERT_OK(convae_stack_initialise(stack, network));
    ASSERT_OK(convae_trainer_new(network, &options, &trainer));
    ASSERT_OK(convae_trainer_fit(trainer, images));
    ASSERT_OK(convae_network_save(network, model));
    convae_trainer_free(trainer);
    convae_stack_free(stack);
    convae_dataset_free(images);
    convae_network_free(network);
}

static void apply(convae_context *context, const char *model, const char *text, const char *page)
{
    convae_network *network;
    convae_dataset *rows;
    convae_tensor *outputs;
    ASSERT_OK(convae_network_load(context, model, &network));
    ASSERT_OK(convae_dataset_open(context, "rows.csv", nullptr, &rows));
    ASSERT_OK(convae_tensor_new(context, SAMPLES, &(convae_shape){2, 1, 1}, &outputs));
    ASSERT_OK(convae_network_predict_dataset(network, rows, nullptr, outputs));
    ASSERT_OK(convae_tensor_save_libsvm(outputs, rows, text));
    ASSERT_OK(convae_network_write_html(network, rows, nullptr, nullptr, page));
    convae_tensor_free(outputs);
    convae_dataset_free(rows);
    convae_network_free(network);
}

uint32_t tour(convae_context *context)
{
    char paths[3][32];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        snprintf(paths[i], sizeof paths[i], "%d-%zu", gettid(), i);
    learn(context, paths[0]);
    apply(context, paths[0], paths[1], paths[2]);
    return add_file(add_file(add_file(0, paths[0]), paths[1]), paths[2]);
}

convae_status predict_sum(convae_context *context, const convae_network *network, uint32_t *sum)
{
    constexpr size_t batch = 64;
    float values[batch * PIXELS], scores[batch * 2];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (float)noise_at(i, 0, UINT8_MAX) / 256;
    convae_tensor *inputs = nullptr, *outputs = nullptr;
    convae_status status =
        convae_tensor_wrap(context, batch, &(convae_shape){1, SIDE, SIDE}, values, &inputs);
    if (status == CONVAE_OK)
        status = convae_tensor_wrap(context, batch, &(convae_shape){2, 1, 1}, scores, &outputs);
    if (status == CONVAE_OK)
        status = convae_network_predict(network, inputs, nullptr, outputs);
    if (status == CONVAE_OK)
        *sum = (uint32_t)crc32_z(0, (const Bytef *)scores, sizeof scores);
    convae_tensor_free(inputs);
    convae_tensor_free(outputs);
    return status;
}

void on_threads(size_t threads, size_t stack_bytes, void *(*task)(void *), void *items,
                size_t item_bytes)
{
    pthread_t started[MOST_THREADS];
    pthread_attr_t attributes;
    ck_assert(threads <= MOST_THREADS && pthread_attr_init(&attributes) == 0 &&
              pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    for (size_t i = 0; i < threads; i++) {
        void *item = (char *)items + i * item_bytes;
        ck_assert_int_eq(pthread_create(&started[i], &attributes, task, item), 0);
    }
    for (size_t i = 0; i < threads; i++)
        pthread_join(started[i], nullptr);
    pthread_attr_destroy(&attributes);
}
