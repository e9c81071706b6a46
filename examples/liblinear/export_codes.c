/*
 * A stack of auto-encoders learns from unlabelled images. Its top codes, and the raw pixels to
 * compare them with, are written in LIBSVM's format: for some labelled images, and for the test
 * set. The script `compare` builds and runs this, and hands the four files to LIBLINEAR.
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

#define ENCODER "input 1x28x28; conv 16 5; relu; maxpool 2; conv 64 5; relu; maxpool 2"

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        exit(1);
    }
}

static void export_both(convae_context *context, const convae_stack *stack,
                        const convae_dataset *data, const char *codes_path, const char *pixels_path)
{
    convae_dataset_info info = {.size = sizeof info};
    convae_stage_info top = {.size = sizeof top};
    check(convae_dataset_get_info(data, &info));
    check(convae_stack_get_stage_info(stack, convae_stack_stages(stack) - 1, &top));

    convae_tensor *codes, *pixels;
    check(convae_tensor_new(context, info.samples, &top.code, &codes));
    check(convae_stack_encode(stack, data, codes));
    check(convae_tensor_save_libsvm(codes, data, codes_path));
    convae_tensor_free(codes);

    check(convae_tensor_new(context, info.samples, &info.shape, &pixels));
    check(convae_dataset_read(data, 0, pixels, NULL));
    check(convae_tensor_save_libsvm(pixels, data, pixels_path));
    convae_tensor_free(pixels);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: export_codes DATA LABELS\n");
        return 2;
    }
    const uint64_t seed = 1;
    const convae_dataset_options test_split = {.size = sizeof test_split,
                                               .split = CONVAE_SPLIT_TEST};
    convae_context *context;
    convae_dataset *images, *labelled, *test;
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &images));
    check(convae_dataset_pick_labelled(images, strtoul(argv[2], NULL, 10), seed, &labelled));
    check(convae_dataset_open(context, argv[1], &test_split, &test));

    convae_network *encoder;
    convae_stack *stack;
    check(convae_network_parse(context, ENCODER, seed, &encoder));
    check(convae_stack_new(encoder, NULL, &stack));
    check(convae_stack_fit(stack, images, NULL));
    export_both(context, stack, labelled, "codes-train.txt", "pixels-train.txt");
    export_both(context, stack, test, "codes-test.txt", "pixels-test.txt");

    convae_stack_free(stack);
    convae_network_free(encoder);
    convae_dataset_free(test);
    convae_dataset_free(labelled);
    convae_dataset_free(images);
    convae_context_free(context);
    return 0;
}
