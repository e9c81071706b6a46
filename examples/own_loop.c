/*
 * Builds a classifier from layer handles, and trains it in a loop of its own.
 *
 *     cc own_loop.c $(pkg-config --cflags --libs convae) -o own_loop
 *     ./own_loop mnist/
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAYERS = 5,
    BATCH = 32,
    EPOCHS = 5
};

static const convae_shape image = {.channels = 1, .rows = 28, .columns = 28};

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        exit(1);
    }
}

static convae_network *build_network(convae_context *context)
{
    const convae_layer_options conv = {.size = sizeof conv, .units = 16, .window = {5, 5}};
    const convae_layer_options pool = {.size = sizeof pool, .window = {4, 4}};
    convae_layer *layers[LAYERS];
    check(convae_layer_new(context, "conv", &conv, &layers[0]));
    check(convae_layer_new(context, "relu", NULL, &layers[1]));
    check(convae_layer_new(context, "maxpool", &pool, &layers[2]));
    check(convae_layer_parse(context, "dense 10", &layers[3])); /* Text works as well. */
    check(convae_layer_parse(context, "softmax", &layers[4]));

    convae_network *network;
    check(convae_network_new(context, &image, layers, LAYERS, 1, &network));
    for (int i = 0; i < LAYERS; i++)
        convae_layer_free(layers[i]);
    return network;
}

static void train(convae_context *context, convae_network *network, const convae_dataset *data)
{
    const convae_train_options sgd = {
        .size = sizeof sgd, .optimizer = CONVAE_OPTIMIZER_SGD, .momentum = 0.9};
    convae_dataset_info info = {.size = sizeof info};
    convae_trainer *trainer;
    convae_tensor *batch;
    check(convae_dataset_get_info(data, &info));
    check(convae_trainer_new(network, &sgd, &trainer));
    check(convae_tensor_new(context, BATCH, &image, &batch));

    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        check(convae_trainer_set_learning_rate(trainer, 0.03 / epoch));
        double loss = 0;
        for (size_t first = 0; first + BATCH <= info.samples; first += BATCH) {
            int32_t labels[BATCH];
            check(convae_dataset_read(data, first, batch, labels));
            check(convae_trainer_compute_gradients(trainer, batch, labels, NULL, &loss));
            /* convae_trainer_get_gradient and _set_gradient could step in here. */
            check(convae_trainer_update(trainer));
        }
        printf("epoch %d: the last batch's loss is %.4f\n", epoch, loss);
    }
    convae_tensor_free(batch);
    convae_trainer_free(trainer);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: own_loop DATA\n");
        return 2;
    }
    const convae_dataset_options test_split = {.size = sizeof test_split,
                                               .split = CONVAE_SPLIT_TEST};
    convae_context *context;
    convae_dataset *data, *test;
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &data));
    check(convae_dataset_open(context, argv[1], &test_split, &test));

    convae_network *network = build_network(context);
    train(context, network, data);

    convae_evaluation result = {.size = sizeof result};
    check(convae_network_evaluate(network, test, CONVAE_LOSS_DEFAULT, &result));
    printf("test error %.2f%%\n", result.error_percent);

    convae_network_free(network);
    convae_dataset_free(test);
    convae_dataset_free(data);
    convae_context_free(context);
    return 0;
}
