/*
 * A stack of auto-encoders learns from unlabelled images and initialises LeNet-5, which 1,000
 * labels then fine-tune.
 *
 *     cc stack_lenet.c $(pkg-config --cflags --libs convae) -o stack_lenet
 *     ./stack_lenet mnist/ model.safetensors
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
        fprintf(stderr, "usage: stack_lenet DATA MODEL\n");
        return 2;
    }
    const uint64_t seed = 1;
    convae_context *context;
    convae_network *lenet;
    convae_dataset *images;
    check(convae_context_new(NULL, &context));
    check(convae_network_open(context, "lenet5", seed, &lenet));
    check(convae_dataset_open(context, argv[1], NULL, &images));

    convae_stack *stack;
    check(convae_stack_new(lenet, NULL, &stack));
    check(convae_stack_fit(stack, images, NULL));
    check(convae_stack_initialise(stack, lenet));

    convae_dataset *labelled;
    convae_trainer *trainer;
    check(convae_dataset_pick_labelled(images, 1000, seed, &labelled));
    check(convae_trainer_new(lenet, NULL, &trainer));
    check(convae_trainer_fit(trainer, labelled));
    check(convae_network_save(lenet, argv[2]));

    const convae_dataset_options test_split = {.size = sizeof test_split,
                                               .split = CONVAE_SPLIT_TEST};
    convae_dataset *test;
    convae_evaluation result = {.size = sizeof result};
    check(convae_dataset_open(context, argv[1], &test_split, &test));
    check(convae_network_evaluate(lenet, test, CONVAE_LOSS_DEFAULT, &result));
    printf("test error %.2f%%\n", result.error_percent);

    convae_trainer_free(trainer);
    convae_stack_free(stack);
    convae_dataset_free(test);
    convae_dataset_free(labelled);
    convae_dataset_free(images);
    convae_network_free(lenet);
    convae_context_free(context);
    return 0;
}
