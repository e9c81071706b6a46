/*
 * Trains the ready-made classifier on a few of a data set's labels, and on its other images
 * without.
 *
 *     cc few_labels.c $(pkg-config --cflags --libs convae) -o few_labels
 *     ./few_labels photos/ 100 5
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
    if (argc != 4) {
        fprintf(stderr, "usage: few_labels DATA LABELS STEPS\n");
        return 2;
    }
    convae_context *context;
    convae_dataset *all, *few, *test;
    const convae_dataset_options test_split = {.size = sizeof test_split,
                                               .split = CONVAE_SPLIT_TEST};
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &all));
    check(convae_dataset_open(context, argv[1], &test_split, &test));
    check(convae_dataset_keep_labels(all, strtoul(argv[2], NULL, 10), 0, &few));

    convae_network *classifier;
    const convae_train_options how = {.size = sizeof how, .steps = strtoul(argv[3], NULL, 10)};
    const convae_classifier_options small = {.size = sizeof small, .maps = 16};
    check(convae_classifier_train(few, &small, &how, &classifier));

    convae_evaluation result = {.size = sizeof result};
    check(convae_network_evaluate(classifier, test, CONVAE_LOSS_DEFAULT, &result));
    check(convae_network_write_html(classifier, test, NULL, NULL, "classifier.html"));
    printf("test error %.2f%%\n", result.error_percent);

    convae_network_free(classifier);
    convae_dataset_free(test);
    convae_dataset_free(few);
    convae_dataset_free(all);
    convae_context_free(context);
    return 0;
}
