/*
 * A plain and a denoising dense auto-encoder learn from the same images. Each then has its filters
 * drawn, and what it makes of test images that have lost half of their pixels.
 *
 *     cc dense_autoencoder.c $(pkg-config --cflags --libs convae) -o dense_autoencoder
 *     ./dense_autoencoder fashion-mnist/
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

#define AUTOENCODER "dense 100 name=code; sigmoid; dense tied=code; sigmoid"

enum {
    SIDE = 28,
    TEST_SAMPLES = 500,
};

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        exit(1);
    }
}

/* The first test images with half of their pixels zeroed, and the whole ones as their targets. */
static convae_dataset *damaged_images(convae_context *context, const char *path)
{
    static float whole[TEST_SAMPLES * SIDE * SIDE], damaged[TEST_SAMPLES * SIDE * SIDE];
    const convae_shape shape = {1, SIDE, SIDE};
    const convae_dataset_options options = {.size = sizeof options, .split = CONVAE_SPLIT_TEST};
    convae_dataset *test, *inputs, *targets, *paired;
    convae_tensor *batch;
    check(convae_dataset_open(context, path, &options, &test));
    check(convae_tensor_wrap(context, TEST_SAMPLES, &shape, whole, &batch));
    check(convae_dataset_read(test, 0, batch, NULL));
    for (size_t i = 0; i < sizeof whole / sizeof *whole; i++)
        damaged[i] = rand() > RAND_MAX / 2 ? whole[i] : 0; /* NOLINT: any chance will do. */

    const uint32_t type = CONVAE_TYPE_FLOAT32;
    check(convae_dataset_wrap(context, TEST_SAMPLES, &shape, type, damaged, NULL, &inputs));
    check(convae_dataset_wrap(context, TEST_SAMPLES, &shape, type, whole, NULL, &targets));
    check(convae_dataset_with_targets(inputs, targets, &paired));
    convae_dataset_free(targets);
    convae_dataset_free(inputs);
    convae_tensor_free(batch);
    convae_dataset_free(test);
    return paired;
}

static void show(const char *name, const convae_network *network, const convae_dataset *damaged)
{
    char path[64];
    snprintf(path, sizeof path, "%s-filters.png", name);
    check(convae_network_draw_filters(network, "code", path));
    snprintf(path, sizeof path, "%s-repairs.png", name);
    check(convae_network_draw_reconstructions(network, damaged, 8, path));
    convae_evaluation result = {.size = sizeof result};
    check(convae_network_evaluate(network, damaged, CONVAE_LOSS_MSE, &result));
    printf("%s: loss %.4f on damaged images\n", name, result.loss);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: dense_autoencoder DATA\n");
        return 2;
    }
    convae_context *context;
    convae_dataset *images;
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &images));
    convae_dataset *damaged = damaged_images(context, argv[1]);

    /* Noise acts in training only, and the target stays the clean image. */
    static const char *const kinds[][2] = {
        {"plain", "input 1x28x28; " AUTOENCODER},
        {"denoising", "input 1x28x28; noise binomial 0.5; " AUTOENCODER},
    };
    const convae_train_options options = {.size = sizeof options, .loss = CONVAE_LOSS_BCE};
    for (size_t i = 0; i < 2; i++) {
        convae_network *network;
        convae_trainer *trainer;
        check(convae_network_parse(context, kinds[i][1], 1, &network));
        check(convae_trainer_new(network, &options, &trainer));
        check(convae_trainer_fit(trainer, images));
        show(kinds[i][0], network, damaged);
        convae_trainer_free(trainer);
        convae_network_free(network);
    }
    convae_dataset_free(damaged);
    convae_dataset_free(images);
    convae_context_free(context);
    return 0;
}
