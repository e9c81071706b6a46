/*
 * Trains an inspector on good images, then gives a verdict on each of other images.
 *
 *     cc inspect.c $(pkg-config --cflags --libs convae) -o inspect
 *     ./inspect good/ 5 today/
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
        fprintf(stderr, "usage: inspect GOOD_IMAGES MINUTES NEW_IMAGES\n");
        return 2;
    }
    convae_context *context;
    convae_dataset *good, *unknown;
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &good));
    check(convae_dataset_open(context, argv[3], NULL, &unknown));

    convae_network *inspector;
    const convae_inspector_options design = {.size = sizeof design, .false_alarms = 0.1};
    const convae_train_options how = {.size = sizeof how, .minutes = strtod(argv[2], NULL)};
    check(convae_inspector_train(good, &design, &how, &inspector));

    for (size_t i = 0; convae_dataset_file(unknown, i); i++) {
        convae_inspection result = {.size = sizeof result};
        check(convae_inspector_inspect(inspector, unknown, i, NULL, &result));
        printf("%s: %s (%.3f)\n", convae_dataset_file(unknown, i),
               result.anomalous ? "anomalous" : "good", result.score);
    }

    convae_network_free(inspector);
    convae_dataset_free(unknown);
    convae_dataset_free(good);
    convae_context_free(context);
    return 0;
}
