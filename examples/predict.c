/*
 * Loads a model, and classifies the first ten test images one at a time.
 *
 *     cc predict.c $(pkg-config --cflags --libs convae) -o predict
 *     ./predict model.safetensors mnist/
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: predict MODEL DATA\n");
        return 2;
    }
    convae_context *context;
    convae_network *model;
    convae_network_info info = {.size = sizeof info};
    check(convae_context_new(NULL, &context));
    check(convae_network_load(context, argv[1], &model));
    check(convae_network_get_info(model, &info));

    /* For pixels of your own, from 0 to 1, fill convae_tensor_values or use convae_tensor_wrap. */
    const convae_dataset_options test_split = {.size = sizeof test_split,
                                               .split = CONVAE_SPLIT_TEST};
    convae_dataset *data;
    convae_tensor *image;
    check(convae_dataset_open(context, argv[2], &test_split, &data));
    check(convae_tensor_new(context, 1, &info.input, &image));

    for (size_t i = 0; i < 10; i++) {
        int32_t label, guess;
        float confidence;
        check(convae_dataset_read(data, i, image, &label));
        check(convae_network_classify(model, image, &guess, &confidence));
        printf("image %zu: class %d (%.0f%% sure), labelled %d\n", i, guess, 100 * confidence,
               label);
    }

    convae_tensor_free(image);
    convae_dataset_free(data);
    convae_network_free(model);
    convae_context_free(context);
    return 0;
}
