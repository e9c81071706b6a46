/*
 * Trains a reader on images of strings and their texts, then reads other images.
 *
 *     cc read_strings.c $(pkg-config --cflags --libs convae) -o read_strings
 *     ./read_strings training/ training/labels.csv 1500 new/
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
    if (argc != 5) {
        fprintf(stderr, "usage: read_strings IMAGES LABELS STEPS NEW_IMAGES\n");
        return 2;
    }
    convae_context *context;
    convae_dataset *known, *unknown;
    const convae_dataset_options labelled = {.size = sizeof labelled, .labels = argv[2]};
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], &labelled, &known));
    check(convae_dataset_open(context, argv[4], NULL, &unknown));

    /* convae_network_save and convae_network_load keep a reader, with all that it needs. */
    convae_network *reader;
    const convae_train_options how = {.size = sizeof how, .steps = strtoul(argv[3], NULL, 10)};
    check(convae_reader_train(known, NULL, &how, &reader));

    convae_readings *readings;
    const convae_grammar not_empty = {.size = sizeof not_empty, .shortest = 1};
    check(convae_reader_read(reader, unknown, &not_empty, &readings));
    for (size_t i = 0; convae_dataset_file(unknown, i); i++)
        printf("%s: %s (%.0f%% sure)\n", convae_dataset_file(unknown, i),
               convae_readings_text(readings, i), 100 * convae_readings_confidence(readings, i));

    convae_readings_free(readings);
    convae_network_free(reader);
    convae_dataset_free(unknown);
    convae_dataset_free(known);
    convae_context_free(context);
    return 0;
}
